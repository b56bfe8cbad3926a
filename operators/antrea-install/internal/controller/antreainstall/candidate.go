package antreainstall

import (
	"context"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/common/reconcile"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/plan"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/platform"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/rollout"
)

// This file is the part of observe that depends on the spec.

// observeRevision reads the platform and the manifest of a spec.
// It returns the stored manifests, with the spec's added if there is no error.
func (r *Reconciler) observeRevision(
	ctx context.Context, spec v1.AntreaInstallSpec, adaptor platform.Adaptor, stored plan.Manifests,
) (rollout.Revision, plan.Manifests, error) {
	if spec.Release == nil {
		return rollout.Revision{}, stored, release.ErrNeeded
	}
	settings, err := adaptor.Platform(ctx)
	if err != nil {
		return rollout.Revision{}, stored, err
	}
	manifests, digest := stored, strings.ToLower(spec.Release.SHA256)
	if stored[digest] == nil {
		content, err := r.readManifest(ctx, *spec.Release)
		if err != nil {
			return rollout.Revision{}, stored, err
		}
		manifests, digest = stored.With(content)
	}
	return rollout.NewRevision(spec, settings, digest), manifests, nil
}

func (r *Reconciler) readManifest(ctx context.Context, spec v1.Release) ([]byte, error) {
	if spec.ConfigMap == nil {
		return r.downloader.get(spec)
	}
	var configMap corev1.ConfigMap
	key := client.ObjectKey{Namespace: r.options.Key.Namespace, Name: spec.ConfigMap.Name}
	err := r.cached.Get(ctx, key, &configMap)
	if apierrors.IsNotFound(err) {
		return nil, reconcile.NeedsUser(release.ReasonUnavailable,
			"there is no ConfigMap %s in %s; antrea-install render -o configmap prints one", key.Name, key.Namespace)
	}
	if err != nil {
		return nil, err
	}
	return release.FromConfigMap(spec, &configMap)
}

// observeCandidate renders a revision, and reads what the planner needs to judge it.
func (r *Reconciler) observeCandidate(
	ctx context.Context, spec v1.AntreaInstallSpec, revision rollout.Revision,
	cluster plan.Cluster, manifests plan.Manifests,
) (*plan.Candidate, error) {
	var candidate plan.Candidate
	var err error
	if known, isKnown := cluster.State.FindRevision(revision); isKnown {
		candidate.Revision = known
		candidate.Install, err = r.renderer.Render(known, manifests)
	} else {
		candidate, err = r.observeNewRevision(ctx, revision, cluster, manifests)
	}
	if err != nil {
		return nil, err
	}
	candidate.Spec = spec

	if cluster.State.Target == "" {
		candidate.HelmErr = r.findHelmRelease(ctx, candidate.Existing...)
	} else if agents := cluster.Labelled[release.AgentKey(cluster.Namespace)]; agents != nil {
		candidate.HelmErr = r.findHelmRelease(ctx, agents)
	}
	return &candidate, nil
}

func (r *Reconciler) observeNewRevision(
	ctx context.Context, revision rollout.Revision, cluster plan.Cluster, manifests plan.Manifests,
) (plan.Candidate, error) {
	if err := render.CheckText(revision.Spec); err != nil {
		return plan.Candidate{}, err
	}
	isFirst := cluster.State.Target == ""
	if err := r.checkNamespace(ctx, revision.Spec.AntreaNamespace(), cluster); err != nil {
		return plan.Candidate{}, err
	}

	candidate := plan.Candidate{IsNew: true, Revision: revision}
	var err error
	if cluster.IsTakeover() {
		candidate.RunningFiles, err = r.readRunningFiles(ctx, cluster.Workloads.Agents)
		if err != nil {
			return plan.Candidate{}, err
		}
	}
	candidate.Revision.Platform = cluster.PlatformFor(revision, candidate.RunningFiles)
	candidate.Revision.KeptMTU = cluster.FixedMTU(candidate.RunningFiles)
	candidate.Install, err = r.renderer.Render(candidate.Revision, manifests)
	if err != nil {
		return plan.Candidate{}, err
	}

	candidate.Placement, err = r.observePlacement(ctx, cluster.Workloads, candidate.Install)
	if err != nil {
		return plan.Candidate{}, err
	}

	wanted := candidate.Install.CRDs()
	if isFirst {
		all, err := candidate.Install.FinalPhase(v1.Rollout{}).Compose()
		if err != nil {
			return plan.Candidate{}, err
		}
		all.Copies = nil
		wanted = all.InOrder()
	}
	candidate.Existing, err = r.findExisting(ctx, wanted, cluster.Labelled)
	return candidate, err
}

// readRunningFiles returns the config that the agents and the controller mount.
func (r *Reconciler) readRunningFiles(ctx context.Context, agents *appsv1.DaemonSet) (map[string]string, error) {
	name := render.ConfigNameOf(agents)
	mounted, err := r.readConfig(ctx, agents.Namespace, name)
	if err != nil || !render.IsCopy(name) {
		return mounted, err
	}
	shared, err := r.readConfig(ctx, agents.Namespace, release.ConfigName)
	if err != nil {
		return nil, err
	}
	return render.RunningFiles(mounted, shared), nil
}

func (r *Reconciler) readConfig(ctx context.Context, namespace, name string) (map[string]string, error) {
	var configMap corev1.ConfigMap
	if err := r.live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &configMap); err != nil {
		return nil, fmt.Errorf(
			"reading the running install's config, without which no change is known to be safe: %w", err)
	}
	return configMap.Data, nil
}

// findExisting returns the wanted objects that are in the cluster. It asks the API server for those with no label.
func (r *Reconciler) findExisting(
	ctx context.Context, wanted []*unstructured.Unstructured, labelled plan.Objects,
) ([]*unstructured.Unstructured, error) {
	var existing []*unstructured.Unstructured
	for _, desired := range wanted {
		live := labelled[apply.KeyOf(desired)]
		if live == nil {
			var err error
			live, err = r.getLive(ctx, desired)
			if err != nil {
				return nil, err
			}
		}
		if live != nil {
			existing = append(existing, live)
		}
	}
	return existing, nil
}
