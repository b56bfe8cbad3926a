package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/labels/format"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/scaleset"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/watch"
)

// +kubebuilder:rbac:namespace=watched,groups=cluster.x-k8s.io,resources=machines,verbs=get;list;watch;patch;delete
// +kubebuilder:rbac:namespace=watched,groups=azure.microoperators.io,resources=azuremachinepoolmachines,verbs=get;list;watch;create;patch;delete

// member is one of a pool's VMs as three parties know it. Any of them may not, yet or any more.
type member struct {
	name    string
	vm      *model.VM
	record  *infrav1.AzureMachinePoolMachine
	machine *clusterv1.Machine
}

func (m member) exists() bool { return m.vm != nil }

func (m member) leaving() bool {
	return m.record != nil && capi.IsDeleting(m.record) || m.machine != nil && capi.IsDeleting(m.machine) || m.exists() && m.vm.State == model.Deleting
}

// releasedByClusterAPI says that the VM is to be deleted, and that Cluster API will do no more before that.
func (m member) releasedByClusterAPI() bool {
	switch {
	case m.machine == nil:
		return m.record != nil && capi.IsDeleting(m.record)
	case m.record == nil:
		return capi.IsDeleting(m.machine) && heldByOneHook(m.machine)
	default:
		return capi.IsDeleting(m.record) && capi.AwaitsVMDeletion(m.machine)
	}
}

// releasedAt is when a released member began to wait for its VM's deletion.
func (m member) releasedAt() time.Time {
	if m.record == nil {
		return m.machine.DeletionTimestamp.Time
	}
	return m.record.DeletionTimestamp.Time
}

func (m member) model() string {
	if m.record == nil {
		return ""
	}
	return m.record.Annotations[infrav1.ModelAnnotation]
}

func (p *poolPass) those(matches func(member) bool) []member {
	return slices.DeleteFunc(slices.Clone(p.members), func(m member) bool { return !matches(m) })
}

func namesOf(members []member) (names []string) {
	for _, m := range members {
		names = append(names, m.name)
	}
	return names
}

func providerIDsOf(members []member) (ids []string) {
	for _, m := range members {
		ids = append(ids, m.vm.ProviderID)
	}
	slices.Sort(ids)
	return ids
}

// roster is what Kubernetes knows of the members, by name.
type roster map[string]member

func (p *poolPass) roster(ctx context.Context, reader client.Reader) (roster, error) {
	var records infrav1.AzureMachinePoolMachineList
	var machines clusterv1.MachineList
	namespace, machineLabels := client.InNamespace(p.Pool.Namespace), coreLabels(p.Pool)
	// Deleting a MachinePool in the foreground takes its owner reference off a pool that has another owner too.
	maps.DeleteFunc(machineLabels, func(_, value string) bool { return value == "" })
	if err := errors.Join(
		capi.IgnoreMissing(reader.List(ctx, &records, namespace, client.MatchingLabels{infrav1.MachinePoolLabel: p.Pool.Name})),
		capi.IgnoreMissing(reader.List(ctx, &machines, namespace, client.MatchingLabels(machineLabels))),
	); err != nil {
		return nil, fmt.Errorf("listing the pool's machines: %w", err)
	}
	all := roster{}
	for _, record := range records.Items {
		all[record.Name] = member{name: record.Name, record: &record}
	}
	for _, machine := range machines.Items {
		// A MachinePool that has been switched to this pool from another still has that one's Machines.
		ref := machine.Spec.InfrastructureRef
		if m, known := all[ref.Name]; ref.GroupKind() == p.Kinds.Machine && (known || mayHaveRecord(p.Pool, ref.Name)) {
			m.name, m.machine = ref.Name, &machine
			all[ref.Name] = m
		}
	}
	return all, nil
}

// rereadMembers reads the records and the Machines again, past the cache.
func (p *poolPass) rereadMembers(ctx context.Context) error {
	roster, err := p.roster(ctx, p.APIReader)
	if err == nil {
		p.members = roster.with(p.Pool, p.view.vms)
	}
	return err
}

// coreLabels are those by which Cluster API finds a pool's machines.
func coreLabels(pool *infrav1.AzureMachinePool) labels.Set {
	return labels.Set{
		clusterv1.ClusterNameLabel:     capi.ClusterName(pool),
		clusterv1.MachinePoolNameLabel: format.MustFormatValue(capi.OwnerRef(pool, watch.MachinePoolKind).Name),
	}
}

// recordLabels are those of a pool's AzureMachinePoolMachines.
func recordLabels(pool *infrav1.AzureMachinePool) labels.Set {
	return labels.Merge(coreLabels(pool), labels.Set{infrav1.MachinePoolLabel: pool.Name, capi.ClusterName(pool): "owned"})
}

// recordName is CAPZ's, because Cluster API matches Machines to it by name alone.
func recordName(pool *infrav1.AzureMachinePool, providerID string) string {
	return pool.Name + "-" + strings.ToLower(strings.ReplaceAll(model.LastSegment(providerID), "_", "-"))
}

// mayHaveRecord reports whether one of this pool's VMs, and of no other pool's, would have a record of that name.
func mayHaveRecord(pool *infrav1.AzureMachinePool, name string) bool {
	flexible := regexp.QuoteMeta(strings.ToLower(scaleset.Request{Pool: pool}.Ref().Name)) + "-[0-9a-f]{8}"
	return regexp.MustCompile("^" + regexp.QuoteMeta(pool.Name) + `-(\d+|` + flexible + ")$").MatchString(name)
}

// expected returns the provider IDs that Kubernetes knows, apart by whether only the VM's deletion is left to do.
func (r roster) expected(pool *infrav1.AzureMachinePool) (staying, drained []string) {
	ids := slices.Clone(pool.Spec.ProviderIDList)
	for _, m := range r {
		if m.record != nil {
			ids = append(ids, m.record.Spec.ProviderID)
		}
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		if r[recordName(pool, id)].releasedByClusterAPI() {
			drained = append(drained, id)
		} else {
			staying = append(staying, id)
		}
	}
	return staying, drained
}

// with joins the VMs in, and returns the members in the order of their names.
func (r roster) with(pool *infrav1.AzureMachinePool, vms []model.VM) []member {
	for _, vm := range vms {
		m := r[recordName(pool, vm.ProviderID)]
		m.name, m.vm = recordName(pool, vm.ProviderID), &vm
		r[m.name] = m
	}
	return slices.SortedFunc(maps.Values(r), func(a, b member) int { return cmp.Compare(a.name, b.name) })
}
