package kubernetes

import (
	"context"
	"hash"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/external"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/factory"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/kind"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/resources"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/typed"
)

// Job has the fields of a batchv1.Job.
type Job struct{ external.Job }

func init() {
	kind.Register[Job, batchv1.Job](batchv1.SchemeGroupVersion.WithResource("jobs"), kind.Namespaced)
}

type (
	// JobList is a list of Jobs.
	JobList = typed.List[*Job]
	// JobClient reads, writes and watches Jobs.
	JobClient = typed.Client[*Job]
	// JobWatcher watches Jobs.
	JobWatcher = typed.Watcher[*Job]
	// JobReconciler makes Jobs match a list.
	JobReconciler = typed.Reconciler[*Job]
	// TransitionJobFunc decides whether a Job that exists is written.
	TransitionJobFunc = typed.TransitionFunc[*Job]
)

// CloneableJob describes the type that Job embeds.
type CloneableJob interface {
	resources.Resource
	Clone() *external.Job
}

// JobGVK is solo-kit's name for the kind, not the API server's.
var JobGVK = soloKind("Job")

// NewJob returns a Job with only a name. The namespace "" becomes "default".
func NewJob(namespace, name string) *Job { return named(&Job{}, namespace, name) }

// NewJobHashableResource returns an empty Job.
func NewJobHashableResource() resources.HashableResource { return &Job{} }

// Clone returns a deep copy.
func (r *Job) Clone() resources.Resource { return &Job{*r.Job.Clone()} }

// GroupVersionKind returns JobGVK.
func (r *Job) GroupVersionKind() schema.GroupVersionKind { return JobGVK }

// Hash is typed.Hash.
func (r *Job) Hash(hasher hash.Hash64) (uint64, error) { return typed.Hash(r, hasher) }

// MustHash is Hash with a new hasher.
func (r *Job) MustHash() uint64 { return mustHash(r) }

// NewJobClient returns a client on the factory's back end.
func NewJobClient(ctx context.Context, rcFactory factory.ResourceClientFactory) (JobClient, error) {
	return NewJobClientWithToken(ctx, rcFactory, "")
}

// NewJobClientWithToken returns a client whose only credential is the token, unless that is "".
func NewJobClientWithToken(
	ctx context.Context, rcFactory factory.ResourceClientFactory, token string,
) (JobClient, error) {
	return newClient(ctx, rcFactory, &Job{}, token, NewJobClientWithBase)
}

// NewJobClientWithBase gives types to a base client.
func NewJobClientWithBase(rc clients.ResourceClient) JobClient {
	return typed.NewClientWithBase[*Job](rc)
}

// NewJobReconciler returns a reconciler. The status setter may be nil.
func NewJobReconciler(client JobClient, _ resources.StatusSetter) JobReconciler {
	return typed.NewReconciler(client)
}
