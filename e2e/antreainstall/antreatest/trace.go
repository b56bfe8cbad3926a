package antreatest

import (
	"slices"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/microoperators/microoperators/e2e/antreainstall"
)

// Trace is what happened to Antrea's pods.
type Trace struct {
	// Starts has a line for each new pod: its component, its image's tag, and an agent's level of gossip encryption.
	Starts []string
	// FewestReady is the least number of agents that were ever ready.
	FewestReady int
	// MaxUnavailable is the most Ready nodes that ever lacked a ready agent at once.
	MaxUnavailable int
}

// Phases returns the starts without repeats, so that two rollouts which overlap show as more than two phases.
func (t Trace) Phases() []string { return slices.Compact(slices.Clone(t.Starts)) }

// Change traces an edit of the spec until the install is ready.
func (e *Env) Change(fields ...string) Trace {
	e.Helper()
	return e.TraceOf(func() {
		e.Helper()
		e.Edit(fields...)
		e.Await(Ready())
	})
}

// TraceOf records every change to Antrea's pods during an action. It replaces the rule of OnPodStart.
func (e *Env) TraceOf(action func()) Trace {
	e.Helper()
	var mu sync.Mutex
	var starts []string
	e.OnPodStart(func(pod *corev1.Pod) string {
		line := e.describeStart(pod)
		mu.Lock()
		defer mu.Unlock()
		starts = append(starts, line)
		return ""
	})
	monitor := e.Monitor()
	defer monitor.Stop()

	action()
	report := monitor.Report(0)
	mu.Lock()
	defer mu.Unlock()
	return Trace{Starts: slices.Clone(starts), FewestReady: report.FewestReady, MaxUnavailable: report.MostUnavailable}
}

func (e *Env) describeStart(pod *corev1.Pod) string {
	component := pod.Labels["component"]
	line := strings.TrimPrefix(component, "antrea-") + " " + antreainstall.ImageTag(pod)

	// A config that cannot be read has no gossip keys, and the test then fails on the line.
	files, _ := antreainstall.MountedFiles(e.Ctx, e.Client, pod)
	var agentConfig struct{ Memberlist map[string]bool }
	_ = yaml.Unmarshal([]byte(files["antrea-agent.conf"]), &agentConfig)
	switch gossip := agentConfig.Memberlist; {
	case component != antreainstall.Agent || gossip == nil || gossip["gossipVerifyIncoming"]:
		return line
	case gossip["gossipVerifyOutgoing"]:
		return line + " sending"
	default:
		return line + " plain"
	}
}

// Monitor is an antreainstall.Monitor whose errors fail the test.
type Monitor struct {
	*antreainstall.Monitor
	env *Env
}

// Monitor starts to record the nodes and their agents, until Stop or the end of the Env's context.
func (e *Env) Monitor() Monitor {
	e.Helper()
	monitor, err := antreainstall.StartMonitor(e.Ctx, e.Client)
	e.Expect(err).NotTo(HaveOccurred())
	return Monitor{Monitor: monitor, env: e}
}

// Report says what has happened so far. An agent is available once it has been ready for minReady.
func (m Monitor) Report(minReady time.Duration) antreainstall.Report {
	m.env.Helper()
	report, err := m.Monitor.Report(m.env.Ctx, minReady)
	m.env.Expect(err).NotTo(HaveOccurred())
	return report
}
