package config

import "slices"

// Version is Antrea's.
type Version struct{ Major, Minor, Patch int }

// firstUnchecked is the first release whose source the tables of this package have not been compared with.
// It and later ones are checked as the release before it is, with the keys and gates that their own files list.
var firstUnchecked = Version{Major: 2, Minor: 8}

func (v Version) before(other Version) bool {
	return slices.Compare([]int{v.Major, v.Minor, v.Patch}, []int{other.Major, other.Minor, other.Patch}) < 0
}

// releases is a range of versions. It includes from and excludes to, and is open at an end that is zero.
type releases struct{ from, to Version }

var all releases

func since(major, minor int) releases { return releases{from: Version{Major: major, Minor: minor}} }

// sincePatch is for the few changes that a patch release made.
func sincePatch(major, minor, patch int) releases {
	return releases{from: Version{major, minor, patch}}
}

func (r releases) before(major, minor int) releases { //nolint:unparam // The tables spell each version out.
	r.to = Version{Major: major, Minor: minor}
	return r
}

func (r releases) has(v Version) bool {
	return !v.before(r.from) && (r.to == Version{} || v.before(r.to))
}
