package view

import (
	"context"
	"io"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/factory"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/kubernetes"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/memory"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/resources"
)

func holding(t *testing.T, objects ...resources.Resource) *factory.MemoryResourceClientFactory {
	f := &factory.MemoryResourceClientFactory{Cache: memory.NewInMemoryResourceCache()}
	for _, o := range objects {
		o.(metav1.Object).SetCreationTimestamp(metav1.NewTime(time.Now().Add(-12 * time.Hour)))
		if _, err := memory.NewResourceClient(f.Cache, o).Write(o, clients.WriteOpts{}); err != nil {
			t.Fatal(err)
		}
	}
	return f
}

func TestSpellings(t *testing.T) {
	for arguments, want := range map[string]string{
		"":                "configmaps deployments jobs pods services",
		"po,Pod pods.v1.": "pods",
		"svc,cm ns":       "services configmaps namespaces",
		"deployments.apps deploy Deployment.v1.apps job.batch":    "deployments jobs",
		"crd crds customresourcedefinitions.apiextensions.k8s.io": "customresourcedefinitions",
	} {
		chosen, err := parseKinds(strings.Fields(arguments))
		var got []string
		for _, k := range chosen {
			got = append(got, k.plural)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %v, %v", arguments, got, err)
		}
	}
}

func TestMistakesAreExplained(t *testing.T) {
	for want, o := range map[string]Options{
		`unknown kind "secrets"; the choices are configmaps (cm), customresourcedefinitions (crd),`: {
			Kinds: []string{"po,secrets"},
		},
		`unknown kind "pods.apps"`:                                    {Kinds: []string{"pods.apps"}},
		`unknown output "wide"; the choices are table, json and yaml`: {Output: "wide"},
		"invalid selector":                                            {Selector: "a in ("},
		"invalid namespace":                                           {Namespace: "a/b"},
	} {
		o.Config = &rest.Config{Host: "https://127.0.0.1:1"}
		for _, err := range []error{List(t.Context(), o, io.Discard), Watch(t.Context(), o, io.Discard, io.Discard)} {
			if err == nil || !strings.HasPrefix(err.Error(), want) {
				t.Errorf("got %v, want %s", err, want)
			}
		}
	}
}

func TestList(t *testing.T) {
	pod := kubernetes.NewPod("shop", "web")
	service := kubernetes.NewService("shop", "web")
	job := kubernetes.NewJob("ops", "backup")
	namespace := kubernetes.NewKubeNamespace("", "shop")
	pod.Labels, pod.Spec.Containers = map[string]string{"app": "web"}, make([]corev1.Container, 2)
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{
		{Ready: true},
		{RestartCount: 3, State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "Crash\tLoop"}}},
	}
	service.Spec = corev1.ServiceSpec{
		Type:  "NodePort",
		Ports: []corev1.ServicePort{{Port: 80, NodePort: 30080, Protocol: "TCP"}},
	}
	job.Status = batchv1.JobStatus{Succeeded: 1, Conditions: []batchv1.JobCondition{{Type: "Complete", Status: "True"}}}
	namespace.Status.Phase = "Active"
	f := holding(t, pod, service, job, namespace, kubernetes.NewDeployment("ops", "agent"),
		kubernetes.NewConfigMap("ops", "settings"))
	for _, c := range []struct {
		Options
		want string
	}{
		{Options{Selector: "app in (web)", Kinds: []string{"po"}}, `
NAMESPACE   NAME   READY   STATUS       RESTARTS   AGE
shop        web    1/2     Crash Loop   3          12h
`},
		{Options{Namespace: "shop", Kinds: []string{"svc,ns,crd"}}, `
NAME          TYPE       CLUSTER-IP   PORT(S)        AGE
service/web   NodePort   <none>       80:30080/TCP   12h

NAME             STATUS   AGE
namespace/shop   Active   12h
`},
		{Options{Namespace: "ops", Output: "table"}, `
NAME                 DATA   AGE
configmap/settings   0      12h

NAME                    READY   UP-TO-DATE   AVAILABLE   AGE
deployment.apps/agent   0/1     0            0           12h

NAME               STATUS     COMPLETIONS   AGE
job.batch/backup   Complete   1/1           12h
`},
		{Options{Namespace: "empty", Output: "json"}, `
{
    "apiVersion": "v1",
    "kind": "List",
    "items": []
}
`},
		{Options{Kinds: []string{"ns"}, Output: "yaml"}, `
apiVersion: v1
items:
- apiVersion: v1
  kind: Namespace
  metadata:
    name: shop
    resourceVersion: "1"
  spec: {}
  status:
    phase: Active
kind: List
`},
	} {
		var out strings.Builder
		if err := list(t.Context(), f, c.Options, &out); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(
			c.want[1:],
			regexp.MustCompile(`.*creationTimestamp.*\n`).ReplaceAllString(out.String(), ""),
		); diff != "" {
			t.Error(diff)
		}
	}
}

func TestWatch(t *testing.T) {
	for output, want := range map[string]string{
		"": "HASH  pods=1 jobs=0  +1 ~0 -0  +pod/shop/web\nHASH  pods=0 jobs=0  +0 ~0 -1  -pod/shop/web\n",
		"json": `{"hash":"HASH","counts":{"jobs":0,"pods":1},` +
			`"added":[{"kind":"Pod","namespace":"shop","name":"web"}],"updated":[],"removed":[]}
{"hash":"HASH","counts":{"jobs":0,"pods":0},` +
			`"added":[],"updated":[],"removed":[{"kind":"Pod","namespace":"shop","name":"web"}]}
`,
	} {
		synctest.Test(t, func(t *testing.T) {
			f := holding(t, kubernetes.NewPod("shop", "web"))
			ctx, cancel := context.WithCancel(t.Context())
			var out strings.Builder
			ended := make(chan error)
			go func() { ended <- watch(ctx, f, Options{Kinds: []string{"po", "jobs"}, Output: output}, &out, &out) }()
			synctest.Wait()
			if err := memory.NewResourceClient(f.Cache, &kubernetes.Pod{}).
				Delete("shop", "web", clients.DeleteOpts{}); err != nil {
				t.Error(err)
			}
			synctest.Wait()
			cancel()
			if err := <-ended; err != nil {
				t.Error(err)
			}
			if diff := cmp.Diff(want, regexp.MustCompile(`[0-9a-f]{16}`).ReplaceAllString(out.String(), "HASH")); diff != "" {
				t.Error(diff)
			}
		})
	}
}
