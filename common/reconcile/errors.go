// Package reconcile holds the steps that every reconciler repeats: error classes, finalizers, pausing and the status write.
package reconcile

import (
	"errors"
	"fmt"
	"time"
)

// Class says what a failed pass calls for.
type Class int

const (
	// ClassTransient is retried with back-off and jitter. An error with no class is transient.
	ClassTransient Class = iota
	// ClassWait is retried after the delay that the error gives.
	ClassWait
	// ClassNeedsUser is looked at again on the next event, or after a minute, because the remedy may lie outside the cluster.
	ClassNeedsUser
)

const (
	// ReasonFailed is the reason of an error that gives none.
	ReasonFailed = "Failed"
	// ReasonInvalidSpec is that of InvalidSpec.
	ReasonInvalidSpec = "InvalidSpec"
)

// Error is an error with a class, and a reason for the condition that reports it.
type Error struct {
	Class  Class
	Reason string
	// After is the delay of ClassWait.
	After time.Duration
	Err   error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// NeedsUser reports a fault that no retry mends. The message, formatted as by fmt.Errorf, should say what to do.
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

// Transient reports a fault that may pass by itself. It differs from a plain error only in having a reason.
func Transient(reason, format string, args ...any) error {
	return &Error{Class: ClassTransient, Reason: reason, Err: fmt.Errorf(format, args...)}
}

// Classify returns the class, reason and delay of the first classified error in err's tree, with err's whole message.
// It returns the zero Error, but for the reason, for nil.
func Classify(err error) Error {
	if classified, ok := errors.AsType[*Error](err); ok {
		return Error{Class: classified.Class, Reason: classified.Reason, After: classified.After, Err: err}
	}
	return Error{Class: ClassTransient, Reason: ReasonFailed, Err: err}
}
