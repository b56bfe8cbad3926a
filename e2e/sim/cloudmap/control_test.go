package cloudmap_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/microoperators/microoperators/e2e/sim"
	"github.com/microoperators/microoperators/e2e/sim/cloudmap"
)

func (f *fixture) control(method, resource, body string) response {
	f.t.Helper()
	return f.send(method, "/_sim/cloudmap/"+resource, body, nil)
}

func TestPatchMergesOverTheSettings(t *testing.T) {
	f := newFixture(t)
	want := f.sim.Settings()
	patch := func(body string) {
		t.Helper()
		equal(t, decode[cloudmap.Settings](t, f.control(http.MethodPatch, "settings", body).body), want)
		equal(t, decode[cloudmap.Settings](t, f.control(http.MethodGet, "settings", "").body), want)
		equal(t, f.sim.Settings(), want)
	}
	const document = `{"Version": "2012-10-17", "Statement": {"Effect": "Deny", "Action": "*", "Resource": "*"}}`
	policy := decode[cloudmap.Policy](t, document)

	want.StaleReads = sim.Duration(2 * time.Second)
	want.DownFor = []string{"a"}
	want.Policies = map[string]cloudmap.Policy{"a": policy}
	patch(`{"staleReads": "2s", "downFor": ["a"], "policies": {"a": ` + document + `}}`)
	want.Policies["b"] = policy
	patch(`{"policies": {"b": ` + document + `}}`)
	delete(want.Policies, "a")
	patch(`{"policies": {"a": null}}`)
	want.DownFor, want.Policies = nil, nil
	patch(`{"downFor": null, "policies": null}`)
}

func TestBadPatchChangesNothing(t *testing.T) {
	f := newFixture(t)
	f.sim.Configure(func(s *cloudmap.Settings) { s.DownFor = []string{"kept"} })
	before := f.sim.Settings()
	for member, mention := range map[string]string{
		`"dwon": true`:                   "dwon",
		`"throttleFraction": 1.5`:        "throttleFraction is 1.5, but must be from 0 to 1",
		`"failOperations": -1`:           "failOperations",
		`"controlPlaneRate": -1`:         "controlPlaneRate",
		`"maxNamespaces": -1`:            "maxNamespaces",
		`"maxInstancesPerNamespace": -1`: "maxInstancesPerNamespace",
		`"operationDuration": "-1s"`:     "operationDuration",
		`"operationDuration": 300`:       "operationDuration",
		`"staleReads": "1h"`:             "staleReads is 1h0m0s, but must be from 0s to 10m0s",
		`"policies": {"a": {}}`:          "Version",
		`"down": true} {`:                "invalid character",
	} {
		got := f.control(http.MethodPatch, "settings", `{"downFor": ["lost"], `+member+`}`)
		if got.status != http.StatusBadRequest || !strings.Contains(got.body, mention) {
			t.Errorf("%s: got %d %q, want 400 and %q", member, got.status, got.body, mention)
		}
	}
	equal(t, f.sim.Settings(), before)
	equal(t, f.control(http.MethodPut, "settings", "{}").status, http.StatusMethodNotAllowed)
}

func TestConfigurePanicsOnBadSettings(t *testing.T) {
	simulator := cloudmap.New(cloudmap.DefaultSettings())
	defer func() {
		equal(t, fmt.Sprint(recover()), "cloudmap: invalid settings: failOperations is 2, but must be from 0 to 1")
		equal(t, simulator.Settings(), cloudmap.DefaultSettings())
	}()
	simulator.Configure(func(s *cloudmap.Settings) { s.FailOperations = 2 })
}

func TestCallsAreCounted(t *testing.T) {
	f := newFixture(t)
	f.as("b", region).listNamespaces().is("OK")
	f.createNamespace("shop").is("OK")
	f.createNamespace("shop").is("DuplicateRequest")
	f.createNamespace("shop").is("DuplicateRequest")
	want := []cloudmap.CallCount{
		{AccessKey: "admin", Operation: "CreateHttpNamespace", Result: "DuplicateRequest", Write: true, Count: 2},
		{AccessKey: "admin", Operation: "CreateHttpNamespace", Result: "OK", Write: true, Count: 1},
		{AccessKey: "b", Operation: "ListNamespaces", Result: "OK", Count: 1},
	}
	equal(t, decode[[]cloudmap.CallCount](t, f.control(http.MethodGet, "calls", "").body), want)
	equal(t, f.sim.Calls(), want)
}

func TestSnapshotIsACopyOfTheTrueState(t *testing.T) {
	f := newFixture(t)
	shop, elsewhere := f.namespace("shop"), f.as("admin", "eu-west-1").namespace("zoo")
	web, api := f.service(shop, "web"), f.service(shop, "api")
	f.register(web, "a", attrs{"k": "v"}).is("OK")
	f.pass(operationTime) // No call follows, so the snapshot has to finish the operation.
	want := []cloudmap.Namespace{
		{Region: "eu-west-1", ID: elsewhere, Name: "zoo", HTTPName: "zoo", Type: "HTTP", Services: []cloudmap.Service{}},
		{Region: region, ID: shop, Name: "shop", HTTPName: "shop", Type: "HTTP", Services: []cloudmap.Service{
			{ID: api, Name: "api", Instances: map[string]attrs{}},
			{ID: web, Name: "web", Instances: map[string]attrs{"a": {"k": "v"}}},
		}},
	}
	got := f.sim.Snapshot()
	equal(t, got, want)
	got[1].Services[1].Instances["a"]["k"] = "changed"
	equal(t, decode[[]cloudmap.Namespace](t, f.control(http.MethodGet, "state", "").body), want)
}
