package scaleset

import (
	"slices"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/owner"
)

// CheckAdditions returns nil unless the wanted model adds a disk or a NIC that would lack what the existing ones have.
// DiskKeys are the disk encryption sets that the pool uses or has used.
func CheckAdditions(want, current model.ScaleSet, diskKeys model.Protections) error {
	for _, disk := range want.Shape.DataDisks {
		exists := slices.ContainsFunc(
			current.Shape.DataDisks,
			func(other model.DataDisk) bool { return other.Lun == disk.Lun },
		)
		if !exists && len(diskKeys) > 0 {
			return reconcile.NeedsUser(owner.WouldWeaken, "the new data disk at LUN %d would lack %s: remove it from "+
				"template.dataDisks, or add it with its key to the scale set %s in Azure", disk.Lun, diskKeys, current.Ref)
		}
	}
	if current.HasSecurityGroup && len(want.Shape.NICs) > len(current.Shape.NICs) {
		return reconcile.NeedsUser(owner.WouldWeaken, "the new network interface would lack a network security group: "+
			"remove it from template.networkInterfaces, or add it with its group to the scale set %s in Azure", current.Ref)
	}
	return checkRenumbering(want, current)
}

// checkRenumbering fails if a disk with a key may have moved to a LUN without one. Disks that give no lun move down
// when an earlier one is removed, and a key stays with its LUN.
func checkRenumbering(want, current model.ScaleSet) error {
	for _, keyed := range current.KeyedLUNs {
		if slices.ContainsFunc(want.Shape.DataDisks, func(disk model.DataDisk) bool { return disk.Lun == keyed }) {
			continue
		}
		for _, disk := range want.Shape.DataDisks {
			if disk.Lun < keyed && !slices.Contains(current.KeyedLUNs, disk.Lun) {
				return reconcile.NeedsUser(owner.WouldWeaken, "the data disk at LUN %d has a key, and may have moved to "+
					"LUN %d, which has none: set its lun in template.dataDisks, or remove it from the scale set %s in "+
					"Azure too", keyed, disk.Lun, current.Ref)
			}
		}
	}
	return nil
}
