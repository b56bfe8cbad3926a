package test

import (
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/antreainstall/antreatest"
	"github.com/microoperators/microoperators/e2e/inprocess"
)

// releaseHost serves the stand-in at https://releases.invalid/antrea.yml, in memory.
type releaseHost struct {
	hangs, isDown atomic.Bool
	requests      atomic.Int32
}

func (h *releaseHost) RoundTrip(request *http.Request) (*http.Response, error) {
	h.requests.Add(1)
	if h.isDown.Load() {
		return nil, syscall.ECONNREFUSED
	}
	return inprocess.Transport(h).RoundTrip(request)
}

func (h *releaseHost) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case h.hangs.Load():
		<-r.Context().Done()
	case r.URL.Path == "/antrea.yml":
		_, _ = io.WriteString(w, standIn)
	default:
		http.NotFound(w, r)
	}
}

// fromURL returns the spec's field for a path on the releaseHost, with the checksum of content.
func fromURL(version, path, content string) string {
	return fmt.Sprintf("release: {version: %s, url: %q, sha256: %s, configMap: null}",
		version, "https://releases.invalid"+path, antreatest.SHA256(content))
}

func TestUnusableReleaseIsRefusedAndNeverHoldsUpARepair(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		host := &releaseHost{}
		env := newEnvironment(t, g, options{downloads: host})
		env.Create(fromURL("2.7.0", "/antrea.yml", standIn))
		env.Await(ready())
		env.ExpectRefusal(fromURL("2.7.1", "/antrea.yml", "other"), "ChecksumMismatch", antreatest.SHA256(standIn))
		env.ExpectRefusal(fromURL("2.7.1", "/gone?token=secret", "other"), "ReleaseUnavailable", "/gone: 404")
		host.isDown.Store(true)
		env.ExpectRefusal(fromURL("2.7.1", "/", "other"), "ReleaseUnavailable", "connection refused")
		host.isDown.Store(false)
		env.ExpectRefusal("release: {url: null, sha256: null, configMap: {name: absent}}", "ReleaseUnavailable",
			"no ConfigMap absent")
		env.ExpectRefusal(env.Release("2.7.1", "{apiVersion: v1, kind: Pod, metadata: {name: a}}"), "InvalidRelease", "Pod a")

		// A restart needs no download, and a download that hangs does not stop a repair.
		host.hangs.Store(true)
		env.restart()
		env.AwaitReconcile()
		env.Await(ready())
		env.Edit(fromURL("2.7.1", "/antrea.yml", "other"))
		env.Await(available(), have("Ready", "False", "Downloading"))
		env.Delete(antreatest.Role())
		g.Eventually(env.Read).WithArguments(antreatest.Role()).Should(HaveField("Rules", HaveLen(1)))
		g.Expect(env.Conditions()).To(have("Ready", "False", "Downloading"))
	})
}

func TestFailedDownloadIsRetriedWithBackoff(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		host := &releaseHost{}
		host.isDown.Store(true)
		env := newEnvironment(t, g, options{downloads: host})
		env.Create(fromURL("2.7.0", "/antrea.yml?token=secret", standIn))
		env.Await(degraded("ReleaseUnavailable"))
		g.Expect(env.Conditions()).NotTo(ContainElement(HaveField("Message", ContainSubstring("secret"))))
		for range 5 {
			env.AwaitReconcile()
			inprocess.Advance(4 * time.Second)
		}
		// The delays of 1, 2, 4 and 8 seconds have passed, and that of 16 has not, whatever the jitter.
		g.Expect(host.requests.Load()).To(BeEquivalentTo(5))

		host.isDown.Store(false)
		env.Await(ready())
		g.Expect(host.requests.Load()).To(BeEquivalentTo(6))
	})
}
