package rollout

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"pgregory.net/rapid"

	"github.com/microoperators/microoperators/common/reconcile"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/fleet"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
)

// spec is what a user asks for. The configs are told apart by a number.
type spec struct {
	Version           string
	Gossip            config.Gossip
	Agent, Controller int
}

// The bad configs. Pods with the first crash. Agents with the second are ready, but report a false condition.
const broken, unconfirmed = -1, -2

func (s spec) revision() Revision {
	return NewRevision(v1.AntreaInstallSpec{Release: &v1.Release{Version: s.Version}, AntreaAgentConfig: fmt.Sprint(s)},
		render.Kubernetes, "digest")
}

func (s spec) profile() render.Profile {
	values := config.Values{}
	if s.Gossip != config.GossipUnaware {
		values = config.File{}.AtGossip(s.Gossip).Values()
	}
	values["packetInRate"] = fmt.Sprint(s.Agent)
	return render.Profile{Version: release.ParseVersion(s.Version), Network: config.Network{Agent: values}}
}

func specs(configs ...int) *rapid.Generator[spec] {
	return rapid.Custom(func(t *rapid.T) spec {
		s := spec{
			Version: rapid.SampledFrom([]string{"2.6.3", "2.7.0", "2.7.1", "2.3.2"}).Draw(t, "version"),
			Agent:   rapid.SampledFrom(configs).Draw(t, "agent"), Controller: rapid.SampledFrom(configs).Draw(t, "controller"),
		}
		if release.ParseVersion(s.Version).Minor >= 7 {
			s.Gossip = rapid.SampledFrom([]config.Gossip{
				config.GossipRequires, config.GossipSends, config.GossipAccepts,
			}).Draw(t, "gossip")
		}
		return s
	})
}

func rolloutSettings() *rapid.Generator[v1.Rollout] {
	return rapid.Custom(func(t *rapid.T) v1.Rollout {
		limit := intstr.Parse(rapid.SampledFrom([]string{"1", "2", "3", "30%", "100%"}).Draw(t, "limit"))
		settings := v1.Rollout{
			MaxUnavailable:  &limit,
			MinReadySeconds: rapid.SampledFrom([]int32{0, 30}).Draw(t, "minReadySeconds"),
			OneZoneAtATime:  rapid.Bool().Draw(t, "oneZoneAtATime"),
		}
		if rapid.Bool().Draw(t, "canary") {
			settings.Canary = &v1.Canary{
				NodeSelector:   metav1.LabelSelector{MatchLabels: map[string]string{"canary": "true"}},
				SoakSeconds:    rapid.SampledFrom([]int32{0, 60}).Draw(t, "soakSeconds"),
				ManualApproval: rapid.Bool().Draw(t, "manualApproval"),
				AutoRevert:     rapid.Bool().Draw(t, "autoRevert"),
			}
		}
		return settings
	})
}

// cluster is Kubernetes with the operator.
type cluster struct {
	Gomega
	kubernetes
	state State
	specs map[string]spec
	// cache is what the operator sees of the nodes and the pods. It marks the pods that it has deleted there.
	cache fleet.Input
	plan  fleet.Plan
	// wasStuck is true if replaced agents have been stuck since the cluster last settled.
	wasStuck bool
}

// newCluster returns a cluster with a node in each of the zones. The first node is a canary.
func newCluster(g Gomega, settings v1.Rollout, zones ...string) *cluster {
	c := &cluster{Gomega: g, specs: map[string]spec{}, state: State{Limits: settings}}
	c.now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for i, zone := range zones {
		c.join(zone, i == 0)
	}
	return c
}

func (c *cluster) setTarget(s spec, overrides ...v1.Override) {
	_, err := c.state.Admit(Change{To: s.profile(), Overrides: overrides, Serving: c.agentStatus.NumberReady > 0})
	c.Expect(err).NotTo(HaveOccurred())
	c.specs[s.revision().ID()] = s
	if s.revision().ID() != c.state.Target {
		c.state.SetTarget(s.revision(), s.profile())
	}
}

// adopt forgets the state, and starts from what is running.
func (c *cluster) adopt(running spec) {
	c.state = State{Limits: c.state.Limits}
	c.state.Adopt(render.Adopted{}, running.profile(), running.profile().Version)
}

// fillCache is what a watch does when it catches up, and what a restart of the operator does.
func (c *cluster) fillCache() {
	c.cache = fleet.Input{AgentInfos: map[string]fleet.AgentInfo{}}
	for _, n := range c.nodes {
		n.isUnseen = false
		c.cache.Nodes = append(c.cache.Nodes, n.object())
		c.cache.AgentInfos[n.name] = n.info
		if n.pod != nil {
			c.cache.Pods = append(c.cache.Pods, n.pod.object(n.name))
		}
	}
}

func (c *cluster) desired() (agents, controller template) {
	agents, controller = c.agents.template, c.controller.template
	if s, asked := c.specs[c.state.Agents]; asked {
		agents = template{release.ParseVersion(s.Version), c.state.Gossip, s.Agent}
		unaware := c.state.Gossip == config.GossipUnaware
		c.Expect(unaware).To(Equal(s.Gossip == config.GossipUnaware), "%s cannot have gossip level %d", s.Version,
			c.state.Gossip)
	}
	if s, asked := c.specs[c.state.Controller]; asked {
		controller = template{version: release.ParseVersion(s.Version), config: s.Controller}
	}
	return agents, controller
}

func (c *cluster) observe() (fleet.Fleet, Observed) {
	in := c.cache
	in.Settings, in.IsFirstInstall, in.Now = c.state.Limits, c.state.IsFirstInstall(), c.now
	in.DaemonSet = &appsv1.DaemonSet{Status: c.agentStatus}
	if c.agents.generation > 0 {
		in.DaemonSet.UID, in.DaemonSet.Generation = "uid", c.agents.generation
	}
	if c.agents.generation > 0 && c.agents.observed == c.agents.generation {
		in.Template = c.agents.template.hash()
	}
	observed := fleet.Observe(in)

	deployment := c.controllerStatus
	if c.controller.generation > 0 {
		deployment.Revision = fmt.Sprint(c.controller.generation)
		deployment.Observed = c.controller.observed == c.controller.generation
	}
	agents, controller := c.desired()
	running := c.controllerPod
	return observed, Observed{
		Agents:           Component{Workload: observed.Workload, Current: agents == c.agents.template},
		Controller:       Component{Workload: deployment, Current: controller == c.controller.template},
		BecameUnready:    observed.BecameUnready(),
		MaxUnavailable:   observed.Limit,
		ControllerStable: running != nil && running.ready && c.now.Sub(running.since) > 2*time.Minute,
		AgentsServe:      observed.IsServing(),
		AgentsAreStuck:   observed.IsStuck(),
		IgnoreUnready:    c.state.HasOverride(v1.UnreadyAgents),
	}
}

func (c *cluster) advance() {
	for steps := 0; ; steps++ {
		agents, observed := c.observe()
		c.wasStuck = c.wasStuck || observed.AgentsAreStuck
		if !c.state.Advance(observed) {
			c.plan = c.state.PlanAgents(agents, observed)
			waitsForNothing := c.state.WaitingFor(observed) == ""
			c.Expect(waitsForNothing).To(Equal(c.state.IsComplete()))
			return
		}
		c.Expect(steps).To(BeNumerically("<", 10), "a reconcile does not end")
	}
}

// reconcile does what the controller does, from a state that has been stored and read back.
// If it has more pods to delete than it may, it dies after that many and is restarted.
func (c *cluster) reconcile(mayDelete int) {
	var err error
	c.state, err = release.Convert[State](c.state)
	c.Expect(err).NotTo(HaveOccurred())
	c.advance()
	if c.state.RevertFailedCanary(c.plan) {
		c.advance()
	}
	agents, controller := c.desired()
	c.agents.apply(agents)
	c.controller.apply(controller)
	for _, id := range []string{c.state.Target, c.state.Agents, c.state.Controller, c.state.Settled} {
		_, kept := c.state.Revisions[id]
		c.Expect(kept).To(Equal(id != ""), "a revision in use is forgotten")
	}
	c.Expect(len(c.state.Revisions)).To(BeNumerically("<=", 4))
	c.wasStuck = c.wasStuck && !c.isSettled()

	for i, replacement := range c.plan.Replace {
		if i == mayDelete {
			c.fillCache()
			return
		}
		c.deleteAgent(replacement)
	}
}

// deleteAgent is the API server, which checks the preconditions. It also checks the rules that the operator promises.
func (c *cluster) deleteAgent(replacement fleet.Replacement) {
	cached := slices.IndexFunc(c.cache.Pods, func(p corev1.Pod) bool { return p.UID == replacement.Pod.UID })
	c.cache.Pods[cached].DeletionTimestamp = &metav1.Time{}
	n := c.nodes[slices.IndexFunc(c.nodes, func(n *node) bool { return n.name == replacement.Node })]
	p := n.pod
	if p == nil || p.name() != replacement.Pod.Name || fmt.Sprint(p.resourceVersion) != replacement.Pod.ResourceVersion {
		return
	}
	c.Expect(p.template).NotTo(Equal(c.agents.template), "an agent that is up to date was deleted")
	c.Expect(n.isDown && !n.isUnseen).To(BeFalse(), "an agent on an unreachable node was deleted")
	p.terminating = true
	p.resourceVersion++

	isWorking := p.ready || p.wasReady && !c.state.HasOverride(v1.UnreadyAgents)
	if c.state.isRollingBack() {
		isWorking = p.ready && n.isConfirmed() && !n.isUnseen
	}
	if !isWorking || n.isDown {
		return
	}
	c.Expect(len(c.unavailable())).To(BeNumerically("<=", c.limit()),
		"deleting the agent on %s leaves %v unavailable", n.name, c.unavailable())
	if c.state.Limits.Canary != nil && !n.isCanary && c.state.Agents == c.state.Target {
		c.Expect(c.agents.template.config).To(BeNumerically(">=", 0), "a bad config has got past the canaries")
	}
}

// unavailable leaves out what the operator cannot know yet. Its own deletions are not among that.
func (c *cluster) unavailable() (names []string) {
	minReady := time.Duration(c.state.Limits.MinReadySeconds) * time.Second
	for _, n := range c.liveNodes() {
		p := n.pod
		isAvailable := p != nil && !p.terminating && p.ready && c.now.Sub(p.since) >= minReady &&
			(p.template != c.agents.template || n.isConfirmed())
		if !isAvailable && (!n.isUnseen || p != nil && p.terminating && !p.isLate) {
			names = append(names, n.name)
		}
	}
	return names
}

// limit is a share of the nodes that the operator knows to be Ready.
func (c *cluster) limit() int {
	ready := slices.DeleteFunc(slices.Clone(c.cache.Nodes), func(n corev1.Node) bool {
		return n.Status.Conditions[0].Status != corev1.ConditionTrue
	})
	limit, err := intstr.GetScaledValueFromIntOrPercent(new(fleet.MaxUnavailable(c.state.Limits)), len(ready), true)
	c.Expect(err).NotTo(HaveOccurred())
	return limit
}

func (c *cluster) isSettled() bool {
	_, o := c.observe()
	return c.state.IsComplete() && o.Agents.done() && o.Controller.done()
}

func (c *cluster) approve() {
	if c.plan.Canary != nil && c.plan.Canary.Phase == v1.CanaryAwaitingApproval {
		canary := *c.state.Limits.Canary
		canary.Approved = c.plan.Canary.Change
		c.state.Limits.Canary = &canary
	}
}

// round gives everything a turn.
func (c *cluster) round() {
	c.fillCache()
	c.reconcile(-1)
	c.syncController()
	c.syncAgents()
	c.check()
	c.runController()
	for _, n := range c.nodes {
		c.runAgent(n)
	}
	c.now = c.now.Add(10 * time.Second)
}

func (c *cluster) check() {
	var levels []config.Gossip
	for _, n := range c.liveNodes() {
		if p := n.pod; p != nil && !p.isLate && !p.terminating {
			c.Expect(c.controller.template.version.Before(p.version)).To(BeFalse(),
				"an agent of %s has a controller of %s", p.version, c.controller.template.version)
			levels = append(levels, p.gossip)
		}
	}
	c.Expect(c.wasStuck || len(levels) == 0 || slices.Max(levels)-slices.Min(levels) <= 1).
		To(BeTrue(), "agents have the gossip levels %v", levels)
}

// until runs rounds, with a user who approves each change.
func (c *cluster) until(reached func() bool) {
	for i := 0; !reached(); i++ {
		if i == 1000 {
			agents, observed := c.observe()
			c.Expect(reached()).To(BeTrue(), "stuck at %q (%s, %v); %s; %s", c.state.WaitingFor(observed),
				c.plan.Waiting, c.plan.Err, agents.Workload, agents.DescribeUnavailable())
		}
		c.round()
		c.approve()
	}
}

// expectSettled expects the target to be rolled out on the Ready nodes, and the state then to stay as it is.
func (c *cluster) expectSettled() {
	c.round()
	c.until(func() bool {
		c.fillCache()
		return c.isSettled()
	})
	c.round()
	before, err := json.Marshal(c.state)
	c.Expect(err).NotTo(HaveOccurred())
	pods := c.pods
	for range 5 {
		c.round()
	}
	c.Expect(json.Marshal(c.state)).To(MatchJSON(before))
	c.Expect(c.pods).To(Equal(pods))
	s := c.specs[c.state.Target]
	for _, n := range c.liveNodes() {
		c.Expect(n.pod.template).To(Equal(template{release.ParseVersion(s.Version), s.Gossip, s.Agent}))
		c.Expect(n.pod.ready).To(BeTrue())
	}
	c.Expect(c.controllerPod.template).To(Equal(template{version: release.ParseVersion(s.Version), config: s.Controller}))
	c.Expect(c.controllerPod.ready).To(BeTrue())
}

// admissible leaves out the one check that has no override.
func (c *cluster) admissible(s spec) bool {
	return c.state.Agents != "" || s.Gossip != config.GossipUnaware || c.state.Gossip == config.GossipUnaware
}

// TestAnyHistoryIsSafeAndSettles prints its seed when it fails. -rapid.seed repeats that history.
func TestAnyHistoryIsSafeAndSettles(t *testing.T) {
	zones := rapid.SampledFrom([]string{"a", "b", ""})
	rapid.Check(t, func(t *rapid.T) {
		c := newCluster(NewWithT(t), rolloutSettings().Draw(t, "settings"), rapid.SliceOfN(zones, 2, 6).Draw(t, "zones")...)
		first := specs(0, 1).Draw(t, "first")
		c.setTarget(first)
		c.expectSettled()
		if rapid.Bool().Draw(t, "adopted") {
			c.adopt(first)
		}
		change := func(s spec) {
			if c.admissible(s) {
				c.setTarget(s, v1.Downgrade)
			}
		}
		revert := func() {
			if s, settled := c.specs[c.state.Settled]; settled {
				c.setTarget(s)
			}
		}
		change(specs(0, 1, 2, broken, unconfirmed).Draw(t, "second"))
		if c.state.Target == "" {
			c.setTarget(first)
		}
		anyNode := func(t *rapid.T) *node { return c.nodes[rapid.IntRange(0, len(c.nodes)-1).Draw(t, "node")] }
		rounds := func(t *rapid.T) {
			for range rapid.IntRange(1, 20).Draw(t, "rounds") {
				c.round()
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"":                func(*rapid.T) { c.check() },
			"change":          func(t *rapid.T) { change(specs(0, 1, 2, broken, unconfirmed).Draw(t, "spec")) },
			"revert":          func(*rapid.T) { revert() },
			"approve":         func(*rapid.T) { c.approve() },
			"rounds":          rounds,
			"more rounds":     rounds,
			"reconcile":       func(*rapid.T) { c.reconcile(-1) },
			"die in one":      func(t *rapid.T) { c.reconcile(rapid.IntRange(0, 2).Draw(t, "deletions")) },
			"catch up":        func(*rapid.T) { c.fillCache() },
			"wait":            func(*rapid.T) { c.now = c.now.Add(time.Minute) },
			"sync agents":     func(*rapid.T) { c.syncAgents() },
			"sync controller": func(*rapid.T) { c.syncController() },
			"run agent":       func(t *rapid.T) { c.runAgent(anyNode(t)) },
			"run controller":  func(*rapid.T) { c.runController() },
			"node dies":       func(t *rapid.T) { c.setDown(anyNode(t), true) },
			"node returns":    func(t *rapid.T) { c.setDown(anyNode(t), false) },
			"node joins": func(t *rapid.T) {
				if len(c.nodes) < 9 {
					c.join(zones.Draw(t, "zone"), rapid.Bool().Draw(t, "canary"))
				}
			},
		})

		if s, settled := c.specs[c.state.Settled]; settled && rapid.Bool().Draw(t, "ends in a revert") {
			c.setTarget(s)
		} else {
			c.setTarget(specs(0, 1).Filter(c.admissible).Draw(t, "last"), v1.Downgrade)
		}
		// The nodes that are down stay down, except where the operator stops for them on purpose.
		for _, n := range c.nodes {
			c.setDown(n, n.isDown && !n.isCanary)
		}
		c.round()
		c.until(func() bool {
			if reconcile.Classify(c.plan.Err).Reason == fleet.ReasonNodesLost {
				c.reviveAll()
			}
			if c.state.controllerMustWait() && c.controller.template.config == broken {
				c.state.Limits.Canary = nil
			}
			return c.isSettled()
		})
		c.expectSettled()
		c.reviveAll()
		c.expectSettled()
	})
}

func (c *cluster) reviveAll() {
	for _, n := range c.nodes {
		c.setDown(n, false)
	}
}

func settledAt(t *testing.T, s spec) *cluster {
	c := newCluster(NewWithT(t), v1.Rollout{}, "a", "a", "a")
	c.setTarget(s)
	c.expectSettled()
	return c
}

// configs returns the config of each node's agent.
func (c *cluster) configs() (configs []int) {
	for _, n := range c.nodes {
		if n.pod != nil {
			configs = append(configs, n.pod.config)
		}
	}
	return configs
}

func (c *cluster) run(rounds int) {
	for range rounds {
		c.round()
	}
}

func TestGossipGoesThroughEveryLevel(t *testing.T) {
	old, encrypted := spec{Version: "2.6.3"}, spec{Version: "2.7.0", Gossip: config.GossipRequires}
	c := settledAt(t, old)
	var levels []config.Gossip
	for _, s := range []spec{encrypted, old} {
		c.setTarget(s, v1.Downgrade)
		c.until(func() bool {
			if last := c.nodes[2].pod; last != nil {
				levels = append(levels, last.gossip)
			}
			return c.state.IsComplete()
		})
	}
	c.Expect(slices.Compact(levels)).To(Equal([]config.Gossip{0, 1, 2, 3, 2, 1, 0}))
}

func TestCrashingAgentsStopAtTheLimitAndAreReverted(t *testing.T) {
	good := spec{Version: "2.6.3"}
	c := settledAt(t, good)
	c.setTarget(spec{Version: "2.7.0", Gossip: config.GossipRequires, Agent: broken})
	c.run(20)
	c.Expect(c.configs()).To(Equal([]int{broken, 0, 0}))
	c.Expect(c.state.Gossip).To(Equal(config.GossipAccepts))
	c.setTarget(good)
	c.expectSettled()
}

func TestAgentsPauseWhileTheControllerIsDown(t *testing.T) {
	c := settledAt(t, spec{Version: "2.6.3"})
	c.setTarget(spec{Version: "2.6.3", Agent: 1})
	c.until(func() bool { return c.configs()[0] == 1 })
	c.setTarget(spec{Version: "2.6.3", Agent: 1, Controller: broken})
	c.run(20)
	c.Expect(c.configs()).To(Equal([]int{1, 0, 0}))
	_, observed := c.observe()
	c.Expect(c.state.WaitingFor(observed)).To(ContainSubstring("wait for the controller"))
	c.state.Options.Overrides = []v1.Override{v1.UnreadyAgents}
	c.run(20)
	c.Expect(c.configs()).To(Equal([]int{1, 1, 1}))

	c.setTarget(spec{Version: "2.6.3", Agent: 1})
	c.expectSettled()
}

func TestARevertWhileTheControllerIsDownBringsThatBackFirst(t *testing.T) {
	good := spec{Version: "2.6.3"}
	c := settledAt(t, good)
	c.setTarget(spec{Version: "2.6.3", Agent: 1})
	c.until(func() bool { return slices.Equal(c.configs(), []int{1, 1, 1}) && c.nodes[2].pod.ready })
	c.setTarget(spec{Version: "2.6.3", Agent: 1, Controller: broken})
	c.run(5)
	c.setTarget(good)
	c.until(func() bool { return c.controllerPod.ready })
	c.Expect(c.configs()).To(Equal([]int{1, 1, 1}), "agents that had only lost the controller were replaced")
	c.expectSettled()
}

func TestAgentsThatWereAdoptedCannotLeaveGossipInOneStep(t *testing.T) {
	running := spec{Version: "2.7.0", Gossip: config.GossipRequires}
	c := settledAt(t, running)
	c.adopt(running)
	_, err := c.state.Admit(Change{To: spec{Version: "2.6.3"}.profile(), Overrides: []v1.Override{v1.Downgrade}})
	c.Expect(err).To(MatchError(ContainSubstring("give their own release first")))
}
