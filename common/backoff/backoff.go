// Package backoff spaces out the attempts at a cloud call, however many events ask for a reconcile meanwhile.
package backoff

import (
	"maps"
	"math/rand/v2"
	"time"

	"github.com/microoperators/microoperators/common/reconcile"
)

// Policy is an exponential back-off.
type Policy struct {
	// Initial is the delay after the first attempt. It doubles with each further attempt, up to Max.
	Initial, Max time.Duration
	// NeedsUser, if set, is the delay after any attempt whose error needs the user.
	NeedsUser time.Duration
}

// Delay returns how long to wait after that many attempts in a row, the last of which ended with err.
//
// Jitter takes up to a quarter off, so that calls which failed together do not retry together.
// The delay is never shorter than the error's own, such as a Retry-After, even if that is more than Max.
func (p Policy) Delay(attempts int, err error) time.Duration {
	classified := reconcile.Classify(err)
	if classified.Class == reconcile.ClassNeedsUser && p.NeedsUser > 0 {
		return max(p.NeedsUser, classified.After)
	}
	delay := p.Initial
	for n := 1; n < attempts && delay < p.Max; n++ {
		delay *= 2
	}
	delay = min(delay, p.Max)
	delay -= rand.N(delay/4 + 1)
	return max(delay, classified.After)
}

// Attempts is the back-off of one call. The zero value allows an attempt now.
type Attempts struct {
	// Count is the number of attempts in a row.
	Count int
	// Err is the last attempt's error. It is nil if the call succeeded, which may still need to be repeated.
	Err error
	// RetryAt is the earliest time for the next attempt.
	RetryAt time.Time
}

// Record counts an attempt that has just ended, and returns the delay until the next.
func (a *Attempts) Record(policy Policy, err error) time.Duration {
	a.Count++
	delay := policy.Delay(a.Count, err)
	a.Err = err
	a.RetryAt = time.Now().Add(delay)
	return delay
}

// Blocked reports whether it is too early for the next attempt.
func (a Attempts) Blocked() bool { return time.Now().Before(a.RetryAt) }

// Keyed holds a back-off for each of several calls. The zero value is empty. It is not safe for concurrent use.
type Keyed[K comparable] struct {
	attempts map[K]Attempts
}

// Get returns the key's back-off, which is zero if the key has had no attempt.
func (k *Keyed[K]) Get(key K) Attempts { return k.attempts[key] }

// Record counts an attempt for the key, and returns the delay until the next.
func (k *Keyed[K]) Record(key K, policy Policy, err error) time.Duration {
	if k.attempts == nil {
		k.attempts = map[K]Attempts{}
	}
	attempts := k.attempts[key]
	delay := attempts.Record(policy, err)
	k.attempts[key] = attempts
	return delay
}

// Forget resets the key's back-off.
func (k *Keyed[K]) Forget(key K) { delete(k.attempts, key) }

// ForgetFunc resets each back-off for which forget returns true.
func (k *Keyed[K]) ForgetFunc(forget func(K, Attempts) bool) { maps.DeleteFunc(k.attempts, forget) }

// NextRetry returns when the first of the blocked keys may be tried again, or the zero time if none is blocked.
func (k *Keyed[K]) NextRetry() time.Time {
	var next time.Time
	for _, attempts := range k.attempts {
		if attempts.Blocked() && (next.IsZero() || attempts.RetryAt.Before(next)) {
			next = attempts.RetryAt
		}
	}
	return next
}
