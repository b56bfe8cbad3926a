// Package faults_test puts psc through the fault sweep, at each end of a connection.
package faults_test

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"google.golang.org/api/compute/v1"

	"github.com/microoperators/microoperators/e2e/faults"
	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/psc"
	"github.com/microoperators/microoperators/e2e/sim"
	"github.com/microoperators/microoperators/e2e/sim/gce"
)

func TestFaults(t *testing.T) {
	faults.Run(t, func(tb testing.TB, sweep func(faults.Subject)) {
		w := newWorld(tb)
		sweep(w.publisher(tb))
		sweep(w.consumer(tb))
	})
}

func BenchmarkFailover(b *testing.B) { faults.BenchmarkFailover(b, newWorld(b).publisher(b)) }
func BenchmarkSoak(b *testing.B)     { faults.BenchmarkSoak(b, newWorld(b).publisher(b)) }

// world has one cluster, in the project Producer.
type world struct {
	*psc.Environment
	lab      *lab.Lab
	operator *lab.Operator
	calm     gce.Settings
}

func newWorld(tb testing.TB) *world {
	g, w, settings := NewWithT(tb), &world{lab: lab.ForTest(tb)}, gce.DefaultSettings()
	settings.OperationDuration, settings.RequestsPerMinute, settings.PageSize = sim.Duration(20*time.Millisecond), 0, 1
	var err error
	w.Environment, err = psc.NewEnvironment(tb.Context(), w.lab, settings)
	g.Expect(err).NotTo(HaveOccurred())
	consumerRole, err := psc.Role("role-consume.yaml")
	w.Simulator.Configure(func(s *gce.Settings) {
		s.Permissions[psc.Producer] = append(s.Permissions[psc.Producer], consumerRole...)
	})
	operators, installErr := w.Install(tb.Context(), psc.Producer)
	g.Expect(errors.Join(err, installErr)).To(Succeed())
	w.operator, w.calm = operators[0], w.Simulator.Settings()

	// Others' resources, which come first in each list.
	for _, project := range []string{psc.Producer, psc.Consumer} {
		_, err := w.Simulator.AddLoadBalancer(gce.LoadBalancer{Project: project, Region: psc.Region, Name: foreign, Subnet: psc.Path(project, "subnetworks", psc.Subnet), GlobalAccess: true})
		g.Expect(errors.Join(err, w.AddNATSubnet(project, foreign))).To(Succeed())
		g.Expect(w.Admin.Finish(w.Admin.ServiceAttachments.Insert(project, psc.Region, &compute.ServiceAttachment{
			Name: foreign, ConnectionPreference: "ACCEPT_AUTOMATIC", TargetService: psc.Path(project, "forwardingRules", foreign), NatSubnets: []string{psc.Path(project, "subnetworks", foreign)},
		}).Do())).To(Succeed())
	}
	g.Expect(w.Admin.Connect(psc.Producer, foreign+"-endpoint", target)).Error().NotTo(HaveOccurred())
	return w
}

const foreign = "aaa-foreign"

var target = psc.Path(psc.Consumer, "serviceAttachments", foreign)

func (w *world) subject(name string, scenario faults.Scenario) faults.Subject {
	return faults.Subject{Name: psc.Name + "/" + name, Scenario: scenario, Lab: w.lab, Operator: w.operator, Args: []string{"--sync-period=100ms"}, IdleReads: 6, Cloud: w, Interceptor: &w.Interceptor}
}

// inCloud leaves out names, which differ with the object's UID, and an attachment's connections, which are another scenario's.
func (w *world) inCloud() (resources []faults.Resource) {
	add := func(kind, name string, id uint64, summary string, detail any) {
		if strings.HasPrefix(name, foreign) {
			kind, summary = faults.Foreign, ""
		}
		resources = append(resources, faults.Resource{Kind: kind, ID: fmt.Sprint(id), Summary: summary, Detail: faults.JSON(detail)})
	}
	state := w.Simulator.Snapshot()
	for _, a := range state.Attachments {
		name, id := a.Name, a.ID
		a.Path, a.Name, a.ID, a.Connections = "", "", 0, nil
		// A rule's name changes when its Service is created again.
		for _, rule := range state.LoadBalancers {
			if rule.Description != "" && a.Target == psc.Path(rule.Project, "forwardingRules", rule.Name) {
				a.Target = rule.Description
			}
		}
		add("attachment", name, id, fmt.Sprintf("proxy=%t subnets=%d accept=%v", a.ProxyProtocol, len(a.NATSubnets), a.Accept), a)
	}
	for _, e := range state.Endpoints {
		name, id := e.Name, e.ID
		e.Path, e.Name, e.ID, e.IP = "", "", 0, ""
		add("rule", name, id, fmt.Sprintf("global=%t labels=%v", e.GlobalAccess, e.Labels), e)
	}
	for _, a := range state.Addresses {
		add("address", a.Name, a.ID, "", []string{a.Description, a.Subnet})
	}
	for range state.RunningOperations {
		resources = append(resources, faults.Resource{Kind: faults.Pending})
	}
	return resources
}

func wanting(own ...string) []string {
	return append(own, faults.Foreign, faults.Foreign, faults.Foreign, faults.Foreign)
}

var collection = regexp.MustCompile(`/regions/[^/]+/([^/]+)(/[^/]+)?(/[^/]+)?$`)

func (w *world) Describe(r *http.Request) faults.Call {
	match := collection.FindStringSubmatch(r.URL.Path)
	if match == nil || r.Header.Get("Authorization") != "Bearer "+psc.Producer {
		return faults.Call{}
	}
	name := r.Method + " " + match[1] + match[3]
	if r.Method == http.MethodGet && match[2] == "" {
		name = fmt.Sprintf("LIST %s later=%t", match[1], r.URL.Query().Get("pageToken") != "")
	}
	return faults.Call{Name: name, Write: r.Method != http.MethodGet && match[3] != "/wait"}
}

var refusals = map[faults.Failure]gce.Fault{
	faults.Throttled: {Code: http.StatusForbidden, Reason: "rateLimitExceeded"}, faults.Unavailable: {Code: http.StatusServiceUnavailable},
	faults.Conflict: {Code: http.StatusPreconditionFailed, Reason: "conditionNotMet"}, faults.Forbidden: {Code: http.StatusForbidden, Reason: "forbidden"},
	faults.FailedOperation: {Reason: "RESOURCE_NOT_READY", InOperation: true},
}

func (*world) CanInject(faults.Failure) bool { return true }

func (w *world) Inject(refusal faults.Failure) {
	w.Simulator.Configure(func(s *gce.Settings) { s.Faults = []gce.Fault{refusals[refusal]} })
}

func (w *world) Lag() {
	w.Simulator.Configure(func(s *gce.Settings) {
		s.OperationDuration, s.ListLag = sim.Duration(200*time.Millisecond), sim.Duration(500*time.Millisecond)
	})
}

func (w *world) Recover() { w.Simulator.Configure(func(s *gce.Settings) { *s = w.calm }) }
