package site

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/operators/psc/internal/model"
)

const gceConf = `[global]
project-id = shop
network-project-id = host
local-zone = us-east1-b
network-name = vpc
subnetwork-name = nodes
api-endpoint = https://compute.example/compute/v1/
`

// cluster answers the two reads that Find makes on OpenShift.
type cluster struct {
	client.Reader
	err            error
	infrastructure configv1.Infrastructure
	config         string
}

var kubernetes = cluster{err: &meta.NoKindMatchError{}}

func openShift(configMap, config string) cluster {
	c := cluster{config: config}
	c.infrastructure.Spec.CloudConfig = configv1.ConfigMapFileReference{Name: configMap, Key: "config"}
	c.infrastructure.Status.PlatformStatus = &configv1.PlatformStatus{GCP: &configv1.GCPPlatformStatus{
		ProjectID: "shift", Region: "asia-east1",
	}}
	return c
}

func (c cluster) Get(_ context.Context, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	switch key.String() {
	case "/cluster":
		*object.(*configv1.Infrastructure) = c.infrastructure
	case "openshift-config/cloud-provider-config":
		object.(*corev1.ConfigMap).Data = map[string]string{"config": c.config}
	default:
		return apierrors.NewNotFound(corev1.Resource("configmaps"), key.Name)
	}
	return c.err
}

// find is Find with a file of that content, if there is any.
func find(t *testing.T, flags Settings, config string, c cluster) (Site, error) {
	var path string
	if config != "" {
		path = filepath.Join(t.TempDir(), "gce.conf")
		if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Find(t.Context(), flags, path, c)
}

func TestParseConfigReadsFilesAsUsersSaveThem(t *testing.T) {
	want := Settings{
		Project:        "shop",
		NetworkProject: "host",
		Zone:           "us-east1-b",
		Network:        "vpc",
		Subnetwork:     "nodes",
		APIEndpoint:    "https://compute.example/compute/v1/",
	}
	edit := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(gceConf) }
	for what, content := range map[string]string{
		"plain":             gceConf,
		"CRLF":              edit("\n", "\r\n"),
		"byte-order mark":   "\ufeff" + edit("\n", "\r\n"),
		"no last newline":   strings.TrimSpace(gceConf),
		"no spaces":         edit(" = ", "="),
		"tabs and gaps":     edit("\n", " \n\n\t", " = ", "\t=  "),
		"capitals":          edit("[global]", "[Global]", "local-zone", "Local-Zone"),
		"comment lines":     "# Zürich\n" + gceConf + "; project-id = old\n# local-zone = old\n",
		"trailing comments": edit("[global]", "[global] ; main", "shop", "shop # ours", "host", "host ; theirs"),
		"quotes":            edit("shop", `"shop"`, "host", `"host" ; theirs`),
		"a key given twice": edit("[global]\n", "[global]\nproject-id = old\n"),
		"unknown keys": edit(
			"[global]\n",
			"[global]\nmultizone\nnode-tags = a\nnode-tags = b\ntoken-url =\n"+`token-body = "{\"projectNumber\":1}"`+"\n",
		),
		"another section": gceConf + "[other]\nproject-id = other\n",
	} {
		if got, err := ParseConfig([]byte(content)); got != want || err != nil {
			t.Errorf("%s: got %+v, %v", what, got, err)
		}
	}
}

func TestParseConfigRefusesOtherFilesWithoutQuotingThem(t *testing.T) {
	for content, problem := range map[string]string{
		"":                      "no [global] section",
		"token-body = secret\n": "no [global] section",
		`{"type": "service_account", "private_key": "secret"}`: "no [global] section",
		"[global]\ntoken-body: secret\n":                       "not in gce.conf's format",
		"[global]\nproject-id\n":                               "project-id has no value",
		"[global token-body = secret\n":                        "not in gce.conf's format",
		"[global]\ntoken-body = `secret\n":                     "not in gce.conf's format",
	} {
		if _, err := ParseConfig([]byte(content)); err == nil || !strings.Contains(err.Error(), problem) ||
			strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v, want %q", content, err, problem)
		}
	}
}

func TestFindTakesFlagsThenTheFileThenOpenShift(t *testing.T) {
	vpc := model.Ref{Project: "host", Collection: model.Networks, Name: "vpc"}
	nodes := func(region string) model.Ref {
		return model.Ref{Project: "host", Region: region, Collection: model.Subnets, Name: "nodes"}
	}
	const endpoint = "https://compute.example/compute/v1/"
	unasked := cluster{err: errors.New("the cluster was asked")}
	for what, c := range map[string]struct {
		flags   Settings
		config  string
		cluster cluster
		want    Site
	}{
		"flags": {
			Settings{Project: "p", Region: "us-west1"},
			"",
			unasked,
			Site{Project: "p", Region: "us-west1", NetworkProject: "p"},
		},
		"a network's path gives the host project": {Settings{Project: "p", Region: "us-west1",
			Network: vpc.URL(), Subnetwork: "nodes"}, "", unasked,
			Site{Project: "p", Region: "us-west1", NetworkProject: "host", Network: vpc, Subnetwork: nodes("us-west1")}},
		"the file": {Settings{}, gceConf, unasked,
			Site{
				Project:        "shop",
				Region:         "us-east1",
				Zone:           "us-east1-b",
				NetworkProject: "host",
				Network:        vpc,
				Subnetwork:     nodes("us-east1"),
				APIEndpoint:    endpoint,
			}},
		"flags over the file": {Settings{Project: "p", Zone: "us-west1-a"}, gceConf, unasked,
			Site{
				Project:        "p",
				Region:         "us-west1",
				Zone:           "us-west1-a",
				NetworkProject: "host",
				Network:        vpc,
				Subnetwork:     nodes("us-west1"),
				APIEndpoint:    endpoint,
			}},
		"OpenShift": {Settings{}, "",
			openShift("cloud-provider-config", "[global]\nproject-id = old\nnetwork-project-id = host\nsubnetwork-name = nodes"),
			Site{Project: "shift", Region: "asia-east1", NetworkProject: "host", Subnetwork: nodes("asia-east1")}},
		"the file over OpenShift": {
			Settings{},
			"[global]\nproject-id = p",
			openShift("", ""),
			Site{Project: "p", Region: "asia-east1", NetworkProject: "p"},
		},
	} {
		if got, err := find(t, c.flags, c.config, c.cluster); got != c.want || err != nil {
			t.Errorf("%s: got %+v, %v; want %+v", what, got, err, c.want)
		}
	}
}

func TestFindNamesTheBadSetting(t *testing.T) {
	for problem, flags := range map[string]Settings{
		"no project: ":                    {Region: "us-east1"},
		"no region: ":                     {Project: "p"},
		`"My Shop" is not a project`:      {Project: "My Shop", Region: "us-east1"},
		`the network's project "Host"`:    {Project: "p", Region: "us-east1", NetworkProject: "Host"},
		`"us-east1-b" is not a region`:    {Project: "p", Region: "us-east1-b"},
		`"us-east1" is not a zone`:        {Project: "p", Zone: "us-east1"},
		`the network: "a/b"`:              {Project: "p", Region: "us-east1", Network: "a/b"},
		"us-west1-a is not in the region": {Project: "p", Region: "us-east1", Zone: "us-west1-a"},
		"not in the network's project, a": {
			Project: "p", Region: "us-east1", NetworkProject: "a", Network: "projects/b/global/networks/vpc",
		},
		`the subnetwork: "a/b"`:                 {Project: "p", Region: "us-east1", Subnetwork: "a/b"},
		`endpoint "compute.example:443" is not`: {Project: "p", Region: "us-east1", APIEndpoint: "compute.example:443"},
	} {
		if _, err := find(t, flags, "", kubernetes); err == nil || !strings.Contains(err.Error(), problem) {
			t.Errorf("got %v, want %q", err, problem)
		}
	}
}

func TestFindNamesTheBadSource(t *testing.T) {
	for problem, c := range map[string]struct {
		config  string
		cluster cluster
	}{
		"gce.conf: it has no [global]":                      {"project-id = p", kubernetes},
		"no project: ":                                      {"", cluster{}},
		"Infrastructure: forbidden; or give --project":      {"", cluster{err: errors.New("forbidden")}},
		"configuration openshift-config/missing":            {"", openShift("missing", "")},
		"cloud-provider-config: it has no [global] section": {"", openShift("cloud-provider-config", "")},
	} {
		if _, err := find(t, Settings{}, c.config, c.cluster); err == nil || !strings.Contains(err.Error(), problem) {
			t.Errorf("got %v, want %q", err, problem)
		}
	}
	if _, err := Find(
		t.Context(), Settings{Project: "p", Region: "us-east1"}, filepath.Join(t.TempDir(), "missing"), kubernetes,
	); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing file: got %v", err)
	}
}

func TestAnEndpointGetsItsPathAndItsLastSlash(t *testing.T) {
	for endpoint, want := range map[string]string{
		"http://127.0.0.1:8080":                "http://127.0.0.1:8080/compute/v1/",
		"https://compute.example/":             "https://compute.example/compute/v1/",
		"https://compute.example/compute/beta": "https://compute.example/compute/beta/",
	} {
		if got, err := baseURL(endpoint); got != want || err != nil {
			t.Errorf("%s: got %s, %v", endpoint, got, err)
		}
	}
}

func TestParseConfigTakesLinesThatEndInCR(t *testing.T) {
	if got, err := ParseConfig([]byte("[global]\rproject-id = p\r")); got.Project != "p" || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
}
