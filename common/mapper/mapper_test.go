package mapper_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/event"

	"github.com/microoperators/microoperators/common/mapper"
)

type builderIndexer struct{ *fake.ClientBuilder }

func (b builderIndexer) IndexField(
	_ context.Context,
	object client.Object,
	field string,
	values client.IndexerFunc,
) error {
	b.WithIndex(object, field, values)
	return nil
}

func TestMappers(t *testing.T) {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "shop",
			Name:      "web-0",
			Labels:    map[string]string{"service": "web", "gone": "missing", "blank": ""},
			OwnerReferences: []metav1.OwnerReference{
				{APIVersion: "apps/v1", Kind: "StatefulSet", Name: "web"},
				{APIVersion: "apps/v1beta2", Kind: "StatefulSet", Name: "old"},
				{APIVersion: "apps.kruise.io/v1", Kind: "StatefulSet", Name: "lookalike"},
			},
		},
		Spec: corev1.PodSpec{NodeName: "node-1"},
	}
	byNode := mapper.Index[corev1.Pod, *corev1.Pod]{
		Name:    "node",
		NewList: func() client.ObjectList { return &corev1.PodList{} },
		Values:  func(p *corev1.Pod) []string { return []string{p.Spec.NodeName} },
	}
	builder := fake.NewClientBuilder().WithObjects(pod,
		&corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: "bank", Name: "neighbour"},
			Spec:       corev1.PodSpec{NodeName: "node-1"},
		},
		&corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "elsewhere"},
			Spec:       corev1.PodSpec{NodeName: "node-2"},
		},
		&corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", Labels: map[string]string{"team": "checkout"}},
		})
	if err := byNode.Register(t.Context(), builderIndexer{builder}); err != nil {
		t.Fatal(err)
	}
	reader := builder.Build()
	byLabel := mapper.ByLabel[*corev1.Pod]
	team := mapper.ByLabel[*corev1.Service]("team")
	statefulSet := schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
	nodeName := func(p *corev1.Pod) string { return p.Spec.NodeName }
	nodeKey := func(p *corev1.Pod) client.ObjectKey { return client.ObjectKey{Name: p.Spec.NodeName} }

	for name, test := range map[string]struct {
		mapper mapper.Mapper[*corev1.Pod]
		want   string
	}{
		"self":                      {mapper.Self[*corev1.Pod](), "[shop/web-0]"},
		"label":                     {byLabel("service"), "[shop/web]"},
		"absent label":              {byLabel("other"), "[]"},
		"empty label":               {byLabel("blank"), "[]"},
		"owner of that group only":  {mapper.ByOwner[*corev1.Pod](statefulSet), "[shop/web shop/old]"},
		"reference":                 {mapper.ByReference(nodeKey), "[/node-1]"},
		"index":                     {mapper.ByIndex(reader, byNode, nodeName), "[bank/neighbour shop/web-0]"},
		"chain":                     {mapper.Chain(reader, byLabel("service"), team), "[shop/checkout]"},
		"chain with a missing link": {mapper.Chain(reader, byLabel("gone"), mapper.Self[*corev1.Service]()), "[]"},
	} {
		if got := fmt.Sprint(test.mapper.Requests(t.Context(), pod)); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestChainDoesNotTakeAFailedReadForAMissingObject(t *testing.T) {
	broken := errors.New("broken")
	reader := fake.NewClientBuilder().WithInterceptorFuncs(interceptor.Funcs{
		Get: func(context.Context, client.WithWatch, client.ObjectKey, client.Object, ...client.GetOption) error {
			return broken
		},
	}).Build()
	chain := mapper.Chain(reader, mapper.Self[*corev1.Pod](), mapper.Self[*corev1.Service]())
	if _, err := chain(t.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "web"}}); !errors.Is(err, broken) {
		t.Errorf("got %v, want the reader's error", err)
	}
}

func TestChanged(t *testing.T) {
	service := func(uid types.UID, version string, selector map[string]string) *corev1.Service {
		return &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{UID: uid, ResourceVersion: version},
			Spec:       corev1.ServiceSpec{Selector: selector},
		}
	}
	changed := mapper.Changed(func(s *corev1.Service) corev1.ServiceSpec { return s.Spec })
	old := service("a", "1", nil)
	for name, test := range map[string]struct {
		updated *corev1.Service
		want    bool
	}{
		"another part changes": {service("a", "2", nil), false},
		"nil becomes empty":    {service("a", "2", map[string]string{}), false},
		"the part changes":     {service("a", "2", map[string]string{"app": "web"}), true},
		"recreated":            {service("b", "2", nil), true},
	} {
		if got := changed.Update(
			event.TypedUpdateEvent[*corev1.Service]{ObjectOld: old, ObjectNew: test.updated},
		); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
	if !changed.Create(event.TypedCreateEvent[*corev1.Service]{Object: old}) ||
		!changed.Delete(event.TypedDeleteEvent[*corev1.Service]{Object: old}) {
		t.Error("creations and deletions must pass")
	}
}

func TestEditedLeavesOutOnlyTheStatus(t *testing.T) {
	passes := func(updated corev1.Pod) bool {
		update := event.TypedUpdateEvent[*corev1.Pod]{ObjectOld: &corev1.Pod{}, ObjectNew: &updated}
		return mapper.Edited[*corev1.Pod]().Update(update)
	}
	for _, edit := range []metav1.ObjectMeta{
		{Generation: 2}, {Labels: map[string]string{"a": "b"}}, {Annotations: map[string]string{"a": "b"}},
		{OwnerReferences: []metav1.OwnerReference{{Name: "a"}}},
		{Finalizers: []string{"a"}}, {DeletionTimestamp: new(metav1.Now())},
	} {
		if !passes(corev1.Pod{ObjectMeta: edit}) {
			t.Errorf("%+v did not pass", edit)
		}
	}
	if passes(
		corev1.Pod{ObjectMeta: metav1.ObjectMeta{ResourceVersion: "2"}, Status: corev1.PodStatus{Phase: corev1.PodRunning}},
	) {
		t.Error("a change of status passed")
	}
}
