package test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/mcscloudmap/mcstest"
	"github.com/microoperators/microoperators/e2e/sim"
	"github.com/microoperators/microoperators/e2e/sim/cloudmap"
)

func TestNoReadyEndpointIsWithdrawnWhileCloudMapMisbehaves(t *testing.T) {
	run(t, func(t *testing.T, g *WithT, env *environment, east, west *member) {
		// Expiry is allowed its worst, so that nothing but the heartbeat's own rules protects the endpoints.
		harsh := []option{withExpiry(expiry), withExpireLast, withResync(2 * time.Second)}
		env.restartAll(harsh...)
		s, late := env.newService(), env.newService()
		s.CreateAndExport(east, plain, "10.1.0.1")
		s.CreateAndExport(west, plain, "10.2.0.1")
		inEast := []string{"10.1.0.1"}
		converge := func() {
			t.Helper()
			for _, member := range env.members {
				s.AwaitImport(member, append([]string{"10.2.0.1"}, inEast...)...)
			}
		}
		// Each new endpoint is unready first, so that a stale read could turn it back.
		grow := func() {
			t.Helper()
			address := fmt.Sprintf("10.1.0.%d", len(inEast)+1)
			s.SetEndpoints(east, append([]string{address + " unready"}, inEast...)...)
			g.Eventually(s.Instances).Should(ContainElement(HaveKeyWithValue("AWS_INSTANCE_IPV4", address)))
			inEast = append(inEast, address)
			s.SetEndpoints(east, inEast...)
			converge()
		}
		converge()
		withdrawn := s.WatchWithdrawals(east, west)

		t.Log("throttling a third of all calls")
		env.configure(func(s *cloudmap.Settings) { s.ThrottleFraction = 1.0 / 3 })
		grow()

		t.Log("serving stale reads too, whose revision does not show every change")
		env.configure(func(s *cloudmap.Settings) { s.StaleReads, s.UpsertKeepsRevision = sim.Duration(2*time.Second), true })
		grow()
		grow()
		west.restart(harsh...)
		grow()

		t.Log("refusing all writes for longer than the expiry")
		env.configure(func(s *cloudmap.Settings) { s.RefuseWrites = true })
		inEast = append(inEast, "10.1.0.100")
		s.SetEndpoints(east, inEast...)
		late.CreateAndExport(west, plain, "10.2.0.2")
		g.Eventually(s.ExportIn(east)).Should(mcstest.HaveCondition("Ready=False/Failed", "RegisterInstance"))
		g.Consistently(withdrawn, 2*expiry).Should(BeEmpty())

		t.Log("being down altogether, also across a restart")
		env.configure(func(s *cloudmap.Settings) { s.Down = true })
		west.start(harsh...)
		g.Eventually(west.Log).Should(ContainSubstring("Cannot reach Cloud Map"))
		for _, member := range env.members {
			g.Eventually(s.ImportIn(member)).Should(And(
				mcstest.HaveCondition("Ready=True/Ready"),
				mcstest.HaveCondition("Synced=False/CloudMapUnreachable", "keeping the last known endpoints"),
			))
		}
		g.Consistently(withdrawn, expiry+time.Second).Should(BeEmpty())

		t.Log("recovering")
		env.configure(func(s *cloudmap.Settings) { *s = env.baseline })
		converge()
		late.AwaitImport(east, "10.2.0.2")
		for _, member := range env.members {
			g.Eventually(s.ImportIn(member)).Should(mcstest.HaveCondition("Synced=True/Synced"))
			g.Eventually(s.ExportIn(member)).Should(mcstest.HaveCondition("Ready=True/Exported"))
		}
		g.Expect(withdrawn()).To(BeEmpty())

		t.Log("showing that a withdrawal would have been seen")
		s.SetEndpoints(east, inEast[1:]...)
		g.Eventually(withdrawn).Should(ConsistOf("10.1.0.1 in east", "10.1.0.1 in west"))
	})
}

func TestFailedOperationsAreRetried(t *testing.T) {
	run(t, func(_ *testing.T, g *WithT, env *environment, east, west *member) {
		s := env.newService()
		env.configure(func(s *cloudmap.Settings) { s.FailOperations = 0.5 })
		s.CreateAndExport(east, plain, mcstest.AddressRange(8)...)
		s.AwaitImport(west, mcstest.AddressRange(8)...)
		s.Unexport(east)
		g.Expect(s.Instances()).To(BeEmpty())
	})
}
