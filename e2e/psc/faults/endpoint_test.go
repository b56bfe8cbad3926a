package faults_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/faults"
	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/psc"
	"github.com/microoperators/microoperators/e2e/sim/gce"
	pscv1 "github.com/microoperators/microoperators/operators/psc/api/psc/v1"
)

type endpoint struct {
	*environment
	serial int
}

const consuming = "consuming"

func (env *environment) consumer(tb testing.TB) faults.Subject {
	e := &endpoint{environment: env}
	prepare := func(ctx context.Context) error { return env.create(ctx, namespace(consuming)()) }
	NewWithT(tb).Expect(prepare(tb.Context())).To(Succeed())
	object := func() client.Object { return &pscv1.PrivateEndpoint{ObjectMeta: e.meta()} }
	service := func() client.Object { return &corev1.Service{ObjectMeta: e.meta()} }
	slice := func() client.Object {
		return &discoveryv1.EndpointSlice{ObjectMeta: metav1.ObjectMeta{Namespace: consuming, Name: e.meta().Name + "-psc"}}
	}
	subject := env.subject("endpoint", e)
	subject.Deletions = map[string]faults.Deletion{
		"foreground": {Steps: []faults.Action{env.delete(object, foreground)}},
		"namespace":  {Steps: []faults.Action{env.delete(namespace(consuming))}, Restore: prepare},
		// A Service that goes first is correctly created again, unless its namespace is being deleted.
		"all at once": {Steps: []faults.Action{env.delete(object), env.delete(service), env.delete(slice)}},
	}
	subject.CRDDeletions = crdDeletions(
		endpointCRD, attachmentCRD, []string{"rule", "address"}, []string{"service", "slice"},
	)
	const ownLabel = "psc.microoperators.io/private-endpoint"
	subject.LabelRemovals = map[string]faults.LabelRemoval{
		"service":       {Find: env.find(service), Keys: []string{ownLabel}},
		"slice manager": {Find: env.find(slice), Keys: []string{discoveryv1.LabelManagedBy}},
		"slice": {Find: env.find(slice), Keys: []string{
			ownLabel, discoveryv1.LabelManagedBy, discoveryv1.LabelServiceName,
		}},
	}
	return subject
}

func (e *endpoint) meta() metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: consuming, Name: fmt.Sprint("shop-", e.serial)}
}

func (e *endpoint) manifest(spec string) string {
	return fmt.Sprintf(`
apiVersion: psc.microoperators.io/v1
kind: PrivateEndpoint
metadata: {namespace: %s, name: %s}
spec: {serviceAttachment: %s, %s}
`, consuming, e.meta().Name, target, spec)
}

func (e *endpoint) Apply(ctx context.Context, stage faults.Stage) error {
	if stage == faults.Absent {
		return lab.Delete(ctx, e.operator.Cluster, e.manifest(""))
	}
	const changed = "globalAccess: true, labels: {team: a}, "
	return lab.Apply(ctx, e.operator.Cluster, e.manifest("subnetwork: nodes, "+[]string{
		"service: {ports: [{name: a, port: 80}]}",
		changed + "service: {ports: [{name: a, port: 80}]}",
		changed + "service: {ports: [{name: a, port: 80}, {name: b, port: 81}]}",
	}[stage-1]))
}

func (e *endpoint) ApplyInvalid(ctx context.Context) error {
	return e.operator.Cluster.Patch(
		ctx,
		&pscv1.PrivateEndpoint{ObjectMeta: e.meta()},
		lab.MergePatch("spec: {subnetwork: nowhere}"),
		client.FieldOwner("lab"),
	)
}

func (e *endpoint) Progress(ctx context.Context, stage faults.Stage) (faults.Progress, error) {
	object := &pscv1.PrivateEndpoint{ObjectMeta: e.meta()}
	return faults.GetProgress(ctx, e.operator.Cluster, stage, object, &object.Status.Conditions)
}

func (e *endpoint) Observe(ctx context.Context) ([]faults.Resource, error) {
	resources, service, slice := e.inCloud(), &corev1.Service{}, &discoveryv1.EndpointSlice{}
	serviceErr := e.operator.Cluster.Get(ctx, client.ObjectKey{Namespace: consuming, Name: e.meta().Name}, service)
	if serviceErr == nil {
		resources = append(resources, faults.Resource{
			Kind:    "service",
			ID:      string(service.UID),
			Summary: fmt.Sprint(len(service.Spec.Ports)),
			Detail:  faults.JSON(service.Labels, service.Spec.Ports),
		})
	}
	sliceErr := e.operator.Cluster.Get(ctx, client.ObjectKey{Namespace: consuming, Name: e.meta().Name + "-psc"}, slice)
	if sliceErr == nil {
		leads := slices.ContainsFunc(e.Simulator.Snapshot().Endpoints, func(rule gce.Endpoint) bool {
			return len(slice.Endpoints) == 1 && *slice.Endpoints[0].Conditions.Ready &&
				slice.Endpoints[0].Addresses[0] == rule.IP
		})
		resources = append(resources, faults.Resource{
			Kind: "slice", ID: string(slice.UID), Summary: fmt.Sprint(len(slice.Ports), " leads to the rule: ", leads),
		})
	}
	return resources, errors.Join(client.IgnoreNotFound(serviceErr), client.IgnoreNotFound(sliceErr))
}

func (*endpoint) Want(stage faults.Stage) []string {
	if stage == faults.Absent {
		return withForeign()
	}
	rule, ports := "rule global=true labels=map[team:a]", max(1, int(stage)-1)
	if stage == faults.Created {
		rule = "rule global=false labels=map[]"
	}
	return withForeign(
		rule, "address", fmt.Sprint("service ", ports), fmt.Sprint("slice ", ports, " leads to the rule: true"),
	)
}

// GuaranteedKinds leaves the Service to the garbage collector.
func (*endpoint) GuaranteedKinds(stage faults.Stage) []string {
	if stage == faults.Absent {
		return []string{"rule", "address"}
	}
	return []string{"rule", "address", "service", "slice"}
}

func (e *endpoint) Drifts() map[string]func(context.Context) error {
	return map[string]func(context.Context) error{
		"rule deleted": func(context.Context) error {
			all := e.Simulator.Snapshot().Endpoints
			own := all[slices.IndexFunc(all, func(each gce.Endpoint) bool { return !strings.HasPrefix(each.Name, foreign) })]
			return e.Admin.Finish(e.Admin.ForwardingRules.Delete(psc.Producer, psc.Region, own.Name).Do())
		},
		"service deleted": func(ctx context.Context) error {
			return e.operator.Cluster.Delete(ctx, &corev1.Service{ObjectMeta: e.meta()})
		},
	}
}

func (e *endpoint) Rename(context.Context) error {
	e.serial++
	return nil
}
