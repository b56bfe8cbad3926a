package antreainstall

import (
	"context"
	"sync"
	"time"

	"github.com/microoperators/microoperators/common/backoff"
	"github.com/microoperators/microoperators/common/controller"
	"github.com/microoperators/microoperators/common/reconcile"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

// ReasonDownloading is the reason for a spec whose manifest has not arrived yet.
const ReasonDownloading = "Downloading"

// downloader fetches the manifest that was last asked for.
// It works in the background, so that a host which does not answer cannot hold up a repair.
type downloader struct {
	// lifetime ends the downloads.
	lifetime context.Context
	options  Options
	trigger  *controller.Trigger

	mu      sync.Mutex
	current *download
}

type download struct {
	spec      v1.Release
	isRunning bool
	isDone    bool
	content   []byte
	failures  backoff.Attempts
}

func newDownloader(lifetime context.Context, options Options, trigger *controller.Trigger) *downloader {
	return &downloader{lifetime: lifetime, options: options, trigger: trigger}
}

// get returns the manifest, or the last attempt's error, or a wait. It starts an attempt if one is due.
func (d *downloader) get(spec v1.Release) ([]byte, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.current == nil || d.current.spec != spec {
		d.current = &download{spec: spec}
	}
	current := d.current
	if current.isDone {
		return current.content, nil
	}
	untilRetry := time.Until(current.failures.RetryAt)
	if untilRetry > 0 {
		return nil, reconcile.RetryAfter(untilRetry, current.failures.Err)
	}
	if !current.isRunning {
		current.isRunning = true
		go d.fetch(current)
	}
	if current.failures.Err != nil {
		return nil, current.failures.Err
	}
	return nil, reconcile.Wait(d.options.Period, ReasonDownloading, "downloading Antrea %s", spec.Version)
}

func (d *downloader) fetch(attempt *download) {
	content, err := release.Download(d.lifetime, d.options.Transport, attempt.spec)

	d.mu.Lock()
	defer d.mu.Unlock()
	attempt.isRunning = false
	if err == nil {
		attempt.isDone, attempt.content = true, content
	} else {
		attempt.failures.Record(backoff.Policy{Initial: time.Second, Max: d.options.Period}, err)
	}
	d.trigger.Add(d.options.Key)
}
