package test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	compute "google.golang.org/api/compute/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/psc"
	. "github.com/microoperators/microoperators/e2e/psc/psctest"
	"github.com/microoperators/microoperators/e2e/sim/gce"
)

// subject is one object, and the cloud's state for it less what differs between two creations.
type subject[State any] struct {
	h          *harness
	create     func(fields ...string)
	edit       func(fields string)
	awaitReady func()
	remove     func()
	state      func() State
}

// step is an edit, and the fields that give the same spec to a new object.
type step struct{ edit, create string }

func to(fields string) step { return step{fields, fields} }

// setChangeClear returns the steps that give a field each value in turn, and then none.
func setChangeClear(field string, values ...string) (steps []step) {
	for _, value := range values {
		steps = append(steps, to(field+": "+value))
	}
	return append(steps, step{edit: field + ": null"})
}

// statesWhenCreated returns the state of a new object with the base spec, and then that for each step.
// Every step must make a difference.
func (s subject[State]) statesWhenCreated(base string, steps []step) (states []State) {
	s.h.t.Helper()
	known := map[string]State{}
	for i, step := range append([]step{{}}, steps...) {
		if _, found := known[step.create]; !found {
			s.create(base, step.create)
			s.awaitReady()
			known[step.create] = s.state()
			s.remove()
		}
		if states = append(states, known[step.create]); i > 0 {
			s.h.Expect(states[i]).NotTo(Equal(states[i-1]), "%s makes no difference", step.edit)
		}
	}
	return states
}

func (s subject[State]) expectEditsReach(base string, steps []step, states []State) {
	s.h.t.Helper()
	s.create(base)
	s.awaitReady()
	s.h.Expect(s.state()).To(Equal(states[0]))
	for i, step := range steps {
		s.edit(step.edit)
		s.awaitReady()
		s.h.Expect(s.state()).To(Equal(states[i+1]), "after %s", step.edit)
	}
	s.remove()
}

func (s subject[State]) compare(base string, steps []step) []State {
	s.h.t.Helper()
	states := s.statesWhenCreated(base, steps)
	s.expectEditsReach(base, steps, states)
	return states
}

func (h *harness) attachmentSubject(a Attachment) subject[gce.Attachment] {
	return subject[gce.Attachment]{
		h:      h,
		create: a.Create, edit: a.Edit,
		awaitReady: func() { h.Expect(a.Await(BeReady()).Status.ServiceAttachmentURL).To(HaveSuffix(a.InCloud().Path)) },
		remove: func() {
			a.DeleteAndWait()
			h.Expect(h.Simulator.Snapshot().RunningOperations).To(BeZero())
			h.Expect(a.AllInCloud()).To(BeEmpty())
		},
		state: func() gce.Attachment {
			state := a.InCloud()
			state.Path, state.Name, state.ID = "", "", 0
			return state
		},
	}
}

func (h *harness) endpointSubject(e Endpoint, target string) subject[EndpointResources] {
	return subject[EndpointResources]{
		h:          h,
		edit:       e.Edit,
		create:     func(fields ...string) { e.Create(target, fields...) },
		awaitReady: func() { h.Expect(e.Await(BeReady()).Status.IPAddress).To(Equal(e.Rule().IP)) },
		remove: func() {
			e.DeleteAndWait()
			h.Expect(h.Simulator.Snapshot().RunningOperations).To(BeZero())
			e.ExpectNothingInCloud()
		},
		state: func() EndpointResources {
			rule, address := e.Rule(), Only(e.InCloud().Addresses)
			h.Expect(rule.IP).To(Equal(address.IP))
			// Without ipAddress any address will do, so an endpoint keeps the one that it has.
			if Must(e.Get()).Spec.IPAddress == "" {
				rule.IP, address.IP = "", ""
			}
			rule.ID, address.ID = 0, 0
			return EndpointResources{Rules: []gce.Endpoint{rule}, Addresses: []gce.Address{address}}
		},
	}
}

// Setting, changing and clearing a field must end in the same cloud state as creating the object with that spec.
func TestAttachmentTransitions(t *testing.T) {
	run(t, "connectionPreference", func(h *harness) {
		a := h.NewAttachment()
		h.attachmentSubject(a).compare("", []step{to(Manual), to("connectionPreference: ACCEPT_AUTOMATIC")})
	})

	run(t, "natSubnets", func(h *harness) {
		a := h.NewAttachment()
		other := h.NewNATSubnet(psc.Producer)
		h.attachmentSubject(a).compare(
			"", []step{to("natSubnets: [" + a.Name + ", " + other + "]"), to("natSubnets: [" + other + "]")},
		)
	})

	run(t, "resourceRef and forwardingRule", func(h *harness) {
		a := h.NewAttachment()
		a.Namespace = h.CreateNamespace(h.Producer, "gateways")
		other := client.ObjectKey{Namespace: a.Namespace, Name: h.UniqueName("web")}
		h.CreateService(a.Cluster, a.Service())
		h.CreateService(a.Cluster, InternalService(other))
		first, _ := h.AddRule(gce.LoadBalancer{Name: h.UniqueName("rule")})
		second, _ := h.AddRule(gce.LoadBalancer{Name: h.UniqueName("rule")})
		h.attachmentSubject(a).compare("", []step{
			to("resourceRef: null, forwardingRule: " + first), to("resourceRef: null, forwardingRule: " + second),
			to("forwardingRule: null, resourceRef: {kind: service, name: " + other.Name + "}"),
		})
	})

	// MM#18194
	run(t, "proxyProtocol", func(h *harness) {
		a := h.NewAttachment()
		h.Expect(
			h.attachmentSubject(a).compare("", setChangeClear("proxyProtocol", "true", "false", "true"))[1].ProxyProtocol,
		).To(BeTrue())
	})

	// MM#9026
	run(t, "reconcileConnections", func(h *harness) {
		a := h.NewAttachment()
		states := h.attachmentSubject(a).compare(Manual, setChangeClear("reconcileConnections", "false", "true", "false"))
		for i, want := range []bool{true, false, true, false, true} {
			h.Expect(states[i].ReconcileConnections).To(Equal(want), "state %d", i)
		}
	})

	run(t, "consumerAllowList", func(h *harness) {
		a := h.NewAttachment()
		states := h.attachmentSubject(a).compare(Manual,
			setChangeClear("consumerAllowList", "[{project: consumer, connectionLimit: 2}]",
				"[{project: consumer, forceSendFields: [ConnectionLimit]}]", "[{network: "+psc.NetworkOf(
					psc.Consumer,
				)+", connectionLimit: 3}]", "[{project: producer, nullFields: [ConnectionLimit]}]"))
		h.Expect(states[1].Accept).To(Equal(map[string]int64{psc.Consumer: 2}))
	})

	run(t, "consumerRejectList", func(h *harness) {
		a := h.NewAttachment()
		h.Expect(
			h.attachmentSubject(a).compare(
				Manual, setChangeClear("consumerRejectList", "[consumer]", "["+psc.NetworkOf(psc.Consumer)+"]"),
			)[1].Reject,
		).To(ConsistOf(psc.Consumer))
	})

	run(t, "domainNames", func(h *harness) {
		a := h.NewAttachment()
		h.Expect(
			h.attachmentSubject(a).compare(
				"", setChangeClear("domainNames", "[a.example.com.]", "[b.example.com.]"),
			)[2].DomainNames,
		).To(ConsistOf("b.example.com."))
	})

	// TF#22939
	run(t, "propagatedConnectionLimit", func(h *harness) {
		a := h.NewAttachment()
		var limits []int64
		for _, state := range h.attachmentSubject(a).compare("", setChangeClear("propagatedConnectionLimit", "0", "7", "0")) {
			limits = append(limits, state.PropagatedConnectionLimit)
		}
		h.Expect(limits).To(Equal([]int64{250, 0, 7, 0, 250}))
	})

	run(t, "fields together", func(h *harness) {
		a := h.NewAttachment()
		other := h.NewAttachmentWithoutService()
		h.CreateService(a.Cluster, other.Service())
		set := Allow(psc.Consumer) +
			", consumerRejectList: [producer], proxyProtocol: true, propagatedConnectionLimit: 0, " +
			"domainNames: [a.example.com.], " + Enforced
		changed := strings.NewReplacer(
			"consumer\"", "producer\"", "[producer]", "[consumer]", "Limit: 0", "Limit: 4", "a.example", "b.example",
		).Replace(set) + ", " +
			strings.TrimPrefix(other.Defaults(), "connectionPreference: ACCEPT_AUTOMATIC, ")
		cleared := a.Defaults() +
			", consumerAllowList: null, consumerRejectList: null, proxyProtocol: null, propagatedConnectionLimit: null, " +
			"domainNames: null, reconcileConnections: null"
		h.attachmentSubject(a).compare("", []step{to(set), to(changed), {edit: cleared}})
	})
}

// Setting, changing and clearing a field must end in the same cloud state as creating the object with that spec.
func TestEndpointTransitions(t *testing.T) {
	run(t, "serviceAttachment", func(h *harness) {
		s := h.endpointSubject(h.NewEndpoint(), h.CreateCloudAttachment(&compute.ServiceAttachment{}))
		s.compare("", []step{to("serviceAttachment: " + h.CreateCloudAttachment(&compute.ServiceAttachment{}))})
	})

	run(t, "subnetwork", func(h *harness) {
		s := h.endpointSubject(h.NewEndpoint(), h.CreateCloudAttachment(&compute.ServiceAttachment{}))
		first, _ := h.NewConsumerSubnet()
		second, _ := h.NewConsumerSubnet()
		h.Expect(s.compare("", setChangeClear("subnetwork", first, second))[2].Addresses[0].Subnet).To(HaveSuffix(second))
	})

	run(t, "ipAddress", func(h *harness) {
		s := h.endpointSubject(h.NewEndpoint(), h.CreateCloudAttachment(&compute.ServiceAttachment{}))
		h.Expect(s.compare("", setChangeClear("ipAddress", "10.0.200.1", "10.0.200.2"))[2].Rules[0].IP).
			To(Equal("10.0.200.2"))
	})

	run(t, "globalAccess", func(h *harness) {
		s := h.endpointSubject(h.NewEndpoint(), h.CreateCloudAttachment(&compute.ServiceAttachment{}))
		h.Expect(s.compare("", setChangeClear("globalAccess", "true", "false", "true"))[1].Rules[0].GlobalAccess).To(BeTrue())
	})

	run(t, "noAutomateDNSZone", func(h *harness) {
		s := h.endpointSubject(h.NewEndpoint(), h.CreateCloudAttachment(&compute.ServiceAttachment{}))
		h.Expect(s.compare("", setChangeClear("noAutomateDNSZone", "true", "false", "true"))[1].Rules[0].NoAutomateDNSZone).
			To(BeTrue())
	})

	run(t, "labels", func(h *harness) {
		s := h.endpointSubject(h.NewEndpoint(), h.CreateCloudAttachment(&compute.ServiceAttachment{}))
		steps := []step{
			to("labels: {a: b, c: d}"), {edit: "labels: {a: e, c: null}", create: "labels: {a: e}"}, {edit: "labels: null"},
		}
		h.Expect(s.compare("", steps)[2].Rules[0].Labels).To(Equal(map[string]string{"a": "e"}))
	})

	run(t, "fields together", func(h *harness) {
		s := h.endpointSubject(h.NewEndpoint(), h.CreateCloudAttachment(&compute.ServiceAttachment{}))
		subnet, ip := h.NewConsumerSubnet()
		set := fmt.Sprintf(
			"subnetwork: %s, ipAddress: %s, noAutomateDNSZone: true, globalAccess: true, labels: {a: b}, %s",
			subnet,
			ip,
			WithService,
		)
		changed := strings.NewReplacer("Access: true", "Access: false", "a: b", "a: c").Replace(set)
		cleared := "subnetwork: null, ipAddress: null, noAutomateDNSZone: null, globalAccess: null, labels: null, " +
			"service: null"
		s.compare("", []step{to(set), to(changed), {edit: cleared}})
	})
}
