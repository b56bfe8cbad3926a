package base

import (
	"sync"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/store"
)

// Result says that applying an object with one Intent hash left one with a Body hash. Only the server can tell, since
// it adds defaults.
type Result struct {
	Intent, Body uint64
	// ForeignVersion is set instead for an object that was not pruned, because another program wrote that version.
	ForeignVersion string
}

// History keeps the results of the last reconcile of each scope. The zero value is ready.
type History struct{ scopes sync.Map }

// Load returns a map that must not be changed.
func (h *History) Load(scope string) map[store.Key]Result {
	stored, _ := h.scopes.Load(scope)
	results, _ := stored.(map[store.Key]Result)
	return results
}

// Store replaces a scope's results.
func (h *History) Store(scope string, results map[store.Key]Result) {
	if len(results) == 0 {
		h.scopes.Delete(scope)
	} else {
		h.scopes.Store(scope, results)
	}
}

// History returns the client's history if it has one, so that a program may make a new reconciler for each call.
func (s Source) History() *History {
	if c, ok := s.builtIn(); ok {
		return &c.history
	}
	return &History{}
}
