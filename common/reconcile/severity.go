package reconcile

import (
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// ErrRequeue ends a reconcile that found its own input out of date. Another follows shortly.
// The status stays as it is, and the error does not count as a failure.
var ErrRequeue = errors.New("the reconcile must start again")

// IsStale reports whether a write failed with Conflict or AlreadyExists, which usually means that the cache is behind.
// It is false for an error that has been given a class, because whoever did that knew the cause.
func IsStale(err error) bool {
	if _, classified := errors.AsType[*Error](err); classified {
		return false
	}
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)
}

// IsInconclusive reports whether an error is ErrRequeue or stale. Such an error says nothing about the object.
func IsInconclusive(err error) bool {
	return errors.Is(err, ErrRequeue) || IsStale(err)
}

// MostSevere returns the error that a status should show, or nil if all are nil. Among equals it returns the first.
//
// An error that needs the user outranks a transient one, which outranks a wait.
// An inconclusive error outranks them all, because the others may have come from outdated input.
func MostSevere(errs ...error) error {
	var worst error
	for _, err := range errs {
		if severity(err) > severity(worst) {
			worst = err
		}
	}
	return worst
}

func severity(err error) int {
	switch class := Classify(err).Class; {
	case err == nil:
		return 0
	case IsInconclusive(err):
		return 4
	case class == ClassNeedsUser:
		return 3
	case class == ClassTransient:
		return 2
	default:
		return 1
	}
}
