// Package faults_test puts antrea-install through fault injection, with the stand-in release on two nodes.
// Each change goes to a canary first, and no fault may ever take down both agents.
package faults_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/antreainstall/antreatest"
	"github.com/microoperators/microoperators/e2e/faults"
	"github.com/microoperators/microoperators/e2e/lab"
	antreav1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
)

func TestFaults(t *testing.T) {
	faults.Run(t, func(tb testing.TB, run func(faults.Subject)) { run(newSubject(tb)) })
}

func BenchmarkFailover(b *testing.B) { faults.BenchmarkFailover(b, newSubject(b)) }
func BenchmarkSoak(b *testing.B)     { faults.BenchmarkSoak(b, newSubject(b)) }

type install struct {
	cluster *lab.Cluster
	// stage is the last one applied.
	stage  faults.Stage
	limits limits
}

// The newer release drops this.
const dropped = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {namespace: kube-system, name: dropped}}\n"

var operands = client.MatchingLabels{"microoperators.io/operator": antreainstall.Name}

func newSubject(tb testing.TB) faults.Subject {
	g, ctx, l := NewWithT(tb), tb.Context(), lab.ForTest(tb)
	binary, err := l.Build(ctx, antreainstall.Name)
	cluster, startErr := antreainstall.StartCluster(ctx, l, "antrea", 2)
	standIn, readErr := os.ReadFile(antreainstall.Example("stand-in-release.yaml"))
	g.Expect(errors.Join(err, startErr, readErr)).To(Succeed())
	operator, err := antreainstall.Install(ctx, cluster, binary)
	g.Expect(err).NotTo(HaveOccurred())
	for name, manifest := range map[string]string{"v2.6.0": string(standIn) + dropped, "v2.7.0": string(standIn)} {
		configMap := &corev1.ConfigMap{ObjectMeta: besideInstall(name), Data: map[string]string{"antrea.yml": manifest}}
		g.Expect(operator.Cluster.Create(ctx, configMap)).To(Succeed())
	}
	g.Expect(lab.Apply(ctx, operator.Cluster, strings.Replace(dropped, "dropped", faults.Foreign, 1))).To(Succeed())
	watcher, err := client.NewWithWatch(cluster.Config, client.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	scenario := &install{cluster: cluster, limits: limits{ctx: ctx, client: watcher}}
	return faults.Subject{
		Name: antreainstall.Name + "/install", Scenario: scenario, Lab: l, Operator: operator,
		Args: []string{"--sync-period=100ms"}, IdleReads: 5,
		Deletions: scenario.deletions(), CRDDeletions: crdDeletions(), LabelRemovals: scenario.labelRemovals(),
	}
}

// The change is an upgrade. The scale step, since there is no size, raises a rate in the agents' config.
func specOf(stage faults.Stage) (version, rate string) {
	return []string{"", "2.6.0", "2.7.0", "2.7.0"}[stage], []string{"", "1000", "1000", "2000"}[stage]
}

func manifest(version, config string, soakSeconds int) string {
	return fmt.Sprintf(`---
{apiVersion: operator.antrea.vmware.com/v1, kind: AntreaInstall,
 metadata: {namespace: antrea-operator, name: antrea-install},
 spec: {release: {version: %s, configMap: {name: v%[1]s}}, antreaAgentConfig: %q, overrides: [Downgrade],
  rollout: {canary: {nodeSelector: {matchLabels: {kubernetes.io/hostname: %s}}, soakSeconds: %d}}}}`,
		version, config, canary, soakSeconds)
}

func (i *install) Apply(ctx context.Context, stage faults.Stage) error {
	was := i.stage
	progress, err := i.Progress(ctx, was)
	if err != nil {
		return err
	}
	i.stage = stage
	if stage == faults.Absent {
		return lab.Delete(ctx, i.cluster, manifest("0", "", 0))
	}
	// Antrea outlives its AntreaInstall, and would be adopted.
	if was == faults.Absent {
		if err := i.removeAntrea(ctx); err != nil {
			return err
		}
	}
	if err := i.limits.begin(was, stage, progress); err != nil {
		return err
	}
	version, rate := specOf(stage)
	// Only the upgrade soaks, because a soak takes real time.
	soakSeconds := map[faults.Stage]int{faults.Changed: 1}[stage]
	return lab.Apply(ctx, i.cluster, manifest(version, "packetInRate: "+rate, soakSeconds))
}

func (i *install) removeAntrea(ctx context.Context) error {
	return lab.Await(ctx, time.Minute, func() error {
		var errs []error
		for _, kind := range []client.Object{&appsv1.DaemonSet{}, &appsv1.Deployment{}, &corev1.ConfigMap{}} {
			errs = append(errs, i.cluster.DeleteAllOf(ctx, kind, client.InNamespace(antreainstall.System), operands))
		}
		left, err := i.list(ctx)
		stateErr := i.cluster.Get(ctx, client.ObjectKeyFromObject(antreatest.State()), &corev1.ConfigMap{})
		if len(left) > 0 || stateErr == nil {
			err = fmt.Errorf("the state is left, or these: %v", left)
		}
		return errors.Join(append(errs, err)...)
	})
}

func (i *install) ApplyInvalid(ctx context.Context) error {
	version, _ := specOf(i.stage)
	return lab.Apply(ctx, i.cluster, manifest(version, "noSuchKey: 1", 0))
}

func (i *install) Progress(ctx context.Context, stage faults.Stage) (faults.Progress, error) {
	var object antreav1.AntreaInstall
	err := i.cluster.Get(ctx, antreainstall.Key, &object)
	if stage == faults.Absent && apierrors.IsNotFound(err) {
		return faults.Done, nil
	}
	if err != nil || stage == faults.Absent {
		return faults.Working, client.IgnoreNotFound(err)
	}
	var conditions []metav1.Condition
	for _, c := range object.Status.Conditions {
		conditions = append(conditions,
			metav1.Condition{Type: c.Type, Status: c.Status, ObservedGeneration: c.ObservedGeneration})
	}
	return faults.ProgressOf(&object, conditions), nil
}

// Observe sees only what is foreign while there is no AntreaInstall, because nothing then manages Antrea.
func (i *install) Observe(ctx context.Context) (resources []faults.Resource, err error) {
	var other corev1.ConfigMap
	if i.stage != faults.Absent {
		resources, err = i.list(ctx)
		resources = append(resources, i.limits.violations()...)
	}
	if i.cluster.Get(ctx, client.ObjectKey{Namespace: antreainstall.System, Name: faults.Foreign}, &other) == nil {
		resources = append(resources, faults.Resource{Kind: faults.Foreign, ID: string(other.UID) + other.ResourceVersion})
	}
	return resources, err
}

// configCopy is the kind of the ConfigMap that agents mount.
const configCopy = "copy"

var rateSetting = regexp.MustCompile(`packetInRate: \d+`)

func (i *install) list(ctx context.Context) (resources []faults.Resource, err error) {
	var pods corev1.PodList
	var configMaps corev1.ConfigMapList
	err = errors.Join(
		i.cluster.List(ctx, &pods, client.InNamespace(antreainstall.System)),
		i.cluster.List(ctx, &configMaps, client.InNamespace(antreainstall.System)))
	for _, pod := range pods.Items {
		_, tag, _ := strings.Cut(pod.Spec.Containers[0].Image, ":")
		resources = append(resources,
			faults.Resource{
				Kind:    pod.Labels["component"],
				ID:      string(pod.UID),
				Summary: fmt.Sprint(tag, " ready=", antreainstall.IsReady(pod)),
				Detail:  faults.JSON(pod.Annotations),
			})
	}
	for _, each := range configMaps.Items {
		// The config is still there while its label is gone.
		if each.Name != "antrea-config" && each.Labels["microoperators.io/operator"] != antreainstall.Name {
			continue
		}
		kind := each.Name
		if strings.HasPrefix(kind, "antrea-config-") {
			kind = configCopy
		}
		resources = append(resources,
			faults.Resource{
				Kind:    kind,
				ID:      string(each.UID),
				Summary: rateSetting.FindString(each.Data["antrea-agent.conf"]),
				Detail:  faults.JSON(each.Data),
			})
	}
	return resources, err
}

func (*install) Want(stage faults.Stage) []string {
	if stage == faults.Absent {
		return []string{faults.Foreign}
	}
	version, rate := specOf(stage)
	ready := " v" + version + " ready=true"
	want := []string{
		faults.Foreign, "antrea-config packetInRate: " + rate, configCopy + " packetInRate: " + rate,
		antreainstall.Controller + ready, antreainstall.Agent + ready, antreainstall.Agent + ready,
	}
	if stage == faults.Created {
		want = append(want, "dropped")
	}
	return want
}

func (*install) GuaranteedKinds(faults.Stage) []string {
	return []string{"antrea-config", antreainstall.Agent, antreainstall.Controller, "dropped", violation}
}

func (i *install) Drifts() map[string]func(context.Context) error {
	return map[string]func(context.Context) error{
		"config edited": func(ctx context.Context) error {
			return i.cluster.Patch(ctx, &corev1.ConfigMap{ObjectMeta: antreatest.InSystem("antrea-config")},
				lab.MergePatch("data: {antrea-agent.conf: 'packetInRate: 1'}"))
		},
		"copy deleted": func(ctx context.Context) error {
			agents := &appsv1.DaemonSet{ObjectMeta: antreatest.InSystem(antreainstall.Agent)}
			if err := i.cluster.Get(ctx, client.ObjectKeyFromObject(agents), agents); err != nil {
				return err
			}
			mounted := agents.Spec.Template.Spec.Volumes[0].ConfigMap.Name
			return i.cluster.Delete(ctx, &corev1.ConfigMap{ObjectMeta: antreatest.InSystem(mounted)})
		},
		"config deleted": func(ctx context.Context) error {
			return i.cluster.Delete(ctx, &corev1.ConfigMap{ObjectMeta: antreatest.InSystem("antrea-config")})
		},
	}
}

// Rename does nothing, because only one name is acted on.
func (*install) Rename(context.Context) error { return nil }
