// Package poolmachine holds the conventions for the two objects that stand for each VM of a scale set: the operator's
// AzureMachinePoolMachine, called the infra machine here as in Cluster API, and Cluster API's Machine.
//
// The pool creates an infra machine for each VM. Cluster API then creates a Machine of the same name, and deletes the
// Node when that Machine is deleted. The operator keeps a pre-drain hook on each Machine, so that it can first decide
// whether the Node must stay. To keep a Node, it orphans the Machine: it pauses it, deletes it, and removes Cluster
// API's finalizer.
package poolmachine

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/labels/format"

	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/scaleset"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/watch"
)

// Name returns the name of a VM's infra machine. It is the name that CAPZ gives, because Cluster API matches Machines
// to infra machines by name alone.
func Name(pool *infrav1.AzureMachinePool, providerID string) string {
	return pool.Name + "-" + strings.ToLower(strings.ReplaceAll(model.LastSegment(providerID), "_", "-"))
}

// IsNameOf reports whether a VM of this pool, and of no other, could have an infra machine of that name.
func IsNameOf(pool *infrav1.AzureMachinePool, name string) bool {
	flexible := regexp.QuoteMeta(strings.ToLower(scaleset.Request{Pool: pool}.Ref().Name)) + "-[0-9a-f]{8}"
	return regexp.MustCompile("^" + regexp.QuoteMeta(pool.Name) + `-(\d+|` + flexible + ")$").MatchString(name)
}

// MachineLabels returns the labels by which Cluster API finds a pool's Machines and infra machines.
func MachineLabels(pool *infrav1.AzureMachinePool) labels.Set {
	return labels.Set{
		clusterv1.ClusterNameLabel:     capi.ClusterName(pool),
		clusterv1.MachinePoolNameLabel: format.MustFormatValue(capi.OwnerRef(pool, watch.MachinePoolKind).Name),
	}
}

// Labels returns the labels of a pool's infra machines.
func Labels(pool *infrav1.AzureMachinePool) labels.Set {
	own := labels.Set{infrav1.MachinePoolLabel: pool.Name, capi.ClusterName(pool): "owned"}
	return labels.Merge(MachineLabels(pool), own)
}
