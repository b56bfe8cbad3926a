package inprocess_test

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/microoperators/microoperators/common/operator"
	"github.com/microoperators/microoperators/e2e/inprocess"
)

var (
	key  = client.ObjectKey{Namespace: "default", Name: "a"}
	meta = metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}
	crds = inprocess.ReadCRDs("../../charts/psc/generated/crds/psc.microoperators.io_privateendpoints.yaml")
)

func TestGenerationStatusAndConflicts(t *testing.T) {
	inprocess.Test(t, func(t *testing.T, g *WithT) {
		c, ctx := inprocess.NewCluster(t, inprocess.Options{}).Client, t.Context()
		deployment := &appsv1.Deployment{ObjectMeta: meta, Status: appsv1.DeploymentStatus{Replicas: 9}}
		g.Expect(c.Create(ctx, deployment)).To(Succeed())
		g.Expect(deployment.UID).NotTo(BeEmpty())
		g.Expect(deployment.Status.Replicas).To(BeZero())
		g.Expect(c.Create(ctx, &appsv1.Deployment{ObjectMeta: meta})).To(MatchError(apierrors.IsAlreadyExists, "exists"))
		first := deployment.DeepCopy()

		inprocess.Advance(time.Minute)
		g.Expect(c.Update(ctx, deployment)).To(Succeed())
		g.Expect(deployment.ResourceVersion).To(Equal(first.ResourceVersion), "a write that changes nothing")

		deployment.Spec.Paused, deployment.Status.Replicas = true, 1
		g.Expect(c.Status().Update(ctx, deployment)).To(Succeed())
		g.Expect(c.Get(ctx, key, deployment)).To(Succeed())
		g.Expect(deployment).To(And(HaveField("Spec.Paused", false), HaveField("Generation", int64(1))))

		deployment.Spec.Paused, deployment.Status.Replicas = true, 2
		g.Expect(c.Update(ctx, deployment)).To(Succeed())
		g.Expect(deployment).To(And(HaveField("Status.Replicas", int32(1)), HaveField("Generation", int64(2))))

		g.Expect(c.Update(ctx, first)).To(MatchError(apierrors.IsConflict, "conflict"))
		otherUID := client.Preconditions{UID: new(types.UID("other"))}
		g.Expect(c.Delete(ctx, deployment, otherUID)).To(MatchError(apierrors.IsConflict, "conflict"))
	})
}

func TestServerSideApply(t *testing.T) {
	inprocess.Test(t, func(t *testing.T, g *WithT) {
		c, ctx := inprocess.NewCluster(t, inprocess.Options{}).Client, t.Context()
		apply := func(owner string, data map[string]string, options ...client.ApplyOption) error {
			desired := corev1apply.ConfigMap(key.Name, key.Namespace).WithData(data)
			return c.Apply(ctx, desired, append(options, client.FieldOwner(owner))...)
		}
		g.Expect(apply("one", map[string]string{"x": "1", "y": "1"})).To(Succeed())
		g.Expect(apply("two", map[string]string{"x": "2"})).To(MatchError(apierrors.IsConflict, "conflict"))
		g.Expect(apply("two", map[string]string{"x": "2"}, client.ForceOwnership)).To(Succeed())
		g.Expect(apply("one", map[string]string{"z": "1"})).To(Succeed())
		g.Expect(apply("one", map[string]string{"dry": "1"}, client.DryRunAll)).To(Succeed())

		var stored corev1.ConfigMap
		g.Expect(c.Get(ctx, key, &stored)).To(Succeed())
		g.Expect(stored.Data).To(Equal(map[string]string{"x": "2", "z": "1"}))
	})
}

func TestCRDPrunesAndWaitsForItsObjects(t *testing.T) {
	inprocess.Test(t, func(t *testing.T, g *WithT) {
		c, ctx := inprocess.NewCluster(t, inprocess.Options{CRDs: crds}).Client, t.Context()
		endpoint := &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "psc.microoperators.io/v1",
			"kind":       "PrivateEndpoint",
			"metadata":   map[string]any{"namespace": "default", "name": "a", "finalizers": []any{"example.com/hold"}},
			"spec":       map[string]any{"unknown": "x", "subnetwork": "s"},
		}}
		g.Expect(c.Create(ctx, endpoint)).To(Succeed())
		g.Expect(endpoint.Object["spec"]).To(Equal(map[string]any{"subnetwork": "s"}))
		g.Expect(endpoint.Object["status"]).To(HaveKey("observedGeneration"), "the default status")

		crd := crds[0].DeepCopy()
		g.Expect(c.Delete(ctx, crd)).To(Succeed())
		g.Expect(c.Get(ctx, client.ObjectKeyFromObject(crd), crd)).To(Succeed())
		g.Expect(c.Get(ctx, key, endpoint)).To(Succeed())
		g.Expect(endpoint.GetDeletionTimestamp()).NotTo(BeNil())

		endpoint.SetFinalizers(nil)
		g.Expect(c.Update(ctx, endpoint)).To(Succeed())
		g.Expect(c.Get(ctx, client.ObjectKeyFromObject(crd), crd)).To(MatchError(apierrors.IsNotFound, "not found"))
	})
}

func TestManagerSeesSelectedObjectsAndEmitsEvents(t *testing.T) {
	inprocess.Test(t, func(t *testing.T, g *WithT) {
		cluster, ctx := inprocess.NewCluster(t, inprocess.Options{}), t.Context()
		options := inprocess.ManagerOptions{
			Name: "operator",
			Configure: func(options *manager.Options) {
				options.Cache.ByObject[&corev1.Secret{}] = cache.ByObject{Label: labels.Set{"on": "yes"}.AsSelector()}
			},
			Setup: func(_ context.Context, mgr manager.Manager) error {
				report := func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
					secret := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}}
					reason := "Seen"
					if mgr.GetClient().Get(ctx, request.NamespacedName, secret) != nil {
						reason = "Gone"
					}
					mgr.GetEventRecorder("test").Eventf(&corev1.Secret{ObjectMeta: meta}, nil, "Normal", reason, "Test", "")
					return reconcile.Result{}, nil
				}
				return builder.ControllerManagedBy(mgr).
					For(&corev1.Secret{}, builder.OnlyMetadata).
					Complete(reconcile.Func(report))
			},
		}
		running := cluster.StartManager(options)
		secret := &corev1.Secret{ObjectMeta: meta}
		g.Expect(cluster.Client.Create(ctx, secret)).To(Succeed())
		inprocess.Advance(time.Hour)
		g.Expect(cluster.Writes("operator")).To(BeEmpty())

		secret.Labels = map[string]string{"on": "yes"}
		g.Expect(cluster.Client.Update(ctx, secret)).To(Succeed())
		g.Eventually(cluster.Events).WithArguments(key).Should(HaveExactElements(HaveField("Reason", "Seen")))

		running.Stop()
		cluster.StartManager(options)
		g.Eventually(cluster.Events).WithArguments(key).Should(HaveLen(2))
		secret.Labels = nil
		g.Expect(cluster.Client.Update(ctx, secret)).To(Succeed())
		g.Eventually(cluster.Events).WithArguments(key).Should(ContainElement(HaveField("Reason", "Gone")))
	})
}

func TestCRDGuardStopsTheManager(t *testing.T) {
	inprocess.Test(t, func(t *testing.T, g *WithT) {
		cluster, ctx := inprocess.NewCluster(t, inprocess.Options{}), t.Context()
		guarded, errForeign := operator.CRD{Name: crds[0].Name, Operator: "psc"}, errors.New("taken over")
		g.Expect(guarded.Check(ctx, cluster.Client)).To(MatchError(operator.ErrCRDMissing))
		crd := crds[0].DeepCopy()
		crd.Labels = map[string]string{"microoperators.io/operator": "psc"}
		g.Expect(cluster.Client.Create(ctx, crd)).To(Succeed())
		g.Expect(guarded.Check(ctx, cluster.Client)).To(Succeed())

		running := cluster.StartManager(inprocess.ManagerOptions{
			Name:  "psc",
			Setup: func(ctx context.Context, mgr manager.Manager) error { return guarded.Guard(ctx, mgr, errForeign) },
		})
		inprocess.Advance(time.Minute)
		g.Expect(running.Err()).To(Succeed())

		crd.Labels = nil
		g.Expect(cluster.Client.Update(ctx, crd)).To(Succeed())
		g.Eventually(running.Err).Should(MatchError(errForeign))
		g.Expect(guarded.Check(ctx, cluster.Client)).To(MatchError(operator.ErrCRDForeign))
	})
}

func TestInterceptAndAbort(t *testing.T) {
	inprocess.Test(t, func(t *testing.T, g *WithT) {
		cluster := inprocess.NewCluster(t, inprocess.Options{})
		remove := cluster.Intercept(func(inprocess.Request) error { return apierrors.NewServiceUnavailable("down") })
		create := func() error { return cluster.Client.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: meta}) }
		g.Expect(create()).To(MatchError(apierrors.IsServiceUnavailable, "unavailable"))
		remove()
		g.Expect(create()).To(Succeed())

		abort := http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
		httpClient := &http.Client{Transport: inprocess.Transport(abort)}
		_, err := httpClient.Get("https://127.0.0.1:1/") //nolint:bodyclose // There is none.
		g.Expect(err).To(HaveOccurred())
	})
}
