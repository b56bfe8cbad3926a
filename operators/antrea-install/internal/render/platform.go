package render

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
)

// Platform is what the cluster adds to a spec. It is stored.
type Platform struct {
	Name string `json:"name"`
	// CNIConfDir and CNIBinDir are "" for the manifest's.
	CNIConfDir string `json:"cniConfDir,omitempty"`
	CNIBinDir  string `json:"cniBinDir,omitempty"`

	// The fields below are set only on OpenShift.

	NetworkType    string                         `json:"networkType,omitempty"`
	ClusterNetwork []configv1.ClusterNetworkEntry `json:"clusterNetwork,omitempty"`
	ServiceNetwork []string                       `json:"serviceNetwork,omitempty"`
	// Network is the UID of the Network that owns the objects.
	Network types.UID `json:"network,omitempty"`
	// APIServer is set if there is no kube-proxy, and so no Service to reach it by.
	APIServer string `json:"apiServer,omitempty"`
	// Needs is worked out when a revision is new. A revision that is stored keeps its own, whatever the cluster does.
	Needs Needs `json:"needs,omitzero"`
}

// Needs is where Antrea's release does not suit an OpenShift cluster as it is.
type Needs struct {
	// ProxyAll is true if there is no kube-proxy, so that Antrea must serve NodePorts and the nodes' own traffic.
	ProxyAll bool `json:"proxyAll,omitempty"`
	// RaisedCNIVersion gives the release's CNI file MultusCNIVersion.
	RaisedCNIVersion bool `json:"raisedCNIVersion,omitempty"`
	// RefusesOlderCNI is true if the running Multus already needs that version.
	RefusesOlderCNI bool `json:"refusesOlderCNI,omitempty"`
	// MultiArch is true if a node is not amd64, the only architecture of the -ubi images.
	MultiArch bool `json:"multiArch,omitempty"`
}

// MultusCNIVersion is the least cniVersion that Multus takes in the primary CNI file, from OpenShift 4.23 and 5.0.
const MultusCNIVersion = "0.4.0"

// Kubernetes is the platform that adds nothing to a spec.
var Kubernetes = Platform{Name: v1.Kubernetes}

// OpenShift reads the two Networks named cluster. apiServer is the internal URL, if it is known.
func OpenShift(network *configv1.Network, operator *operatorv1.Network, apiServer string) (Platform, error) {
	spec := network.Spec
	p := Platform{
		Name:           v1.OpenShift,
		CNIConfDir:     "/var/run/multus/cni/net.d",
		CNIBinDir:      "/var/lib/cni/bin",
		NetworkType:    spec.NetworkType,
		ClusterNetwork: spec.ClusterNetwork,
		ServiceNetwork: spec.ServiceNetwork,
		Network:        network.UID,
	}
	if ptr.Deref(operator.Spec.DisableMultiNetwork, false) {
		p.CNIConfDir = "/etc/kubernetes/cni/net.d"
	} else {
		p.Needs.RaisedCNIVersion = true
	}
	if !ptr.Deref(operator.Spec.DeployKubeProxy, true) {
		p.APIServer, p.Needs.ProxyAll = apiServer, true
	}
	switch {
	case !strings.EqualFold(spec.NetworkType, "antrea"):
		return Platform{}, fmt.Errorf("its networkType is %q, not antrea", spec.NetworkType)
	case len(spec.ClusterNetwork) == 0 || len(spec.ServiceNetwork) == 0:
		return Platform{}, errors.New("it needs a clusterNetwork and a serviceNetwork")
	}
	ranges := slices.Clone(spec.ServiceNetwork)
	for _, entry := range spec.ClusterNetwork {
		ranges = append(ranges, entry.CIDR)
	}
	var seen []netip.Prefix
	for _, text := range ranges {
		prefix, err := netip.ParsePrefix(text)
		if err != nil {
			return Platform{}, fmt.Errorf("%q is not a range", text)
		}
		if i := slices.IndexFunc(seen, prefix.Overlaps); i >= 0 {
			return Platform{}, fmt.Errorf("%s and %s overlap", seen[i], prefix)
		}
		seen = append(seen, prefix)
	}
	return p, nil
}

func isIPv6(cidr string) bool { return strings.Contains(cidr, ":") }

// HasIPv6 reports whether the cluster is known to have that family.
func (p Platform) HasIPv6() bool { return slices.ContainsFunc(p.ServiceNetwork, isIPv6) }

var addressFamilies = []struct {
	isIPv6              bool
	maskKey, serviceKey string
}{
	{false, config.KeyMaskIPv4, "serviceCIDR"},
	{true, config.KeyMaskIPv6, "serviceCIDRv6"},
}

func (p Platform) usesUBI() bool { return p.Name == v1.OpenShift && !p.Needs.MultiArch }

// cniFile returns the release's CNI file as the platform needs it.
func (p Platform) cniFile(own string) string {
	if p.Needs.RaisedCNIVersion {
		return config.WithCNIVersion(own, MultusCNIVersion)
	}
	return own
}

// fillForPlatform returns the two files with the keys that the platform decides.
func (in *Install) fillForPlatform() (agent, controller config.File) {
	agent, controller = in.Platform.fill(in.agentConfig.base, in.controllerConfig.base)
	// A spec that sets the key may have a proxy of its own.
	if in.Platform.Needs.ProxyAll && !in.agentConfig.given.Sets(config.KeyProxyAll) {
		agent = agent.With(config.KeyProxyAll, true)
	}
	return agent, controller
}

// fill sets the keys that OpenShift decides. OpenShift gives nodes no pod ranges, so Antrea must.
func (p Platform) fill(agent, controller config.File) (_, _ config.File) {
	if len(p.ClusterNetwork) == 0 {
		return agent, controller
	}
	controller = controller.With("featureGates.NodeIPAM", true).With(config.KeyNodeIPAM, true)
	var ranges []any
	for _, own := range controller.Values().List(config.KeyPodCIDRs) {
		ranges = append(ranges, own)
	}
	for _, family := range addressFamilies {
		inFamily := func(cidr string) bool { return isIPv6(cidr) == family.isIPv6 }
		i := slices.IndexFunc(p.ClusterNetwork, func(e configv1.ClusterNetworkEntry) bool { return inFamily(e.CIDR) })
		if i >= 0 {
			entry := p.ClusterNetwork[i]
			if !slices.Contains(ranges, any(entry.CIDR)) {
				ranges = append(ranges, entry.CIDR)
			}
			if entry.HostPrefix != 0 {
				controller = controller.With(family.maskKey, int64(entry.HostPrefix))
			}
		}
		if i := slices.IndexFunc(p.ServiceNetwork, inFamily); i >= 0 {
			controller = controller.With("nodeIPAM."+family.serviceKey, p.ServiceNetwork[i])
			if !slices.Contains(p.ServiceNetwork, agent.Values()[family.serviceKey]) {
				agent = agent.With(family.serviceKey, p.ServiceNetwork[i])
			}
		}
	}
	if p.APIServer != "" && agent.Values()[config.KeyAPIServer] == "" {
		agent = agent.With(config.KeyAPIServer, p.APIServer)
	}
	return agent, controller.With(config.KeyPodCIDRs, ranges)
}
