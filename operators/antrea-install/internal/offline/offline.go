// Package offline is the command render, which needs no cluster.
package offline

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

const usage = `Print what an AntreaInstall would apply, with no cluster. It checks the config as the operator does.

Usage:
  antrea-install render -f install.yaml [--manifest antrea.yml] [-o manifests|images]
  antrea-install render --manifest antrea.yml --version 2.7.0 -o configmap
  helm template ... | antrea-install render -f - -f install.yaml --manifest antrea.yml -o day0 --dir manifests

Flags:
`

type options struct {
	files                          []string
	manifest, version, output, dir string
}

// Run returns the exit code: 1 for a failure and 2 for a wrong command line.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	var o options
	flags := o.flags()
	err := flags.Parse(args)
	if errors.Is(err, flag.ErrHelp) {
		_, _ = io.WriteString(stdout, usage)
		flags.SetOutput(stdout)
		flags.PrintDefaults()
		return 0
	}
	if err == nil {
		err = o.check(flags.Args())
	}
	if err != nil {
		_, _ = fmt.Fprintf(stderr, "antrea-install: %v; see antrea-install render --help\n", err)
		return 2
	}
	if err := o.run(ctx, stdin, stdout); err != nil {
		_, _ = fmt.Fprintln(stderr, "antrea-install:", err)
		return 1
	}
	return 0
}

func (o *options) flags() *flag.FlagSet {
	flags := flag.NewFlagSet("render", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	const filesUsage = "A `file`, or - for standard input, with the AntreaInstall. It may be repeated, to give the " +
		"release's ConfigMap, the running antrea-config, or OpenShift's two Networks."
	flags.Func("f", filesUsage, func(path string) error {
		o.files = append(o.files, path)
		return nil
	})
	flags.StringVar(&o.manifest, "manifest", "",
		"The `file` of the release's manifest. By default it is found as spec.release says.")
	flags.StringVar(&o.version, "version", "", "The release's `version`, in place of spec.release.version.")
	flags.StringVar(&o.output, "o", "manifests",
		"The `output`: manifests, images (to mirror), configmap (of the release) or day0 (for openshift-install).")
	flags.StringVar(&o.dir, "dir", "", "The `folder` for -o day0.")
	return flags
}

func (o *options) check(arguments []string) error {
	switch {
	case len(arguments) > 0:
		return fmt.Errorf("unexpected argument %q", arguments[0])
	case !slices.Contains([]string{"manifests", "images", "configmap", "day0"}, o.output):
		return errors.New("-o takes manifests, images, configmap or day0")
	case len(o.files) == 0 && (o.manifest == "" || o.version == ""):
		return errors.New("give -f, or --manifest and --version")
	case (o.output == "day0") != (o.dir != ""):
		return errors.New("-o day0 and --dir go together")
	default:
		return nil
	}
}

func (o *options) run(ctx context.Context, stdin io.Reader, stdout io.Writer) error {
	in, err := o.read(ctx, stdin)
	if err != nil {
		return err
	}
	parsed, err := release.Parse(in.manifest)
	if err != nil {
		return err
	}
	// With no AntreaInstall, there is no spec.namespace for the manifest to contradict.
	if len(o.files) == 0 {
		in.install.Spec.Namespace = parsed.Namespace
	}
	// Only the objects depend on the cluster's ranges.
	install, err := in.render(parsed, o.output == "manifests")
	if err != nil {
		return err
	}
	switch o.output {
	case "images":
		_, err = fmt.Fprintln(stdout, strings.Join(install.Images(), "\n"))
		return err
	case "configmap":
		return printYAML(stdout, in.releaseConfigMap())
	case "day0":
		return in.writeDayZero(o.dir, stdout)
	}
	objects, err := install.FinalPhase(in.install.Spec.Rollout).Compose()
	if err != nil {
		return err
	}
	return printYAML(stdout, objects.InOrder()...)
}
