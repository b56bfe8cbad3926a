// Package inprocess runs an operator's controllers in a test's own process, with no server and no real waiting.
//
// A [Cluster] puts the Kubernetes HTTP API in front of controller-runtime's fake client, so the controllers run with
// their real manager, caches, selectors and watches. [Transport] connects a cloud SDK to a simulator's handler.
// [Test] runs it all under testing/synctest, where the clock jumps ahead whenever every goroutine is blocked.
//
// A Cluster has UIDs, generations, finalizers, status subresources, patches, server-side apply, dry runs, and the
// defaults, pruning and deletion of CRDs. It has no validation, CEL, RBAC, defaults for built-in kinds, garbage
// collector or other controllers, and it treats every list in a custom resource as atomic.
// Test what depends on those against the lab's real API server.
//
// The clock stands still while a goroutine waits for a sync.Mutex. Code that holds one while it sleeps hangs a test.
package inprocess

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	"github.com/onsi/gomega"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

func init() {
	// Each manager has a log of its own.
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	// One of the default handlers compares the fake clock with the real one, and would sleep for decades.
	utilruntime.ErrorHandlers = nil
}

// Test runs a test on a fake clock. Eventually waits for up to 90 seconds of that clock.
// The test fails if it leaves a goroutine behind.
func Test(t *testing.T, test func(t *testing.T, g *gomega.WithT)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		// This runs after every other clean-up. It lets the goroutines that only wait for a timer end.
		t.Cleanup(func() { time.Sleep(time.Hour) })
		g := gomega.NewWithT(t)
		g.SetDefaultEventuallyTimeout(90 * time.Second)
		g.SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
		g.SetDefaultConsistentlyPollingInterval(100 * time.Millisecond)
		test(t, g)
	})
}

// Advance moves the fake clock on, and returns once everything that became due has been done.
func Advance(duration time.Duration) {
	time.Sleep(duration)
	synctest.Wait()
}
