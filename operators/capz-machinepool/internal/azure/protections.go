package azure

import (
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	armaks "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v6"

	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
)

// capzBootstrapExtensions only report to CAPZ whether a VM has booted, so a VM is no weaker without them.
var capzBootstrapExtensions = []string{"CAPZ.Linux.Bootstrapping", "CAPZ.Windows.Bootstrapping"}

func scaleSetProtections(profile armcompute.VirtualMachineScaleSetVMProfile) (found model.Protections) {
	storage := deref(profile.StorageProfile)
	addDiskProtections(&found, deref(deref(storage.OSDisk).ManagedDisk))
	for _, disk := range storage.DataDisks {
		addDiskProtections(&found, deref(deref(disk).ManagedDisk))
	}

	security := deref(profile.SecurityProfile)
	securityType := derefString(security.SecurityType)
	found.AddIf(deref(security.EncryptionAtHost), "encryption at host")
	found.AddIf(securityType != "" && securityType != "Standard", "the security type "+securityType)
	found.AddIf(deref(deref(security.UefiSettings).SecureBootEnabled), "secure boot")
	found.AddIf(deref(deref(security.UefiSettings).VTpmEnabled), "a vTPM")
	found.AddIf(deref(deref(security.ProxyAgentSettings).Enabled), "the metadata proxy agent")
	found.AddIf(deref(deref(profile.SecurityPostureReference).ID) != "", "a security posture")

	for _, extension := range deref(profile.ExtensionProfile).Extensions {
		name := deref(deref(extension).Name)
		found.AddIf(!slices.Contains(capzBootstrapExtensions, name), "the extension "+name)
	}
	for _, id := range securityGroups(profile) {
		found = append(found, "the network security group "+model.LastSegment(id))
	}
	return found
}

func keyedLUNs(profile armcompute.VirtualMachineScaleSetVMProfile) (luns []int32) {
	for _, disk := range deref(profile.StorageProfile).DataDisks {
		if deref(deref(deref(deref(disk).ManagedDisk).DiskEncryptionSet).ID) != "" {
			luns = append(luns, deref(disk.Lun))
		}
	}
	return luns
}

func securityGroups(profile armcompute.VirtualMachineScaleSetVMProfile) (ids []string) {
	for _, nic := range deref(profile.NetworkProfile).NetworkInterfaceConfigurations {
		id := deref(deref(deref(deref(nic).Properties).NetworkSecurityGroup).ID)
		if id != "" && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

func addDiskProtections(found *model.Protections, disk armcompute.VirtualMachineScaleSetManagedDiskParameters) {
	security := deref(disk.SecurityProfile)
	found.AddDiskKey(deref(deref(disk.DiskEncryptionSet).ID))
	found.AddDiskKey(deref(deref(security.DiskEncryptionSet).ID))
	found.AddIf(security.SecurityEncryptionType != nil, "confidential disk encryption")
}

func clusterEncryption(cluster armaks.ManagedClusterProperties) (found model.Protections) {
	found.AddDiskKey(deref(cluster.DiskEncryptionSetID))
	found.AddIf(deref(deref(deref(cluster.SecurityProfile).AzureKeyVaultKms).Enabled), "Key Vault encryption of Secrets")
	return found
}

func clusterHardening(cluster armaks.ManagedClusterProperties) (found model.Protections) {
	security := deref(cluster.SecurityProfile)
	found.AddIf(deref(deref(deref(security.Defender).SecurityMonitoring).Enabled), "Microsoft Defender")
	found.AddIf(deref(deref(security.ImageCleaner).Enabled), "the image cleaner")
	found.AddIf(deref(deref(cluster.AADProfile).EnableAzureRBAC), "Azure RBAC")
	found.AddIf(deref(deref(cluster.APIServerAccessProfile).DisableRunCommand), "the run command disabled")
	found.AddIf(deref(cluster.PublicNetworkAccess) == armaks.PublicNetworkAccessDisabled,
		"public network access disabled")
	return found
}

func agentPoolProtections(pool *armaks.ManagedClusterAgentPoolProfile) (found model.Protections) {
	found.AddIf(deref(pool.EnableEncryptionAtHost), "encryption at host")
	found.AddIf(deref(pool.EnableFIPS), "FIPS")
	found.AddIf(deref(deref(pool.SecurityProfile).EnableSecureBoot), "secure boot")
	found.AddIf(deref(deref(pool.SecurityProfile).EnableVTPM), "a vTPM")
	return found
}
