package lab

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// ForUpgradeTest is ForTest for a lab that starts on the released commit, which tools/released-commit names.
// Build compiles that commit's operators, and their releases use that commit's charts and CRDs.
// Operator.UpgradeToCheckout then moves one release to the working tree.
func ForUpgradeTest(tb testing.TB) *Lab {
	tb.Helper()
	l := ForTest(tb)
	l.released = filepath.Join(l.Dir, "released")
	if err := exportRelease(tb.Context(), l.released); err != nil {
		tb.Fatal("cannot read the released commit; a shallow clone needs git fetch --unshallow: ", err)
	}
	return l
}

func exportRelease(ctx context.Context, dir string) error {
	commit, err := os.ReadFile(Path("tools", "released-commit"))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(dir, "bin"), 0o700); err != nil {
		return err
	}
	git := exec.CommandContext(ctx, "git", "--work-tree", dir, "read-tree", "--reset", "-u", "--no-sparse-checkout",
		strings.TrimSpace(string(commit)))
	// A separate index file leaves the checkout's index unchanged.
	git.Dir = Path()
	git.Env = append(os.Environ(), "GIT_INDEX_FILE="+filepath.Join(dir, ".index"))
	_, err = Run(git)
	return err
}

// ReleasedPath is Path in the released commit, for a lab from ForUpgradeTest.
func (l *Lab) ReleasedPath(elements ...string) string {
	return filepath.Join(append([]string{l.released}, elements...)...)
}

// chartOf returns the chart that belongs to a binary that Build or BuildCheckout returned.
func (l *Lab) chartOf(binary string) string {
	if l.released != "" && filepath.Dir(binary) == l.ReleasedPath("bin") {
		return l.ReleasedPath("charts", filepath.Base(binary))
	}
	return Path("charts", filepath.Base(binary))
}

// UpgradeToCheckout upgrades a release of the released commit to the working tree's chart, CRDs and binary.
// It keeps the values. The released process runs on until the next Start, as an old pod does.
func (o *Operator) UpgradeToCheckout(ctx context.Context, helmFlags ...string) error {
	binary, err := o.Cluster.lab.BuildCheckout(ctx, filepath.Base(o.binary))
	if err != nil {
		return err
	}
	o.binary = binary
	return o.Upgrade(ctx, o.values, helmFlags...)
}
