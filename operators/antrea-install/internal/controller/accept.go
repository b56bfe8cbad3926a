package controller

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/rollout"
)

// ReasonKeyNeeded is that of IPsec with no key of the user's own.
const ReasonKeyNeeded = "PreSharedKeyNeeded"

// accept makes the spec the target, or says why not. It writes nothing.
func (p *pass) accept(ctx context.Context) (err error) {
	spec := p.object.Spec
	if p.adaptor, err = p.adaptorFor(spec.AntreaPlatform); err != nil {
		return err
	}
	if spec.Release == nil {
		return release.ErrNeeded
	}
	platform, err := p.adaptor.Platform(ctx)
	if err != nil {
		return err
	}
	manifest, err := p.findManifest(ctx)
	if err != nil {
		return err
	}
	if revision := rollout.NewRevision(spec, platform, manifest); revision.ID() != p.state.Target {
		if err := p.admit(ctx, revision); err != nil {
			return err
		}
	}
	p.state.Limits, p.state.Choices = spec.Rollout, rollout.Choices{LinkMTU: spec.LinkMTU, PruneCRDs: spec.PruneCRDs, Overrides: spec.Overrides}
	return nil
}

// findManifest puts the spec's manifest in the store, and returns its digest.
func (p *pass) findManifest(ctx context.Context) (digest string, err error) {
	spec := *p.object.Spec.Release
	if digest = strings.ToLower(spec.SHA256); p.store.hasManifest(digest) {
		return digest, nil
	}
	var content []byte
	if spec.ConfigMap == nil {
		content, err = p.downloads.get(spec)
	} else {
		var source corev1.ConfigMap
		if err = p.client.Get(ctx, client.ObjectKey{Namespace: p.Namespace, Name: spec.ConfigMap.Name}, &source); apierrors.IsNotFound(err) {
			err = reconcile.NeedsUser(release.ReasonUnavailable, "there is no ConfigMap %s in %s; antrea-install render -o configmap prints one", spec.ConfigMap.Name, p.Namespace)
		} else if err == nil {
			content, err = release.FromConfigMap(spec, &source)
		}
	}
	if err != nil {
		return "", err
	}
	return p.store.addManifest(content), nil
}

func (p *pass) admit(ctx context.Context, revision rollout.Revision) error {
	install, err := p.store.render(revision)
	if err != nil {
		return err
	}
	next := *p.state
	if revision.ID() != next.Settled {
		if err := p.check(ctx, &next, install); err != nil {
			return err
		}
	}
	next.Aim(revision, install.Profile())
	*p.state = next
	return nil
}

func (p *pass) check(ctx context.Context, next *rollout.State, install *render.Install) (err error) {
	if err := install.Validate(p.object.Spec.Overrides); err != nil {
		return err
	}
	if install.NeedsPreSharedKey() {
		if err := p.checkKey(ctx); err != nil {
			return err
		}
	}
	if next.Target == "" && p.agents.UID != "" {
		if err := p.adopt(ctx, next, install); err != nil {
			return err
		}
	}
	change := rollout.Change{To: install.Profile(), Overrides: p.object.Spec.Overrides, Link: p.link(p.object.Spec.LinkMTU, install.Platform), Serving: p.agents.Status.NumberReady > 0}
	if change.Stale, err = p.staleVersions(ctx, install); err != nil {
		return err
	}
	overridden, err := next.Admit(change)
	if err != nil {
		return err
	}
	for _, text := range overridden {
		warning, _, _ := strings.Cut(text, ";")
		p.recorder.Eventf(p.object, nil, corev1.EventTypeWarning, "Overridden", "Accept", "%.1000s", warning)
	}
	return nil
}

func (p *pass) adopt(ctx context.Context, next *rollout.State, install *render.Install) error {
	var files corev1.ConfigMap
	if err := p.live.Get(ctx, client.ObjectKey{Namespace: release.Namespace, Name: render.ConfigNameOf(&p.agents)}, &files); err != nil {
		return fmt.Errorf("reading the running install's config, without which no change is known to be safe: %w", err)
	}
	found, profile, err := install.Adopt(&p.agents, &p.controller, files.Data)
	if err != nil {
		return reconcile.NeedsUser(render.ReasonInvalidConfig, "%w", err)
	}
	next.Adopt(found, profile, install.VersionOf(p.controller.Annotations, p.controller.Spec.Template))
	return nil
}

func (p *pass) checkKey(ctx context.Context) error {
	var secret corev1.Secret
	if err := p.live.Get(ctx, client.ObjectKey{Namespace: release.Namespace, Name: release.IPsecName}, &secret); client.IgnoreNotFound(err) != nil {
		return err
	}
	if key := string(secret.Data["psk"]); key == "" || key == "changeme" {
		return reconcile.NeedsUser(ReasonKeyNeeded, "IPsec needs a key of your own as psk in the Secret %s/%s; the manifest's is never applied", release.Namespace, release.IPsecName)
	}
	return nil
}

func (p *pass) staleVersions(ctx context.Context, install *render.Install) (all []string, err error) {
	for _, desired := range install.Others() {
		if apply.KeyOf(desired).GroupKind != apply.CRD {
			continue
		}
		live, err := p.find(ctx, desired)
		if err != nil {
			return nil, err
		} else if live == nil {
			continue
		}
		if stale, _ := rollout.StaleVersions(desired, live); len(stale) > 0 {
			all = append(all, desired.GetName()+" "+strings.Join(stale, " and "))
		}
	}
	return all, nil
}
