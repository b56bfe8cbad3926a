// Package mcscloudmap sets up a clusterset in the lab, for mcs-cloudmap's suites, benchmarks and demo.
package mcscloudmap

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"

	"github.com/aws/aws-sdk-go-v2/aws"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/sim/cloudmap"
)

// What every member of an Environment is given.
const (
	Name       = "mcs-cloudmap"
	Region     = "us-west-2"
	ClusterSet = "lab"
)

// Environment is some clusters, each with the chart installed, and one simulated Cloud Map.
type Environment struct {
	Simulator *cloudmap.Simulator
	// Endpoint is the simulator's URL.
	Endpoint string
	// HTTPClient reaches Endpoint. It is nil for the default client.
	HTTPClient aws.HTTPClient
	// Interceptor sees each request before the simulator does.
	Interceptor lab.Interceptor
	// Members holds each cluster's operator, not yet started. Its cluster id and its AWS access key id are the cluster's
	// name.
	Members []*lab.Operator
}

// Scheme returns Kubernetes' own types and the multi-cluster ones.
func Scheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(errors.Join(clientgoscheme.AddToScheme(scheme), mcs.Install(scheme)))
	return scheme
}

// NewEnvironment starts an environment in the lab. Each member may do only what the documented IAM policy allows.
func NewEnvironment(
	ctx context.Context, l *lab.Lab, settings cloudmap.Settings, specs ...lab.ClusterSpec,
) (*Environment, error) {
	binary, err := l.Build(ctx, Name)
	if err != nil {
		return nil, err
	}
	policy, err := Policy("iam-policy.json")
	if err != nil {
		return nil, err
	}
	settings.Policies = map[string]cloudmap.Policy{}
	for _, spec := range specs {
		settings.Policies[spec.Name] = policy
	}
	e := &Environment{Simulator: cloudmap.New(settings), Members: make([]*lab.Operator, len(specs))}
	e.Endpoint = l.Serve(e.Interceptor.Wrap(e.Simulator))

	clusters, err := l.StartClusters(ctx, Scheme(), specs...)
	if err != nil {
		return nil, err
	}
	var group errgroup.Group
	for i, cluster := range clusters {
		group.Go(func() (err error) {
			e.Members[i], err = cluster.Install(ctx, binary, Values(cluster.Name, e.Endpoint, nil))
			return err
		})
	}
	return e, group.Wait()
}

// Values returns the chart's values for one cluster that uses the simulator, with some of them replaced.
func Values(cluster, endpoint string, replaced lab.Values) lab.Values {
	values := lab.Values{"clusterID": cluster, "clusterSetID": ClusterSet, "region": Region, "extraEnv": []corev1.EnvVar{
		{Name: "AWS_ENDPOINT_URL", Value: endpoint},
		{Name: "AWS_ACCESS_KEY_ID", Value: cluster},
		{Name: "AWS_SECRET_ACCESS_KEY", Value: "simulated"},
		{Name: "AWS_EC2_METADATA_DISABLED", Value: "true"},
	}}
	maps.Copy(values, replaced)
	return values
}

// Example returns the path of one of the operator's examples.
func Example(name string) string { return lab.Path("operators", Name, "examples", name) }

// Policy returns the sum of some of the example IAM policies.
func Policy(names ...string) (cloudmap.Policy, error) {
	var sum cloudmap.Policy
	for _, name := range names {
		var policy cloudmap.Policy
		content, err := os.ReadFile(Example(name))
		if err == nil {
			err = json.Unmarshal(content, &policy)
		}
		if err != nil {
			return sum, err
		}
		sum.Version, sum.Statement = policy.Version, append(sum.Statement, policy.Statement...)
	}
	return sum, nil
}

// Calls counts a cluster's Cloud Map calls so far that match.
func (e *Environment) Calls(cluster string, matches func(cloudmap.CallCount) bool) (count int) {
	for _, calls := range e.Simulator.Calls() {
		if calls.AccessKey == cluster && matches(calls) {
			count += calls.Count
		}
	}
	return count
}

// Instances returns what one of the account's own Cloud Map services really holds, by id. It is nil if there is no
// such service.
func (e *Environment) Instances(namespace, name string) map[string]map[string]string {
	for _, ns := range e.Simulator.Snapshot() {
		for _, service := range ns.Services {
			if ns.Region == Region && ns.SharedBy == "" && ns.Name == namespace && service.Name == name {
				return service.Instances
			}
		}
	}
	return nil
}
