package watch

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/yaml"

	"github.com/microoperators/microoperators/common/mapper"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capz"
)

var kinds = KindsIn(infrav1.GroupVersion.Group)

// indexer adds indexes to a reader that stands in for the cache.
type indexer struct{ *fake.ClientBuilder }

func (i indexer) IndexField(_ context.Context, object client.Object, name string, values client.IndexerFunc) error {
	i.WithIndex(object, name, values)
	return nil
}

func named(name string, owners ...metav1.OwnerReference) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: "team", Name: name, OwnerReferences: owners}
}

func ownerRef(kind schema.GroupKind, name string) metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: kind.Group + "/v1", Kind: kind.Kind, Name: name}
}

func ref(kind schema.GroupKind, name string) clusterv1.ContractVersionedObjectReference {
	return clusterv1.ContractVersionedObjectReference{APIGroup: kind.Group, Kind: kind.Kind, Name: name}
}

func machinePool(name, cluster string, kind schema.GroupKind) *clusterv1.MachinePool {
	pool := &clusterv1.MachinePool{ObjectMeta: named(name), Spec: clusterv1.MachinePoolSpec{ClusterName: cluster}}
	pool.Spec.Template.Spec.InfrastructureRef, pool.Spec.Template.Spec.Bootstrap.DataSecretName = ref(
		kind,
		name+"-infra",
	), new(
		name+"-secret",
	)
	return pool
}

func expect[From client.Object](t *testing.T, m mapper.Mapper[From], from From, want ...string) {
	t.Helper()
	keys, err := m(t.Context(), from)
	var got []string
	for _, key := range keys {
		got = append(got, strings.TrimPrefix(key.String(), "team/"))
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("%T %s: got %v, %v; want %v", from, from.GetName(), got, err, want)
	}
}

func TestMappers(t *testing.T) {
	theirs := KindsIn(infrav1.CAPZGroup)
	cluster := &clusterv1.Cluster{
		ObjectMeta: named("c"),
		Spec: clusterv1.ClusterSpec{
			ControlPlaneRef:   ref(kinds.ControlPlane, "plane"),
			InfrastructureRef: ref(kinds.ManagedCluster, "infra"),
		},
	}
	capzCluster := &clusterv1.Cluster{
		ObjectMeta: named("d"),
		Spec: clusterv1.ClusterSpec{
			ControlPlaneRef:   ref(theirs.ControlPlane, "plane"),
			InfrastructureRef: ref(theirs.ManagedCluster, "infra"),
		},
	}
	set, agents, foreign := machinePool(
		"set",
		"c",
		kinds.Pool,
	), machinePool(
		"agents",
		"c",
		kinds.ManagedPool,
	), machinePool(
		"foreign",
		"c",
		theirs.Pool,
	)
	elsewhere := machinePool("set", "c", kinds.Pool)
	elsewhere.Namespace = "other"
	pool := &infrav1.AzureMachinePool{ObjectMeta: named("set-infra")}
	pool.Spec.NetworkRef, pool.Labels = &infrav1.NetworkReference{
		Name: "net",
	}, map[string]string{
		clusterv1.ClusterNameLabel: "c",
	}
	infraMachine := &infrav1.AzureMachinePoolMachine{
		ObjectMeta: named("set-infra-0", ownerRef(kinds.Pool, "set-infra"), ownerRef(theirs.Pool, "old")),
	}
	infraMachine.Labels = map[string]string{infrav1.MachinePoolLabel: "set-infra"}

	scheme := runtime.NewScheme()
	build := fake.NewClientBuilder().WithScheme(scheme)
	if err := errors.Join(
		clusterv1.AddToScheme(scheme),
		infrav1.AddToScheme(scheme),
		Register(t.Context(), indexer{build}),
	); err != nil {
		t.Fatal(err)
	}
	far := machinePool("far", "d", kinds.Pool)
	c := build.WithObjects(cluster, capzCluster, set, agents, foreign, elsewhere, far, pool, infraMachine).
		Build()
	owned, ownedByCAPZ, orphan := named(
		"x",
		ownerRef(ClusterKind, "c"),
	), named(
		"x",
		ownerRef(ClusterKind, "d"),
	), named(
		"x",
		ownerRef(ClusterKind, "gone"),
	)

	expect(t, MachinePoolToInfrastructureMapFunc(kinds.Pool), set, "set-infra")
	expect(t, MachinePoolToInfrastructureMapFunc(kinds.Pool), agents)
	expect(t, MachinePoolToInfrastructureMapFunc(kinds.Pool), foreign)
	expect(t, MachinePoolToAzureManagedControlPlaneMapFunc(c, kinds), agents, "plane")
	expect(t, MachinePoolToAzureManagedControlPlaneMapFunc(c, kinds), machinePool("far", "d", kinds.ManagedPool))
	expect(t, AzureClusterToAzureMachinePoolsMapper(c, kinds), &capz.AzureCluster{ObjectMeta: owned}, "set-infra")
	expect(t, AzureClusterToAzureMachinePoolsMapper(c, kinds), &capz.AzureCluster{ObjectMeta: orphan})
	expect(t, AzureMachinePoolMachineMapper(kinds), infraMachine, "set-infra")
	expect(t, AzureMachinePoolToAzureMachinePoolMachines(c), pool, "set-infra-0")
	expect(t, AzureMachinePoolToAzureMachinePoolMachines(c), &infrav1.AzureMachinePool{ObjectMeta: named("set")})
	expect(
		t,
		AzureManagedClusterToAzureManagedControlPlaneMapper(c, kinds),
		&infrav1.AzureManagedCluster{ObjectMeta: owned},
		"plane",
	)
	expect(
		t,
		AzureManagedClusterToAzureManagedControlPlaneMapper(c, kinds),
		&infrav1.AzureManagedCluster{ObjectMeta: ownedByCAPZ},
	)
	expect(
		t,
		AzureManagedClusterToAzureManagedMachinePoolsMapper(c, kinds),
		&infrav1.AzureManagedCluster{ObjectMeta: owned},
		"agents-infra",
	)
	expect(
		t,
		AzureManagedControlPlaneToAzureManagedClusterMapper(c, kinds),
		&infrav1.AzureManagedControlPlane{ObjectMeta: owned},
		"infra",
	)
	expect(
		t,
		AzureManagedControlPlaneToAzureManagedClusterMapper(c, kinds),
		&infrav1.AzureManagedControlPlane{ObjectMeta: ownedByCAPZ},
	)
	expect(
		t,
		AzureManagedControlPlaneToAzureManagedMachinePoolsMapper(c, kinds),
		&infrav1.AzureManagedControlPlane{ObjectMeta: owned},
		"agents-infra",
	)
	expect(
		t,
		AzureManagedControlPlaneToAzureMachinePoolsMapper(c, kinds),
		&infrav1.AzureManagedControlPlane{ObjectMeta: owned},
		"set-infra",
	)
	expect(t, AzureNetworkToAzureMachinePools(c), &infrav1.AzureNetwork{ObjectMeta: named("net")}, "set-infra")
	expect(
		t,
		BootstrapSecretToAzureMachinePools(c, kinds),
		&metav1.PartialObjectMetadata{ObjectMeta: named("set-secret")},
		"set-infra",
	)
	expect(
		t,
		BootstrapSecretToAzureMachinePools(c, kinds),
		&metav1.PartialObjectMetadata{ObjectMeta: named("agents-secret")},
	)
	expect(t, SecretToNamesake("-a", "-b"), &metav1.PartialObjectMetadata{ObjectMeta: named("set-b")}, "set")
	expect(t, SecretToNamesake("-a", "-b"), &metav1.PartialObjectMetadata{ObjectMeta: named("set-c")})
	expect(t, PoolToAzureManagedControlPlane[*infrav1.AzureMachinePool](c, kinds), pool, "plane")
	machine := &clusterv1.Machine{
		ObjectMeta: named("m", ownerRef(MachinePoolKind, "set")),
		Spec:       clusterv1.MachineSpec{InfrastructureRef: ref(kinds.Machine, "set-infra-0")},
	}
	expect(t, MachineToInfrastructure(kinds), machine, "set-infra-0")
	expect(t, MachineToAzureMachinePool(c, kinds), machine, "set-infra")
}

// passes checks which edits of an empty object, given as YAML, a predicate lets through.
func passes[T any, P mapper.Pointer[T]](t *testing.T, p predicate.TypedPredicate[P], edits map[string]bool) {
	t.Helper()
	for edit, want := range edits {
		edited := P(new(T))
		if err := yaml.UnmarshalStrict([]byte(edit), edited); err != nil {
			t.Fatal(err)
		}
		if got := p.Update(event.TypedUpdateEvent[P]{ObjectOld: new(T), ObjectNew: edited}); got != want {
			t.Errorf("%T %s: got %v", edited, edit, got)
		}
		if p.Update(event.TypedUpdateEvent[P]{ObjectOld: edited, ObjectNew: edited.DeepCopyObject().(P)}) {
			t.Errorf("%T %s differs from its copy", edited, edit)
		}
	}
}

func TestPredicates(t *testing.T) {
	passes(t, MachinePoolModelHasChanged(), map[string]bool{
		`spec: {identity: SystemAssigned}`:                       true,
		`spec: {userAssignedIdentities: [{providerID: a}]}`:      true,
		`spec: {template: {vmSize: a}}`:                          true,
		`status: {provisioningState: Updating}`:                  true,
		`status: {model: a}`:                                     true,
		`status: {instances: [{instanceID: "0"}]}`:               true,
		`status: {conditions: [{type: Paused, status: "True"}]}`: true,
		`spec: {additionalTags: {a: b}}`:                         false,
		`status: {conditions: [{type: Ready}]}`:                  false,
	})
	passes(t, MachinePoolMachineHasStateOrVersionChange(), map[string]bool{
		`status: {latestModelApplied: true}`:  true,
		`status: {version: v1}`:               true,
		`status: {provisioningState: Failed}`: true,
		`status: {ready: true}`:               true,
		`status: {instanceName: a}`:           false,
	})
	passes(t, MachineHasChanged(), map[string]bool{
		`status: {conditions: [{type: NodeReady, reason: NodeReady}]}`:   true,
		`status: {conditions: [{type: Deleting, reason: DrainingNode}]}`: true,
		`status: {nodeRef: {name: a}}`:                                   true,
		`status: {nodeInfo: {kubeletVersion: v1}}`:                       true,
		`status: {conditions: [{type: Deleting, message: still}]}`:       false,
	})
	passes(
		t,
		ClusterHasChanged(),
		map[string]bool{
			`status: {initialization: {infrastructureProvisioned: true}}`: true,
			`status: {phase: Provisioned}`:                                false,
		},
	)
	passes(
		t,
		ControlPlaneHasChanged(),
		map[string]bool{`status: {nodeResourceGroupName: a}`: true, `status: {version: v1}`: false},
	)
}
