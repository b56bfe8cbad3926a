package gce

import (
	"maps"
	"slices"
	"time"
)

// retention is how far back a table can look.
const retention = 10 * time.Minute

// table holds the resources of one kind, and their recent past. A stored row is
// never changed: a change stores a copy.
type table[T any] struct {
	rows map[ref]*T
	undo []change[T] // Oldest first.
}

type change[T any] struct {
	at     time.Time
	key    ref
	before *T
}

func (t *table[T]) find(key ref) (*T, *apiError) {
	if row, found := t.rows[key]; found {
		return row, nil
	}
	return nil, missing(key)
}

// set stores a row, or removes it if row is nil.
func (t *table[T]) set(now time.Time, key ref, row *T) {
	for len(t.undo) > 0 && now.Sub(t.undo[0].at) > retention {
		t.undo = t.undo[1:]
	}
	t.undo = append(t.undo, change[T]{now, key, t.rows[key]})
	if t.rows == nil {
		t.rows = map[ref]*T{}
	}
	assign(t.rows, key, row)
}

// asOf returns the rows of a past moment, which the caller must not change.
func (t *table[T]) asOf(moment time.Time) map[ref]*T {
	if len(t.undo) == 0 || !t.undo[len(t.undo)-1].at.After(moment) {
		return t.rows
	}
	rows := maps.Clone(t.rows)
	for _, c := range slices.Backward(t.undo) {
		if !c.at.After(moment) {
			break
		}
		assign(rows, c.key, c.before)
	}
	return rows
}

// first returns the least key whose row matches, so that messages are repeatable.
func (t *table[T]) first(match func(*T) bool) (key ref, found bool) {
	for candidate, row := range t.rows {
		if match(row) && (!found || candidate.String() < key.String()) {
			key, found = candidate, true
		}
	}
	return key, found
}

func assign[T any](rows map[ref]*T, key ref, row *T) {
	if row == nil {
		delete(rows, key)
	} else {
		rows[key] = row
	}
}
