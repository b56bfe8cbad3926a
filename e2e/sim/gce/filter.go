package gce

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	fieldSyntax    = `([A-Za-z][-\w.]*)`
	operatorSyntax = `(\s+(?:eq|ne)\s+|\s*(?:!=|<=|>=|=|<|>|:)\s*)`
	quotedSyntax   = `"(?:[^"\\]|\\.)*"|'[^']*'`
)

var (
	bareTerm = regexp.MustCompile(`^` + fieldSyntax + operatorSyntax + `(` + quotedSyntax + `|[^"'].*)$`)
	nextTerm = regexp.MustCompile(`^\s*(AND|OR)?\s*\(\s*` + fieldSyntax + operatorSyntax +
		`(` + quotedSyntax + `|(?:[^()"']|\([^()]*\))+?)\s*\)`)
)

// term is one comparison in a filter.
type term struct {
	field, operator, literal string
	// alternative joins the term to the one before with OR, which binds tighter than AND.
	alternative bool
}

func (t term) isRegexp() bool {
	return t.operator == "eq" || t.operator == "ne"
}

// compileFilter reads either of a list's filter syntaxes, for items of the wire type W.
func compileFilter[W any](filter string) (func(*W) bool, error) {
	terms, err := parseFilter(strings.TrimSpace(filter))
	if err != nil {
		return nil, err
	}
	var clauses [][]func(*W) bool
	for _, t := range terms {
		if t.isRegexp() != terms[0].isRegexp() {
			return nil, errors.New("regular expressions cannot be mixed with other comparisons")
		}
		test, err := compileTerm[W](t)
		if err != nil {
			return nil, err
		}
		if !t.alternative {
			clauses = append(clauses, nil)
		}
		clauses[len(clauses)-1] = append(clauses[len(clauses)-1], test)
	}
	return func(item *W) bool {
		for _, clause := range clauses {
			if !slices.ContainsFunc(clause, func(test func(*W) bool) bool { return test(item) }) {
				return false
			}
		}
		return true
	}, nil
}

func parseFilter(filter string) ([]term, error) {
	if parts := bareTerm.FindStringSubmatch(filter); parts != nil {
		return []term{{field: parts[1], operator: strings.TrimSpace(parts[2]), literal: parts[3]}}, nil
	}
	var terms []term
	for filter != "" {
		parts := nextTerm.FindStringSubmatch(filter)
		if parts == nil || parts[1] != "" && terms == nil {
			return nil, fmt.Errorf("cannot read %s", filter)
		}
		t := term{parts[2], strings.TrimSpace(parts[3]), parts[4], parts[1] == "OR"}
		if t.isRegexp() && parts[1] != "" {
			return nil, fmt.Errorf("regular expressions cannot be joined with %s", parts[1])
		}
		terms = append(terms, t)
		filter = filter[len(parts[0]):]
	}
	return terms, nil
}
