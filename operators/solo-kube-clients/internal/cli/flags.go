package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/cluster"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/input"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/membership"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/plan"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/syncer"
)

// setFlags are those that diff, sync and run share.
type setFlags struct {
	paths            []string
	recursive        bool
	ignoreSubfolders bool
	pruneBeforeReady bool
	set              string
	policy           plan.Policy
}

func (f *setFlags) bind(flags *pflag.FlagSet) {
	flags.StringArrayVarP(&f.paths, "filename", "f", nil,
		"A `path`: a file, a folder of .yaml, .yml and .json files, or - for standard input. It may be repeated.")
	flags.BoolVarP(&f.recursive, "recursive", "R", false, "Read subfolders too.")
	flags.StringVar(&f.set, "applyset", "",
		"The `parent` that records the set, in the namespace: NAME for a Secret, or configmaps/NAME.")
	flags.BoolVar(&f.policy.Prune, "prune", false, "Delete the set's objects that have left the input.")
	flags.BoolVar(&f.policy.Namespaces, "prune-namespaces", false, "Prune Namespaces too, and so everything in them.")
	flags.BoolVar(&f.policy.CRDs, "prune-crds", false, "Prune CRDs too, and so every object of their kinds.")
	flags.BoolVar(&f.policy.Volumes, "prune-volumes", false,
		"Prune PersistentVolumeClaims and PersistentVolumes too, and so their data.")
	flags.BoolVar(&f.pruneBeforeReady, "prune-before-ready", false,
		"Prune at once. Otherwise run, and sync with --wait, first wait until the objects that they changed are ready.")
	flags.BoolVar(&f.ignoreSubfolders, "ignore-subfolders", false,
		"Prune even though a subfolder that is not read holds manifests.")
	flags.BoolVar(&f.policy.TakeOver, "take-over", false, "Accept objects that Helm, Flux or Argo CD manage.")
	flags.Var(&f.policy.Limit, "max-prune",
		"Do nothing if more than this `limit` would be pruned: a number, or a share such as 20%. "+
			"By default half of the set, but at least 5.")
	flags.BoolVar(&f.policy.AllowEmpty, "allow-empty", false,
		"Accept an input with no objects. With --prune, that empties the set.")
}

func (f *setFlags) check() error {
	switch {
	case f.policy.Prune && f.set == "":
		return errors.New("--prune needs --applyset NAME, which says what is yours to prune")
	case !f.policy.Prune && (f.policy.Namespaces || f.policy.CRDs):
		return errors.New("--prune-namespaces and --prune-crds need --prune")
	case !f.policy.Prune && f.policy.Volumes:
		return errors.New("--prune-volumes needs --prune")
	case f.set != "":
		_, err := membership.Parse(f.set, "")
		return err
	default:
		return nil
	}
}

// checkArgs validates the command line of the commands that read their input once.
func (f *setFlags) checkArgs(_ *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("unexpected argument %q; each path needs its own -f", args[0])
	}
	if len(f.paths) == 0 {
		return errors.New("name the manifests with -f")
	}
	return f.check()
}

// parseSet returns the zero Set if there is no --applyset.
func (f *setFlags) parseSet(namespace string) (membership.Set, error) {
	if len(validation.IsDNS1123Label(namespace)) > 0 {
		return membership.Set{}, fmt.Errorf("%q is not a namespace's name", namespace)
	}
	if f.set == "" {
		return membership.Set{}, nil
	}
	return membership.Parse(f.set, namespace)
}

// prepare reads the input, and then the kubeconfig.
func (f *setFlags) prepare(cmd *cobra.Command, to *connection, out *printer) (*syncer.Syncer, syncer.Input, error) {
	listing, err := input.List(f.paths, f.recursive)
	if err != nil {
		return nil, syncer.Input{}, err
	}
	for _, folder := range listing.Skipped {
		out.Notice("the subfolder " + folder + " is not read without -R")
	}
	documents, err := input.Read(listing.Files, cmd.InOrStdin())
	if err != nil {
		return nil, syncer.Input{}, err
	}
	config, namespace, err := to.load(out)
	if err != nil {
		return nil, syncer.Input{}, err
	}
	in := syncer.Input{Documents: documents}
	if f.policy.Prune && !f.ignoreSubfolders {
		in.Gaps = listing.Gaps()
	}
	set, err := f.parseSet(namespace)
	if err != nil {
		return nil, syncer.Input{}, err
	}
	connected, err := cluster.Connect(config)
	if err != nil {
		return nil, syncer.Input{}, err
	}
	return &syncer.Syncer{Cluster: connected, Namespace: namespace, Set: set, Policy: f.policy, Reporter: out}, in, nil
}
