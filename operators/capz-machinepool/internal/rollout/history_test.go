package rollout

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
)

// world is a scale set, Cluster API and the reconciler, cut down to what the planner's promises turn on.
type world struct {
	*rand.Rand
	goal        Goal
	model, made int
	vms         []*vm
	// log is formatted only for a failure.
	log []func() string
}

type vm struct {
	Machine
	model int
	// overdue is the reconciler's memory that it has been marked for a while.
	overdue, drained bool
}

func (w *world) note(format string, args ...any) {
	w.log = append(w.log, func() string { return fmt.Sprintf(format, args...) })
}

func (w *world) ready() (n int) {
	for _, v := range w.vms {
		if v.Ready && !v.Leaving {
			n++
		}
	}
	return n
}

// pass carries out a plan, and checks both bounds. One that crashes stops after any write, and may have been held.
func (w *world) pass(crash bool) (acted bool, err error) {
	var seen []Machine
	for _, i := range w.Perm(len(w.vms)) {
		m := w.vms[i].Machine
		m.Outdated = w.vms[i].model != w.model || w.vms[i].overdue
		seen = append(seen, m)
	}
	goal := w.goal
	goal.Held = crash && w.IntN(2) == 0
	plan, before := Next(goal, seen), w.ready()
	if crash {
		plan.Victims, plan.Grow = plan.Victims[:w.IntN(len(plan.Victims)+1)], 0
	}
	w.note("%+v saw %+v, and did %+v", goal, seen, plan)
	for _, v := range w.vms {
		v.Leaving = v.Leaving || slices.Contains(plan.Victims, v.Name)
	}
	for len(w.vms) < plan.Grow {
		w.made++
		w.vms = append(w.vms, &vm{Machine: Machine{Name: fmt.Sprint("vm-", w.made), Created: time.Unix(int64(w.made), 0)}, model: w.model})
	}
	switch {
	case w.ready() < before && w.ready() < w.goal.Replicas-w.goal.Unavailable:
		err = fmt.Errorf("ready machines fell from %d to %d", before, w.ready())
	case plan.Grow > w.goal.Replicas+w.goal.Surge:
		err = fmt.Errorf("capacity was raised to %d", plan.Grow)
	}
	return len(plan.Victims) > 0 || plan.Grow > 0, err
}

// advance lets a VM take its next step.
func (w *world) advance(v *vm) (moved bool) {
	switch {
	case v.drained:
		w.vms = slices.DeleteFunc(w.vms, func(other *vm) bool { return other == v })
	case v.Leaving:
		v.drained, v.Ready = true, false
	case v.Marked && !v.overdue:
		v.overdue = true
	case !v.Ready && !v.Broken:
		v.Ready = true
	default:
		return false
	}
	return true
}

func (w *world) editStrategy() {
	bound := func() *intstr.IntOrString {
		return new([]intstr.IntOrString{intstr.FromInt32(0), intstr.FromInt32(w.Int32N(4)), intstr.FromString(fmt.Sprint(w.IntN(101), "%"))}[w.IntN(3)])
	}
	policy := []infrav1.DeletePolicy{infrav1.Oldest, infrav1.Newest, infrav1.Random}[w.IntN(3)]
	w.goal, _ = GoalFor(w.goal.Replicas, infrav1.RollingUpdate{MaxSurge: bound(), MaxUnavailable: bound(), DeletePolicy: policy})
}

// disturb does one thing that is not the operator's doing.
func (w *world) disturb() {
	v := &vm{}
	if len(w.vms) > 0 {
		v = w.vms[w.IntN(len(w.vms))]
	}
	events := map[string]func(){
		"a failure or an eviction": func() { v.Broken, v.Ready = true, false },
		"a VM vanishes":            func() { v.drained = true; w.advance(v) },
		"a Node is not ready":      func() { v.Ready = false },
		"a Machine is deleted":     func() { v.Leaving = true },
		"a mark":                   func() { v.Marked = true },
		"the autoscaler shrinks":   func() { v.Marked, w.goal.Replicas = true, max(w.goal.Replicas-1, 0) },
		"another model":            func() { w.model = w.IntN(3) },
		"other replicas":           func() { w.goal.Replicas = w.IntN(13) },
		"another strategy":         w.editStrategy,
		"the cluster is unreachable": func() {
			for _, v := range w.vms {
				v.Ready = false
			}
		},
	}
	name := slices.Sorted(maps.Keys(events))[w.IntN(len(events))]
	w.note("%s: %s", name, v.Name)
	events[name]()
}

func (w *world) live() error {
	w.goal.Replicas = w.IntN(13)
	w.editStrategy()
	for range 150 {
		var err error
		switch n := w.IntN(20); {
		case n < 2:
			w.disturb()
		case n < 3:
			_, err = w.pass(true)
			for _, v := range w.vms {
				v.overdue = false
			}
		case n < 8:
			_, err = w.pass(false)
		case len(w.vms) > 0:
			w.advance(w.vms[w.IntN(len(w.vms))])
		}
		if err != nil {
			return err
		}
	}
	return w.settle()
}

func (w *world) settle() error {
	madeBefore := w.made
	for range 200 {
		acted, err := w.pass(false)
		if err != nil {
			return err
		}
		for _, v := range slices.Clone(w.vms) {
			acted = w.advance(v) || acted
		}
		if acted {
			continue
		}
		if slices.ContainsFunc(w.vms, func(v *vm) bool { return !v.Ready || v.Marked || v.model != w.model }) || len(w.vms) != w.goal.Replicas {
			return errors.New("it came to rest in the wrong state")
		}
		if made := w.made - madeBefore; made > w.goal.Replicas+w.goal.Surge {
			return fmt.Errorf("it made %d VMs to settle", made)
		}
		return nil
	}
	return errors.New("it never came to rest")
}

func TestRandomHistories(t *testing.T) {
	const histories = 5000
	for seed := range uint64(histories) {
		w := &world{Rand: rand.New(rand.NewPCG(seed, 0))}
		if err := w.live(); err != nil {
			for _, line := range w.log[max(len(w.log)-6, 0):] {
				t.Log(line())
			}
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}
