// Package cli is the command line.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/microoperators/microoperators/common/operator"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/applyset"
)

// exit ends a command with a code, and with no message if err is nil. Any other error is one of the command line.
type exit struct {
	code int
	err  error
}

func (e exit) Error() string { return fmt.Sprint(e.err) }

func exitWith(code int, err error) error {
	if err == nil {
		return nil
	}
	return exit{code, err}
}

// Run returns the exit code.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use: applyset.Tool, Short: "List and watch Kubernetes objects, and keep them as their manifests say.",
		Version: operator.Version(), SilenceErrors: true, SilenceUsage: true,
	}
	root.SetVersionTemplate("{{.Name}} {{.Version}}\n")
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	var to connection
	root.PersistentFlags().StringVar(&to.kubeconfig, "kubeconfig", "", "Path of a kubeconfig. By default $KUBECONFIG, ~/.kube/config, or the pod's service account.")
	root.PersistentFlags().StringVar(&to.context, "context", "", "The kubeconfig context to use.")
	root.PersistentFlags().StringVarP(&to.namespace, "namespace", "n", "", "The namespace to look in, or that of the set and of objects which name none. By default the context's.")
	root.AddCommand(listCommand(&to), watchCommand(&to), diffCommand(&to), syncCommand(&to), runCommand())

	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	ended, ok := errors.AsType[exit](err)
	if !ok {
		ended = exit{2, fmt.Errorf("%s; see %s --help", strings.Join(strings.Fields(err.Error()), " "), command.CommandPath())}
	}
	if ended.err != nil {
		for line := range strings.SplitSeq(ended.err.Error(), "\n") {
			_, _ = fmt.Fprintf(stderr, "%s: %s\n", applyset.Tool, line)
		}
	}
	return ended.code
}

type connection struct{ kubeconfig, context, namespace string }

// load returns the cluster's configuration, and the namespace to use. warnings is given the server's warnings, each once.
func (c connection) load(warnings io.Writer) (*rest.Config, string, error) {
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = c.kubeconfig
	overrides := &clientcmd.ConfigOverrides{CurrentContext: c.context}
	overrides.Context.Namespace = c.namespace
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, "", errors.New("no cluster to talk to: pass --kubeconfig, or set KUBECONFIG")
	} else if err != nil {
		return nil, "", fmt.Errorf("cannot load the kubeconfig: %w", err)
	}
	// The API server's priority and fairness does the limiting.
	config.QPS, config.UserAgent = -1, applyset.Tool+"/"+operator.Version()
	config.WarningHandler = rest.NewWarningWriter(warnings, rest.WarningWriterOptions{Deduplicate: true})
	namespace, _, err := loader.Namespace()
	return config, namespace, err
}
