package plan

import (
	"fmt"
	"maps"
	"strings"
)

// Action is what happens to one object, in the word that reports it.
type Action string

// The actions.
const (
	Create    Action = "created"
	Update    Action = "configured"
	Unchanged Action = "unchanged"
	// Replace is never planned: an Update turns out to be one.
	Replace Action = "replaced"
	Prune   Action = "pruned"
	// Release takes an object out of the set, and leaves it in the cluster.
	Release Action = "released"
	// Keep leaves in the set an object that has left the input.
	Keep Action = "kept"
)

// Writes reports whether the action sends a request.
func (a Action) Writes() bool { return a != Unchanged && a != Keep }

// Counts holds the number of steps with each action.
type Counts map[Action]int

// Writes returns the counts of the actions that send a request.
func (c Counts) Writes() Counts {
	writes := maps.Clone(c)
	maps.DeleteFunc(writes, func(action Action, _ int) bool { return !action.Writes() })
	return writes
}

func (c Counts) String() string {
	var parts []string
	for _, action := range []Action{Create, Update, Replace, Prune, Release, Keep, Unchanged} {
		if c[action] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", c[action], action))
		}
	}
	return strings.Join(parts, ", ")
}
