package render

import (
	"maps"

	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

// Antrea reads its config only at its start. So a pod template carries the config's digest, and a new digest restarts
// the pods.
// Pods that were running before the operator or before overlays carry no digest, or one of another form.
// Adopted.Aliases maps the digest of an equivalent config to what they carry, so that they keep running.

// digests are those of the two programs' configs.
type digests struct{ agent, controller string }

// fileSet is the three files that the pods read.
type fileSet struct {
	agent, controller config.File
	cni               string
}

func (in *Install) files() fileSet {
	return fileSet{agent: in.agentConfig.final, controller: in.controllerConfig.final, cni: in.cni}
}

// filesAt returns the files at one level of gossip.
func (in *Install) filesAt(gossip config.Gossip) fileSet {
	files := in.files()
	if gossip != in.Network.Agent.Gossip() {
		files.agent = files.agent.AtGossip(gossip)
	}
	return files
}

func (f fileSet) canonicalCNI() string {
	// Only an adopted file can be invalid, and it then differs from every valid one.
	canonical, _ := config.CanonicalCNI(f.cni)
	return canonical
}

// digests names each file, so that no result equals one of wholeFileDigests, which may stand for another config.
func (f fileSet) digests() digests {
	return digests{
		agent:      release.ShortDigest([]any{release.AgentFile, f.agent.Values(), f.canonicalCNI()}),
		controller: release.ShortDigest([]any{release.ControllerFile, f.controller.Values()}),
	}
}

// annotations returns what the pod templates carry. "" is no annotation.
func (in *Install) annotations(gossip config.Gossip, adopted Adopted) digests {
	files := in.filesAt(gossip)
	if in.options.WholeFiles {
		return in.wholeFileAnnotations(files, adopted)
	}
	own := files.digests()
	return digests{agent: adopted.alias(own.agent), controller: adopted.alias(own.controller)}
}

// withAliases lets running pods keep their annotations where the install gives them the config that they have.
func (in *Install) withAliases(adopted Adopted, running config.Network, cni string, carried digests) Adopted {
	aliases := map[string]string{}
	maps.Copy(aliases, adopted.Aliases)
	own := in.files().digests()
	sameCNI := cni == in.files().canonicalCNI()
	if running.Agent != nil && sameCNI && len(config.Differences(running.Agent, in.Network.Agent)) == 0 {
		aliases[own.agent] = carried.agent
	}
	if running.Controller != nil && len(config.Differences(running.Controller, in.Network.Controller)) == 0 {
		aliases[own.controller] = carried.controller
	}
	// An empty map would be stored, read back as nil, and stored again.
	if len(aliases) > 0 {
		adopted.Aliases = aliases
	}
	return adopted
}
