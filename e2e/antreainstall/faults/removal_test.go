package faults_test

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/faults"
	antreav1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
)

func besideInstall(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: antreainstall.Key.Namespace, Name: name}
}

// deletions leaves the namespace to the suite, because the operator's own account and roles go with it.
func (i *install) deletions() map[string]faults.Deletion {
	object := &antreav1.AntreaInstall{ObjectMeta: besideInstall(antreainstall.Key.Name)}
	state := &corev1.ConfigMap{ObjectMeta: besideInstall("antrea-install-state")}
	remove := func(object client.Object, policy metav1.DeletionPropagation) faults.Action {
		return func(ctx context.Context) error {
			return client.IgnoreNotFound(i.cluster.Delete(ctx, object, client.PropagationPolicy(policy)))
		}
	}
	var before []faults.Resource
	begin := func(ctx context.Context) (err error) {
		i.stage = faults.Absent
		before, err = i.list(ctx)
		return err
	}
	// Observe does not see Antrea at Absent, so this checks that it runs on untouched.
	end := func(ctx context.Context) error {
		after, err := i.list(ctx)
		if err != nil {
			return err
		}
		if len(before) == 0 || !slices.Equal(before, after) {
			return fmt.Errorf("the deletion has changed Antrea from %v to %v", before, after)
		}
		return remove(state, metav1.DeletePropagationBackground)(ctx)
	}
	deletion := func(steps ...faults.Action) faults.Deletion {
		return faults.Deletion{Steps: append([]faults.Action{begin}, steps...), Restore: end}
	}
	return map[string]faults.Deletion{
		"background": deletion(remove(object, metav1.DeletePropagationBackground)),
		"foreground": deletion(remove(object, metav1.DeletePropagationForeground)),
		"orphan":     deletion(remove(object, metav1.DeletePropagationOrphan)),
		"state first": deletion(remove(state, metav1.DeletePropagationBackground),
			remove(object, metav1.DeletePropagationBackground)),
	}
}

func crdDeletions() map[string]faults.CRDDeletion {
	return map[string]faults.CRDDeletion{"antreainstalls": {
		CRDs: []string{"antreainstalls." + antreav1.GroupVersion.Group},
		Kept: []string{"antrea-config", configCopy, antreainstall.Agent, antreainstall.Controller},
	}}
}

func (i *install) labelRemovals() map[string]faults.LabelRemoval {
	removal := func(namespace, name string, kind client.Object) faults.LabelRemoval {
		return faults.LabelRemoval{
			Keys: []string{"microoperators.io/operator"},
			Find: func(ctx context.Context) (client.Object, error) {
				object := kind.DeepCopyObject().(client.Object)
				return object, i.cluster.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, object)
			},
		}
	}
	return map[string]faults.LabelRemoval{
		"agents": removal(antreainstall.System, antreainstall.Agent, &appsv1.DaemonSet{}),
		"config": removal(antreainstall.System, "antrea-config", &corev1.ConfigMap{}),
		"role":   removal("", "stand-in", &rbacv1.ClusterRole{}),
	}
}
