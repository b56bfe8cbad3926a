package workload

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// UnrequestedChanges describes each difference between running and desired that the user has not asked for.
// Where desired differs from the release, by a value or by its absence, the user has asked for that.
func UnrequestedChanges(running, desired, release Settings) []string {
	both := maps.Clone(running)
	maps.Copy(both, desired)
	var changes, wholeItems []string
	for _, path := range slices.Sorted(maps.Keys(both)) {
		from, had := running[path]
		to, has := desired[path]
		own, inRelease := release[path]
		unchanged := had == has && from == to
		asked := has != inRelease || to != own
		described := slices.ContainsFunc(wholeItems, func(item string) bool { return strings.HasPrefix(path, item+".") })
		if unchanged || asked || described {
			continue
		}
		if both[path] == present {
			wholeItems = append(wholeItems, path)
		}
		changes = append(changes, describe(path, running, desired))
	}
	return changes
}

func describe(path string, running, desired Settings) string {
	from, had := running[path]
	to, has := desired[path]
	switch {
	case from == present && !has:
		return path + " removed"
	case to == present && !had:
		return path + " added"
	case strings.Contains(path, ".env["):
		// A variable may hold a password, as HTTPS_PROXY does.
		return path + " changed"
	case !has:
		return fmt.Sprintf("%s from %s to unset", path, from)
	case !had:
		return fmt.Sprintf("%s from unset to %s", path, to)
	default:
		return fmt.Sprintf("%s from %s to %s", path, from, to)
	}
}
