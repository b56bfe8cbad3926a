package faults

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// churn counts what came and went, as "+KIND" and "-KIND", and what broke, as "!KIND".
type churn map[string]int

// watcher follows the resources through one run. It looks before each write too, so nothing is made and deleted unseen.
type watcher struct {
	scenario Scenario

	mu sync.Mutex
	// stage is the last one applied.
	stage Stage
	state []Resource
	churn churn
	// trusting suspends the check of Done, for a fault that the operator cannot yet have seen.
	trusting bool
	lie      error
}

func (w *watcher) reset() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.churn, w.trusting, w.lie = churn{}, false, nil
}

func (w *watcher) trust() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.trusting = true
}

func (w *watcher) apply(ctx context.Context, stage Stage) error {
	return w.act(ctx, stage, w.applyAction(stage))
}

func (w *watcher) applyAction(stage Stage) Action {
	return func(ctx context.Context) error { return w.scenario.Apply(ctx, stage) }
}

// act runs an action that leads to the stage. Nothing is observed meanwhile.
func (w *watcher) act(ctx context.Context, stage Stage, action Action) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stage = stage
	return action(ctx)
}

// sight is one look.
type sight struct {
	stage  Stage
	report Progress
	state  []Resource
	churn  churn
	lie    error
}

func (w *watcher) look(ctx context.Context) (sight, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	// The report comes first: what it vouches for must hold from then on.
	report, err := w.scenario.Progress(ctx, w.stage)
	state, observeErr := w.scenario.Observe(ctx)
	if err := errors.Join(err, observeErr); err != nil {
		return sight{}, err
	}
	w.count("+", state, w.state)
	w.count("-", w.state, state)
	w.count("!", broken(state), broken(w.state))
	w.state = state
	if report == Done && !w.trusting && w.lie == nil {
		unvouched := func(line string) bool {
			return !slices.ContainsFunc(w.scenario.GuaranteedKinds(w.stage), func(kind string) bool { return strings.HasPrefix(line+" ", kind+" ") })
		}
		w.lie = differ(fmt.Sprintf("the status says %s, and that is not so", w.stage), slices.DeleteFunc(w.scenario.Want(w.stage), unvouched), slices.DeleteFunc(summaries(state), unvouched))
	}
	return sight{w.stage, report, state, maps.Clone(w.churn), w.lie}, nil
}

func (w *watcher) count(sign string, in, notIn []Resource) {
	for _, resource := range in {
		if resource.Kind != Pending && !slices.ContainsFunc(notIn, func(other Resource) bool { return other.Kind == resource.Kind && other.ID == resource.ID }) {
			w.churn[sign+resource.Kind]++
		}
	}
}

func broken(state []Resource) []Resource {
	return slices.DeleteFunc(slices.Clone(state), func(resource Resource) bool { return !resource.Broken })
}

func summaries(state []Resource) (lines []string) {
	for _, resource := range state {
		lines = append(lines, strings.TrimSpace(resource.Kind+" "+resource.Summary))
	}
	return lines
}

func details(state []Resource) (lines []string) {
	for _, resource := range state {
		lines = append(lines, resource.Kind+" "+resource.Summary+" "+resource.Detail)
	}
	return lines
}

// differ compares two lists in any order.
func differ(complaint string, want, got []string) error {
	var missing []string
	extra := slices.Clone(got)
	for _, line := range want {
		if i := slices.Index(extra, line); i >= 0 {
			extra = slices.Delete(extra, i, i+1)
		} else {
			missing = append(missing, line)
		}
	}
	if len(missing)+len(extra) == 0 {
		return nil
	}
	return fmt.Errorf("%s\n  missing: %s\n  extra:   %s", complaint, strings.Join(missing, "\n           "), strings.Join(extra, "\n           "))
}

// without returns the counts of all other kinds.
func (c churn) without(kinds []string) churn {
	rest := maps.Clone(c)
	maps.DeleteFunc(rest, func(key string, _ int) bool { return slices.Contains(kinds, key[1:]) })
	return rest
}

func (c churn) check(want churn) error {
	net := maps.Clone(c)
	for key, count := range c {
		if kind, broke := strings.CutPrefix(key, "!"); broke {
			replaced := min(count, max(c["+"+kind]-want["+"+kind], 0))
			net["+"+kind] -= replaced
			net["-"+kind] -= replaced
			delete(net, key)
		}
	}
	maps.DeleteFunc(net, func(_ string, count int) bool { return count == 0 })
	if !maps.Equal(net, want) {
		return fmt.Errorf("resources came and went as %v, and without the fault as %v", c, want)
	}
	return nil
}
