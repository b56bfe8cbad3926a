// Package suite_test runs the real mcs-cloudmap in two lab clusters. A label such as U#254 names the field failure that a spec guards against:
// U is aws/aws-cloud-map-mcs-controller-for-k8s, L is submariner-io/lighthouse, and C is cilium/cilium.
package suite_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/mcscloudmap"
	"github.com/microoperators/microoperators/e2e/sim"
	"github.com/microoperators/microoperators/e2e/sim/cloudmap"
	. "github.com/microoperators/microoperators/e2e/specs"
)

var (
	ctx      = context.Background()
	theLab   *lab.Lab
	world    *mcscloudmap.Environment
	baseline cloudmap.Settings
	// east is dual-stack, and west has only IPv4.
	east, west *lab.Operator
	// altered holds the operators that a spec has stopped, or started with flags of its own.
	altered = map[*lab.Operator]bool{}
)

// The resync keeps its long period, so that it cannot cover for a fault in the index.
var quick = []string{"--poll-period=100ms", "--heartbeat-period=500ms"}

const (
	expiry     = 3 * time.Second
	expiryFlag = "--cluster-expiry=3s"
)

func TestSuite(t *testing.T) { RunSuite(t, "mcs-cloudmap") }

var _ = BeforeSuite(func() {
	theLab = NewLab()
	settings := cloudmap.DefaultSettings()
	settings.OperationDuration = sim.Duration(50 * time.Millisecond)
	// Specs restart operators far more often than an account's rates are meant for.
	settings.ControlPlaneRate = 10
	world = Must(mcscloudmap.NewEnvironment(ctx, theLab, settings, lab.ClusterSpec{Name: "east", DualStack: true}, lab.ClusterSpec{Name: "west"}))
	east, west, baseline = world.Members[0], world.Members[1], world.Simulator.Settings()
	altered[east], altered[west] = true, true
	createNamespace(shop, east, west)
})

var _ = AfterSuite(func() {
	if world == nil {
		return
	}
	Expect(theLab.Crashes(mcscloudmap.Name)).To(BeEmpty())
	for _, member := range world.Members {
		// explain asks whether CoreDNS has its rights, and does without the answer where it may not ask.
		Expect(member.Denied()).NotTo(ContainElement(HaveField("ObjectRef.Resource", Not(Equal("subjectaccessreviews")))))
	}
})

var _ = BeforeEach(restore)

var _ = JustAfterEach(func() { ShowLogsOnFailure(both()...) })

// restore ends all faults, and leaves both operators running with the usual flags.
func restore() {
	configure(func(s *cloudmap.Settings) { *s = baseline })
	var stale []*lab.Operator
	for _, member := range world.Members {
		if altered[member] {
			stale = append(stale, member)
		}
	}
	restart(stale)
	clear(altered)
}

func configure(change func(*cloudmap.Settings)) { world.Simulator.Configure(change) }

func both() []*lab.Operator                     { return []*lab.Operator{east, west} }
func only(member *lab.Operator) []*lab.Operator { return []*lab.Operator{member} }

// launch kills an operator and starts it again, and does not wait for it.
func launch(member *lab.Operator, environment []string, args ...string) {
	GinkgoHelper()
	altered[member] = true
	Expect(member.StartWith(ctx, environment, slices.Concat(quick, args)...)).To(Succeed())
}

func restart(members []*lab.Operator, args ...string) {
	GinkgoHelper()
	for _, member := range members {
		launch(member, nil, args...)
	}
	for _, member := range members {
		Eventually(member.Log).Should(ContainSubstring("Joined the clusterset"))
	}
}

func kill(member *lab.Operator) {
	GinkgoHelper()
	altered[member] = true
	Expect(member.Kill()).To(Succeed())
}

// awaitPolls returns once the operator has read its index so many more times: time in which it could have done something wrong.
func awaitPolls(member *lab.Operator, polls int) {
	GinkgoHelper()
	Eventually(calls).WithArguments(member, "DiscoverInstances").Should(BeNumerically(">=", calls(member, "DiscoverInstances")+polls))
}

func calls(member *lab.Operator, prefix string) int {
	return world.Calls(member, func(c cloudmap.CallCount) bool { return strings.HasPrefix(c.Operation, prefix) })
}

func cloudWrites(member *lab.Operator) int {
	return world.Calls(member, func(c cloudmap.CallCount) bool { return c.Write })
}
