package cloudmap_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	sd "github.com/aws/aws-sdk-go-v2/service/servicediscovery"
	"github.com/aws/aws-sdk-go-v2/service/servicediscovery/types"

	"github.com/microoperators/microoperators/e2e/sim"
	"github.com/microoperators/microoperators/e2e/sim/cloudmap"
)

func instanceIDs(out *sd.DiscoverInstancesOutput) []string {
	var ids []string
	for _, inst := range out.Instances {
		ids = append(ids, *inst.InstanceId)
	}
	return ids
}

func TestDiscoveryFilters(t *testing.T) {
	f := newFixture(t)
	web := f.web()
	f.instance(web, "a", attrs{"app": "web", "zone": "1"})
	f.instance(web, "b", attrs{"app": "web", "zone": "2", "empty": ""})
	f.instance(web, "c", attrs{"app": "api", "zone": "3"})
	for _, tc := range []struct {
		query, optional attrs
		want            []string
	}{
		{nil, nil, []string{"a", "b", "c"}},
		{attrs{"app": "web"}, nil, []string{"a", "b"}},
		{attrs{"app": "web", "zone": "3"}, nil, nil},
		{attrs{"empty": ""}, nil, []string{"b"}},
		{attrs{"app": "web"}, attrs{"zone": "2"}, []string{"b"}},
		{attrs{"app": "web"}, attrs{"zone": "3"}, []string{"a", "b"}},
	} {
		ids := instanceIDs(try(f, f.DiscoverInstances, &sd.DiscoverInstancesInput{
			NamespaceName: new("shop"), ServiceName: new("web"), HealthStatus: types.HealthStatusFilterUnhealthy,
			QueryParameters: tc.query, OptionalParameters: tc.optional,
		}).ok())
		slices.Sort(ids)
		equal(t, ids, tc.want)
	}

	in := &sd.DiscoverInstancesInput{
		NamespaceName: new("shop"),
		ServiceName:   new("web"),
		OwnerAccount:  new("210987654321"),
	}
	try(f, f.DiscoverInstances, in).is("NamespaceNotFound")
}

func TestDiscoveryOrderIsRandom(t *testing.T) {
	f := newFixture(t)
	web := f.web()
	f.instance(web, "a", attrs{})
	f.instance(web, "b", attrs{})
	orders := map[string]bool{}
	for range 20 {
		orders[strings.Join(instanceIDs(f.discoverWeb("shop").ok()), "")] = true
	}
	equal(t, orders, map[string]bool{"ab": true, "ba": true})
}

func TestRevision(t *testing.T) {
	for upsertKeepsRevision, want := range map[bool][]int64{false: {0, 1, 2, 3}, true: {0, 1, 1, 2}} {
		f := newFixture(t)
		f.sim.Configure(func(s *cloudmap.Settings) { s.UpsertKeepsRevision = upsertKeepsRevision })
		web := f.web()
		revisions := make([]int64, 0, len(want))
		note := func() {
			revision := *f.webRevision().ok().InstancesRevision
			equal(t, *f.discoverWeb("shop").ok().InstancesRevision, revision)
			revisions = append(revisions, revision)
		}
		note()
		f.instance(web, "a", attrs{"v": "1"})
		note()
		f.instance(web, "a", attrs{"v": "2"})
		note()
		f.await(f.deregister(web, "a").ok().OperationId)
		note()
		equal(t, revisions, want)
	}
}

func TestStaleReadsSeeEveryRecentMomentWhole(t *testing.T) {
	f := newFixture(t)
	f.pass(time.Second)
	ns := f.namespace("shop")
	f.pass(operationTime)
	web := f.service(ns, "web")
	f.instance(web, "a", attrs{"v": "1"})
	f.instance(web, "a", attrs{"v": "2"})
	f.await(f.deregister(web, "a").ok().OperationId)
	f.pass(operationTime)
	f.deleteService(web).is("OK")
	web = f.service(ns, "web")
	f.instance(web, "b", attrs{"v": "3"})
	f.pass(operationTime)

	const window = 8 * operationTime
	f.sim.Configure(func(s *cloudmap.Settings) { s.StaleReads = sim.Duration(window) })
	views := func() []string {
		seen := map[string]bool{}
		for range 150 {
			got := f.discoverWeb("shop")
			view := got.code()
			if got.err == nil {
				view = fmt.Sprint("revision ", *got.out.InstancesRevision)
				for _, inst := range got.out.Instances {
					view = fmt.Sprintf("%s %s=%s", view, *inst.InstanceId, inst.Attributes["v"])
				}
			}
			seen[view] = true
		}
		return slices.Sorted(maps.Keys(seen))
	}
	equal(t, views(), []string{
		"NamespaceNotFound", "ServiceNotFound", "revision 0", "revision 1 a=1", "revision 1 b=3",
		"revision 2 a=2", "revision 3",
	})
	for range 20 {
		f.getInstance(web, "b").is("OK")
	}

	f.pass(window)
	equal(t, views(), []string{"revision 1 b=3"})
}

func TestStaleReadsSeeADeletedNamespace(t *testing.T) {
	f := newFixture(t)
	ns := f.namespace("shop")
	web := f.service(ns, "web")
	f.pass(time.Hour)
	f.deleteService(web).is("OK")
	f.await(f.deleteNamespace(ns).ok().OperationId)
	f.pass(operationTime)

	f.sim.Configure(func(s *cloudmap.Settings) { s.StaleReads = sim.Duration(3 * operationTime) })
	seen := map[string]bool{}
	for range 50 {
		seen[f.webRevision().code()] = true
	}
	equal(t, seen, map[string]bool{"OK": true, "ServiceNotFound": true, "NamespaceNotFound": true})
}

func TestThePastIsPruned(t *testing.T) {
	f := newFixture(t)
	ns := f.namespace("shop")
	web := f.service(ns, "web")
	opID := f.register(web, "a", attrs{}).ok().OperationId
	f.deleteService(f.service(ns, "gone")).is("OK")
	f.await(f.deleteNamespace(f.namespace("gone")).ok().OperationId)
	f.await(opID)

	f.pass(cloudmap.Retention)
	equal(t, f.sim.Remembered(), 0)
	try(f, f.GetOperation, &sd.GetOperationInput{OperationId: opID}).is("OperationNotFound")
	f.sim.Configure(func(s *cloudmap.Settings) { s.StaleReads = sim.Duration(cloudmap.Retention) })
	equal(t, instanceIDs(f.discoverWeb("shop").ok()), []string{"a"})
}
