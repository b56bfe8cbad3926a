package serviceattachment

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/reconcile"
	networkingv1 "github.com/microoperators/microoperators/operators/psc/api/networking/v1"
	"github.com/microoperators/microoperators/operators/psc/internal/model"
	"github.com/microoperators/microoperators/operators/psc/internal/publish"
)

// ReasonRuleNotAllowed means that spec.forwardingRule is used in a namespace that the administrator has not listed.
const ReasonRuleNotAllowed = "ForwardingRuleNotAllowed"

// loadBalancer is what the status needs to know about the published Service.
type loadBalancer struct {
	// service is nil if the object names no Service, or the Service does not exist.
	service *corev1.Service
	// needsRebuild is true if the cloud provider must replace the Service's forwarding rule.
	needsRebuild bool
}

// observeTarget finds the forwarding rule to publish. A failure goes in Target.Err, because revocations go on.
func (r *Reconciler) observeTarget(
	ctx context.Context, object *networkingv1.ServiceAttachment, candidates map[string]model.Attachment, state *state,
) (publish.Target, loadBalancer) {
	if object.Spec.ForwardingRule != "" && !slices.Contains(r.options.RuleNamespaces, object.Namespace) {
		err := reconcile.NeedsUser(ReasonRuleNotAllowed,
			"spec.forwardingRule could publish any load balancer of the project, so an administrator must first "+
				"add the namespace %s to the chart's value forwardingRuleNamespaces (--forwarding-rule-namespaces)",
			object.Namespace)
		return publish.Target{Err: err, Forbidden: true}, loadBalancer{}
	}
	query, service, err := r.targetQuery(ctx, object)
	if err != nil {
		return publish.Target{Err: err}, loadBalancer{service: service}
	}
	if state.lookupKey != query.Key() {
		state.lookupKey, state.lookupStarted = query.Key(), time.Now()
	}
	rule, err := r.findRule(ctx, query, candidates, state.lookupStarted)
	if err != nil {
		return publish.Target{Err: err}, loadBalancer{service: service}
	}
	target := publish.Target{Rule: r.region.Cloud.Ref(model.Rules, rule.Name)}
	return target, loadBalancer{service: service, needsRebuild: query.NeedsRebuild(rule)}
}

// targetQuery describes the rule that the spec asks for. It returns the Service, if there is one, even with an error.
func (r *Reconciler) targetQuery(
	ctx context.Context, object *networkingv1.ServiceAttachment,
) (publish.Query, *corev1.Service, error) {
	if object.Spec.ForwardingRule != "" {
		query, err := publish.RuleQuery(object.Spec.ForwardingRule, r.options.Site)
		return query, nil, err
	}
	ref := object.Spec.ResourceRef
	if ref == nil || !strings.EqualFold(ref.Kind, "Service") || ptr.Deref(ref.APIGroup, "") != "" {
		return publish.Query{}, nil, reconcile.InvalidSpec("resourceRef must be a Service with no apiGroup")
	}
	key := client.ObjectKey{Namespace: object.Namespace, Name: ref.Name}
	service, err := reconcile.Find[corev1.Service](ctx, r.client, key)
	if err != nil {
		return publish.Query{}, nil, fmt.Errorf("reading Service %s: %w", ref.Name, err)
	}
	if service == nil {
		return publish.Query{}, nil, reconcile.NeedsUser(publish.ReasonServiceNotFound,
			"there is no Service %s in this namespace", ref.Name)
	}
	query, err := publish.ServiceQuery(service, r.options.Site)
	return query, service, err
}

// findRule returns the best rule for the query. It lists the region's rules only if the cached list may be wrong.
func (r *Reconciler) findRule(
	ctx context.Context, query publish.Query, candidates map[string]model.Attachment, lookupStarted time.Time,
) (model.LoadBalancer, error) {
	isPublished := func(name string) bool {
		for _, attachment := range candidates {
			if attachment.Target.Name == name {
				return true
			}
		}
		return false
	}
	find := func(listedAfter time.Time) (model.LoadBalancer, error) {
		matches, err := r.region.LoadBalancers.Select(ctx, listedAfter, query.Matches)
		if err != nil {
			return model.LoadBalancer{}, err
		}
		return query.Pick(matches, isPublished)
	}

	lastPoll := time.Now().Add(-r.options.Period)
	rule, err := find(time.Time{})
	switch {
	case err != nil || !isPublished(rule.Name):
		return find(slices.MaxFunc([]time.Time{lookupStarted, lastPoll}, time.Time.Compare))
	case query.NeedsRebuild(rule), !query.IsFirstChoice(rule):
		return find(lookupStarted)
	default:
		// A published rule cannot be deleted or rebuilt, so a list of any age is good enough.
		return rule, nil
	}
}
