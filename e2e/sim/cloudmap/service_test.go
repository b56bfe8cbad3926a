package cloudmap_test

import (
	"strconv"
	"strings"
	"testing"

	sd "github.com/aws/aws-sdk-go-v2/service/servicediscovery"
	"github.com/aws/aws-sdk-go-v2/service/servicediscovery/types"
)

func TestCreatingAServiceTwice(t *testing.T) {
	f := newFixture(t)
	ns := f.namespace("shop")
	in := &sd.CreateServiceInput{
		NamespaceId:      &ns,
		Name:             new("web"),
		Description:      new("ours"),
		CreatorRequestId: new("token"),
	}
	id := *try(f, f.CreateService, in).ok().Service.Id
	equal(t, *try(f, f.CreateService, in).ok().Service.Id, id)

	svc := try(f, f.GetService, &sd.GetServiceInput{Id: new(arnPrefix + "service/" + id)}).ok().Service
	equal(t, []string{*svc.Id, *svc.NamespaceId, *svc.Name, string(svc.Type), *svc.Description, *svc.CreatorRequestId},
		[]string{id, ns, "web", "HTTP", "ours", "token"})

	again := f.createService(ns, "web")
	again.is("ServiceAlreadyExists")
	exists := errorAs[*types.ServiceAlreadyExists](t, again.err)
	equal(t, []string{*exists.ServiceId, *exists.ServiceArn, *exists.CreatorRequestId}, []string{id, *svc.Arn, "token"})

	in.Name = new("other")
	try(f, f.CreateService, in).is("InvalidInput")
	f.deleteService(id).is("OK")
	try(f, f.CreateService, in).is("OK")
}

func TestServiceInUseUntilItsLastInstanceIsGone(t *testing.T) {
	f := newFixture(t)
	web := f.web()
	opID := f.register(web, "a", attrs{}).ok().OperationId
	f.deleteService(web).is("ResourceInUse")
	f.await(opID)
	f.deleteService(web).is("ResourceInUse")
	opID = f.deregister(web, "a").ok().OperationId
	f.deleteService(web).is("ResourceInUse")
	f.await(opID)

	f.deleteService(web).is("OK")
	f.deleteService(web).is("ServiceNotFound")
	f.register(web, "a", attrs{}).is("ServiceNotFound")
	f.discoverWeb("shop").is("ServiceNotFound")
}

func TestServiceNames(t *testing.T) {
	f := newFixture(t)
	ns, label := f.namespace("shop"), strings.Repeat("a", 63)
	for _, name := range []string{"a", "A", "_http._tcp", label + "." + label, "."} {
		f.createService(ns, name).is("OK")
	}
	for _, name := range []string{"", "-a", "a-", "a..b", "a/b", "_", label + "a", label + "." + label + ".a"} {
		f.createService(ns, name).is("InvalidInput")
	}

	dns := f.dnsNamespace("corp", "vpc-1")
	f.createService(dns, "web", "A").is("OK")
	f.createService(dns, "WEB", "A").is("ServiceAlreadyExists")
}

func TestServiceMustSuitItsNamespace(t *testing.T) {
	f := newFixture(t)
	dns := f.dnsNamespace("corp", "vpc-1")
	f.createService(f.namespace("shop"), "web", "A").is("InvalidInput")
	f.createService(dns, "web").is("InvalidInput")
	f.createService(dns, "web", "A", "SRV").is("InvalidInput")
	f.createService(dns, "web", "A", "A").is("InvalidInput")
	equal(t, f.createService(dns, "web", "AAAA", "A").ok().Service.Type, types.ServiceTypeDnsHttp)

	in := &sd.CreateServiceInput{
		NamespaceId: &dns,
		Name:        new("api"),
		Type:        types.ServiceTypeOptionHttp,
		DnsConfig:   dnsConfig("A"),
	}
	try(f, f.CreateService, in).is("InvalidInput")
	in.DnsConfig = nil
	apiOnly := try(f, f.CreateService, in).ok().Service
	equal(t, apiOnly.Type, types.ServiceTypeHttp)
	f.register(*apiOnly.Id, "bare", attrs{}).is("OK")

	multivalueCNAME := dnsConfig("CNAME")
	multivalueCNAME.RoutingPolicy = types.RoutingPolicyMultivalue
	try(f, f.CreateService, &sd.CreateServiceInput{NamespaceId: &dns, Name: new("c"), DnsConfig: multivalueCNAME}).
		is("InvalidInput")
}

func TestListServicesFiltersAfterPaging(t *testing.T) {
	f := newFixture(t)
	shop, other := f.namespace("shop"), f.namespace("other")
	for i := range 101 {
		f.service(other, "s"+strconv.Itoa(i))
	}
	web := f.service(shop, "web")

	first := try(f, f.ListServices, &sd.ListServicesInput{}).ok()
	second := try(f, f.ListServices, &sd.ListServicesInput{NextToken: first.NextToken}).ok()
	equal(t, []int{len(first.Services), len(second.Services)}, []int{100, 2})
	equal(t, second.NextToken, nil)

	var found []string
	pages := sd.NewListServicesPaginator(f, &sd.ListServicesInput{
		MaxResults: new(int32(10)),
		Filters:    []types.ServiceFilter{{Name: "NAMESPACE_ID", Values: []string{shop}}},
	})
	count := 0
	for ; pages.HasMorePages(); count++ {
		page, err := pages.NextPage(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		for _, svc := range page.Services {
			found = append(found, *svc.Id)
		}
	}
	equal(t, found, []string{web})
	equal(t, count, 11)

	try(f, f.ListServices, &sd.ListServicesInput{MaxResults: new(int32(101))}).is("InvalidInput")
	try(f, f.ListServices, &sd.ListServicesInput{MaxResults: new(int32(0))}).is("InvalidInput")
	try(f, f.ListServices, &sd.ListServicesInput{NextToken: new("made up")}).is("InvalidInput")
	try(f, f.ListNamespaces, &sd.ListNamespacesInput{NextToken: first.NextToken}).is("InvalidInput")
}
