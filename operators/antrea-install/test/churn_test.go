package test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/antreainstall/antreatest"
	"github.com/microoperators/microoperators/e2e/inprocess"
)

// This is the failure that the operator's own rollouts prevent. It also shows that a monitor sees a broken limit.
func TestKubernetesAloneReplacesEveryAgentThatIsNotAvailableYet(t *testing.T) {
	for minReadySeconds, wantDown := range map[int]int{0: 1, 30: nodes} {
		t.Run(fmt.Sprint("minReadySeconds ", minReadySeconds), func(t *testing.T) {
			run(t, func(t *testing.T, g *WithT) {
				env := newEnvironment(t, g, options{})
				env.kubectlApply(standIn)
				monitor := env.Monitor()
				env.Patch(must(env.Agents()),
					fmt.Sprintf("spec: {minReadySeconds: %d, template: {metadata: {annotations: {a: b}}}}", minReadySeconds))
				env.AwaitAgents()
				g.Expect(monitor.Report(0)).To(Equal(antreainstall.Report{
					MostUnavailable:   wantDown,
					MostAfterDeletion: wantDown,
					FewestReady:       nodes - wantDown,
					Deleted:           []string{"node-1", "node-2", "node-3", "node-4"},
				}))
			})
		})
	}
}

// The whole operator upgrades through the gossip steps, and a monitor that shares none of its code checks the limit.
func TestLimitHoldsWhileNodesComeAndGoAndTheOperatorRestarts(t *testing.T) {
	const size, disturbances = 8, 15
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			run(t, func(t *testing.T, g *WithT) {
				random := rand.New(rand.NewPCG(seed, 0))
				limit, minReadySeconds := 1+int(seed%3), 1+random.IntN(3)
				env := newEnvironment(t, g, options{nodes: size})
				env.SpreadOverZones("a", "b", "c")
				env.Create(env.Release("2.6.0", older+antreatest.AgentInfoCRD),
					fmt.Sprintf("rollout: {maxUnavailable: %d, minReadySeconds: %d, oneZoneAtATime: %t}",
						limit, minReadySeconds, seed%2 == 0))
				env.Await(ready())

				monitor := env.Monitor()
				env.Edit(env.Release("2.7.0", standIn+antreatest.AgentInfoCRD))
				isDead := map[string]bool{}
				for range disturbances {
					// The operator has seen each disturbance before the next, so no deletion races with one.
					inprocess.Advance(time.Duration(300+random.IntN(2000)) * time.Millisecond)
					env.disturb(random, isDead)
				}
				g.Eventually(env.Conditions).WithTimeout(5*time.Minute).Should(ready(), "dead nodes must not block it")

				for node := range isDead {
					env.ReviveNode(node)
				}
				env.AwaitAgents()
				g.Expect(env.Await(ready()).Version).To(Equal("2.7.0"))
				g.Expect(monitor.Report(time.Duration(minReadySeconds) * time.Second).MostAfterDeletion).To(Equal(limit))
				for _, pod := range must(env.Pods(agent)) {
					g.Expect(env.MountedFile(pod, "antrea-agent.conf")).To(ContainSubstring("gossipVerifyIncoming: true"))
				}
			})
		})
	}
}

// disturb restarts the operator, or has a node join, die or return. At most three nodes are dead.
func (env *environment) disturb(random *rand.Rand, isDead map[string]bool) {
	node := fmt.Sprint("node-", 1+random.IntN(env.Nodes))
	switch choice := random.IntN(6); {
	case choice == 0:
		env.JoinNode(fmt.Sprint("node-", env.Nodes+1), nil)
	case isDead[node]:
		env.ReviveNode(node)
		delete(isDead, node)
	case choice == 1 || len(isDead) == 3:
		env.restart()
	default:
		env.KillNode(node)
		isDead[node] = true
	}
}
