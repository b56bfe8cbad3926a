// Package importer is the command import, which prints the AntreaInstall that describes a running Antrea.
//
// It reads the install (cluster.go) and its release's manifest (manifest.go). It then builds the spec in steps: config,
// images, typed pod fields, and a patch for the rest. Each step renders the spec so far, and adds only what still
// differs (describe.go). Last, the operator's own comparison must find that a takeover would lose no setting and
// restart no agent (check.go).
//
// The command reads no Secret.
package importer

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/operator"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

const help = `Antrea may have been installed by Helm, kubectl or an operator. Applying the result restarts no agent.
The command only reads, and works before the operator is installed. It prints the next steps to standard error.

  antrea-install import > install.yaml
  antrea-install import --manifest antrea.yml > install.yaml`

// Options are the command's flags.
type Options struct {
	// Namespace is that of the AntreaInstall.
	Namespace string
	// AntreaNamespace is "" to look in every namespace.
	AntreaNamespace string
	// Version is "" for the version that the running install states.
	Version string
	// Manifest is a file. If it and URL are "", the manifest is downloaded from the release's page.
	Manifest, URL string
	// Transport downloads the manifest. It is nil for http.DefaultTransport.
	Transport http.RoundTripper
}

// Command returns the command import.
func Command() operator.Command {
	options := &Options{}
	return operator.Command{
		Name:     "import",
		Summary:  "Print the AntreaInstall that describes the running Antrea.",
		Help:     help,
		Flags:    options.bindFlags,
		Validate: options.Validate,
		Inspect:  options.Run,
	}
}

func (o *Options) bindFlags(flags *flag.FlagSet) {
	flags.StringVar(&o.Namespace, "namespace", v1.DefaultNamespace, "The `namespace` of the AntreaInstall.")
	flags.StringVar(&o.AntreaNamespace, "antrea-namespace", "",
		"The `namespace` that Antrea runs in. By default every namespace is searched.")
	flags.StringVar(&o.Version, "version", "", "Antrea's `version`, if neither its images nor its agents tell.")
	flags.StringVar(&o.Manifest, "manifest", "",
		"The `file` of the release's manifest, for a cluster with no internet. The spec then names a ConfigMap.")
	flags.StringVar(&o.URL, "url", "", "The `URL` of the release's manifest. By default, the release's page on GitHub.")
}

// Validate checks the flags.
func (o *Options) Validate() error {
	switch {
	case o.Manifest != "" && o.URL != "":
		return errors.New("give --manifest or --url, not both")
	case o.URL != "" && !strings.HasPrefix(o.URL, "https://") && !strings.HasPrefix(o.URL, "http://"):
		return errors.New("--url must start with https:// or http://")
	case o.Version != "" && !release.ParseVersion(o.Version).Known():
		return fmt.Errorf("--version takes a version such as 2.7.0, not %q", o.Version)
	case len(validation.IsDNS1123Label(o.Namespace)) > 0:
		return fmt.Errorf("--namespace takes the name of a namespace, not %q", o.Namespace)
	case o.AntreaNamespace != "" && len(validation.IsDNS1123Label(o.AntreaNamespace)) > 0:
		return fmt.Errorf("--antrea-namespace takes the name of a namespace, not %q", o.AntreaNamespace)
	default:
		return nil
	}
}

// Run prints the AntreaInstall to standard output, or nothing at all.
func (o *Options) Run(ctx context.Context, call operator.Invocation) error {
	key := client.ObjectKey{Namespace: o.Namespace, Name: v1.InstallName}
	existing, state, err := readInstall(ctx, call.Client, key)
	if err != nil {
		return err
	}
	if state.Target != "" {
		if o.Manifest != "" || o.URL != "" || o.Version != "" {
			return fmt.Errorf("the AntreaInstall %s already manages Antrea; "+
				"leave out --manifest, --url and --version to print its last accepted spec", key)
		}
		return printResult(call, key, acceptedSpec(existing.Spec, state), managedNotes(key, state))
	}

	found, err := o.read(ctx, call.Client, existing)
	if err != nil {
		return err
	}
	spec, err := found.describe()
	if err != nil {
		return err
	}
	return printResult(call, key, spec, o.nextSteps(found, spec, existing != nil))
}
