package antreainstall

import (
	"context"
	"encoding/json"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
)

// This file holds what the command plan reads with, in place of the controller's caches and its background download.

// operandReader lists what the cache of addOperandCache holds.
type operandReader struct {
	client.Reader
	// lacksSecrets is true once the user has been refused a Secret. Many users who review a change may not read any.
	lacksSecrets bool
}

// List implements client.Reader.
func (r *operandReader) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	options = append(options, client.MatchingLabels{render.OwnerLabel: render.OwnerValue})
	if list.GetObjectKind().GroupVersionKind().Kind != "SecretList" {
		return r.Reader.List(ctx, list, options...)
	}
	err := r.Reader.List(ctx, list, append(options, client.InNamespace(release.DefaultNamespace))...)
	if apierrors.IsForbidden(err) {
		r.lacksSecrets = true
		return nil
	}
	return err
}

// downloadFunc downloads a manifest while its caller waits.
type downloadFunc func(v1.Release) ([]byte, error)

func (f downloadFunc) get(spec v1.Release) ([]byte, error) { return f(spec) }

// observeRevisions returns the pod templates that a DaemonSet has had, by their hashes.
func (r *Reconciler) observeRevisions(
	ctx context.Context, set *appsv1.DaemonSet,
) (map[string]corev1.PodTemplateSpec, error) {
	var revisions appsv1.ControllerRevisionList
	if err := r.live.List(ctx, &revisions, client.InNamespace(set.Namespace), antreaLabels); err != nil {
		return nil, fmt.Errorf("listing the revisions of DaemonSet %s: %w", set.Name, err)
	}
	templates := map[string]corev1.PodTemplateSpec{}
	for _, revision := range revisions.Items {
		if !metav1.IsControlledBy(&revision, set) {
			continue
		}
		// The data is a patch that replaces the DaemonSet's whole template.
		var patch appsv1.DaemonSet
		if err := json.Unmarshal(revision.Data.Raw, &patch); err != nil {
			return nil, fmt.Errorf("reading the ControllerRevision %s: %w", revision.Name, err)
		}
		templates[revision.Labels[appsv1.ControllerRevisionHashLabelKey]] = patch.Spec.Template
	}
	return templates, nil
}
