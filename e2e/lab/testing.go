package lab

import (
	"fmt"
	"os"
	"os/signal"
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
			fmt.Fprintln(os.Stderr, "lab: stopped by", received, "with error", l.Stop())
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
