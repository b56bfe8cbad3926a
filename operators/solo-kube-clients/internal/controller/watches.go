package controller

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/applyset"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/cluster"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/input"
)

const filePoll = 500 * time.Millisecond

// watches only say that something has changed. A pass reads for itself, so it never acts on a stale view.
type watches struct {
	client metadata.Interface
	set    applyset.Set
	// lifetime is set by followSource.
	lifetime context.Context
	stops    map[cluster.Place]context.CancelFunc

	inputChanged, memberChanged signal
}

type signal chan struct{}

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

func (s signal) lower() {
	select {
	case <-s:
	default:
	}
}

func newWatches(config *rest.Config, set applyset.Set) (*watches, error) {
	client, err := metadata.NewForConfig(config)
	return &watches{client: client, set: set, stops: map[cluster.Place]context.CancelFunc{}, inputChanged: make(signal, 1), memberChanged: make(signal, 1)}, err
}

// await returns when the next pass is due: as soon as the input changes, and otherwise after hold and then a member's
// change or next.
func (w *watches) await(ctx context.Context, hold, next time.Duration) {
	sleep := func(duration time.Duration, input, member signal) (undisturbed bool) {
		select {
		case <-time.After(duration):
			return true
		case <-ctx.Done():
		case <-input:
		case <-member:
		}
		return false
	}
	if sleep(hold, w.inputChanged, nil) {
		sleep(next, w.inputChanged, w.memberChanged)
	}
	sleep(gather, nil, nil)
	w.inputChanged.lower()
	w.memberChanged.lower()
}

// followSource also watches the ConfigMaps that were sources, the status, and the parent if that is a ConfigMap.
func (w *watches) followSource(ctx context.Context, source Source, wasSource func(name string) bool) {
	w.lifetime = ctx
	status := statusName(w.set)
	configMaps := cluster.Place{Resource: corev1.SchemeGroupVersion.WithResource("configmaps"), Namespace: w.set.Namespace}
	w.watch(ctx, configMaps, "", func(before, after *metav1.PartialObjectMetadata) {
		sourceChanged := source.includes(before) || source.includes(after) || wasSource(before.Name)
		statusChanged := before.Name == status &&
			(after.Labels[statusLabel] == "" || reconcile.Paused(before) != reconcile.Paused(after))
		if sourceChanged || statusChanged {
			w.inputChanged.raise()
		}
		if before.Name == w.set.Name && before.Labels[applyset.IDLabel] != after.Labels[applyset.IDLabel] {
			w.memberChanged.raise()
		}
	})
	if len(source.Paths) == 0 {
		return
	}
	// Notifications from the file system do not follow the links that a kubelet or git-sync turns.
	last, _ := input.List(source.Paths, source.Recursive)
	go wait.UntilWithContext(ctx, func(context.Context) {
		if now, _ := input.List(source.Paths, source.Recursive); !slices.Equal(now.Files, last.Files) {
			last = now
			w.inputChanged.raise()
		}
	}, filePoll)
}

// followMembers watches those places and no others.
func (w *watches) followMembers(places []cluster.Place) {
	for place, stop := range w.stops {
		if !slices.Contains(places, place) {
			stop()
			delete(w.stops, place)
		}
	}
	for _, place := range places {
		if w.stops[place] == nil {
			var ctx context.Context
			ctx, w.stops[place] = context.WithCancel(w.lifetime)
			w.watch(ctx, place, applyset.PartOfLabel+"="+w.set.ID(), func(_, _ *metav1.PartialObjectMetadata) { w.memberChanged.raise() })
		}
	}
}

// watch gives changed an empty object for one that does not exist. It raises memberChanged once it has begun, for what
// happened before.
func (w *watches) watch(
	ctx context.Context, place cluster.Place, selector string, changed func(before, after *metav1.PartialObjectMetadata),
) {
	informer := metadatainformer.NewFilteredMetadataInformer(w.client, place.Resource, place.Namespace, 0, nil, func(o *metav1.ListOptions) { o.LabelSelector = selector }).Informer()
	typed := func(object any) *metav1.PartialObjectMetadata {
		if tombstone, ok := object.(cache.DeletedFinalStateUnknown); ok {
			object = tombstone.Obj
		}
		if known, ok := object.(*metav1.PartialObjectMetadata); ok {
			return known
		}
		return &metav1.PartialObjectMetadata{}
	}
	// It fails only on an informer that has stopped.
	_, _ = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { changed(typed(nil), typed(object)) },
		UpdateFunc: func(before, after any) { changed(typed(before), typed(after)) },
		DeleteFunc: func(object any) { changed(typed(object), typed(nil)) },
	})
	go informer.RunWithContext(ctx)
	go func() {
		if cache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
			w.memberChanged.raise()
		}
	}()
}
