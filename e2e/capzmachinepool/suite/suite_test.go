// Package suite_test runs the real capz-machinepool under the real Cluster API manager. A label such as CAPZ#2972 names the field failure
// that a spec guards against: an issue of kubernetes-sigs/cluster-api-provider-azure.
package suite_test

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/sim"
	"github.com/microoperators/microoperators/e2e/sim/azure"
)

var (
	ctx      = context.Background()
	theLab   *lab.Lab
	world    *capz.World
	provider *lab.Operator
	// shop is the Cluster of the specs that need none of their own.
	shop capz.Cluster
	// altered says that a spec has stopped the provider, or started it with flags of its own.
	altered bool
	serial  int
)

func TestSuite(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(90 * time.Second)
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	RunSpecs(t, capz.Name)
}

var _ = BeforeSuite(func() {
	theLab = must(lab.New())
	DeferCleanup(theLab.Stop)
	world = must(capz.NewWorld(ctx, theLab, capz.Options{Azure: baseline()}))
	provider = must(world.Install(ctx, lab.Values{"syncPeriod": "1s"}))
	restart()
	altered = false
	shop = must(world.AddCluster(ctx, "shop"))
})

var _ = AfterSuite(func() {
	if provider != nil {
		Expect(theLab.Crashes(capz.Name)).To(BeEmpty())
		Expect(provider.Denied()).To(BeEmpty())
		Expect(world.Calls("", func(call azure.Call) bool { return call.Early })).To(BeEmpty())
	}
})

var _ = JustAfterEach(func() {
	if CurrentSpecReport().Failed() {
		writes := world.Calls("", azure.Call.IsWrite)
		GinkgoWriter.Printf("--- last writes to Azure\n%v\n--- end of the log\n%s\n", writes[max(len(writes)-8, 0):], provider.Log()[max(len(provider.Log())-4000, 0):])
	}
})

var _ = BeforeEach(func() {
	configure(func(s *azure.Settings) { *s = baseline() })
	world.Nodes.HoldBack(nil)
	if altered {
		restart()
		altered = false
	}
})

// baseline has short pages, so that every list of more than two is followed.
func baseline() azure.Settings {
	settings := capz.QuickAzure()
	settings.OperationDuration, settings.PageSize = sim.Duration(100*time.Millisecond), 2
	settings.CoreQuota, settings.Stock, settings.BadBoots = map[string]int{}, map[string]int{}, map[string]int{}
	return settings
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

func unique(prefix string) string {
	serial++
	return fmt.Sprint(prefix, serial, "x")
}

func configure(change func(*azure.Settings)) { world.Simulator.Configure(change) }

func inject(faults ...azure.Fault) { configure(func(s *azure.Settings) { s.Faults = faults }) }

func hold(operations ...string) { configure(func(s *azure.Settings) { s.Hold = operations }) }

func restart(args ...string) {
	GinkgoHelper()
	altered = true
	Expect(provider.Start(ctx, args...)).To(Succeed())
	Eventually(provider.Log).Should(ContainSubstring("Starting workers"))
}

// shared returns a file of CAPZ's, which is not part of this repository.
func shared(name string) string {
	path := lab.Path("..", "shared", "data", capz.Name, name)
	if _, err := os.Stat(path); err != nil {
		Skip("CAPZ's templates are not at " + path)
	}
	return path
}
