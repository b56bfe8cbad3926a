package faults

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/microoperators/microoperators/e2e/lab"
)

// footprint is what a process holds on to between lifecycles.
type footprint struct{ heap, goroutines float64 }

// BenchmarkSoak creates, changes, scales and deletes objects of ever new names for ten minutes, or for $SOAK.
// It compares the last fifth of the lifecycles with the second, by when the caches and pools have filled.
func BenchmarkSoak(b *testing.B, s Subject) {
	must := func(err error) {
		if b.Helper(); err != nil {
			b.Fatal(err)
		}
	}
	length, err := time.ParseDuration(cmp.Or(os.Getenv("SOAK"), "10m"))
	address, addressErr := lab.FreeAddress()
	must(errors.Join(err, addressErr))
	s.Args = append(s.Args, "--metrics-bind-address="+address)
	r, err := newRig(b.Context(), s)
	must(err)
	var samples []footprint
	for began := time.Now(); time.Since(began) < length; {
		for _, step := range steps {
			r.begin("", nil)
			must(only(r.goTo(step.to)))
		}
		sample, err := scrape(b.Context(), address)
		must(errors.Join(err, s.Rename(b.Context())))
		samples = append(samples, sample)
	}
	must(r.checkLogs())
	fifth := len(samples) / 5
	if fifth == 0 {
		b.Fatalf("%d lifecycles are too few to compare", len(samples))
	}
	var course []string
	for tenth := range slices.Chunk(samples, (len(samples)+9)/10) {
		course = append(course, fmt.Sprintf("%.1f", median(tenth).heap/(1<<20)))
	}
	b.Log("MiB of heap, by tenths of the run:", strings.Join(course, ", "))
	early, late := median(samples[fifth:2*fifth]), median(samples[len(samples)-fifth:])
	b.ReportMetric(float64(len(samples)), "lifecycles")
	b.ReportMetric(early.heap/(1<<20), "early-heap-MiB")
	b.ReportMetric(early.goroutines, "early-goroutines")
	lab.Report(b, late.heap/(1<<20), 1.1*early.heap/(1<<20)+1, "late-heap-MiB")
	lab.Report(b, late.goroutines, early.goroutines+5, "late-goroutines")
}

func median(samples []footprint) footprint {
	of := func(figure func(footprint) float64) float64 {
		return figure(slices.SortedFunc(slices.Values(samples), func(a, b footprint) int { return cmp.Compare(figure(a), figure(b)) })[len(samples)/2])
	}
	return footprint{of(func(f footprint) float64 { return f.heap }), of(func(f footprint) float64 { return f.goroutines })}
}

func scrape(ctx context.Context, address string) (f footprint, err error) {
	metrics, err := lab.Scrape(ctx, address)
	for name, figure := range map[string]*float64{"go_gc_heap_live_bytes": &f.heap, "go_goroutines": &f.goroutines} {
		_, rest, _ := strings.Cut(metrics, "\n"+name+" ")
		if _, scanErr := fmt.Sscan(rest, figure); scanErr != nil {
			err = errors.Join(err, fmt.Errorf("reading the metric %s: %w", name, scanErr))
		}
	}
	return f, err
}
