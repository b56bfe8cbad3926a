// Package view prints what a cluster holds, for the commands list and watch.
package view

import (
	"context"
	"errors"
	"io"

	"k8s.io/client-go/rest"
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

// List prints the objects once.
func List(ctx context.Context, o Options, out io.Writer) error { return errors.ErrUnsupported }

// Watch prints a line for each snapshot, and returns nil when ctx ends.
func Watch(ctx context.Context, o Options, out, warnings io.Writer) error {
	return errors.ErrUnsupported
}
