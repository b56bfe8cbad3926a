package controller

import (
	"reflect"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// StateOf returns the value of type S that the loop keeps for the scope's object, from one reconcile to the next.
//
// The value starts as zero, and again when the operator restarts or another object takes the name.
// Reconciles of one object never overlap, so it needs no lock. A key with no object keeps no state.
func StateOf[S any, T Object](scope *Scope[T]) *S {
	states := scope.history.states
	if state, found := states[reflect.TypeFor[S]()]; found {
		return state.(*S)
	}
	state := new(S)
	states[reflect.TypeFor[S]()] = state
	return state
}

// history is what the loop remembers of one key's earlier reconciles.
type history struct {
	uid types.UID
	// states holds a pointer to a value of each type that StateOf was asked for.
	states   map[reflect.Type]any
	cacheLag cacheLag
	// loggedReasons are those of the last reconcile's errors.
	loggedReasons sets.Set[string]
}

type histories struct {
	mu    sync.Mutex
	byKey map[client.ObjectKey]*history
}

// get returns the key's history. The UID is "" for a key with no object.
func (h *histories) get(key client.ObjectKey, uid types.UID) *history {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.byKey == nil {
		h.byKey = map[client.ObjectKey]*history{}
	}
	if found := h.byKey[key]; found == nil || found.uid != uid {
		h.byKey[key] = &history{uid: uid, states: map[reflect.Type]any{}}
	}
	return h.byKey[key]
}

// dropIfUnused forgets a key that has no object, unless its last reconcile failed and will be retried.
func (h *histories) dropIfUnused(key client.ObjectKey, objectExists bool) {
	if objectExists {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	found := h.byKey[key]
	clear(found.states)
	if found.cacheLag.count == 0 && len(found.loggedReasons) == 0 {
		delete(h.byKey, key)
	}
}
