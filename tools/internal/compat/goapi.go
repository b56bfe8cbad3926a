package compat

import (
	"context"
	"os"
	"slices"
	"strings"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"

	"github.com/microoperators/microoperators/tools/internal/artifact"
)

func compareGoAPI(ctx context.Context, old, current tree) (breaks []string, err error) {
	before, after, err := readBoth(old, current, func(t tree) (*apidiff.Module, error) { return t.publicPackages(ctx) })
	if err != nil {
		return nil, err
	}
	for _, change := range apidiff.ModuleChanges(before, after).Changes {
		if !change.Compatible {
			breaks = append(breaks, "Go API: "+change.Message)
		}
	}
	return breaks, nil
}

func (t tree) publicPackages(ctx context.Context) (*apidiff.Module, error) {
	public := &apidiff.Module{Path: artifact.Module + "/" + t.module}
	const importablePackages = `{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}}{{end}}`
	listed, err := t.runner().Output(ctx, "go", "list", "-f", importablePackages, "./"+t.module+"/...")
	paths := slices.DeleteFunc(strings.Fields(listed), func(p string) bool {
		return strings.Contains(p+"/", "/internal/")
	})
	if err != nil || len(paths) == 0 {
		return public, err
	}
	config := &packages.Config{
		Context: ctx,
		Mode:    packages.NeedName | packages.NeedTypes,
		Dir:     t.root,
		Env:     append(os.Environ(), t.runner().Env...),
	}
	loaded, err := packages.Load(config, paths...)
	for _, pkg := range loaded {
		if len(pkg.Errors) > 0 {
			return nil, pkg.Errors[0]
		}
		public.Packages = append(public.Packages, pkg.Types)
	}
	return public, err
}
