package capzmachinepool

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/lab"
)

// AddPod runs a pod on a Node of Workload, for a drain to evict. Cluster API may take 20 s to notice that it has gone.
func (f *Fixture) AddPod(ctx context.Context, node string) (*corev1.Pod, error) {
	name := fmt.Sprint("pod-", f.serial.Add(1))
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name, Labels: map[string]string{"app": name}},
		Spec:       corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: "app", Image: "localhost/app"}}},
	}
	if err := f.WorkloadClient.Create(ctx, pod); err != nil {
		return nil, err
	}
	// A budget protects no pod that is still pending.
	return pod, lab.Await(ctx, time.Minute, func() error {
		if err := f.WorkloadClient.Get(
			ctx, client.ObjectKeyFromObject(pod), pod,
		); err != nil ||
			pod.Status.Phase == corev1.PodRunning {
			return err
		}
		return errors.New("the pod is not running")
	})
}

// HoldDrain runs a pod on a Node under a PodDisruptionBudget that forbids its eviction, until release is called.
func (f *Fixture) HoldDrain(ctx context.Context, node string) (release func(context.Context) error, err error) {
	pod, err := f.AddPod(ctx, node)
	if err != nil {
		return nil, err
	}
	budget := &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		Spec: policyv1.PodDisruptionBudgetSpec{
			MinAvailable: new(intstr.FromInt32(1)),
			Selector:     &metav1.LabelSelector{MatchLabels: pod.Labels},
		},
	}
	err = f.WorkloadClient.Create(ctx, budget)
	return func(ctx context.Context) error {
		budgetErr := f.WorkloadClient.Delete(ctx, budget)
		podErr := f.WorkloadClient.Delete(ctx, pod, client.GracePeriodSeconds(0))
		wakeErr := f.wakeMachineOf(ctx, node)
		return errors.Join(client.IgnoreNotFound(budgetErr), client.IgnoreNotFound(podErr), wakeErr)
	}, err
}

// wakeMachineOf spares a test the 20 s after which Cluster API would try the drain again.
func (f *Fixture) wakeMachineOf(ctx context.Context, node string) error {
	var machines clusterv1.MachineList
	if err := f.Client.List(ctx, &machines); err != nil {
		return err
	}
	for _, machine := range machines.Items {
		if machine.Status.NodeRef.Name == node {
			patch := fmt.Sprintf(`{"metadata":{"annotations":{"lab.microoperators.io/nudge":"%d"}}}`, f.serial.Add(1))
			err := f.Client.Patch(ctx, &machine, lab.MergePatch(patch))
			return client.IgnoreNotFound(err)
		}
	}
	return nil
}
