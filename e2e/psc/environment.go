// Package psc sets up clusters and a simulated Google Cloud in the lab, for psc's suite, benchmarks and demo.
package psc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/sim/gce"
	networkingv1 "github.com/microoperators/microoperators/operators/psc/api/networking/v1"
	pscv1 "github.com/microoperators/microoperators/operators/psc/api/psc/v1"
)

// The names that an Environment and the examples share. Every project has the network and its subnet.
const (
	Name     = "psc"
	Region   = "us-central1"
	Network  = "main"
	Subnet   = "nodes"
	Producer = "producer"
	Consumer = "consumer"
)

// Environment is one simulated Google Cloud. A cluster in it has the name of its project, which is also the principal that its operator acts as.
type Environment struct {
	Simulator *gce.Simulator
	// Endpoint is the simulator's URL.
	Endpoint string
	// Hand is somebody who may do anything.
	Hand Hand
	// Interceptor is before the simulator.
	Interceptor lab.Interceptor
	Binary      string

	lab    *lab.Lab
	serial atomic.Uint32
}

// Scheme returns Kubernetes' own types and psc's.
func Scheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(errors.Join(clientgoscheme.AddToScheme(scheme), apiextensionsv1.AddToScheme(scheme), networkingv1.AddToScheme(scheme), pscv1.AddToScheme(scheme)))
	return scheme
}

// NewEnvironment builds the operator, and starts a cloud with the projects Producer and Consumer. Each may do only what its documented role allows.
func NewEnvironment(ctx context.Context, l *lab.Lab, settings gce.Settings) (w *Environment, err error) {
	w = &Environment{lab: l}
	if w.Binary, err = l.Build(ctx, Name); err != nil {
		return nil, err
	}
	settings.Permissions = map[string][]string{}
	for project, role := range map[string]string{Producer: "role-publish.yaml", Consumer: "role-consume.yaml"} {
		if settings.Permissions[project], err = Role(role); err != nil {
			return nil, err
		}
	}
	w.Simulator = gce.New(settings)
	w.Endpoint = l.Serve(w.Interceptor.Wrap(w.Simulator))
	if w.Hand, err = newHand(ctx, w.Endpoint); err != nil {
		return nil, err
	}
	_, producerErr := w.AddProject(Producer)
	_, consumerErr := w.AddProject(Consumer)
	return w, errors.Join(producerErr, consumerErr)
}

// AddProject returns the new project's number.
func (w *Environment) AddProject(id string) (uint64, error) {
	number := 100_000 + uint64(w.serial.Add(1))
	if err := w.Simulator.AddProject(id, number); err != nil {
		return 0, err
	}
	return number, w.Simulator.AddSubnet(gce.Subnet{Project: id, Region: Region, Name: Subnet, Network: Network, CIDR: "10.0.0.0/16"})
}

// AddNATSubnet makes a subnet with room for four endpoints.
func (w *Environment) AddNATSubnet(project, name string) error {
	n := w.serial.Add(1)
	return w.Simulator.AddSubnet(gce.Subnet{
		Project: project, Region: Region, Name: name, Network: Network, CIDR: fmt.Sprintf("10.128.%d.%d/29", n/32, n%32*8), Purpose: "PRIVATE_SERVICE_CONNECT",
	})
}

// StartClusters starts a cluster, with a stand-in cloud provider, in each of the projects.
func (w *Environment) StartClusters(ctx context.Context, projects ...string) ([]*lab.Cluster, error) {
	var specs []lab.ClusterSpec
	for _, project := range projects {
		specs = append(specs, lab.ClusterSpec{Name: project})
	}
	clusters, err := w.lab.StartClusters(ctx, Scheme(), specs...)
	if err != nil {
		return nil, err
	}
	for _, cluster := range clusters {
		if err := errors.Join(w.startProvider(ctx, cluster), w.writeCredentials(cluster.Name)); err != nil {
			return nil, err
		}
	}
	return clusters, nil
}

// Install starts clusters, and installs the chart in each. It returns their operators, not yet started.
func (w *Environment) Install(ctx context.Context, projects ...string) ([]*lab.Operator, error) {
	clusters, err := w.StartClusters(ctx, projects...)
	if err != nil {
		return nil, err
	}
	operators := make([]*lab.Operator, len(clusters))
	var group errgroup.Group
	for i, cluster := range clusters {
		group.Go(func() (err error) {
			operators[i], err = cluster.Install(ctx, w.Binary, w.Values(cluster.Name, nil))
			return err
		})
	}
	return operators, group.Wait()
}

// Values returns the chart's values for a project's cluster, with some of them replaced.
func (w *Environment) Values(project string, replaced lab.Values) lab.Values {
	values := lab.Values{"project": project, "region": Region, "extraArgs": []string{"--api-endpoint=" + w.Endpoint}, "extraEnv": []corev1.EnvVar{
		{Name: "GOOGLE_APPLICATION_CREDENTIALS", Value: w.credentials(project)},
		// Without credentials, Google's library would look for a metadata server on the network.
		{Name: "GCE_METADATA_HOST", Value: strings.TrimPrefix(w.Endpoint, "http://")},
	}}
	maps.Copy(values, replaced)
	return values
}

func (w *Environment) credentials(project string) string {
	return filepath.Join(w.lab.Dir, project+"-credentials.json")
}

// writeCredentials points the example for Workload Identity Federation at the simulator.
func (w *Environment) writeCredentials(project string) error {
	example, err := os.ReadFile(Example("workload-identity.json"))
	if err != nil {
		return err
	}
	var file map[string]any
	if err := json.Unmarshal(example, &file); err != nil {
		return err
	}
	token := filepath.Join(w.lab.Dir, project+"-token")
	file["token_url"], file["credential_source"] = w.Endpoint+"/v1/token", map[string]string{"file": token}
	content, err := json.Marshal(file)
	return errors.Join(err, os.WriteFile(token, []byte(project), 0o600), os.WriteFile(w.credentials(project), content, 0o600))
}

// Example returns the path of one of the operator's examples.
func Example(name string) string { return lab.Path("operators", Name, "examples", name) }

// Role returns the permissions of an example role.
func Role(name string) ([]string, error) {
	content, err := os.ReadFile(Example(name))
	if err != nil {
		return nil, err
	}
	var role struct{ IncludedPermissions []string }
	err = yaml.Unmarshal(content, &role)
	return role.IncludedPermissions, err
}

// Path returns that of a resource in Region.
func Path(project, collection, name string) string {
	return fmt.Sprintf("projects/%s/regions/%s/%s/%s", project, Region, collection, name)
}

// Calls counts an operator's Compute calls so far that match.
func (w *Environment) Calls(o *lab.Operator, matches func(gce.CallCount) bool) (count int) {
	for _, calls := range w.Simulator.Calls() {
		if calls.Principal == o.Cluster.Name && matches(calls) {
			count += calls.Count
		}
	}
	return count
}
