// Command ship implements the Makefile's targets that build and publish artifacts. Run it from the tools folder.
//
//	ship image|chart|bundle|clusterctl OPERATOR...
//	ship release|publish OPERATOR
//	ship pack BINARY
//
// Its settings are the Makefile's, from the environment: VERSION, REGISTRY, REPOSITORY_URL, DIST, ARCH, PLATFORMS and
// HELM.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"

	"github.com/microoperators/microoperators/tools/internal/artifact"
	"github.com/microoperators/microoperators/tools/internal/release"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "ship:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) < 2 {
		return errors.New("name a target and an operator; see make help")
	}
	target, names := args[0], args[1:]
	s, err := readSettings()
	if err != nil {
		return err
	}
	switch target {
	case "pack":
		return s.pack(names[0])
	case "release":
		return s.withRelease(ctx, names, release.Release.Make)
	case "publish":
		return s.withRelease(ctx, names, release.Release.Publish)
	}
	builders := map[string]func(context.Context, artifact.Spec) error{
		"image":      s.image,
		"chart":      s.chart,
		"bundle":     s.bundle,
		"clusterctl": s.clusterctl,
	}
	build := builders[target]
	if build == nil {
		return fmt.Errorf("there is no target %q", target)
	}
	for _, name := range names {
		spec, err := s.spec(name)
		if err != nil {
			return err
		}
		if err := build(ctx, spec); err != nil {
			return err
		}
	}
	return nil
}

func logf(format string, args ...any) { fmt.Fprintf(os.Stderr, "ship: "+format+"\n", args...) }
