package typed_test

import (
	"encoding/json"
	"hash/fnv"
	"reflect"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/external"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/kubernetes"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/typed"
)

func samplePod() *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "a", Labels: map[string]string{"a": "1", "b": "2"}},
		Spec: corev1.PodSpec{
			Containers: []corev1.Container{
				{
					Args:      []string{"a", "b"},
					Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{"cpu": resource.MustParse("100m")}},
					LivenessProbe: &corev1.Probe{
						ProbeHandler: corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(80)}},
					},
				},
			},
			Volumes: []corev1.Volume{
				{
					VolumeSource: corev1.VolumeSource{
						EmptyDir: &corev1.EmptyDirVolumeSource{SizeLimit: resource.NewQuantity(1024, resource.BinarySI)},
					},
				},
			},
		},
	}
}

func TestDefect04HashSeesEveryEdit(t *testing.T) {
	seen := map[uint64]string{}
	for name, edit := range map[string]func(*corev1.Pod){
		"nothing": func(*corev1.Pod) {},
		"quantity": func(p *corev1.Pod) {
			p.Spec.Containers[0].Resources.Limits["cpu"] = resource.MustParse("900m")
		},
		"scale of a quantity": func(p *corev1.Pod) {
			p.Spec.Containers[0].Resources.Limits["cpu"] = resource.MustParse("100")
		},
		"one time":          func(p *corev1.Pod) { p.Status.StartTime = &metav1.Time{Time: time.Unix(1, 0)} },
		"another time":      func(p *corev1.Pod) { p.Status.StartTime = &metav1.Time{Time: time.Unix(2, 0)} },
		"UID":               func(p *corev1.Pod) { p.UID = "1" },
		"finalizer":         func(p *corev1.Pod) { p.Finalizers = []string{"a"} },
		"deletionTimestamp": func(p *corev1.Pod) { p.DeletionTimestamp = &metav1.Time{} },
		"pointer to 0":      func(p *corev1.Pod) { p.Spec.TerminationGracePeriodSeconds = new(int64(0)) },
		"pointer to false":  func(p *corev1.Pod) { p.Spec.EnableServiceLinks = new(false) },
		"pointer to true":   func(p *corev1.Pod) { p.Spec.EnableServiceLinks = new(true) },
		"swapped values":    func(p *corev1.Pod) { p.Labels = map[string]string{"a": "2", "b": "1"} },
		"moved map":         func(p *corev1.Pod) { p.Labels, p.Annotations = nil, p.Labels },
		"order":             func(p *corev1.Pod) { p.Spec.Containers[0].Args = []string{"b", "a"} },
		"boundary":          func(p *corev1.Pod) { p.Spec.Containers[0].Args = []string{"ab", ""} },
		"port as text": func(p *corev1.Pod) {
			p.Spec.Containers[0].LivenessProbe.TCPSocket.Port = intstr.FromString("80")
		},
		"name": func(p *corev1.Pod) { p.Name = "b" },
	} {
		pod := samplePod()
		edit(pod)
		sum := must(typed.Hash(pod, nil))
		if other, taken := seen[sum]; taken {
			t.Errorf("%q and %q hash alike", name, other)
		}
		seen[sum] = name
	}
}

func TestHashIgnoresWhatIsNotContent(t *testing.T) {
	pod, same := samplePod(), samplePod()
	same.ResourceVersion, same.Kind, same.ManagedFields = "7", "Pod", []metav1.ManagedFieldsEntry{{Manager: "a"}}
	same.Annotations, same.Spec.InitContainers = map[string]string{}, []corev1.Container{}
	same.Spec.Containers[0].Resources.Limits["cpu"] = resource.MustParse("0.1")
	if must(typed.Hash(pod, nil)) != (&kubernetes.Pod{Pod: external.Pod(*same)}).MustHash() {
		t.Error("the hashes differ")
	}
	if !reflect.DeepEqual(pod, samplePod()) {
		t.Error("hashing changed the Pod")
	}
}

func TestHashReachesIntoSchemasAndLooseFields(t *testing.T) {
	seen := map[uint64]bool{}
	documents := []string{
		`{"default":1}`,
		`{"default":2}`,
		`{"maximum":0.5}`,
		`{"not":{"not":{"type":"a"}}}`,
		`{"not":{"not":{"type":"b"}}}`,
		`{"items":{"type":"a"}}`,
	}
	for _, document := range documents {
		crd, w := &apiextensionsv1.CustomResourceDefinition{}, &Widget{}
		must(
			0,
			json.Unmarshal([]byte(`{"spec":{"versions":[{"schema":{"openAPIV3Schema":{"properties":{"a":`+document+`}}}}]}}`),
				crd),
		)
		must(0, json.Unmarshal([]byte(document), &w.Spec))
		seen[must(typed.Hash(crd, nil))], seen[must(typed.Hash(w, nil))] = true, true
	}
	if len(seen) != 2*len(documents) {
		t.Errorf("%d hashes for %d objects", len(seen), 2*len(documents))
	}
}

func TestHashChains(t *testing.T) {
	a, b := kubernetes.NewPod("ns", "a"), kubernetes.NewService("ns", "a")
	hasher := fnv.New64()
	first, second := must(a.Hash(hasher)), must(b.Hash(hasher))
	if first != a.MustHash() || second == b.MustHash() || first == b.MustHash() {
		t.Errorf("chained: %x, %x; alone: %x, %x", first, second, a.MustHash(), b.MustHash())
	}
	if _, err := typed.Hash(&unstructured.Unstructured{}, nil); err == nil {
		t.Error("hashed a type without ObjectMeta")
	}
}
