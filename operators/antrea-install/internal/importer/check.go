package importer

import (
	"encoding/json"
	"fmt"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/workload"
)

func inexpressible(problem string) error {
	return fmt.Errorf("no spec for this manifest describes the running install: [%s]; "+
		"change that in the running install, or give a manifest that has it with --manifest, "+
		"such as the output of helm template --include-crds with your values", problem)
}

// checkManifest refuses another release's manifest, or another variant's. A patch could hide the difference in the
// pods, but the takeover would then change roles, CRDs and webhooks under the running version. The roles tell, because
// Helm does not upgrade CRDs, and a config file may leave keys out.
func (f *foundInstall) checkManifest(spec *v1.AntreaInstallSpec, install *render.Install) error {
	for _, pair := range install.PairOthers(f.running) {
		if pair.Running.GetKind() != "ClusterRole" {
			continue
		}
		difference, err := render.CompareAs(pair, describeRules)
		if err != nil {
			return err
		}
		if difference != "" {
			return fmt.Errorf("the manifest is not that of the running install: its ClusterRole %s %s; "+
				"give %s of Antrea %s with --manifest, or the manifest that you installed",
				pair.Running.GetName(), difference, assetFor(f.running.Agents.Spec.Template.Spec), spec.Release.Version)
		}
	}
	return nil
}

func describeRules(rendered, running rbacv1.ClusterRole) string {
	if rendered.AggregationRule != nil {
		return ""
	}
	if lost := render.MissingPermissions(rendered.Rules, running.Rules); lost != "" {
		return "lacks [" + lost + "]"
	}
	if added := render.MissingPermissions(running.Rules, rendered.Rules); added != "" {
		return "adds [" + added + "]"
	}
	return ""
}

// check makes the operator's own comparison. It fails if a takeover would change a setting or restart the agents.
func (f *foundInstall) check(spec *v1.AntreaInstallSpec, install *render.Install) error {
	if err := install.Validate(spec.Overrides); err != nil {
		return fmt.Errorf("the operator would refuse the running config: %w", err)
	}
	dropped, err := install.Dropped(f.running, spec.Rollout)
	if err != nil {
		return err
	}
	if len(dropped) > 0 {
		return inexpressible(strings.Join(dropped, "] ["))
	}
	// The operator decides some keys whatever the spec says, and Dropped leaves out those that the spec names.
	changes, err := install.CompareConfig(f.running)
	if err != nil {
		return err
	}
	if len(changes.Agent) > 0 {
		return wouldChange("restart the agents, because the operator would change their config: %v", changes.Agent)
	}
	if len(changes.Controller) > 0 {
		return wouldChange("change the controller's config: %v", changes.Controller)
	}
	adopted, _, err := install.Adopt(f.running.Agents, f.running.Controller, f.running.Files)
	if err != nil {
		return err
	}
	pods, err := install.AdoptPods(adopted, f.running)
	if err != nil || pods != nil {
		return err
	}
	cause, err := f.restartCause(install)
	if err != nil {
		return err
	}
	return wouldChange("restart the agents, because %s", cause)
}

func wouldChange(format string, args ...any) error {
	return fmt.Errorf("a takeover would %s; "+
		"make that change in the running install first, or write the AntreaInstall yourself", fmt.Sprintf(format, args...))
}

func (f *foundInstall) restartCause(install *render.Install) (string, error) {
	agent, _, err := f.compare(install)
	if err != nil {
		return "", err
	}
	patch, err := workload.PatchOf(agent.Running, agent.Rendered)
	if err != nil {
		return "", err
	}
	if len(patch) > 0 {
		text, err := json.Marshal(patch)
		return "the operator would change their pods: " + string(text), err
	}
	return "their ConfigMap has changed since they started", nil
}
