package capzmachinepool

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/microoperators/microoperators/e2e/sim/azure"
)

// view is what the demo shows after a step: some kinds as kubectl prints them, the Nodes, and a resource group.
type view struct{ kinds, group string }

var (
	poolView = view{"machinepools azuremachinepools", shop}
	aksView  = view{"cluster/" + store + " azuremanagedcontrolplanes azuremanagedmachinepools", store}
)

func (v view) read(ctx context.Context, e *Environment, writes []azure.Call) (string, error) {
	var text strings.Builder
	for kind := range strings.FieldsSeq(v.kinds) {
		table, err := e.Management.Kubectl(ctx, "", "--namespace", shop, "get", kind, "--show-kind", "--ignore-not-found")
		if err != nil {
			return "", err
		}
		text.WriteString(table)
	}
	var nodes corev1.NodeList
	err := e.Workload.List(ctx, &nodes)
	var joined, resources, calls []string
	for _, node := range nodes.Items {
		name, _, _ := strings.Cut(node.Name, ".")
		joined = append(
			joined,
			fmt.Sprintf(
				"%s (%s, %s)", name, node.Labels[corev1.LabelInstanceTypeStable], node.Status.NodeInfo.KubeletVersion,
			),
		)
	}
	for _, id := range e.Resources(v.group) {
		resources = append(resources, path.Base(path.Dir(id))+"/"+path.Base(id))
	}
	for _, call := range writes {
		calls = append(calls, call.Operation+" "+path.Base(strings.TrimSuffix(call.Path, "/delete")))
	}
	list := func(items []string) string { return cmp.Or(strings.Join(items, "\n            "), "none") }
	fmt.Fprintf(&text, "Nodes       %s\nsimulator   %s\nARM writes  %s", list(joined), list(resources), list(calls))
	return text.String(), err
}
