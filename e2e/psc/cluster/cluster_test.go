//go:build cluster

// Package cluster_test runs what is shipped on the first cluster, with the simulator in a pod.
// One operator works both ends.
package cluster_test

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/psc"
	"github.com/microoperators/microoperators/e2e/shipping"
	"github.com/microoperators/microoperators/e2e/sim/gce"
)

func startSimulator(c shipping.Cluster) shipping.Simulator {
	c.CreateNamespace("cloudsim")
	simulator := c.StartSimulator()
	simulator.Post("gce/projects", lab.Values{"id": psc.Producer, "number": 1})
	simulator.Post("gce/subnets", gce.Subnet{
		Project: psc.Producer, Region: psc.Region, Name: psc.Subnet, Network: psc.Network, CIDR: "10.0.0.0/16",
	})
	simulator.Post("gce/subnets", gce.Subnet{
		Project: psc.Producer,
		Region:  psc.Region,
		Name:    "web-nat",
		Network: psc.Network,
		CIDR:    "10.128.0.0/29",
		Purpose: "PRIVATE_SERVICE_CONNECT",
	})
	// An endpoint cannot be in its attachment's network.
	simulator.Post("gce/subnets", gce.Subnet{
		Project: psc.Producer, Region: psc.Region, Name: "guests", Network: "guests", CIDR: "10.1.0.0/16",
	})
	return simulator
}

// provideLoadBalancer does the cloud provider's job.
func provideLoadBalancer(c shipping.Cluster, simulator shipping.Simulator) {
	var service corev1.Service
	c.Expect(json.Unmarshal([]byte(c.Kubectl("-n shop get service/web -o json")), &service)).To(Succeed())
	ingress := simulator.Post("gce/loadbalancers", gce.LoadBalancer{
		Project:     psc.Producer,
		Region:      psc.Region,
		Name:        psc.RuleName(&service),
		Subnet:      psc.Path(psc.Producer, "subnetworks", psc.Subnet),
		Description: psc.RuleDescription(client.ObjectKeyFromObject(&service)), Ports: []string{"80"},
	})
	c.Must(lab.Run(c.Command(
		"-n", "shop", "patch", "service/web", "--subresource=status", "--patch",
		`{"status":{"loadBalancer":{"ingress":[`+ingress+`]}}}`,
	)))
}

func TestClusterPackages(t *testing.T) {
	c := shipping.Clusters(t, "cloudsim")[0]
	simulator := startSimulator(c)
	// Without credentials, Google's library would look for a metadata server on the network.
	noMetadata := corev1.EnvVar{Name: "GCE_METADATA_HOST", Value: strings.TrimPrefix(simulator.URL(), "http://")}
	var values lab.Values
	c.Expect(yaml.Unmarshal([]byte(c.Read(psc.Example("workload-identity-values.yaml"))), &values)).To(Succeed())
	maps.Copy(values, lab.Values{
		"project":   psc.Producer,
		"region":    psc.Region,
		"extraArgs": []string{"--api-endpoint=" + simulator.URL()},
		"extraEnv":  append(values["extraEnv"].([]any), noMetadata),
	})
	var subscription struct {
		Spec struct{ Config shipping.Config }
	}
	c.Expect(yaml.Unmarshal([]byte(c.Read(lab.Path("operators", psc.Name, "olm", "subscription.yaml"))), &subscription)).
		To(Succeed())
	config := subscription.Spec.Config
	config.Env = append(
		config.Env, noMetadata, corev1.EnvVar{Name: "PSC_PROJECT", Value: psc.Producer},
		corev1.EnvVar{Name: "PSC_REGION", Value: psc.Region},
		corev1.EnvVar{Name: "PSC_API_ENDPOINT", Value: simulator.URL()},
	)

	shipping.Subject{
		Name: psc.Name, Target: "shop", Values: values, Config: config, Kept: "serviceattachments,privateendpoints,services",
		Prepare: func(c shipping.Cluster) {
			credentials := strings.Replace(
				c.Read(psc.Example("workload-identity.json")), "https://sts.googleapis.com", simulator.URL(), 1,
			)
			c.Must(lab.Run(c.Command(
				"-n", "psc-system", "create", "configmap", "psc-credentials",
				"--from-literal=workload-identity.json="+credentials,
			)))
			c.Must(lab.Run(c.Command("-n", "psc-system", "create", "secret", "generic", "psc-credentials",
				"--from-literal=service_account.json="+strings.Replace(
					credentials, "/var/run/google/token", "/var/run/secrets/openshift/serviceaccount/token", 1,
				))))
		},
		Create: func(c shipping.Cluster) {
			c.KubectlWithInput(
				"apply", c.Read(psc.Example("publish.yaml"))+"  consumerAllowList: [{project: producer, connectionLimit: 1}]\n",
			)
			provideLoadBalancer(c, simulator)
			c.Kubectl("-n shop wait serviceattachment/web --for=condition=Ready --timeout=2m")
			c.KubectlWithInput("apply", strings.NewReplacer("storefront", "shop", "subnetwork: nodes", "subnetwork: guests",
				psc.Path(psc.Producer, "serviceAttachments", "attachment-name"),
				c.Kubectl("-n shop get serviceattachment/web -o jsonpath={.status.serviceAttachmentURL}"),
			).Replace(c.Read(psc.Example("consume.yaml"))))
		},
		Works: func(c shipping.Cluster) {
			c.Kubectl("-n shop wait serviceattachment/web privateendpoint/shop --for=condition=Ready --timeout=3m")
			c.Expect(shipping.Inspect[gce.State](simulator, "gce/state")).To(And(
				HaveField("Attachments", HaveLen(1)),
				HaveField("Endpoints", HaveLen(1)),
			))
		},
		Delete: func(c shipping.Cluster) {
			// The attachment would wait for a confirmation while the endpoint is connected.
			c.Kubectl("-n shop delete privateendpoint/shop --timeout=3m")
			c.Kubectl("-n shop delete serviceattachment/web --timeout=3m")
			c.Expect(shipping.Inspect[gce.State](simulator, "gce/state")).To(And(
				HaveField("Attachments", BeEmpty()),
				HaveField("Endpoints", BeEmpty()),
				HaveField("Addresses", BeEmpty()),
			))
		},
	}.Test(c)
}
