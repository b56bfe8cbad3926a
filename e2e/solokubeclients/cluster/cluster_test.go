//go:build cluster

// Package cluster_test runs what is shipped on the first cluster.
package cluster_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/e2e/shipping"
	"github.com/microoperators/microoperators/e2e/solokubeclients"
)

func TestClusterPackages(t *testing.T) {
	const enforce = "label --overwrite namespace shop pod-security.kubernetes.io/enforce="
	setInput := func(c shipping.Cluster, files ...string) {
		input := corev1.ConfigMap{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
			Data:     map[string]string{},
			ObjectMeta: metav1.ObjectMeta{
				Namespace: "shop",
				Name:      "manifests",
				Labels:    map[string]string{"microoperators.io/applyset": solokubeclients.Name},
			},
		}
		for _, file := range files {
			input.Data[file] = c.Read(solokubeclients.Example("shop", file))
		}
		c.KubectlWithInput("apply", c.JSON(input))
	}
	shipping.Subject{
		Name:      solokubeclients.Name,
		Namespace: "shop",
		Target:    "shop",
		Kept:      "deployment/web service/web configmap/settings",
		// The example shares the operator's namespace, and its pods run as root.
		Create: func(c shipping.Cluster) {
			c.Kubectl(enforce + "baseline")
			setInput(c, "config.yaml", "web.yaml")
			c.ExpectReply("shop", "web", "^hello$")
		},
		Works: func(c shipping.Cluster) {
			c.Kubectl("-n shop delete configmap/banner")
			c.Kubectl("-n shop wait configmap/banner --for=create --timeout=2m")
			c.Kubectl("-n shop wait configmap/solo-kube-clients-status --for=jsonpath={.data.ready}=True --timeout=2m")
		},
		Delete: func(c shipping.Cluster) {
			setInput(c, "config.yaml")
			c.Kubectl("-n shop wait deployment/web service/web --for=delete --timeout=2m")
		},
	}.Test(shipping.Clusters(t)[0])
}
