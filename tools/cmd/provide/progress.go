package main

import (
	"fmt"
	"os"
	"os/exec"
	"time"
)

func logf(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "provide: "+format+"\n", args...)
}

// runWithProgress runs a slow command, and prints a line every 30 seconds.
// The command's own output appears only if it fails.
func runWithProgress(activity string, cmd *exec.Cmd) error {
	logf("%s", activity)
	start := time.Now()
	done := make(chan error)
	go func() {
		output, err := cmd.CombinedOutput()
		if err != nil {
			err = fmt.Errorf("%s: %w\n%s", activity, err, output)
		}
		done <- err
	}()
	ticker := time.NewTicker(30 * time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			logf("  still running after %s", time.Since(start).Round(time.Second))
		case err := <-done:
			return err
		}
	}
}
