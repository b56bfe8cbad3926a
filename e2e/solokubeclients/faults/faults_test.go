// Package faults_test puts solo-kube-clients' controller through the fault tests.
package faults_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/faults"
	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/solokubeclients"
)

func TestFaults(t *testing.T) {
	faults.Run(t, func(tb testing.TB, run func(faults.Subject)) { run(newSubject(tb)) })
}

func BenchmarkFailover(b *testing.B) { faults.BenchmarkFailover(b, newSubject(b)) }
func BenchmarkSoak(b *testing.B)     { faults.BenchmarkSoak(b, newSubject(b)) }

const (
	home    = solokubeclients.Name + "-system"
	foreign = "foreign"
)

// set is the members of one set, which carry the label member.
type set struct {
	*lab.Cluster
	serial int
	// status is the resourceVersion of the status as last read, and outdated is that as of the last Apply.
	status, outdated string
}

func newSubject(tb testing.TB) faults.Subject {
	g, l := NewWithT(tb), lab.ForTest(tb)
	env, err := solokubeclients.NewEnvironment(tb.Context(), l)
	g.Expect(err).NotTo(HaveOccurred())
	operator, err := env.Cluster.Install(tb.Context(), env.Binary, lab.Values{
		"namespaces": []string{"default"}, "syncPeriod": "100ms", "prune": lab.Values{"allowEmpty": true, "max": "100%"},
	})
	g.Expect(err).NotTo(HaveOccurred())
	s := &set{Cluster: env.Cluster}
	g.Expect(s.Apply(tb.Context(), faults.Absent)).To(Succeed())
	g.Expect(lab.Apply(tb.Context(), s.Cluster, s.configMap(home, foreign, "a"))).To(Succeed())
	return faults.Subject{
		Name: solokubeclients.Name + "/set", Scenario: s, Lab: l, Operator: operator, IdleReads: 12,
		Deletions: s.deletions(), LabelRemovals: s.labelRemovals(),
	}
}

// deletions delete the source ConfigMap, where the scenario only empties it.
func (s *set) deletions() map[string]faults.Deletion {
	deleteSource := func(policy metav1.DeletionPropagation) faults.Action {
		return func(ctx context.Context) error {
			source := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: home, Name: "input"}}
			return client.IgnoreNotFound(s.Delete(ctx, source, client.PropagationPolicy(policy)))
		}
	}
	deleteMember := func(ctx context.Context) error {
		// A sync that read the source before it went would correctly create the member again.
		var status corev1.ConfigMap
		err := s.Get(ctx, client.ObjectKey{Namespace: home, Name: solokubeclients.Name + "-status"}, &status)
		if err != nil || status.Data["objects"] != "0" {
			return errors.Join(err, errors.New("the operator has not yet seen the source go"))
		}
		return lab.Delete(ctx, s.Cluster, s.configMap(home, "new", "a"))
	}
	background := deleteSource(metav1.DeletePropagationBackground)
	foreground := deleteSource(metav1.DeletePropagationForeground)
	return map[string]faults.Deletion{
		"source":               {Steps: []faults.Action{background}},
		"source in foreground": {Steps: []faults.Action{foreground}},
		"source, then member":  {Steps: []faults.Action{background, deleteMember}},
	}
}

func (s *set) labelRemovals() map[string]faults.LabelRemoval {
	removal := func(key string, name func() string) faults.LabelRemoval {
		return faults.LabelRemoval{Keys: []string{key}, Find: func(ctx context.Context) (client.Object, error) {
			var found corev1.ConfigMap
			err := s.Get(ctx, client.ObjectKey{Namespace: home, Name: name()}, &found)
			return &found, err
		}}
	}
	return map[string]faults.LabelRemoval{
		"member": removal("applyset.kubernetes.io/part-of", func() string { return fmt.Sprint("settings-", s.serial) }),
		"parent": removal("applyset.kubernetes.io/id", func() string { return solokubeclients.Name }),
		"status": removal("microoperators.io/status-of", func() string { return solokubeclients.Name + "-status" }),
	}
}

func (s *set) configMap(namespace, name, value string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: %s-%d, "+
		"labels: {member: %[2]s}}, data: {value: %[4]s}}\n", namespace, name, s.serial, value)
}

func (s *set) service() string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: Service, metadata: {name: web-%d, labels: {member: web}}, "+
		"spec: {ports: [{port: 80}]}}\n", s.serial)
}

// A change edits one member, prunes the only one of its kind, and adds two, of which one is in another namespace.
func (s *set) input(stage faults.Stage) string {
	changed := s.configMap(home, "settings", "b") + s.configMap(home, "new", "a") + s.configMap("default", "far", "a")
	initial := s.configMap(home, "settings", "a") + s.service()
	return []string{"", initial, changed, changed + s.configMap(home, "more", "a")}[stage]
}

func (*set) Want(stage faults.Stage) []string {
	changed := []string{"member settings b", "member new a", "member far a"}
	return append([][]string{nil, {"member settings a", "member web"}, changed, append(changed, "member more a")}[stage],
		faults.Foreign)
}

func (s *set) write(ctx context.Context, input string) error {
	source := fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: input, "+
		"labels: {microoperators.io/applyset: %s}}, data: {all.yaml: %q}}", home, solokubeclients.Name, input)
	return lab.Apply(ctx, s.Cluster, source)
}

func (s *set) Apply(ctx context.Context, stage faults.Stage) error {
	_, err := s.Progress(ctx, stage)
	s.outdated = s.status
	writeErr := s.write(ctx, s.input(stage))
	return errors.Join(err, writeErr)
}

func (s *set) ApplyInvalid(ctx context.Context) error { return s.write(ctx, "kind: [") }

// Progress tells the inputs apart by their sizes, because a ConfigMap has no generation.
func (s *set) Progress(ctx context.Context, stage faults.Stage) (faults.Progress, error) {
	var status corev1.ConfigMap
	err := s.Get(ctx, client.ObjectKey{Namespace: home, Name: solokubeclients.Name + "-status"}, &status)
	s.status = status.ResourceVersion
	switch {
	case status.Data["reason"] == "BadInput":
		return faults.Stalled, nil
	case status.Data["ready"] == "True" && status.Data["objects"] == strconv.Itoa(len(s.Want(stage))-1):
		return faults.Done, nil
	default:
		return faults.Working, client.IgnoreNotFound(err)
	}
}

func (s *set) Observe(ctx context.Context) (resources []faults.Resource, err error) {
	var configMaps corev1.ConfigMapList
	var services corev1.ServiceList
	err = errors.Join(s.List(ctx, &configMaps, client.HasLabels{"member"}),
		s.List(ctx, &services, client.HasLabels{"member"}))
	add := func(object metav1.ObjectMeta, value string) {
		resource := faults.Resource{
			Kind:    "member",
			ID:      string(object.UID),
			Summary: object.Labels["member"] + " " + value,
			Detail:  faults.JSON(object.Namespace, object.Labels, object.Annotations, value),
		}
		if object.Labels["member"] == foreign {
			resource.Kind, resource.Summary = faults.Foreign, ""
		}
		resources = append(resources, resource)
	}
	for _, each := range configMaps.Items {
		add(each.ObjectMeta, each.Data["value"])
	}
	for _, each := range services.Items {
		add(each.ObjectMeta, "")
	}
	return resources, err
}

// GuaranteedKinds is empty for a status that is older than the input.
func (s *set) GuaranteedKinds(faults.Stage) []string {
	if s.status == s.outdated {
		return nil
	}
	return []string{"member"}
}

func (s *set) Drifts() map[string]func(context.Context) error {
	return map[string]func(context.Context) error{
		"edited":  func(ctx context.Context) error { return lab.Apply(ctx, s.Cluster, s.configMap(home, "settings", "z")) },
		"deleted": func(ctx context.Context) error { return lab.Delete(ctx, s.Cluster, s.configMap(home, "settings", "z")) },
	}
}

func (s *set) Rename(context.Context) error {
	s.serial++
	return nil
}
