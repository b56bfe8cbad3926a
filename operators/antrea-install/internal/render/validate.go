package render

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	coreac "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/utils/ptr"

	"github.com/microoperators/microoperators/common/reconcile"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

// Validate refuses a config that Antrea would not start with, or would silently ignore.
// It is for new specs only: a revision that is in force must keep being repaired, whatever rules are added later.
func (in *Install) Validate(overrides []v1.Override) error {
	environment := in.environment()
	unknownToAgent, agentErr := in.agentConfig.check(environment)
	unknownToController, controllerErr := in.controllerConfig.check(environment)
	if agentErr == nil && controllerErr == nil {
		agentErr = errors.Join(in.checkIPsecContainer(), in.checkNodePorts(),
			checkAPIPort(in.agent.Spec.Template, release.AgentName, in.Network.Agent))
		controllerErr = checkAPIPort(in.controller.Spec.Template, release.ControllerName, in.Network.Controller)
	}
	invalidErr := errors.Join(
		inField(agentField, agentErr), inField(controllerField, controllerErr), inField(cniField, in.checkCNI()))
	if invalidErr != nil {
		invalidErr = reconcile.NeedsUser(ReasonInvalidConfig, "%w", invalidErr)
	}

	unknownErr := in.checkUnknownKeys(unknownToAgent, unknownToController, overrides)
	if invalidErr != nil && unknownErr != nil {
		return fmt.Errorf("%w. Also, %w", invalidErr, unknownErr)
	}
	return errors.Join(invalidErr, unknownErr)
}

// check returns the keys that the program does not know, and what it would exit on.
func (c configFile) check(environment config.Environment) (unknown []string, err error) {
	unknown, err = c.schema.Check(c.base)
	if err != nil {
		return unknown, err
	}
	return unknown, c.schema.CheckStart(c.final, environment)
}

func (in *Install) environment() config.Environment {
	hasIPv4, hasIPv6 := in.Network.Controller.PodFamilies()
	agent := findContainer(in.agent.Spec.Template, release.AgentName)
	return config.Environment{
		HasIPv6:                   hasIPv6 || in.Platform.HasIPv6(),
		LacksIPv4:                 hasIPv6 && !hasIPv4,
		AllowsNoEncapWithoutProxy: agent != nil && mayBeTrue(agent.Env, config.NoEncapWithoutProxyVariable),
	}
}

// mayBeTrue reports whether a variable is true, or comes from a source that cannot be read here.
func mayBeTrue(variables []coreac.EnvVarApplyConfiguration, name string) bool {
	return slices.ContainsFunc(variables, func(variable coreac.EnvVarApplyConfiguration) bool {
		isTrue, _ := strconv.ParseBool(ptr.Deref(variable.Value, "")) // Antrea reads any other text as false.
		return ptr.Deref(variable.Name, "") == name && (isTrue || variable.ValueFrom != nil)
	})
}

func (in *Install) checkIPsecContainer() error {
	usesIPsec := in.Network.Agent.Mode(config.KeyEncryption) == "ipsec"
	if usesIPsec && findContainer(in.agent.Spec.Template, release.IPsecName) == nil {
		return errors.New("IPsec needs the release's antrea-ipsec.yml as the manifest")
	}
	return nil
}

func (in *Install) checkCNI() error {
	if _, err := config.CanonicalCNI(in.cni); err != nil {
		return err
	}
	if in.Platform.Needs.RefusesOlderCNI && !config.HasCNIVersion(in.cni, MultusCNIVersion) {
		return fmt.Errorf("this OpenShift's Multus needs a cniVersion of %s or later", MultusCNIVersion)
	}
	return nil
}

// checkUnknownKeys lets the override through unless Antrea's own image is known to exit on one of the keys.
func (in *Install) checkUnknownKeys(ofAgent, ofController []string, overrides []v1.Override) error {
	var lists []string
	isFatal := false
	add := func(field string, file configFile, keys []string, ownImage string) {
		if len(keys) > 0 {
			lists = append(lists, strings.Join(keys, ", ")+" in "+field)
		}
		isOfficial := ownImage == "" && in.spec.AntreaImage == ""
		isFatal = isFatal || isOfficial && slices.ContainsFunc(keys, file.schema.ExitsOn)
	}
	add(agentField, in.agentConfig, ofAgent, in.spec.Images.Agent)
	add(controllerField, in.controllerConfig, ofController, in.spec.Images.Controller)

	unknown := fmt.Sprintf("Antrea %s does not list %s", in.Version, strings.Join(lists, ", nor "))
	switch {
	case isFatal:
		return reconcile.NeedsUser(string(v1.UnknownKeys), "%s, and would exit; fix or remove that", unknown)
	case len(lists) > 0 && !slices.Contains(overrides, v1.UnknownKeys):
		return reconcile.NeedsUser(string(v1.UnknownKeys),
			"%s; fix or remove that, or add %s to spec.overrides", unknown, v1.UnknownKeys)
	default:
		return nil
	}
}
