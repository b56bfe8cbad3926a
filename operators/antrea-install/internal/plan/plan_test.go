package plan

import (
	"encoding/json"
	"os"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/common/reconcile"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/rollout"
)

var (
	agentKey  = release.AgentKey(release.DefaultNamespace)
	configKey = release.ConfigKey(release.DefaultNamespace)
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newPlanner returns a planner that has the stand-in release, and that manifest's digest.
func newPlanner() (Planner, string) {
	manifests, digest := Manifests{}.With(must(os.ReadFile("../../examples/stand-in-release.yaml")))
	applier := apply.Manager{Name: render.OwnerValue, Replaces: []string{"replaced"}}
	return Planner{Renderer: NewRenderer(), Manifests: manifests, Manager: applier}, digest
}

func emptyCluster() Cluster {
	return Cluster{Workloads: Workloads{Agents: &appsv1.DaemonSet{}, Controller: &appsv1.Deployment{}}}
}

func newCandidate(p Planner, digest string, spec v1.AntreaInstallSpec) *Candidate {
	spec.Release = &v1.Release{Version: "2.7.0"}
	revision := rollout.NewRevision(spec, render.Kubernetes, digest)
	return &Candidate{Spec: spec, Revision: revision, Install: must(p.render(revision)), IsNew: true}
}

// applied returns an object as the API server has it after the operator's apply.
func applied(desired *unstructured.Unstructured) *unstructured.Unstructured {
	var fieldsOf func(value any) map[string]any
	fieldsOf = func(value any) map[string]any {
		fields := map[string]any{}
		children, _ := value.(map[string]any)
		for name, child := range children {
			fields["f:"+name] = fieldsOf(child)
		}
		return fields
	}
	owned := desired.DeepCopy()
	// No field manager owns the fields that identify an object.
	for _, path := range [][]string{{"apiVersion"}, {"kind"}, {"metadata", "name"}, {"metadata", "namespace"}} {
		unstructured.RemoveNestedField(owned.Object, path...)
	}
	live := desired.DeepCopy()
	live.SetUID("uid")
	live.SetManagedFields([]metav1.ManagedFieldsEntry{{
		Manager:   render.OwnerValue,
		Operation: metav1.ManagedFieldsOperationApply,
		FieldsV1:  metav1.NewFieldsV1(string(must(json.Marshal(fieldsOf(owned.Object))))),
	}})
	return live
}

// settledCluster has the stand-in rolled out on one node.
func settledCluster(p Planner, digest string) Cluster {
	cluster := emptyCluster()
	first := must(p.NextStep(cluster, newCandidate(p, digest, v1.AntreaInstallSpec{})))
	cluster.State, cluster.Labelled = first.State, Objects{}
	for _, object := range first.Desired.InOrder() {
		cluster.Labelled[apply.KeyOf(object)] = applied(object)
	}
	cluster.Workloads.Nodes = []corev1.Node{{
		Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: "True"}}},
	}}
	cluster = must(cluster.RolledOut(first))
	cluster.State = must(p.NextStep(cluster, nil)).State
	return cluster
}

func TestNextStep(t *testing.T) {
	p, digest := newPlanner()
	helmErr := reconcile.NeedsUser(ReasonHelmRelease, "a release lists the objects")
	type spec = v1.AntreaInstallSpec
	vxlan := "tunnelType: vxlan"
	for name, c := range map[string]struct {
		isFirst bool
		nodeMTU int
		spec    spec
		helmErr error

		accepted   bool
		reason     string
		overridden int
	}{
		"a first install":            {isFirst: true, accepted: true},
		"a first install under Helm": {isFirst: true, helmErr: helmErr, reason: ReasonHelmRelease},
		"a later change under Helm": {
			spec: spec{AntreaAgentConfig: "packetInRate: 1"}, helmErr: helmErr, accepted: true, reason: ReasonHelmRelease,
		},
		"an unknown key":      {spec: spec{AntreaAgentConfig: "typo: 1", PruneCRDs: true}, reason: "UnknownKeys"},
		"a disruptive change": {spec: spec{AntreaAgentConfig: vxlan}, reason: "DisruptiveChange"},
		"an overridden change": {
			spec: spec{AntreaAgentConfig: vxlan, Overrides: []v1.Override{v1.DisruptiveChange}}, accepted: true, overridden: 1,
		},
		"an MTU above the node's": {
			isFirst: true, nodeMTU: 1500, spec: spec{AntreaAgentConfig: "defaultMTU: 8000"}, reason: "MTUTooLarge",
		},
		"an MTU for another interface": {
			isFirst:  true,
			nodeMTU:  1500,
			spec:     spec{AntreaAgentConfig: "{defaultMTU: 8000, transportInterfaceCIDRs: [10.0.0.0/8]}"},
			accepted: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			cluster := emptyCluster()
			if !c.isFirst {
				cluster = settledCluster(p, digest)
			}
			cluster.NodeMTU = c.nodeMTU
			before := must(json.Marshal(cluster.State))
			candidate := newCandidate(p, digest, c.spec)
			candidate.HelmErr = c.helmErr

			step, err := p.NextStep(cluster, candidate)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(json.Marshal(cluster.State)).To(MatchJSON(before), "the planner has changed its input")
			if c.accepted {
				g.Expect(step.State.Target).To(Equal(candidate.Revision.ID()))
			} else {
				g.Expect(json.Marshal(step.State)).To(MatchJSON(before))
			}
			if c.reason == "" {
				g.Expect(step.SpecErr).NotTo(HaveOccurred())
			} else {
				g.Expect(reconcile.Classify(step.SpecErr).Reason).To(Equal(c.reason))
			}
			g.Expect(step.Overridden).To(HaveLen(c.overridden))
			g.Expect(step.AwaitsHelm).To(Equal(c.helmErr != nil))
		})
	}
}

func TestNextStepReportsADamagedManifest(t *testing.T) {
	p, digest := newPlanner()
	cluster := settledCluster(p, digest)
	p.Renderer, p.Manifests = NewRenderer(), Manifests{digest: []byte("damaged")}
	_, err := p.NextStep(cluster, nil)
	NewWithT(t).Expect(reconcile.Classify(err).Reason).To(Equal(ReasonUnreadableState))
}

func TestActions(t *testing.T) {
	const (
		crdName   = "samples.stand-in.invalid"
		updateCRD = "update CustomResourceDefinition " + crdName
	)
	p, digest := newPlanner()
	crdKey := apply.Key{GroupKind: apply.CRD, Name: crdName}
	edit := func(key apply.Key, annotations ...string) func(*Cluster) {
		return func(c *Cluster) {
			for _, annotation := range append(annotations, apply.DigestAnnotation) {
				unstructured.RemoveNestedField(c.Labelled[key].Object, "metadata", "annotations", annotation)
			}
		}
	}
	storedOldVersion := func(c *Cluster) {
		c.Labelled[crdKey].Object["status"] = map[string]any{"storedVersions": []any{"v1alpha1", "v1"}}
	}
	surplus := func(like apply.Key, isApplied bool) func(*Cluster) {
		return func(c *Cluster) {
			object := c.Labelled[like].DeepCopy()
			object.SetName("old")
			if !isApplied {
				object.SetManagedFields(nil)
			}
			c.Labelled[apply.KeyOf(object)] = object
		}
	}
	options := func(o rollout.Options) func(*Cluster) { return func(c *Cluster) { c.State.Options = o } }
	type changes = []func(*Cluster)

	for name, c := range map[string]struct {
		changes  changes
		want     []string
		keptCRDs []string
	}{
		"idle": {},
		"a missing object": {
			changes: changes{func(c *Cluster) { delete(c.Labelled, configKey) }},
			want:    []string{"create ConfigMap kube-system/antrea-config"},
		},
		"an object that is being deleted": {
			changes: changes{edit(crdKey), func(c *Cluster) { c.Labelled[crdKey].SetDeletionTimestamp(new(metav1.Now())) }},
		},
		"edits, in the order of their stages": {
			changes: changes{edit(agentKey), edit(crdKey)},
			want:    []string{updateCRD, "update DaemonSet kube-system/antrea-agent"},
		},
		"another pod template": {
			changes: changes{edit(agentKey, render.TemplateAnnotation)},
			want:    []string{"update DaemonSet kube-system/antrea-agent, which replaces its pods"},
		},
		"a stored version": {changes: changes{edit(crdKey), storedOldVersion}, keptCRDs: []string{crdName}},
		"a stored version that is overridden": {
			changes: changes{
				edit(crdKey), storedOldVersion, options(rollout.Options{Overrides: []v1.Override{v1.StoredVersions}}),
			},
			want: []string{updateCRD + ", and remove v1alpha1 from its stored versions"},
		},
		"a surplus object": {
			changes: changes{surplus(configKey, true)},
			want:    []string{"delete ConfigMap kube-system/old, which the release does not have"},
		},
		"an object that only has the label": {changes: changes{surplus(configKey, false)}},
		"a surplus CRD":                     {changes: changes{surplus(crdKey, true)}},
		"a surplus CRD with pruneCRDs": {
			changes: changes{surplus(crdKey, true), options(rollout.Options{PruneCRDs: true})},
			want:    []string{"delete CustomResourceDefinition old, which the release does not have"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			cluster := settledCluster(p, digest)
			for _, change := range c.changes {
				change(&cluster)
			}
			step := must(p.NextStep(cluster, nil))
			live := Objects{}
			for _, suspect := range p.Suspects(cluster, step) {
				live[apply.KeyOf(suspect)] = cluster.Labelled[apply.KeyOf(suspect)]
			}

			actions := p.Actions(cluster, step, live)
			var got []string
			for _, action := range actions.Applies {
				got = append(got, action.String())
			}
			for _, action := range actions.Prunes {
				got = append(got, action.String())
			}
			g.Expect(got).To(Equal(c.want))
			g.Expect(actions.KeptCRDs).To(Equal(c.keptCRDs))
		})
	}
}

func TestOnlyARolloutDistrustsTheCachedWorkloads(t *testing.T) {
	g := NewWithT(t)
	p, digest := newPlanner()
	cluster := settledCluster(p, digest)
	step := must(p.NextStep(cluster, nil))
	g.Expect(p.Suspects(cluster, step)).To(BeEmpty())
	step.State.Settled = ""
	g.Expect(p.Suspects(cluster, step)).To(ConsistOf(step.Desired.Controller, step.Desired.Agent))
}

func TestCheckOtherNamespaces(t *testing.T) {
	agentLabels := map[string]string{"app": "antrea", "component": "antrea-agent"}
	for name, c := range map[string]struct {
		daemonSet metav1.ObjectMeta
		refused   bool
	}{
		"the operator's own": {metav1.ObjectMeta{Namespace: "kube-system", Name: "antrea-agent"}, false},
		"another program":    {metav1.ObjectMeta{Namespace: "other", Name: "logs"}, false},
		"the agents' name":   {metav1.ObjectMeta{Namespace: "other", Name: "antrea-agent"}, true},
		"the agents' labels": {metav1.ObjectMeta{Namespace: "other", Name: "cni", Labels: agentLabels}, true},
		"being deleted": {
			metav1.ObjectMeta{Namespace: "other", Name: "antrea-agent", DeletionTimestamp: new(metav1.Now())}, false,
		},
	} {
		err := CheckOtherNamespaces(release.DefaultNamespace, []metav1.PartialObjectMetadata{{ObjectMeta: c.daemonSet}}, nil)
		refused := reconcile.Classify(err).Reason == ReasonOtherInstall
		NewWithT(t).Expect(refused).To(Equal(c.refused), name)
	}
}
