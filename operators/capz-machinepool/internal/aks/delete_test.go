package aks

import (
	"strings"
	"testing"

	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
)

type deletionCase struct {
	name, want string
	edit       func(*Input, *DeletionInput)
}

func describeDeletion(in Input, d DeletionInput) string {
	plan := NewDeletePlan(in, d)
	var w words
	w.addIf(d.NeedsGroupContents(in), "list")
	for _, warning := range plan.Warnings {
		w = append(w, warning.Reason)
	}
	w.addPools(plan.Pools)
	w.addIf(plan.Drain != nil, "drain")
	if plan.Action != nil {
		w.addActions(*plan.Action)
	}
	w.addErr(plan.Err)
	return strings.Join(w, " ")
}

func TestDeletionOfTheCluster(t *testing.T) {
	retain := func(in *Input) { in.Request.ControlPlane.Spec.DeletionPolicy = infrav1.Retain }
	for _, c := range []deletionCase{
		{"only the control plane is deleted", "drain DeleteCluster", func(*Input, *DeletionInput) {}},
		{"the Cluster is deleted", "DeleteCluster", func(_ *Input, d *DeletionInput) { d.SkipDrain = true }},
		{"stopped", "DeleteCluster", func(in *Input, _ *DeletionInput) { in.Azure.Cluster.Stopped = true }},
		{"not its own", "", func(in *Input, _ *DeletionInput) { in.Azure.Cluster.Tags = nil }},
		{"retained", "TagCluster", func(in *Input, _ *DeletionInput) { retain(in) }},
		{"uninstalled", "TagCluster", func(in *Input, d *DeletionInput) { in.Pools, d.Abandon = nil, true }},
		{"retained, with a pool to be deleted", "WaitingForPools", func(in *Input, _ *DeletionInput) {
			retain(in)
			in.Pools[1].Object.Spec.DeletionPolicy = infrav1.Delete
		}},
		{"retained for a pool", "Retained TagCluster", func(in *Input, d *DeletionInput) {
			in.Pools, d.RetainedPools = in.Pools[:1], []string{"agentPools/user"}
		}},
		{
			"retained for a scale set, while its agent pools are deleted",
			"Retained system:release,Deleting user:drain,DeletePool WaitingForPools",
			func(in *Input, d *DeletionInput) {
				d.RetainedPools = []string{"virtualMachineScaleSets/web"}
				markDeleted(in.Pools[0].Object)
				markDeleted(in.Pools[1].Object)
			},
		},
	} {
		in, d := idleInput(t), DeletionInput{}
		markDeleted(in.Request.ControlPlane)
		c.edit(&in, &d)
		if got := describeDeletion(in, d); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestDeletionOfTheNetworkAndTheGroup(t *testing.T) {
	for _, c := range []deletionCase{
		{"the network goes first", "DeleteNetwork", func(*Input, *DeletionInput) {}},
		{"retained", "", func(_ *Input, d *DeletionInput) { d.Abandon = true }},
		{"an operation runs", "Running", func(in *Input, _ *DeletionInput) { in.Running = errRunning }},
		{"a busy network", "Deleting", func(in *Input, _ *DeletionInput) { in.Azure.Network.State = model.Deleting }},
		{"a network in use", "list Left Left", func(_ *Input, d *DeletionInput) { d.NetworkInUse = true }},
		{"another subnet", "list Left Left", func(in *Input, _ *DeletionInput) { in.Azure.Network.Subnets[0] = "other" }},
		{"another's network", "list Left", func(in *Input, _ *DeletionInput) { in.Azure.Network.Tags = nil }},
		{"a list that lags", "list DeleteGroup", func(in *Input, d *DeletionInput) {
			in.Azure.Network = nil
			d.GroupContents = []string{in.Request.Ref().ClusterID(), in.Request.Network().NetworkID()}
		}},
		{"a group that holds more", "list Left", func(in *Input, d *DeletionInput) {
			in.Azure.Network, d.GroupContents = nil, []string{"a disk"}
		}},
		{"a busy group", "Deleting", func(in *Input, _ *DeletionInput) {
			in.Azure.Network, in.Azure.Group.State = nil, model.Deleting
		}},
		{"another's group", "", func(in *Input, _ *DeletionInput) { in.Azure = View{Group: &model.ResourceGroup{}} }},
		{"nothing is left", "", func(in *Input, _ *DeletionInput) { in.Azure = View{} }},
	} {
		in, d := idleInput(t), DeletionInput{}
		withoutCluster(&in)
		c.edit(&in, &d)
		if got := describeDeletion(in, d); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
