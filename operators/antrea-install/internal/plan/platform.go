package plan

import (
	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/rollout"
)

// PlatformFor returns a new revision's platform, without the needs that would restart working agents unasked.
// runningFiles is the agents' config in a takeover.
func (c Cluster) PlatformFor(revision rollout.Revision, runningFiles map[string]string) render.Platform {
	platform := revision.Platform
	needs := &platform.Needs
	var keepsCNIFile, hasOwnProxy bool
	if target, exists := c.State.Revisions[c.State.Target]; exists && target.Platform.Name == platform.Name {
		had := target.Platform.Needs
		restartsAgents := revision.Spec.Release.Version != target.Spec.Release.Version ||
			revision.Spec.AntreaCNIConfig != target.Spec.AntreaCNIConfig || platform.CNIConfDir != target.Platform.CNIConfDir
		keepsCNIFile = !restartsAgents && !had.RaisedCNIVersion
		hasOwnProxy = target.Platform.APIServer != "" && !had.ProxyAll
		// The images do not change back when the last node of another architecture leaves.
		needs.MultiArch = needs.MultiArch || had.MultiArch
	} else if c.IsTakeover() {
		keepsCNIFile = !config.HasCNIVersion(runningFiles[release.CNIFile], render.MultusCNIVersion)
		agent, _ := config.Parse(runningFiles[release.AgentFile]) // The takeover refuses a file that cannot be read.
		hasOwnProxy = !agent.Values().Bool(config.KeyProxyAll)
	}
	needs.RaisedCNIVersion = needs.RaisedCNIVersion && (needs.RefusesOlderCNI || !keepsCNIFile)
	// A cluster that already runs with neither kube-proxy nor proxyAll may have another proxy.
	needs.ProxyAll = needs.ProxyAll && !hasOwnProxy
	return platform
}
