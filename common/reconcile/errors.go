// Package reconcile holds the error classes, and the helpers that patch objects, finalizers and statuses.
package reconcile

import (
	"errors"
	"fmt"
	"time"
)

// Class says how a failed reconcile is retried.
type Class int

const (
	// ClassTransient is retried with back-off and jitter. An error with no class is transient.
	ClassTransient Class = iota
	// ClassWait is retried after the delay that the error gives.
	ClassWait
	// ClassNeedsUser is retried on the next event, and after a minute because the fix may lie outside the cluster.
	ClassNeedsUser
)

const (
	// ReasonFailed is the reason of an error that gives none.
	ReasonFailed = "Failed"
	// ReasonInvalidSpec is the reason of InvalidSpec.
	ReasonInvalidSpec = "InvalidSpec"
)

// Error is an error with a class, and a reason for the condition that reports it.
type Error struct {
	Class  Class
	Reason string
	// After is the delay before the retry. It is 0 if the class decides.
	After time.Duration
	Err   error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// NeedsUser reports a problem that no retry fixes. The message, formatted as by fmt.Errorf, should say what to do.
func NeedsUser(reason, format string, args ...any) error {
	return &Error{Class: ClassNeedsUser, Reason: reason, Err: fmt.Errorf(format, args...)}
}

// InvalidSpec is NeedsUser for a spec that its schema allows but that cannot work.
func InvalidSpec(format string, args ...any) error {
	return NeedsUser(ReasonInvalidSpec, format, args...)
}

// Wait reports that nothing is wrong, and that there is nothing to do for a while.
func Wait(after time.Duration, reason, format string, args ...any) error {
	return &Error{Class: ClassWait, Reason: reason, After: after, Err: fmt.Errorf(format, args...)}
}

// Transient reports a failure that may clear by itself. It differs from a plain error only in having a reason.
func Transient(reason, format string, args ...any) error {
	return &Error{Class: ClassTransient, Reason: reason, Err: fmt.Errorf(format, args...)}
}

// RetryAfter gives an error a delay of its own, such as a Retry-After. The class and the reason stay.
// It returns nil for nil.
func RetryAfter(delay time.Duration, err error) error {
	if err == nil {
		return nil
	}
	classified := Classify(err)
	classified.After = delay
	return &classified
}

// Classify returns the class, reason and delay of the first classified error in err's tree, with err's whole message.
// Any other error, and nil, is transient with ReasonFailed.
func Classify(err error) Error {
	if classified, ok := errors.AsType[*Error](err); ok {
		return Error{Class: classified.Class, Reason: classified.Reason, After: classified.After, Err: err}
	}
	return Error{Class: ClassTransient, Reason: ReasonFailed, Err: err}
}
