package importer

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/yaml"

	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/rollout"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/workload"
)

// step adds to a spec some of what differs between its install and the running one.
type step func(spec *v1.AntreaInstallSpec, install *render.Install) error

// describe returns the spec for the running install, once that has passed the check. It does no I/O.
func (f *foundInstall) describe() (v1.AntreaInstallSpec, error) {
	spec := f.base
	spec.Rollout = render.LimitsOf(f.running.Agents)
	return f.extend(spec,
		f.checkManifest,
		// One key can change the default of another, as flowExporter.enable does. So the config takes two rounds.
		f.addConfig, f.addConfig,
		f.addMirror, f.addImages,
		f.addPodFields, f.addPodPatches,
		f.addObjectPatches,
		f.addOverrides,
		f.check)
}

// extend gives each step the install of the spec so far.
func (f *foundInstall) extend(spec v1.AntreaInstallSpec, steps ...step) (v1.AntreaInstallSpec, error) {
	var rendered *v1.AntreaInstallSpec
	var install *render.Install
	for _, next := range steps {
		if rendered == nil || !equality.Semantic.DeepEqual(*rendered, spec) {
			var err error
			rendered = spec.DeepCopy()
			install, err = f.render(*rendered)
			if err != nil {
				return v1.AntreaInstallSpec{}, inexpressible(err.Error())
			}
		}
		if err := next(&spec, install); err != nil {
			return v1.AntreaInstallSpec{}, err
		}
	}
	return spec, nil
}

func (f *foundInstall) render(spec v1.AntreaInstallSpec) (*render.Install, error) {
	return render.Render(spec, f.release, f.platform, render.Options{})
}

// templates holds a workload's pods as a spec renders them and as they run.
type templates = render.Comparison[corev1.PodTemplateSpec]

func (f *foundInstall) compare(install *render.Install) (agent, controller templates, err error) {
	set, err := install.CompareAgents(f.running)
	if err != nil {
		return agent, controller, err
	}
	deployment, err := install.CompareController(f.running)
	agent = templates{Rendered: set.Rendered.Template, Running: set.Running.Template}
	controller = templates{Rendered: deployment.Rendered.Template, Running: deployment.Running.Template}
	return agent, controller, err
}

// addMirror prefers a mirror to named images, because its images follow the version.
func (f *foundInstall) addMirror(spec *v1.AntreaInstallSpec, install *render.Install) error {
	agent, _, err := f.compare(install)
	if err != nil || render.ImageOf(agent.Rendered.Spec) == render.ImageOf(agent.Running.Spec) {
		return err
	}
	const placeholder = "mirror.invalid"
	trial := *spec
	trial.Images.Mirror = placeholder
	mirrored, err := f.render(trial)
	if err != nil {
		return err
	}
	agent, _, err = f.compare(mirrored)
	if err != nil {
		return err
	}
	pathInMirror := strings.TrimPrefix(render.ImageOf(agent.Rendered.Spec), placeholder)
	if mirror, isMirrored := strings.CutSuffix(render.ImageOf(agent.Running.Spec), pathInMirror); isMirrored {
		spec.Images.Mirror = mirror
	}
	return nil
}

func (f *foundInstall) addImages(spec *v1.AntreaInstallSpec, install *render.Install) error {
	agent, controller, err := f.compare(install)
	if err != nil {
		return err
	}
	spec.Images.Agent = changed(render.ImageOf(agent.Rendered.Spec), render.ImageOf(agent.Running.Spec))
	spec.Images.Controller = changed(render.ImageOf(controller.Rendered.Spec), render.ImageOf(controller.Running.Spec))
	// The field gives its secrets to both workloads. Any others are left to the patches.
	secrets := workload.Missing(agent.Rendered.Spec.ImagePullSecrets, agent.Running.Spec.ImagePullSecrets)
	if len(secrets) > 0 && len(workload.Missing(controller.Running.Spec.ImagePullSecrets, secrets)) == 0 {
		spec.Images.PullSecrets = secrets
	}
	return nil
}

// changed returns the running value, or "" if the rendered one is the same.
func changed(rendered, running string) string {
	if rendered == running {
		return ""
	}
	return running
}

// addObjectPatches expresses the settings that a takeover compares on service accounts and Services.
func (f *foundInstall) addObjectPatches(spec *v1.AntreaInstallSpec, install *render.Install) error {
	for _, pair := range install.PairOthers(f.running) {
		var patch map[string]any
		var err error
		switch pair.Running.GetKind() {
		case "ServiceAccount":
			patch, err = render.CompareAs(pair, accountPatch)
		case "Service":
			patch, err = render.CompareAs(pair, servicePatch)
		}
		if err != nil {
			return err
		}
		text, err := patchText(patch)
		if err != nil {
			return err
		}
		if text != "" {
			spec.Patches = append(spec.Patches,
				v1.Patch{Kind: pair.Running.GetKind(), Name: pair.Running.GetName(), Patch: text})
		}
	}
	return nil
}

// accountPatch keeps pull secrets on the account, because moving them to the pods would restart those.
func accountPatch(rendered, running corev1.ServiceAccount) map[string]any {
	secrets := render.PullSecretsOf(running)
	if len(workload.Missing(rendered.ImagePullSecrets, secrets)) == 0 {
		return nil
	}
	return map[string]any{"imagePullSecrets": secrets}
}

func servicePatch(rendered, running corev1.Service) map[string]any {
	if !render.LosesExposure(rendered, running) {
		return nil
	}
	var ports []map[string]int32
	for _, port := range running.Spec.Ports {
		if port.NodePort != 0 {
			ports = append(ports, map[string]int32{"port": port.Port, "nodePort": port.NodePort})
		}
	}
	fields := map[string]any{"type": running.Spec.Type}
	if len(ports) > 0 {
		fields["ports"] = ports
	}
	return map[string]any{"spec": fields}
}

// patchText returns "" for an empty patch.
func patchText(patch map[string]any) (string, error) {
	if len(patch) == 0 {
		return "", nil
	}
	text, err := yaml.Marshal(patch)
	if err != nil {
		return "", fmt.Errorf("writing a patch: %w", err)
	}
	return string(text), nil
}

// acceptedSpec returns the spec that this operator has in force. given is the AntreaInstall's, which may be refused.
func acceptedSpec(given v1.AntreaInstallSpec, state rollout.State) v1.AntreaInstallSpec {
	target := state.Revisions[state.Target]
	spec := *target.Spec.DeepCopy()
	if given.Release != nil && release.ParseVersion(given.Release.Version).String() == spec.Release.Version {
		spec.Release.URL, spec.Release.ConfigMap = given.Release.URL, given.Release.ConfigMap
	}
	// The operator has stored the manifest of this checksum.
	spec.Release.SHA256 = target.Manifest
	if given.AntreaPlatform != "" {
		spec.AntreaPlatform = target.Platform.Name
	}
	spec.Rollout = state.Limits
	spec.LinkMTU, spec.PruneCRDs, spec.Overrides = state.Options.LinkMTU, state.Options.PruneCRDs, state.Options.Overrides
	return spec
}
