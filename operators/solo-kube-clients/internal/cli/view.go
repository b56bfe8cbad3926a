package cli

import (
	"bytes"

	"github.com/spf13/cobra"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/view"
)

func listCommand(to *connection) *cobra.Command {
	return viewCommand(to, "list", "Print objects, sorted by namespace and name", list)
}

func list(cmd *cobra.Command, o view.Options) error {
	var text bytes.Buffer
	if err := view.List(cmd.Context(), o, &text); err != nil {
		return err
	}
	if text.Len() == 0 {
		cmd.PrintErrln("No resources found")
	}
	_, err := text.WriteTo(cmd.OutOrStdout())
	return err
}

func watchCommand(to *connection) *cobra.Command {
	return viewCommand(to, "watch", "Print a line for each snapshot: its hash, its counts and what has changed", watch)
}

func watch(cmd *cobra.Command, o view.Options) error {
	return view.Watch(cmd.Context(), o, cmd.OutOrStdout(), cmd.ErrOrStderr())
}

func viewCommand(to *connection, name, summary string, show func(*cobra.Command, view.Options) error) *cobra.Command {
	var o view.Options
	var everywhere bool
	cmd := &cobra.Command{
		Use: name + " [KIND...]", Short: summary,
		Long: summary + ".\nThe kinds are configmaps, deployments, jobs, pods and services, which are the default, " +
			"and namespaces and crds.",
		Example: "  solo-kube-clients " + name + " pods,services -A -l app=web -o json",
		RunE: func(cmd *cobra.Command, kinds []string) (err error) {
			if o.Config, o.Namespace, err = to.load(cmd.ErrOrStderr()); err != nil {
				return exitWith(1, err)
			}
			o.Kinds = kinds
			if everywhere {
				o.Namespace = ""
			}
			return exitWith(1, show(cmd, o))
		},
	}
	cmd.Flags().BoolVarP(&everywhere, "all-namespaces", "A", false, "Look in every namespace.")
	cmd.Flags().StringVarP(&o.Selector, "selector", "l", "", "A label selector, such as app=web or 'tier in (a,b)'.")
	cmd.Flags().StringVarP(&o.Output, "output", "o", "table", "The `format`: table, json or yaml.")
	return cmd
}
