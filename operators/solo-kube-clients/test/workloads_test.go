package test

import (
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/lab"
)

// workloadDelay is how long a Deployment or a Job takes to get its status.
const workloadDelay = 500 * time.Millisecond

// runWorkloads stands in for the Deployment, Job and TTL controllers and the lab's kubelet, until the test ends.
func (e *environment) runWorkloads() {
	for {
		objects, changed := e.cluster.Objects()
		for _, object := range objects {
			err := e.updateWorkload(object.DeepCopy())
			if client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) && e.ctx.Err() == nil {
				e.t.Errorf("updating %s %s: %v", object.GetKind(), object.GetName(), err)
			}
		}
		select {
		case <-e.ctx.Done():
			return
		case <-changed:
			time.Sleep(workloadDelay)
		}
	}
}

func (e *environment) updateWorkload(object *unstructured.Unstructured) error {
	annotations, _, _ := unstructured.NestedStringMap(object.Object, "spec", "template", "metadata", "annotations")
	switch object.GetKind() {
	case "Deployment":
		_, unready := annotations[lab.UnreadyAnnotation]
		return e.updateDeployment(object, unready)
	case "Job":
		return e.updateJob(object, annotations[lab.PhaseAnnotation])
	default:
		return nil
	}
}

func (e *environment) updateDeployment(deployment *unstructured.Unstructured, unready bool) error {
	observed, _, _ := unstructured.NestedInt64(deployment.Object, "status", "observedGeneration")
	if observed == deployment.GetGeneration() {
		return nil
	}
	available, condition := 1, "True"
	if unready {
		available, condition = 0, "False"
	}
	return e.client.Status().Patch(e.ctx, deployment, lab.MergePatch(fmt.Sprintf(
		"status: {observedGeneration: %d, replicas: 1, updatedReplicas: 1, readyReplicas: %d, "+
			"availableReplicas: %[2]d, conditions: [{type: Available, status: %q}]}",
		deployment.GetGeneration(), available, condition)))
}

// updateJob ends a Job, and deletes it at once if its TTL is 0.
func (e *environment) updateJob(job *unstructured.Unstructured, phase string) error {
	conditionType := map[string]string{"Succeeded": "Complete", "Failed": "Failed"}[phase]
	if _, ended, _ := unstructured.NestedSlice(job.Object, "status", "conditions"); ended || conditionType == "" {
		return nil
	}
	patch := lab.MergePatch("status: {conditions: [{type: " + conditionType + ", status: 'True'}]}")
	err := e.client.Status().Patch(e.ctx, job, patch)
	ttl, hasTTL, _ := unstructured.NestedInt64(job.Object, "spec", "ttlSecondsAfterFinished")
	if err != nil || !hasTTL || ttl > 0 {
		return err
	}
	return e.client.Delete(e.ctx, job)
}
