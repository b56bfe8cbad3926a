package render

import (
	"strings"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

// The first release of this operator took the spec's config as whole files. A revision that it stored is still rendered
// that way, byte for byte, until the user changes the spec. This file holds that rendering and the step to overlays.

// ReasonOverlayChangesConfig is the reason for a config whose meaning as an overlay differs from the whole file's.
const ReasonOverlayChangesConfig = "OverlayChangesConfig"

// withFormerMTU adds the MTU that was given to a whole file without one.
func (in *Install) withFormerMTU(agent config.File) config.File {
	if agent.Values()[config.KeyMTU] != "" {
		return agent
	}
	overhead := in.agentConfig.schema.OverOwnValues(agent).Overhead(in.Platform.HasIPv6())
	return agent.With(config.KeyMTU, int64(min(1450, 1500-overhead)))
}

func (in *Install) wholeFileDigests(files fileSet) digests {
	return digests{
		agent:      release.ShortDigest([]any{in.agentConfig.schema.OverOwnValues(files.agent), files.canonicalCNI()}),
		controller: release.ShortDigest(in.controllerConfig.schema.OverOwnValues(files.controller)),
	}
}

func (in *Install) wholeFileAnnotations(files fileSet, adopted Adopted) digests {
	carried := in.wholeFileDigests(files)
	if carried.agent == adopted.AgentDigest {
		carried.agent = ""
	}
	if carried.controller == adopted.ControllerDigest {
		carried.controller = ""
	}
	return carried
}

// InheritAliases returns the phase's Adopted, with the aliases under which pods that read whole files need no
// restart for this install.
func (in *Install) InheritAliases(p Phase) Adopted {
	var running config.Network
	var carried digests
	var cni string
	if old := p.Agents; old != nil && old.options.WholeFiles {
		files := old.filesAt(p.Gossip)
		running.Agent, cni = old.agentConfig.schema.Effective(files.agent), files.canonicalCNI()
		carried.agent = old.annotations(p.Gossip, p.Adopted).agent
	}
	if old := p.Controller; old != nil && old.options.WholeFiles {
		running.Controller = old.Network.Controller
		carried.controller = old.annotations(p.Gossip, p.Adopted).controller
	}
	return in.withAliases(p.Adopted, running, cni, carried)
}

// CheckOverlay refuses the install while it would change a key only because files are now overlays.
// whole is the install in force, and overlaid is the same spec rendered as an overlay.
func (in *Install) CheckOverlay(whole, overlaid *Install) error {
	var changes []string
	add := func(field string, file configFile, inForce, asOverlay, wanted config.Values) {
		for _, difference := range config.Differences(inForce, asOverlay) {
			difference.To = wanted[difference.Key]
			if difference.To != difference.From && !file.asksFor(difference.Key) {
				changes = append(changes, difference.String()+" in "+field)
			}
		}
	}
	add(agentField, in.agentConfig, whole.Network.Agent, overlaid.Network.Agent, in.Network.Agent)
	add(controllerField, in.controllerConfig, whole.Network.Controller, overlaid.Network.Controller, in.Network.Controller)
	if len(changes) == 0 {
		return nil
	}
	return reconcile.NeedsUser(ReasonOverlayChangesConfig,
		"this version of the operator lays the spec's config over the release's own files, which would change %s; "+
			"the files in force stay until the spec sets each of these keys, to its present value or to the new one",
		strings.Join(changes, ", "))
}
