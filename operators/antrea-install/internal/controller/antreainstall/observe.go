package antreainstall

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/apply"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/plan"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/platform"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/rollout"
)

// observation is what a reconcile reads before it plans.
type observation struct {
	cluster plan.Cluster
	stored  storedState
	// manifests holds the stored manifests and the spec's.
	manifests plan.Manifests
	// adaptor is that of the spec's platform, or of the detected one if the cluster cannot be the spec's.
	adaptor platform.Adaptor
	// candidate is nil if the spec cannot be rendered or judged, and specErr then says why.
	candidate *plan.Candidate
	specErr   error
}

// observe fails only if the cluster cannot be read. A problem with the spec is part of the observation.
func (r *Reconciler) observe(ctx context.Context, install *v1.AntreaInstall) (observation, error) {
	stored, err := r.store.load(ctx, install)
	if err != nil {
		return observation{}, err
	}
	cluster, err := r.observeCluster(ctx, cmp.Or(stored.state.Namespace(), install.Spec.AntreaNamespace()), stored)
	if err != nil {
		return observation{}, err
	}

	adaptor, specErr := r.adaptors.For(install.Spec.AntreaPlatform)
	observed := observation{
		cluster:   cluster,
		stored:    stored,
		manifests: stored.manifests,
		adaptor:   cmp.Or(adaptor, r.adaptors.Detected()),
	}
	var revision rollout.Revision
	if specErr == nil {
		revision, observed.manifests, specErr = r.observeRevision(ctx, install.Spec, adaptor, stored.manifests)
	}
	if specErr == nil {
		observed.candidate, specErr = r.observeCandidate(ctx, install.Spec, revision, cluster, observed.manifests)
	}
	observed.specErr = specErr
	observed.cluster, err = r.observeDependencies(ctx, observed)
	return observed, err
}

func (r *Reconciler) observeCluster(ctx context.Context, namespace string, stored storedState) (plan.Cluster, error) {
	state, err := r.planner(stored.manifests).CorrectProfiles(stored.state)
	if err != nil {
		return plan.Cluster{}, err
	}
	labelled, err := listOperands(ctx, r.operands, namespace)
	if err != nil {
		return plan.Cluster{}, err
	}
	workloads, err := r.observeWorkloads(ctx, namespace, labelled)
	if err != nil {
		return plan.Cluster{}, err
	}
	nodeMTU := interfaceMTU(net.ParseIP(r.options.NodeIP))
	return plan.Cluster{
		State: state, Namespace: namespace, Labelled: labelled, Workloads: workloads, NodeMTU: nodeMTU,
	}, nil
}

// observeObjects reads objects from the API server, as plan.Planner.Actions expects them.
// It leaves out those that cannot be read, so that the others are still repaired.
func (r *Reconciler) observeObjects(ctx context.Context, desired []*unstructured.Unstructured) (plan.Objects, error) {
	objects := plan.Objects{}
	var errs []error
	for _, object := range desired {
		key := apply.KeyOf(object)
		live, err := r.getLive(ctx, object)
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", key, err))
			continue
		}
		objects[key] = live
	}
	return objects, errors.Join(errs...)
}

// getLive reads the object that a manifest names from the API server. It returns nil if there is none.
func (r *Reconciler) getLive(
	ctx context.Context, desired *unstructured.Unstructured,
) (*unstructured.Unstructured, error) {
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(desired.GroupVersionKind())
	if err := r.live.Get(ctx, client.ObjectKeyFromObject(desired), live); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return live, nil
}

func (r *Reconciler) listMetadata(
	ctx context.Context, kind schema.GroupVersionKind, options ...client.ListOption,
) ([]metav1.PartialObjectMetadata, error) {
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	if err := r.live.List(ctx, &list, options...); err != nil {
		return nil, fmt.Errorf("listing %ss: %w", kind.Kind, err)
	}
	return list.Items, nil
}

// interfaceMTU returns the MTU of the interface that has an address, or 0. The operator shares its node's network.
func interfaceMTU(ip net.IP) int {
	if ip == nil {
		return 0
	}
	// An interface that cannot be read counts as one without the address.
	interfaces, _ := net.Interfaces()
	for _, each := range interfaces {
		addresses, _ := each.Addrs()
		for _, address := range addresses {
			if network, ok := address.(*net.IPNet); ok && network.IP.Equal(ip) {
				return each.MTU
			}
		}
	}
	return 0
}
