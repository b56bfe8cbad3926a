// Package values writes a chart's values.yaml, values.schema.json and README.md from one list of its values.
package values

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

// SourceFile is the name of that list, in each chart and in tools/chart.
const SourceFile = "values.source.yaml"

type value struct {
	// Key is a path with dots.
	Key     string          `json:"key"`
	Default json.RawMessage `json:"default"`
	About   string          `json:"about"`
	// Is names one of shapes.
	Is     string                          `json:"is"`
	Schema apiextensionsv1.JSONSchemaProps `json:"schema"`
}

// Generate writes the files of a chart.
func Generate(root, name string) error {
	dir := filepath.Join(root, "charts", name)
	own, ownErr := read(filepath.Join(dir, SourceFile))
	shared, sharedErr := read(filepath.Join(root, "tools", "chart", SourceFile))
	if err := errors.Join(ownErr, sharedErr); err != nil {
		return err
	}
	all, err := merge(own, shared, name)
	if err != nil {
		return fmt.Errorf("%s: %w", filepath.Join(dir, SourceFile), err)
	}
	tree := treeOf(all)
	defaults, defaultsErr := tree.defaults()
	schema, schemaErr := tree.schemaFile()
	if err := errors.Join(defaultsErr, schemaErr); err != nil {
		return fmt.Errorf("%s: %w", dir, err)
	}
	files := map[string]string{
		"values.yaml":        "# Generated from " + SourceFile + " by make generate.\n" + defaults,
		"values.schema.json": schema,
		"README.md":          readme(name, all),
	}
	for file, content := range files {
		if err := os.WriteFile(filepath.Join(dir, file), []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func read(path string) (values []value, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if err := yaml.UnmarshalStrict(content, &values); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return values, nil
}

// merge returns the chart's own values, and then the shared ones as the chart has changed them.
func merge(own, shared []value, name string) (all []value, err error) {
	for i := range shared {
		shared[i].Default = bytes.ReplaceAll(shared[i].Default, []byte("NAME"), []byte(name))
	}
	for _, v := range own {
		switch i := slices.IndexFunc(shared, func(s value) bool { return s.Key == v.Key }); {
		case i >= 0:
			shared[i].About = cmp.Or(v.About, shared[i].About)
			if v.Default != nil {
				shared[i].Default = v.Default
			}
		case v.Default == nil || v.About == "":
			return nil, fmt.Errorf("%s is not a shared value, so it needs a default and a description", v.Key)
		default:
			all = append(all, v)
		}
	}
	return append(all, shared...), nil
}

// node is a value, or a group of them.
type node struct {
	name     string
	value    *value
	children []*node
}

func treeOf(values []value) *node {
	root := &node{}
	for i := range values {
		at := root
		for name := range strings.SplitSeq(values[i].Key, ".") {
			at = at.child(name)
		}
		at.value = &values[i]
	}
	return root
}

// child returns the child of that name, which is added if it is new.
func (n *node) child(name string) *node {
	if i := slices.IndexFunc(n.children, func(c *node) bool { return c.name == name }); i >= 0 {
		return n.children[i]
	}
	added := &node{name: name}
	n.children = append(n.children, added)
	return added
}

func (n *node) defaults() (string, error) {
	var text strings.Builder
	for _, child := range n.children {
		if child.value != nil {
			entry, err := yaml.Marshal(map[string]json.RawMessage{child.name: child.value.Default})
			if err != nil {
				return "", err
			}
			fmt.Fprintf(&text, "# %s\n%s", child.value.About, entry)
			continue
		}
		group, err := child.defaults()
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&text, "%s:\n", child.name)
		for line := range strings.Lines(group) {
			text.WriteString("  " + line)
		}
	}
	return text.String(), nil
}

func readme(name string, values []value) string {
	var text strings.Builder
	fmt.Fprintf(&text, "<!-- Generated from %s by make generate. -->\n# The %s chart\n\n", SourceFile, name)
	fmt.Fprintf(&text, "See [Install](../../docs/install.md) and [%[1]s](../../docs/%[1]s.md). ", name)
	text.WriteString("A key that is not listed is refused.\n\n| Value | Default | Meaning |\n|---|---|---|\n")
	spaced := strings.NewReplacer(`":`, `": `, `,"`, `, "`, `,{`, `, {`)
	for _, v := range values {
		fmt.Fprintf(&text, "| `%s` | `%s` | %s |\n", v.Key, spaced.Replace(string(v.Default)), v.About)
	}
	return text.String()
}
