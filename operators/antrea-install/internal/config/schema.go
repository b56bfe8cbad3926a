package config

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Schema is what a release's own config file says of its keys.
type Schema struct {
	own      File
	defaults map[string]any
	gates    map[string]bool
	unlisted []string
	// builtIn holds the defaults in the program's code.
	builtIn Values
	// readsIPsecSwitch is true of the releases in which enableIPSecTunnel overrides trafficEncryptionMode.
	readsIPsecSwitch bool
}

// Keys and gates that Antrea takes, though a release's files may not list them.
var (
	agentOnly = []string{
		"clientConnection", "antreaClientConnection", "cniSocket", "hostProcPathPrefix", "nodeType", "externalNode",
		"ovsDatapathType", "ovsRunDir", "clusterPort",
		"flowCollectorAddr", "flowPollInterval", "activeFlowExportTimeout", "idleFlowExportTimeout",
	}
	controllerOnly = []string{"clientConnection", "multicluster.namespace"}
	generalGates   = []string{"AntreaProxy", "NodePortLocal"}
	lockedGates    = []string{"EndpointSlice", "TopologyAwareHints", "ServiceTrafficDistribution"}
)

var gateComment = regexp.MustCompile(`(?m)^\s*#\s+([A-Z]\w+): (true|false)\s*$`)

// Schemas reads a release's two files. Both programs know the gates of either file.
// moreGates are gates that this release knows but does not list.
func Schemas(agentText, controllerText string, moreGates ...string) (agent, controller Schema, err error) {
	gates := map[string]bool{}
	for _, name := range moreGates {
		gates[name] = false
	}
	for _, parts := range gateComment.FindAllStringSubmatch(controllerText+"\n"+agentText, -1) {
		gates[parts[1]] = parts[2] == "true"
	}
	read := func(text string, unlisted []string, builtIn Values) Schema {
		file, parseErr := Parse(text)
		err = errors.Join(err, parseErr)
		return Schema{own: file, defaults: file.leaves(), gates: gates, unlisted: unlisted, builtIn: builtIn}
	}
	agent = read(agentText, agentOnly, agentDefaults)
	controller = read(controllerText, controllerOnly, controllerDefaults)
	return agent, controller, err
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

// gate reports whether a feature gate may be on. The files do not say which gates are alpha and which are beta.
func (s Schema) gate(v Values, name string) bool {
	if v[gatePrefix+name] != "" {
		return v.Bool(gatePrefix + name)
	}
	allOn := v.Bool(gatePrefix+"AllAlpha") || v.Bool(gatePrefix+"AllBeta")
	return s.gates[name] || slices.Contains(generalGates, name) || allOn
}

// Check returns the keys and gates that the release does not know, and an error for values of the wrong type.
func (s Schema) Check(f File) (unknown []string, err error) {
	leaves := f.leaves()
	for _, path := range slices.Sorted(maps.Keys(leaves)) {
		value, model, known := leaves[path], s.defaults[path], s.isUntyped(path)
		name, isGate := strings.CutPrefix(path, gatePrefix)
		switch _, listed := s.gates[name]; {
		case isGate && !listed && slices.Contains(lockedGates, name) && value == false:
			err = errors.Join(err, fmt.Errorf("%s cannot be turned off in this release", path))
			continue
		case isGate:
			model, known = false, listed || slices.Contains(generalGates, name) || slices.Contains(lockedGates, name)
		case path+"." == gatePrefix || s.isSection(path):
			model, known = map[string]any{}, true
		}
		if !known && model == nil || isGate && !known {
			unknown = append(unknown, path)
		} else if !fitsType(value, model) {
			err = errors.Join(err, fmt.Errorf("%s must be %s, not %s", path, typeOf(model), typeOf(value)))
		}
	}
	return unknown, err
}

// fitsType reports whether Antrea can read a value where the release has the model. Any scalar can be read as text.
func fitsType(value, model any) bool {
	want, got := typeOf(model), typeOf(value)
	isScalar := got != "a list" && got != "a section"
	return value == nil || model == nil || got == want || want == "text" && isScalar
}

// isUntyped is true at and under a key whose type the release does not show.
func (s Schema) isUntyped(path string) bool {
	for ; ; path = path[:strings.LastIndexByte(path, '.')] {
		model, listed := s.defaults[path]
		if listed && (model == nil || typeOf(model) == "a section") || slices.Contains(s.unlisted, path) {
			return true
		}
		if !strings.Contains(path, ".") {
			return false
		}
	}
}

func (s Schema) isSection(path string) bool {
	for known := range s.defaults {
		if strings.HasPrefix(known, path+".") {
			return true
		}
	}
	return false
}

func typeOf(value any) string {
	switch value.(type) {
	case bool:
		return "true or false"
	case int64:
		return "a whole number"
	case []any:
		return "a list"
	case map[string]any:
		return "a section"
	default:
		return "text"
	}
}
