package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Environment is what a program's start depends on beside its file.
type Environment struct {
	// HasIPv6 is true if the nodes are known to have IPv6 addresses. LacksIPv4 is true if pods are known to have no other.
	HasIPv6, LacksIPv4 bool
	// AllowsNoEncapWithoutProxy is true if the agent's container sets NoEncapWithoutProxyVariable.
	AllowsNoEncapWithoutProxy bool
}

// NoEncapWithoutProxyVariable lets an agent start without AntreaProxy in a mode that otherwise needs it.
const NoEncapWithoutProxyVariable = "ALLOW_NO_ENCAP_WITHOUT_ANTREA_PROXY"

// startup is everything that a rule can look at.
type startup struct {
	Values
	gates       gates
	environment Environment
}

// A rule is one check that a program makes as it starts. It exits if the check fails.
type rule struct {
	releases releases
	when     condition
	check    check
}

type (
	condition func(startup) bool
	check     func(startup) error
)

// CheckStart returns what the program would exit on. f must have passed Check.
func (s Schema) CheckStart(f File, environment Environment) error {
	at := startup{Values: s.Effective(f), gates: s.gates, environment: environment}
	var problems []error
	for _, r := range s.rules {
		if r.releases.has(s.version) && r.when(at) {
			problems = append(problems, r.check(at))
		}
	}
	return errors.Join(problems...)
}

func always(startup) bool { return true }

func gate(name string) condition {
	return func(s startup) bool { return s.gates.isOn(s.Values, name) }
}

func isTrue(path string) condition { return func(s startup) bool { return s.Bool(path) } }

func isSet(path string) condition { return func(s startup) bool { return s.Values[path] != "" } }

// is compares without regard to case, as Antrea does with its modes.
func is(path string, choices ...string) condition {
	return func(s startup) bool {
		return slices.ContainsFunc(choices, func(choice string) bool { return strings.EqualFold(choice, s.Values[path]) })
	}
}

func not(c condition) condition { return func(s startup) bool { return !c(s) } }

func and(conditions ...condition) condition {
	return func(s startup) bool {
		return !slices.ContainsFunc(conditions, func(c condition) bool { return !c(s) })
	}
}

// needs fails with the message unless the condition holds.
func needs(c condition, message string) check {
	return func(s startup) error {
		if c(s) {
			return nil
		}
		return errors.New(message)
	}
}

// needsGate is for a setting that does not work without a gate.
func needsGate(setting, name string) check {
	return needs(gate(name), setting+" needs the gate "+name+" in featureGates")
}

// oneOf accepts the choices in any case.
func oneOf(path string, choices ...string) check {
	return value(path, choiceOf(choices, func(text string) bool {
		return slices.ContainsFunc(choices, func(choice string) bool { return strings.EqualFold(choice, text) })
	}))
}

func exactlyOneOf(path string, choices ...string) check {
	return value(path, choiceOf(choices, func(text string) bool { return slices.Contains(choices, text) }))
}

func choiceOf(choices []string, accepts func(string) bool) format {
	if len(choices) == 1 {
		return format{choices[0], accepts}
	}
	return format{"one of " + strings.Join(choices, ", "), accepts}
}

// value checks a key's format, unless the key is absent.
func value(path string, f format) check {
	return func(s startup) error {
		if text := s.Values[path]; text != "" && !f.accepts(text) {
			return fmt.Errorf("%s must be %s, not %q", path, f.name, text)
		}
		return nil
	}
}

// items checks the format of each item of a list.
func items(path string, f format) check {
	return func(s startup) error { return checkItems(path, s.List(path), f) }
}

// commaSeparated checks the format of each part of a text.
func commaSeparated(path string, f format, split func(string) []string) check {
	return func(s startup) error { return checkItems(path, split(s.Values[path]), f) }
}

func checkItems(path string, texts []string, f format) error {
	var problems []error
	for _, text := range texts {
		if !f.accepts(text) {
			problems = append(problems, fmt.Errorf("%q in %s is not %s", text, path, f.name))
		}
	}
	return errors.Join(problems...)
}

// oneRangeForEachFamily checks a list of ranges that may be dual-stack.
func oneRangeForEachFamily(path string) check {
	return func(s startup) error {
		ipv4, ipv6 := s.rangesByFamily(path)
		if len(ipv4) > 1 || len(ipv6) > 1 {
			return fmt.Errorf("%s has two ranges of one family: %v", path, s.List(path))
		}
		return checkItems(path, s.List(path), paddedRange)
	}
}
