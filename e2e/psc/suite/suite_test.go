// Package suite_test runs the real psc in two lab clusters. A label such as TF#17153 names the field failure that a spec guards against:
// TF is hashicorp/terraform-provider-google, MM is GoogleCloudPlatform/magic-modules, and KCC is GoogleCloudPlatform/k8s-config-connector.
package suite_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/psc"
	"github.com/microoperators/microoperators/e2e/sim"
	"github.com/microoperators/microoperators/e2e/sim/gce"
	. "github.com/microoperators/microoperators/e2e/specs"
	networkingv1 "github.com/microoperators/microoperators/operators/psc/api/networking/v1"
	pscv1 "github.com/microoperators/microoperators/operators/psc/api/psc/v1"
)

var (
	ctx      = context.Background()
	theLab   *lab.Lab
	world    *psc.Environment
	baseline gce.Settings
	// producer has only the role for publishing, and consumer only that for consuming.
	producer, consumer *lab.Operator
	// altered holds the operators that a spec has stopped, or started with flags of its own.
	altered = map[*lab.Operator]bool{}
)

const (
	quick = "--sync-period=150ms"
	// eventsOnly leaves no poll to cover for a missed event.
	eventsOnly    = "--sync-period=1h"
	allowDelete   = `metadata: {annotations: {psc.microoperators.io/allow-delete: "true"}}`
	allowRecreate = `metadata: {annotations: {psc.microoperators.io/allow-recreate: "true"}}`
	// clusterPath is how the producer's cluster appears in descriptions.
	clusterPath = "/regions/us-central1/clusters/blue"
)

func TestSuite(t *testing.T) { RunSuite(t, "psc") }

var _ = BeforeSuite(func() {
	theLab = NewLab()
	settings := gce.DefaultSettings()
	settings.OperationDuration, settings.RequestsPerMinute = sim.Duration(20*time.Millisecond), 0
	settings.VerifiedDomains = []string{"example.com"}
	world = Must(psc.NewEnvironment(ctx, theLab, settings))
	clusters := Must(world.StartClusters(ctx, psc.Producer, psc.Consumer))
	producer = Must(clusters[0].Install(ctx, world.Binary, producerValues(nil)))
	consumer = Must(clusters[1].Install(ctx, world.Binary, world.Values(psc.Consumer, lab.Values{"subnetwork": psc.Subnet})))
	baseline = world.Simulator.Settings()
	createNamespace(shop, producer, consumer)
	restart(producer)
	restart(consumer)
	clear(altered)
})

func producerValues(replaced lab.Values) lab.Values {
	values := world.Values(psc.Producer, replaced)
	values["cluster"], values["forwardingRuleNamespaces"] = lab.Values{"name": "blue"}, []string{"gateways"}
	return values
}

var _ = AfterSuite(func() {
	Expect(theLab.Crashes(psc.Name)).To(BeEmpty())
	for _, o := range both() {
		if o != nil {
			Expect(o.Denied()).To(BeEmpty())
		}
	}
})

var _ = JustAfterEach(func() { ShowLogsOnFailure(both()...) })

// Each spec leaves no fault, no object, and both operators running with the usual flags.
var _ = AfterEach(func() {
	configure(func(s *gce.Settings) { *s = baseline })
	for o := range altered {
		restart(o)
	}
	clear(altered)
	Eventually(func(g Gomega) {
		var attachments networkingv1.ServiceAttachmentList
		var endpoints pscv1.PrivateEndpointList
		g.Expect(producer.Cluster.List(ctx, &attachments)).To(Succeed())
		g.Expect(consumer.Cluster.List(ctx, &endpoints)).To(Succeed())
		for _, object := range attachments.Items {
			g.Expect(client.IgnoreNotFound(producer.Cluster.Patch(ctx, &object, lab.MergePatch(allowDelete)))).To(Succeed())
			g.Expect(client.IgnoreNotFound(producer.Cluster.Delete(ctx, &object))).To(Succeed())
		}
		for _, object := range endpoints.Items {
			g.Expect(client.IgnoreNotFound(consumer.Cluster.Delete(ctx, &object))).To(Succeed())
		}
		g.Expect(attachments.Items).To(BeEmpty())
		g.Expect(endpoints.Items).To(BeEmpty())
	}).Should(Succeed())
})

func both() []*lab.Operator { return []*lab.Operator{producer, consumer} }

func configure(change func(*gce.Settings)) { world.Simulator.Configure(change) }

// inject replaces the simulator's faults with some that strike only one operator.
func inject(o *lab.Operator, faults ...gce.Fault) {
	for i := range faults {
		faults[i].Principal = o.Cluster.Name
	}
	configure(func(s *gce.Settings) { s.Faults = faults })
}

// launch kills an operator and starts it again, and does not wait for it.
func launch(o *lab.Operator, environment []string, args ...string) {
	GinkgoHelper()
	if slices.Contains(both(), o) {
		altered[o] = true
	}
	Expect(o.StartWith(ctx, environment, append([]string{quick}, args...)...)).To(Succeed())
}

func restart(o *lab.Operator, args ...string) {
	GinkgoHelper()
	launch(o, nil, args...)
	Eventually(o.Log).Should(ContainSubstring("Starting workers"))
}

func kill(o *lab.Operator) {
	GinkgoHelper()
	altered[o] = true
	Expect(o.Kill()).To(Succeed())
}

// lastWords waits for an operator to fail, and returns the last line that it printed.
func lastWords(o *lab.Operator) string {
	GinkgoHelper()
	Eventually(o.ExitCode).Should(Equal(1), o.Log)
	lines := strings.Split(strings.TrimSpace(o.Log()), "\n")
	return lines[len(lines)-1]
}

// awaitPolls returns once the operator has listed the cloud so many more times: time in which it could have done something wrong.
func awaitPolls(o *lab.Operator, polls int) {
	GinkgoHelper()
	lists := func() int { return calls(o, "serviceAttachments.list") + calls(o, "addresses.list") }
	Eventually(lists).Should(BeNumerically(">=", lists()+polls))
}

// expectRest fails if the operator writes anything in the next few polls.
func expectRest(o *lab.Operator) {
	GinkgoHelper()
	// Events are sent in the background, after the status that the spec has waited for.
	awaitPolls(o, 2)
	cloud, kube := cloudWrites(o), Must(o.Writes())
	awaitPolls(o, 3)
	Expect(cloudWrites(o)).To(Equal(cloud))
	Expect(Must(o.Writes())[len(kube):]).To(BeEmpty())
}

func calls(o *lab.Operator, method string) int {
	return world.Calls(o, func(c gce.CallCount) bool { return c.Method == method })
}

func cloudWrites(o *lab.Operator) int {
	return world.Calls(o, func(c gce.CallCount) bool { return c.Write })
}
