package controller

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/aks"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/related"
)

// retainedPools returns the entries of the retained pools that the AKS cluster still holds.
func (p *planePass) retainedPools(ctx context.Context) ([]string, error) {
	entries, err := p.Related.RetainedPools(ctx, p.ControlPlane, p.ClusterName)
	if err != nil {
		return nil, err
	}
	var held []string
	for _, entry := range sets.List(entries) {
		exists, err := p.holds(ctx, entry)
		if err != nil {
			return nil, err
		}
		if exists {
			held = append(held, entry)
		}
	}
	return held, nil
}

func (p *planePass) holds(ctx context.Context, entry string) (bool, error) {
	name, isScaleSet := strings.CutPrefix(entry, related.ScaleSetPrefix)
	if !isScaleSet {
		return aks.FindPool(p.have, strings.TrimPrefix(entry, related.AgentPoolPrefix)) != nil, nil
	}
	set, err := p.Cloud.ScaleSet(ctx, model.Ref{Subscription: p.Ref().Subscription, Group: p.have.Fixed.NodeGroup, Name: name})
	return set != nil, err
}
