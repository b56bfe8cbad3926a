package capzmachinepool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/lab"
)

// Variables are those of clusterctl's templates.
type Variables map[string]string

// innermost matches ${NAME}, ${NAME:=default} and ${NAME:-default} where the default holds no other variable.
var innermost = regexp.MustCompile(`\$\{(\w+)(:[=-]([^${}]*))?\}`)

// Substitute fills in a template as clusterctl does, and names each variable that has no value and no default.
func (v Variables) Substitute(template string) (string, error) {
	var errs []error
	for innermost.MatchString(template) {
		template = innermost.ReplaceAllStringFunc(template, func(variable string) string {
			parts := innermost.FindStringSubmatch(variable)
			value, set := v[parts[1]]
			if !set && parts[2] == "" {
				errs = append(errs, fmt.Errorf("the variable %s is not set", parts[1]))
			}
			return cmp.Or(value, parts[3])
		})
	}
	return template, errors.Join(errs...)
}

// With returns a copy with some variables added or replaced.
func (v Variables) With(replaced Variables) Variables {
	all := maps.Clone(v)
	maps.Copy(all, replaced)
	return all
}

// Render returns a file with the variables filled in.
func (v Variables) Render(path string) (string, error) {
	template, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	return v.Substitute(string(template))
}

// Apply applies YAML text in a namespace of Management, whichever its objects name. Unknown fields are refused.
func (f *Fixture) Apply(ctx context.Context, namespace, manifests string) error {
	objects, err := lab.Decode(manifests)
	if err != nil {
		return err
	}
	for _, object := range objects {
		object.SetNamespace(namespace)
		if err := f.Client.Apply(
			ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("lab"), client.ForceOwnership,
		); err != nil {
			return fmt.Errorf("applying %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

// ApplyExamples applies some of the operator's examples as Apply does.
func (f *Fixture) ApplyExamples(ctx context.Context, namespace string, names ...string) error {
	for _, name := range names {
		manifests, err := os.ReadFile(Example(name))
		if err != nil {
			return err
		}
		if err := f.Apply(ctx, namespace, string(manifests)); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// Example returns the path of one of the operator's examples.
func Example(name string) string { return lab.Path("operators", Name, "examples", name) }

// Template returns the path of the clusterctl template of a flavor.
func Template(flavor string) string {
	return lab.Path("operators", Name, "clusterctl", "cluster-template-"+flavor+".yaml")
}
