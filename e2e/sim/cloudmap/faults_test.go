package cloudmap_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	sd "github.com/aws/aws-sdk-go-v2/service/servicediscovery"
	"github.com/aws/smithy-go"

	"github.com/microoperators/microoperators/e2e/sim/cloudmap"
)

func TestFailedOperationsChangeNothing(t *testing.T) {
	f := newFixture(t)
	web, empty := f.web(), f.namespace("empty")
	f.instance(web, "a", attrs{})
	before := f.sim.Snapshot()

	f.sim.Configure(func(s *cloudmap.Settings) {
		s.FailOperations, s.MaxNamespaces, s.MaxInstancesPerNamespace = 1, 3, 2
	})
	registration := &sd.RegisterInstanceInput{
		ServiceId:        &web,
		InstanceId:       new("b"),
		CreatorRequestId: new("token"),
		Attributes:       attrs{},
	}
	opIDs := []*string{
		f.createNamespace("new").ok().OperationId, f.deleteNamespace(empty).ok().OperationId,
		try(f, f.RegisterInstance, registration).ok().OperationId, f.deregister(web, "a").ok().OperationId,
	}
	f.sim.Configure(func(s *cloudmap.Settings) { s.FailOperations = 0 })
	f.pass(operationTime)
	for _, id := range opIDs {
		op := f.operation(id)
		equal(t, []string{string(op.Status), *op.ErrorCode}, []string{"FAIL", "INTERNAL_FAILURE"})
	}
	equal(t, f.sim.Snapshot(), before)

	// Names, tokens and quotas are free again.
	equal(t, *f.getNamespace(f.namespace("new")).ok().Namespace.Properties.HttpProperties.HttpName, "new")
	f.await(try(f, f.RegisterInstance, registration).ok().OperationId)
	f.createService(empty, "web").is("OK")
}

func TestQuickOperationOvertakesASlowOne(t *testing.T) {
	f := newFixture(t)
	web := f.web()
	slow := f.register(web, "slow", attrs{}).ok().OperationId
	f.sim.Configure(func(s *cloudmap.Settings) { s.OperationDuration = 0 })
	f.register(web, "quick", attrs{}).is("OK")
	equal(t, instanceIDs(f.discoverWeb("shop").ok()), []string{"quick"})
	f.await(slow)
}

func TestOutages(t *testing.T) {
	f := newFixture(t)
	web := f.web()
	f.sim.Configure(func(s *cloudmap.Settings) { s.RefuseWrites = true })
	f.register(web, "a", attrs{}).is("InternalFailure")
	f.deleteService(web).is("InternalFailure")
	f.discoverWeb("shop").is("OK")

	f.sim.Configure(func(s *cloudmap.Settings) { s.DownFor = []string{"cut-off"} })
	f.as("cut-off", region).discoverWeb("shop").is("ServiceUnavailable")
	f.listNamespaces().is("OK")

	f.sim.Configure(func(s *cloudmap.Settings) { s.Down = true })
	f.listNamespaces().is("ServiceUnavailable")
	equal(t, f.control(http.MethodGet, "state", "").status, http.StatusOK)
}

// untilThrottled counts the ListServices calls that pass before one is throttled.
func (f *fixture) untilThrottled() int {
	for passed := range 100 {
		if got := try(f, f.ListServices, &sd.ListServicesInput{}); got.err != nil {
			got.is("ThrottlingException")
			equal(f.t, errorAs[smithy.APIError](f.t, got.err).ErrorMessage(), "Rate exceeded")
			return passed
		}
	}
	return -1
}

func TestControlPlaneBuckets(t *testing.T) {
	f := newFixture(t)
	equal(t, f.untilThrottled(), -1)

	f.sim.Configure(func(s *cloudmap.Settings) { s.ControlPlaneRate = 1 })
	equal(t, f.untilThrottled(), 20)
	equal(t, f.as("same-account", region).untilThrottled(), 0)
	equal(t, f.as("admin", "eu-west-1").untilThrottled(), 20)
	f.listNamespaces().is("OK")
	f.pass(time.Second)
	equal(t, f.untilThrottled(), 4)

	f.sim.Configure(func(s *cloudmap.Settings) { s.ControlPlaneRate = 0.5 })
	equal(t, f.untilThrottled(), 10)
}

func TestDiscoveryBucket(t *testing.T) {
	f := newFixture(t)
	f.web()
	for range 2000 {
		f.discoverWeb("shop").is("OK")
	}
	f.discoverWeb("shop").is("RequestLimitExceeded")
	f.webRevision().is("OK")
	f.pass(time.Millisecond)
	f.discoverWeb("shop").is("OK")
	f.discoverWeb("shop").is("RequestLimitExceeded")
}

func TestThrottleFractionIsSeeded(t *testing.T) {
	run := func() []string {
		f := newFixture(t)
		f.web()
		f.sim.Configure(func(s *cloudmap.Settings) { s.ThrottleFraction = 0.25 })
		codes := make([]string, 0, 200)
		for range 100 {
			codes = append(codes, f.listNamespaces().code(), f.webRevision().code())
		}
		return codes
	}
	codes := run()
	equal(t, run(), codes)
	for _, code := range []string{"ThrottlingException", "RequestLimitExceeded"} {
		if count := strings.Count(strings.Join(codes, " "), code); count < 12 || count > 38 {
			t.Errorf("%d of 100 calls got %s, want about 25", count, code)
		}
	}
}

func TestOneOfManyConcurrentWritersWins(t *testing.T) {
	f := newFixture(t)
	web := f.web()
	results := make([]result[*sd.RegisterInstanceOutput], 8)
	var writers sync.WaitGroup
	for i := range results {
		writers.Go(func() {
			results[i] = f.register(web, "a", attrs{})
			f.sim.Snapshot()
		})
	}
	writers.Wait()
	counts := map[string]int{}
	for _, got := range results {
		counts[got.code()]++
	}
	equal(t, counts, map[string]int{"OK": 1, "DuplicateRequest": 7})
}
