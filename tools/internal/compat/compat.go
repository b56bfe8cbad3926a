// Package compat finds changes to a module that would break the users of an earlier commit.
//
// Check exports the earlier commit to a scratch folder, and compares four things with the working tree: the public
// Go API, the CRDs' schemas, the flags that --help prints, and the schema of the chart's values. Each difference that
// it cannot prove harmless is a finding. A module can accept a finding by listing it in AcceptedFile.
package compat

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/microoperators/microoperators/tools/internal/command"
)

// AcceptedFile is in a module's folder.
// It lists findings that correct a wrong result, one to a line and exactly as they are reported.
const AcceptedFile = "compat-accepted.txt"

// ReleasedCommitFile names the commit that counts as released for a module with no release tag.
const ReleasedCommitFile = "tools/released-commit"

// tree is a module in a checkout.
type tree struct{ root, module string }

func (t tree) name() string { return path.Base(t.module) }

func (t tree) runner() command.Runner {
	return command.Runner{Dir: t.root, Env: []string{"GOWORK=" + filepath.Join(t.root, "go.work")}}
}

// Releases returns the module's tags in HEAD's history, newest first. The filters are those of git tag.
func Releases(ctx context.Context, root, module string, filters ...string) ([]string, error) {
	args := append([]string{"tag", "--merged", "HEAD", "--list", module + "/v*"}, filters...)
	tags, err := command.Git(ctx, root, args...)
	newestFirst := func(a, b string) int { return semver.Compare(path.Base(b), path.Base(a)) }
	return slices.SortedFunc(strings.FieldsSeq(tags), newestFirst), err
}

// Baseline returns what to compare with: the first of the releases that is not a pre-release, or else the commit
// in ReleasedCommitFile. It returns "" if there is neither.
func Baseline(root string, releases []string) (string, error) {
	for _, tag := range releases {
		if semver.Prerelease(path.Base(tag)) == "" {
			return tag, nil
		}
	}
	commit, err := os.ReadFile(filepath.Join(root, ReleasedCommitFile))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return strings.TrimSpace(string(commit)), err
}

// Check compares a module's working tree with a commit, or else with its last release, and fails with every break.
// It returns what it compared with, if anything.
func Check(ctx context.Context, root, module, base string) (_ string, err error) {
	if base == "" {
		releases, err := Releases(ctx, root, module)
		if err != nil {
			return "", err
		}
		base, err = Baseline(root, releases)
		if base == "" {
			return "", err
		}
	}
	commit, err := command.Git(ctx, root, "rev-parse", "--verify", "--end-of-options", base+"^{commit}")
	if err != nil {
		return "", fmt.Errorf("there is no commit %q in this checkout", base)
	}
	scratch, err := os.MkdirTemp("", "compat-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	// A separate index file leaves the checkout's index unchanged.
	git := command.Runner{Dir: root, Env: []string{"GIT_INDEX_FILE=" + filepath.Join(scratch, ".index")}}
	err = git.Run(ctx, "git", "--work-tree", scratch, "read-tree", "--reset", "-u", "--no-sparse-checkout", commit)
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(filepath.Join(scratch, module)); errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	breaks, err := compare(ctx, tree{scratch, module}, tree{root, module})
	if err == nil && len(breaks) > 0 {
		err = fmt.Errorf("%s would break users of %s:\n%s\nIf one of these corrects a wrong result, add its line to %s",
			module, base, strings.Join(breaks, "\n"), path.Join(module, AcceptedFile))
	}
	return base, err
}

func compare(ctx context.Context, old, current tree) (breaks []string, err error) {
	comparisons := []func(context.Context, tree, tree) ([]string, error){
		compareGoAPI, compareCRDs, compareFlags, compareValues,
	}
	for _, comparison := range comparisons {
		found, err := comparison(ctx, old, current)
		if err != nil {
			return nil, err
		}
		breaks = append(breaks, found...)
	}
	accepted, err := os.ReadFile(filepath.Join(current.root, current.module, AcceptedFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	slices.Sort(breaks)
	lines := strings.FieldsFunc(string(accepted), func(r rune) bool { return r == '\n' || r == '\r' })
	return slices.DeleteFunc(breaks, func(finding string) bool { return slices.Contains(lines, finding) }), nil
}

// readBoth reads the same thing from the old tree and the present one.
func readBoth[T any](old, current tree, read func(tree) (T, error)) (before, after T, err error) {
	if before, err = read(old); err != nil {
		return before, after, fmt.Errorf("in the earlier commit: %w", err)
	}
	after, err = read(current)
	return before, after, err
}
