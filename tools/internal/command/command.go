// Package command runs other programs.
package command

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// Runner runs programs in a folder, with some variables added to the environment.
type Runner struct {
	Dir string
	Env []string
}

// Output returns a program's standard output, trimmed. If it fails, the error holds all that it printed.
func (r Runner) Output(ctx context.Context, program string, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = r.Dir
	cmd.Env = append(os.Environ(), r.Env...)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", cmd, err, &stdout, &stderr)
	}
	return strings.TrimSpace(stdout.String()), nil
}

// Run is Output for a program whose output is of no interest.
func (r Runner) Run(ctx context.Context, program string, args ...string) error {
	_, err := r.Output(ctx, program, args...)
	return err
}

// Git runs git in a checkout.
func Git(ctx context.Context, dir string, args ...string) (string, error) {
	return Runner{Dir: dir}.Output(ctx, "git", args...)
}
