package mcscloudmap

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/microoperators/microoperators/e2e/lab"
)

var tally = regexp.MustCompile(`\d+ Passed \| \d+ Failed \| \d+ Pending \| \d+ Skipped`)

// RunConformance runs the official suite, and returns its closing tally. The suite writes report.html and report.yaml
// in dir.
func RunConformance(ctx context.Context, dir string, out io.Writer, args ...string) (string, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	binary := filepath.Join(dir, "conformance.test")
	_, err := lab.Run(lab.Go(ctx, "test", "-c", "-o", binary, lab.Path("e2e", "mcscloudmap", "conformance")))
	if err != nil {
		return "", err
	}
	defer func() { _ = os.Remove(binary) }()
	var printed strings.Builder
	args = append([]string{"-ginkgo.no-color", "-project", Name, "-organization", "microoperators"}, args...)
	suite := exec.CommandContext(ctx, binary, args...)
	suite.Dir, suite.Stdout = dir, io.MultiWriter(out, &printed)
	suite.Stderr = suite.Stdout
	if err := suite.Run(); err != nil {
		return tally.FindString(printed.String()), fmt.Errorf("the conformance suite: %w", err)
	}
	return tally.FindString(printed.String()), nil
}
