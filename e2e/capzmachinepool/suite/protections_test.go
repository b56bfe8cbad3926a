package suite_test

import (
	"encoding/json"
	"fmt"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v6"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	"github.com/microoperators/microoperators/e2e/sim/azure"
	. "github.com/microoperators/microoperators/e2e/specs"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
)

const diskKey = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/diskEncryptionSets/cmk"

// decoded reads YAML into one of the SDK's types, which only have JSON decoders.
func decoded[T any](format string, args ...any) (value T) {
	GinkgoHelper()
	Expect(json.Unmarshal(Must(yaml.YAMLToJSON(fmt.Appendf(nil, format, args...))), &value)).To(Succeed())
	return value
}

// harden gives a scale set trusted launch and an extension, and its data disks a customer-managed key.
func harden(set *armcompute.VirtualMachineScaleSet) {
	profile := set.Properties.VirtualMachineProfile
	profile.SecurityProfile = decoded[*armcompute.SecurityProfile](`{securityType: TrustedLaunch, encryptionAtHost: true}`)
	profile.ExtensionProfile = decoded[*armcompute.VirtualMachineScaleSetExtensionProfile](`extensions: [{name: edr}]`)
	for _, disk := range profile.StorageProfile.DataDisks {
		disk.ManagedDisk = decoded[*armcompute.VirtualMachineScaleSetManagedDiskParameters](`diskEncryptionSet: {id: %s}`, diskKey)
	}
}

var _ = Describe("Protections that the spec does not describe", func() {
	const oneDisk = `template: {dataDisks: [{nameSuffix: a, diskSizeGB: 32}]}`

	It("keep a scale set from being adopted", func() {
		first := running(0, `{deletionPolicy: Retain, `+oneDisk+`}`)
		remove(first.Core)
		awaitGone(first.Core, first.Azure)
		first.byHand(harden)
		before := len(writes(first.id()))

		p := pool{shop.NewPool(first.set, 0), first.group, first.set}
		Expect(yaml.UnmarshalStrict([]byte(oneDisk), &p.Azure.Spec)).To(Succeed())
		p.Azure.Annotations = map[string]string{infrav1.AdoptAnnotation: "true"}
		awaitReason(p.created().Azure, "SpecDiffers", "disk encryption set cmk", "encryption at host", "TrustedLaunch", "extension edr")
		remove(p.Core)
		awaitGone(p.Azure)
		Expect(writes(p.id())).To(HaveLen(before))
	})

	It("stay on a pool's scale set, and nothing is created without them", func() {
		p := running(1, oneDisk)
		p.byHand(harden)
		Eventually(func() string { return fresh(p.Azure).Annotations[infrav1.ProtectionsAnnotation] }).Should(ContainSubstring("edr"))

		By("rolling out another size")
		old := p.vms()
		edit(p.Azure, `spec: {template: {vmSize: %s}}`, bigger)
		p.replaced(old...)
		Expect(json.Marshal(p.inAzure())).To(And(ContainSubstring(diskKey), ContainSubstring("TrustedLaunch"), ContainSubstring(`"edr"`)))

		By("adding a disk")
		puts := len(calls(p.id(), putSet))
		edit(p.Azure, `spec: {template: {dataDisks: [{nameSuffix: a, diskSizeGB: 32}, {nameSuffix: b, diskSizeGB: 32}]}}`)
		awaitReason(p.Azure, "WouldWeaken", "LUN 1", "cmk")
		p.scale(2)
		Eventually(p.vms).Should(HaveLen(2))
		edit(p.Azure, `spec: {%s}`, oneDisk)
		p.settled()

		By("deleting the scale set in Azure")
		Must(capz.AwaitOperation(env.SDK.Sets.BeginDelete(ctx, p.group, p.set, nil)))
		restart()
		awaitReason(p.Azure, "WouldWeaken", "cmk", "TrustedLaunch", "extension edr", infrav1.ProtectionsAnnotation)
		Eventually(p.Machines).WithContext(ctx).Should(BeEmpty())
		awaitReads(p.id(), 2)
		Expect(calls(p.id(), putSet)).To(HaveLen(puts))

		annotate(p.Azure, infrav1.ProtectionsAnnotation, "[]")
		Expect(p.settled().vms()).To(HaveLen(2))
	})

	It("stay on a data disk that would move to another LUN", func() {
		p := running(0, `template: {dataDisks: [{nameSuffix: a, diskSizeGB: 32}, {nameSuffix: b, diskSizeGB: 32}]}`)
		p.byHand(func(set *armcompute.VirtualMachineScaleSet) {
			harden(set)
			set.Properties.VirtualMachineProfile.StorageProfile.DataDisks[0].ManagedDisk = nil
		})
		Eventually(func() string { return fresh(p.Azure).Annotations[infrav1.ProtectionsAnnotation] }).Should(ContainSubstring("cmk"))

		edit(p.Azure, `spec: {template: {dataDisks: [{nameSuffix: b, diskSizeGB: 32}]}}`)
		awaitReason(p.Azure, "WouldWeaken", "LUN 1", "LUN 0")
		edit(p.Azure, `spec: {template: {dataDisks: [{nameSuffix: b, diskSizeGB: 32, lun: 1}]}}`)
		Expect(p.settled().inAzure().Properties.VirtualMachineProfile.StorageProfile.DataDisks).
			To(HaveExactElements(HaveField("ManagedDisk.DiskEncryptionSet.ID", HaveValue(Equal(diskKey)))))
	})

	It("include managed identities, of which only the spec's are ever removed", func() {
		const identities = "/subscriptions/s/resourceGroups/g/providers/Microsoft.ManagedIdentity/userAssignedIdentities/"
		p := running(0, `{identity: UserAssigned, userAssignedIdentities: [{providerID: "azure://`+identities+`ours"}]}`)
		p.byHand(func(set *armcompute.VirtualMachineScaleSet) {
			set.Identity.Type = new(armcompute.ResourceIdentityTypeSystemAssignedUserAssigned)
			set.Identity.UserAssignedIdentities[identities+"monitor"] = &armcompute.UserAssignedIdentitiesValue{}
		})
		expectRest(p.id(), p.Azure.Namespace, p.Azure.Name)

		edit(p.Azure, `spec: {identity: null, userAssignedIdentities: null}`)
		identity := p.settled().inAzure().Identity
		Expect(identity).To(HaveField("Type", HaveValue(Equal(armcompute.ResourceIdentityTypeSystemAssignedUserAssigned))))
		Expect(identity.UserAssignedIdentities).To(And(HaveLen(1), HaveKey(identities+"monitor")))
		Expect(p.Azure.Status.AppliedIdentities).To(BeEmpty())
	})

	It("keep an AKS cluster or an agent pool from being adopted, and from being recreated", func() {
		k := newAKS()
		Must(env.SDK.Groups.CreateOrUpdate(ctx, k.name, armresources.ResourceGroup{Location: new(capz.Location)}, nil))
		putClusterByHand := func(properties string) {
			GinkgoHelper()
			cluster := decoded[armcontainerservice.ManagedCluster](
				`{location: westeurope, identity: {type: SystemAssigned}, properties: {dnsPrefix: old, kubernetesVersion: 1.33.2, %s}}`, properties)
			Must(capz.AwaitOperation(env.SDK.Clusters.BeginCreateOrUpdate(ctx, k.name, k.name, cluster, nil)))
		}
		putClusterByHand(`securityProfile: {azureKeyVaultKms: {enabled: true}, defender: {securityMonitoring: {enabled: true}}}, agentPoolProfiles: [
  {name: system, mode: System, count: 1, vmSize: Standard_D2s_v3},
  {name: secure, mode: User, count: 1, vmSize: Standard_D2s_v3, enableEncryptionAtHost: true, securityProfile: {enableSecureBoot: true}}]`)
		annotate(k.create("").plane(), infrav1.AdoptAnnotation, "true")
		secure := k.addPool("secure", 1, "mode: User")
		awaitReason(k.plane(), "SpecDiffers", "Key Vault encryption")
		Expect(env.Calls(k.name, azure.Call.IsWrite)).To(BeEmpty())

		putClusterByHand(`securityProfile: {azureKeyVaultKms: {enabled: false}}`)
		k.ready()
		awaitReason(secure, "SpecDiffers", "encryption at host", "secure boot")

		By("deleting the agent pool, and then the cluster, in Azure")
		Must(capz.AwaitOperation(env.SDK.AgentPools.BeginDelete(ctx, k.name, k.name, "secure", nil)))
		awaitReason(secure, "WouldWeaken", "encryption at host", "secure boot")
		Must(capz.AwaitOperation(env.SDK.Clusters.BeginDelete(ctx, k.name, k.name, nil)))
		awaitReason(k.plane(), "WouldWeaken", "Microsoft Defender")
		Expect(operations(env.Calls(k.name, azure.Call.IsWrite))).To(HaveExactElements(
			"ManagedClusters.UpdateTags "+k.name+" 200", putPool+" system 200"))

		annotate(k.plane(), infrav1.ProtectionsAnnotation, "[]")
		Eventually(env.VMs).WithArguments(k.name).Should(HaveExactElements(HaveField("Pool", "system")))
		k.ready()
		awaitReason(secure, "WouldWeaken")
	})
})
