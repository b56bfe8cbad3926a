// Package view prints what a cluster holds, for the commands list and watch.
package view

import (
	"context"
	"fmt"
	"io"
	"slices"

	"k8s.io/client-go/rest"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/factory"
)

// Options says what to print, and how.
type Options struct {
	Config *rest.Config
	// Kinds are spelled as kubectl takes them. None means the five namespaced kinds.
	Kinds []string
	// Namespace is "" for all.
	Namespace string
	Selector  string
	// Output is "", "table", "json" or "yaml".
	Output string
}

// List prints the objects once, or nothing if a kind cannot be read. An empty table is no output at all.
func List(ctx context.Context, o Options, out io.Writer) error {
	return list(ctx, &factory.KubeResourceClientFactory{Cfg: o.Config, LiveLists: true}, o, out)
}

// Watch prints a line for each snapshot, or in YAML a document, and returns nil when ctx ends.
// A failure at the start is an error; a later one is a warning, and the watch goes on.
func Watch(ctx context.Context, o Options, out, warnings io.Writer) error {
	err := watch(ctx, &factory.KubeResourceClientFactory{Cfg: o.Config}, o, out, warnings)
	if ctx.Err() != nil {
		return nil //nolint:nilerr // An interruption is how a watch is meant to end.
	}
	return err
}

// open checks the options, and returns a reader for each kind.
func open(ctx context.Context, f factory.ResourceClientFactory, o Options) (readers []reader, err error) {
	if !slices.Contains([]string{"", "table", "json", "yaml"}, o.Output) {
		return nil, fmt.Errorf("unknown output %q; the choices are table, json and yaml", o.Output)
	}
	chosen, err := parseKinds(o.Kinds)
	if err != nil {
		return nil, err
	}
	for _, k := range chosen {
		r := reader{kind: k}
		if r.objects, err = k.open(ctx, f, k); err != nil {
			return nil, err
		}
		readers = append(readers, r)
	}
	return readers, nil
}
