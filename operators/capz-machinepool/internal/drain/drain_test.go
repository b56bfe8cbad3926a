package drain

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

func selector(key, value string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{key: value}}
}

func TestDrainFollowsLabelsAndRules(t *testing.T) {
	pod := func(name string, phase corev1.PodPhase, podLabels labels.Set) *corev1.Pod {
		return &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, Labels: podLabels},
			Status:     corev1.PodStatus{Phase: phase},
		}
	}
	rule := func(name, app string, config clusterv1.MachineDrainRuleDrainConfig) clusterv1.MachineDrainRule {
		pods := []clusterv1.MachineDrainRulePodSelector{
			{Selector: selector("app", app), NamespaceSelector: selector("team", "a")},
		}
		return clusterv1.MachineDrainRule{
			ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: clusterv1.MachineDrainRuleSpec{Drain: config, Pods: pods},
		}
	}
	skip := clusterv1.MachineDrainRuleDrainConfig{Behavior: clusterv1.MachineDrainRuleDrainBehaviorSkip}
	later := clusterv1.MachineDrainRuleDrainConfig{
		Behavior: clusterv1.MachineDrainRuleDrainBehaviorDrain,
		Order:    new(int32(5)),
	}
	otherMachines := rule("a", "web", skip)
	otherMachines.Spec.Machines = []clusterv1.MachineDrainRuleMachineSelector{{Selector: selector("pool", "other")}}
	all := []clusterv1.MachineDrainRule{
		rule("z", "storage", skip),
		rule("b", "storage", later),
		rule("c", "agent", skip),
		otherMachines,
	}

	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node"}}
	client := fake.NewClientset(node,
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop", Labels: labels.Set{"team": "a"}}},
		pod("agent", corev1.PodRunning, labels.Set{"app": "agent"}),
		pod("finished", corev1.PodSucceeded, labels.Set{clusterv1.PodDrainLabel: "wait-completed"}),
		pod("job", corev1.PodRunning, labels.Set{clusterv1.PodDrainLabel: "wait-completed"}),
		pod("skipped", corev1.PodRunning, labels.Set{clusterv1.PodDrainLabel: "skip"}),
		pod("storage", corev1.PodRunning, labels.Set{"app": "storage"}),
		pod("web", corev1.PodRunning, labels.Set{"app": "web"}),
	)
	var evicted []string
	client.PrependReactor("create", "pods", func(action clienttesting.Action) (bool, runtime.Object, error) {
		evicted = append(evicted, action.(clienttesting.CreateAction).GetObject().(*policyv1.Eviction).Name)
		return true, nil, nil
	})

	drainer := Drainer{Client: client}
	if err := drainer.Cordon(t.Context(), node); err != nil {
		t.Fatal(err)
	}
	remaining, err := drainer.Evict(t.Context(), node, RulesFor(all, labels.Set{"pool": "web"}, nil))
	want := []string{"shop/job (must complete)", "shop/storage (evicted later)", "shop/web (terminating)"}
	if err != nil || !slices.Equal(remaining, want) || !slices.Equal(evicted, []string{"web"}) {
		t.Errorf("evicted %v and left %v, with error %v; want only web evicted, and %v left", evicted, remaining, err, want)
	}
	nodes, err := drainer.Nodes(t.Context())
	if err != nil || !nodes[0].Spec.Unschedulable {
		t.Errorf("the Node is not cordoned: %v", err)
	}
}

func TestConnectTakesOnlyInlineCredentials(t *testing.T) {
	for user, wantErr := range map[string]string{
		`{token: hunter2}`:                 "",
		`{tokenFile: token}`:               "no plugin or file",
		`{client-key: key}`:                "no plugin or file",
		`{exec: {command: login}}`:         "no plugin or file",
		`{auth-provider: {name: oidc}}`:    "no plugin or file",
		`{token: hunter2, exec: "broken"}`: "cannot be parsed",
	} {
		_, err := Connect([]byte(`{apiVersion: v1, kind: Config, current-context: c,
contexts: [{name: c, context: {cluster: c, user: u}}],
clusters: [{name: c, cluster: {server: "https://127.0.0.1:1"}}], users: [{name: u, user: `+user+`}]}`), nil)
		if (err == nil) != (wantErr == "") || err != nil && !strings.Contains(err.Error(), wantErr) {
			t.Errorf("%s: got %v, want %q", user, err, wantErr)
		}
	}
}
