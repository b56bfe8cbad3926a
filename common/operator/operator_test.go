package operator_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/microoperators/microoperators/common/operator"
)

func kubeconfigFor(t *testing.T, handler http.Handler) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	path := filepath.Join(t.TempDir(), "kubeconfig")
	content := fmt.Sprintf(
		"{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}",
		server.URL,
	)
	if err := os.WriteFile(path, []byte("---\n"+content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestCommandLine(t *testing.T) {
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "none"))
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	serving := func(kind string) string {
		return "--kubeconfig=" + kubeconfigFor(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_, _ = fmt.Fprintf(w, `{"kind":"APIResourceList","apiVersion":"v1","resources":[{"kind":%q}]}`, kind)
		}))
	}
	var greeting string
	greeter := operator.Operator{
		Name:     "greeter",
		Summary:  "Greets.",
		Requires: []client.Object{&corev1.Pod{}},
		Shards:   operator.Shards{Label: "example.com/shard"},
		Prepare:  func(context.Context, client.Client) error { return errors.New("not\nprepared") },
		Flags:    func(flags *flag.FlagSet) { flags.StringVar(&greeting, "greeting", "hello", "What to say.") },
		Validate: func(namespace string) error {
			if greeting == "" {
				return fmt.Errorf("--greeting is empty in %q", namespace)
			}
			return nil
		},
		Commands: []operator.Command{
			{
				Name:      "greet",
				Arguments: []string{"NAME"},
				Run: func(_ context.Context, _ client.Client, arguments []string, out io.Writer) error {
					_, err := fmt.Fprintln(out, greeting, arguments[0])
					return err
				},
			},
		},
	}
	const missing = "the cluster does not serve the CRD pods at v1: " +
		"install or upgrade the greeter chart with crds.enabled=true"
	for _, test := range []struct {
		args string
		code int
		want string
	}{
		{"--help", 0, "--greeting string\n      What to say. (default hello)"},
		{"--help", 0, "--zap-log-level"},
		{"--version", 0, "greeter " + operator.Version()},
		{"greet world --greeting hi " + serving("Pod"), 0, "hi world"},
		{"--help", 0, "--watch-filter value\n      Work only on objects whose label example.com/shard"},
		{"--watch-filter Team_A", 2, "lower-case letters, digits and dashes"},
		{"--watch-filter team-a " + serving("Pod"), 1, "greeter: not prepared"},
		{"--metrics-cert-dir /certs", 2, "needs --metrics-secure"},
		{"--greeting= --namespace shop", 2, `--greeting is empty in "shop"`},
		{"--greeting= --version", 0, "greeter"},
		{"--colour", 2, "flag provided but not defined: -colour"},
		{"wave", 2, `unknown command "wave"`},
		{"greet", 2, "usage: greeter greet NAME"},
		{"", 1, "no cluster to talk to: pass --kubeconfig"},
		{"--kubeconfig /no/such/file", 1, "cannot load the kubeconfig"},
		{"--kubeconfig=" + kubeconfigFor(t, http.NotFoundHandler()), 1, missing},
		{serving("Secret"), 1, missing},
	} {
		var stdout, stderr strings.Builder
		code := greeter.Run(t.Context(), strings.Fields(test.args), &stdout, &stderr)
		said, lines := stdout.String(), 0
		if test.code != 0 {
			said, lines = stderr.String(), 1
		}
		if code != test.code || !strings.Contains(said, test.want) || strings.Count(stderr.String(), "\n") != lines {
			t.Errorf("%q: exit code %d\nstdout: %s\nstderr: %s", test.args, code, &stdout, &stderr)
		}
	}
}

func TestConditionMetricsFollowTheObjects(t *testing.T) {
	service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}}
	service.Status.Conditions = []metav1.Condition{{Type: "Ready", Status: metav1.ConditionFalse, Reason: "Quota"}}
	c := fake.NewClientBuilder().WithObjects(service).Build()
	if err := operator.ExportConditions(
		c,
		"Service",
		&corev1.ServiceList{},
		func(s *corev1.Service) []metav1.Condition { return s.Status.Conditions },
	); err != nil {
		t.Fatal(err)
	}

	if err := testutil.GatherAndCompare(metrics.Registry, strings.NewReader(`
# HELP microoperators_condition 1 for the present status and reason of each condition of each object.
# TYPE microoperators_condition gauge
microoperators_condition{kind="Service",name="web",namespace="shop",reason="Quota",status="False",type="Ready"} 1
`), "microoperators_condition"); err != nil {
		t.Error(err)
	}
	if err := c.Delete(t.Context(), service); err != nil {
		t.Fatal(err)
	}
	if n, err := testutil.GatherAndCount(metrics.Registry, "microoperators_condition"); n != 0 || err != nil {
		t.Errorf("%d series outlived the object: %v", n, err)
	}
}

func TestCloudCallsAreCountedByOperationAndResult(t *testing.T) {
	count := func() int {
		n, err := testutil.GatherAndCount(metrics.Registry, "microoperators_cloud_calls_total")
		if err != nil {
			t.Fatal(err)
		}
		return n
	}
	before, operation := count(), t.TempDir()
	for _, result := range []string{operator.ResultOK, operator.ResultOK, "Throttled"} {
		operator.ObserveCloudCall(operation, result, time.Millisecond)
	}
	if added := count() - before; added != 2 {
		t.Errorf("got %d new series, want 2", added)
	}
}
