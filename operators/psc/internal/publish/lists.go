package publish

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/microoperators/microoperators/operators/psc/internal/model"
)

const allowList, rejectList = "allow", "reject"

// entry is one line of either list.
type entry struct {
	list string
	// network is "" for a whole project.
	network string
	limit   int64
	project string
}

func entries(access model.Access) []entry {
	all := make([]entry, 0, len(access.Allowed)+len(access.Rejected))
	for _, allowed := range access.Allowed {
		e := entryFor(allowList, allowed.Consumer)
		e.limit = allowed.Limit
		all = append(all, e)
	}
	for _, rejected := range access.Rejected {
		all = append(all, entryFor(rejectList, rejected))
	}
	return all
}

func entryFor(list, consumer string) entry {
	project, network, _ := strings.Cut(strings.TrimPrefix(consumer, "projects/"), "/global/networks/")
	return entry{list: list, project: project, network: network}
}

// EqualLists reports whether two sorted pairs of lists are spelled alike.
func EqualLists(a, b model.Access) bool { return slices.Equal(entries(a), entries(b)) }

// Digest returns a hash of the lists of each access in turn.
func Digest(accesses ...model.Access) string {
	hash := sha256.New()
	for _, access := range accesses {
		_, _ = fmt.Fprintln(hash, entries(access))
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:12])
}

// SameLists reports whether the cloud's lists are the desired ones, and returns the digest to remember, if one is
// needed.
//
// The cloud may return a project's number where it was given the id, and Compute cannot say which goes with which.
// So the lists that it returns just after a write are remembered as the other spelling of the lists that were written.
// lastApplied is the Digest of those.
func SameLists(desired, current model.Access, remembered, lastApplied string) (same bool, digest string) {
	if EqualLists(desired, current) {
		return true, ""
	}
	pair := Digest(desired, current)
	if remembered == pair {
		return true, pair
	}
	if lastApplied == Digest(desired) && differOnlyInSpelling(entries(desired), entries(current)) {
		return true, pair
	}
	return false, remembered
}

func differOnlyInSpelling(a, b []entry) bool {
	return slices.EqualFunc(without(a, b), without(b, a), func(a, b entry) bool {
		return a.list == b.list && a.network == b.network && a.limit == b.limit &&
			model.MayBeSameProject(a.project, b.project)
	})
}

// without returns the entries that only a has, in an order that does not depend on how projects are spelled.
func without(a, b []entry) []entry {
	inB := make(map[entry]bool, len(b))
	for _, e := range b {
		inB[e] = true
	}
	rest := slices.DeleteFunc(slices.Clone(a), func(e entry) bool { return inB[e] })
	slices.SortFunc(rest, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.list, b.list), cmp.Compare(a.network, b.network), cmp.Compare(a.limit, b.limit))
	})
	return rest
}

// listMatcher compares candidate lists with the cloud's, and keeps the digest of the last match. See SameLists.
type listMatcher struct {
	current     model.Access
	lastApplied string
	digest      string
}

func newListMatcher(in Input) *listMatcher {
	return &listMatcher{
		current:     in.Current.Access,
		lastApplied: in.History.LastAppliedDigests[in.Resolver.Ref(in.Current.Name)],
		digest:      in.ListsDigest,
	}
}

// matches reports whether the cloud has these lists, with each project given by id or by number.
func (m *listMatcher) matches(access model.Access) bool {
	same, digest := SameLists(access, m.current, m.digest, m.lastApplied)
	m.digest = digest
	return same
}
