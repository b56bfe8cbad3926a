// Package site finds out where in Google Cloud the cluster is: from flags, then gce.conf, then OpenShift.
package site

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/operators/psc/internal/model"
)

// Settings are as a user gives them. Any may be empty.
type Settings struct {
	Project        string
	Region         string
	Zone           string
	NetworkProject string
	// Network and Subnetwork are names, paths or URLs.
	Network     string
	Subnetwork  string
	APIEndpoint string
}

// Site is where the cluster is.
type Site struct {
	Project string
	Region  string
	// NetworkProject is the Shared VPC host, or Project.
	NetworkProject string
	// Zone, Network, Subnetwork and APIEndpoint are zero if they are not known.
	Zone        string
	Network     model.Ref
	Subnetwork  model.Ref
	APIEndpoint string
}

// Find fills what the flags leave out from a gce.conf, if one is named, and then from OpenShift, if the project or the
// region is still missing.
func Find(ctx context.Context, flags Settings, configPath string, cluster client.Reader) (Site, error) {
	settings := flags
	if configPath != "" {
		content, err := os.ReadFile(configPath)
		if err != nil {
			return Site{}, fmt.Errorf("--config-file-path: %w", err)
		}
		file, err := ParseConfig(content)
		if err != nil {
			return Site{}, fmt.Errorf("--config-file-path: %s: %w", configPath, err)
		}
		settings = settings.or(file)
	}
	if settings.Project == "" || cmp.Or(settings.Region, settings.Zone) == "" {
		found, err := fromOpenShift(ctx, cluster)
		if err != nil {
			return Site{}, fmt.Errorf("%w; or give --project and --region", err)
		}
		settings = settings.or(found)
	}
	return settings.resolve()
}

func (s Settings) or(fallback Settings) Settings {
	return Settings{
		Project:        cmp.Or(s.Project, fallback.Project),
		Region:         cmp.Or(s.Region, fallback.Region),
		Zone:           cmp.Or(s.Zone, fallback.Zone),
		NetworkProject: cmp.Or(s.NetworkProject, fallback.NetworkProject),
		Network:        cmp.Or(s.Network, fallback.Network),
		Subnetwork:     cmp.Or(s.Subnetwork, fallback.Subnetwork),
		APIEndpoint:    cmp.Or(s.APIEndpoint, fallback.APIEndpoint),
	}
}

func (s Settings) resolve() (site Site, err error) {
	site = Site{Project: s.Project, Region: s.Region, Zone: s.Zone, NetworkProject: cmp.Or(s.NetworkProject, s.Project)}
	if i := strings.LastIndexByte(s.Zone, '-'); site.Region == "" && i > 0 {
		site.Region = s.Zone[:i]
	}
	switch {
	case s.Project == "":
		return Site{}, errors.New(
			"no project: set the chart's value project (--project), or project-id in the file that --config-file-path " +
				"names")
	case !model.IsProject(s.Project):
		return Site{}, fmt.Errorf("%q is not a project's id or number", s.Project)
	case !model.IsProject(site.NetworkProject):
		return Site{}, fmt.Errorf("the network's project %q is not a project's id or number", site.NetworkProject)
	case s.Zone != "" && (!model.IsName(s.Zone) || !looksLikeZone(s.Zone)):
		return Site{}, fmt.Errorf("%q is not a zone such as us-central1-a", s.Zone)
	case site.Region == "":
		return Site{}, errors.New(
			"no region: set the chart's value region (--region), or local-zone in the file that --config-file-path names")
	case !model.IsName(site.Region) || looksLikeZone(site.Region):
		return Site{}, fmt.Errorf("%q is not a region such as us-central1", site.Region)
	case s.Zone != "" && !strings.HasPrefix(s.Zone, site.Region+"-"):
		return Site{}, fmt.Errorf("the zone %s is not in the region %s", s.Zone, site.Region)
	}
	if s.Network != "" {
		site.Network, err = model.ParseRef(s.Network, model.Ref{Project: site.NetworkProject, Collection: model.Networks})
		if err != nil {
			return Site{}, fmt.Errorf("the network: %w", err)
		}
		if s.NetworkProject != "" && !model.MayBeSameProject(s.NetworkProject, site.Network.Project) {
			return Site{}, fmt.Errorf("the network %s is not in the network's project, %s", site.Network, s.NetworkProject)
		}
		site.NetworkProject = site.Network.Project
	}
	if s.Subnetwork != "" {
		if site.Subnetwork, err = model.ParseRef(s.Subnetwork, site.Subnets(site.Region)); err != nil {
			return Site{}, fmt.Errorf("the subnetwork: %w", err)
		}
	}
	site.APIEndpoint, err = baseURL(s.APIEndpoint)
	return site, err
}

func looksLikeZone(name string) bool { return strings.Count(name, "-") >= 2 }

func baseURL(endpoint string) (string, error) {
	if endpoint == "" {
		return "", nil
	}
	parsed, err := url.Parse(endpoint)
	if err != nil || parsed.Host == "" || (parsed.Scheme != "https" && parsed.Scheme != "http") {
		return "", fmt.Errorf("the API endpoint %q is not a URL such as https://compute.googleapis.com/compute/v1/",
			endpoint)
	}
	parsed.Path = cmp.Or(strings.TrimSuffix(parsed.Path, "/"), "/compute/v1") + "/"
	return parsed.String(), nil
}

// Subnets returns the place where a subnet's bare name is looked up.
func (s Site) Subnets(region string) model.Ref {
	return model.Ref{Project: s.NetworkProject, Region: region, Collection: model.Subnets}
}

// In returns one of the collections in the cluster's project and region.
func (s Site) In(collection model.Collection) model.Ref {
	return model.Ref{Project: s.Project, Region: s.Region, Collection: collection}
}
