package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/diff"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/plan"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/syncer"
)

type syncFlags struct {
	setFlags
	wait    bool
	timeout time.Duration
	dryRun  string
}

func syncCommand(to *connection) *cobra.Command {
	var f syncFlags
	cmd := &cobra.Command{
		Use: "sync -f PATH", Short: "Apply manifests in order, and prune what has left them",
		Example: "  solo-kube-clients sync -f manifests/ -n shop --applyset shop --prune --wait",
		Args: func(cmd *cobra.Command, args []string) error {
			if !slices.Contains([]string{"none", "client", "server"}, f.dryRun) {
				return errors.New("--dry-run takes none, client or server")
			}
			return f.checkArgs(cmd, args)
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			out := newPrinter(cmd.OutOrStdout(), cmd.ErrOrStderr())
			defer out.Progress("")
			s, in, err := f.prepare(cmd, to, out)
			if err == nil {
				err = f.sync(cmd.Context(), s, in, out)
			}
			return exitWith(1, err)
		},
	}
	f.bind(cmd.Flags())
	cmd.Flags().BoolVar(&f.wait, "wait", false,
		"Wait until every object is ready. Prune only once the changed ones are, and wait until what was pruned has gone.")
	cmd.Flags().DurationVar(&f.timeout, "timeout", 5*time.Minute,
		"The limit for the whole sync, its waits too. 0 is none.")
	cmd.Flags().StringVar(&f.dryRun, "dry-run", "none",
		"Change nothing. With the `strategy` server, the API server tries each write; with client, it is only read.")
	cmd.Flags().Lookup("dry-run").NoOptDefVal = "server"
	return cmd
}

func (f *syncFlags) sync(ctx context.Context, s *syncer.Syncer, in syncer.Input, out *printer) error {
	if f.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, f.timeout, fmt.Errorf("timed out after %s", f.timeout))
		defer cancel()
	}
	if f.dryRun != "none" {
		out.suffix = " (" + f.dryRun + " dry run)"
		return f.preview(ctx, s, in, out)
	}
	s.Policy.AwaitReady = f.wait && !f.pruneBeforeReady
	err := f.apply(ctx, s, in, out)
	// Failed Jobs are recorded after a timeout too, or a retry would take a failed Job that has gone for a finished one.
	recording, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	recordErr := s.RecordFailedJobs(recording)
	return errors.Join(err, recordErr)
}

func (f *syncFlags) apply(ctx context.Context, s *syncer.Syncer, in syncer.Input, out *printer) error {
	result, err := s.Sync(ctx, in)
	p := result.Plan
	out.notes(p)
	out.printSummary()
	if err != nil && p.Incomplete == nil && len(p.Prunes) > 0 {
		out.Notice("pruning stops at a failure; the next successful sync resumes it")
	}
	if err != nil || !f.wait {
		return err
	}
	if err := s.Wait(ctx, p); err != nil {
		return err
	}
	out.print("all ready")
	return nil
}

func (f *syncFlags) preview(ctx context.Context, s *syncer.Syncer, in syncer.Input, out *printer) error {
	p, err := s.Plan(ctx, in)
	if err != nil {
		return err
	}
	out.notes(p)
	defer out.printSummary()
	if f.dryRun == "client" {
		for _, step := range slices.Concat(p.Applies, p.Prunes) {
			out.Done(step)
		}
		return p.Incomplete
	}
	previews, err := s.Preview(ctx, p)
	for _, previewed := range previews {
		out.Done(previewed.Step)
	}
	return errors.Join(err, p.Incomplete)
}

func diffCommand(to *connection) *cobra.Command {
	var f setFlags
	cmd := &cobra.Command{
		Use: "diff -f PATH", Short: "Show what sync would change",
		Long: "Show what sync would change, with the values of Secrets masked.\n" +
			"The exit code is 0 if that is nothing, 1 if it is something, and 2 for an error.",
		Example: "  solo-kube-clients diff -f manifests/ -n shop --applyset shop --prune",
		Args:    f.checkArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			out := newPrinter(cmd.OutOrStdout(), cmd.ErrOrStderr())
			s, in, err := f.prepare(cmd, to, out)
			if err != nil {
				return exitWith(2, err)
			}
			differs, err := showDiff(cmd.Context(), s, in, out)
			if err == nil && differs {
				return exit{code: 1}
			}
			return exitWith(2, err)
		},
	}
	f.bind(cmd.Flags())
	return cmd
}

func showDiff(ctx context.Context, s *syncer.Syncer, in syncer.Input, out *printer) (differs bool, err error) {
	p, err := s.Plan(ctx, in)
	if err != nil {
		return false, err
	}
	out.notes(p)
	previews, err := s.Preview(ctx, p)
	for _, previewed := range previews {
		if previewed.Action == plan.Replace || previewed.Action != plan.Unchanged && previewed.Reason != "" {
			out.Notice(previewed.PlannedDescription())
		}
		text, diffErr := diff.Unified(previewed.Live, previewed.After, previewed.Desired.Object)
		err = errors.Join(err, diffErr)
		if text != "" {
			differs = true
			out.print(text)
		}
	}
	return differs, errors.Join(err, p.Incomplete)
}
