package preview

import (
	"errors"
	"maps"
	"slices"

	"github.com/microoperators/microoperators/common/reconcile"
)

// ReasonInvalidManifest is the reason for a manifest that the API server would reject.
const ReasonInvalidManifest = "InvalidManifest"

// Plan is what an operator would do. No part of it may hold a secret.
type Plan struct {
	// Actions are in the order in which they would be taken.
	Actions  []Action  `json:"actions"`
	Refusals []Refusal `json:"refusals"`
	// Warnings say what the plan assumes or leaves out. They do not change the exit code.
	Warnings []string `json:"warnings"`
}

// Verb classifies an action, for programs.
type Verb string

// The verbs that all operators share.
const (
	Create  Verb = "create"
	Update  Verb = "update"
	Delete  Verb = "delete"
	Replace Verb = "replace"
	// Wait is a pause between two changes. It is not a change itself.
	Wait Verb = "wait"
	// Skip is a change that is put off. It is not a change itself.
	Skip Verb = "skip"
)

// Action is one step of a Plan.
type Action struct {
	Verb Verb `json:"verb"`
	// Object names the Kubernetes object or the cloud resource that is acted on.
	Object string `json:"object,omitempty"`
	// Description says what happens, in words that need no other field.
	Description string `json:"description"`
	// Disruptive is true if the action stops something that works: a pod, a VM or a connection.
	Disruptive bool `json:"disruptive"`
	// Changes lists the settings that the action changes.
	Changes []Change `json:"changes,omitempty"`
	// Affects names the nodes, VMs or consumers that the action reaches, in order.
	Affects []string `json:"affects,omitempty"`
}

// Change is one setting's old and new value. A value is nil if the setting is unset, or if it is hidden.
type Change struct {
	Field string  `json:"field"`
	Old   *string `json:"old,omitempty"`
	New   *string `json:"new,omitempty"`
	// Hidden is true if the values may be secret.
	Hidden bool `json:"hidden,omitempty"`
}

// Compare returns the settings that differ, by name. It leaves out the values of those for which isSecret is true.
// isSecret may be nil.
func Compare(before, after map[string]string, isSecret func(field string) bool) []Change {
	fields := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.Sort(fields)
	var changes []Change
	for _, field := range slices.Compact(fields) {
		from, had := before[field]
		to, has := after[field]
		if had == has && from == to {
			continue
		}
		change := Change{Field: field, Hidden: isSecret != nil && isSecret(field)}
		if had && !change.Hidden {
			change.Old = &from
		}
		if has && !change.Hidden {
			change.New = &to
		}
		changes = append(changes, change)
	}
	return changes
}

// Refusal is one cause for which an object would not be acted on.
type Refusal struct {
	Object string `json:"object"`
	// Reason is the one that the object's condition would have.
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// Refuse adds a refusal for each error in err's tree that needs the user. It returns the rest of the tree, or nil:
// those errors, such as a failed read, mean that no plan could be made.
func (p *Plan) Refuse(object string, err error) error {
	if joined, isJoined := err.(interface{ Unwrap() []error }); isJoined {
		var rest []error
		for _, part := range joined.Unwrap() {
			rest = append(rest, p.Refuse(object, part))
		}
		return errors.Join(rest...)
	}
	classified := reconcile.Classify(err)
	if classified.Class != reconcile.ClassNeedsUser {
		return err
	}
	refusal := Refusal{Object: object, Reason: classified.Reason, Message: err.Error()}
	if !slices.Contains(p.Refusals, refusal) {
		p.Refusals = append(p.Refusals, refusal)
	}
	return nil
}

// count returns how many actions are changes, and how many of those are disruptive.
func (p *Plan) count() (changes, disruptive int) {
	for _, action := range p.Actions {
		if action.Verb != Wait && action.Verb != Skip {
			changes++
		}
		if action.Disruptive {
			disruptive++
		}
	}
	return changes, disruptive
}
