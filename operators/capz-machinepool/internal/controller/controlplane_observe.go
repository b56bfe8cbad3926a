package controller

import (
	"cmp"
	"context"
	"slices"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/aks"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capz"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/owner"
)

// observe reads the cluster, and returns nil only if the control plane may work on it.
func (p *planePass) observe(ctx context.Context, want model.Cluster, specErr error) error {
	if err := p.readCluster(ctx); err != nil {
		return err
	}
	what := "the AKS cluster " + p.Ref().String()
	if p.adopting() {
		if err := owner.MayAdopt(p.ControlPlane, what, p.have.Tags); err != nil {
			p.credentials = credentials{}
			return err
		}
	}
	if err := p.checkCAPZ(ctx); err != nil {
		return err
	}
	if p.adopting() {
		if err := cmp.Or(specErr, owner.Matches(what, aks.ClusterDifferences(want, *p.have))); err != nil {
			return err
		}
	}
	p.listed = true
	return nil
}

// checkCAPZ fails while CAPZ works on a cluster that is to be adopted, or has been.
func (p *planePass) checkCAPZ(ctx context.Context) error {
	if p.have == nil || !owner.Adopts(p.ControlPlane) {
		return nil
	}
	return capz.LeftCluster(ctx, p.APIReader, p.Namespace, p.Ref())
}

// adopting reports whether there is a cluster that lacks the control plane's owner tag.
func (p *planePass) adopting() bool { return p.have != nil && !owner.Owns(p.ControlPlane, p.have.Tags) }

func (p *planePass) readCluster(ctx context.Context) error {
	if network := p.Network().Ref; !network.Is(p.networkRead) {
		// The spec has been corrected, so the last read is out of date.
		p.networkRead = network
		p.Invalidate()
	}
	view, err := p.Get(ctx, p.Ref(), func() (view planeView, err error) {
		if view.cluster, err = p.Cloud.Cluster(ctx, p.Ref()); err != nil {
			return view, err
		}
		if view.cluster != nil {
			if view.cluster.State != model.Creating && owner.Owns(p.ControlPlane, view.cluster.Tags) && !capi.IsDeleting(p.ControlPlane) {
				view.pools = p.listVMs(ctx, *view.cluster)
			}
			return view, nil
		}
		if view.group, err = p.Cloud.Group(ctx, p.Ref().Group); err != nil {
			return view, err
		}
		view.network, err = p.Cloud.Network(ctx, p.Network().Ref)
		return view, err
	})
	p.view = view
	if err == nil {
		p.have = view.cluster
	}
	return err
}

// listVMs lists the scale sets once for all pools. A failure is that of the pools that it concerns.
func (p *planePass) listVMs(ctx context.Context, cluster model.Cluster) map[string]poolVMs {
	group, found := cluster.Fixed.NodeGroup, map[string]poolVMs{}
	sets, listErr := p.Cloud.ScaleSets(ctx, group)
	for _, pool := range cluster.Pools {
		if pool.Tags.Get(owner.Tag) == "" {
			continue
		}
		var expected []string
		for _, wanted := range p.pools {
			if aks.PoolName(wanted.object) == pool.Name {
				expected = append(expected, wanted.object.Spec.ProviderIDList...)
			}
		}
		own := slices.DeleteFunc(slices.Clone(sets), func(set model.ScaleSet) bool { return !aks.IsPoolOf(set, pool.Name) })
		result := poolVMs{err: listErr}
		if listErr == nil && len(own) == 0 {
			result.err = reconcile.Wait(2*p.Intervals.Poll, "ScaleSetNotFound", "%w", model.NewAgentPoolVMSSNotFoundError(group, pool.Name))
		}
		for _, set := range own {
			vms, err := p.Cloud.VMs(ctx, set, expected)
			result.err = cmp.Or(result.err, err)
			for _, vm := range vms {
				result.providerIDs = append(result.providerIDs, vm.ProviderID)
			}
		}
		slices.Sort(result.providerIDs)
		found[pool.Name] = result
	}
	return found
}
