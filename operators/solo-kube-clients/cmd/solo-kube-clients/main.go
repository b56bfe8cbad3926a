// Command solo-kube-clients lists and watches Kubernetes objects, and keeps them as their manifests say.
package main

import (
	"os"

	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/cli"
)

func main() {
	program := cli.Program{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	os.Exit(program.Run(signals.SetupSignalHandler(), os.Args[1:]))
}
