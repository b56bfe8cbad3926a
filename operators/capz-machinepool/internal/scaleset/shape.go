// Package scaleset builds the scale set that an AzureMachinePool asks for, and compares it with the one in Azure.
package scaleset

import (
	"cmp"
	"slices"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/microoperators/microoperators/common/reconcile"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
)

// Request is all that a scale set is made from. Site is the network, with its defaults filled in.
type Request struct {
	Pool        *infrav1.AzureMachinePool
	MachinePool *clusterv1.MachinePool
	Site        infrav1.AzureNetworkSpec
}

// Ref names the scale set as CAPZ does, so that CAPZ's can be adopted.
func (r Request) Ref() model.Ref {
	name := r.Pool.Name
	// A Windows computer name has 15 characters, and Azure takes 6 of them.
	if r.windows() && len(name) > 9 {
		name = "win-" + name[len(name)-5:]
	}
	return model.Ref{Subscription: string(r.Site.SubscriptionID), Group: string(r.Site.ResourceGroup), Name: name}
}

func (r Request) windows() bool { return r.Pool.Spec.Template.OSDisk.OSType == infrav1.Windows }

// Version returns the Kubernetes version of new VMs.
func (r Request) Version() string { return r.MachinePool.Spec.Template.Spec.Version }

// Shape returns what the request says about each VM, or why the VM size does not allow it.
func (r Request) Shape(size model.Size) (model.Shape, error) {
	spec, template := r.Pool.Spec, r.Pool.Spec.Template
	shape := model.Shape{
		Size: size.Name, Windows: r.windows(), OSDisk: osDisk(template.OSDisk), Spot: spot(template),
		Zones:          slices.Compact(slices.Sorted(slices.Values(r.MachinePool.Spec.FailureDomains))),
		SystemIdentity: spec.Identity == infrav1.SystemAssigned,
	}
	for _, identity := range spec.UserAssignedIdentities {
		shape.UserIdentities = append(shape.UserIdentities, model.ResourceID(identity.ProviderID))
	}
	slices.Sort(shape.UserIdentities)

	image, err := r.Image()
	if err != nil {
		return shape, err
	}
	shape.Image = imageOf(image)
	shape.DataDisks, err = dataDisks(template.DataDisks)
	if err != nil {
		return shape, err
	}
	shape.NICs, err = r.nics(size)
	if err != nil {
		return shape, err
	}
	if !shape.Windows {
		shape.SSHKey, err = model.DecodeSSHKey(template.SSHPublicKey)
		if err != nil {
			return shape, reconcile.InvalidSpec("template.sshPublicKey %w", err)
		}
	}
	return shape, checkSize(shape, size, model.Region(string(spec.Location)))
}

func osDisk(spec infrav1.OSDisk) model.OSDisk {
	disk := model.OSDisk{
		Disk: model.Disk{SizeGB: spec.DiskSizeGB, Caching: "None", Storage: spec.ManagedDisk.StorageAccountType},
	}
	if spec.DiffDiskSettings != nil {
		disk.Ephemeral, disk.Placement, disk.Caching = true, spec.DiffDiskSettings.Placement, "ReadOnly"
	}
	disk.Caching = cmp.Or(string(spec.CachingType), disk.Caching)
	return disk
}

func dataDisks(specs []infrav1.DataDisk) ([]model.DataDisk, error) {
	taken := map[int32]bool{}
	for _, spec := range specs {
		if spec.Lun == nil {
			continue
		}
		if taken[*spec.Lun] {
			return nil, reconcile.InvalidSpec("two of template.dataDisks have lun %d", *spec.Lun)
		}
		taken[*spec.Lun] = true
	}
	var disks []model.DataDisk
	for _, spec := range specs {
		disk := model.DataDisk{
			Disk: model.Disk{
				SizeGB:  spec.DiskSizeGB,
				Caching: string(spec.CachingType),
				Storage: spec.ManagedDisk.StorageAccountType,
			},
		}
		if spec.Lun != nil {
			disk.Lun = *spec.Lun
		}
		for spec.Lun == nil && taken[disk.Lun] {
			disk.Lun++
		}
		taken[disk.Lun] = true
		disks = append(disks, disk)
	}
	slices.SortFunc(disks, func(a, b model.DataDisk) int { return cmp.Compare(a.Lun, b.Lun) })
	return disks, nil
}

func spot(template infrav1.VMTemplate) *model.Spot {
	options := template.SpotVMOptions
	if options == nil {
		return nil
	}
	terms := &model.Spot{MaxPrice: -1, EvictionPolicy: "Deallocate"}
	if template.OSDisk.DiffDiskSettings != nil {
		terms.EvictionPolicy = "Delete"
	}
	terms.EvictionPolicy = cmp.Or(options.EvictionPolicy, terms.EvictionPolicy)
	if options.MaxPrice != nil {
		terms.MaxPrice = model.Price(*options.MaxPrice)
	}
	return terms
}

func (r Request) nics(size model.Size) ([]model.NIC, error) {
	specs := r.Pool.Spec.Template.NetworkInterfaces
	if len(specs) == 0 {
		specs = []infrav1.NetworkInterface{{}}
	}
	network := r.Site.NetworkSpec
	vnet := model.Ref{
		Subscription: string(r.Site.SubscriptionID),
		Group:        string(network.VNet.ResourceGroup),
		Name:         string(network.VNet.Name),
	}
	var nics []model.NIC
	for _, spec := range specs {
		subnet, err := r.subnet(spec.SubnetName)
		if err != nil {
			return nil, err
		}
		nic := model.NIC{
			SubnetID:    vnet.SubnetID(string(subnet.Name)),
			Addresses:   max(int(spec.PrivateIPConfigs), 1),
			Accelerated: size.AcceleratedNetworking,
		}
		if spec.AcceleratedNetworking != nil {
			nic.Accelerated = *spec.AcceleratedNetworking
		}
		nics = append(nics, nic)
	}
	if balancer := network.NodeOutboundLB; balancer.Name != "" {
		ref := model.Ref{Subscription: vnet.Subscription, Group: string(r.Site.ResourceGroup), Name: string(balancer.Name)}
		nics[0].BackendPoolIDs = []string{ref.BackendPoolID(string(balancer.BackendPool.Name))}
	}
	return nics, nil
}

// subnet returns the named subnet, which the network need not list. With no name, it returns the only node subnet.
func (r Request) subnet(name infrav1.ResourceName) (infrav1.Subnet, error) {
	var found []infrav1.Subnet
	for _, subnet := range r.Site.NetworkSpec.Subnets {
		forNodes := subnet.Role == "" || subnet.Role == "node" || subnet.Role == "cluster"
		if strings.EqualFold(string(subnet.Name), string(name)) || name == "" && forNodes {
			found = append(found, subnet)
		}
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case name != "":
		return infrav1.Subnet{Name: name}, nil
	default:
		return infrav1.Subnet{}, reconcile.InvalidSpec(
			"the network has %d node subnets: name one in template.networkInterfaces[].subnetName",
			len(found),
		)
	}
}
