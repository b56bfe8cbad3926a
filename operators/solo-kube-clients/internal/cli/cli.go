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
	"k8s.io/client-go/rest"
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
	var shared flag.FlagSet
	to.BindFlags(&shared)
	root.PersistentFlags().AddGoFlagSet(&shared)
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

type connection struct {
	operator.Connection
	namespace string
}

// load returns the cluster's configuration, and the namespace to use. warnings is given the server's warnings, each
// once.
func (c connection) load(warnings io.Writer) (*rest.Config, string, error) {
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	config, namespace, err := c.Load(applyset.Tool)
	if err != nil {
		return nil, "", err
	}
	config.WarningHandler = rest.NewWarningWriter(warnings, rest.WarningWriterOptions{Deduplicate: true})
	return config, cmp.Or(c.namespace, namespace), nil
}
