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

// footprint is the live heap, in bytes, and the number of goroutines of a process between two lifecycles.
type footprint struct{ heap, goroutines float64 }

// BenchmarkSoak creates, changes, scales and deletes objects under new names for ten minutes, or for $SOAK.
// It compares the last fifth of the lifecycles with the second, by when the caches and pools have filled.
func BenchmarkSoak(b *testing.B, s Subject) {
	must := func(err error) {
		b.Helper()
		if err != nil {
			b.Fatal(err)
		}
	}
	length, err := time.ParseDuration(cmp.Or(os.Getenv("SOAK"), "10m"))
	must(err)
	address, err := lab.FreeAddress()
	must(err)
	s.Args = append(s.Args, "--metrics-bind-address="+address)
	h, err := newHarness(b.Context(), s)
	must(err)
	var samples []footprint
	for began := time.Now(); time.Since(began) < length; {
		for _, step := range steps {
			h.begin("", nil)
			_, err := h.goTo(step.to)
			must(err)
		}
		sample, err := scrape(b.Context(), address)
		must(err)
		must(s.Rename(b.Context()))
		samples = append(samples, sample)
	}
	must(h.checkLogs())
	fifth := len(samples) / 5
	if fifth == 0 {
		b.Fatalf("%d lifecycles are too few to compare", len(samples))
	}
	var heapByTenth []string
	for tenth := range slices.Chunk(samples, (len(samples)+9)/10) {
		heapByTenth = append(heapByTenth, fmt.Sprintf("%.1f", median(tenth).heap/(1<<20)))
	}
	b.Log("MiB of heap, by tenths of the run:", strings.Join(heapByTenth, ", "))
	early := median(samples[fifth : 2*fifth])
	late := median(samples[len(samples)-fifth:])
	b.ReportMetric(float64(len(samples)), "lifecycles")
	b.ReportMetric(early.heap/(1<<20), "early-heap-MiB")
	b.ReportMetric(early.goroutines, "early-goroutines")
	lab.Report(b, late.heap/(1<<20), 1.1*early.heap/(1<<20)+1, "late-heap-MiB")
	lab.Report(b, late.goroutines, early.goroutines+5, "late-goroutines")
}

func median(samples []footprint) footprint {
	medianOf := func(figure func(footprint) float64) float64 {
		var values []float64
		for _, sample := range samples {
			values = append(values, figure(sample))
		}
		slices.Sort(values)
		return values[len(values)/2]
	}
	return footprint{
		heap:       medianOf(func(f footprint) float64 { return f.heap }),
		goroutines: medianOf(func(f footprint) float64 { return f.goroutines }),
	}
}

func scrape(ctx context.Context, address string) (f footprint, err error) {
	metrics, err := lab.Scrape(ctx, address)
	figures := map[string]*float64{"go_gc_heap_live_bytes": &f.heap, "go_goroutines": &f.goroutines}
	for name, figure := range figures {
		_, rest, _ := strings.Cut(metrics, "\n"+name+" ")
		if _, scanErr := fmt.Sscan(rest, figure); scanErr != nil {
			err = errors.Join(err, fmt.Errorf("reading the metric %s: %w", name, scanErr))
		}
	}
	return f, err
}
