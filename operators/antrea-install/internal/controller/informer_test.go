package controller

import (
	"context"
	"testing"
	"testing/synctest"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

func TestNewCacheDoesNotShowADeletedAgent(t *testing.T) {
	// This API server cannot stream lists, and its own cache is behind.
	server := &toolscache.ListWatch{
		ListWithContextFunc: func(_ context.Context, options metav1.ListOptions) (runtime.Object, error) {
			pod := corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "new"}}
			if options.ResourceVersion == "0" {
				pod.Name = "deleted"
			}
			return &corev1.PodList{Items: []corev1.Pod{pod}}, nil
		},
		WatchFuncWithContext: func(_ context.Context, options metav1.ListOptions) (watch.Interface, error) {
			if options.SendInitialEvents != nil {
				return nil, apierrors.NewBadRequest("sendInitialEvents is forbidden")
			}
			return watch.NewFake(), nil
		},
	}
	options := manager.Options{Cache: cache.Options{
		ByObject: map[client.Object]cache.ByObject{}, NewInformer: toolscache.NewSharedIndexInformer,
	}}
	NarrowCache(&options)
	synctest.Test(t, func(t *testing.T) {
		informer := options.Cache.NewInformer(server, &corev1.Pod{}, 0, nil)
		go informer.RunWithContext(t.Context())
		NewWithT(t).Eventually(informer.GetStore().ListKeys).Should(ConsistOf("new"))
	})
}
