// Package render turns a spec, a release and a platform into objects. It does no I/O.
package render

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	appsac "k8s.io/client-go/applyconfigurations/apps/v1"
	"k8s.io/utils/ptr"

	"github.com/microoperators/microoperators/common/reconcile"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

// The reasons why a spec cannot be rendered, as the replaced operator spelled them.
const (
	ReasonInvalidSpec   = "InvalidAntreaInstallCR"
	ReasonInvalidConfig = "InvalidOperatorConfig"
)

// Install is one spec, rendered. Compose makes objects of it.
type Install struct {
	Version  release.Version
	Platform Platform
	// Network is its effective config.
	Network config.Network

	release                       *release.Release
	agentSchema, controllerSchema config.Schema
	// given holds the two files before anything was filled in.
	given                     [2]config.File
	agentFile, controllerFile config.File
	cni                       string

	agent      appsac.DaemonSetApplyConfiguration
	controller appsac.DeploymentApplyConfiguration
	others     []*unstructured.Unstructured
}

// Render does not judge the config; Validate does. The spec must have a release.
func Render(spec v1.AntreaInstallSpec, r *release.Release, platform Platform) (*Install, error) {
	in := &Install{Version: release.ParseVersion(spec.Release.Version), Platform: platform, release: r, cni: spec.AntreaCNIConfig}
	if !in.Version.Known() {
		return nil, reconcile.NeedsUser(ReasonInvalidSpec, "spec.release.version must be such as 2.7.0, not %q", spec.Release.Version)
	}
	if strings.TrimSpace(in.cni) == "" {
		in.cni = r.File(release.CNIFile)
	}
	if err := in.readRelease(); err != nil {
		return nil, reconcile.NeedsUser(release.ReasonInvalid, "%w", err)
	}
	if err := in.readConfig(spec); err != nil {
		return nil, reconcile.NeedsUser(ReasonInvalidConfig, "%w", err)
	}
	if err := in.shapePods(spec); err != nil {
		return nil, reconcile.NeedsUser(ReasonInvalidSpec, "%w", err)
	}
	return in, nil
}

func (in *Install) readRelease() (err error) {
	var moreGates []string
	if in.Version.Major == 2 && in.Version.Minor == 5 {
		moreGates = []string{"L7FlowExporter"}
	}
	if in.agentSchema, in.controllerSchema, err = config.Schemas(in.release.File(release.AgentFile), in.release.File(release.ControllerFile), moreGates...); err != nil {
		return fmt.Errorf("the manifest's own config: %w", err)
	}
	if err := errors.Join(decodeStrictly(in.release.Agent, &in.agent), decodeStrictly(in.release.Controller, &in.controller)); err != nil {
		return err
	}
	for _, object := range in.release.Others {
		own, err := in.own(object.DeepCopy())
		if err != nil {
			return err
		}
		in.others = append(in.others, own)
	}
	return in.checkManifestsImages()
}

func (in *Install) readConfig(spec v1.AntreaInstallSpec) error {
	agent, agentErr := in.agentSchema.Read(spec.AntreaAgentConfig)
	controller, controllerErr := in.controllerSchema.Read(spec.AntreaControllerConfig)
	if err := errors.Join(within(agentField, agentErr), within(controllerField, controllerErr)); err != nil {
		return err
	}
	in.given = [2]config.File{agent, controller}
	agent, controller = in.Platform.fill(agent, controller)
	// The replaced operator gave 1450, which is too much with encryption or IPv6.
	if agent.Values()[config.KeyMTU] == "" {
		agent = agent.With(config.KeyMTU, int64(min(1450, 1500-in.agentSchema.Effective(agent).Overhead(in.Platform.HasIPv6()))))
	}
	// Agents wait for the controller to give their nodes a range, so it cannot wait for them to give it a way to the API server.
	if server := agent.Values()[config.KeyAPIServer]; server != "" && controller.Values().Bool(config.KeyNodeIPAM) && controller.Values()[config.KeyAPIServer] == "" {
		controller = controller.With(config.KeyAPIServer, server)
	}
	in.agentFile, in.controllerFile = agent, controller
	in.Network = config.Network{Agent: in.agentSchema.Effective(agent), Controller: in.controllerSchema.Effective(controller)}
	return nil
}

const agentField, controllerField, cniField = "antreaAgentConfig", "antreaControllerConfig", "antreaCNIConfig"

func within(field string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %s", field, strings.ReplaceAll(err.Error(), "\n", "; "))
}

// Validate returns what Antrea would die of, or ignore in silence.
func (in *Install) Validate(overrides []v1.Override) error {
	unknownToAgent, agentErr := in.agentSchema.Check(in.given[0])
	unknownToController, controllerErr := in.controllerSchema.Check(in.given[1])
	_, cniErr := config.CanonicalCNI(in.cni)
	if in.Network.Agent.Mode(config.KeyEncryption) == "ipsec" && findContainer(in.agent.Spec.Template, release.IPsecName) == nil {
		agentErr = errors.Join(agentErr, errors.New("IPsec needs the release's antrea-ipsec.yml as the manifest"))
	}
	if err := errors.Join(
		within(agentField, cmp.Or(agentErr, in.agentSchema.CheckAgent(in.Network.Agent))),
		within(controllerField, cmp.Or(controllerErr, config.CheckController(in.Network.Controller))), within(cniField, cniErr),
	); err != nil {
		return reconcile.NeedsUser(ReasonInvalidConfig, "%w", err)
	}
	var unknown []string
	for field, keys := range map[string][]string{agentField: unknownToAgent, controllerField: unknownToController} {
		if len(keys) > 0 {
			unknown = append(unknown, strings.Join(keys, ", ")+" in "+field)
		}
	}
	if slices.Sort(unknown); len(unknown) > 0 && !slices.Contains(overrides, v1.UnknownKeys) {
		return reconcile.NeedsUser(string(v1.UnknownKeys), "Antrea %s does not list %s; mend or remove that, or add %s to spec.overrides", in.Version, strings.Join(unknown, ", nor "), v1.UnknownKeys)
	}
	return nil
}

// NeedsPreSharedKey reports whether the agents' pods read the Secret antrea-ipsec.
func (in *Install) NeedsPreSharedKey() bool {
	for _, container := range containersOf(in.agent.Spec.Template) {
		for _, variable := range container.Env {
			if from := variable.ValueFrom; from != nil && from.SecretKeyRef != nil && ptr.Deref(from.SecretKeyRef.Name, "") == release.IPsecName && !ptr.Deref(from.SecretKeyRef.Optional, false) {
				return true
			}
		}
	}
	return in.Network.Agent.Mode(config.KeyEncryption) == "ipsec" && in.Network.Agent.Mode("ipsec.authenticationMode") != "cert"
}

// Others returns the objects that no setting of a rollout changes. The caller must not change them either.
func (in *Install) Others() []*unstructured.Unstructured { return in.others }
