package offline

import (
	"bytes"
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

// releaseConfigMap is compressed, or the copy that kubectl apply keeps would be over the limit on annotations.
func (in *input) releaseConfigMap() *unstructured.Unstructured {
	spec := in.install.Spec.Release
	named := cmp.Or(spec.ConfigMap, &v1.ConfigMapKey{Name: "antrea-v" + release.ParseVersion(spec.Version).String()})
	object := coreObject("ConfigMap", in.install.Namespace, named.Name)
	object.Object["binaryData"] = map[string]any{cmp.Or(named.Key, "antrea.yml.gz"): base64.StdEncoding.EncodeToString(release.Pack(in.manifest))}
	return object
}

// writeDayZero writes one object to a file, as openshift-install wants them. It leaves out OpenShift's own, which that has written.
func (in *input) writeDayZero(dir string, out io.Writer) error {
	home := coreObject("Namespace", "", in.install.Namespace)
	// At this run level, OpenShift admits a pod on the host's network before anything grants that.
	home.SetLabels(map[string]string{"openshift.io/run-level": "0", "pod-security.kubernetes.io/enforce": "privileged"})
	objects := []*unstructured.Unstructured{home}
	if in.install.Spec.Release.ConfigMap != nil {
		objects = append(objects, in.releaseConfigMap())
	}
	for _, document := range in.documents {
		object := document.Object
		if object.GetKind() == "AntreaInstall" {
			object.SetNamespace(in.install.Namespace)
			object.Object["spec"], _ = release.Convert[map[string]any](in.install.Spec) // It came from JSON.
		}
		repeated := slices.ContainsFunc(objects, func(o *unstructured.Unstructured) bool { return apply.KeyOf(o) == apply.KeyOf(object) })
		if !repeated && !strings.HasSuffix(object.GroupVersionKind().Group, ".openshift.io") {
			objects = append(objects, object)
		}
	}
	if !slices.ContainsFunc(objects, func(o *unstructured.Unstructured) bool {
		return o.GetKind() == "Deployment" && o.GetNamespace() == home.GetName()
	}) {
		return errors.New("give the operator too, with -f: the output of helm template --namespace " + home.GetName())
	}
	slices.SortStableFunc(objects, func(a, b *unstructured.Unstructured) int {
		return cmp.Compare(apply.StageOf(apply.KeyOf(a).GroupKind), apply.StageOf(apply.KeyOf(b).GroupKind))
	})
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	for i, object := range objects {
		var text bytes.Buffer
		path := filepath.Join(dir, fmt.Sprintf("antrea-install-%02d-%s.yaml", i, strings.ToLower(filepath.Base(object.GetKind()))))
		if err := errors.Join(printYAML(&text, object), os.WriteFile(path, bytes.TrimPrefix(text.Bytes(), []byte("---\n")), 0o600)); err != nil {
			return err
		}
		if _, err := fmt.Fprintln(out, path); err != nil {
			return err
		}
	}
	return nil
}
