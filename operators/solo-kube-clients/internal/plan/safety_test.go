package plan

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/common/manifest"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/membership"
)

const stays = "{apiVersion: v1, kind: ConfigMap, metadata: {name: stays}}"

func resolved(t *testing.T, manifests ...string) []manifest.Document {
	t.Helper()
	documents, err := manifest.Decode("f", []byte("---\n"+strings.Join(manifests, "\n---\n")))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	documents, err = Resolve(documents, "home", set, scope)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return documents
}

// members returns a cluster in which the set has applied the manifests.
func members(t *testing.T, manifests ...string) Observed {
	t.Helper()
	observed := Observed{Objects: map[apply.Key]*unstructured.Unstructured{}, Record: set.NewRecord()}
	for _, document := range resolved(t, manifests...) {
		live := document.Object
		live.SetManagedFields(
			[]metav1.ManagedFieldsEntry{{Manager: membership.Tool, Operation: metav1.ManagedFieldsOperationApply}})
		observed.Objects[apply.KeyOf(live)] = live
		observed.Record.Add(apply.KeyOf(live))
	}
	return observed
}

func TestKeepMarks(t *testing.T) {
	for annotation, want := range map[string]Action{
		"helm.sh/resource-policy: ' Keep'":                              Release,
		"helm.sh/resource-policy: delete":                               Prune,
		"kustomize.toolkit.fluxcd.io/prune: disabled":                   Release,
		"kustomize.toolkit.fluxcd.io/prune: enabled":                    Prune,
		"argocd.argoproj.io/sync-options: 'Validate=false,Prune=false'": Release,
		"kustomize.toolkit.fluxcd.io/ssa: Ignore":                       Release,
		"kustomize.toolkit.fluxcd.io/ssa: Merge":                        Prune,
		"argocd.argoproj.io/sync-options: Delete=false":                 Release,
		"argocd.argoproj.io/sync-options: PruneLast=false":              Prune,
		"kapp.k14s.io/delete-strategy: orphan":                          Release,
		"microoperators.io/prune: 'true'":                               Prune,
	} {
		observed := members(t, "{apiVersion: v1, kind: Pod, metadata: {name: a, annotations: {"+annotation+"}}}")
		p, err := Make(Input{Desired: resolved(t, stays)}, observed, set, Policy{Prune: true})
		NewWithT(t).Expect(p.Prunes, err).To(ConsistOf(HaveField("Action", want)), annotation)
	}
}

func TestANamespaceIsKeptWithAMemberThatIsKept(t *testing.T) {
	observed := members(t, "{apiVersion: v1, kind: Namespace, metadata: {name: db}}",
		"{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: a, namespace: db}, spec: "+
			"{volumeClaimTemplates: [{}], persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}}")
	p, err := Make(Input{Desired: resolved(t, stays)}, observed, set, Policy{Prune: true, Namespaces: true})
	NewWithT(t).Expect(p.Prunes, err).To(And(HaveLen(2), HaveEach(HaveField("Action", Keep))))
}

func TestAGapKeepsEveryMemberOnRecord(t *testing.T) {
	g, policy := NewWithT(t), Policy{Prune: true, AllowEmpty: true}
	p, err := Make(Input{Gaps: []string{"a gap"}}, members(t, stays), set, policy)
	g.Expect(p.Prunes, err).To(ConsistOf(HaveField("Action", Keep)))
	g.Expect(p.Incomplete).To(MatchError(ErrIncomplete))
	g.Expect(p.Writes()).To(BeFalse())

	p, err = Make(Input{Desired: resolved(t, stays), Gaps: []string{"a gap"}}, members(t, stays), set, policy)
	g.Expect(p.Incomplete, err).To(Succeed(), "there was nothing to prune")
}

func TestALongListOfAwaitedObjectsIsRecordedAsAll(t *testing.T) {
	g := NewWithT(t)
	steps := make([]Step, maxAwaited+1)
	for i := range steps {
		steps[i] = Step{Action: Create, Key: apply.Key{GroupKind: HPA, Name: fmt.Sprint("o", i)}}
	}
	_, entries := awaitedSteps(steps, nil)
	g.Expect(entries).To(Equal(sets.New(everyObject)))
	steps[0].Action = Unchanged
	retried, _ := awaitedSteps(steps, entries)
	g.Expect(retried).To(HaveLen(len(steps)))
	fresh, _ := awaitedSteps(steps, nil)
	g.Expect(fresh).To(HaveLen(len(steps) - 1))
}

func TestWhichReplicasAreLeftToAnAutoscaler(t *testing.T) {
	const (
		web = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {%s}}"
		hpa = "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: a}, " +
			"spec: {scaleTargetRef: {%s}}}"
		keda = "{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: a}, spec: {scaleTargetRef: {name: web}}}"
		db   = "{apiVersion: a.io/v1, kind: DB, metadata: {name: web}, spec: {size: 3}}"
		crd  = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: dbs.a.io}, spec: " +
			"{group: a.io, names: {kind: DB}, scope: Namespaced, versions: " +
			"[{name: v1, served: true, subresources: {scale: {specReplicasPath: .spec.size}}}]}}"
	)
	three, zero, unstated := fmt.Sprintf(web, "replicas: 3"), fmt.Sprintf(web, "replicas: 0"), fmt.Sprintf(web, "")
	scalesWeb := fmt.Sprintf(hpa, "apiVersion: apps/v1, kind: Deployment, name: web")
	scalesDB := fmt.Sprintf(hpa, "apiVersion: a.io/v1, kind: DB, name: web")
	for name, c := range map[string]struct {
		live     string
		input    []string
		unlisted bool
		want     apply.Path
	}{
		"no autoscaler":             {live: three, input: []string{unstated}},
		"an autoscaler":             {live: three, input: []string{three, scalesWeb}, want: defaultReplicasPath},
		"one for another kind":      {live: three, input: []string{three, scalesDB}},
		"one that is off at zero":   {live: zero, input: []string{three, scalesWeb}},
		"KEDA at zero":              {live: zero, input: []string{three, keda}, want: defaultReplicasPath},
		"a custom kind's own field": {live: db, input: []string{db, crd, scalesDB}, want: apply.Path{"spec", "size"}},
		"no permission, and no field": {
			live: three, input: []string{unstated}, unlisted: true, want: defaultReplicasPath,
		},
		"no permission, and never scaled": {live: zero, input: []string{three}, unlisted: true},
	} {
		observed, input := members(t, c.live), resolved(t, c.input...)
		if c.unlisted {
			observed.Scaling.Unlisted = sets.New("home")
		}
		p, err := Make(Input{Desired: input}, observed, set, Policy{})
		step, _ := p.Find(apply.KeyOf(input[0].Object))
		NewWithT(t).Expect(step.Replicas, err).To(Equal(c.want), name)
	}
}
