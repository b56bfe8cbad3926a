package model

import (
	"fmt"
)

// Cluster is an AKS cluster.
type Cluster struct {
	Ref
	Fixed    ClusterFixed
	Settings ClusterSettings
	// Version has no v. In a cluster that was read, it is the one that runs.
	Version string
	Tags    Tags
	Pools   []AgentPool

	// State and ETag are left out of the digest of a write.
	State           State  `json:"-"`
	ETag            string `json:"-"`
	Stopped         bool
	LongTermSupport bool
	// Host is the API server's host name.
	Host      string
	IssuerURL string
	// Encryption and Hardening are security features that no spec has a field for. Encryption prevents adoption.
	Encryption, Hardening Protections `json:"-"`
}

// ClusterFixed holds the fields that cannot change once a cluster exists. AKS chooses the value of an empty one.
type ClusterFixed struct {
	Location, NodeGroup, DNSPrefix string
	// SSHKey is nil for no key, and "" for a random one.
	SSHKey                              *string
	Plugin, Policy, Dataplane, Outbound string
	ServiceCIDR, PodCIDR, DNSServiceIP  string
	Private                             bool
	PrivateDNSZone                      string
}

// ClusterSettings holds the fields that can change.
type ClusterSettings struct {
	Tier               string
	PluginMode         string
	Entra              bool
	AdminGroups        []string
	LocalAccountsOff   bool
	AuthorizedIPRanges []string
	// PublicFQDN says whether a private cluster also has a name in public DNS. Nil leaves it as it is.
	PublicFQDN       *bool
	OIDCIssuer       bool
	WorkloadIdentity bool
	UpgradeChannel   string
	// Identity is the ID of a user-assigned identity, or "" for the system-assigned one.
	Identity        string
	KubeletIdentity string
	Addons          map[string]Addon
	// Autoscaler has its settings under ARM's names, such as scan-interval.
	Autoscaler map[string]string
}

// Addon is one of AKS's add-ons.
type Addon struct {
	Enabled bool
	Config  map[string]string
}

// AgentPool is a pool of an AKS cluster.
type AgentPool struct {
	Name     string
	Fixed    PoolFixed
	Settings PoolSettings
	// Version has no v. In a pool that was read, it is the one that runs.
	Version     string
	Tags        Tags
	State       State       `json:"-"`
	Protections Protections `json:"-"`
}

// PoolFixed holds the fields that cannot change once a pool exists. AKS chooses the value of an empty one.
type PoolFixed struct {
	Size, OSType, DiskType, Priority, SubnetID string
	Zones                                      []string
	MaxPods, DiskSizeGB                        int32
	SpotMaxPrice                               float32
}

// PoolSettings holds the fields that can change.
type PoolSettings struct {
	System bool
	Count  int32
	// Scaling is nil unless AKS's autoscaler sets the count.
	Scaling *Scaling
	Labels  map[string]string
	// Taints have the form KEY=VALUE:EFFECT.
	Taints []string
}

// Scaling bounds AKS's autoscaler.
type Scaling struct{ Min, Max int32 }

// ResourceGroup is what the operator reads of a resource group.
type ResourceGroup struct {
	Tags  Tags
	State State
}

// VirtualNetwork is what the operator reads of a virtual network.
type VirtualNetwork struct {
	Tags  Tags
	State State
	// Subnets has the names of the subnets.
	Subnets []string
}

// Network is the virtual network and the subnet that a spec asks for.
type Network struct {
	Ref
	CIDR, Subnet, SubnetCIDR string
}

// AgentPoolVMSSNotFoundError says that an agent pool's scale set is not listed, as happens for a while after the pool
// is made.
type AgentPoolVMSSNotFoundError struct {
	NodeResourceGroup string
	PoolName          string
}

// NewAgentPoolVMSSNotFoundError returns the error for a pool.
func NewAgentPoolVMSSNotFoundError(nodeResourceGroup, poolName string) *AgentPoolVMSSNotFoundError {
	return &AgentPoolVMSSNotFoundError{NodeResourceGroup: nodeResourceGroup, PoolName: poolName}
}

// Error has CAPZ's text, which people search their logs for.
func (e *AgentPoolVMSSNotFoundError) Error() string {
	return fmt.Sprintf(
		"failed to find vm scale set in resource group %s matching pool named %s",
		e.NodeResourceGroup,
		e.PoolName,
	)
}
