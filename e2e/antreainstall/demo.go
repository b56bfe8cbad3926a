package antreainstall

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/microoperators/microoperators/e2e/lab"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
)

const demoNodes = 5

// Demo installs the stand-in release, and then changes it well and badly.
type Demo struct {
	// Say prints one line.
	Say func(format string, args ...any)

	operator *lab.Operator
	// known holds the pods of the last step.
	known []types.UID
}

// Start sets up the environment, and installs the stand-in.
func (d *Demo) Start(ctx context.Context, l *lab.Lab) error {
	d.Say("== Building antrea-install; starting a cluster of %d nodes; installing the chart", demoNodes)
	d.Say("(the release is a stand-in, not Antrea, and pods run nothing: this shows the rollouts, and no data path)")
	binary, err := l.Build(ctx, Name)
	if err != nil {
		return err
	}
	cluster, err := StartCluster(ctx, l, "antrea", demoNodes)
	if err != nil {
		return err
	}
	d.operator, err = Install(ctx, cluster, binary)
	if err != nil {
		return err
	}
	const title = "Applying the release's ConfigMap, from antrea-install render, and examples/install.yaml"
	return d.step(ctx, title, "AsExpected", func() error {
		source, err := lab.Run(d.operator.Command("render", "--manifest", Example("stand-in-release.yaml"), "--version",
			"2.7.0", "-o", "configmap"))
		if err != nil {
			return err
		}
		err = d.operator.Start(ctx)
		if err != nil {
			return err
		}
		err = lab.Apply(ctx, cluster, source)
		if err != nil {
			return err
		}
		return lab.ApplyFile(ctx, cluster, Example("install.yaml"))
	})
}

// Hints returns commands to try in the environment that Start left.
func (d *Demo) Hints() []string {
	return []string{
		`kubectl --context antrea -n antrea-operator patch antreainstall antrea-install ` +
			`--type merge -p '{"spec":{"antreaAgentConfig":"tunnelType: vxlan"}}'`,
		"kubectl --context antrea -n antrea-operator get antreainstall",
	}
}

// Finish makes a good change, one that is refused, and one that crashes agents, and then reverts.
// It then tries the bad change on a canary, and makes a good one while a node is dead.
func (d *Demo) Finish(ctx context.Context) error {
	const canary = "rollout: {canary: {nodeSelector: {matchLabels: {kubernetes.io/hostname: node-3}}, autoRevert: true}}"
	for _, change := range []struct{ title, config, fields, deadNode, reason string }{
		{title: "Changing the agents' config to %q", config: "packetInRate: 1000", reason: "AsExpected"},
		{title: "Changing it to %q, which would split the network", config: "tunnelType: vxlan", reason: "DisruptiveChange"},
		{title: "Changing it to %q, which the stand-in agents crash on", config: Poison, reason: "CrashLoopBackOff"},
		{title: "Reverting to %q", config: "packetInRate: 1000", reason: "AsExpected"},
		{title: "Trying %q again, on a canary and with autoRevert", config: Poison, fields: canary, reason: "RolledBack"},
		{title: "Changing it to %q while node-5 is dead", config: "packetInRate: 2000", deadNode: "node-5",
			reason: "AsExpected"},
	} {
		err := d.step(ctx, fmt.Sprintf(change.title, change.config), change.reason, func() error {
			if change.deadNode != "" {
				if err := KillNode(ctx, d.operator.Cluster, change.deadNode); err != nil {
					return err
				}
			}
			object := &v1.AntreaInstall{}
			object.Namespace, object.Name = Key.Namespace, Key.Name
			patch := fmt.Sprintf("spec: {antreaAgentConfig: %q, %s}", change.config, change.fields)
			return d.operator.Cluster.Patch(ctx, object, lab.MergePatch(patch))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// step acts, waits until Ready has a reason, and prints what it read.
func (d *Demo) step(ctx context.Context, title, reason string, act func() error) error {
	d.Say("\n== %s", title)
	if err := act(); err != nil {
		return err
	}
	var object v1.AntreaInstall
	var ready v1.Condition
	if err := lab.Await(ctx, 2*time.Minute, func() error {
		err := d.operator.Cluster.Get(ctx, Key, &object)
		ready = condition(object, "Ready")
		// The operator reports a rollback as it begins.
		isReverting := reason == "RolledBack" && condition(object, "Progressing").Status != "False"
		if err == nil && (ready.Reason != reason || ready.ObservedGeneration != object.Generation || isReverting) {
			err = fmt.Errorf("waiting for %s, and seeing %v", reason, object.Status.Conditions)
		}
		return err
	}); err != nil {
		return fmt.Errorf("%w\n%s", err, d.operator.Log())
	}
	var conditions []string
	for _, c := range object.Status.Conditions[:3] {
		conditions = append(conditions, c.Type+"="+string(c.Status))
	}
	d.Say("%-19s%s\n%-19s%s: %s", "AntreaInstall", strings.Join(conditions, " "), "", ready.Reason, ready.Message)
	if down := condition(object, "NodesDown"); down.Message != "" {
		d.Say("%-19s%s: %s", "", down.Type, down.Message)
	}
	return d.showPods(ctx)
}

// condition returns the zero value if the status lacks the type.
func condition(object v1.AntreaInstall, conditionType string) v1.Condition {
	for _, c := range object.Status.Conditions {
		if c.Type == conditionType {
			return c
		}
	}
	return v1.Condition{}
}

func (d *Demo) showPods(ctx context.Context) error {
	var now []types.UID
	for _, component := range []string{Controller, Agent} {
		pods, err := Pods(ctx, d.operator.Cluster, component)
		if err != nil {
			return err
		}
		count := func(matches func(corev1.Pod) bool) int {
			return len(pods) - len(slices.DeleteFunc(slices.Clone(pods), matches))
		}
		d.Say("%-19s%d of %d pods ready, %d new", component, count(IsReady), len(pods),
			count(func(p corev1.Pod) bool { return !slices.Contains(d.known, p.UID) }))
		for _, pod := range pods {
			now = append(now, pod.UID)
		}
	}
	d.known = now
	return nil
}
