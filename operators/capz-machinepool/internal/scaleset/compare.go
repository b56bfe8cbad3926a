package scaleset

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
)

// Differences compares only what the spec sets, because Azure fills in the rest, and others add to it.
func Differences(want, have model.ScaleSet) model.Differences {
	var d model.Differences
	w, h := want.Shape, have.Shape
	d.Text("location", want.Location, have.Location)
	d.Flag("orchestrationMode Flexible", want.Flexible, have.Flexible)
	d.Text("vmSize", w.Size, h.Size)
	d.Note(sameImage(w.Image, h.Image), "image", describe(w.Image), describe(h.Image))
	d.Note(strings.EqualFold(fmt.Sprint(w.Image.Plan), fmt.Sprint(h.Image.Plan)), "the image's plan", w.Image.Plan, h.Image.Plan)
	d.Flag("osType Windows", w.Windows, h.Windows)
	compareDisks(&d, "osDisk", w.OSDisk.Disk, h.OSDisk.Disk)
	d.Flag("osDisk.diffDiskSettings", w.OSDisk.Ephemeral, h.OSDisk.Ephemeral)
	d.Text("osDisk.diffDiskSettings.placement", w.OSDisk.Placement, h.OSDisk.Placement)
	d.Note(len(w.DataDisks) == len(h.DataDisks), "the number of dataDisks", len(w.DataDisks), len(h.DataDisks))
	for i := range min(len(w.DataDisks), len(h.DataDisks)) {
		field := fmt.Sprintf("dataDisks[%d]", i)
		d.Note(w.DataDisks[i].Lun == h.DataDisks[i].Lun, field+".lun", w.DataDisks[i].Lun, h.DataDisks[i].Lun)
		compareDisks(&d, field, w.DataDisks[i].Disk, h.DataDisks[i].Disk)
	}
	d.Note(w.SSHKey == "" || w.SSHKey == h.SSHKey, "sshPublicKey", "another", "one key")
	d.Note(len(w.NICs) == len(h.NICs), "the number of networkInterfaces", len(w.NICs), len(h.NICs))
	for i := range min(len(w.NICs), len(h.NICs)) {
		compareNICs(&d, fmt.Sprintf("networkInterfaces[%d]", i), w.NICs[i], h.NICs[i])
	}
	d.Note(w.Spot == nil && h.Spot == nil || w.Spot != nil && h.Spot != nil && *w.Spot == *h.Spot, "spotVMOptions", w.Spot, h.Spot)
	d.Set("the MachinePool's failureDomains", w.Zones, h.Zones)
	// Azure Policy gives scale sets identities for its agents, so more than the spec's is no difference.
	d.Note(h.SystemIdentity || !w.SystemIdentity, "identity SystemAssigned", w.SystemIdentity, h.SystemIdentity)
	d.Note(model.Includes(h.UserIdentities, w.UserIdentities), "userAssignedIdentities", w.UserIdentities, h.UserIdentities)
	return d
}

func compareDisks(d *model.Differences, field string, want, have model.Disk) {
	d.Number(field+".diskSizeGB", want.SizeGB, have.SizeGB)
	d.Text(field+".cachingType", want.Caching, have.Caching)
	d.Text(field+".managedDisk.storageAccountType", want.Storage, have.Storage)
}

func compareNICs(d *model.Differences, field string, want, have model.NIC) {
	d.Text(field+"'s subnet", want.SubnetID, have.SubnetID)
	d.Note(want.Addresses == have.Addresses, field+".privateIPConfigs", want.Addresses, have.Addresses)
	d.Flag(field+".acceleratedNetworking", want.Accelerated, have.Accelerated)
	d.Note(model.Includes(have.BackendPoolIDs, want.BackendPoolIDs), field+"'s backend pool", want.BackendPoolIDs, have.BackendPoolIDs)
}

func sameImage(a, b model.Image) bool { return strings.EqualFold(describe(a), describe(b)) }

func describe(image model.Image) string {
	if image.ID != "" {
		return image.ID
	}
	return strings.Join([]string{image.Marketplace.Publisher, image.Marketplace.Offer, image.Marketplace.SKU, image.Version}, ":")
}

// unknownModel is the hash of a VM that shows itself to be made from some other model than its scale set's.
const unknownModel = "unknown"

// ModelOf returns the hash for a VM that is seen for the first time. Every VM is recorded before the model changes, so a new one
// has the present model. Its size and image still tell if it was made while somebody had edited the scale set, or if its record was lost.
func ModelOf(vm model.VM, set model.ScaleSet) string {
	otherSize := vm.Size != "" && !strings.EqualFold(vm.Size, set.Shape.Size)
	// A VM may give the version that latest stood for.
	floating := strings.HasSuffix(strings.ToLower(describe(set.Shape.Image)), "latest")
	if otherSize || vm.Image != (model.Image{}) && !floating && !sameImage(vm.Image, set.Shape.Image) {
		return unknownModel
	}
	return cmp.Or(set.Tags.Get(ModelTag), unknownModel)
}
