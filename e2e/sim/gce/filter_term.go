package gce

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"
)

func compileTerm[W any](t term) (func(*W) bool, error) {
	read, err := fieldReader[W](t.field)
	if err != nil {
		return nil, err
	}
	literal := t.literal
	quoted := strings.ContainsAny(t.literal[:1], `"'`)
	if quoted {
		literal = strings.ReplaceAll(literal[1:len(literal)-1], `\"`, `"`)
	}
	if t.isRegexp() {
		pattern, err := regexp.Compile(`^(?:` + literal + `)$`)
		return func(item *W) bool {
			value, _ := read(item)
			return pattern.MatchString(value) == (t.operator == "eq")
		}, err
	}
	if !quoted && strings.ContainsAny(literal, " ()") {
		return nil, fmt.Errorf("%s needs quotes, or each comparison needs parentheses", literal)
	}
	return func(item *W) bool {
		value, defined := read(item)
		if t.operator == ":" && literal == "*" {
			return defined
		}
		return satisfies(t.operator, compareValues(value, literal))
	}, nil
}

// satisfies reports whether the result of a comparison satisfies an operator.
//
// Assumption: there are no wildcards, and ":" with a value is "=".
func satisfies(operator string, order int) bool {
	switch {
	case order == 0:
		return operator != "!=" && strings.ContainsAny(operator, "=:")
	case order < 0:
		return strings.ContainsAny(operator, "!<")
	default:
		return strings.ContainsAny(operator, "!>")
	}
}

func compareValues(a, b string) int {
	x, errA := strconv.ParseUint(a, 10, 64)
	y, errB := strconv.ParseUint(b, 10, 64)
	if errA == nil && errB == nil {
		return cmp.Compare(x, y)
	}
	return cmp.Compare(a, b)
}

// fieldReader reads a scalar field of W, or a key of a map such as labels.owner.
func fieldReader[W any](path string) (func(*W) (value string, defined bool), error) {
	name, key, nested := strings.Cut(path, ".")
	field, known := fieldNamed[W](name)
	if !known {
		return nil, fmt.Errorf("unknown field %s", name)
	}
	fieldType := field.Type
	if fieldType.Kind() == reflect.Pointer {
		fieldType = fieldType.Elem()
	}
	if k := fieldType.Kind(); k == reflect.Slice || k == reflect.Struct || nested != (k == reflect.Map) {
		return nil, fmt.Errorf("a filter on %s is not simulated", path)
	}
	return func(item *W) (string, bool) {
		value := reflect.Indirect(reflect.ValueOf(item).Elem().FieldByIndex(field.Index))
		if nested {
			value = value.MapIndex(reflect.ValueOf(key))
		}
		if !value.IsValid() {
			return "", false
		}
		text := fmt.Sprint(value.Interface())
		return text, nested || text != ""
	}, nil
}
