package store

import "hash/maphash"

// node is a treap that is copied along the path of a change. A priority depends on the key alone,
// so sets with the same keys have the same shape, and diff can skip the subtrees that they share.
type node struct {
	entry       *Entry
	priority    uint64
	left, right *node
}

var seed = maphash.MakeSeed()

func priority(key Key) uint64 { return maphash.Comparable(seed, key) }

func (n *node) with(left, right *node) *node {
	if left == n.left && right == n.right {
		return n
	}
	return &node{n.entry, n.priority, left, right}
}

// split returns what comes before key, its entry or nil, and what comes after.
func (n *node) split(key Key) (before *node, at *Entry, after *node) {
	if n == nil {
		return nil, nil, nil
	}
	switch order := key.Compare(n.entry.Key); {
	case order < 0:
		before, at, after = n.left.split(key)
		return before, at, n.with(after, n.right)
	case order > 0:
		before, at, after = n.right.split(key)
		return n.with(n.left, before), at, after
	}
	return n.left, n.entry, n.right
}

func (n *node) insert(e *Entry, priority uint64) *node {
	if n == nil || priority >= n.priority {
		before, _, after := n.split(e.Key)
		return &node{e, priority, before, after}
	}
	if e.Compare(n.entry.Key) < 0 {
		return n.with(n.left.insert(e, priority), n.right)
	}
	return n.with(n.left, n.right.insert(e, priority))
}

// remove needs a key that is present.
func (n *node) remove(key Key) *node {
	switch order := key.Compare(n.entry.Key); {
	case order < 0:
		return n.with(n.left.remove(key), n.right)
	case order > 0:
		return n.with(n.left, n.right.remove(key))
	}
	return join(n.left, n.right)
}

func join(before, after *node) *node {
	switch {
	case before == nil:
		return after
	case after == nil:
		return before
	case before.priority > after.priority:
		return before.with(before.left, join(before.right, after))
	}
	return after.with(join(before, after.left), after.right)
}

func (n *node) walk(namespace string, yield func(*Entry) bool) bool {
	switch {
	case n == nil:
		return true
	case namespace == "" || n.entry.Namespace == namespace:
		return n.left.walk(namespace, yield) && yield(n.entry) && n.right.walk(namespace, yield)
	case n.entry.Namespace < namespace:
		return n.right.walk(namespace, yield)
	}
	return n.left.walk(namespace, yield)
}

func diff(old, next *node, yield func(Change) bool) bool {
	if old == next {
		return true
	}
	root := old
	if old == nil || next != nil && next.priority > old.priority {
		root = next
	}
	oldBefore, oldAt, oldAfter := old.split(root.entry.Key)
	nextBefore, nextAt, nextAfter := next.split(root.entry.Key)
	return diff(oldBefore, nextBefore, yield) &&
		(oldAt == nextAt || yield(Change{oldAt, nextAt})) &&
		diff(oldAfter, nextAfter, yield)
}
