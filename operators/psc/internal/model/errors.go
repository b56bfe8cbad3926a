package model

import "errors"

var (
	// ErrAgain asks for another pass in a moment. It is not worth a word in a log or a status.
	ErrAgain = errors.New("look again shortly")
	// ErrRaced marks a write that was refused as if the resource had changed since it was read.
	ErrRaced = errors.New("the cloud refused the write")
)

// ReadError is a failure to learn a resource's state, which says nothing about that state.
type ReadError struct{ Err error }

func (e ReadError) Error() string { return e.Err.Error() }
func (e ReadError) Unwrap() error { return e.Err }

// ForbiddenError is a refusal for lack of an IAM right, and not of credentials or quota.
type ForbiddenError struct{ Err error }

func (e ForbiddenError) Error() string { return e.Err.Error() }
func (e ForbiddenError) Unwrap() error { return e.Err }
