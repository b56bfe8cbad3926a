package kube

import (
	"context"
	stderrors "errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/errors"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/kind"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/ownership"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/store"
)

func (b *backend) Write(ctx context.Context, o metav1.Object, mode store.Mode) (stored metav1.Object, err error) {
	key, version := store.KeyOf(o), o.GetResourceVersion()
	switch mode {
	case store.Create:
		stored, err = b.create(ctx, o)
	case store.Replace:
		stored, err = b.replace(ctx, o)
	default:
		stored, err = b.apply(ctx, o)
	}
	switch {
	case stderrors.Is(err, errors.ErrResourceVersion), stderrors.Is(err, errors.ErrNotExist):
		return nil, err
	case apierrors.IsNotFound(err) && mode != store.Create && version != "":
		return nil, errors.NewNotExistErr(key.Namespace, key.Name, err)
	case apierrors.IsAlreadyExists(err) && mode == store.Create:
		return nil, errors.NewExistErr(kind.GetMetadata(o))
	case apierrors.IsAlreadyExists(err), apierrors.IsConflict(err):
		return nil, conflictError(key, version, err)
	case err != nil:
		return nil, fmt.Errorf("writing %s: %w", key, err)
	}
	b.cluster.expect(b.kind, stored, false)
	return stored, nil
}

// conflictError is the error for a change that came between the read and the write.
func conflictError(key store.Key, given string, cause error) error {
	return fmt.Errorf("%w: %s", errors.NewResourceVersionErr(key.Namespace, key.Name, given, "a later one"), cause.Error())
}

// Delete removes the object that it has read, and no successor. Background propagation takes a Job's Pods with it.
func (b *backend) Delete(ctx context.Context, key store.Key, opts clients.DeleteOpts) error {
	live, err := b.Get(ctx, key)
	if err != nil {
		return err
	}
	if opts.OnlyIfWritten {
		written, err := ownership.WrittenBy(live, b.cluster.program)
		if err != nil {
			return err
		}
		if !written {
			return fmt.Errorf("deleting %s: %w", key, errors.ErrNotWritten)
		}
	}
	preconditions := opts.Preconditions
	if preconditions.UID == nil {
		preconditions.UID = new(live.GetUID())
	}
	options := &metav1.DeleteOptions{
		Preconditions: &preconditions, PropagationPolicy: new(metav1.DeletePropagationBackground),
	}
	err = b.at(key, b.client.Delete()).Body(options).Do(ctx).Error()
	switch {
	case apierrors.IsNotFound(err):
		return key.NotExist()
	case apierrors.IsConflict(err):
		return conflictError(key, live.GetResourceVersion(), err)
	case err != nil:
		return fmt.Errorf("deleting %s: %w", key, err)
	}
	b.cluster.expect(b.kind, live, true)
	return nil
}
