package model

import (
	"maps"
	"slices"
	"strings"
)

// Tags are a resource's tags. Azure compares their names without regard to case.
type Tags map[string]string

// Get returns a tag's value, or "".
func (t Tags) Get(name string) string {
	for key, value := range t {
		if strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

// Without returns a copy that lacks those tags.
func (t Tags) Without(names ...string) Tags {
	rest := Tags{}
	for key, value := range t {
		if !slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(key, name) }) {
			rest[key] = value
		}
	}
	return rest
}

// With returns a copy with more tags. An existing tag keeps the case of its name.
func (t Tags) With(more Tags) Tags {
	all, firstName := Tags{}, map[string]string{}
	for _, tags := range []Tags{t, more} {
		for _, key := range tags.Names() {
			folded := strings.ToLower(key)
			if firstName[folded] == "" {
				firstName[folded] = key
			}
			all[firstName[folded]] = tags[key]
		}
	}
	return all
}

// Names returns the tags' names in order.
func (t Tags) Names() []string { return slices.Sorted(maps.Keys(t)) }

// Updated returns the tags with the wanted ones set, and without those that are no longer wanted. Tags that others
// added stay.
func (t Tags) Updated(wanted Tags, wantedBefore []string) Tags {
	dropped := Tags{}
	for _, name := range wantedBefore {
		dropped[name] = ""
	}
	return t.Without(dropped.Without(wanted.Names()...).Names()...).With(wanted)
}
