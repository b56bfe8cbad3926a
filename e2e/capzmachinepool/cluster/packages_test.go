//go:build cluster

package cluster_test

import (
	"path"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/shipping"
)

func TestClusterPackages(t *testing.T) {
	f := setUp(t)
	f.ctl(0, "init --core cluster-api:"+f.core+" --bootstrap - --control-plane - --wait-providers")
	const caFile = "/authority/ca.crt"
	config := shipping.Config{
		Env: []corev1.EnvVar{
			{Name: "AUTHORITY_HOST", Value: f.azureURL()},
			{Name: "RESOURCE_MANAGER_ENDPOINT", Value: f.azureURL()},
			{Name: "CA_FILE", Value: caFile},
		},
		Volumes: []corev1.Volume{
			{
				Name:         "authority",
				VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "authority"}},
			},
		},
		VolumeMounts: []corev1.VolumeMount{{Name: "authority", MountPath: path.Dir(caFile)}},
	}
	shipping.Subject{
		Name:   capz.Name,
		Target: "shop",
		Config: config,
		Kept:   "clusters,machinepools,azuremanagedcontrolplanes,azuremanagedmachinepools,azureclusteridentities",
		Values: lab.Values{"extraVolumes": config.Volumes, "extraVolumeMounts": config.VolumeMounts, "extraArgs": []string{
			"--azure-authority-host=" + f.azureURL(),
			"--azure-resource-manager-endpoint=" + f.azureURL(),
			"--azure-ca-file=" + caFile,
		}},
		Prepare: func(c shipping.Cluster) {
			c.Must(
				lab.Run(
					c.Command(
						"-n",
						operatorNamespace,
						"create",
						"secret",
						"generic",
						"authority",
						"--from-literal=ca.crt="+f.simulator.Get("azure/ca.crt"),
					),
				),
			)
		},
		Create: func(c shipping.Cluster) {
			c.KubectlWithInput(
				"create -n shop", c.Read(capz.Example("identity.yaml"))+"---\n"+c.Read(capz.Example("aks.yaml")),
			)
		},
		Works: func(c shipping.Cluster) {
			c.Kubectl(
				"-n shop wait --all azuremanagedcontrolplanes,azuremanagedmachinepools --for=condition=Ready --timeout=5m",
			)
			c.Kubectl("-n shop wait cluster/store --for=condition=Available --timeout=5m")
		},
		Delete: func(c shipping.Cluster) {
			c.Kubectl("-n shop delete cluster/store azureclusteridentity/azure --timeout=5m")
			c.Expect(f.resources()).To(BeEmpty())
		},
	}.Test(f.Cluster)
}
