package model

import (
	"maps"
	"slices"
	"strings"
)

// Tags are a resource's. Azure compares their names without regard to case.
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

// With returns a copy with more tags. One that is there already keeps the spelling of its name.
func (t Tags) With(more Tags) Tags {
	all, spelling := Tags{}, map[string]string{}
	for _, tags := range []Tags{t, more} {
		for _, key := range tags.Names() {
			folded := strings.ToLower(key)
			if spelling[folded] == "" {
				spelling[folded] = key
			}
			all[spelling[folded]] = tags[key]
		}
	}
	return all
}

// Names returns the tags' names in order.
func (t Tags) Names() []string { return slices.Sorted(maps.Keys(t)) }

// Updated returns a resource's tags once it has the wanted ones, and lacks those that were wanted only before. Others' tags stay.
func (t Tags) Updated(wanted Tags, wantedBefore []string) Tags {
	dropped := Tags{}
	for _, name := range wantedBefore {
		dropped[name] = ""
	}
	return t.Without(dropped.Without(wanted.Names()...).Names()...).With(wanted)
}
