package rollout

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/microoperators/microoperators/common/status"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
)

// spec is what a user asks for. The configs are told apart by a number, and pods with the config broken crash.
type spec struct {
	Version           string
	Gossip            config.Gossip
	Agent, Controller int
}

const broken = -1

func (s spec) revision() Revision {
	return NewRevision(v1.AntreaInstallSpec{Release: &v1.Release{Version: s.Version}, AntreaAgentConfig: fmt.Sprint(s)},
		render.Kubernetes, "digest")
}

func (s spec) profile() render.Profile {
	values := config.Values{}
	if s.Gossip != config.GossipUnaware {
		values = config.File{}.AtGossip(s.Gossip).Values()
	}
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

type template struct {
	version release.Version
	gossip  config.Gossip
	config  int
}

type pod struct {
	template
	ready, becameUnready, crashing bool
}

// workload has the status that its controller last wrote, which may be behind its template and its pods.
type workload struct {
	template template
	pods     []pod
	status   status.Workload
}

func (w *workload) apply(to template) {
	if w.template != to {
		w.template, w.status.Observed, w.status.Revision = to, false, fmt.Sprint(to)
	}
}

func (w *workload) count(which func(pod) bool) (n int32) {
	for _, p := range w.pods {
		if which(p) {
			n++
		}
	}
	return n
}

// sync replaces every old pod that is not ready, and a ready one if all are.
// It returns how many of them had only become unready.
func (w *workload) sync(held bool) (becameUnready int) {
	if w.status.Revision == "" {
		return 0
	}
	for i, p := range w.pods {
		allReady := w.count(func(p pod) bool { return !p.ready }) == 0
		if p.template != w.template && (!p.version.Known() || !held && (!p.ready || allReady)) {
			w.pods[i] = pod{template: w.template}
			if p.becameUnready {
				becameUnready++
			}
		}
	}
	s := &w.status
	s.Observed, s.Desired = true, int32(len(w.pods))
	s.Updated = w.count(func(p pod) bool { return p.template == w.template })
	s.Outdated, s.Available = s.Desired-s.Updated, w.count(func(p pod) bool { return p.ready })
	return becameUnready
}

func (w *workload) run(i int, connected bool) {
	if p := &w.pods[i]; p.version.Known() {
		p.crashing = p.config == broken
		p.ready, p.becameUnready = connected && !p.crashing, !connected && (p.ready || p.becameUnready)
	}
}

func (w *workload) part(want template) Component {
	part := Component{Workload: w.status, Current: want == w.template}
	part.Troubles = make([]status.Trouble, w.count(func(p pod) bool { return p.crashing }))
	return part
}

// cluster is three nodes, with the operator's state.
type cluster struct {
	Gomega
	state              State
	specs              map[string]spec
	agents, controller workload
	held               bool
	// crashed is true if an agent has crashed since the cluster last settled.
	crashed bool
}

func newCluster(g Gomega) *cluster {
	return &cluster{
		Gomega:     g,
		specs:      map[string]spec{},
		agents:     workload{pods: make([]pod, 3)},
		controller: workload{pods: make([]pod, 1)},
	}
}

func (c *cluster) setTarget(s spec, overrides ...v1.Override) {
	_, err := c.state.Admit(Change{To: s.profile(), Overrides: overrides, Serving: c.agents.status.Available > 0})
	c.Expect(err).NotTo(HaveOccurred())
	c.specs[s.revision().ID()] = s
	c.state.SetTarget(s.revision(), s.profile())
}

// adopt forgets the state, and starts from what is running.
func (c *cluster) adopt(running spec) {
	c.state = State{}
	c.state.Adopt(render.Adopted{}, running.profile(), running.profile().Version)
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

func (c *cluster) observe() Observed {
	agents, controller := c.desired()
	return Observed{
		Agents:         c.agents.part(agents),
		Controller:     c.controller.part(controller),
		MaxUnavailable: 1,
		BecameUnready:  int(c.agents.count(func(p pod) bool { return p.becameUnready })),
	}
}

// reconcile does what the planner does, from a state that has been stored and read back.
func (c *cluster) reconcile() {
	var err error
	c.state, err = release.Convert[State](c.state)
	c.Expect(err).NotTo(HaveOccurred())
	for steps := 0; c.state.Advance(c.observe()); steps++ {
		c.Expect(steps).To(BeNumerically("<", 10), "a reconcile does not end")
	}
	c.held = c.state.ShouldHold(c.observe())
	agents, controller := c.desired()
	c.agents.apply(agents)
	c.controller.apply(controller)
	for _, id := range []string{c.state.Target, c.state.Agents, c.state.Controller, c.state.Settled} {
		_, kept := c.state.Revisions[id]
		c.Expect(kept).To(Equal(id != ""), "a revision in use is forgotten")
	}
	c.Expect(len(c.state.Revisions)).To(BeNumerically("<=", 4))
	idle := c.state.WaitingFor(c.observe()) == ""
	c.Expect(idle).To(Equal(c.state.IsComplete()))
	c.crashed = c.crashed && !c.isSettled()
}

// isSettled asks the workloads too, because a revert within one version is complete as soon as it has been applied.
func (c *cluster) isSettled() bool {
	o := c.observe()
	return c.state.IsComplete() && o.Agents.done() && o.Controller.done()
}

func (c *cluster) runAgent(i int) {
	c.agents.run(i, c.controller.pods[0].ready)
	c.crashed = c.crashed || c.agents.pods[i].crashing
}

// round gives everything a turn.
func (c *cluster) round() {
	c.reconcile()
	c.controller.sync(false)
	c.agents.sync(c.held)
	c.check()
	c.controller.run(0, true)
	for i := range c.agents.pods {
		c.runAgent(i)
	}
}

func (c *cluster) check() {
	var levels []config.Gossip
	for _, p := range c.agents.pods {
		c.Expect(c.controller.template.version.Before(p.version)).To(BeFalse(), "an agent of %s has a controller of %s",
			p.version, c.controller.template.version)
		levels = append(levels, p.gossip)
	}
	c.Expect(c.crashed || slices.Max(levels)-slices.Min(levels) <= 1).
		To(BeTrue(), "agents have the gossip levels %v", levels)
}

// expectSettled expects the target to be rolled out, and the state then to stay as it is.
func (c *cluster) expectSettled() {
	for i := 0; i < 60 && !c.isSettled(); i++ {
		c.round()
	}
	c.Expect(c.isSettled()).To(BeTrue(), "stuck at %q with %+v", c.state.WaitingFor(c.observe()), c.agents.pods)
	before, err := json.Marshal(c.state)
	c.Expect(err).NotTo(HaveOccurred())
	for range 5 {
		c.round()
	}
	s := c.specs[c.state.Target]
	c.Expect(json.Marshal(c.state)).To(MatchJSON(before))
	c.Expect(c.held).To(BeFalse())
	c.Expect(c.agents.pods).To(HaveEach(pod{
		template: template{release.ParseVersion(s.Version), s.Gossip, s.Agent}, ready: true,
	}))
	c.Expect(c.controller.pods).To(HaveEach(pod{
		template: template{version: release.ParseVersion(s.Version), config: s.Controller}, ready: true,
	}))
}

// admissible leaves out the one check that has no override.
func (c *cluster) admissible(s spec) bool {
	return c.state.Agents != "" || s.Gossip != config.GossipUnaware || c.state.Gossip == config.GossipUnaware
}

func TestAnyHistoryIsSafeAndSettles(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, first := newCluster(NewWithT(t)), specs(0, 1).Draw(t, "first")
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
		change(specs(0, 1, broken).Draw(t, "second"))
		if c.state.Target == "" {
			c.setTarget(first)
		}
		t.Repeat(map[string]func(*rapid.T){
			"":          func(*rapid.T) { c.check() },
			"change":    func(t *rapid.T) { change(specs(0, 1, 2, broken).Draw(t, "spec")) },
			"revert":    func(*rapid.T) { revert() },
			"reconcile": func(*rapid.T) { c.reconcile() },
			"rounds": func(t *rapid.T) {
				for range rapid.IntRange(1, 12).Draw(t, "rounds") {
					c.round()
				}
			},
			"sync agents":     func(*rapid.T) { c.agents.sync(c.held) },
			"sync controller": func(*rapid.T) { c.controller.sync(false) },
			"run agent":       func(t *rapid.T) { c.runAgent(rapid.IntRange(0, 2).Draw(t, "node")) },
			"run controller":  func(*rapid.T) { c.controller.run(0, true) },
		})
		if s, settled := c.specs[c.state.Settled]; settled && rapid.Bool().Draw(t, "ends in a revert") {
			c.setTarget(s)
		} else {
			c.setTarget(specs(0, 1).Filter(c.admissible).Draw(t, "last"), v1.Downgrade)
		}
		c.expectSettled()
	})
}

func settledAt(t *testing.T, s spec) *cluster {
	c := newCluster(NewWithT(t))
	c.setTarget(s)
	c.expectSettled()
	return c
}

func (c *cluster) until(reached func() bool) {
	for i := 0; !reached(); i++ {
		c.Expect(i).To(BeNumerically("<", 60), "never reached")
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
			levels = append(levels, c.agents.pods[2].gossip)
			return c.state.IsComplete()
		})
	}
	c.Expect(slices.Compact(levels)).To(Equal([]config.Gossip{0, 1, 2, 3, 2, 1, 0}))
}

func TestCrashingAgentsStopAtTheLimitAndAreReverted(t *testing.T) {
	good := spec{Version: "2.6.3"}
	c := settledAt(t, good)
	c.setTarget(spec{Version: "2.7.0", Gossip: config.GossipRequires, Agent: broken})
	for range 20 {
		c.round()
	}
	c.Expect(c.agents.status.Available).To(BeEquivalentTo(2))
	c.Expect(c.state.Gossip).To(Equal(config.GossipAccepts))
	c.setTarget(good)
	c.expectSettled()
}

func TestAgentsPauseWhileTheControllerIsDown(t *testing.T) {
	c := settledAt(t, spec{Version: "2.6.3"})
	c.setTarget(spec{Version: "2.6.3", Agent: 1})
	c.until(func() bool { return c.agents.status.Outdated == 2 })
	c.setTarget(spec{Version: "2.6.3", Agent: 1, Controller: broken})
	for range 10 {
		c.round()
	}
	c.Expect(c.agents.status.Outdated).To(BeEquivalentTo(2))
	c.Expect(c.state.WaitingFor(c.observe())).To(ContainSubstring("wait for the controller"))
	overridden := c.observe()
	overridden.IgnoreUnready = true
	c.Expect(c.state.ShouldHold(overridden)).To(BeFalse())

	c.setTarget(spec{Version: "2.6.3", Agent: 1})
	c.until(func() bool {
		c.reconcile()
		c.Expect(c.agents.sync(c.held)).To(BeNumerically("<=", 1),
			"agents that had only become unready were replaced at once")
		return c.state.IsComplete()
	})
}

func TestARevertWhileTheControllerIsDownBringsThatBackFirst(t *testing.T) {
	good := spec{Version: "2.6.3"}
	c := settledAt(t, good)
	c.setTarget(spec{Version: "2.6.3", Agent: 1})
	c.until(func() bool {
		return c.agents.template.config == 1 && c.agents.status.Observed && c.agents.status.Outdated == 0
	})
	c.setTarget(spec{Version: "2.6.3", Agent: 1, Controller: broken})
	for range 3 {
		c.round()
	}
	c.setTarget(good)
	c.until(func() bool {
		c.reconcile()
		c.Expect(c.agents.sync(c.held)).To(BeNumerically("<=", 1),
			"agents that had only become unready were replaced at once")
		return c.isSettled()
	})
}

func TestAgentsThatWereAdoptedCannotLeaveGossipInOneStep(t *testing.T) {
	running := spec{Version: "2.7.0", Gossip: config.GossipRequires}
	c := settledAt(t, running)
	c.adopt(running)
	_, err := c.state.Admit(Change{To: spec{Version: "2.6.3"}.profile(), Overrides: []v1.Override{v1.Downgrade}})
	c.Expect(err).To(MatchError(ContainSubstring("give their own release first")))
}
