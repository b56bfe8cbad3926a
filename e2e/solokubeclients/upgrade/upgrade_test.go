//go:build upgrade

// Package upgrade_test has today's solo-kube-clients take over the sets that the released one wrote.
package upgrade_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/solokubeclients"
)

const digestAnnotation = "microoperators.io/applied"

// input has an object for each default that has changed since the release. The released example is added to it.
const input = `
---
{apiVersion: v1, kind: Secret, metadata: {name: pin}, stringData: {pin: "4821"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: from-helm}, data: {a: b}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: hook, annotations: {helm.sh/hook: pre-delete}}}
---
{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
 spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 5}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: NAMESPACE},
 spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /a}}}
`

// The released tool runs this Job once, and it then deletes itself.
const finishedJob = `
---
{apiVersion: batch/v1, kind: Job, metadata: {name: once}, spec: {ttlSecondsAfterFinished: 0, template: {
  metadata: {annotations: {` + lab.PhaseAnnotation + `: Succeeded}},
  spec: {restartPolicy: Never, containers: [{name: main, image: a}]}}}}
`

// environment is one set's namespace.
type environment struct {
	*WithT
	t         *testing.T
	cluster   *lab.Cluster
	namespace string
	// kept holds the manifests whose objects must come through the upgrade.
	kept string
}

func TestUpgrade(t *testing.T) {
	g, l := NewWithT(t), lab.ForUpgradeTest(t)
	released, err := solokubeclients.NewEnvironment(t.Context(), l)
	g.Expect(err).NotTo(HaveOccurred())
	binary, err := l.BuildCheckout(t.Context(), solokubeclients.Name)
	g.Expect(err).NotTo(HaveOccurred())
	today := &solokubeclients.Environment{Cluster: released.Cluster, Binary: binary}

	t.Run("sync", func(t *testing.T) { testSync(newEnvironment(t, l, released.Cluster, "shop"), released, today) })
	t.Run("run", func(t *testing.T) {
		testRun(newEnvironment(t, l, released.Cluster, solokubeclients.Name+"-system"), released)
	})
}

func newEnvironment(t *testing.T, l *lab.Lab, cluster *lab.Cluster, namespace string) environment {
	e := environment{WithT: NewWithT(t), t: t, cluster: cluster, namespace: namespace}
	e.SetDefaultEventuallyTimeout(90 * time.Second)
	e.SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	e.kept = strings.ReplaceAll(input, "NAMESPACE", namespace)
	for _, name := range []string{"config.yaml", "web.yaml"} {
		content, err := os.ReadFile(l.ReleasedPath("operators", solokubeclients.Name, "examples", "shop", name))
		e.Expect(err).NotTo(HaveOccurred())
		e.kept += "\n---\n" + string(content)
	}
	e.Expect(cluster.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}})).To(Succeed())
	e.Expect(cluster.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
		Namespace: namespace, Name: "from-helm", Annotations: map[string]string{"meta.helm.sh/release-name": "old"},
	}}, client.FieldOwner("helm"))).To(Succeed())
	return e
}

func testSync(e environment, released, today *solokubeclients.Environment) {
	const left = "\n---\n{apiVersion: v1, kind: Secret, metadata: {name: left}, stringData: {pin: '1234'}}"
	sync := func(w *solokubeclients.Environment, manifests string, args ...string) string {
		args = append([]string{"sync", "-f", "-", "-n", e.namespace, "--applyset", "shop", "--wait"}, args...)
		result := solokubeclients.Capture(w.Command(e.t.Context(), args...), manifests)
		e.Expect(result.Code).To(BeZero(), result.Stderr)
		return result.Stdout
	}
	sync(released, e.kept+finishedJob+left)
	e.awaitJobGone()
	before, digest := e.identities(), e.digestOf("pin")
	e.Expect(e.digestOf("left")).NotTo(BeEmpty())

	e.Expect(sync(today, e.kept+finishedJob)).
		To(MatchRegexp(`^Secret shop/pin configured\n1 configured, \d+ unchanged\n`))
	e.Expect(e.digestOf("pin")).NotTo(Equal(digest))
	e.Expect(e.digestOf("left")).To(BeEmpty(), "a member that has left the input, and is not pruned")
	e.Expect(sync(today, e.kept+finishedJob+left, "--prune")).To(MatchRegexp(`\n1 configured, 1 kept, \d+ unchanged\n`))
	e.Expect(e.identities()).To(Equal(before))

	e.Expect(sync(today, left, "--prune", "--max-prune=100%")).
		To(ContainSubstring("8 pruned, 1 kept"), "the set is whole")
}

func testRun(e environment, released *solokubeclients.Environment) {
	ctx := e.t.Context()
	operator, err := e.cluster.Install(ctx, released.Binary, lab.Values{
		"applySet":     "shop",
		"clusterKinds": []string{"persistentvolumes"},
		"syncPeriod":   "100ms",
		"kinds": []string{
			"configmaps",
			"secrets",
			"services",
			"deployments.apps",
			"jobs.batch",
			"horizontalpodautoscalers.autoscaling",
		},
	})
	e.Expect(err).NotTo(HaveOccurred())
	e.Expect(e.cluster.Create(ctx, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: e.namespace, Name: "manifests", Labels: map[string]string{"microoperators.io/applyset": "shop"},
		},
		Data: map[string]string{"all.yaml": e.kept + finishedJob},
	})).To(Succeed())
	e.Expect(operator.Start(ctx)).To(Succeed())
	status := func() (map[string]string, error) {
		var stored corev1.ConfigMap
		err := e.cluster.Get(ctx, client.ObjectKey{Namespace: e.namespace, Name: "shop-status"}, &stored)
		return stored.Data, err
	}
	e.Eventually(status).Should(HaveKeyWithValue("ready", "True"))
	e.awaitJobGone()
	e.Expect(operator.Kill()).To(Succeed())
	before, digest := e.identities(), e.digestOf("pin")
	earlier, err := operator.Writes()
	e.Expect(err).NotTo(HaveOccurred())

	e.Expect(operator.UpgradeToCheckout(ctx)).To(Succeed())
	e.Expect(operator.Start(ctx)).To(Succeed())
	e.Eventually(status).Should(And(
		HaveKeyWithValue("ready", "True"), HaveKeyWithValue("lastChange", HaveSuffix(" 1 configured")),
		HaveKeyWithValue("notes", ContainSubstring("/hook is kept"))))
	e.Expect(e.digestOf("pin")).NotTo(Equal(digest))
	e.Expect(e.identities()).To(Equal(before))
	writes, err := operator.Writes()
	e.Expect(err).NotTo(HaveOccurred())
	e.Expect(writes[len(earlier):]).To(HaveEach(HaveField("String()",
		MatchRegexp(`^(patch (secrets \S+/pin|configmaps \S+/shop(-status)?):|\w+ events)`))))
	e.Expect(operator.Denied()).To(BeEmpty())
}

// awaitJobGone also waits for its pod.
func (e environment) awaitJobGone() {
	e.Eventually(func() (string, error) {
		return e.cluster.Kubectl(e.t.Context(), "", "get", "jobs,pods", "-n", e.namespace, "-o", "name")
	}).ShouldNot(ContainSubstring("once"))
}

// identities changes if an object is deleted, replaced or given other data, or if a pod is restarted.
func (e environment) identities() (lines []string) {
	objects, err := lab.Decode(e.kept)
	e.Expect(err).NotTo(HaveOccurred())
	for _, object := range objects {
		e.Expect(e.cluster.Get(e.t.Context(), client.ObjectKey{Namespace: e.namespace, Name: object.GetName()}, object)).
			To(Succeed())
		spec, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec")
		lines = append(lines, fmt.Sprint(object.GetUID(), object.GetDeletionTimestamp(), spec, object.Object["data"]))
	}
	var pods corev1.PodList
	e.Expect(e.cluster.List(e.t.Context(), &pods, client.InNamespace(e.namespace), client.MatchingLabels{"app": "web"})).
		To(Succeed())
	e.Expect(pods.Items).To(HaveLen(2))
	for _, pod := range pods.Items {
		lines = append(lines, string(pod.UID))
	}
	return lines
}

func (e environment) digestOf(name string) string {
	var secret corev1.Secret
	e.Expect(e.cluster.Get(e.t.Context(), client.ObjectKey{Namespace: e.namespace, Name: name}, &secret)).To(Succeed())
	return secret.Annotations[digestAnnotation]
}
