package versus_test

import (
	"runtime"
	"slices"
	"testing"
	"time"
)

const rounds = 5

// side is one library's way to do the job.
type side struct {
	// repeat is how many calls make a round. It is higher for a quick side, so that its rounds are not lost in noise.
	repeat int
	// prepare, if set, runs before each call, and is not timed.
	prepare func()
	call    func()
}

func (s side) round() time.Duration {
	// Neither side pays for the other's garbage.
	runtime.GC()
	var total time.Duration
	for range s.repeat {
		if s.prepare != nil {
			s.prepare()
		}
		start := time.Now()
		s.call()
		total += time.Since(start)
	}
	return total / time.Duration(s.repeat)
}

// compare alternates the sides' rounds, and fails if the ratio of their medians is below the target.
func compare(b *testing.B, target float64, soloKit, ours side) {
	b.Helper()
	var theirTimes, ourTimes []time.Duration
	for range rounds {
		theirTimes, ourTimes = append(theirTimes, soloKit.round()), append(ourTimes, ours.round())
	}
	microseconds := func(times []time.Duration) float64 {
		slices.Sort(times)
		return times[rounds/2].Seconds() * 1e6
	}
	their, our := microseconds(theirTimes), microseconds(ourTimes)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(their, "µs-solo-kit")
	b.ReportMetric(our, "µs-ours")
	b.ReportMetric(their/our, "times-faster")
	if their/our < target {
		b.Errorf("%.1f times faster (%.1f µs against %.1f µs) misses the target of %g", their/our, our, their, target)
	}
}
