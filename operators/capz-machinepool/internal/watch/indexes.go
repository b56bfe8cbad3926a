package watch

import (
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/mapper"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
)

func keyOf[T client.Object](object T) string { return client.ObjectKeyFromObject(object).String() }

// keyInNamespaceOf returns the key of a named object in another's namespace, as an index's only value.
func keyInNamespaceOf(object client.Object, name string) []string {
	if name == "" {
		return nil
	}
	return []string{client.ObjectKey{Namespace: object.GetNamespace(), Name: name}.String()}
}

var (
	machinePoolsByCluster = mapper.Index[clusterv1.MachinePool, *clusterv1.MachinePool]{
		Name: "cluster", NewList: func() client.ObjectList { return &clusterv1.MachinePoolList{} },
		Values: func(pool *clusterv1.MachinePool) []string { return keyInNamespaceOf(pool, pool.Spec.ClusterName) },
	}
	machinePoolsBySecret = mapper.Index[clusterv1.MachinePool, *clusterv1.MachinePool]{
		Name: "secret", NewList: func() client.ObjectList { return &clusterv1.MachinePoolList{} },
		Values: func(pool *clusterv1.MachinePool) []string {
			return keyInNamespaceOf(pool, ptr.Deref(pool.Spec.Template.Spec.Bootstrap.DataSecretName, ""))
		},
	}
	poolsByNetwork = mapper.Index[infrav1.AzureMachinePool, *infrav1.AzureMachinePool]{
		Name: "network", NewList: func() client.ObjectList { return &infrav1.AzureMachinePoolList{} },
		Values: func(pool *infrav1.AzureMachinePool) []string {
			return keyInNamespaceOf(pool, ptr.Deref(pool.Spec.NetworkRef, infrav1.NetworkReference{}).Name)
		},
	}
	machinesByPool = mapper.Index[infrav1.AzureMachinePoolMachine, *infrav1.AzureMachinePoolMachine]{
		Name: "pool", NewList: func() client.ObjectList { return &infrav1.AzureMachinePoolMachineList{} },
		Values: func(machine *infrav1.AzureMachinePoolMachine) []string {
			return keyInNamespaceOf(machine, machine.Labels[infrav1.MachinePoolLabel])
		},
	}
)
