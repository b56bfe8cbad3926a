package suite_test

import (
	"fmt"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/psc"
	. "github.com/microoperators/microoperators/e2e/psc/psctest"
)

// openShift has no more of the Infrastructure CRD than its names.
const openShift = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: infrastructures.config.openshift.io
spec:
  group: config.openshift.io
  scope: Cluster
  names: {kind: Infrastructure, plural: infrastructures}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: v1
kind: Namespace
metadata: {name: openshift-config}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: cloud-provider-config, namespace: openshift-config}
data:
  config: |
    [global]
    project-id      = consumer
    regional        = true
    node-tags       = masters
    node-tags       = workers
    subnetwork-name = nodes
---
apiVersion: config.openshift.io/v1
kind: Infrastructure
metadata: {name: cluster}
spec:
  cloudConfig: {name: cloud-provider-config, key: config}
status:
  platformStatus: {type: GCP, gcp: {projectID: consumer, region: us-central1}}
`

var _ = Describe("At its start, psc", func() {
	It("reads where it is from a gce.conf", func() {
		file := filepath.Join(theLab.Dir, "gce.conf")
		content := fmt.Sprintf(
			"[global]\r\nproject-id = producer\r\nlocal-zone = us-central1-b\r\napi-endpoint = %s/compute/v1/\r\n",
			env.Endpoint,
		)
		Expect(os.WriteFile(file, []byte(content), 0o600)).To(Succeed())
		restart(
			producer, "--project=", "--region=", "--config-file-path="+file, "--enable-psc",
			"--gce-ratelimit=ga.ServiceAttachments.Get,qps,100,5",
		)
		a := h.Published()
		Expect(a.InCloud().Description).To(Equal(UpstreamDescription(a.ObjectKey, "/zones/us-central1-b/clusters/blue")))
	})

	It("reads where it is from OpenShift", func() {
		Eventually(lab.Apply).WithArguments(ctx, h.Consumer, openShift).Should(Succeed())
		restart(consumer, "--project=", "--region=", "--subnetwork=")
		Expect(h.Connected().InCloud().Addresses).To(ConsistOf(HaveField(
			"Subnet", psc.Path(psc.Consumer, "subnetworks", psc.Subnet),
		)))
	})

	It("says in one line what it lacks", func() {
		launch(producer, nil, "--project=")
		Expect(exitMessage(producer)).To(HavePrefix("psc: no project: set the chart's value project"))
		launch(producer, nil, "--region=")
		Expect(exitMessage(producer)).To(HavePrefix("psc: no region: set the chart's value region"))
		// GCE_METADATA_HOST is the simulator, which has no token to give.
		launch(producer, []string{"GOOGLE_APPLICATION_CREDENTIALS="})
		Expect(exitMessage(producer)).To(HavePrefix("psc: no usable Google credentials: set up Workload Identity"))
		launch(producer, nil, "--api-group=psc.microoperators.io")
		Expect(exitMessage(producer)).To(ContainSubstring("does not serve the CRD serviceattachments.psc.microoperators.io"))
	})

	It("keeps to its shard and namespace, under a lease and RBAC of its own", func() {
		kill(producer)
		shard := producer.Cluster.Release(env.Binary, "psc-red")
		Expect(shard.Upgrade(ctx, producerValues(lab.Values{
			"watchFilter": "red", "watchNamespace": Shop, "crds": lab.Values{"enabled": false},
		}))).To(Succeed())
		restart(shard)
		defer func() { Expect(shard.Kill()).To(Succeed()) }()
		mine, unlabelled, elsewhere := h.NewAttachment(), h.NewAttachment(), h.AttachmentAt(
			h.Producer, "default", "elsewhere",
		)
		for _, a := range []Attachment{unlabelled, elsewhere, mine} {
			if a.Create(); a != unlabelled {
				a.Patch("metadata: {labels: {microoperators.io/watch-filter: red}}")
			}
		}
		mine.Await(BeReady())
		h.AwaitPolls(h.Producer, 2)
		Expect(unlabelled.Conditions()).To(BeEmpty())
		Expect(elsewhere.Conditions()).To(BeEmpty())
		Expect(shard.Denied()).To(BeEmpty())
		Expect(shard.Log()).To(ContainSubstring("psc-red-system/psc-red"))
	})
})
