package cloudmap_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	sd "github.com/aws/aws-sdk-go-v2/service/servicediscovery"
	"github.com/aws/aws-sdk-go-v2/service/servicediscovery/types"
)

func TestNamespaceAppearsWhenItsOperationEnds(t *testing.T) {
	f := newFixture(t)
	in := &sd.CreateHttpNamespaceInput{Name: new("shop"), Description: new("ours"), CreatorRequestId: new("token")}
	opID := try(f, f.CreateHttpNamespace, in).ok().OperationId
	op := f.operation(opID)
	id := op.Targets["NAMESPACE"]
	equal(t, op.Type, types.OperationTypeCreateNamespace)
	equal(t, op.Status, types.OperationStatusSubmitted)
	equal(t, *op.CreateDate, start)

	f.pass(operationTime - time.Millisecond)
	equal(t, f.operation(opID).Status, types.OperationStatusPending)
	f.getNamespace(id).is("NamespaceNotFound")
	f.createService(id, "web").is("NamespaceNotFound")

	f.pass(time.Millisecond)
	equal(t, f.operation(opID).Status, types.OperationStatusSuccess)
	ns := f.getNamespace(arnPrefix + "namespace/" + id).ok().Namespace
	equal(t, []string{
		*ns.Id, *ns.Arn, *ns.Name, *ns.Properties.HttpProperties.HttpName, string(ns.Type), *ns.Description,
		*ns.CreatorRequestId,
	},
		[]string{id, arnPrefix + "namespace/" + id, "shop", "shop", "HTTP", "ours", "token"})
}

func TestCreatingANamespaceTwice(t *testing.T) {
	f := newFixture(t)
	in := &sd.CreateHttpNamespaceInput{Name: new("shop"), CreatorRequestId: new("token")}
	opID := try(f, f.CreateHttpNamespace, in).ok().OperationId
	equal(t, try(f, f.CreateHttpNamespace, in).ok().OperationId, opID)
	equal(t, errorAs[*types.DuplicateRequest](t, f.createNamespace("shop").err).DuplicateOperationId, opID)

	id := f.await(opID)["NAMESPACE"]
	equal(t, try(f, f.CreateHttpNamespace, in).ok().OperationId, opID)
	again := f.createNamespace("shop")
	again.is("NamespaceAlreadyExists")
	exists := errorAs[*types.NamespaceAlreadyExists](t, again.err)
	equal(t, []string{*exists.NamespaceId, *exists.CreatorRequestId}, []string{id, "token"})

	in.Name = new("other")
	try(f, f.CreateHttpNamespace, in).is("InvalidInput")
	f.await(f.deleteNamespace(id).ok().OperationId)
	try(f, f.CreateHttpNamespace, in).is("OK")
}

func TestDeletingANamespace(t *testing.T) {
	f := newFixture(t)
	id := f.namespace("shop")
	web := f.service(id, "web")
	f.deleteNamespace(id).is("ResourceInUse")
	f.deleteService(web).is("OK")

	opID := f.deleteNamespace(id).ok().OperationId
	f.getNamespace(id).is("OK")
	f.deleteNamespace(id).is("DuplicateRequest")
	f.createNamespace("shop").is("DuplicateRequest")
	f.createService(id, "web").is("NamespaceNotFound")

	equal(t, f.await(opID), map[string]string{"NAMESPACE": id})
	f.getNamespace(id).is("NamespaceNotFound")
	f.deleteNamespace(id).is("NamespaceNotFound")
}

func TestReusedNameGetsAnotherHTTPName(t *testing.T) {
	f := newFixture(t)
	f.await(f.deleteNamespace(f.namespace("shop")).ok().OperationId)

	seen := map[string]bool{}
	for _, id := range []string{f.namespace("shop"), f.dnsNamespace("shop", "vpc-1"), f.dnsNamespace("shop", "vpc-2")} {
		httpName := *f.getNamespace(id).ok().Namespace.Properties.HttpProperties.HttpName
		if !strings.HasPrefix(httpName, "shop-") || seen[httpName] {
			t.Fatalf("HttpName is %q after %v", httpName, seen)
		}
		seen[httpName] = true
		f.discoverWeb(httpName).is("ServiceNotFound")
	}
	f.discoverWeb("shop").is("NamespaceNotFound")
}

func TestDNSNamespaceHasAHostedZone(t *testing.T) {
	f := newFixture(t)
	in := &sd.CreatePublicDnsNamespaceInput{Name: new("shop"), Properties: &types.PublicDnsNamespaceProperties{
		DnsProperties: &types.PublicDnsPropertiesMutable{SOA: &types.SOA{TTL: new(int64(7))}},
	}}
	try(f, f.CreatePublicDnsNamespace, in).is("InvalidInput")
	in.Name = new("shop.example")
	ns := f.getNamespace(f.await(try(f, f.CreatePublicDnsNamespace, in).ok().OperationId)["NAMESPACE"]).ok().Namespace
	equal(t, ns.Type, types.NamespaceTypeDnsPublic)
	equal(t, *ns.Properties.DnsProperties.SOA.TTL, 7)
	equal(t, (*ns.Properties.DnsProperties.HostedZoneId)[0], 'Z')
}

func TestNamespaceQuotaIsPerRegionAndCountsOperations(t *testing.T) {
	f := newFixture(t)
	for i := range 50 {
		f.createNamespace(strconv.Itoa(i)).is("OK")
	}
	f.createNamespace("more").is("ResourceLimitExceeded")

	elsewhere := f.as("admin", "eu-west-1")
	id := elsewhere.namespace("0")
	equal(t, len(elsewhere.listNamespaces().ok().Namespaces), 1)
	f.getNamespace(id).is("NamespaceNotFound")

	f.await(f.deleteNamespace(*f.listNamespaces().ok().Namespaces[0].Id).ok().OperationId)
	f.createNamespace("more").is("OK")
}

func TestNamespaceInput(t *testing.T) {
	f := newFixture(t)
	f.createNamespace("!" + strings.Repeat("~", 1023)).is("OK")
	for _, name := range []string{"", "a b", "é", "arn:x", strings.Repeat("a", 1025)} {
		f.createNamespace(name).is("InvalidInput")
	}
	tag := func(key string) types.Tag { return types.Tag{Key: &key, Value: new("")} }
	for _, in := range []*sd.CreateHttpNamespaceInput{
		{CreatorRequestId: new(strings.Repeat("t", 65))},
		{Description: new(strings.Repeat("d", 1025))},
		{Tags: []types.Tag{tag("a"), tag("a")}},
		{Tags: []types.Tag{tag("aws:a")}},
		{Tags: []types.Tag{tag(strings.Repeat("k", 129))}},
	} {
		in.Name = new("shop")
		try(f, f.CreateHttpNamespace, in).is("InvalidInput")
	}
	in := &sd.CreateHttpNamespaceInput{Name: new("shop")}
	for i := range 51 {
		in.Tags = append(in.Tags, tag(strconv.Itoa(i)))
	}
	try(f, f.CreateHttpNamespace, in).is("TooManyTagsException")
	in.Tags = in.Tags[:50]
	try(f, f.CreateHttpNamespace, in).is("OK")
}

func TestNamespaceFilters(t *testing.T) {
	f := newFixture(t)
	f.namespace("shop")
	f.namespace("shopping")
	f.dnsNamespace("shop", "vpc-1")
	filter := func(
		name types.NamespaceFilterName, condition types.FilterCondition, values ...string,
	) types.NamespaceFilter {
		return types.NamespaceFilter{Name: name, Condition: condition, Values: values}
	}
	found := func(filters ...types.NamespaceFilter) string {
		var names []string
		for _, ns := range f.listNamespaces(filters...).ok().Namespaces {
			names = append(names, *ns.Name+"/"+string(ns.Type))
		}
		slices.Sort(names)
		return strings.Join(names, " ")
	}
	equal(t, found(filter("NAME", "", "shop")), "shop/DNS_PRIVATE shop/HTTP")
	equal(t, found(filter("HTTP_NAME", "EQ", "shop")), "shop/HTTP")
	equal(t, found(filter("NAME", "BEGINS_WITH", "shop"), filter("TYPE", "EQ", "HTTP")), "shop/HTTP shopping/HTTP")
	equal(t, found(filter("TYPE", "BEGINS_WITH", "DNS"), filter("RESOURCE_OWNER", "", "SELF")), "shop/DNS_PRIVATE")
	equal(t, found(filter("RESOURCE_OWNER", "", "OTHER_ACCOUNTS")), "")

	for _, bad := range []types.NamespaceFilter{
		filter("NAMESPACE_ID", "", "ns-1"), filter("NAME", "IN", "shop"), filter("NAME", "EQ", "a", "b"),
		filter("NAME", "EQ", ""), filter("TYPE", "EQ", "DNS"), filter("RESOURCE_OWNER", "BEGINS_WITH", "SELF"),
	} {
		f.listNamespaces(bad).is("InvalidInput")
	}
}
