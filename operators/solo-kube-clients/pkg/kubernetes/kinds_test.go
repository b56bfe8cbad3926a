package kubernetes_test

import (
	"reflect"
	"testing"

	"google.golang.org/protobuf/types/known/wrapperspb"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/core"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/factory"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/kubernetes"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/resources"
)

func TestEachKind(t *testing.T) {
	for name, kind := range kinds {
		t.Run(name, func(t *testing.T) {
			r := kind.new("", "a")
			if got, want := r.GroupVersionKind().
				String(),
				"kubernetes.solo.io/kubernetes, Kind="+name; got != want ||
				kind.gvk.String() != want {
				t.Errorf("the GVK is %s", got)
			}
			namespace := "default"
			if name == "KubeNamespace" || name == "CustomResourceDefinition" {
				namespace = ""
			}
			if got := r.GetMetadata().Ref().Key(); got != namespace+".a" {
				t.Errorf("the key is %s", got)
			}
			r.(metav1.Object).SetLabels(map[string]string{"a": "b"})
			clone := r.Clone()
			if !r.Equal(clone) || r.Equal(kind.empty()) || r.Equal(nil) || r.Equal((*kubernetes.Pod)(nil)) ||
				r.MustHash() == kind.empty().MustHash() {
				t.Error("Equal or MustHash is wrong")
			}
			if clone.(metav1.Object).GetLabels()["a"] = "c"; r.Equal(clone) {
				t.Error("the clone shares its labels")
			}

			base, err := kind.newClient(t.Context(), &factory.FileResourceClientFactory{RootDir: t.TempDir()})
			if err != nil {
				t.Fatal(err)
			}
			if _, err := base.Write(r, clients.WriteOpts{}); err != nil {
				t.Fatal(err)
			}
			stored, err := base.Read("", "a", clients.ReadOpts{})
			if err != nil || stored.(resource).MustHash() != r.MustHash() || base.Kind() != resources.Kind(r) {
				t.Errorf("%s read back as %v, %v", base.Kind(), stored, err)
			}
		})
	}
}

func TestDefect06SetMetadataKeepsTheRest(t *testing.T) {
	pod := kubernetes.NewPod("ns", "a")
	pod.Finalizers, pod.UID = []string{"example.com/a"}, "1"
	meta := &core.Metadata{
		Namespace:       "other",
		Name:            "b",
		ResourceVersion: "2",
		Generation:      3,
		Labels:          map[string]string{"a": "b"},
		Annotations:     map[string]string{"c": "d"},
		OwnerReferences: []*core.Metadata_OwnerReference{
			{ApiVersion: "v1", Kind: "Service", Name: "s", Uid: "4", Controller: wrapperspb.Bool(true)},
		},
	}
	pod.SetMetadata(meta)
	pod.GetMetadata().Labels["a"] = "scribble"
	if !reflect.DeepEqual(pod.GetMetadata(), meta) || pod.UID != "1" || len(pod.Finalizers) != 1 {
		t.Errorf("got %+v", pod.ObjectMeta)
	}
}
