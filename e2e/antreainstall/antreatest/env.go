// Package antreatest holds the steps and matchers that antrea-install's end-to-end and in-process tests share.
package antreatest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8stypes "k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/lab"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
)

// Env is a cluster with a running operator.
type Env struct {
	Gomega
	// Helper is testing.T's method, or GinkgoHelper.
	Helper func()
	Ctx    context.Context
	Client client.WithWatch
	// Nodes is the size of the cluster.
	Nodes int
	// Namespace is Antrea's. By default it is kube-system.
	Namespace string
	// OnPodStart sets the rule that says why a new pod's containers cannot start, or "" if they can.
	OnPodStart func(rule func(*corev1.Pod) string)
	// Requests returns the operator's requests so far.
	Requests func() []Request
}

// Request is one of the operator's requests to the API server.
type Request struct {
	Verb, Resource, Name string
}

// Install returns an object that names the AntreaInstall.
func Install() *v1.AntreaInstall {
	key := antreainstall.Key
	return &v1.AntreaInstall{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
}

// InSystem names an object in Antrea's namespace.
func InSystem(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: antreainstall.System, Name: name}
}

func (e *Env) named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: cmp.Or(e.Namespace, antreainstall.System), Name: name}
}

// Role returns an object that names the stand-in release's ClusterRole.
func Role() *rbacv1.ClusterRole {
	return &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "stand-in"}}
}

// CRD returns an object that names a CRD.
func CRD(name string) *apiextensionsv1.CustomResourceDefinition {
	return &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

// State returns an object that names the ConfigMap with the rollout's state.
func State() *corev1.ConfigMap {
	name := metav1.ObjectMeta{Namespace: antreainstall.Key.Namespace, Name: "antrea-install-state"}
	return &corev1.ConfigMap{ObjectMeta: name}
}

func read[T client.Object](e *Env, object T) (T, error) {
	err := e.Client.Get(e.Ctx, client.ObjectKeyFromObject(object), object)
	return object, err
}

// Read fills in an object that has a name, and returns it.
func (e *Env) Read(object client.Object) (client.Object, error) { return read(e, object) }

// Has reports whether an object exists.
func (e *Env) Has(object client.Object) bool {
	e.Helper()
	_, err := read(e, object)
	e.Expect(client.IgnoreNotFound(err)).To(Succeed())
	return err == nil
}

// Agents reads the agents' DaemonSet.
func (e *Env) Agents() (*appsv1.DaemonSet, error) {
	return read(e, &appsv1.DaemonSet{ObjectMeta: e.named(antreainstall.Agent)})
}

// Controller reads the controller's Deployment.
func (e *Env) Controller() (*appsv1.Deployment, error) {
	return read(e, &appsv1.Deployment{ObjectMeta: e.named(antreainstall.Controller)})
}

// Network reads OpenShift's config Network.
func (e *Env) Network() (*configv1.Network, error) {
	return read(e, &configv1.Network{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}})
}

// ClusterOperator reads the status that the operator gives to OpenShift.
func (e *Env) ClusterOperator() (configv1.ClusterOperatorStatus, error) {
	object, err := read(e, &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: "antrea"}})
	return object.Status, err
}

// Pods lists the pods of antreainstall.Agent or antreainstall.Controller.
func (e *Env) Pods(component string) ([]corev1.Pod, error) {
	return antreainstall.Pods(e.Ctx, e.Client, component)
}

// AgentUIDs returns the UIDs of the agents' pods.
func (e *Env) AgentUIDs() (uids []k8stypes.UID) {
	e.Helper()
	pods, err := e.Pods(antreainstall.Agent)
	e.Expect(err).NotTo(HaveOccurred())
	for _, pod := range pods {
		uids = append(uids, pod.UID)
	}
	return uids
}

// File returns one of the files in antrea-config.
func (e *Env) File(name string) string {
	e.Helper()
	config, err := read(e, &corev1.ConfigMap{ObjectMeta: e.named("antrea-config")})
	e.Expect(err).NotTo(HaveOccurred())
	return config.Data[name]
}

// Patch merges YAML into an object.
func (e *Env) Patch(object client.Object, text string, options ...client.PatchOption) {
	e.Helper()
	e.Expect(e.Client.Patch(e.Ctx, object, lab.MergePatch(text), options...)).To(Succeed())
}

// Delete deletes an object that must exist.
func (e *Env) Delete(object client.Object, options ...client.DeleteOption) {
	e.Helper()
	e.Expect(e.Client.Delete(e.Ctx, object, options...)).To(Succeed())
}

// Create creates the AntreaInstall from fields of its spec, in YAML.
func (e *Env) Create(fields ...string) {
	e.Helper()
	objects, err := lab.Decode("---\n{spec: {" + strings.Join(fields, ", ") + "}}")
	e.Expect(err).NotTo(HaveOccurred())
	object := objects[0]
	object.SetGroupVersionKind(v1.GroupVersion.WithKind("AntreaInstall"))
	object.SetNamespace(antreainstall.Key.Namespace)
	object.SetName(antreainstall.Key.Name)
	e.Expect(e.Client.Create(e.Ctx, object, client.FieldValidation("Strict"))).To(Succeed())
}

// Edit merges fields, in YAML, into the spec. A null clears a field.
func (e *Env) Edit(fields ...string) {
	e.Helper()
	e.Patch(Install(), "spec: {"+strings.Join(fields, ", ")+"}", client.FieldValidation("Strict"))
}

// Store puts a manifest in a ConfigMap, and returns the spec's field for it.
func (e *Env) Store(version, manifest string) string {
	e.Helper()
	configMap := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: antreainstall.Key.Namespace, Name: "release-" + SHA256(manifest)[:8]},
		Data:       map[string]string{"antrea.yml": manifest},
	}
	e.Expect(client.IgnoreAlreadyExists(e.Client.Create(e.Ctx, configMap))).To(Succeed())
	return fmt.Sprintf("release: {version: %s, configMap: {name: %s}, url: null, sha256: null}", version, configMap.Name)
}

// Release is Store with the stand-in's images tagged, as they are in the manifests on Antrea's release pages.
func (e *Env) Release(version, manifest string) string {
	e.Helper()
	return e.Store(version, strings.ReplaceAll(manifest, ":latest}", ":v"+version+"}"))
}

// SetUnready makes pods fail their readiness probes, or pass them again.
func (e *Env) SetUnready(pods []corev1.Pod, unready bool) {
	e.Helper()
	value := "null"
	if unready {
		value = "''"
	}
	for _, pod := range pods {
		e.Patch(&pod, "metadata: {annotations: {"+lab.UnreadyAnnotation+": "+value+"}}")
	}
}

// Conditions returns the AntreaInstall's conditions that are about its present generation.
func (e *Env) Conditions() ([]v1.Condition, error) {
	install, err := read(e, Install())
	isOld := func(c v1.Condition) bool { return c.ObservedGeneration != install.Generation }
	return slices.DeleteFunc(install.Status.Conditions, isOld), err
}

// Await waits until Conditions satisfies every matcher, and returns the status.
func (e *Env) Await(matchers ...types.GomegaMatcher) v1.AntreaInstallStatus {
	e.Helper()
	e.Eventually(e.Conditions).Should(And(matchers...))
	install, err := read(e, Install())
	e.Expect(err).NotTo(HaveOccurred())
	return install.Status
}

// AwaitAgents waits until every node has one agent, which is ready and of the DaemonSet's present spec.
func (e *Env) AwaitAgents() {
	e.Helper()
	e.Eventually(func(g Gomega) {
		agents, err := e.Agents()
		g.Expect(agents, err).To(HaveField("Status", And(
			HaveField("ObservedGeneration", agents.Generation),
			HaveField("UpdatedNumberScheduled", BeEquivalentTo(e.Nodes)),
			HaveField("NumberAvailable", BeEquivalentTo(e.Nodes)))))
		g.Expect(e.Pods(antreainstall.Agent)).To(HaveLen(e.Nodes))
	}).Should(Succeed())
}

// Reconciles counts the reconciles that have begun. Each begins with a read of the AntreaInstall.
func (e *Env) Reconciles() int {
	return len(slices.DeleteFunc(e.Requests(), func(r Request) bool {
		return r.Verb != "get" || r.Resource != "antreainstalls"
	}))
}

// AwaitReconcile returns once a reconcile that began after the call has ended.
func (e *Env) AwaitReconcile() {
	e.Helper()
	for range 2 {
		before := e.Reconciles()
		e.Patch(Install(), fmt.Sprintf("metadata: {annotations: {poke: '%d'}}", before))
		e.Eventually(e.Reconciles).Should(BeNumerically(">", before))
	}
}

// WritesDuring returns the operator's writes during an action, except those of events and the AntreaInstall's status.
func (e *Env) WritesDuring(action func()) []Request {
	e.Helper()
	before := len(e.Requests())
	action()
	return slices.DeleteFunc(e.Requests()[before:], func(r Request) bool {
		return slices.Contains([]string{"get", "list", "watch"}, r.Verb) ||
			slices.Contains([]string{"antreainstalls", "events", "leases"}, r.Resource)
	})
}

// ExpectRefusal makes an edit that must change nothing, and undoes it.
func (e *Env) ExpectRefusal(edit, reason string, message ...string) {
	e.Helper()
	good, err := read(e, Install())
	e.Expect(err).NotTo(HaveOccurred())
	writes := e.WritesDuring(func() {
		e.Helper()
		e.Edit(edit)
		e.Await(Available(), Degraded(reason, message...), Have("Progressing", "False", "AsExpected"))
		install, err := read(e, Install())
		e.Expect(err).NotTo(HaveOccurred())
		install.Spec = good.Spec
		e.Expect(e.Client.Update(e.Ctx, install)).To(Succeed())
		e.Await(Ready())
	})
	e.Expect(writes).To(BeEmpty(), edit)
}

// ExpectTakeoverRefused creates an AntreaInstall for which the operator must write nothing.
func (e *Env) ExpectTakeoverRefused(conditions types.GomegaMatcher, fields ...string) {
	e.Helper()
	writes := e.WritesDuring(func() {
		e.Helper()
		e.Create(fields...)
		e.Await(conditions)
	})
	e.Expect(writes).To(BeEmpty())
}
