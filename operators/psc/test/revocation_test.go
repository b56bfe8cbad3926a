package test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/psc"
	. "github.com/microoperators/microoperators/e2e/psc/psctest"
	"github.com/microoperators/microoperators/e2e/sim/gce"
)

func TestRevocation(t *testing.T) {
	run(t, "disconnects a consumer that is unlisted or rejected, by default", func(h *harness) {
		other, _ := h.NewProject()
		a := h.Published(Allow(psc.Consumer, other))
		unlisted, rejected := a.Connect(psc.Consumer), a.Connect(other)
		a.Edit(Allow(other))
		a.Await(BeReady(), LackCondition("ConsumersNotAllowed"))
		h.Expect(a.InCloud().Connections).To(Equal(map[string]string{unlisted: "PENDING", rejected: "ACCEPTED"}))
		a.Edit("consumerRejectList: [" + other + "]")
		a.Await(BeReady())
		h.Expect(a.InCloud()).To(HaveConnection(rejected, "REJECTED"))
	})

	for name, c := range map[string]struct{ byNumber, vague bool }{
		"errors that name an entry":                  {false, false},
		"errors that name none, and project numbers": {true, true},
	} {
		run(t, "goes through, and spares the other consumers, beside "+name, func(h *harness) {
			h.Simulator.Configure(func(s *gce.Settings) { s.ProjectNumbers, s.VagueConsumerErrors = c.byNumber, c.vague })
			friend, _ := h.NewProject()
			stranger, _ := h.NewProject()
			dead, _ := h.NewProject()
			good := Allow(psc.Consumer, friend) + ", consumerRejectList: null"
			a := h.Published(good)
			leaving, staying := a.Connect(psc.Consumer), a.Connect(friend)
			try := func(what, edit, reason string) {
				h.t.Helper()
				h.t.Log(what)
				a.Edit(edit)
				h.Eventually(a.InCloud).ShouldNot(HaveConnection(leaving, "ACCEPTED"))
				a.Await(BeStalled(reason), LackCondition("ConsumersNotAllowed"))
				h.Expect(a.InCloud()).To(And(HaveConnection(staying, "ACCEPTED"), HaveField("Accept", Not(HaveKey(stranger)))))
				a.Edit(strings.Replace(a.Defaults(), "connectionPreference: ACCEPT_AUTOMATIC", good, 1) + ", forwardingRule: null")
				a.Await(BeReady())
				h.Expect(a.InCloud()).To(HaveConnection(leaving, "ACCEPTED"))
			}
			try("projects that do not exist", Allow(friend, "no-such-project", "nor-this-one"), "Refused")
			try("a project in capitals", Allow(friend, "Shouting"), "InvalidSpec")
			try("a connected project in capitals", Allow(strings.ToUpper(friend)), "InvalidSpec")
			try("an invalid subnet", Allow(friend)+", natSubnets: [bad_name]", "InvalidSpec")
			try("a mistyped rejection", fmt.Sprintf("consumerRejectList: [%s, no-such-project]", psc.Consumer), "Refused")
			try(
				"a target that the namespace may not use",
				Allow(friend, stranger)+", resourceRef: null, forwardingRule: any",
				"ForwardingRuleNotAllowed",
			)

			a.Edit(Allow(psc.Consumer, friend, dead) + ", consumerRejectList: [" + dead + "]")
			a.Await(BeReady())
			h.Expect(h.Simulator.DeleteProject(dead)).To(Succeed())
			try("a deleted project in both lists", Allow(friend, dead), "Refused")
		})
	}

	run(t, "by project number goes through beside an invalid spec, though a new number takes its place", func(h *harness) {
		staying, stayingNumber := h.NewProject()
		leaving, leavingNumber := h.NewProject()
		_, newNumber := h.NewProject()
		a := h.Published(Allow(stayingNumber, leavingNumber))
		kept, revoked := a.Connect(staying), a.Connect(leaving)
		a.Edit(Allow(stayingNumber, newNumber) + ", natSubnets: [bad_name]")
		h.Eventually(a.InCloud).Should(And(HaveConnection(kept, "ACCEPTED"), HaveConnection(revoked, "PENDING")))
		a.Await(BeStalled("InvalidSpec"), LackCondition("ConsumersNotAllowed"))
		h.producer.restart()
		h.ExpectIdle(h.Producer)
	})

	for name, c := range map[string]struct{ problem, reason string }{
		"the Service is missing": {"resourceRef: {kind: Service, name: gone}", "ServiceNotFound"},
		"the spec is invalid":    {"natSubnets: [bad_name]", "InvalidSpec"},
	} {
		run(t, "goes through for each way to shut a consumer out, while "+name, func(h *harness) {
			friend, _ := h.NewProject()
			dead, _ := h.NewProject()
			allowNetworks := func(projects ...string) string {
				var entries []string
				for _, project := range projects {
					entries = append(entries, "{network: "+psc.NetworkOf(project)+", connectionLimit: 5}")
				}
				return Manual + ", consumerAllowList: [" + strings.Join(entries, ", ") + "]"
			}
			a := h.Published()
			leaving, staying := a.Connect(psc.Consumer), a.Connect(friend)
			try := func(what, before, edit, leavingStatus, stayingStatus string) {
				h.t.Helper()
				h.t.Log(what)
				a.Edit(a.Defaults() + ", consumerAllowList: null, consumerRejectList: null")
				a.Await(BeReady())
				if before != "" {
					a.Edit(before)
					a.Await(BeReady())
				}
				h.Expect(a.InCloud().Connections).To(HaveEach("ACCEPTED"))
				a.Edit(edit + ", " + c.problem)
				h.Eventually(a.InCloud).Should(HaveField(
					"Connections", map[string]string{leaving: leavingStatus, staying: stayingStatus},
				))
				a.Await(BeStalled(c.reason), LackCondition("ConsumersNotAllowed"))
			}
			try("going from automatic to manual", "", Allow(friend), "PENDING", "ACCEPTED")
			try("emptying the list", Allow(psc.Consumer, friend), "consumerAllowList: null", "PENDING", "PENDING")
			networks := allowNetworks(psc.Consumer, friend, dead)
			try("unlisting a network", networks, allowNetworks(friend), "PENDING", "ACCEPTED")
			try("rejecting a network", networks, "consumerRejectList: ["+psc.NetworkOf(psc.Consumer)+"]", "REJECTED", "ACCEPTED")

			h.t.Log("unlisting a network beside that of a deleted project")
			a.Edit("consumerRejectList: null, " + strings.Replace(
				a.Defaults(), "connectionPreference: ACCEPT_AUTOMATIC", networks, 1,
			))
			a.Await(BeReady())
			h.Expect(h.Simulator.DeleteProject(dead)).To(Succeed())
			a.Edit(allowNetworks(friend, dead) + ", " + c.problem)
			h.Eventually(a.InCloud).Should(And(HaveConnection(leaving, "PENDING"), HaveConnection(staying, "ACCEPTED")))
		})
	}

	run(t, "names who stays connected while the cloud refuses every patch", func(h *harness) {
		a := h.Published(Allow(psc.Consumer))
		connection := a.Connect(psc.Consumer)
		h.Inject(h.Producer, gce.Fault{Method: "serviceAttachments.patch", Code: http.StatusForbidden, Reason: "forbidden"})
		a.Edit(Allow())
		a.Await(BeStalled("PermissionDenied"), HaveNotAllowed(connection))
		h.Inject(h.Producer)
		a.Await(BeReady(), LackCondition("ConsumersNotAllowed"))
		h.Expect(a.InCloud()).To(HaveConnection(connection, "PENDING"))
	})

	for name, byNumber := range map[string]bool{
		"where the cloud answers with project ids": false,
		"where it answers with numbers":            true,
	} {
		run(t, "waits for a decision about each consumer that an adopted attachment does not list "+name, func(h *harness) {
			h.Simulator.Configure(func(s *gce.Settings) { s.ProjectNumbers = byNumber })
			listed, listedNumber := h.NewProject()
			later, _ := h.NewProject()
			rejected, _ := h.NewProject()
			last, _ := h.NewProject()
			a := h.Published("reconcileConnections: false, deletionPolicy: Retain")
			connections := map[string]string{}
			for _, project := range []string{listed, later, rejected, last} {
				connections[project] = a.Connect(project)
			}
			a.DeleteAndWait()
			a.Create(Allow(listedNumber))
			a.Await(BeStalled("UnlistedConsumers", connections[later], connections[rejected], connections[last]))
			h.Expect(a.Conditions()).NotTo(BeStalled("UnlistedConsumers", connections[listed]))
			h.Expect(a.InCloud()).To(And(
				HaveField("ReconcileConnections", true),
				HaveField("Connections", HaveEach("ACCEPTED")),
			))
			h.Eventually(a.Events).Should(ContainElement("Warning UnsyncedField"))
			h.ExpectIdle(h.Producer)

			h.t.Log("admitting no more of their endpoints")
			extra := a.Connect(last)
			h.Expect(a.InCloud()).To(HaveConnection(extra, "PENDING"))

			h.t.Log("listing one, rejecting one, and taking a listed one off")
			a.Edit(Allow(later) + ", consumerRejectList: [" + rejected + "]")
			h.Expect(a.Await(BeStalled("UnlistedConsumers", connections[last])).Status.UnlistedConsumers).To(HaveLen(1))
			h.Expect(a.InCloud()).To(And(
				HaveConnection(connections[listed], "PENDING"),
				HaveConnection(connections[later], "ACCEPTED"),
				HaveConnection(connections[rejected], "REJECTED"),
				HaveConnection(connections[last], "ACCEPTED"),
			))

			h.t.Log("setting the field")
			a.Edit(Enforced)
			a.Await(BeReady(), LackCondition("ConsumersNotAllowed"))
			h.Expect(a.InCloud()).To(And(
				HaveConnection(connections[last], "PENDING"),
				HaveConnection(connections[later], "ACCEPTED"),
			))
		})
	}
}
