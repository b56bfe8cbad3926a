package v1beta1

import "k8s.io/apimachinery/pkg/api/resource"

// VMTemplate describes a scale set's VMs.
//
// +kubebuilder:validation:XValidation:rule="has(self.spotVMOptions) == has(oldSelf.spotVMOptions)",message="a pool cannot change between spot and regular VMs: create another pool"
// +kubebuilder:validation:XValidation:rule="(self.osDisk.?osType.orValue('Linux') == 'Linux') == (oldSelf.osDisk.?osType.orValue('Linux') == 'Linux')",message="osDisk.osType cannot change in place: create another pool"
// +kubebuilder:validation:XValidation:rule="!has(self.osDisk.diffDiskSettings) || self.?spotVMOptions.?evictionPolicy.orValue('Delete') != 'Deallocate'",message="a spot VM with an ephemeral disk cannot be deallocated: use evictionPolicy Delete"
type VMTemplate struct {
	// A size with at least 2 vCPUs and 2 GiB, such as Standard_D2s_v3.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	VMSize string `json:"vmSize"`
	// By default the Cluster API project's image for the MachinePool's version, from its community gallery.
	// +optional
	Image  *Image `json:"image,omitempty"`
	OSDisk OSDisk `json:"osDisk"`
	// More disks for each VM.
	// +kubebuilder:validation:MaxItems=64
	// +listType=map
	// +listMapKey=nameSuffix
	// +optional
	DataDisks []DataDisk `json:"dataDisks,omitempty"`
	// A public key, in base64, for the user capi. By default a key is generated and its private half discarded. Windows
	// VMs take none.
	// +kubebuilder:validation:MaxLength=8192
	// +optional
	SSHPublicKey string `json:"sshPublicKey,omitempty"`
	// By default one, in the cluster's only node subnet.
	// +kubebuilder:validation:MaxItems=8
	// +optional
	NetworkInterfaces []NetworkInterface `json:"networkInterfaces,omitempty"`
	// If set, even to {}, the VMs are spot VMs. One that is evicted is replaced.
	// +optional
	SpotVMOptions *SpotVMOptions `json:"spotVMOptions,omitempty"`
	// The provider never adds CAPZ's bootstrap extension, so this may only be true.
	// +kubebuilder:validation:XValidation:rule="self",message="capz-machinepool never adds the bootstrap extension: remove this field"
	// +optional
	DisableVMBootstrapExtension *bool `json:"disableVMBootstrapExtension,omitempty"`

	// +optional
	Diagnostics *Unsupported `json:"diagnostics,omitempty"`
	// +optional
	SecurityProfile *Unsupported `json:"securityProfile,omitempty"`
	// +optional
	VMExtensions []Unsupported `json:"vmExtensions,omitempty"`
	// +optional
	AdditionalCapabilities *Unsupported `json:"additionalCapabilities,omitempty"`
	// +optional
	TerminateNotificationTimeout *UnsupportedNumber `json:"terminateNotificationTimeout,omitempty"`
	// Use networkInterfaces.
	// +optional
	SubnetName UnsupportedText `json:"subnetName,omitempty"`
	// Use networkInterfaces.
	// +kubebuilder:validation:XValidation:rule="false",message="capz-machinepool does not support this field of CAPZ's: set it in networkInterfaces"
	// +optional
	AcceleratedNetworking *bool `json:"acceleratedNetworking,omitempty"`
}

// Image names a VM image.
//
// +kubebuilder:validation:XValidation:rule="[has(self.id), has(self.marketplace), has(self.computeGallery)].exists_one(set, set)",message="set exactly one of id, marketplace and computeGallery"
type Image struct {
	// The ID of a managed image or of a gallery's image version.
	// +kubebuilder:validation:MinLength=1
	// +optional
	ID string `json:"id,omitempty"`
	// +optional
	Marketplace *MarketplaceImage `json:"marketplace,omitempty"`
	// +optional
	ComputeGallery *GalleryImage `json:"computeGallery,omitempty"`
	// Use computeGallery.
	// +optional
	SharedGallery *Unsupported `json:"sharedGallery,omitempty"`
}

// ImagePlan names a product of the Azure Marketplace.
type ImagePlan struct {
	// As az vm image list shows it.
	// +kubebuilder:validation:MinLength=1
	Publisher string `json:"publisher"`
	// As az vm image list shows it.
	// +kubebuilder:validation:MinLength=1
	Offer string `json:"offer"`
	// As az vm image list shows it.
	// +kubebuilder:validation:MinLength=1
	SKU string `json:"sku"`
}

// MarketplaceImage is an image of the Azure Marketplace.
type MarketplaceImage struct {
	ImagePlan `json:",inline"`
	// A version, or latest. A newer latest replaces no VM.
	// +kubebuilder:validation:MinLength=1
	Version string `json:"version"`
	// Whether the image needs a purchase plan.
	// +optional
	ThirdPartyImage bool `json:"thirdPartyImage,omitempty"`
}

// GalleryImage is an image of a community gallery or, with a subscription and a group, of a private one.
//
// +kubebuilder:validation:XValidation:rule="has(self.subscriptionID) == has(self.resourceGroup)",message="subscriptionID and resourceGroup go together"
type GalleryImage struct {
	Gallery ResourceName `json:"gallery"`
	Name    ResourceName `json:"name"`
	// A version, or latest. A newer latest replaces no VM.
	Version ResourceName `json:"version"`
	// +optional
	SubscriptionID SubscriptionID `json:"subscriptionID,omitempty"`
	// +optional
	ResourceGroup ResourceName `json:"resourceGroup,omitempty"`
	// The plan of the marketplace image that this one was made from, if that has one.
	// +optional
	Plan *ImagePlan `json:"plan,omitempty"`
}

// CachingType is a disk's host caching.
//
// +kubebuilder:validation:Enum=None;ReadOnly;ReadWrite
type CachingType string

// OSDisk describes the disk that a VM boots from.
type OSDisk struct {
	// The default is Linux.
	// +optional
	OSType OSType `json:"osType,omitempty"`
	// By default the image's size.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=2048
	// +optional
	DiskSizeGB int32 `json:"diskSizeGB,omitempty"`
	// The default is None, or ReadOnly for an ephemeral disk.
	// +optional
	CachingType CachingType `json:"cachingType,omitempty"`
	// +optional
	ManagedDisk ManagedDisk `json:"managedDisk,omitzero"`
	// If set, the disk is ephemeral.
	// +optional
	DiffDiskSettings *DiffDiskSettings `json:"diffDiskSettings,omitempty"`
}

// ManagedDisk describes a disk's storage.
type ManagedDisk struct {
	// Such as Premium_LRS. By default Azure chooses.
	// +optional
	StorageAccountType string `json:"storageAccountType,omitempty"`
	// +optional
	DiskEncryptionSet *Unsupported `json:"diskEncryptionSet,omitempty"`
	// +optional
	SecurityProfile *Unsupported `json:"securityProfile,omitempty"`
}

// DiffDiskSettings makes a disk ephemeral.
type DiffDiskSettings struct {
	// Local is the only option that Azure has.
	// +kubebuilder:validation:Enum=Local
	Option string `json:"option"`
	// By default Azure chooses.
	// +kubebuilder:validation:Enum=CacheDisk;NvmeDisk;ResourceDisk
	// +optional
	Placement string `json:"placement,omitempty"`
}

// DataDisk describes an empty disk.
type DataDisk struct {
	// Tells the disks apart. Azure names a scale set's disks itself.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=80
	NameSuffix string `json:"nameSuffix"`
	// The disk's size.
	// +kubebuilder:validation:Minimum=4
	// +kubebuilder:validation:Maximum=32767
	DiskSizeGB int32 `json:"diskSizeGB"`
	// By default the lowest that is free.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=63
	// +optional
	Lun *int32 `json:"lun,omitempty"`
	// By default Azure chooses.
	// +optional
	CachingType CachingType `json:"cachingType,omitempty"`
	// +optional
	ManagedDisk ManagedDisk `json:"managedDisk,omitzero"`
}

// NetworkInterface describes one of a VM's NICs.
type NetworkInterface struct {
	// By default the cluster's only node subnet.
	// +optional
	SubnetName ResourceName `json:"subnetName,omitempty"`
	// The number of private addresses. The default is 1.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=256
	// +optional
	PrivateIPConfigs int32 `json:"privateIPConfigs,omitempty"`
	// By default on if the size has it.
	// +optional
	AcceleratedNetworking *bool `json:"acceleratedNetworking,omitempty"`
}

// SpotVMOptions describes spot VMs.
type SpotVMOptions struct {
	// The maximum hourly price, in US dollars. If it is unset or -1, the limit is the regular price.
	// +optional
	MaxPrice *resource.Quantity `json:"maxPrice,omitempty"`
	// The default is Deallocate, or Delete with an ephemeral disk.
	// +kubebuilder:validation:Enum=Deallocate;Delete
	// +optional
	EvictionPolicy string `json:"evictionPolicy,omitempty"`
}
