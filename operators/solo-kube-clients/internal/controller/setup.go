// Package controller wires up the controller of the command run.
package controller

import (
	"time"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/cluster"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/controller/applyset"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/membership"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/plan"
)

// Options describes the one set that the process keeps.
type Options struct {
	Set    membership.Set
	Source applyset.Source
	Policy plan.Policy
	// Period is how often to sync when nothing has been seen to change.
	Period time.Duration
	// LockHolder is the name under which elected leaders hold the set's Lease. It is "" without leader election.
	LockHolder string
}

// Setup adds the controller to a manager, which runs it while it leads.
func Setup(mgr manager.Manager, options Options) error {
	connected, err := cluster.Connect(mgr.GetConfig())
	if err != nil {
		return err
	}
	connected.LockHolder = options.LockHolder
	return applyset.Setup(mgr, applyset.Dependencies{
		Cluster: connected, Set: options.Set, Source: options.Source, Policy: options.Policy, Period: options.Period,
	})
}
