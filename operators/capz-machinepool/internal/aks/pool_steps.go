package aks

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/owner"
)

// reserved is the prefix of the labels and taints that AKS itself puts on pools, such as spot pools.
const reserved = "kubernetes.azure.com"

// PoolSteps returns the writes that a pool still needs, in order, and an error for the changes that cannot be made yet.
func PoolSteps(
	want model.AgentPool,
	cluster model.Cluster,
	applied owner.Applied,
) (steps []Step[model.AgentPool], err error) {
	var ahead error
	if Above(want.Version, cluster.Version) {
		ahead = reconcile.Wait(0, "WaitingForControlPlane", "waiting for the control plane to reach %s", want.Version)
	}
	have := FindPool(&cluster, want.Name)
	if have == nil {
		if ahead != nil {
			return nil, ahead
		}
		return []Step[model.AgentPool]{{Create, want, "it does not exist"}}, nil
	}

	version, behind := want.Version, Above(want.Version, have.Version)
	want.Version = ""
	want.Tags = have.Tags.Updated(want.Tags, applied.Tags)
	want.Settings = withReserved(want.Settings, have.Settings)
	if have.Settings.System && !want.Settings.System {
		err = checkNotLastSystem(cluster, want.Name)
		want.Settings.System = err != nil
	}
	switch differences := poolSettingDifferences(want.Settings, have.Settings); {
	case len(differences) > 0:
		steps = append(steps, Step[model.AgentPool]{Update, want, differences.String()})
	case !maps.Equal(want.Tags, have.Tags):
		steps = append(steps, Step[model.AgentPool]{Update, want, "its tags are not the spec's"})
	case have.State.Broken() && !behind:
		steps = append(steps, Step[model.AgentPool]{Update, want, "its last operation did not succeed"})
	}
	if fixed := poolFixedDifferences(want.Fixed, have.Fixed); len(fixed) > 0 {
		err = reconcile.NeedsUser("CannotChange",
			"AKS cannot change these fields of an existing pool, so create another pool: %s", fixed)
	}
	switch {
	case behind && cluster.State.Broken():
		// AKS may show the new version though the control plane's upgrade has failed.
		err = cmp.Or(err, reconcile.Wait(0, "WaitingForControlPlane",
			"the cluster's last operation did not succeed, and is tried again first"))
	case behind && ahead == nil:
		// AKS does not scale and upgrade in one operation.
		upgrade := *have
		upgrade.Version = version
		steps = append(steps, Step[model.AgentPool]{Upgrade, upgrade, "from " + have.Version + " to " + version})
	case behind && err == nil:
		err = ahead
	}
	return steps, err
}

// PoolDeletion returns the step that deletes a pool of the cluster.
func PoolDeletion(have model.AgentPool, cluster model.Cluster) ([]Step[model.AgentPool], error) {
	if have.Settings.System {
		if err := checkNotLastSystem(cluster, have.Name); err != nil {
			return nil, err
		}
	}
	return []Step[model.AgentPool]{{Delete, have, "its object is being deleted"}}, nil
}

func checkNotLastSystem(cluster model.Cluster, name string) error {
	if slices.ContainsFunc(cluster.Pools, func(other model.AgentPool) bool {
		return other.Name != name && other.Settings.System && other.State != model.Deleting && !other.State.Broken()
	}) {
		return nil
	}
	return reconcile.NeedsUser("LastSystemPool",
		"%s is the cluster's last System pool: add another, or delete the Cluster", name)
}

// PoolDifferences lists what adopting a pool would change in it, apart from tags.
func PoolDifferences(want, have model.AgentPool) model.Differences {
	d := slices.Concat(have.Protections.Differences(), poolFixedDifferences(want.Fixed, have.Fixed),
		poolSettingDifferences(withReserved(want.Settings, have.Settings), have.Settings))
	d.Note(!Above(want.Version, have.Version), "the MachinePool's version", want.Version, have.Version)
	return d
}

func withReserved(want, have model.PoolSettings) model.PoolSettings {
	labels := map[string]string{}
	maps.Copy(labels, want.Labels)
	for key, value := range have.Labels {
		if strings.HasPrefix(key, reserved) {
			labels[key] = value
		}
	}
	want.Labels, want.Taints = labels, slices.Clone(want.Taints)
	for _, taint := range have.Taints {
		if strings.HasPrefix(taint, reserved) && !slices.Contains(want.Taints, taint) {
			want.Taints = append(want.Taints, taint)
		}
	}
	return want
}

func poolFixedDifferences(want, have model.PoolFixed) (d model.Differences) {
	d.Text("sku", want.Size, have.Size)
	d.Text("osType", want.OSType, have.OSType)
	d.Text("osDiskType", want.DiskType, have.DiskType)
	d.Text("scaleSetPriority", want.Priority, have.Priority)
	d.Text("the subnet", want.SubnetID, have.SubnetID)
	d.Number("maxPods", want.MaxPods, have.MaxPods)
	d.Number("osDiskSizeGB", want.DiskSizeGB, have.DiskSizeGB)
	d.Set("availabilityZones", want.Zones, have.Zones)
	d.Note(max(want.SpotMaxPrice, 0) == max(have.SpotMaxPrice, 0), "spotMaxPrice", want.SpotMaxPrice, have.SpotMaxPrice)
	return d
}

func poolSettingDifferences(want, have model.PoolSettings) (d model.Differences) {
	d.Flag("mode System", want.System, have.System)
	d.Note(ptr.Equal(want.Scaling, have.Scaling), "scaling", want.Scaling, have.Scaling)
	// The count of an autoscaled pool is never a difference.
	d.Note(want.Scaling != nil || want.Count == have.Count, "the number of VMs", want.Count, have.Count)
	d.Note(maps.Equal(want.Labels, have.Labels), "nodeLabels", want.Labels, have.Labels)
	sorted := func(taints []string) []string { return slices.Compact(slices.Sorted(slices.Values(taints))) }
	d.Note(slices.Equal(sorted(want.Taints), sorted(have.Taints)), "taints", want.Taints, have.Taints)
	return d
}
