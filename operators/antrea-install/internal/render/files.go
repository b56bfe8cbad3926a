package render

import (
	"cmp"
	"errors"
	"strings"

	"github.com/microoperators/microoperators/common/manifest"
	"github.com/microoperators/microoperators/common/reconcile"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

// ReasonMTUTooLarge is the reason for a defaultMTU that the nodes' link cannot carry.
const ReasonMTUTooLarge = "MTUTooLarge"

// configFile is the config of one of Antrea's two programs.
type configFile struct {
	schema config.Schema
	// given is the spec's file. base is that over the release's own. final also has what the operator fills in.
	given, base, final config.File
}

// asksFor reports whether the spec or the platform decides a key, rather than the release.
func (c configFile) asksFor(key string) bool {
	return c.given.Sets(key) || c.final.Values()[key] != c.base.Values()[key]
}

// CheckText refuses config or a patch that YAML would expand without bound, or would lose a value of.
// Call it before Render, which does not, because a revision that is in force must always render.
func CheckText(spec v1.AntreaInstallSpec) error {
	agentErr := checkText(agentField, spec.AntreaAgentConfig)
	controllerErr := checkText(controllerField, spec.AntreaControllerConfig)
	err := errors.Join(agentErr, controllerErr)
	if err != nil {
		return reconcile.NeedsUser(ReasonInvalidConfig, "%w", err)
	}
	return checkPatchTexts(spec)
}

func checkText(field, text string) error {
	err := manifest.CheckYAML(field, []byte(text))
	if err == nil || strings.Contains(text, "*") {
		return err
	}
	// Text without aliases is safe to parse, and a syntax error is then located as Antrea's own parser would.
	_, syntaxErr := config.Parse(text)
	return cmp.Or(inField(field, syntaxErr), err)
}

func (c *configFile) read(text string, whole bool) (err error) {
	if whole {
		c.given, err = c.schema.ReadWhole(text)
		c.base = c.given
		return err
	}
	c.given, err = config.Parse(text)
	c.base = c.schema.Overlay(c.given)
	return err
}

func (in *Install) readConfig(spec v1.AntreaInstallSpec) error {
	agentErr := in.agentConfig.read(spec.AntreaAgentConfig, in.options.WholeFiles)
	controllerErr := in.controllerConfig.read(spec.AntreaControllerConfig, in.options.WholeFiles)
	if err := errors.Join(inField(agentField, agentErr), inField(controllerField, controllerErr)); err != nil {
		return err
	}
	agent, controller := in.fillForPlatform()
	if in.options.WholeFiles {
		agent = in.withFormerMTU(agent)
	} else if in.options.KeptMTU != 0 && in.leavesMTUOpen() {
		agent = agent.With(config.KeyMTU, int64(in.options.KeptMTU))
	}
	// Under node IPAM, agents wait for the controller. So it cannot rely on them for its route to the API server.
	server := agent.Values()[config.KeyAPIServer]
	if server != "" && controller.Values().Bool(config.KeyNodeIPAM) && controller.Values()[config.KeyAPIServer] == "" {
		controller = controller.With(config.KeyAPIServer, server)
	}
	in.agentConfig.final, in.controllerConfig.final = agent, controller
	in.Network = config.Network{
		Agent:      in.agentConfig.schema.Effective(agent),
		Controller: in.controllerConfig.schema.Effective(controller),
	}
	return nil
}

// leavesMTUOpen reports whether neither the spec nor the release decides defaultMTU.
func (in *Install) leavesMTUOpen() bool {
	return !in.agentConfig.given.Sets(config.KeyMTU) && in.agentConfig.base.Values().Int(config.KeyMTU) == 0
}

// MTUOf returns the defaultMTU in the data of a running install's ConfigMap, or 0.
func MTUOf(files map[string]string) int {
	file, _ := config.Parse(files[release.AgentFile]) // A file that cannot be read sets nothing, and Adopt refuses it.
	return file.Values().Int(config.KeyMTU)
}

// CheckMTU refuses a fixed MTU that leaves no room for the tunnel. A linkMTU of 0 is unknown, and allows any.
func (in *Install) CheckMTU(linkMTU int) error {
	mtu := in.Network.Agent.Int(config.KeyMTU)
	overhead := in.Network.Agent.Overhead(in.Platform.HasIPv6())
	if mtu == 0 || linkMTU == 0 || mtu+overhead <= linkMTU {
		return nil
	}
	return reconcile.NeedsUser(ReasonMTUTooLarge,
		"the nodes' link cannot carry defaultMTU %d: its MTU is %d, and tunnel and encryption take %d; "+
			"set defaultMTU in %s to at most %d, or to 0 to let each agent work it out, or correct spec.linkMTU",
		mtu, linkMTU, overhead, agentField, linkMTU-overhead)
}
