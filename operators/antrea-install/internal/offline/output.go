package offline

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/microoperators/microoperators/common/apply"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/plan"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

func printYAML(out io.Writer, objects ...*unstructured.Unstructured) error {
	for _, object := range objects {
		text, err := yaml.Marshal(object.Object)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(out, "---\n%s", text); err != nil {
			return err
		}
	}
	return nil
}

func coreObject(kind, namespace, name string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": kind}}
	object.SetNamespace(namespace)
	object.SetName(name)
	return object
}

func privilegedNamespace(name string) *unstructured.Unstructured {
	namespace := coreObject("Namespace", "", name)
	// At this run level, OpenShift admits a pod on the host's network before anything grants that.
	namespace.SetLabels(map[string]string{"openshift.io/run-level": "0", plan.PodSecurityLabel: "privileged"})
	return namespace
}

// releaseConfigMap is compressed, or the copy that kubectl apply keeps would be over the limit on annotations.
func (in *input) releaseConfigMap() *unstructured.Unstructured {
	spec := in.install.Spec.Release
	defaultName := "antrea-v" + release.ParseVersion(spec.Version).String()
	named := cmp.Or(spec.ConfigMap, &v1.ConfigMapKey{Name: defaultName})
	object := coreObject("ConfigMap", in.install.Namespace, named.Name)
	content := base64.StdEncoding.EncodeToString(release.Pack(in.manifest))
	object.Object["binaryData"] = map[string]any{cmp.Or(named.Key, "antrea.yml.gz"): content}
	return object
}

// writeDayZero writes one file for each object, as openshift-install expects.
// It leaves out OpenShift's own objects, which the installer has already written.
func (in *input) writeDayZero(dir string, out io.Writer) error {
	namespace := privilegedNamespace(in.install.Namespace)
	objects := []*unstructured.Unstructured{namespace}
	if own := in.install.Spec.AntreaNamespace(); own != release.DefaultNamespace && own != in.install.Namespace {
		objects = append(objects, privilegedNamespace(own))
	}
	if in.install.Spec.Release.ConfigMap != nil {
		objects = append(objects, in.releaseConfigMap())
	}
	for _, document := range in.documents {
		object := document.Object
		if object.GetKind() == "AntreaInstall" {
			object.SetNamespace(in.install.Namespace)
			object.Object["spec"], _ = release.Convert[map[string]any](in.install.Spec) // It came from JSON.
		}
		repeated := slices.ContainsFunc(objects, func(other *unstructured.Unstructured) bool {
			return apply.KeyOf(other) == apply.KeyOf(object)
		})
		if !repeated && !strings.HasSuffix(object.GroupVersionKind().Group, ".openshift.io") {
			objects = append(objects, object)
		}
	}
	if !slices.ContainsFunc(objects, func(o *unstructured.Unstructured) bool {
		return o.GetKind() == "Deployment" && o.GetNamespace() == namespace.GetName()
	}) {
		return errors.New("give the operator too, with -f: the output of helm template --namespace " + namespace.GetName())
	}
	slices.SortStableFunc(objects, func(a, b *unstructured.Unstructured) int {
		return cmp.Compare(apply.StageOf(apply.KeyOf(a).GroupKind), apply.StageOf(apply.KeyOf(b).GroupKind))
	})
	err := os.MkdirAll(dir, 0o750)
	if err != nil {
		return err
	}
	for i, object := range objects {
		text, err := yaml.Marshal(object.Object)
		if err != nil {
			return err
		}
		kind := strings.ToLower(filepath.Base(object.GetKind()))
		path := filepath.Join(dir, fmt.Sprintf("antrea-install-%02d-%s.yaml", i, kind))
		err = os.WriteFile(path, text, 0o600)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintln(out, path); err != nil {
			return err
		}
	}
	return nil
}
