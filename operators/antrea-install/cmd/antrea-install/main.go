// Command antrea-install installs, upgrades and reports on the Antrea CNI.
package main

import (
	"cmp"
	"context"
	"flag"
	"os"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/microoperators/microoperators/common/operator"
	"github.com/microoperators/microoperators/common/preview"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/controller"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/controller/antreainstall"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/importer"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/offline"
)

func main() {
	if len(os.Args) > 1 && os.Args[1] == "render" {
		os.Exit(offline.Run(context.Background(), os.Args[2:], os.Stdin, os.Stdout, os.Stderr))
	}
	var options controller.Options
	operator.Operator{
		Name: "antrea-install",
		Summary: "antrea-install installs, upgrades and reports on the Antrea CNI, " +
			"as the AntreaInstall named antrea-install says.\n" +
			"To see what it would apply, with no cluster: antrea-install render --help",
		Schemes:  runtime.SchemeBuilder{v1.AddToScheme, configv1.Install, operatorv1.Install},
		Requires: []client.Object{&v1.AntreaInstall{}},
		Flags:    func(flags *flag.FlagSet) { addFlags(flags, &options) },
		Validate: func(string) error { return options.Validate() },
		Commands: []operator.Command{importer.Command(), preview.Command(antreainstall.PlanCommand(nil))},
		Configure: func(managerOptions *manager.Options) {
			// This is the replaced operator's lease, so that the two never lead at once.
			managerOptions.LeaderElectionID = "antrea-operator.antrea.vmware.com"
			controller.NarrowCache(managerOptions)
		},
		Setup: func(ctx context.Context, mgr manager.Manager, environment operator.Environment) error {
			options.Namespace = cmp.Or(environment.Namespace, v1.DefaultNamespace)
			return controller.Setup(ctx, mgr, options)
		},
	}.Main()
}

func addFlags(flags *flag.FlagSet, options *controller.Options) {
	flags.DurationVar(&options.Period, "sync-period", controller.ResyncPeriod,
		"The interval between reconciles while nothing changes.")
	flags.StringVar(&options.NodeIP, "node-ip", os.Getenv("NODE_IP"),
		"The `address` of this node, whose interface gives the default of spec.linkMTU. By default $NODE_IP.")
	flags.Lookup("namespace").Usage = "The namespace of the AntreaInstall. By default " + v1.DefaultNamespace + "."

	aliases := map[string]string{"metrics-addr": "metrics-bind-address", "enable-leader-election": "leader-elect"}
	for alias, name := range aliases {
		flags.Var(flags.Lookup(name).Value, alias, "The replaced operator's name for --"+name+".")
	}
}
