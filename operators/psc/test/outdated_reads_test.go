package test

import (
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	compute "google.golang.org/api/compute/v1"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/e2e/inprocess"
	"github.com/microoperators/microoperators/e2e/psc"
	. "github.com/microoperators/microoperators/e2e/psc/psctest"
)

// Without polling, psc's cached list never shows a consumer who connects later.
func TestAConsumerWhoConnectedAfterTheLastList(t *testing.T) {
	run(t, "stops a recreation", func(h *harness) {
		h.producer.restart(withoutPolling)
		a := h.Published()
		Must(h.Admin.Connect(psc.Consumer, "late", a.URL()))
		before := a.InCloud()
		a.Edit("domainNames: [p.example.com.]")
		a.Await(BeStalled("RecreationRequired"))
		h.Expect(a.InCloud()).To(Equal(before))
	})

	run(t, "stays connected through an adoption", func(h *harness) {
		h.producer.restart(withoutPolling)
		a := h.Published("deletionPolicy: Retain")
		url := a.URL()
		a.DeleteAndWait()
		connection := Must(h.Admin.Connect(psc.Consumer, "late", url))
		a.Create(Manual)
		a.Await(BeStalled("UnlistedConsumers", connection))
		h.Expect(a.InCloud()).To(HaveConnection(connection, "ACCEPTED"))
	})
}

func TestAPauseThatTheCacheDidNotShow(t *testing.T) {
	// pauseAtLiveRead pauses the object after its reconcile has begun, when psc first asks the API server for it.
	pauseAtLiveRead := func(o *operator, resource string, patch func(string)) {
		pause := sync.OnceFunc(func() {
			patch(`metadata: {annotations: {` + reconcile.PauseAnnotation + `: "true"}}`)
		})
		o.cluster.Intercept(func(request inprocess.Request) error {
			if request.User == psc.Name && request.Verb == "get" && request.Resource == resource {
				pause()
			}
			return nil
		})
	}
	bePaused := ContainElement(HaveField("Type", "Paused"))

	run(t, "stops the creation of an attachment", func(h *harness) {
		a := h.NewAttachment()
		pauseAtLiveRead(h.producer, "serviceattachments", a.Patch)
		a.Create()
		a.Await(bePaused)
		h.Expect(h.CloudWrites(h.Producer)).To(BeZero())
	})

	run(t, "stops the creation of an endpoint", func(h *harness) {
		e := h.NewEndpoint()
		pauseAtLiveRead(h.consumer, "privateendpoints", e.Patch)
		e.Create(h.CreateCloudAttachment(&compute.ServiceAttachment{}))
		e.Await(bePaused)
		h.Expect(h.CloudWrites(h.Consumer)).To(BeZero())
	})
}
