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

// churn counts the resources that were created ("+KIND"), were deleted ("-KIND") and broke ("!KIND").
type churn map[string]int

// observer follows the resources through one case. It also observes before each write,
// so no resource can be created and deleted unnoticed.
type observer struct {
	scenario Scenario

	mu sync.Mutex
	// stage is the stage that was last applied.
	stage Stage
	state []Resource
	churn churn
	// ignoreStatus turns off the check of Done, for a fault that the operator cannot have seen yet.
	ignoreStatus bool
	// statusErr is set once the status has claimed Done while the resources were not as wanted.
	statusErr error
}

func (o *observer) reset() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.churn = churn{}
	o.ignoreStatus = false
	o.statusErr = nil
}

func (o *observer) skipStatusCheck() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.ignoreStatus = true
}

func (o *observer) apply(ctx context.Context, stage Stage) error {
	return o.act(ctx, stage, o.applyAction(stage))
}

func (o *observer) applyAction(stage Stage) Action {
	return func(ctx context.Context) error { return o.scenario.Apply(ctx, stage) }
}

// act runs an action that leads to the stage. Nothing is observed meanwhile.
func (o *observer) act(ctx context.Context, stage Stage, action Action) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.stage = stage
	return action(ctx)
}

// observation is the state of a scenario at one moment.
type observation struct {
	stage     Stage
	progress  Progress
	state     []Resource
	churn     churn
	statusErr error
}

func (o *observer) observe(ctx context.Context) (observation, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	// Read the status before the resources: whatever it claims must hold from then on.
	progress, err := o.scenario.Progress(ctx, o.stage)
	state, observeErr := o.scenario.Observe(ctx)
	if err := errors.Join(err, observeErr); err != nil {
		return observation{}, err
	}
	o.count("+", state, o.state)
	o.count("-", o.state, state)
	o.count("!", broken(state), broken(o.state))
	o.state = state
	if progress == Done && !o.ignoreStatus && o.statusErr == nil {
		o.statusErr = o.checkDone(state)
	}
	return observation{
		stage:     o.stage,
		progress:  progress,
		state:     state,
		churn:     maps.Clone(o.churn),
		statusErr: o.statusErr,
	}, nil
}

// checkDone verifies the resources that a status of Done guarantees.
func (o *observer) checkDone(state []Resource) error {
	kinds := o.scenario.GuaranteedKinds(o.stage)
	notGuaranteed := func(line string) bool {
		return !slices.ContainsFunc(kinds, func(kind string) bool { return strings.HasPrefix(line+" ", kind+" ") })
	}
	want := slices.DeleteFunc(o.scenario.Want(o.stage), notGuaranteed)
	got := slices.DeleteFunc(summaries(state), notGuaranteed)
	return compareLines(fmt.Sprintf("the status claims the stage %s, but the resources differ", o.stage), want, got)
}

func (o *observer) count(sign string, in, notIn []Resource) {
	for _, resource := range in {
		isSame := func(other Resource) bool { return other.Kind == resource.Kind && other.ID == resource.ID }
		if resource.Kind != Pending && !slices.ContainsFunc(notIn, isSame) {
			o.churn[sign+resource.Kind]++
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

// compareLines compares two lists in any order. Its error starts with the message, and lists the differences.
func compareLines(message string, want, got []string) error {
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
	const indent = "\n           "
	return fmt.Errorf("%s\n  missing: %s\n  extra:   %s",
		message, strings.Join(missing, indent), strings.Join(extra, indent))
}

// without returns the counts of all other kinds.
func (c churn) without(kinds []string) churn {
	rest := maps.Clone(c)
	maps.DeleteFunc(rest, func(key string, _ int) bool { return slices.Contains(kinds, key[1:]) })
	return rest
}

// check compares the counts with those of a fault-free run. It allows one replacement for each resource that broke.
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
		return fmt.Errorf("the counts of created and deleted resources are %v, but without the fault %v", c, want)
	}
	return nil
}
