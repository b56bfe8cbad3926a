package v1beta1

// AKSSpec describes an AKS cluster. A setting with no field here keeps its value in Azure.
//
// +kubebuilder:validation:XValidation:rule="self.location == oldSelf.location",message="location cannot change in place: create another cluster",fieldPath=".location"
// +kubebuilder:validation:XValidation:rule="self.subscriptionID == oldSelf.subscriptionID",message="subscriptionID cannot change in place: create another cluster",fieldPath=".subscriptionID"
// +kubebuilder:validation:XValidation:rule="has(self.resourceGroupName) ? has(oldSelf.resourceGroupName) && self.resourceGroupName == oldSelf.resourceGroupName : !has(oldSelf.resourceGroupName)",message="resourceGroupName cannot change in place: create another cluster",fieldPath=".resourceGroupName"
// +kubebuilder:validation:XValidation:rule="has(self.nodeResourceGroupName) ? has(oldSelf.nodeResourceGroupName) && self.nodeResourceGroupName == oldSelf.nodeResourceGroupName : !has(oldSelf.nodeResourceGroupName)",message="nodeResourceGroupName cannot change in place: create another cluster",fieldPath=".nodeResourceGroupName"
// +kubebuilder:validation:XValidation:rule="has(self.azureEnvironment) ? has(oldSelf.azureEnvironment) && self.azureEnvironment == oldSelf.azureEnvironment : !has(oldSelf.azureEnvironment)",message="azureEnvironment cannot change in place: create another cluster",fieldPath=".azureEnvironment"
// +kubebuilder:validation:XValidation:rule="has(self.sshPublicKey) ? has(oldSelf.sshPublicKey) && self.sshPublicKey == oldSelf.sshPublicKey : !has(oldSelf.sshPublicKey)",message="sshPublicKey cannot change in place: create another cluster",fieldPath=".sshPublicKey"
// +kubebuilder:validation:XValidation:rule="has(self.dnsPrefix) ? has(oldSelf.dnsPrefix) && self.dnsPrefix == oldSelf.dnsPrefix : !has(oldSelf.dnsPrefix)",message="dnsPrefix cannot change in place: create another cluster",fieldPath=".dnsPrefix"
// +kubebuilder:validation:XValidation:rule="has(self.networkPlugin) ? has(oldSelf.networkPlugin) && self.networkPlugin == oldSelf.networkPlugin : !has(oldSelf.networkPlugin)",message="networkPlugin cannot change in place: create another cluster",fieldPath=".networkPlugin"
// +kubebuilder:validation:XValidation:rule="has(self.networkPolicy) ? has(oldSelf.networkPolicy) && self.networkPolicy == oldSelf.networkPolicy : !has(oldSelf.networkPolicy)",message="networkPolicy cannot change in place: create another cluster",fieldPath=".networkPolicy"
// +kubebuilder:validation:XValidation:rule="has(self.networkDataplane) ? has(oldSelf.networkDataplane) && self.networkDataplane == oldSelf.networkDataplane : !has(oldSelf.networkDataplane)",message="networkDataplane cannot change in place: create another cluster",fieldPath=".networkDataplane"
// +kubebuilder:validation:XValidation:rule="has(self.dnsServiceIP) ? has(oldSelf.dnsServiceIP) && self.dnsServiceIP == oldSelf.dnsServiceIP : !has(oldSelf.dnsServiceIP)",message="dnsServiceIP cannot change in place: create another cluster",fieldPath=".dnsServiceIP"
// +kubebuilder:validation:XValidation:rule="has(self.outboundType) ? has(oldSelf.outboundType) && self.outboundType == oldSelf.outboundType : !has(oldSelf.outboundType)",message="outboundType cannot change in place: create another cluster",fieldPath=".outboundType"
// +kubebuilder:validation:XValidation:rule="self.?apiServerAccessProfile.?enablePrivateCluster.orValue(false) == oldSelf.?apiServerAccessProfile.?enablePrivateCluster.orValue(false)",message="apiServerAccessProfile.enablePrivateCluster cannot change"
// +kubebuilder:validation:XValidation:rule="has(self.?apiServerAccessProfile.privateDNSZone) ? has(oldSelf.?apiServerAccessProfile.privateDNSZone) && self.apiServerAccessProfile.privateDNSZone == oldSelf.apiServerAccessProfile.privateDNSZone : !has(oldSelf.?apiServerAccessProfile.privateDNSZone)",message="apiServerAccessProfile.privateDNSZone cannot change"
// +kubebuilder:validation:XValidation:rule="has(self.aadProfile) || !has(oldSelf.aadProfile)",message="aadProfile cannot be removed"
// +kubebuilder:validation:XValidation:rule="self.?oidcIssuerProfile.?enabled.orValue(false) || !oldSelf.?oidcIssuerProfile.?enabled.orValue(false)",message="the OIDC issuer cannot be turned off"
// +kubebuilder:validation:XValidation:rule="has(self.networkPluginMode) || !has(oldSelf.networkPluginMode)",message="networkPluginMode cannot be removed"
// +kubebuilder:validation:XValidation:rule="has(self.aadProfile) || !self.?disableLocalAccounts.orValue(false)",message="disableLocalAccounts needs aadProfile"
// +kubebuilder:validation:XValidation:rule="self.?networkPolicy.orValue('none') != 'cilium' || self.?networkDataplane.orValue('azure') == 'cilium'",message="networkPolicy cilium needs networkDataplane cilium"
// +kubebuilder:validation:XValidation:rule="!has(self.networkPluginMode) || self.?networkPlugin.orValue('azure') == 'azure'",message="networkPluginMode needs networkPlugin azure"
// +kubebuilder:validation:XValidation:rule="!self.?securityProfile.?workloadIdentity.?enabled.orValue(false) || self.?oidcIssuerProfile.?enabled.orValue(false)",message="securityProfile.workloadIdentity needs oidcIssuerProfile.enabled"
// +kubebuilder:validation:XValidation:rule="!has(self.kubeletUserAssignedIdentity) || self.?identity.?type.orValue('SystemAssigned') == 'UserAssigned'",message="kubeletUserAssignedIdentity needs identity.type UserAssigned"
type AKSSpec struct {
	// The identity that creates the cluster.
	IdentityRef IdentityReference `json:"identityRef"`
	// The region.
	Location Location `json:"location"`
	// The subscription.
	SubscriptionID SubscriptionID `json:"subscriptionID"`
	// The resource group, which is created if it does not exist. The default is the Cluster's name.
	// +optional
	ResourceGroupName ResourceName `json:"resourceGroupName,omitempty"`
	// The resource group that AKS creates for the VMs. The default is MC_GROUP_NAME_LOCATION.
	// +optional
	NodeResourceGroupName ResourceName `json:"nodeResourceGroupName,omitempty"`
	// The default is AzurePublicCloud.
	// +optional
	AzureEnvironment Environment `json:"azureEnvironment,omitempty"`
	// An RSA public key, in base64, for the user azureuser. For "", a key is generated and its private half discarded.
	// If absent, there is none.
	// +kubebuilder:validation:MaxLength=8192
	// +optional
	SSHPublicKey *string `json:"sshPublicKey,omitempty"`
	// The start of the API server's host name. The default is the object's name.
	// +kubebuilder:validation:MaxLength=54
	// +kubebuilder:validation:Pattern=`^[0-9A-Za-z][-0-9A-Za-z]*[0-9A-Za-z]$`
	// +optional
	DNSPrefix string `json:"dnsPrefix,omitempty"`
	// The network. It can be corrected only while the Ready condition has the reason NetworkNotFound.
	// +optional
	VirtualNetwork VirtualNetwork `json:"virtualNetwork,omitzero"`
	// The default is azure.
	// +kubebuilder:validation:Enum=azure;kubenet;none
	// +optional
	NetworkPlugin string `json:"networkPlugin,omitempty"`
	// With overlay, pods' addresses come from the Cluster's pod range, and not from the subnet.
	// +kubebuilder:validation:Enum=overlay
	// +optional
	NetworkPluginMode string `json:"networkPluginMode,omitempty"`
	// The engine that enforces NetworkPolicies.
	// +kubebuilder:validation:Enum=azure;calico;cilium
	// +optional
	NetworkPolicy string `json:"networkPolicy,omitempty"`
	// The data plane of the pod network.
	// +kubebuilder:validation:Enum=azure;cilium
	// +optional
	NetworkDataplane string `json:"networkDataplane,omitempty"`
	// How the Nodes reach the internet.
	// +kubebuilder:validation:Enum=loadBalancer;managedNATGateway;userAssignedNATGateway;userDefinedRouting
	// +optional
	OutboundType string `json:"outboundType,omitempty"`
	// An address in the Cluster's service range that ends in .10. By default the first.
	// +kubebuilder:validation:MaxLength=15
	// +kubebuilder:validation:XValidation:rule="isIP(self) && self.endsWith('.10')",message="must be an IPv4 address that ends in .10"
	// +optional
	DNSServiceIP string `json:"dnsServiceIP,omitempty"`
	// +optional
	SKU AKSSKU `json:"sku,omitzero"`
	// Turns on sign-in through Entra.
	// +optional
	AADProfile *AADProfile `json:"aadProfile,omitempty"`
	// Turns off local accounts, so that only Entra signs users in. The identity must then be in one of the admin groups.
	// +optional
	DisableLocalAccounts bool `json:"disableLocalAccounts,omitempty"`
	// +optional
	APIServerAccessProfile APIServerAccessProfile `json:"apiServerAccessProfile,omitzero"`
	// +optional
	OIDCIssuerProfile Toggle `json:"oidcIssuerProfile,omitzero"`
	// +optional
	AutoUpgradeProfile AutoUpgradeProfile `json:"autoUpgradeProfile,omitzero"`
	// The control plane's managed identity.
	// +optional
	Identity ControlPlaneIdentity `json:"identity,omitzero"`
	// The resource ID of the kubelets' managed identity.
	// +kubebuilder:validation:MaxLength=512
	// +optional
	KubeletUserAssignedIdentity string `json:"kubeletUserAssignedIdentity,omitempty"`
	// An add-on that leaves this list is turned off.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=32
	// +optional
	AddonProfiles []AddonProfile `json:"addonProfiles,omitempty"`
	// Settings of AKS's cluster autoscaler.
	// +optional
	AutoScalerProfile AutoScalerProfile `json:"autoscalerProfile,omitzero"`
	// +optional
	SecurityProfile AKSSecurityProfile `json:"securityProfile,omitzero"`
	// Tags for the cluster, and for a group or network that is created for it.
	// +optional
	AdditionalTags Tags `json:"additionalTags,omitempty"`
	// Retain leaves everything in Azure when this object is deleted. The default is Delete.
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
	// Only Standard is supported.
	// +kubebuilder:validation:Enum=Standard
	// +optional
	LoadBalancerSKU string `json:"loadBalancerSKU,omitempty"`

	// +optional
	LoadBalancerProfile *Unsupported `json:"loadBalancerProfile,omitempty"`
	// +optional
	HTTPProxyConfig *Unsupported `json:"httpProxyConfig,omitempty"`
	// +optional
	Extensions []Unsupported `json:"extensions,omitempty"`
	// +optional
	FleetsMember *Unsupported `json:"fleetsMember,omitempty"`
	// +optional
	MachineTemplate *Unsupported `json:"machineTemplate,omitempty"`
	// +optional
	EnablePreviewFeatures UnsupportedFlag `json:"enablePreviewFeatures,omitempty"`
	// +optional
	ASOManagedClusterPatches []UnsupportedText `json:"asoManagedClusterPatches,omitempty"`
}
