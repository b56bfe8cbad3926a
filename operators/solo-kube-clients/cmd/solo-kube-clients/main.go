// Command solo-kube-clients lists and watches Kubernetes objects, and keeps them as their manifests say.
package main

import (
	"os"

	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/cli"
)

func main() {
	os.Exit(cli.Run(signals.SetupSignalHandler(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
