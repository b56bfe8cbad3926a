package plan

import (
	"fmt"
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
	// Spare leaves in the set an object that has left the input.
	Spare Action = "kept"
)

// Writes reports whether the action sends a request.
func (a Action) Writes() bool { return a != Unchanged && a != Spare }

// Tally counts steps by their action.
type Tally map[Action]int

func (t Tally) String() string {
	var parts []string
	for _, action := range []Action{Create, Update, Replace, Prune, Release, Spare, Unchanged} {
		if t[action] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", t[action], action))
		}
	}
	return strings.Join(parts, ", ")
}
