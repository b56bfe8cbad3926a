package store

import "iter"

// Set is an immutable, sorted set of entries. A changed set shares all but O(log n) of its nodes with the
// original, so keeping both is cheap, and so is finding how they differ. The zero value is empty.
type Set struct {
	root *node
	size int
	hash uint64
}

// Len returns the number of entries.
func (s Set) Len() int { return s.size }

// Hash returns the sum of the entries' full hashes.
func (s Set) Hash() uint64 { return s.hash }

// Get returns an entry, or nil.
func (s Set) Get(key Key) *Entry {
	for n := s.root; n != nil; {
		switch order := key.Compare(n.entry.Key); {
		case order < 0:
			n = n.left
		case order > 0:
			n = n.right
		default:
			return n.entry
		}
	}
	return nil
}

// With returns the set with an entry added or replaced.
func (s Set) With(e *Entry) Set {
	s = s.discount(s.Get(e.Key))
	return Set{s.root.insert(e, priority(e.Key)), s.size + 1, s.hash + e.Full}
}

// Without returns the set less a key.
func (s Set) Without(key Key) Set {
	if old := s.Get(key); old != nil {
		s = s.discount(old)
		s.root = s.root.remove(key)
	}
	return s
}

func (s Set) discount(e *Entry) Set {
	if e != nil {
		s.size, s.hash = s.size-1, s.hash-e.Full
	}
	return s
}

// In yields a namespace's entries in order, or all for "".
func (s Set) In(namespace string) iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) { s.root.walk(namespace, yield) }
}

// Since yields, in order, each key whose entry is not the very one in old.
func (s Set) Since(old Set) iter.Seq[Change] {
	return func(yield func(Change) bool) { diff(old.root, s.root, yield) }
}

// Become returns a set with the content of next that shares all it can with s, so that the change stays cheap to find.
func (s Set) Become(next Set) Set {
	if s.size == 0 {
		return next
	}
	for change := range next.Since(s) {
		if change.New == nil {
			s = s.Without(change.Old.Key)
		} else if change.AltersAnything() {
			s = s.With(change.New)
		}
	}
	return s
}
