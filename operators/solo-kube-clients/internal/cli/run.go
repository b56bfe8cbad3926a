package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/microoperators/microoperators/common/operator"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/controller"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/controller/applyset"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/input"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/membership"
)

type runFlags struct {
	setFlags
	configMaps []string
	selector   string
	period     time.Duration
	// lockHolder is the name under which the replicas hold the set's lease, if they elect a leader.
	lockHolder string
}

// runCommand hands its arguments to the main function that all the operators share.
func runCommand() *cobra.Command {
	const summary = "Sync whenever the input or the cluster changes, and report in a ConfigMap"
	var f runFlags
	o := operator.Operator{
		Name: membership.Tool, Invocation: membership.Tool + " run", Summary: summary + ".",
		Flags: f.bindStandard, Validate: f.validate, Setup: f.setup,
		Configure: func(options *manager.Options) {
			if set, err := membership.Parse(f.set, ""); err == nil {
				options.LeaderElectionID = set.Name + "-run"
			}
			if options.LeaderElection {
				f.lockHolder = "the leader of " + options.LeaderElectionNamespace + "/" + options.LeaderElectionID
			}
		},
	}
	cmd := &cobra.Command{
		Use: "run", Short: summary, DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			return exit{code: o.Run(cmd.Context(), args, cmd.OutOrStdout(), cmd.ErrOrStderr())}
		},
	}
	cmd.SetHelpFunc(func(cmd *cobra.Command, _ []string) { _ = cmd.RunE(cmd, []string{"--help"}) })
	return cmd
}

func (f *runFlags) bindStandard(standard *flag.FlagSet) {
	flags := pflag.NewFlagSet("run", pflag.ContinueOnError)
	f.bind(flags)
	flags.StringSliceVar(&f.configMaps, "configmap", nil,
		"The `name` of a ConfigMap in the namespace whose keys are manifests. It may be repeated.")
	flags.StringVar(&f.selector, "configmap-selector", "", "A label `selector` for more such ConfigMaps.")
	flags.DurationVar(&f.period, "sync-period", 10*time.Minute, "How often to sync when nothing has been seen to change.")
	flags.VisitAll(func(each *pflag.Flag) {
		standard.Var(each.Value, each.Name, each.Usage)
		if each.DefValue == "[]" {
			standard.Lookup(each.Name).DefValue = ""
		}
		if each.Shorthand != "" {
			standard.Var(each.Value, each.Shorthand, "Short for --"+each.Name+".")
			standard.Lookup(each.Shorthand).DefValue = ""
		}
	})
	namespace := standard.Lookup("namespace")
	namespace.Usage = "The namespace of the set, its ConfigMaps, and objects that name none. " +
		"By default the pod's or the context's."
	standard.Var(namespace.Value, "n", "Short for --namespace.")
}

func (f *runFlags) validate(string) error {
	switch {
	case f.set == "":
		return errors.New("run needs --applyset NAME")
	case len(f.paths)+len(f.configMaps)+len(f.selector) == 0:
		return errors.New("run needs an input: -f, --configmap or --configmap-selector")
	case slices.Contains(f.paths, input.Stdin):
		return errors.New("run reads its input again and again, so that cannot be standard input")
	case f.period < 50*time.Millisecond:
		return errors.New("--sync-period must be at least 50ms")
	}
	if _, err := f.parseSelector(); err != nil {
		return err
	}
	return f.check()
}

func (f *runFlags) parseSelector() (labels.Selector, error) {
	if f.selector == "" {
		return labels.Nothing(), nil
	}
	selector, err := labels.Parse(f.selector)
	if err != nil {
		return nil, fmt.Errorf("--configmap-selector: %w", err)
	}
	return selector, nil
}

func (f *runFlags) setup(_ context.Context, mgr manager.Manager, environment operator.Environment) error {
	selector, err := f.parseSelector()
	if err != nil {
		return err
	}
	set, err := f.parseSet(cmp.Or(environment.Namespace, environment.OwnNamespace))
	if err != nil {
		return err
	}
	policy := f.policy
	policy.OwnNamespace = environment.OwnNamespace
	policy.AwaitReady = !f.pruneBeforeReady
	return controller.Setup(mgr, controller.Options{
		Set: set, Policy: policy, Period: f.period, LockHolder: f.lockHolder,
		Source: applyset.Source{
			Paths: f.paths, Recursive: f.recursive, IgnoreSubfolders: f.ignoreSubfolders,
			ConfigMaps: f.configMaps, Selector: selector,
		},
	})
}
