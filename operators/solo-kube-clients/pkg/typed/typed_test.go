package typed_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sort"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/core"
	soloerrors "github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/errors"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/factory"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/kubernetes"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/memory"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/resources"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/typed"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func inMemory() factory.ResourceClientFactory {
	return &factory.MemoryResourceClientFactory{Cache: memory.NewInMemoryResourceCache()}
}

func TestSortIsStableAndFindNeedsNoOrder(t *testing.T) {
	part := rapid.StringMatching(`[ab]-?`)
	rapid.Check(t, func(t *rapid.T) {
		list := kubernetes.PodList(rapid.SliceOf(rapid.Custom(func(t *rapid.T) *kubernetes.Pod {
			return kubernetes.NewPod(part.Draw(t, "namespace"), part.Draw(t, "name"))
		})).Draw(t, "pods"))
		want := slices.Clone(list)
		sort.SliceStable(want, func(i, j int) bool { return want[i].GetMetadata().Less(want[j].GetMetadata()) })
		namespace, name := part.Draw(t, "namespace"), part.Draw(t, "name")
		present := slices.Contains(list.NamespacesDotNames(), namespace+"."+name)
		for _, l := range []kubernetes.PodList{list, want} {
			pod, err := l.Find(namespace, name)
			if soloerrors.IsNotExist(err) == present || present && (pod.Namespace != namespace || pod.Name != name) {
				t.Fatalf("found %v, %v", pod, err)
			}
		}
		if list.Sort(); !slices.Equal(list, want) {
			t.Fatalf("sorted to %v", list.NamespacesDotNames())
		}
	})
}

func TestListsOfAnyKind(t *testing.T) {
	var empty kubernetes.PodList
	if empty.Clone() != nil || empty.Names() != nil || empty.AsResources() != nil || empty.AsInterfaces() != nil ||
		empty.Sort() != nil {
		t.Error("an empty list gave a slice that is not nil")
	}
	list := typed.List[*Widget]{
		{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "a"}, Spec: map[string]any{"size": "big"}},
	}
	clone := list.Clone()
	if !reflect.DeepEqual(clone, list) ||
		!must(clone.AsResources().Find("ns", "a")).Equal(resources.Clone(list.AsResources()[0])) {
		t.Error("the clone differs")
	}
	clone.Each(func(w *Widget) { w.Spec["size"] = "small" })
	clone.EachResource(
		func(r resources.Resource) { resources.UpdateMetadata(r, func(m *core.Metadata) { m.Name = "b" }) })
	if got := fmt.Sprint(
		list.Names(),
		list[0].Spec,
		clone.AsResources().Names(),
		clone[0].Spec,
	); got != "[a] map[size:big] [b] map[size:small]" {
		t.Errorf("got %s", got)
	}
}

func TestTheWrongKindIsAnError(t *testing.T) {
	pods := must(kubernetes.NewPodClient(t.Context(), inMemory()))
	must(pods.Write(kubernetes.NewPod("ns", "a"), clients.WriteOpts{}))
	_, secretErr := typed.NewClientWithBase[*corev1.Secret](pods.BaseClient()).List("", clients.ListOpts{})
	_, writeErr := pods.BaseClient().Write(kubernetes.NewJob("ns", "b"), clients.WriteOpts{})
	_, shapeErr := typed.NewClient[*unstructured.Unstructured](t.Context(), inMemory(), widgets)
	jobs := kubernetes.NewJobClientWithBase(pods.BaseClient())
	for i, err := range []error{
		secretErr, writeErr, shapeErr, jobs.Delete("ns", "a", clients.DeleteOpts{}),
		kubernetes.NewJobReconciler(jobs, nil).Reconcile("ns", nil, nil, clients.ListOpts{}),
	} {
		if err == nil {
			t.Errorf("call %d succeeded", i)
		}
	}
}

// failing refuses writes and deletions of the names that start with "bad".
type failing struct{ clients.ResourceClient }

var errRefused = errors.New("refused")

func (f failing) Write(r resources.Resource, opts clients.WriteOpts) (resources.Resource, error) {
	if strings.HasPrefix(r.GetMetadata().Name, "bad") {
		return nil, errRefused
	}
	return f.ResourceClient.Write(r, opts)
}

func (f failing) Delete(namespace, name string, opts clients.DeleteOpts) error {
	if strings.HasPrefix(name, "bad") {
		return errRefused
	}
	return f.ResourceClient.Delete(namespace, name, opts)
}

func TestKgw2527OneFailureDoesNotStopTheRest(t *testing.T) {
	pods := must(kubernetes.NewPodClient(t.Context(), inMemory()))
	must(pods.Write(kubernetes.NewPod("ns", "bad-stale"), clients.WriteOpts{}))
	must(pods.Write(kubernetes.NewPod("ns", "stale"), clients.WriteOpts{}))
	reconciler := kubernetes.NewPodReconciler(kubernetes.NewPodClientWithBase(failing{pods.BaseClient()}), nil)
	for _, step := range []struct{ desired, err, left string }{
		{"bad1 good bad2", "reconciling ns.bad1: refused\nreconciling ns.bad2: refused", "bad-stale good stale"},
		{"good", "pruning ns.bad-stale: refused", "bad-stale good"},
	} {
		var desired kubernetes.PodList
		for name := range strings.FieldsSeq(step.desired) {
			desired = append(desired, kubernetes.NewPod("ns", name))
		}
		if err := reconciler.Reconcile("ns", desired, nil, clients.ListOpts{}); !errors.Is(err, errRefused) ||
			err.Error() != step.err {
			t.Errorf("got the error %v", err)
		}
		if left := strings.Join(must(pods.List("ns", clients.ListOpts{})).Names(), " "); left != step.left {
			t.Errorf("left %s", left)
		}
	}
}

func TestDefect05StatusIsNeitherComparedNorWritten(t *testing.T) {
	client := must(kubernetes.NewDeploymentClient(t.Context(), inMemory()))
	desired, live := kubernetes.NewDeployment("ns", "a"), kubernetes.NewDeployment("ns", "a")
	live.Generation, live.Status.Replicas = 3, 2
	live = must(client.Write(live, clients.WriteOpts{}))
	for _, paused := range []bool{false, true} {
		desired.Spec.Paused = paused
		must(
			0,
			kubernetes.NewDeploymentReconciler(client, nil).
				Reconcile("ns", kubernetes.DeploymentList{desired}, nil, clients.ListOpts{}),
		)
		got := must(client.Read("ns", "a", clients.ReadOpts{}))
		if written := got.ResourceVersion != live.ResourceVersion; written != paused || got.Status.Replicas != 2 {
			t.Errorf("paused %t: written %t, status %+v", paused, written, got.Status)
		}
	}
}

func TestDefect12SortAndFindCopyNoMetadata(t *testing.T) {
	var list kubernetes.PodList
	for i := range 1000 {
		pod := kubernetes.NewPod("ns", fmt.Sprint(i))
		pod.Labels = map[string]string{"a": "b"}
		list = append(list, pod)
	}
	if allocations := testing.AllocsPerRun(3, func() { must(list.Sort().Find("ns", "500")) }); allocations > 10 {
		t.Errorf("%v allocations", allocations)
	}
}
