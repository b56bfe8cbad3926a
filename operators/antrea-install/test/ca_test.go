package test

import (
	"testing"

	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/e2e/antreainstall/antreatest"
)

const servedWebhook = `---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: served, labels: {served-by: antrea-controller}}
webhooks:
  - name: served.stand-in.invalid
    clientConfig: {service: {name: absent, namespace: kube-system}}
    admissionReviewVersions: [v1]
    sideEffects: None
`

func TestRecreatedWebhookGetsTheCAThatAnOldControllerWritesOnlyAtStart(t *testing.T) {
	for version, want := range map[string]string{"1.14.1": "published", "1.14.3": "", "1.15.0": "published", "2.2.2": ""} {
		t.Run(version, func(t *testing.T) {
			run(t, func(t *testing.T, g *WithT) {
				env := installed(t, g, version, older+servedWebhook)
				published := &corev1.ConfigMap{ObjectMeta: antreatest.InSystem("antrea-ca")}
				published.Data = map[string]string{"ca.crt": "published"}
				g.Expect(env.Client.Create(env.Ctx, published)).To(Succeed())
				webhook := &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "served"}}
				env.Delete(webhook)
				g.Eventually(env.Read).WithArguments(webhook).
					Should(HaveField("Webhooks", HaveExactElements(HaveField("ClientConfig.CABundle", BeEquivalentTo(want)))))
				env.expectIdle()
			})
		})
	}
}
