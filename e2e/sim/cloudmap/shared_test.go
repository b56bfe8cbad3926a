package cloudmap_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	sd "github.com/aws/aws-sdk-go-v2/service/servicediscovery"
	"github.com/aws/aws-sdk-go-v2/service/servicediscovery/types"

	"github.com/microoperators/microoperators/e2e/sim"
	"github.com/microoperators/microoperators/e2e/sim/cloudmap"
)

const (
	otherAccount   = "210987654321"
	otherARNPrefix = "arn:aws:servicediscovery:us-west-2:" + otherAccount + ":"
)

// shareShop has another account share the namespace "shop", whose service "web" has the instance "theirs".
func (f *fixture) shareShop() cloudmap.Namespace {
	f.t.Helper()
	shared, err := f.sim.Share(cloudmap.SharedNamespace{
		Region: region, Owner: otherAccount, Name: "shop", Age: sim.Duration(time.Hour),
		Services: map[string]map[string]attrs{"web": {"theirs": {}}},
	})
	if err != nil {
		f.t.Fatal(err)
	}
	return shared
}

func (f *fixture) discoverWebOf(owner string) []string {
	f.t.Helper()
	in := &sd.DiscoverInstancesInput{NamespaceName: new("shop"), ServiceName: new("web"), OwnerAccount: &owner}
	return instanceIDs(try(f, f.DiscoverInstances, in).ok())
}

func TestASharedNamespaceIsListedAndTakesNoNameOrQuota(t *testing.T) {
	f := newFixture(t)
	f.sim.Configure(func(s *cloudmap.Settings) { s.MaxNamespaces = 1 })
	shared := f.shareShop()
	own := f.namespace("shop")
	equal(t, len(f.listNamespaces().ok().Namespaces), 2)

	ownedBy := func(owner string) types.NamespaceSummary {
		found := f.listNamespaces(types.NamespaceFilter{Name: "RESOURCE_OWNER", Values: []string{owner}}).ok().Namespaces
		equal(t, len(found), 1)
		return found[0]
	}
	equal(t, *ownedBy("SELF").Id, own)
	equal(t, *ownedBy("SELF").Properties.HttpProperties.HttpName, "shop")
	theirs := ownedBy("OTHER_ACCOUNTS")
	equal(t, *theirs.Arn, otherARNPrefix+"namespace/"+shared.ID)
	equal(t, *theirs.ResourceOwner, otherAccount)
	equal(t, theirs.CreateDate.Before(start), true)
}

func TestASharedNamespaceNeedsARNsAndItsOwner(t *testing.T) {
	f := newFixture(t)
	shared := f.shareShop()
	namespaceARN := otherARNPrefix + "namespace/" + shared.ID
	serviceARN := otherARNPrefix + "service/" + shared.Services[0].ID

	f.getNamespace(shared.ID).is("NamespaceNotFound")
	f.getNamespace(arnPrefix + "namespace/" + shared.ID).is("NamespaceNotFound")
	f.getNamespace(namespaceARN).is("OK")
	f.createService(shared.ID, "api").is("NamespaceNotFound")
	created := f.createService(namespaceARN, "api").ok().Service
	equal(t, []string{*created.ResourceOwner, *created.CreatedByAccount}, []string{otherAccount, "123456789012"})

	f.discoverWeb("shop").is("NamespaceNotFound")
	equal(t, f.discoverWebOf(otherAccount), []string{"theirs"})

	f.register(shared.Services[0].ID, "ours", attrs{}).is("ServiceNotFound")
	operation := f.register(serviceARN, "ours", attrs{}).ok().OperationId
	try(f, f.GetOperation, &sd.GetOperationInput{OperationId: operation}).is("OperationNotFound")
	try(f, f.GetOperation, &sd.GetOperationInput{OperationId: operation, OwnerAccount: new(otherAccount)}).is("OK")

	f.deleteService(*created.Arn).is("OK")
	f.deleteService(serviceARN).is("AccessDeniedException")
	f.deleteNamespace(namespaceARN).is("AccessDeniedException")
}

func TestSharedNamesCanBeMadeToCollide(t *testing.T) {
	f := newFixture(t)
	f.shareShop()
	collide := func(on bool) { f.sim.Configure(func(s *cloudmap.Settings) { s.SharedNamesCollide = on }) }
	collide(true)
	f.createNamespace("shop").is("NamespaceAlreadyExists")

	collide(false)
	f.instance(f.web(), "ours", attrs{})
	equal(t, instanceIDs(f.discoverWeb("shop").ok()), []string{"ours"})

	collide(true)
	equal(t, instanceIDs(f.discoverWeb("shop").ok()), []string{"theirs"})
	equal(t, f.discoverWebOf("123456789012"), []string{"ours"})
}

func TestTheControlAPISharesANamespace(t *testing.T) {
	f := newFixture(t)
	share := func(owner string) int {
		body := strings.NewReader(`{"region": "us-west-2", "name": "shop", "owner": "` + owner + `"}`)
		reply := httptest.NewRecorder()
		f.sim.ServeHTTP(reply, httptest.NewRequest(http.MethodPost, "/_sim/cloudmap/shared", body))
		return reply.Code
	}
	equal(t, share("123456789012"), http.StatusBadRequest)
	equal(t, share(otherAccount), http.StatusOK)
	equal(t, share(otherAccount), http.StatusBadRequest)
	equal(t, len(f.sim.Snapshot()), 1)
	equal(t, f.sim.Snapshot()[0].SharedBy, otherAccount)
}
