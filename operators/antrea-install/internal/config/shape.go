package config

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// kind is the type of a value, as a message names it.
type kind string

const (
	// anything is the kind of a key that only the release's file tells of, with a null.
	anything  kind = ""
	text      kind = "text"
	boolean   kind = "true or false"
	integer   kind = "a whole number"
	integer32 kind = "a whole number of at most 32 bits"
	number    kind = "a number"
	list      kind = "a list"
	section   kind = "a section"
)

func kindOf(value any) kind {
	switch value.(type) {
	case nil:
		return anything
	case bool:
		return boolean
	case int64:
		return integer
	case float64:
		return number
	case []any:
		return list
	case map[string]any:
		return section
	default:
		return text
	}
}

// accepts reports whether Antrea can read a value as this kind. It reads any scalar as text.
func (k kind) accepts(value any) bool {
	got := kindOf(value)
	switch {
	case k == anything || got == anything || got == k:
		return true
	case k == text:
		return got != list && got != section
	case k == integer32:
		n, isInteger := value.(int64)
		return isInteger && n >= math.MinInt32 && n <= math.MaxInt32
	default:
		return k == number && got == integer
	}
}

// shape is what a program expects at one place in its file.
type shape struct {
	kind kind
	// fields is set for a section, and item for a list.
	fields map[string]*shape
	item   *shape
}

// field makes the shape a section, and returns one of its fields.
func (s *shape) field(name string) *shape {
	if s.fields == nil {
		s.kind, s.fields = section, map[string]*shape{}
	}
	if s.fields[name] == nil {
		s.fields[name] = &shape{}
	}
	return s.fields[name]
}

// add gives the key at a path its kind.
func (s *shape) add(path string, k kind) {
	for step := range strings.SplitSeq(path, ".") {
		name, isList := strings.CutSuffix(step, "[]")
		s = s.field(name)
		if isList {
			if s.item == nil {
				s.kind, s.item = list, &shape{}
			}
			s = s.item
		}
	}
	s.kind = k
}

// addExample adds the keys of a value that the shape lacks, with the kinds that they have there.
func (s *shape) addExample(value any) {
	fields, isSection := value.(map[string]any)
	switch {
	case isSection && (s.kind == anything || s.kind == section):
		for name, inner := range fields {
			s.field(name).addExample(inner)
		}
	case s.kind == anything:
		s.kind = kindOf(value)
	}
}

// mismatches are the differences between a file and a shape.
type mismatches struct {
	// unknown holds paths.
	unknown    []string
	wrongTypes []error
}

func (s *shape) compare(path string, value any, found *mismatches) {
	if !s.kind.accepts(value) {
		found.wrongTypes = append(found.wrongTypes, fmt.Errorf("%s must be %s, not %s", path, s.kind, describe(value)))
		return
	}
	if items, isList := value.([]any); isList && s.item != nil {
		for i, item := range items {
			s.item.compare(fmt.Sprintf("%s[%d]", path, i), item, found)
		}
	}
	fields, isSection := value.(map[string]any)
	if !isSection || s.fields == nil {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		inner := strings.TrimPrefix(path+"."+pathStep(name), ".")
		if field := s.fields[name]; field != nil {
			field.compare(inner, fields[name], found)
		} else {
			found.unknown = append(found.unknown, inner)
		}
	}
}

func describe(value any) string {
	switch kindOf(value) {
	case list, section:
		return string(kindOf(value))
	case text:
		return fmt.Sprintf("the text %q", value)
	default:
		return fmt.Sprint(value)
	}
}
