package plan

import (
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"

	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/rollout"
)

func TestPlatformNeedsDoNotRestartWorkingAgentsUnasked(t *testing.T) {
	type needs = render.Needs
	revision := func(version, apiServer string, n needs) rollout.Revision {
		platform := render.Platform{Name: v1.OpenShift, APIServer: apiServer, Needs: n}
		return rollout.NewRevision(v1.AntreaInstallSpec{Release: &v1.Release{Version: version}}, platform, "")
	}
	running := func(target rollout.Revision) (cluster Cluster) {
		cluster.State.SetTarget(target, render.Profile{})
		return cluster
	}
	empty := Cluster{Workloads: Workloads{Agents: &appsv1.DaemonSet{}}}
	foreign := Cluster{Workloads: Workloads{Agents: &appsv1.DaemonSet{}}}
	foreign.Workloads.Agents.UID = "uid"
	both, strict := needs{ProxyAll: true, RaisedCNIVersion: true}, needs{RaisedCNIVersion: true, RefusesOlderCNI: true}
	filled := map[string]string{
		release.CNIFile: `{"cniVersion": "0.4.0"}`, release.AgentFile: "antreaProxy: {proxyAll: true}",
	}

	for name, c := range map[string]struct {
		cluster        Cluster
		files          map[string]string
		observed, want needs
	}{
		"a first install":            {empty, nil, both, both},
		"a takeover":                 {foreign, map[string]string{release.CNIFile: `{"cniVersion": "0.3.0"}`}, both, needs{}},
		"a takeover of our own":      {foreign, filled, both, both},
		"an edit":                    {running(revision("2.7.0", "api", both)), nil, both, both},
		"an edit of an old revision": {running(revision("2.7.0", "api", needs{})), nil, both, needs{}},
		"an upgrade":                 {running(revision("2.6.0", "api", needs{})), nil, both, needs{RaisedCNIVersion: true}},
		"kube-proxy goes":            {running(revision("2.7.0", "", needs{})), nil, both, needs{ProxyAll: true}},
		"Multus is already strict":   {running(revision("2.7.0", "", needs{})), nil, strict, strict},
		"the last arm64 node left": {
			running(revision("2.7.0", "", needs{MultiArch: true})), nil, needs{}, needs{MultiArch: true},
		},
	} {
		NewWithT(t).Expect(c.cluster.PlatformFor(revision("2.7.0", "api", c.observed), c.files).Needs).To(Equal(c.want), name)
	}

	// What an earlier operator stored has no needs, and is still the revision of the same spec.
	stored := running(revision("2.7.0", "api", needs{}))
	found, isFound := stored.State.FindRevision(revision("2.7.0", "api", both))
	NewWithT(t).Expect(isFound).To(BeTrue())
	NewWithT(t).Expect(found.ID()).To(Equal(stored.State.Target))
}
