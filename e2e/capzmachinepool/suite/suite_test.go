// Package suite_test runs the real capz-machinepool under the real Cluster API manager. It holds the specs that need a
// real API server, garbage collector, namespace controller or Cluster API. The others are in-process tests, in
// operators/capz-machinepool/test.
package suite_test

import (
	"context"
	"sync"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	"github.com/microoperators/microoperators/e2e/capzmachinepool/capztest"
	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/sim/azure"
	. "github.com/microoperators/microoperators/e2e/specs"
)

var (
	ctx      = context.Background()
	testLab  *lab.Lab
	env      *capz.Environment
	provider = &process{}
	h        *capztest.Harness
)

func TestSuite(t *testing.T) { RunSuite(t, capz.Name) }

var _ = BeforeSuite(func() {
	testLab = NewLab()
	env = Must(capz.NewEnvironment(ctx, testLab, capz.Options{Azure: capztest.AzureSettings()}))
	provider.Operator = Must(env.Install(ctx, lab.Values{"syncPeriod": "1s"}))
	provider.Start()
	h = capztest.New(GinkgoTB(), env.Fixture, provider)
	h.Shared = true
	h.Shop()
})

var _ = AfterSuite(func() {
	if provider.Operator != nil {
		Expect(testLab.Crashes(capz.Name)).To(BeEmpty())
		Expect(provider.Denied()).To(BeEmpty())
		Expect(env.Calls("", func(call azure.Call) bool { return call.Early })).To(BeEmpty())
	}
})

var _ = JustAfterEach(func() {
	if CurrentSpecReport().Failed() {
		writes := env.Calls("", azure.Call.IsWrite)
		GinkgoWriter.Printf("--- last writes to Azure\n%v\n", writes[max(len(writes)-8, 0):])
	}
	ShowLogsOnFailure(provider.Operator)
})

var _ = BeforeEach(func() {
	h.Configure(func(s *azure.Settings) { *s = capztest.AzureSettings() })
	h.Nodes.KeepUnready(nil)
	if provider.altered {
		provider.Start()
	}
})

// concurrently runs scenarios side by side in one spec, because they spend most of their time waiting for resyncs or
// for the namespace controller. None of them may restart the operator or change the simulator's settings.
func concurrently(scenarios map[string]func()) {
	var group sync.WaitGroup
	for name, scenario := range scenarios {
		group.Go(func() {
			defer GinkgoRecover()
			result := "FAILED"
			defer func() { GinkgoWriter.Println(result+":", name) }()
			scenario()
			result = "passed"
		})
	}
	group.Wait()
}

// process implements capztest.Operator with the real binary.
type process struct {
	*lab.Operator
	// altered says that a spec has stopped the process, or started it with flags of its own.
	altered bool
}

func (p *process) Start(flags ...string) {
	GinkgoHelper()
	p.altered = len(flags) > 0
	Expect(p.Operator.Start(ctx, flags...)).To(Succeed())
	Eventually(p.Log).Should(ContainSubstring("Starting workers"))
}

func (p *process) Stop() {
	GinkgoHelper()
	p.altered = true
	Expect(p.Kill()).To(Succeed())
}

func (p *process) Writes() (objects []client.ObjectKey) {
	for _, request := range Must(p.Operator.Writes()) {
		objects = append(objects, client.ObjectKey{Namespace: request.ObjectRef.Namespace, Name: request.ObjectRef.Name})
	}
	return objects
}

// capzTemplate renders one of CAPZ's templates, which are not part of this repository.
func capzTemplate(file, clusterName string) string {
	GinkgoHelper()
	return Must(capz.TemplateVariables(clusterName).Render(lab.TestData(GinkgoTB(), capz.Name, file)))
}
