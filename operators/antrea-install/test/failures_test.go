package test

import (
	"encoding/base64"
	"errors"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/e2e/antreainstall/antreatest"
	"github.com/microoperators/microoperators/e2e/inprocess"
)

const extraRole = "---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: extra}}\n"

var errUnavailable = apierrors.NewServiceUnavailable("try again")

func TestFailedRequestReplacesNoPodsAndStopsNoOtherRepair(t *testing.T) {
	for _, verb := range []string{"get", "patch"} {
		t.Run(verb, func(t *testing.T) {
			run(t, func(t *testing.T, g *WithT) {
				env := installed(t, g, "2.7.0", standIn)
				restore := env.fail(verb, "clusterroles", errUnavailable)
				trace := env.TraceOf(func() {
					env.Edit(env.Release("2.7.1", standIn+extraRole))
					env.Await(available(), degraded("ApplyObjectsError", "ClusterRole extra", "try again"))
					config := &corev1.ConfigMap{ObjectMeta: antreatest.InSystem("antrea-config")}
					env.Delete(config)
					g.Eventually(env.Has).WithArguments(config).Should(BeTrue())
					inprocess.Advance(time.Minute)
				})
				g.Expect(trace.Starts).To(BeEmpty())

				restore()
				g.Expect(env.Await(ready()).Version).To(Equal("2.7.1"))
			})
		})
	}
}

func TestNothingIsAppliedUntilTheStateIsStored(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn)
		conflict := apierrors.NewConflict(corev1.Resource("configmaps"), "antrea-install-state", errors.New("changed"))
		restore := env.fail("update", "configmaps", conflict)
		writes := env.WritesDuring(func() {
			env.Edit(agentConfig("packetInRate: 1"))
			inprocess.Advance(time.Second)
			g.Expect(env.Conditions()).To(BeEmpty(), "a first conflict is not worth a status")
			env.Await(degraded("Failed", "writing the ConfigMap antrea-install-state"))
		})
		g.Expect(writes).To(HaveEach(HaveField("Name", "antrea-install-state")))

		restore()
		env.Await(ready())
		g.Expect(env.File("antrea-agent.conf")).To(ContainSubstring("packetInRate: 1\n"))
	})
}

func TestUnreadableStateStopsTheOperatorUntilItIsDeleted(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn)
		pods := env.AgentUIDs()
		for content, message := range map[string]string{`{"format": 9}`: "its format is 9", "damaged": "invalid character"} {
			writes := env.WritesDuring(func() {
				encoded := base64.StdEncoding.EncodeToString([]byte(content))
				env.Patch(antreatest.State(), "binaryData: {state.json.gz: '"+encoded+"'}")
				env.Await(available(), degraded("UnreadableState", message))
			})
			g.Expect(writes).To(BeEmpty())
		}
		env.Delete(antreatest.State())
		env.Await(ready())
		g.Expect(env.AgentUIDs()).To(ConsistOf(pods))
	})
}

func TestPruningWaitsForTheRolloutAndIsRetried(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn+extraRole)
		extra := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "extra"}}
		env.OnPodStart(stuck(agent, "v2.7.1", "ErrImagePull"))
		env.Edit(env.Release("2.7.1", standIn))
		env.Await(degraded("ImagePullBackOff"))
		g.Expect(env.Has(extra)).To(BeTrue())

		restore := env.fail("delete", "clusterroles", errUnavailable)
		env.OnPodStart(nil)
		env.Edit(agentConfig("packetInRate: 1"))
		env.Await(degraded("ApplyObjectsError", "pruning ClusterRole extra"))

		// Nothing is pruned while an apply fails, because the old object may still be doing the new one's job.
		restoreApply := env.fail("patch", "clusterroles", errUnavailable)
		env.Delete(antreatest.Role())
		env.Await(degraded("ApplyObjectsError", "ClusterRole stand-in"))
		restore()
		inprocess.Advance(time.Minute)
		g.Expect(env.Has(extra)).To(BeTrue())

		restoreApply()
		env.Await(ready())
		g.Expect(env.Has(extra)).To(BeFalse())
		g.Eventually(env.events).Should(ContainElement(HaveField("Reason", "Pruned")))
	})
}

func TestFailedWriteOfTheNetworkIsReported(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := newEnvironment(t, g, options{openShift: true})
		restore := env.fail("patch", "networks", errUnavailable)
		env.Create(env.Release("2.7.0", standIn))
		env.Await(available(), degraded("UpdateNetworkStatusError"))
		restore()
		env.Await(ready())
		g.Expect(env.Network()).To(HaveField("Status.ClusterNetworkMTU", 1450))
	})
}
