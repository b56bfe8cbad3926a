package azure

import (
	"crypto/rand"
	"crypto/rsa"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
)

// The SDK has a pointer for every field. These helpers convert to and from plain values.

// deref returns what p points at, or the zero value.
func deref[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}

func derefString[T ~string](p *T) string { return string(deref(p)) }

// nilIfZero returns nil for the zero value, which leaves the field out.
func nilIfZero[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}

// ensure returns *p, and allocates it first if it is nil.
func ensure[T any](p **T) *T {
	if *p == nil {
		*p = new(T)
	}
	return *p
}

func values[T any](pointers []*T) (list []T) {
	for _, p := range pointers {
		list = append(list, deref(p))
	}
	return list
}

// pointers never returns nil, because an empty list clears a field and an absent one keeps it.
func pointers[T any](list []T) []*T {
	result := make([]*T, len(list))
	for i := range list {
		result[i] = &list[i]
	}
	return result
}

func plainMap(wire map[string]*string) map[string]string {
	plain := make(map[string]string, len(wire))
	for key, value := range wire {
		plain[key] = deref(value)
	}
	return plain
}

func wireMap(plain map[string]string) map[string]*string {
	wire := make(map[string]*string, len(plain))
	for key, value := range plain {
		wire[key] = &value
	}
	return wire
}

func state(p *string) model.State { return model.State(deref(p)) }

// keyOrRandom returns the SSH key, or for "" a new one whose private half is discarded. Azure requires a key when there
// is no password.
func keyOrRandom(key string) (string, error) {
	if key != "" {
		return key, nil
	}
	private, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return "", err
	}
	public, err := ssh.NewPublicKey(&private.PublicKey)
	if err != nil {
		return "", err
	}
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(public))), nil
}
