package plan

import (
	"testing"

	. "github.com/onsi/gomega"

	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

func TestAStoredSpecStaysInForceAlthoughANewRuleRefusesIt(t *testing.T) {
	g := NewWithT(t)
	p, digest := newPlanner()
	candidate := newCandidate(p, digest, v1.AntreaInstallSpec{AntreaAgentConfig: "tunnelPort: 70000"})
	cluster := emptyCluster()
	g.Expect(must(p.NextStep(cluster, candidate)).SpecErr).To(MatchError(ContainSubstring("tunnelPort")))

	// An earlier operator has accepted the same spec.
	cluster.State.SetTarget(candidate.Revision, candidate.Install.Profile())
	_, isKnown := cluster.State.FindRevision(candidate.Revision)
	candidate.IsNew = !isKnown
	step := must(p.NextStep(cluster, candidate))
	g.Expect(step.SpecErr).NotTo(HaveOccurred())
	g.Expect(step.Desired.Agent).NotTo(BeNil())
	g.Expect(step.Desired.Config.Object).To(HaveKeyWithValue("data",
		HaveKeyWithValue(release.AgentFile, ContainSubstring("tunnelPort: 70000"))))
}
