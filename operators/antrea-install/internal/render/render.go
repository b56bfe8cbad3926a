// Package render turns a spec, a release and a platform into objects. It does no I/O.
package render

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	appsac "k8s.io/client-go/applyconfigurations/apps/v1"
	"k8s.io/utils/ptr"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/common/reconcile"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

// The reasons for a spec that cannot be rendered, as the replaced operator spelled them.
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

	spec    v1.AntreaInstallSpec
	options Options
	release *release.Release

	agentConfig, controllerConfig configFile
	cni                           string

	agent      appsac.DaemonSetApplyConfiguration
	controller appsac.DeploymentApplyConfiguration
	others     []*unstructured.Unstructured
}

// Options are what a cluster's history adds to a spec.
type Options struct {
	// KeptMTU is the defaultMTU in force. It stays unless the spec or the release gives another.
	KeptMTU int
	// WholeFiles renders a revision that the operator's first release stored.
	WholeFiles bool
}

// Render renders a spec, which must have a release. It does not check the config; Validate does.
func Render(spec v1.AntreaInstallSpec, r *release.Release, platform Platform, options Options) (*Install, error) {
	r, err := r.In(spec.AntreaNamespace())
	if err != nil {
		return nil, reconcile.NeedsUser(release.ReasonInvalid, "%w", err)
	}
	in := &Install{
		Version: release.ParseVersion(spec.Release.Version), Platform: platform,
		spec: spec, options: options, release: r, cni: spec.AntreaCNIConfig,
	}
	if !in.Version.Known() {
		return nil, reconcile.NeedsUser(ReasonInvalidSpec, "spec.release.version must be a version such as 2.7.0, not %q",
			spec.Release.Version)
	}
	if strings.TrimSpace(in.cni) == "" {
		in.cni = platform.cniFile(r.File(release.CNIFile))
	}
	if err := in.readRelease(); err != nil {
		return nil, reconcile.NeedsUser(release.ReasonInvalid, "%w", err)
	}
	if err := in.readConfig(spec); err != nil {
		return nil, reconcile.NeedsUser(ReasonInvalidConfig, "%w", err)
	}
	in.followAPIPorts()
	if err := in.customizePods(spec); err != nil {
		return nil, reconcile.NeedsUser(ReasonInvalidSpec, "%w", err)
	}
	return in, nil
}

// Namespace returns the namespace that Antrea runs in.
func (in *Install) Namespace() string { return in.spec.AntreaNamespace() }

func (in *Install) readRelease() error {
	agentFile, controllerFile := in.release.File(release.AgentFile), in.release.File(release.ControllerFile)
	agent, controller, err := config.Schemas(config.Version(in.Version), agentFile, controllerFile)
	if err != nil {
		return fmt.Errorf("the manifest's own config: %w", err)
	}
	in.agentConfig.schema, in.controllerConfig.schema = agent, controller
	agentErr := decodeStrictly(in.release.Agent, &in.agent)
	controllerErr := decodeStrictly(in.release.Controller, &in.controller)
	if err := errors.Join(agentErr, controllerErr); err != nil {
		return err
	}
	for _, object := range in.release.Others {
		own, err := in.markOwned(object.DeepCopy())
		if err != nil {
			return err
		}
		in.others = append(in.others, own)
	}
	return in.checkManifestImages()
}

const agentField, controllerField, cniField = "antreaAgentConfig", "antreaControllerConfig", "antreaCNIConfig"

func inField(field string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %s", field, strings.ReplaceAll(err.Error(), "\n", "; "))
}

// NeedsPreSharedKey reports whether the agents' pods read the Secret antrea-ipsec.
func (in *Install) NeedsPreSharedKey() bool {
	for _, container := range containersOf(in.agent.Spec.Template) {
		for _, variable := range container.Env {
			if variable.ValueFrom == nil || variable.ValueFrom.SecretKeyRef == nil {
				continue
			}
			secret := variable.ValueFrom.SecretKeyRef
			if ptr.Deref(secret.Name, "") == release.IPsecName && !ptr.Deref(secret.Optional, false) {
				return true
			}
		}
	}
	return in.UsesPreSharedKey()
}

// CRDs returns the release's CRDs, which the caller must not change.
func (in *Install) CRDs() []*unstructured.Unstructured {
	return slices.DeleteFunc(slices.Clone(in.others), func(object *unstructured.Unstructured) bool {
		return apply.KeyOf(object).GroupKind != apply.CRD
	})
}
