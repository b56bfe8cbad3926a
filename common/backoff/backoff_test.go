package backoff_test

import (
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/common/backoff"
	"github.com/microoperators/microoperators/common/reconcile"
)

var (
	policy    = backoff.Policy{Initial: 4 * time.Second, Max: time.Minute, NeedsUser: 5 * time.Minute}
	errFailed = errors.New("failed")
)

func TestDelay(t *testing.T) {
	for name, test := range map[string]struct {
		attempts    int
		err         error
		least, most time.Duration
	}{
		"first":             {1, errFailed, 3 * time.Second, 4 * time.Second},
		"third":             {3, errFailed, 12 * time.Second, 16 * time.Second},
		"no overflow":       {1000, errFailed, 45 * time.Second, time.Minute},
		"needs the user":    {1, reconcile.NeedsUser("Denied", "denied"), 5 * time.Minute, 5 * time.Minute},
		"long Retry-After":  {1, reconcile.RetryAfter(time.Hour, errFailed), time.Hour, time.Hour},
		"short Retry-After": {3, reconcile.RetryAfter(time.Second, errFailed), 12 * time.Second, 16 * time.Second},
	} {
		for range 100 {
			if delay := policy.Delay(test.attempts, test.err); delay < test.least || delay > test.most {
				t.Fatalf("%s: the delay is %v, want %v to %v", name, delay, test.least, test.most)
			}
		}
	}
}

func TestKeysBackOffSeparately(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		var calls backoff.Keyed[string]
		g.Expect(calls.NextRetry()).To(BeZero())

		calls.Record("create", policy, errFailed)
		long := calls.Record("create", policy, errFailed)
		short := calls.Record("delete", policy, nil)
		g.Expect(calls.Get("create")).To(And(HaveField("Count", 2), HaveField("Err", errFailed)))
		g.Expect(time.Until(calls.NextRetry())).To(Equal(short))

		time.Sleep(short)
		g.Expect(calls.Get("delete").Blocked()).To(BeFalse())
		g.Expect(calls.Get("create").Blocked()).To(BeTrue())
		g.Expect(time.Until(calls.NextRetry())).To(Equal(long - short))

		calls.Forget("create")
		g.Expect(calls.Get("create")).To(BeZero())
	})
}

func ExampleKeyed() {
	var calls backoff.Keyed[string]
	throttled := reconcile.RetryAfter(30*time.Second, errors.New("too many requests"))
	fmt.Println(calls.Record("resize", backoff.Policy{Initial: time.Second, Max: time.Minute}, throttled))
	fmt.Println(calls.Get("resize").Blocked(), calls.Get("retag").Blocked())
	// Output:
	// 30s
	// true false
}
