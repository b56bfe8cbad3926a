package errors_test

import (
	stderrors "errors"
	"io"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/core"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/errors"
)

func TestDefect07ClassesSurviveWrapping(t *testing.T) {
	pods := schema.GroupResource{Resource: "pods"}
	classes := []struct {
		ours, servers, class error
		is, apiIs            func(error) bool
		text                 string
	}{
		{
			errors.NewExistErr(&core.Metadata{Namespace: "ns", Name: "a"}),
			apierrors.NewAlreadyExists(pods, "a"),
			errors.ErrExist,
			errors.IsExist,
			apierrors.IsAlreadyExists,
			"ns.a exists",
		},
		{errors.NewNotExistErr("", "a", io.EOF), apierrors.NewNotFound(pods, "a"), errors.ErrNotExist,
			errors.IsNotExist, apierrors.IsNotFound, "a does not exist: EOF"},
		{
			errors.NewResourceVersionErr("ns", "a", "1", "2"),
			apierrors.NewConflict(pods, "a", io.EOF),
			errors.ErrResourceVersion,
			errors.IsResourceVersion,
			apierrors.IsConflict,
			"invalid resource version ns.a given 1, expected 2",
		},
	}
	wrap := func(err error) error { return stderrors.Join(io.EOF, errors.Wrapf(err, "step %d", 1)) }
	for i, c := range classes {
		if c.ours.Error() != c.text {
			t.Errorf("got %q, want %q", c.ours, c.text)
		}
		for j, test := range classes {
			got := [...]bool{
				test.is(wrap(c.ours)),
				test.is(wrap(c.servers)),
				test.apiIs(wrap(c.ours)),
				stderrors.Is(wrap(c.ours), test.class),
			}
			if want := i == j; got != [...]bool{want, want, want, want} {
				t.Errorf("%v as %v: %v", c.ours, test.class, got)
			}
		}
	}
	if err := errors.Wrapf(nil, "nothing"); err != nil {
		t.Errorf("wrapping nil gave %v", err)
	}
}

func TestRetryOnConflictStopsAtAnotherError(t *testing.T) {
	results := []error{errors.Errorf("wrapped: %w", errors.NewResourceVersionErr("ns", "a", "1", "2")), io.EOF, nil}
	err := errors.RetryOnConflict(wait.Backoff{Steps: 5}, func() (err error) {
		err, results = results[0], results[1:]
		return err
	})
	if !stderrors.Is(err, io.EOF) {
		t.Errorf("got %v", err)
	}
}
