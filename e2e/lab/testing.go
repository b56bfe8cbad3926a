package lab

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"
)

// ForTest returns a lab that stops when the test ends or is interrupted, and whose folder stays if the test fails.
// Ginkgo handles interruptions itself, so its suites use New.
func ForTest(tb testing.TB) *Lab {
	tb.Helper()
	l, err := New()
	if err != nil {
		tb.Fatal(err)
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		if received, open := <-signals; open {
			err := l.Stop()
			fmt.Fprintln(os.Stderr, "lab: stopped by", received, "with error", err)
			os.Exit(1)
		}
	}()
	tb.Cleanup(func() {
		stop := l.Stop
		if tb.Failed() {
			stop = l.stopAll
			tb.Log("the lab's logs are kept in", l.Dir)
		}
		if err := stop(); err != nil {
			tb.Error(err)
		}
		signal.Stop(signals)
		close(signals)
	})
	return l
}

// TestData returns the path of another project's file or folder under $TESTDATA, and skips the test if it is absent.
// A Ginkgo spec passes GinkgoTB().
func TestData(tb testing.TB, elements ...string) string {
	tb.Helper()
	name := filepath.Join(elements...)
	dir := os.Getenv("TESTDATA")
	if dir == "" {
		tb.Skipf("set TESTDATA to a folder that holds %s", name)
	}
	path := filepath.Join(dir, name)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		tb.Skipf("TESTDATA (%s) does not hold %s", dir, name)
	}
	return path
}
