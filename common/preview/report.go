package preview

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
)

// Result sums a Report up.
type Result string

// The results, which have the exit codes 0, 1 and 2.
const (
	NoChanges Result = "noChanges"
	Changes   Result = "changes"
	Refused   Result = "refused"
)

// Report is the command's output.
type Report struct {
	Result    Result     `json:"result"`
	Manifests []Manifest `json:"manifests"`
	Plan
}

// Effect is what applying a manifest does to its object.
type Effect string

// The effects.
const (
	Created   Effect = "created"
	Changed   Effect = "changed"
	Unchanged Effect = "unchanged"
)

// Manifest describes one object of the files. It has no values, because any of them may be secret.
type Manifest struct {
	Object string `json:"object"`
	Effect Effect `json:"effect"`
	// Fields lists what changes in an object that exists.
	Fields []string `json:"fields,omitempty"`
}

func (r *Report) setResult() {
	switch changes, _ := r.count(); {
	case len(r.Refusals) > 0:
		r.Result = Refused
	case changes > 0:
		r.Result = Changes
	default:
		r.Result = NoChanges
	}
}

func (r *Report) writeJSON(out io.Writer) error {
	// A script can iterate over an empty list, but not over null.
	listed := Report{
		Result:    r.Result,
		Manifests: append([]Manifest{}, r.Manifests...),
		Plan: Plan{
			Actions:  append([]Action{}, r.Actions...),
			Refusals: append([]Refusal{}, r.Refusals...),
			Warnings: append([]string{}, r.Warnings...),
		},
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(listed)
}

const (
	detailIndent = "      "
	lineWidth    = 100
)

func (r *Report) writeText(out io.Writer) error {
	var manifests, actions, refusals, warnings []string
	for _, manifest := range r.Manifests {
		line := fmt.Sprintf("  %s is %s", manifest.Object, manifest.Effect)
		if len(manifest.Fields) > 0 {
			line += ": " + strings.Join(manifest.Fields, ", ")
		}
		manifests = append(manifests, line)
	}
	for _, action := range r.Actions {
		actions = append(actions, action.lines()...)
	}
	for _, refusal := range r.Refusals {
		refusals = append(refusals, fmt.Sprintf("  %s: %s: %s", refusal.Object, refusal.Reason, refusal.Message))
	}
	for _, warning := range r.Warnings {
		warnings = append(warnings, "  "+warning)
	}
	text := section("Manifests", manifests) + section("Actions", actions) + section("Warnings", warnings) +
		section("Refusals", refusals) + r.summary() + "\n"
	_, err := io.WriteString(out, text)
	return err
}

func section(title string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	var text strings.Builder
	text.WriteString(title + ":\n")
	for _, line := range lines {
		text.WriteString(strings.Map(withoutControls, line) + "\n")
	}
	return text.String() + "\n"
}

// withoutControls keeps each entry on its line.
func withoutControls(r rune) rune {
	if unicode.IsControl(r) {
		return ' '
	}
	return r
}

func (r *Report) summary() string {
	changes, disruptive := r.count()
	summary := "No changes."
	switch {
	case disruptive > 0:
		summary = fmt.Sprintf("%s, %d of them disruptive (marked with !).", plural(changes, "change"), disruptive)
	case changes > 0:
		summary = plural(changes, "change") + ", none of them disruptive."
	}
	if len(r.Refusals) > 0 {
		return plural(len(r.Refusals), "refusal") + ". " + summary
	}
	return summary
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

func (a Action) lines() []string {
	mark := "  "
	if a.Disruptive {
		mark = "! "
	}
	lines := []string{mark + a.Description}
	for _, change := range a.Changes {
		lines = append(lines, detailIndent+change.String())
	}
	for i, name := range a.Affects {
		if last := &lines[len(lines)-1]; i > 0 && len(*last)+len(name) < lineWidth {
			*last += " " + name
		} else {
			lines = append(lines, detailIndent+name)
		}
	}
	return lines
}

// String describes the change on one line.
func (c Change) String() string {
	if c.Hidden {
		return c.Field + ": changed (the values are hidden)"
	}
	return c.Field + ": " + formatValue(c.Old) + " -> " + formatValue(c.New)
}

func formatValue(value *string) string {
	switch {
	case value == nil:
		return "(unset)"
	case *value == "" || strings.ContainsFunc(*value, unicode.IsSpace):
		return strconv.Quote(*value)
	default:
		return *value
	}
}
