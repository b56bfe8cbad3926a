// Package antreainstall reconciles the one AntreaInstall. It makes the spec the target of a rollout if that is safe,
// takes the rollout's next step, repairs drift, and reports. Package plan makes the decisions.
//
// The rollout's state is in a ConfigMap that the AntreaInstall owns (see store.go). It is written before any of
// Antrea's objects. There is no finalizer, because Antrea must outlive its AntreaInstall.
package antreainstall

import (
	"cmp"
	"context"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/common/controller"
	"github.com/microoperators/microoperators/common/mapper"
	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/common/status"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/plan"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/platform"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
)

// +kubebuilder:rbac:groups=operator.antrea.vmware.com,resources=antreainstalls,verbs=get;list;watch
// +kubebuilder:rbac:groups=operator.antrea.vmware.com,resources=antreainstalls/status,verbs=update
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

const (
	maxBackoff = 30 * time.Second
	// eventDelay batches events, so that a rollout on many nodes does not cost a reconcile for each pod.
	eventDelay = 200 * time.Millisecond
	// statusInterval is the shortest time between two writes of the status, unless the spec has changed.
	statusInterval = time.Second
	// helmPollInterval is how often to look for a Helm release's record, which is not watched.
	helmPollInterval = 5 * time.Second
)

// Options configures the controller.
type Options struct {
	// Key names the one AntreaInstall that is acted on.
	Key client.ObjectKey
	// Period is the longest time between two reconciles.
	Period time.Duration
	// NodeIP is the address of the node that the operator runs on, or "".
	NodeIP string
	// Transport downloads manifests. It is nil for http.DefaultTransport.
	Transport http.RoundTripper
}

// manifestSource returns the manifest at a release's URL.
type manifestSource interface {
	get(v1.Release) ([]byte, error)
}

// Reconciler implements controller.Reconciler for AntreaInstall.
type Reconciler struct {
	options Options
	cached  client.Reader
	// live reads from the API server.
	live client.Reader
	// operands caches the objects that have the operator's label.
	operands   client.Reader
	applier    apply.Manager
	store      stateStore
	renderer   *plan.Renderer
	downloader manifestSource
	adaptors   platform.Adaptors
	recorder   events.EventRecorder
	// agentInfos reads AntreaAgentInfos.
	agentInfos client.Reader

	// Only the reconciles of options.Key use these fields, and those never overlap.
	deletions       map[types.UID]deletion
	statusWrittenAt time.Time
}

// Setup adds the controller to a manager. ctx ends its downloads.
func Setup(ctx context.Context, mgr manager.Manager, options Options) error {
	uncached, err := client.New(mgr.GetConfig(), client.Options{
		Scheme:     mgr.GetScheme(),
		Mapper:     mgr.GetRESTMapper(),
		HTTPClient: mgr.GetHTTPClient(),
		FieldOwner: render.OwnerValue,
	})
	if err != nil {
		return err
	}
	operands, err := addOperandCache(mgr)
	if err != nil {
		return err
	}
	adaptors, err := platform.Discover(mgr.GetClient(), mgr.GetAPIReader())
	if err != nil {
		return err
	}
	trigger := &controller.Trigger{}
	// The first reconcile may have to report that there is no AntreaInstall, which no event would say.
	trigger.Add(options.Key)
	agentInfos, err := addAgentInfoCache(mgr, func() { trigger.AddAfter(eventDelay, options.Key) })
	if err != nil {
		return err
	}

	r := &Reconciler{
		options:    options,
		cached:     mgr.GetClient(),
		live:       mgr.GetAPIReader(),
		operands:   operands,
		applier:    render.NewManager(uncached),
		store:      stateStore{client: uncached},
		renderer:   plan.NewRenderer(),
		downloader: newDownloader(ctx, options, trigger),
		adaptors:   adaptors,
		recorder:   mgr.GetEventRecorder(render.OwnerValue),
		agentInfos: agentInfos,
	}
	loop := &controller.Loop[*v1.AntreaInstall]{
		Name:       "antreainstall",
		Reconciler: r,
		Client:     mgr.GetClient(),
		Status: controller.Status[*v1.AntreaInstall]{
			Conditions:    conditionsOf,
			SetConditions: setConditions,
			ExportMetrics: true,
		},
		Events:  controller.Events[*v1.AntreaInstall]{Recorder: r.recorder},
		Timing:  controller.Timing{MaxBackoff: min(options.Period, maxBackoff)},
		Get:     r.get,
		Paused:  r.isPaused,
		Missing: r.ReconcileDelete,
	}
	_, err = loop.Register(mgr, append(r.watches(mgr.GetCache(), operands), trigger)...)
	return err
}

func (r *Reconciler) watches(shared, operands cache.Cache) []source.Source {
	sources := []source.Source{
		mapper.Watch(shared, mapper.Self[*v1.AntreaInstall](), mapper.Edited[*v1.AntreaInstall]()),
		r.watchBatched(shared, &corev1.Node{}, predicate.Funcs{UpdateFunc: hasNodeChanged}),
	}
	for _, object := range append(r.adaptors.Detected().Watches(), &corev1.ConfigMap{}, &corev1.Secret{}, &corev1.Pod{}) {
		sources = append(sources, r.watchBatched(shared, object))
	}
	for _, kind := range operandKinds {
		object := &unstructured.Unstructured{}
		object.SetGroupVersionKind(kind)
		sources = append(sources, r.watchBatched(operands, object))
	}
	return sources
}

// hasNodeChanged ignores heartbeats, and whatever else the cache has dropped.
func hasNodeChanged(update event.UpdateEvent) bool {
	before, after := *update.ObjectOld.(*corev1.Node), *update.ObjectNew.(*corev1.Node)
	before.ResourceVersion = after.ResourceVersion
	return !equality.Semantic.DeepEqual(before, after)
}

// watchBatched queues the AntreaInstall a moment after any event of a kind.
func (r *Reconciler) watchBatched(from cache.Cache, kind client.Object, filters ...predicate.Predicate) source.Source {
	type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]
	enqueue := func(q queue) { q.AddAfter(ctrl.Request{NamespacedName: r.options.Key}, eventDelay) }
	return source.Kind[client.Object](from, kind, handler.Funcs{
		CreateFunc: func(_ context.Context, _ event.CreateEvent, q queue) { enqueue(q) },
		UpdateFunc: func(_ context.Context, _ event.UpdateEvent, q queue) { enqueue(q) },
		DeleteFunc: func(_ context.Context, _ event.DeleteEvent, q queue) { enqueue(q) },
	}, filters...)
}

// get bypasses the cache, so that a spec which has just been reverted or paused is not acted on once more.
func (r *Reconciler) get(ctx context.Context, key client.ObjectKey) (*v1.AntreaInstall, error) {
	return reconcile.Find[v1.AntreaInstall](ctx, r.live, key)
}

// isPaused is false for an AntreaInstall that is ignored or being deleted, because nothing is applied for those.
func (r *Reconciler) isPaused(_ context.Context, scope *controller.Scope[*v1.AntreaInstall]) (bool, error) {
	isActive := scope.Key == r.options.Key && scope.Object.DeletionTimestamp == nil
	return isActive && reconcile.Paused(scope.Object), nil
}

// Reconcile implements controller.Reconciler.
func (r *Reconciler) Reconcile(ctx context.Context, scope *controller.Scope[*v1.AntreaInstall]) error {
	if scope.Key != r.options.Key {
		scope.UpdateStatus(r.markIgnored)
		return nil
	}
	install := scope.Object
	scope.UpdateStatus(markFailed)
	isStatusDue := r.limitStatusWrites(scope)

	observed, err := r.observe(ctx, install)
	if err != nil {
		return err
	}
	// A spec that cannot be used leaves the last accepted one in force, so the reconcile goes on.
	scope.Report(observed.specErr)
	scope.Report(agentInfosErr(observed.cluster))

	step, err := r.planner(observed.manifests).NextStep(observed.cluster, observed.candidate)
	scope.Report(step.SpecErr)
	result := applyResult{workloads: observed.cluster.Workloads}
	if err == nil && step.State.Target != "" {
		result, err = r.reconcileObjects(ctx, install, observed, step)
	}
	if reconcile.IsStale(err) {
		return err
	}
	scope.Report(err)

	summary := summarize(install, observed.cluster, step, result)
	err = observed.adaptor.PublishNetwork(ctx, summary.platform, summary.podMTU)
	scope.Report(err)
	summary.review, err = observed.adaptor.Review(ctx, platform.Observed{
		Desired: step.Desired, Agents: result.workloads.Agents, AgentPods: result.workloads.AgentPods,
	})
	scope.Report(err)

	scope.UpdateStatus(func(conditions *status.Conditions, err error) {
		updateStatus(install, summary, conditions, err)
	})
	if isStatusDue {
		scope.AfterWrite(func(ctx context.Context, _ error) error {
			return observed.adaptor.Publish(ctx, platformReport(install, summary))
		})
	}
	scope.RequeueAfter(r.nextReconcile(step, summary))
	for _, at := range step.RecheckAt {
		scope.RequeueAt(at)
	}
	return nil
}

// limitStatusWrites puts the status off to a later reconcile if it has just been written, and reports whether it is due
// in this one. The counts change with every pod, and a rollout on many nodes must not cost a write for each.
func (r *Reconciler) limitStatusWrites(scope *controller.Scope[*v1.AntreaInstall]) (isDue bool) {
	install, dueAt := scope.Object, r.statusWrittenAt.Add(statusInterval)
	if time.Now().Before(dueAt) && install.Status.ObservedGeneration == install.Generation {
		scope.SkipStatus()
		scope.RequeueAt(dueAt)
		return false
	}
	before := install.ResourceVersion
	scope.AfterWrite(func(context.Context, error) error {
		if install.ResourceVersion != before {
			r.statusWrittenAt = time.Now()
		}
		return nil
	})
	return true
}

// reconcileObjects stores a step and makes Antrea's objects match it.
func (r *Reconciler) reconcileObjects(
	ctx context.Context, install *v1.AntreaInstall, observed observation, step plan.Step,
) (applyResult, error) {
	planner := r.planner(observed.manifests)
	live, readErr := r.observeObjects(ctx, planner.Suspects(observed.cluster, step))
	actions := planner.Actions(observed.cluster, step, live)
	result := applyResult{workloads: observed.cluster.Workloads, keptCRDs: actions.KeptCRDs}

	if err := r.saveStep(ctx, install, observed, step); err != nil {
		return result, err
	}
	changedWorkloads, err := r.apply(ctx, install, actions, readErr)
	if err == nil {
		err = applyFailed(r.deletePods(ctx, install, step))
	}
	if !changedWorkloads && len(step.Agents.Replace) == 0 {
		return result, err
	}

	// The status must not show the workloads as they were before this reconcile changed them.
	workloads, readErr := r.observeWorkloads(ctx, observed.cluster.Namespace, observed.cluster.Labelled)
	if readErr != nil {
		return result, cmp.Or(err, applyFailed(readErr))
	}
	result.workloads = workloads
	return result, err
}

func (r *Reconciler) planner(manifests plan.Manifests) plan.Planner {
	return plan.Planner{Renderer: r.renderer, Manifests: manifests, Manager: r.applier}
}

// nextReconcile returns how soon to reconcile again if no event comes.
func (r *Reconciler) nextReconcile(step plan.Step, summary summary) time.Duration {
	delay := r.options.Period
	if summary.rollout.Recheck > 0 {
		delay = min(delay, summary.rollout.Recheck)
	}
	if step.AwaitsHelm {
		delay = min(delay, helmPollInterval)
	}
	return delay
}
