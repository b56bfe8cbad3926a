// Package rollout decides which VMs of a pool go, and how many more it needs. It keeps no state, so a restart changes nothing.
package rollout

import (
	"slices"
	"time"
)

// Machine is one VM of the scale set.
type Machine struct {
	Name    string
	Created time.Time
	// Ready says that its Node takes work.
	Ready bool
	// Outdated says that it is to be replaced, within the bounds.
	Outdated bool
	// Marked says that it must be the one to go when the pool shrinks.
	Marked bool
	// Broken says that it will never work again: it failed to start, or was evicted.
	Broken bool
	// Leaving says that it is being drained or deleted.
	Leaving bool
}

// Plan is what to do next.
type Plan struct {
	// Victims are the machines to drain and delete.
	Victims []string
	// Grow is the number of VMs that the scale set should have, if that is more than it has, and otherwise 0.
	// Capacity never goes below the VMs, because Azure would then choose the VMs, and drain none.
	Grow int
}

// Next returns the plan for a scale set on which no operation runs.
func Next(goal Goal, machines []Machine) Plan {
	p := &planner{Goal: goal, kept: slices.DeleteFunc(slices.Clone(machines), func(m Machine) bool { return m.Leaving })}
	slices.SortFunc(p.kept, goal.compare)

	p.remove(len(p.kept), func(m Machine) bool { return m.Broken })
	p.remove(len(p.kept)-goal.Replicas, func(m Machine) bool { return m.Marked })
	// As in a Deployment, a replacement that is not ready yet holds its old machine back. That also bounds the harm
	// when every Node only seems unready, because the workload cluster cannot be reached.
	booting := p.count(func(m Machine) bool { return !m.Outdated && !m.Ready })
	p.remove(len(p.kept)-booting-goal.floor(), func(m Machine) bool { return m.Outdated && !goal.Held })
	p.remove(p.excess(), func(m Machine) bool { return !m.Marked })

	plan := Plan{Victims: p.victims}
	// A machine on its way out still counts, so a second surge never starts before the first one's old VM has gone.
	going := len(machines) - p.count(func(m Machine) bool { return !m.Outdated || goal.Held })
	if wanted := goal.Replicas + min(goal.Surge, going); wanted > len(machines) {
		plan.Grow = wanted
	}
	return plan
}

type planner struct {
	Goal
	// kept is in the order of deletion.
	kept    []Machine
	victims []string
}

func (p *planner) count(matches func(Machine) bool) (n int) {
	for _, m := range p.kept {
		if matches(m) {
			n++
		}
	}
	return n
}

// remove makes victims of up to limit machines that match. It skips each that would take the ready ones below the floor.
func (p *planner) remove(limit int, matches func(Machine) bool) {
	spare := p.count(func(m Machine) bool { return m.Ready }) - p.floor()
	p.kept = slices.DeleteFunc(p.kept, func(m Machine) bool {
		if limit <= 0 || !matches(m) || m.Ready && spare <= 0 {
			return false
		}
		if limit--; m.Ready {
			spare--
		}
		p.victims = append(p.victims, m.Name)
		return true
	})
}

// excess counts the machines beyond replicas that are not replacements. A marked machine that has to wait is not
// made up for by deleting another.
func (p *planner) excess() int {
	replacements := min(p.Surge, p.count(func(m Machine) bool { return m.Outdated && !m.Marked }))
	return p.count(func(m Machine) bool { return !m.Marked }) - p.Replicas - replacements
}
