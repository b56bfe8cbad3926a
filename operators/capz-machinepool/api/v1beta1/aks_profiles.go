package v1beta1

// CIDR is a range of addresses.
//
// +kubebuilder:validation:MaxLength=43
// +kubebuilder:validation:XValidation:rule="isCIDR(self)",message="must be a range such as 10.0.0.0/8"
type CIDR string

// VirtualNetwork describes an AKS cluster's network. The ranges matter only for what does not exist yet.
type VirtualNetwork struct {
	// The default is the control plane's name.
	// +optional
	Name ResourceName `json:"name,omitempty"`
	// The default is 10.0.0.0/8. Outside the cluster's resource group, a missing network is created only if this range
	// or the subnet's is set.
	// +optional
	CIDRBlock CIDR `json:"cidrBlock,omitempty"`
	// The network's resource group. The default is the cluster's. Any other must already exist.
	// +optional
	ResourceGroup ResourceName `json:"resourceGroup,omitempty"`
	// +optional
	Subnet ManagedSubnet `json:"subnet,omitzero"`
}

// ManagedSubnet describes the subnet of pools that name none.
type ManagedSubnet struct {
	// The default is the control plane's name.
	// +optional
	Name ResourceName `json:"name,omitempty"`
	// The default is 10.240.0.0/16. A missing subnet is added to someone else's network only if this is set.
	// +optional
	CIDRBlock CIDR `json:"cidrBlock,omitempty"`
	// +kubebuilder:validation:MaxItems=32
	// +optional
	ServiceEndpoints []Unsupported `json:"serviceEndpoints,omitempty"`
	// +kubebuilder:validation:MaxItems=32
	// +optional
	PrivateEndpoints []Unsupported `json:"privateEndpoints,omitempty"`
}

// AKSSKU is a cluster's pricing.
type AKSSKU struct {
	// The default is Free. Paid is an old name of Standard.
	// +kubebuilder:validation:Enum=Free;Standard;Premium;Paid
	// +optional
	Tier string `json:"tier,omitempty"`
}

// AADProfile describes sign-in through Entra.
type AADProfile struct {
	// It must be true.
	// +kubebuilder:validation:XValidation:rule="self",message="AKS has only managed Entra integration"
	Managed bool `json:"managed"`
	// The groups whose members administer the cluster.
	// +kubebuilder:validation:MaxItems=100
	AdminGroupObjectIDs []string `json:"adminGroupObjectIDs"`
}

// APIServerAccessProfile says who can reach the API server.
type APIServerAccessProfile struct {
	// The address ranges that may reach the API server. If there are none, every address may.
	// +kubebuilder:validation:MaxItems=200
	// +optional
	AuthorizedIPRanges []string `json:"authorizedIPRanges,omitempty"`
	// Gives the API server only a private address.
	// +optional
	EnablePrivateCluster bool `json:"enablePrivateCluster,omitempty"`
	// System, None, or a zone's resource ID.
	// +kubebuilder:validation:MaxLength=512
	// +optional
	PrivateDNSZone string `json:"privateDNSZone,omitempty"`
	// Also publishes that private address in public DNS. It can change at any time. If it is left out, a new cluster
	// gets no public name, and a cluster whose spec never set it keeps what it has. privateDNSZone None needs true.
	// +optional
	EnablePrivateClusterPublicFQDN *bool `json:"enablePrivateClusterPublicFQDN,omitempty"`
}

// Toggle turns a feature on. It is off by default.
type Toggle struct {
	// Turns the feature on.
	// +optional
	Enabled bool `json:"enabled,omitempty"`
}

// AutoUpgradeProfile lets AKS upgrade a cluster by itself.
type AutoUpgradeProfile struct {
	// The default is none.
	// +kubebuilder:validation:Enum=none;patch;stable;rapid;node-image
	// +optional
	UpgradeChannel string `json:"upgradeChannel,omitempty"`
}

// ControlPlaneIdentity is a control plane's managed identity.
//
// +kubebuilder:validation:XValidation:rule="(self.?type.orValue('SystemAssigned') == 'UserAssigned') == has(self.userAssignedIdentityResourceID)",message="type UserAssigned and userAssignedIdentityResourceID go together"
type ControlPlaneIdentity struct {
	// The default is SystemAssigned.
	// +kubebuilder:validation:Enum=SystemAssigned;UserAssigned
	// +optional
	Type ManagedIdentityType `json:"type,omitempty"`
	// The identity, for the type UserAssigned.
	// +kubebuilder:validation:MaxLength=512
	// +optional
	UserAssignedIdentityResourceID string `json:"userAssignedIdentityResourceID,omitempty"`
}

// AddonProfile describes one of AKS's add-ons.
type AddonProfile struct {
	// AKS's name for it, such as azurepolicy.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=64
	Name string `json:"name"`
	// Whether the add-on runs.
	Enabled bool `json:"enabled"`
	// The add-on's settings.
	// +optional
	Config map[string]string `json:"config,omitempty"`
}

// AutoScalerProfile holds cluster-autoscaler's settings, each as text, as AKS takes them.
type AutoScalerProfile struct {
	// Keeps similar pools at the same size.
	// +kubebuilder:validation:Enum="true";"false"
	// +optional
	BalanceSimilarNodeGroups string `json:"balanceSimilarNodeGroups,omitempty"`
	// How the pool to grow is chosen.
	// +kubebuilder:validation:Enum=least-waste;most-pods;priority;random
	// +optional
	Expander string `json:"expander,omitempty"`
	// The maximum number of empty Nodes to delete at once.
	// +optional
	MaxEmptyBulkDelete string `json:"maxEmptyBulkDelete,omitempty"`
	// The seconds that pods get to terminate when their Node is removed.
	// +optional
	MaxGracefulTerminationSec string `json:"maxGracefulTerminationSec,omitempty"`
	// How long to wait for a new Node, such as 15m.
	// +optional
	MaxNodeProvisionTime string `json:"maxNodeProvisionTime,omitempty"`
	// The share of unready Nodes above which the autoscaler stops.
	// +optional
	MaxTotalUnreadyPercentage string `json:"maxTotalUnreadyPercentage,omitempty"`
	// How old a pending pod must be to count.
	// +optional
	NewPodScaleUpDelay string `json:"newPodScaleUpDelay,omitempty"`
	// How many Nodes may be unready, whatever their share.
	// +optional
	OkTotalUnreadyCount string `json:"okTotalUnreadyCount,omitempty"`
	// How often the autoscaler evaluates the cluster, such as 10s.
	// +optional
	ScanInterval string `json:"scanInterval,omitempty"`
	// The delay before a scale-down, after a scale-up.
	// +optional
	ScaleDownDelayAfterAdd string `json:"scaleDownDelayAfterAdd,omitempty"`
	// The delay before a scale-down, after a Node was deleted.
	// +optional
	ScaleDownDelayAfterDelete string `json:"scaleDownDelayAfterDelete,omitempty"`
	// The delay before a scale-down, after a failed one.
	// +optional
	ScaleDownDelayAfterFailure string `json:"scaleDownDelayAfterFailure,omitempty"`
	// How long a Node must be unneeded before it is removed.
	// +optional
	ScaleDownUnneededTime string `json:"scaleDownUnneededTime,omitempty"`
	// How long an unready Node must be unneeded before it is removed.
	// +optional
	ScaleDownUnreadyTime string `json:"scaleDownUnreadyTime,omitempty"`
	// The requested share of a Node below which it may be removed, such as 0.5.
	// +optional
	ScaleDownUtilizationThreshold string `json:"scaleDownUtilizationThreshold,omitempty"`
	// Keeps Nodes whose pods have local storage.
	// +kubebuilder:validation:Enum="true";"false"
	// +optional
	SkipNodesWithLocalStorage string `json:"skipNodesWithLocalStorage,omitempty"`
	// Keeps Nodes with pods of kube-system, other than those of DaemonSets.
	// +kubebuilder:validation:Enum="true";"false"
	// +optional
	SkipNodesWithSystemPods string `json:"skipNodesWithSystemPods,omitempty"`
}

// AKSSecurityProfile holds a cluster's security features.
type AKSSecurityProfile struct {
	// +optional
	WorkloadIdentity Toggle `json:"workloadIdentity,omitzero"`
	// +optional
	AzureKeyVaultKms *Unsupported `json:"azureKeyVaultKms,omitempty"`
	// +optional
	Defender *Unsupported `json:"defender,omitempty"`
	// +optional
	ImageCleaner *Unsupported `json:"imageCleaner,omitempty"`
}
