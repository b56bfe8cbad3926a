package model

import (
	"fmt"
	"slices"
	"strings"
)

// Differences describes how a resource in Azure differs from the spec.
type Differences []string

// Note adds a field unless it is the same on both sides.
func (d *Differences) Note(same bool, field string, want, have any) {
	if !same {
		*d = append(*d, fmt.Sprintf("%s is %v in Azure and %v in the spec", field, formatValue(have), formatValue(want)))
	}
}

func formatValue(value any) string {
	if text := fmt.Sprintf("%+v", value); text != "" && text != "<nil>" && text != "[]" && text != "map[]" {
		return strings.TrimPrefix(text, "&")
	}
	return "not set"
}

// Text compares without regard to case, and only if the spec has a value.
func (d *Differences) Text(field, want, have string) {
	d.Note(want == "" || strings.EqualFold(want, have), field, want, have)
}

// Number compares only if the spec has a value.
func (d *Differences) Number(field string, want, have int32) {
	d.Note(want == 0 || want == have, field, want, have)
}

// Flag compares two flags.
func (d *Differences) Flag(field string, want, have bool) { d.Note(want == have, field, want, have) }

// Set compares without regard to order or case.
func (d *Differences) Set(field string, want, have []string) {
	d.Note(Includes(want, have) && Includes(have, want), field, want, have)
}

func (d Differences) String() string { return strings.Join(d, "; ") }

// Includes reports whether all contains every element of subset, ignoring case.
func Includes(all, subset []string) bool {
	return !slices.ContainsFunc(subset, func(one string) bool {
		return !slices.ContainsFunc(all, func(other string) bool { return strings.EqualFold(one, other) })
	})
}
