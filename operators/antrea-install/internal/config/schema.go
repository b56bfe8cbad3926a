package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Schema is what one program of one release reads from its config file.
type Schema struct {
	version Version
	// own is the release's own file.
	own   File
	shape *shape
	gates gates
	rules []rule
	// builtIn holds the defaults in the program's code.
	builtIn Values
}

// Schemas reads a release's two files.
func Schemas(version Version, agentText, controllerText string) (agent, controller Schema, err error) {
	known := gatesOf(version, agentText+"\n"+controllerText)
	agentFile, agentErr := Parse(agentText)
	controllerFile, controllerErr := Parse(controllerText)
	agent = Schema{
		version: version, own: agentFile, shape: shapeOf(agentKeys, version, known, agentFile),
		gates: known, rules: agentRules, builtIn: agentDefaultsOf(version),
	}
	controller = Schema{
		version: version, own: controllerFile, shape: shapeOf(controllerKeys, version, known, controllerFile),
		gates: known, rules: controllerRules, builtIn: controllerDefaults,
	}
	return agent, controller, errors.Join(agentErr, controllerErr)
}

// ReadWhole returns a user's file, or the release's own in place of an empty one.
func (s Schema) ReadWhole(text string) (File, error) {
	if strings.TrimSpace(text) == "" {
		return s.own, nil
	}
	return Parse(text)
}

// OverOwnValues returns a whole file's values over the release's own, gates aside. Stored digests were made of this.
// It is not what Antrea does with the file; Effective is.
func (s Schema) OverOwnValues(f File) Values {
	values := s.own.Values()
	maps.DeleteFunc(values, func(path, _ string) bool { return strings.HasPrefix(path, gatePrefix) })
	maps.Copy(values, f.Values())
	return values
}

// Check returns the keys and gates that the release does not know, and an error for values that it cannot read.
func (s Schema) Check(f File) (unknown []string, err error) {
	var found mismatches
	s.shape.compare("", f.tree, &found)
	problems, values := found.wrongTypes, s.Effective(f)
	for _, name := range slices.Sorted(maps.Keys(s.gates)) {
		if s.gates[name] == locked && values[gatePrefix+name] == "false" {
			problems = append(problems, fmt.Errorf("%s cannot be turned off in this release", gatePrefix+name))
		}
	}
	return found.unknown, errors.Join(problems...)
}

// ExitsOn reports whether the program is known to exit on a key that it does not know. Otherwise it ignores the key.
func (s Schema) ExitsOn(unknown string) bool {
	isGate := strings.HasPrefix(unknown, gatePrefix)
	return all.before(2, 0).has(s.version) || isGate && s.version.before(firstUnchecked)
}
