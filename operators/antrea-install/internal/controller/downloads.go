package controller

import (
	"context"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/microoperators/microoperators/common/reconcile"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

// ReasonDownloading is that of a spec whose manifest has not arrived yet.
const ReasonDownloading = "Downloading"

// downloads fetches the last release that was asked for, in the background: a host that does not answer must not hold up a repair.
type downloads struct {
	lifetime context.Context
	// period is the longest pause between tries.
	period time.Duration
	wake   func()

	mu      sync.Mutex
	current *download
}

type download struct {
	spec    v1.Release
	running bool
	content []byte
	err     error
	pause   time.Duration
	retry   time.Time
}

func newDownloads(lifetime context.Context, period time.Duration) *downloads {
	return &downloads{lifetime: lifetime, period: period}
}

// source also starts the first pass, which may have to report that there is no AntreaInstall.
func (d *downloads) source(key client.ObjectKey) source.Source {
	return source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
		d.wake = func() { queue.Add(ctrl.Request{NamespacedName: key}) }
		d.wake()
		return nil
	})
}

// get returns the manifest, or the last failure, or a wait.
func (d *downloads) get(spec v1.Release) ([]byte, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.current == nil || d.current.spec != spec {
		d.current = &download{spec: spec, err: reconcile.Wait(d.period, ReasonDownloading, "downloading Antrea %s", spec.Version)}
	}
	it := d.current
	if it.err != nil && !it.running && !time.Now().Before(it.retry) {
		it.running = true
		go d.fetch(it)
	}
	return it.content, it.err
}

func (d *downloads) fetch(it *download) {
	content, err := release.Download(d.lifetime, it.spec)
	d.mu.Lock()
	defer d.mu.Unlock()
	if it.running, it.content, it.err = false, content, err; err != nil {
		it.pause = min(max(2*it.pause, time.Second), d.period)
		it.retry = time.Now().Add(it.pause)
		time.AfterFunc(it.pause, d.wake)
	}
	d.wake()
}
