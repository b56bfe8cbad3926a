package azure

import (
	"encoding/json"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"sigs.k8s.io/yaml"
)

func TestScaleSetProtections(t *testing.T) {
	for _, c := range []struct{ profile, want string }{
		{`{}`, ""},
		{`securityProfile: {securityType: Standard, encryptionAtHost: false, uefiSettings: {vTpmEnabled: false}}`, ""},
		{`extensionProfile: {extensions: [{name: CAPZ.Windows.Bootstrapping}]}`, ""},
		{`extensionProfile: {extensions: [{name: AzureDiskEncryption}]}`, "the extension AzureDiskEncryption"},
		{`securityProfile: {encryptionAtHost: true}`, "encryption at host"},
		{`securityProfile: {securityType: ConfidentialVM}`, "the security type ConfidentialVM"},
		{`securityProfile: {uefiSettings: {secureBootEnabled: true, vTpmEnabled: true}}`, "secure boot, a vTPM"},
		{`storageProfile: {osDisk: {managedDisk: {diskEncryptionSet: {id: /keys/a}}}}`, "the disk encryption set a"},
		{`storageProfile: {dataDisks: [{}, {managedDisk: {diskEncryptionSet: {id: /keys/b}}}]}`, "the disk encryption set b"},
		{
			`storageProfile: {osDisk: {managedDisk: {securityProfile: {securityEncryptionType: VMGuestStateOnly}}}}`,
			"confidential disk encryption",
		},
		{
			`networkProfile: {networkInterfaceConfigurations: [{properties: {networkSecurityGroup: {id: /groups/c}}}]}`,
			"the network security group c",
		},
	} {
		var profile armcompute.VirtualMachineScaleSetVMProfile
		encoded, err := yaml.YAMLToJSON([]byte(c.profile))
		if err == nil {
			err = json.Unmarshal(encoded, &profile)
		}
		if got := scaleSetProtections(profile).String(); err != nil || got != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.profile, got, err, c.want)
		}
	}
}
