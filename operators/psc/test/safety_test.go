package test

import (
	"errors"
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
	compute "google.golang.org/api/compute/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/microoperators/microoperators/e2e/inprocess"
	"github.com/microoperators/microoperators/e2e/psc"
	. "github.com/microoperators/microoperators/e2e/psc/psctest"
	"github.com/microoperators/microoperators/e2e/sim/gce"
	"github.com/microoperators/microoperators/operators/psc/internal/controller"
	"github.com/microoperators/microoperators/operators/psc/internal/crd"
)

// dropStatusField makes the cluster prune a field, as the CRD of an older release would.
func (o *operator) dropStatusField(name string) {
	o.cluster.Admit(func(_, after *unstructured.Unstructured) error {
		unstructured.RemoveNestedField(after.Object, "status", name)
		return nil
	})
}

func TestProgressIsStoredBeforeTheCloudIsWritten(t *testing.T) {
	run(t, "an adoption stops if the CRD drops the record of consumers", func(h *harness) {
		a := h.Published("deletionPolicy: Retain")
		a.Connect(psc.Consumer)
		a.DeleteAndWait()
		before := a.InCloud()
		h.producer.dropStatusField("consumersRecordedFor")
		a.Create(Manual)
		a.Await(BeStalled("OutdatedCRD", "ServiceAttachment"))
		h.AwaitPolls(h.Producer, 3)
		h.Expect(a.InCloud()).To(Equal(before))
	})

	run(t, "an adoption records nothing while it cannot read the attachment afresh", func(h *harness) {
		a := h.Published("deletionPolicy: Retain")
		connection := a.Connect(psc.Consumer)
		a.DeleteAndWait()
		before := a.InCloud()
		h.Inject(h.Producer, gce.Fault{Method: "serviceAttachments.get", Code: http.StatusServiceUnavailable})
		a.Create(Manual)
		h.Expect(a.Await(BeWaiting("CloudUnavailable")).Status.ConsumersRecordedFor).To(BeEmpty())
		h.AwaitPolls(h.Producer, 3)
		h.Expect(a.InCloud()).To(Equal(before))
		h.Inject(h.Producer)
		a.Await(BeStalled("UnlistedConsumers", connection))
	})

	run(t, "a replacement stops if the CRD drops the previous settings", func(h *harness) {
		e := h.Connected()
		before := e.InCloud()
		h.consumer.dropStatusField("replacement")
		e.Edit("serviceAttachment: " + h.CreateCloudAttachment(&compute.ServiceAttachment{}))
		e.Await(BeStalled("OutdatedCRD", "PrivateEndpoint"))
		h.AwaitPolls(h.Consumer, 3)
		h.Expect(e.InCloud()).To(Equal(before))
	})

	run(t, "nothing is created until the finalizer is stored", func(h *harness) {
		allow := h.producer.cluster.Intercept(func(request inprocess.Request) error {
			if request.User == psc.Name && request.Verb == "patch" && request.Resource == "serviceattachments" {
				return apierrors.NewServiceUnavailable("try later")
			}
			return nil
		})
		a := h.NewAttachment()
		a.Create()
		a.Await(BeWaiting("Failed", "adding finalizer"))
		h.Expect(h.CloudWrites(h.Producer)).To(BeZero())
		allow()
		a.Await(BeReady())
	})
}

func TestEndpointService(t *testing.T) {
	run(t, "is reported if the API server refuses it, and the endpoint still connects", func(h *harness) {
		allow := h.consumer.cluster.Intercept(func(request inprocess.Request) error {
			if request.Verb == "create" && request.Resource == "services" {
				return apierrors.NewForbidden(schema.GroupResource{Resource: "services"}, "", errors.New("over quota"))
			}
			return nil
		})
		e := h.NewEndpoint()
		e.Create(h.CreateCloudAttachment(&compute.ServiceAttachment{}), WithService)
		h.Eventually(e.Get).Should(HaveField("Status.ConnectionStatus", BeEquivalentTo("ACCEPTED")))
		e.Await(BeStalled("ServiceRefused", "over quota"))
		allow()
		e.Await(BeReady())
		h.Expect(e.Backends()).To(ConsistOf(e.Rule().IP + " ready=true"))
	})

	run(t, "is removed at a deletion even while the cloud is down", func(h *harness) {
		e := h.Connected(WithService)
		h.Inject(h.Consumer, gce.Fault{Code: http.StatusServiceUnavailable})
		e.Delete()
		e.Await(BeWaiting("CloudUnavailable"))
		e.ExpectNoService()
		h.Inject(h.Consumer)
		e.AwaitGone()
		e.ExpectNothingInCloud()
	})
}

func TestRetain(t *testing.T) {
	run(t, "gives up on a trial that the cloud will not delete, and says so", func(h *harness) {
		e := h.Connected("deletionPolicy: Retain")
		before := e.InCloud()
		manual := h.CreateCloudAttachment(&compute.ServiceAttachment{ConnectionPreference: "ACCEPT_MANUAL"})
		e.Edit("serviceAttachment: " + manual)
		e.Await(BeWaiting("ReplacementPending"))
		h.Inject(h.Consumer, gce.Fault{Method: "forwardingRules.delete", Code: http.StatusForbidden, Reason: "forbidden"})
		e.DeleteAndWait()
		h.Eventually(e.Events).Should(ContainElement("Warning LeftInCloud"))
		h.Expect(e.InCloud()).To(Equal(before))
	})

	run(t, "applies to every object if the CRDs are deleted while psc is down", func(h *harness) {
		a, e := h.Published(), h.Connected(WithService)
		before := h.Simulator.Snapshot()
		const group = "networking.gke.io"
		for o, name := range map[*operator]string{h.producer: crd.Attachments(group), h.consumer: crd.Endpoints} {
			o.stop()
			definition := &apiextensionsv1.CustomResourceDefinition{}
			definition.Name = name
			h.Expect(o.cluster.Client.Delete(h.t.Context(), definition)).To(Succeed())
			err := controller.FinishUninstall(h.t.Context(), o.cluster.Client, group, corev1.NamespaceAll)
			h.Expect(err).To(MatchError(ContainSubstring(name + " is being deleted; its objects' cloud resources")))
		}
		a.AwaitGone()
		e.AwaitGone()
		e.ExpectNoService()
		h.Expect(h.Simulator.Snapshot()).To(Equal(before))
	})
}
