// Package test runs mcs-cloudmap's controllers in two in-memory clusters that share one simulated Cloud Map.
//
// A reference such as U#254 names the field failure that a test guards against:
// U is aws/aws-cloud-map-mcs-controller-for-k8s, L is submariner-io/lighthouse, and C is cilium/cilium.
package test

import (
	"net/http"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/microoperators/microoperators/e2e/inprocess"
	"github.com/microoperators/microoperators/e2e/mcscloudmap"
	"github.com/microoperators/microoperators/e2e/mcscloudmap/mcstest"
	"github.com/microoperators/microoperators/e2e/sim"
	"github.com/microoperators/microoperators/e2e/sim/cloudmap"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/derived"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/record"
)

const (
	// shop is a namespace that both clusters have.
	shop   = "shop"
	expiry = 3 * time.Second
)

var (
	crds = inprocess.ReadCRDs("../../../charts/mcs-cloudmap/generated/crds/*")
	// plain is a Service with the fixture's default port.
	plain corev1.ServiceSpec
)

type environment struct {
	*mcstest.Fixture
	members []*member
	// baseline holds the simulator's settings without any fault.
	baseline cloudmap.Settings
}

// run calls the test once both operators have joined the clusterset. Each has the documented IAM policy.
func run(t *testing.T, test func(t *testing.T, g *WithT, env *environment, east, west *member)) {
	t.Helper()
	inprocess.Test(t, func(t *testing.T, g *WithT) {
		settings := cloudmap.DefaultSettings()
		settings.OperationDuration = sim.Duration(50 * time.Millisecond)
		// Tests restart operators far more often than an account's rates are meant for.
		settings.ControlPlaneRate = 10
		simulator := cloudmap.New(settings)
		env := &environment{Fixture: &mcstest.Fixture{T: t, G: g, Env: &mcscloudmap.Environment{
			Simulator:  simulator,
			Endpoint:   "http://cloudmap.invalid",
			HTTPClient: &http.Client{Transport: inprocess.Transport(simulator)},
		}}}
		env.allow("iam-policy.json")
		env.baseline = simulator.Settings()

		east, west := newMember(t, env, "east"), newMember(t, env, "west")
		env.members = []*member{east, west}
		env.CreateNamespace(shop, east, west)
		env.restartAll()
		test(t, g, env, east, west)
	})
}

func (env *environment) restartAll(options ...option) {
	env.T.Helper()
	for _, m := range env.members {
		m.start(options...)
	}
	for _, m := range env.members {
		m.awaitJoined()
	}
}

func (env *environment) configure(change func(*cloudmap.Settings)) {
	env.Env.Simulator.Configure(change)
}

func (env *environment) newService() mcstest.Service { return env.serviceIn(shop) }

func (env *environment) serviceIn(namespace string) mcstest.Service {
	return env.Service(namespace, env.UniqueName("svc"))
}

// index returns the Cloud Map service that holds the clusterset's index.
func (env *environment) index() mcstest.Service {
	key := record.IndexKey(mcscloudmap.ClusterSet)
	return env.Service(key.Namespace, key.Name)
}

// allow gives both operators the sum of some example policies.
func (env *environment) allow(names ...string) {
	policy := must(mcscloudmap.Policy(names...))
	env.configure(func(s *cloudmap.Settings) {
		s.Policies = map[string]cloudmap.Policy{"east": policy, "west": policy}
	})
}

func (env *environment) takeSnapshot() mcstest.Snapshot {
	var writes []string
	for _, m := range env.members {
		for _, write := range m.cluster.Writes(derived.FieldManager) {
			writes = append(writes, m.ClusterName+": "+write.String())
		}
	}
	return mcstest.TakeSnapshot(env.Env.Simulator, writes)
}

func (env *environment) awaitIdle() mcstest.Snapshot {
	env.T.Helper()
	return env.AwaitIdle(env.members[1], env.takeSnapshot)
}

// must is for a call whose failure means that the test itself is broken.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
