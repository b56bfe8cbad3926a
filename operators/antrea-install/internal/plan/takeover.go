package plan

import (
	"cmp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/rollout"
)

// windowsAgents is the DaemonSet of antrea-windows.yml, which has the labels of the Linux agents.
const windowsAgents = "antrea-agent-windows"

// CheckOtherNamespaces refuses a second Antrea, which would take the first one's roles, webhooks and APIServices.
// daemonSets holds every DaemonSet of the cluster, and controllers every Deployment named antrea-controller.
func CheckOtherNamespaces(namespace string, daemonSets, controllers []metav1.PartialObjectMetadata) error {
	var others []string
	var found string
	add := func(kind string, object metav1.PartialObjectMetadata) {
		if object.Namespace != namespace && object.DeletionTimestamp == nil {
			others = append(others, kind+" "+object.Namespace+"/"+object.Name)
			found = cmp.Or(found, object.Namespace)
		}
	}
	for _, object := range daemonSets {
		hasAgentLabels := object.Labels["app"] == "antrea" && object.Labels["component"] == release.AgentName
		if object.Name == release.AgentName || hasAgentLabels && object.Name != windowsAgents {
			add("DaemonSet", object)
		}
	}
	for _, object := range controllers {
		add("Deployment", object)
	}
	if len(others) == 0 {
		return nil
	}
	return reconcile.NeedsUser(ReasonOtherInstall,
		"Antrea already runs in another namespace (%s) than %s, so nothing was changed; "+
			"to take it over, set spec.namespace to %s",
		strings.Join(others, ", "), namespace, found)
}

// adopt returns a state whose baseline is the running install, and the settings that the spec would drop from it.
func (p Planner) adopt(cluster Cluster, candidate Candidate) (state rollout.State, dropped []string, err error) {
	install, files := candidate.Install, candidate.RunningFiles
	agents, deployment := cluster.Workloads.Agents, cluster.Workloads.Controller
	adopted, profile, err := install.Adopt(agents, deployment, files)
	if err != nil {
		return state, nil, reconcile.NeedsUser(render.ReasonInvalidConfig, "%w", err)
	}
	profile.Manifest = cmp.Or(profile.Manifest, install.Recognize(agents, candidate.Existing, files))
	// A version at which no agent works may be mistyped, and can be corrected.
	if !cluster.Workloads.IsServing() {
		profile.Manifest = release.Fingerprint{}
	}
	running := render.Running{Agents: agents, Controller: deployment, Files: files, Others: candidate.Existing}
	// The installer's fields become the operator's only here, where the settings that this would remove are checked.
	adopted.Managers = running.Installers()
	adopted.Pods, err = install.AdoptPods(adopted, running)
	if err != nil {
		return state, nil, err
	}
	state = cluster.State.Clone()
	state.Adopt(adopted, profile, install.VersionOf(deployment.Annotations, deployment.Spec.Template))
	dropped, err = install.Dropped(running, candidate.Spec.Rollout)
	return state, dropped, err
}

// forgetAdoptedPods drops the adopted agents' template once another has been rolled out in full. A later return to
// their spec must not bring it back, because it may mount a ConfigMap that has gone.
func (p Planner) forgetAdoptedPods(state *rollout.State) error {
	if state.Adopted.Pods == nil || state.Settled == "" {
		return nil
	}
	settled, err := p.render(state.Revisions[state.Settled])
	if err != nil {
		return err
	}
	if !settled.KeepsAgents(state.Adopted) {
		state.Adopted.Pods = nil
	}
	return nil
}
