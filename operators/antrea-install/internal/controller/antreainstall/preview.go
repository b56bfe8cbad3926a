package antreainstall

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/common/preview"
	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/common/status"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/forecast"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/plan"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/platform"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
)

var installKind = v1.GroupVersion.WithKind("AntreaInstall").GroupKind()

// PlanCommand returns the options of the command plan. transport downloads manifests, and may be nil.
func PlanCommand(transport http.RoundTripper) preview.Options {
	return preview.Options{
		Help: "The AntreaInstall is the one in " + v1.DefaultNamespace + ", or in the namespace of --namespace.",
		Planner: func(ctx context.Context, cluster *preview.Cluster) (preview.Plan, error) {
			p, err := newPreviewer(ctx, cluster, transport)
			if err != nil {
				return preview.Plan{}, err
			}
			err = p.run(ctx)
			return p.plan, err
		},
	}
}

// previewer runs a Reconciler's observe once, with no manager, and gives the observation to package forecast.
type previewer struct {
	reconciler *Reconciler
	cluster    *preview.Cluster
	operands   *operandReader
	// name is that of the AntreaInstall, as the plan shows it.
	name string
	plan preview.Plan
}

func newPreviewer(ctx context.Context, cluster *preview.Cluster, transport http.RoundTripper) (*previewer, error) {
	adaptors, err := platform.Discover(cluster, cluster)
	if err != nil {
		return nil, err
	}
	key := client.ObjectKey{Namespace: cmp.Or(cluster.Namespace, v1.DefaultNamespace), Name: v1.InstallName}
	operands := &operandReader{Reader: cluster}
	return &previewer{
		cluster:  cluster,
		operands: operands,
		name:     apply.Key{GroupKind: installKind, Namespace: key.Namespace, Name: key.Name}.String(),
		// There is no NodeIP, because this machine is not one of the cluster's nodes.
		reconciler: &Reconciler{
			options:    Options{Key: key},
			cached:     cluster,
			live:       cluster,
			operands:   operands,
			agentInfos: cluster,
			applier:    render.NewManager(cluster),
			store:      stateStore{client: cluster},
			renderer:   plan.NewRenderer(),
			adaptors:   adaptors,
			downloader: downloadFunc(func(spec v1.Release) ([]byte, error) {
				return release.Download(ctx, transport, spec)
			}),
		},
	}, nil
}

func (p *previewer) run(ctx context.Context) error {
	install, err := p.findInstall(ctx)
	if err != nil || install == nil {
		return err
	}
	observed, err := p.reconciler.observe(ctx, install)
	if err != nil {
		return p.plan.Refuse(p.name, err)
	}
	if err := p.plan.Refuse(p.name, observed.specErr); err != nil {
		return err
	}
	observed.cluster.NodeMTU = plan.NodeMTUOf(observed.cluster.State, int(install.Status.PodMTU))
	revisions, err := p.reconciler.observeRevisions(ctx, observed.cluster.Workloads.Agents)
	if err != nil {
		return err
	}

	result, err := forecast.Run(forecast.Input{
		Install:   p.name,
		Planner:   p.reconciler.planner(observed.manifests),
		Cluster:   observed.cluster,
		Candidate: observed.candidate,
		Revisions: revisions,
		Read:      func(desired []*unstructured.Unstructured) (plan.Objects, error) { return p.read(ctx, desired) },
	})
	if err != nil {
		return err
	}
	if reconcile.Paused(install) {
		p.describePause(len(result.Actions) > 0)
	}
	p.plan.Actions = append(p.plan.Actions, result.Actions...)
	p.plan.Refusals = append(p.plan.Refusals, result.Refusals...)
	p.plan.Warnings = append(p.plan.Warnings, result.Warnings...)
	p.warnOfGaps(observed)
	return p.review(ctx, observed.adaptor, result)
}

// findInstall returns nil if there is nothing more to plan.
func (p *previewer) findInstall(ctx context.Context) (*v1.AntreaInstall, error) {
	key := p.reconciler.options.Key
	for _, given := range p.cluster.Given() {
		if given.GroupKind == installKind && (given.Namespace != key.Namespace || given.Name != key.Name) {
			p.plan.Refusals = append(p.plan.Refusals, preview.Refusal{
				Object: given.String(),
				Reason: ReasonIgnored,
				Message: fmt.Sprintf("only the AntreaInstall %s is acted on; "+
					"correct the name or namespace, or give the operator's namespace with --namespace", key),
			})
		}
	}
	if len(p.plan.Refusals) > 0 {
		return nil, nil
	}

	install := &v1.AntreaInstall{}
	err := p.cluster.Get(ctx, key, install)
	switch {
	case apierrors.IsNotFound(err) || meta.IsNoMatchError(err):
		return nil, fmt.Errorf("there is no AntreaInstall %s; give one with -f, or its namespace with --namespace", key)
	case err != nil:
		return nil, fmt.Errorf("reading the AntreaInstall %s: %w", key, err)
	case install.DeletionTimestamp != nil:
		p.warn("%s is being deleted, so the operator leaves Antrea as it is", p.name)
		return nil, nil
	default:
		return install, nil
	}
}

// read leaves out the Secrets that the user may not read. The planner then leaves those alone.
func (p *previewer) read(ctx context.Context, desired []*unstructured.Unstructured) (plan.Objects, error) {
	objects := plan.Objects{}
	for _, object := range desired {
		key := apply.KeyOf(object)
		live, err := p.reconciler.getLive(ctx, object)
		switch {
		case key.GroupKind == apply.Secret && apierrors.IsForbidden(err):
			p.operands.lacksSecrets = true
		case err != nil:
			return nil, fmt.Errorf("reading %s: %w", key, err)
		default:
			objects[key] = live
		}
	}
	return objects, nil
}

func (p *previewer) describePause(hasActions bool) {
	if !hasActions {
		p.warn("%s is paused", p.name)
		return
	}
	p.plan.Actions = append(p.plan.Actions, preview.Action{
		Verb:        preview.Wait,
		Object:      p.name,
		Description: "wait until you remove the annotation " + reconcile.PauseAnnotation,
	})
}

// warnOfGaps says where the operator may know more than the command does.
func (p *previewer) warnOfGaps(observed observation) {
	if p.operands.lacksSecrets {
		p.warn("you may not read Secrets, so the plan leaves out changes to those of Antrea's manifest")
	}
	if err := observed.cluster.Workloads.AgentInfosErr; err != nil {
		p.warn("the plan judges agents by their pods alone, because of an error in %v", err)
	}
	if observed.candidate != nil && observed.cluster.NeedsNodeMTU(*observed.candidate) {
		p.warn("only the operator knows the nodes' MTU, and may judge the change of defaultMTU differently; " +
			"set spec.linkMTU to be sure")
	}
	for _, given := range p.cluster.Given() {
		if observed.cluster.Labelled[given] != nil {
			p.warn("%s is the operator's, which would undo a change to it; change the AntreaInstall instead", given)
		}
	}
}

// review adds what the platform would report once the rollout has ended.
func (p *previewer) review(ctx context.Context, adaptor platform.Adaptor, result forecast.Result) error {
	if result.Final.State.Target == "" {
		return nil
	}
	review, err := adaptor.Review(ctx, platform.Observed{
		Desired: result.Final.Desired, Agents: result.Workloads.Agents, AgentPods: result.Workloads.AgentPods,
	})
	var conditions []metav1.Condition
	review.Mark(status.For(&v1.AntreaInstall{}, &conditions), nil, true)
	// The review looks for node-init in the cluster, but the rollout may be what installs it.
	isDaemonSet := func(object *unstructured.Unstructured) bool { return object.GroupVersionKind() == release.DaemonSet }
	if slices.ContainsFunc(result.Final.Desired.Others, isDaemonSet) {
		meta.RemoveStatusCondition(&conditions, platform.ConditionNodeInitMissing)
	}
	for _, condition := range conditions {
		if condition.Message != "" {
			p.warn("%s", condition.Message)
		}
	}
	return p.plan.Refuse(p.name, err)
}

func (p *previewer) warn(format string, args ...any) {
	p.plan.Warnings = append(p.plan.Warnings, fmt.Sprintf(format, args...))
}
