// Package charts_test checks the rules that every chart must follow, with helm template.
package charts_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	psa "k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"

	"github.com/microoperators/microoperators/e2e/lab"
)

// networkPlugin runs on its node's network, and installs things for the whole cluster.
const networkPlugin = "antrea-install"

type chart struct {
	*WithT
	t    *testing.T
	name string
}

func forEachChart(t *testing.T, test func(chart)) {
	entries, err := os.ReadDir(lab.Path("charts"))
	NewWithT(t).Expect(entries, err).NotTo(BeEmpty())
	for _, entry := range entries {
		t.Run(entry.Name(), func(t *testing.T) { test(chart{NewWithT(t), t, entry.Name()}) })
	}
}

func (c chart) template(values string) (string, error) {
	helm, err := lab.Helm(c.t.Context(), c.t.TempDir(), "template", "release", lab.Path("charts", c.name), "--namespace",
		"operators", "--values", "-")
	c.Expect(err).NotTo(HaveOccurred())
	helm.Stdin = strings.NewReader(values)
	return lab.Output(helm)
}

func (c chart) render(values string) []*unstructured.Unstructured {
	manifests, err := c.template(values)
	c.Expect(err).NotTo(HaveOccurred())
	objects, err := lab.Decode(manifests)
	c.Expect(err).NotTo(HaveOccurred())
	return objects
}

// ofKind returns the objects of a kind as their type. It rejects fields that the type does not have.
func ofKind[T any](c chart, objects []*unstructured.Unstructured, kind string) (typed []T) {
	for _, object := range objects {
		if object.GetKind() == kind {
			var item T
			c.Expect(runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object.Object, &item, true)).
				To(Succeed())
			typed = append(typed, item)
		}
	}
	return typed
}

func kinds(objects []*unstructured.Unstructured) (names []string) {
	for _, object := range objects {
		names = append(names, object.GetKind())
	}
	return names
}

func TestDefaults(t *testing.T) {
	forEachChart(t, func(c chart) {
		objects := c.render("")
		pod := ofKind[appsv1.Deployment](c, objects, "Deployment")[0].Spec.Template
		evaluator, err := policy.NewEvaluator(policy.DefaultChecks(), nil)
		c.Expect(err).NotTo(HaveOccurred())
		if c.name == networkPlugin {
			pod.Spec.HostNetwork = false
		}
		restricted := psa.LevelVersion{Level: psa.LevelRestricted, Version: psa.LatestVersion()}
		c.Expect(evaluator.EvaluatePod(restricted, &pod.ObjectMeta, &pod.Spec)).To(HaveEach(HaveField("Allowed", true)))
		c.Expect(pod.Spec.SecurityContext).
			To(And(HaveField("RunAsUser", BeNil()), HaveField("FSGroup", BeNil())), "OpenShift assigns these")
		c.Expect(pod.Spec.Containers[0].SecurityContext.ReadOnlyRootFilesystem).To(HaveValue(BeTrue()))
		c.Expect(pod.Spec.Containers[0].Image).To(HavePrefix("localhost/microoperators/" + c.name + ":"))

		c.Expect(kinds(objects)).NotTo(ContainElement(BeElementOf("NetworkPolicy", "PodDisruptionBudget", "ServiceMonitor")))
		crds, err := filepath.Glob(lab.Path("charts", c.name, "generated", "crds", "*"))
		c.Expect(slices.Contains(kinds(objects), "CustomResourceDefinition"), err).To(Equal(len(crds) > 0))
		for _, object := range objects {
			if object.GetKind() == "CustomResourceDefinition" {
				c.Expect(object.GetAnnotations()).To(HaveKeyWithValue("helm.sh/resource-policy", "keep"))
			}
		}
		for _, role := range ofKind[rbacv1.ClusterRole](c, objects, "ClusterRole") {
			c.Expect(role.Rules).
				To(HaveEach(And(HaveField("Verbs", Not(ContainElement("*"))), HaveField("Resources", Not(ContainElement("*"))))))
		}
	})
}

func TestCommonValues(t *testing.T) {
	digest := "sha256:" + strings.Repeat("a", 64)
	forEachChart(t, func(c chart) {
		objects := c.render(`
image: {repository: example.com/operator, tag: ignored, digest: "` + digest + `", pullPolicy: Always}
imagePullSecrets: [{name: registry}]
crds: {enabled: false}
serviceAccount: {name: "123", annotations: {eks.amazonaws.com/role-arn: "arn:aws:iam::1:role/a"}}
extraArgs: ["--note=a: b # {{ c }}"]
extraEnv: [{name: A, value: "1"}]
extraVolumes: [{name: extra, emptyDir: {}}]
extraVolumeMounts: [{name: extra, mountPath: /extra}]
podLabels: {azure.workload.identity/use: "true"}
podAnnotations: {a: b}
priorityClassName: high
nodeSelector: {pool: system}
tolerations: [{operator: Exists}]
metrics: {serviceMonitor: {enabled: true}}
podDisruptionBudget: {enabled: true}
networkPolicy: {enabled: true}`)
		c.Expect(kinds(objects)).To(And(Not(ContainElement("CustomResourceDefinition")),
			ContainElements("NetworkPolicy", "PodDisruptionBudget", "ServiceMonitor")))
		c.Expect(ofKind[corev1.ServiceAccount](c, objects, "ServiceAccount")).
			To(ConsistOf(And(HaveField("Name", "123"), HaveField("Annotations", HaveKey("eks.amazonaws.com/role-arn")))))
		pod := ofKind[appsv1.Deployment](c, objects, "Deployment")[0].Spec.Template
		c.Expect(pod.ObjectMeta).To(And(HaveField("Labels", HaveKeyWithValue("azure.workload.identity/use", "true")),
			HaveField("Annotations", HaveKey("a"))))
		c.Expect(pod.Spec).To(And(HaveField("ServiceAccountName", "123"), HaveField("PriorityClassName", "high"),
			HaveField("NodeSelector", HaveKey("pool")),
			HaveField("Tolerations", HaveLen(1)), HaveField("ImagePullSecrets", HaveLen(1)),
			HaveField("Volumes", ContainElement(HaveField("Name", "extra")))))
		c.Expect(pod.Spec.Containers[0]).
			To(And(HaveField("Image", "example.com/operator@"+digest), HaveField("ImagePullPolicy", corev1.PullAlways),
				HaveField("Args", ContainElement("--note=a: b # {{ c }}")),
				HaveField("Env", ContainElement(corev1.EnvVar{Name: "A", Value: "1"})),
				HaveField("VolumeMounts", ContainElement(HaveField("MountPath", "/extra")))))
	})
}

func TestWatchNamespaceLeavesNoClusterWideWrite(t *testing.T) {
	forEachChart(t, func(c chart) {
		objects := c.render("{watchNamespace: team, metrics: {secure: false}}")
		for _, role := range ofKind[rbacv1.ClusterRole](c, objects, "ClusterRole") {
			// An aggregated role is for Cluster API's manager, and is not bound to the operator.
			if c.name != networkPlugin && role.Labels[aggregateToManager] == "" {
				c.Expect(role.Rules).To(HaveEach(HaveField("Verbs", HaveEach(BeElementOf("get", "list", "watch")))))
			}
		}
		c.Expect(ofKind[rbacv1.RoleBinding](c, objects, "RoleBinding")).To(ContainElement(HaveField("Namespace", "team")))
	})
}

func TestBadValuesAreNamed(t *testing.T) {
	forEachChart(t, func(c chart) {
		for values, named := range map[string]string{
			"replicaCount: 2":                                    "replicaCount",
			"image: {tags: a}":                                   "tags",
			"metrics: {alerts: {enable: true}}":                  "enable",
			"metrics: {enabled: false, alerts: {enabled: true}}": "need metrics.enabled",
			"metrics: {scrapers: [{name: prometheus}]}":          "namespace",
			"networkPolicy: {egressPorts: [https]}":              "egressPorts",
			"image: {digest: abc}":                               "digest",
			"serviceAccount: {create: false}":                    "set serviceAccount.name",
		} {
			_, err := c.template(values)
			c.Expect(err).To(MatchError(ContainSubstring(named)))
		}
	})
}

// A list whose items are all commented out is null.
func TestEmptiedValuesRender(t *testing.T) {
	forEachChart(t, func(c chart) {
		content, err := os.ReadFile(lab.Path("charts", c.name, "values.yaml"))
		c.Expect(err).NotTo(HaveOccurred())
		emptied := strings.NewReplacer(": []\n", ":\n", ": {}\n", ":\n", "enabled: false", "enabled: true").
			Replace(string(content))
		c.Expect(kinds(c.render(emptied))).To(ContainElements("Deployment", "ServiceMonitor", "PrometheusRule"))
	})
}

func TestReleasesOfOneNameShareNoRole(t *testing.T) {
	forEachChart(t, func(c chart) {
		for _, object := range c.render("watchNamespace: team") {
			if strings.Contains(object.GetKind(), "Role") && object.GetNamespace() != "operators" {
				c.Expect(object.GetName()).To(HaveSuffix(".operators"))
			}
		}
	})
}
