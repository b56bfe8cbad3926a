package fleet

import (
	"cmp"
	"slices"
)

// Order is the order in which agents would be replaced, if nothing went wrong.
type Order struct {
	// Limit is how many agents would be replaced at a time.
	Limit  int
	Groups []Group
	// Skipped names the nodes that would keep their agents for now.
	Skipped []string
}

// Group is nodes that are finished before the next group begins.
type Group struct {
	// Canary is true for canary nodes. The soak and the approval follow the last such group.
	Canary bool
	// Zone is "" unless one zone is rolled at a time.
	Zone  string
	Nodes []string
}

// Order returns the order of the outdated agents.
func (f Fleet) Order(policy Policy) Order {
	groupOf := func(n Node) Group {
		group := Group{Canary: n.IsCanary && !policy.SkipCanary}
		if f.settings.OneZoneAtATime {
			group.Zone = n.Zone
		}
		return group
	}
	compareGroups := func(a, b Group) int {
		switch {
		case a.Canary == b.Canary:
			return cmp.Compare(a.Zone, b.Zone)
		case a.Canary:
			return -1
		default:
			return 1
		}
	}
	p := &planner{fleet: f, policy: policy}
	nodes := f.Live.where(Node.isOutdated)
	slices.SortStableFunc(nodes, func(a, b Node) int {
		return cmp.Or(compareGroups(groupOf(a), groupOf(b)), p.compare(a, b))
	})

	order := Order{Limit: f.Limit, Skipped: f.Skipped().Names()}
	for _, node := range nodes {
		group := groupOf(node)
		if len(order.Groups) == 0 || compareGroups(order.Groups[len(order.Groups)-1], group) != 0 {
			order.Groups = append(order.Groups, group)
		}
		last := &order.Groups[len(order.Groups)-1]
		last.Nodes = append(last.Nodes, node.Name)
	}
	return order
}
