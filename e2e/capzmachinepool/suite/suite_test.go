// Package suite_test runs the real capz-machinepool under the real Cluster API manager. A label such as CAPZ#2972 names the field failure
// that a spec guards against: an issue of kubernetes-sigs/cluster-api-provider-azure.
package suite_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/sim"
	"github.com/microoperators/microoperators/e2e/sim/azure"
	. "github.com/microoperators/microoperators/e2e/specs"
)

var (
	ctx      = context.Background()
	theLab   *lab.Lab
	env      *capz.Environment
	provider *lab.Operator
	// shop is the Cluster of the specs that need none of their own.
	shop capz.Cluster
	// altered says that a spec has stopped the provider, or started it with flags of its own.
	altered bool
	serial  int
)

func TestSuite(t *testing.T) { RunSuite(t, capz.Name) }

var _ = BeforeSuite(func() {
	theLab = NewLab()
	env = Must(capz.NewEnvironment(ctx, theLab, capz.Options{Azure: baseline()}))
	provider = Must(env.Install(ctx, lab.Values{"syncPeriod": "1s"}))
	restart()
	altered = false
	shop = Must(env.AddCluster(ctx, "shop"))
})

var _ = AfterSuite(func() {
	if provider != nil {
		Expect(theLab.Crashes(capz.Name)).To(BeEmpty())
		Expect(provider.Denied()).To(BeEmpty())
		Expect(env.Calls("", func(call azure.Call) bool { return call.Early })).To(BeEmpty())
	}
})

var _ = JustAfterEach(func() {
	if CurrentSpecReport().Failed() {
		writes := env.Calls("", azure.Call.IsWrite)
		GinkgoWriter.Printf("--- last writes to Azure\n%v\n", writes[max(len(writes)-8, 0):])
	}
	ShowLogsOnFailure(provider)
})

var _ = BeforeEach(func() {
	configure(func(s *azure.Settings) { *s = baseline() })
	env.Nodes.KeepUnready(nil)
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

func unique(prefix string) string {
	serial++
	return fmt.Sprint(prefix, serial, "x")
}

func configure(change func(*azure.Settings)) { env.Simulator.Configure(change) }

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
	return lab.TestData(GinkgoTB(), capz.Name, name)
}
