package cloudmap_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	sd "github.com/aws/aws-sdk-go-v2/service/servicediscovery"
	"github.com/aws/aws-sdk-go-v2/service/servicediscovery/types"

	"github.com/microoperators/microoperators/e2e/sim/cloudmap"
)

func TestOneOperationAtATimePerInstance(t *testing.T) {
	f := newFixture(t)
	web := f.web()
	opID := f.register(web, "a", attrs{"old": "1"}).ok().OperationId
	f.getInstance(web, "a").is("InstanceNotFound")
	equal(t, errorAs[*types.DuplicateRequest](t, f.register(web, "a", attrs{}).err).DuplicateOperationId, opID)
	f.deregister(web, "a").is("DuplicateRequest")
	f.register(web, "b", attrs{}).is("OK")
	equal(t, f.await(opID), map[string]string{"SERVICE": web, "INSTANCE": "a"})

	opID = f.register(web, "a", attrs{"new": "2"}).ok().OperationId
	equal(t, f.getInstance(web, "a").ok().Instance.Attributes, attrs{"old": "1"})
	f.await(opID)
	equal(t, f.getInstance(web, "a").ok().Instance.Attributes, attrs{"new": "2"})

	opID = f.deregister(web, "a").ok().OperationId
	f.getInstance(web, "a").is("OK")
	f.register(web, "a", attrs{}).is("DuplicateRequest")
	f.await(opID)
	f.getInstance(web, "a").is("InstanceNotFound")
	f.deregister(web, "a").is("InstanceNotFound")
}

func TestRetriedRegistrationRunsOnce(t *testing.T) {
	f := newFixture(t)
	web := f.web()
	in := &sd.RegisterInstanceInput{
		ServiceId:        &web,
		InstanceId:       new("a"),
		CreatorRequestId: new("token"),
		Attributes:       attrs{"v": "1"},
	}
	opID := try(f, f.RegisterInstance, in).ok().OperationId
	equal(t, try(f, f.RegisterInstance, in).ok().OperationId, opID)
	f.await(opID)
	equal(t, *f.getInstance(web, "a").ok().Instance.CreatorRequestId, "token")

	f.await(f.deregister(web, "a").ok().OperationId)
	equal(t, try(f, f.RegisterInstance, in).ok().OperationId, opID)
	f.pass(operationTime)
	f.getInstance(web, "a").is("InstanceNotFound")

	in.Attributes = attrs{"v": "2"}
	try(f, f.RegisterInstance, in).is("InvalidInput")
}

func TestInstanceInput(t *testing.T) {
	f := newFixture(t)
	web := f.web()
	f.register(web, "aZ0_/:.@-"+strings.Repeat("a", 55), attrs{}).is("OK")
	for _, id := range []string{"", "a b", "a+b", strings.Repeat("a", 65)} {
		f.register(web, id, attrs{}).is("InvalidInput")
	}

	custom := func(count int) attrs {
		attributes := attrs{"AWS_INSTANCE_PORT": "80"}
		for i := range count {
			attributes[strconv.Itoa(i)] = ""
		}
		return attributes
	}
	totalling := func(size int) attrs {
		long := strings.Repeat("v", 999)
		return attrs{"a": long, "b": long, "c": long, "d": long, "e": strings.Repeat("v", size-4001)}
	}
	for i, good := range []attrs{
		custom(30), totalling(5000), {strings.Repeat("k", 255): strings.Repeat("v", 1024)}, {"!~": "a b\tc "},
		{"AWS_INSTANCE_IPV4": "192.0.2.1", "AWS_INSTANCE_IPV6": "2001:db8::1", "AWS_INSTANCE_PORT": "65535"},
		{"AWS_INIT_HEALTH_STATUS": "HEALTHY"},
	} {
		f.register(web, strconv.Itoa(i), good).is("OK")
	}
	for _, bad := range []attrs{
		custom(31), totalling(5001), {strings.Repeat("k", 256): ""}, {"k": strings.Repeat("v", 1025)},
		{"": "v"}, {"a b": "v"}, {"k": " v"}, {"k": "v\n"}, {"k": "é"}, {"AWS_OTHER": "v"},
		{"AWS_INSTANCE_IPV4": "2001:db8::1"}, {"AWS_INSTANCE_IPV4": ""}, {"AWS_INSTANCE_IPV6": "192.0.2.1"},
		{"AWS_INSTANCE_PORT": "65536"}, {"AWS_INSTANCE_PORT": "0"}, {"AWS_INSTANCE_PORT": "http"},
		{"AWS_INIT_HEALTH_STATUS": "FINE"}, {"AWS_EC2_INSTANCE_ID": "i-1"}, {"AWS_ALIAS_DNS_NAME": "lb.example"},
	} {
		f.register(web, "bad", bad).is("InvalidInput")
	}
}

func TestDNSRecordsDemandTheirAttributes(t *testing.T) {
	const v4, v6, port, alias = "AWS_INSTANCE_IPV4", "AWS_INSTANCE_IPV6", "AWS_INSTANCE_PORT", "AWS_ALIAS_DNS_NAME"
	f := newFixture(t)
	ns := f.dnsNamespace("corp", "vpc-1")
	for i, tc := range []struct {
		record    types.RecordType
		good, bad attrs
	}{
		{"A", attrs{v4: "192.0.2.1"}, attrs{v6: "2001:db8::1"}},
		{"AAAA", attrs{v6: "2001:db8::1"}, attrs{v4: "192.0.2.1"}},
		{"SRV", attrs{v4: "192.0.2.1", port: "80"}, attrs{v4: "192.0.2.1"}},
		{"SRV", attrs{v6: "2001:db8::1", port: "80"}, attrs{port: "80"}},
		{"CNAME", attrs{"AWS_INSTANCE_CNAME": "web.example"}, attrs{}},
		{"A", attrs{alias: "lb.example"}, attrs{alias: "lb.example", port: "80"}},
	} {
		svc := f.service(ns, strconv.Itoa(i), tc.record)
		f.register(svc, "a", tc.bad).is("InvalidInput")
		f.register(svc, "a", tc.good).is("OK")
	}
}

func TestNamespaceInstanceQuota(t *testing.T) {
	f := newFixture(t)
	f.sim.Configure(func(s *cloudmap.Settings) { s.MaxInstancesPerNamespace = 2 })
	ns := f.namespace("shop")
	web, api := f.service(ns, "web"), f.service(ns, "api")
	f.instance(web, "a", attrs{})
	f.register(api, "in-flight", attrs{}).is("OK")
	f.register(web, "b", attrs{}).is("ResourceLimitExceeded")
	f.instance(web, "a", attrs{"upsert": "fits"})

	opID := f.deregister(web, "a").ok().OperationId
	f.register(web, "b", attrs{}).is("ResourceLimitExceeded")
	f.await(opID)
	f.register(web, "b", attrs{}).is("OK")
}

func TestFullService(t *testing.T) {
	f := newFixture(t)
	web := f.web()
	for i := range 1000 {
		f.register(web, fmt.Sprintf("%04d", i), attrs{}).is("OK")
	}
	f.register(web, "more", attrs{}).is("ResourceLimitExceeded")
	f.pass(operationTime)
	f.register(web, "more", attrs{}).is("ResourceLimitExceeded")

	equal(t, len(f.discoverWeb("shop").ok().Instances), 100)
	in := &sd.DiscoverInstancesInput{NamespaceName: new("shop"), ServiceName: new("web"), MaxResults: new(int32(1000))}
	equal(t, len(try(f, f.DiscoverInstances, in).ok().Instances), 1000)
	in.MaxResults = new(int32(1001))
	try(f, f.DiscoverInstances, in).is("InvalidInput")

	// Paging carries on from the right place, although the last instance seen is gone.
	first := try(f, f.ListInstances, &sd.ListInstancesInput{ServiceId: &web}).ok()
	equal(t, len(first.Instances), 100)
	f.await(f.deregister(web, "0099").ok().OperationId)
	second := try(f, f.ListInstances, &sd.ListInstancesInput{ServiceId: &web, NextToken: first.NextToken}).ok()
	equal(t, *second.Instances[0].Id, "0100")
}
