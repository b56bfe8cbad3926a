package model

import (
	"context"
	"errors"
	"time"
)

// Operation is a write that Azure has accepted.
type Operation interface {
	// RetryAfter is the delay that Azure last asked for before the next poll, or 0.
	RetryAfter() time.Duration
	// Poll asks once. If done is true, err is why the operation failed. Otherwise it is why the poll failed.
	Poll(context.Context) (done bool, err error)
}

// Principal is what signs in to Azure.
type Principal struct {
	// Environment is the name of one of Azure's clouds.
	Environment        string
	TenantID, ClientID string
	// Secret is a service principal's password.
	Secret string
	// MayCopySecret says that the namespace which asked for the principal may hold a copy of its secret.
	MayCopySecret bool
	// Managed says that it is a managed identity of the operator's node. With neither this nor a secret, it is a
	// workload identity.
	Managed bool
}

// Errors that callers test for with errors.Is. Each is wrapped in a longer message.
var (
	// ErrThrottled marks a call that was not carried out, because of a rate limit.
	ErrThrottled = errors.New("too many calls to Azure")
	// ErrInUse marks a deletion that Azure refused, because another resource depends on this one.
	ErrInUse = errors.New("in use")
)
