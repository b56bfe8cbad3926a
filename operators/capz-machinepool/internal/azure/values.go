package azure

import (
	"crypto/rand"
	"crypto/rsa"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
)

// The SDK has a pointer for every field.

// of returns what p points at, or the zero value.
func of[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}

func text[T ~string](p *T) string { return string(of(p)) }

// given returns nil for the zero value, which leaves the field out.
func given[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}

// ensured returns *p, after making it if it is nil.
func ensured[T any](p **T) *T {
	if *p == nil {
		*p = new(T)
	}
	return *p
}

func values[T any](pointers []*T) (list []T) {
	for _, p := range pointers {
		list = append(list, of(p))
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
		plain[key] = of(value)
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

func state(p *string) model.State { return model.State(of(p)) }

// keyOrLock returns the key, or for "" one whose private half nobody has. Azure wants a key where there is no password.
func keyOrLock(key string) (string, error) {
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
