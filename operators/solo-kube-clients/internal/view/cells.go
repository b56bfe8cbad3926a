package view

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"
)

const none = "<none>"

func configMapCells(c *corev1.ConfigMap) string { return fmt.Sprint(len(c.Data) + len(c.BinaryData)) }

func namespaceCells(n *corev1.Namespace) string { return string(n.Status.Phase) }

func definitionCells(d *apiextensionsv1.CustomResourceDefinition) string {
	var served []string
	for _, version := range d.Spec.Versions {
		if version.Served {
			served = append(served, version.Name)
		}
	}
	return fmt.Sprintf("%s\t%s", d.Spec.Scope, cmp.Or(strings.Join(served, ","), none))
}

func deploymentCells(d *appsv1.Deployment) string {
	return fmt.Sprintf("%d/%d\t%d\t%d",
		d.Status.ReadyReplicas, ptr.Deref(d.Spec.Replicas, 1), d.Status.UpdatedReplicas, d.Status.AvailableReplicas)
}

func jobCells(j *batchv1.Job) string {
	status := "Running"
	for _, condition := range j.Status.Conditions {
		if condition.Status == corev1.ConditionTrue {
			status = string(condition.Type)
		}
	}
	return fmt.Sprintf("%s\t%d/%d", status, j.Status.Succeeded, ptr.Deref(j.Spec.Completions, 1))
}

func podCells(p *corev1.Pod) string {
	status := cmp.Or(p.Status.Reason, string(p.Status.Phase))
	var ready, restarts int32
	for _, container := range p.Status.ContainerStatuses {
		restarts += container.RestartCount
		if container.Ready {
			ready++
		}
		if waiting := container.State.Waiting; waiting != nil {
			status = cmp.Or(waiting.Reason, status)
		}
	}
	if p.DeletionTimestamp != nil {
		status = "Terminating"
	}
	return fmt.Sprintf("%d/%d\t%s\t%d", ready, len(p.Spec.Containers), printable(status), restarts)
}

// printable guards the terminal from a reason, which is free text.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

func serviceCells(s *corev1.Service) string {
	var ports []string
	for _, port := range s.Spec.Ports {
		number := fmt.Sprint(port.Port)
		if port.NodePort != 0 {
			number += fmt.Sprint(":", port.NodePort)
		}
		ports = append(ports, number+"/"+string(port.Protocol))
	}
	return fmt.Sprintf("%s\t%s\t%s", s.Spec.Type, cmp.Or(s.Spec.ClusterIP, none), cmp.Or(strings.Join(ports, ","), none))
}
