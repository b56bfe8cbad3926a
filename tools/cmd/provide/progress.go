package main

import (
	"fmt"
	"os"
	"os/exec"
	"time"
)

func say(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "provide: "+format+"\n", args...)
}

// runAloud runs a slow command and shows that it is alive. Its own output appears only if it fails.
func runAloud(doing string, cmd *exec.Cmd) error {
	say("%s", doing)
	start := time.Now()
	done := make(chan error)
	go func() {
		output, err := cmd.CombinedOutput()
		if err != nil {
			err = fmt.Errorf("%s: %w\n%s", doing, err, output)
		}
		done <- err
	}()
	ticker := time.NewTicker(30 * time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			say("  still at it after %s", time.Since(start).Round(time.Second))
		case err := <-done:
			return err
		}
	}
}
