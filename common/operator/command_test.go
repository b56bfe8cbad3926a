package operator_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/operator"
)

func TestCommandWithItsOwnFlags(t *testing.T) {
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "none"))
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	// This cluster lacks the kind that the operator requires.
	cluster := "--kubeconfig=" + kubeconfigFor(t, http.NotFoundHandler())
	var prefix string
	var code int
	echo := operator.Command{
		Name:    "echo",
		Summary: "Repeat the input.",
		Help:    "It reads standard input.",
		Flags: func(flags *flag.FlagSet) {
			flags.StringVar(&prefix, "p", ">", "The `prefix`.")
			flags.IntVar(&code, "code", 0, "The exit code.")
		},
		Validate: func() error {
			if prefix == "" {
				return errors.New("-p is empty")
			}
			return nil
		},
		FailureCode: 7,
		Inspect: func(_ context.Context, call operator.Invocation) error {
			input, err := io.ReadAll(call.Stdin)
			if err != nil {
				return err
			}
			_, _ = fmt.Fprintln(call.Stdout, prefix, string(input), "in", call.Namespace)
			return operator.ExitCode(code)
		},
	}
	for _, test := range []struct {
		args           string
		code           int
		stdout, stderr string
	}{
		{"--help", 0, "greeter echo [flags]\n      Repeat the input.", ""},
		{"echo --help", 0, "Repeat the input.\n\nIt reads standard input.\n\nUsage:\n  greeter echo [flags]", ""},
		{"echo --help", 0, "\n  -p prefix\n      The prefix. (default >)", ""},
		{"echo -p # " + cluster, 0, "# hello in default", ""},
		{cluster + " echo --code 3", 3, "> hello", ""},
		{"echo --leader-elect", 2, "", "not defined: -leader-elect; see greeter echo --help"},
		{"--leader-elect echo", 2, "", "not defined: -leader-elect; see greeter echo --help"},
		{"-p # " + cluster, 2, "", "not defined: -p; see greeter --help"},
		{"echo -p=", 2, "", "-p is empty"},
		{"echo twice", 2, "", `echo takes only flags, and "twice" is not one`},
		{"echo", 7, "", "no cluster to talk to"},
	} {
		greeter := operator.Operator{
			Name:     "greeter",
			Requires: []client.Object{&corev1.Pod{}},
			Commands: []operator.Command{echo},
			Stdin:    strings.NewReader("hello"),
		}
		var stdout, stderr strings.Builder
		got := greeter.Run(t.Context(), strings.Fields(test.args), &stdout, &stderr)
		saysIt := strings.Contains(stdout.String(), test.stdout) && strings.Contains(stderr.String(), test.stderr)
		if got != test.code || !saysIt || (test.stderr == "") != (stderr.Len() == 0) {
			t.Errorf("%q: exit code %d\nstdout: %s\nstderr: %s", test.args, got, &stdout, &stderr)
		}
	}
}

func TestReadOnlyClientSendsNoWrite(t *testing.T) {
	answers := map[string]string{
		"/api":                `{"kind":"APIVersions","versions":["v1"]}`,
		"/apis":               `{"kind":"APIGroupList"}`,
		"/api/v1":             `{"kind":"APIResourceList","resources":[{"name":"nodes","kind":"Node"}]}`,
		"/api/v1/nodes/node1": `{"apiVersion":"v1","kind":"Node","metadata":{"name":"node1","uid":"1"}}`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			t.Errorf("the server got %s %s", r.Method, r.URL)
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, answers[r.URL.Path])
	}))
	defer server.Close()
	c, err := operator.NewReadOnlyClient(&rest.Config{Host: server.URL}, scheme.Scheme)
	if err != nil {
		t.Fatal(err)
	}

	ctx, node := t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node1"}}
	if err := c.Get(ctx, client.ObjectKeyFromObject(node), node); err != nil || node.UID != "1" {
		t.Fatalf("read %+v: %v", node, err)
	}
	for verb, err := range map[string]error{
		"create":  c.Create(ctx, node),
		"dry run": c.Update(ctx, node, client.DryRunAll),
		"patch":   c.Status().Patch(ctx, node, client.Merge),
		"delete":  c.Delete(ctx, node),
	} {
		if !errors.Is(err, operator.ErrReadOnly) {
			t.Errorf("%s: %v", verb, err)
		}
	}
}
