// Package cli is the command line.
package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/microoperators/microoperators/common/operator"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/membership"
)

// exit ends a command with a code, and with no message if err is nil. Any other error means a wrong command line.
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

// Program is the command line with its surroundings.
type Program struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Config, if set, takes the place of the kubeconfig in every command but run.
	Config *rest.Config
}

// Run executes one command, and returns the exit code.
func (p Program) Run(ctx context.Context, args []string) int {
	root := &cobra.Command{
		Use: membership.Tool, Short: "List and watch Kubernetes objects, and keep them as their manifests say.",
		Version: operator.Version(), SilenceErrors: true, SilenceUsage: true,
	}
	root.SetVersionTemplate("{{.Name}} {{.Version}}\n")
	root.SetArgs(args)
	root.SetIn(p.Stdin)
	root.SetOut(p.Stdout)
	root.SetErr(p.Stderr)
	to := connection{config: p.Config}
	var shared flag.FlagSet
	to.kubeconfig.BindFlags(&shared)
	root.PersistentFlags().AddGoFlagSet(&shared)
	root.PersistentFlags().StringVarP(&to.namespace, "namespace", "n", "",
		"The namespace to look in, or that of the set and of objects which name none. By default the context's.")
	root.AddCommand(listCommand(&to), watchCommand(&to), diffCommand(&to), syncCommand(&to), runCommand())

	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	ended, ok := errors.AsType[exit](err)
	if !ok {
		oneLine := strings.Join(strings.Fields(err.Error()), " ")
		ended = exit{2, fmt.Errorf("%s; see %s --help", oneLine, command.CommandPath())}
	}
	if ended.err != nil {
		for line := range strings.SplitSeq(ended.err.Error(), "\n") {
			_, _ = fmt.Fprintf(p.Stderr, "%s: %s\n", membership.Tool, line)
		}
	}
	return ended.code
}

type connection struct {
	kubeconfig operator.Connection
	// config is nil if the kubeconfig is to be read.
	config    *rest.Config
	namespace string
}

// load returns the cluster's configuration, and the namespace to use. warnings is given the server's warnings, each
// once.
func (c connection) load(warnings io.Writer) (*rest.Config, string, error) {
	config, namespace, err := c.loadConfig()
	if err != nil {
		return nil, "", err
	}
	config.WarningHandler = rest.NewWarningWriter(warnings, rest.WarningWriterOptions{Deduplicate: true})
	return config, cmp.Or(c.namespace, namespace), nil
}

func (c connection) loadConfig() (_ *rest.Config, namespace string, _ error) {
	if c.config != nil {
		return rest.CopyConfig(c.config), metav1.NamespaceDefault, nil
	}
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	return c.kubeconfig.Load(membership.Tool)
}
