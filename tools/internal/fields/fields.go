// Package fields writes an operator's page of fields from its CRDs.
package fields

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/microoperators/microoperators/tools/internal/artifact"
)

type schema = apiextensionsv1.JSONSchemaProps

// standardFields are not described further, because Kubernetes documents their contents.
var standardFields = []string{"affinity", "conditions", "metadata", "resources", "tolerations"}

// Generate writes docs/fields/NAME.md, if the chart has CRDs.
func Generate(root, name string) error {
	files, err := artifact.Read(filepath.Join(root, "charts", name, "generated", "crds"))
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(files) == 0 {
		return nil
	} else if err != nil {
		return err
	}
	var page strings.Builder
	fmt.Fprintf(&page, "<!-- Generated from the CRDs by make generate. -->\n# The fields of %s\n\n", name)
	fmt.Fprintf(&page, "Back to [the manual](../%s.md). `kubectl explain` shows the same.\n", name)
	for _, file := range slices.Sorted(maps.Keys(files)) {
		var crd apiextensionsv1.CustomResourceDefinition
		if err := yaml.Unmarshal(files[file], &crd); err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		writeKind(&page, crd)
	}
	return os.WriteFile(filepath.Join(root, "docs", "fields", name+".md"), []byte(page.String()), 0o644)
}

func writeKind(page *strings.Builder, crd apiextensionsv1.CustomResourceDefinition) {
	isStorage := func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Storage }
	version := crd.Spec.Versions[slices.IndexFunc(crd.Spec.Versions, isStorage)]
	root := version.Schema.OpenAPIV3Schema
	fmt.Fprintf(page, "\n## %s\n\n`%s/%s`. %s\n", crd.Spec.Names.Kind, crd.Spec.Group, version.Name,
		oneLine(root.Description))
	if kind, isTemplate := strings.CutSuffix(crd.Spec.Names.Kind, "Template"); isTemplate {
		fmt.Fprintf(page, "Its `spec.template.spec` has the fields of an [%s](#%s) that clusters can share.\n", kind,
			strings.ToLower(kind))
		return
	}
	page.WriteString("\n| Field | Type | Meaning |\n|---|---|---|\n")
	var rejected []string
	for _, part := range []string{"spec", "status"} {
		skipped := writeFields(page, part, root.Properties[part])
		rejected = append(rejected, skipped...)
	}
	if len(rejected) > 0 {
		fmt.Fprintf(page, "\nRefused, with a message that says what to do instead: `%s`.\n", strings.Join(rejected, "`, `"))
	}
}

// writeFields writes a row for each field under the parent.
// It skips and returns the fields that the schema has only so that it can reject them.
func writeFields(page *strings.Builder, path string, parent schema) (rejected []string) {
	for _, name := range slices.Sorted(maps.Keys(parent.Properties)) {
		field := parent.Properties[name]
		fieldPath := path + "." + name
		if isAlwaysRejected(field) {
			rejected = append(rejected, fieldPath)
			continue
		}
		facts := []string{typeOf(field)}
		if slices.Contains(parent.Required, name) {
			facts = append(facts, "required")
		}
		if field.Default != nil {
			facts = append(facts, "by default `"+string(field.Default.Raw)+"`")
		}
		fmt.Fprintf(page, "| `%s` | %s | %s |\n", fieldPath, strings.Join(facts, "; "), oneLine(field.Description))
		if field.Items != nil {
			field = *field.Items.Schema
			fieldPath += "[]"
		}
		if !slices.Contains(standardFields, name) {
			skipped := writeFields(page, fieldPath, field)
			rejected = append(rejected, skipped...)
		}
	}
	return rejected
}

// isAlwaysRejected reports whether a rule lets the field, or its items, have no value but the empty one.
func isAlwaysRejected(field schema) bool {
	if field.Items != nil && isAlwaysRejected(*field.Items.Schema) {
		return true
	}
	return slices.ContainsFunc(field.XValidations, func(v apiextensionsv1.ValidationRule) bool {
		return slices.Contains([]string{"false", "!self", "self.size() == 0"}, v.Rule)
	})
}

func typeOf(s schema) string {
	switch {
	case len(s.Enum) > 0:
		var choices []string
		for _, choice := range s.Enum {
			choices = append(choices, "`"+cmp.Or(strings.Trim(string(choice.Raw), `"`), `""`)+"`")
		}
		return strings.Join(choices, ", ")
	case s.XIntOrString:
		return "integer or string"
	case s.Items != nil:
		return "list of " + typeOf(*s.Items.Schema)
	case s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil:
		return "map of " + typeOf(*s.AdditionalProperties.Schema)
	}
	return cmp.Or(s.Type, "any")
}

func oneLine(text string) string {
	return strings.NewReplacer("|", `\|`, "<", "&lt;").Replace(strings.Join(strings.Fields(text), " "))
}
