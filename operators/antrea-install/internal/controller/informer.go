package controller

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
)

// newConsistentInformer returns an informer whose first list shows every write that came before it.
// Where the API server cannot stream lists, client-go would accept one of any age. After a restart, such a list could
// show agents that the operator has already deleted.
func newConsistentInformer(
	source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers,
) toolscache.SharedIndexInformer {
	inner := toolscache.ToListerWatcherWithContext(source)
	consistent := &toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			if options.ResourceVersion == "0" {
				options.ResourceVersion = ""
			}
			return inner.ListWithContext(ctx, options)
		},
		WatchFuncWithContext: inner.WatchWithContext,
	}
	return toolscache.NewSharedIndexInformer(consistent, kind, resync, indexers)
}
