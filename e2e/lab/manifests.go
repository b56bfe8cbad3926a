package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
	sigsyaml "sigs.k8s.io/yaml"
)

// Decode returns the objects in YAML text.
func Decode(manifests string) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests))
	for {
		object := &unstructured.Unstructured{}
		if err := decoder.Decode(&object.Object); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		if len(object.Object) > 0 {
			objects = append(objects, object)
		}
	}
}

// Apply applies YAML text with server-side apply, which rejects unknown fields.
func Apply(ctx context.Context, c client.Client, manifests string) error {
	objects, err := Decode(manifests)
	if err != nil {
		return err
	}
	for _, object := range objects {
		config := client.ApplyConfigurationFromUnstructured(object)
		if err := c.Apply(ctx, config, client.FieldOwner("lab"), client.ForceOwnership); err != nil {
			return fmt.Errorf("applying %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

// ApplyFile applies a file as Apply does.
func ApplyFile(ctx context.Context, c client.Client, path string) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return Apply(ctx, c, string(content))
}

// MergePatch is a merge patch that is written as YAML.
type MergePatch string

// Type implements client.Patch.
func (MergePatch) Type() types.PatchType { return types.MergePatchType }

// Data implements client.Patch.
func (p MergePatch) Data(client.Object) ([]byte, error) { return sigsyaml.YAMLToJSON([]byte(p)) }

// Delete deletes the objects in YAML text, and ignores those that do not exist.
func Delete(ctx context.Context, c client.Client, manifests string) error {
	objects, err := Decode(manifests)
	for _, object := range objects {
		deleteErr := c.Delete(ctx, object)
		err = errors.Join(err, client.IgnoreNotFound(deleteErr))
	}
	return err
}
