package controller

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/psc/internal/model"
	"github.com/microoperators/microoperators/operators/psc/internal/publish"
)

// ReasonRuleNotAllowed is that of spec.forwardingRule in a namespace that the administrator has not listed.
const ReasonRuleNotAllowed = "ForwardingRuleNotAllowed"

// target is the outcome of looking for the rule to publish.
type target struct {
	// rule is zero, and err says why, if there is none.
	rule model.Ref
	err  error
	// forbidden is true if the object may not publish what it asks to, and so may not change its attachment at all.
	forbidden bool
	// service is nil if the target is no Service, or there is none.
	service      *corev1.Service
	needsRebuild bool
}

func (p *attachmentPass) findTarget(ctx context.Context, existing map[string]model.Attachment) (t target) {
	var query publish.Query
	if query, t = p.targetQuery(ctx); t.err != nil {
		return t
	}
	published := func(name string) bool {
		for _, attachment := range existing {
			if attachment.Target.Name == name {
				return true
			}
		}
		return false
	}
	find := func(since time.Time) (model.LoadBalancer, error) {
		matches, err := p.home.loadBalancers.Select(ctx, since, query.Matches)
		if err != nil {
			return model.LoadBalancer{}, err
		}
		return query.Pick(matches, published)
	}
	// A rule cannot be deleted or rebuilt while it is published, so at rest one list of any age will do.
	asked, lastPeriod := p.memory.lookup.since(query.Key()), time.Now().Add(-p.Period)
	rule, err := find(time.Time{})
	switch {
	case err != nil || !published(rule.Name):
		rule, err = find(slices.MaxFunc([]time.Time{asked, lastPeriod}, time.Time.Compare))
	case query.NeedsRebuild(rule), !query.IsFirstChoice(rule):
		rule, err = find(asked)
	}
	if t.err = err; err == nil {
		t.rule, t.needsRebuild = p.home.cloud.Ref(model.Rules, rule.Name), query.NeedsRebuild(rule)
	}
	return t
}

func (p *attachmentPass) targetQuery(ctx context.Context) (query publish.Query, t target) {
	spec := p.object.Spec
	switch reference := spec.ResourceRef; {
	case spec.ForwardingRule != "" && !slices.Contains(p.RuleNamespaces, p.key.Namespace):
		t.forbidden, t.err = true, reconcile.NeedsUser(ReasonRuleNotAllowed, "spec.forwardingRule could publish any load balancer of the project, "+
			"so an administrator must first add the namespace %s to the chart's value forwardingRuleNamespaces (--forwarding-rule-namespaces)", p.key.Namespace)
	case spec.ForwardingRule != "":
		query, t.err = publish.RuleQuery(spec.ForwardingRule, p.Site)
	case reference == nil || !strings.EqualFold(reference.Kind, "Service") || reference.APIGroup != nil && *reference.APIGroup != "":
		t.err = reconcile.InvalidSpec("resourceRef must be a Service with no apiGroup")
	default:
		switch service, err := reconcile.Find[corev1.Service](ctx, p.client, client.ObjectKey{Namespace: p.key.Namespace, Name: reference.Name}); {
		case err != nil:
			t.err = fmt.Errorf("reading Service %s: %w", reference.Name, err)
		case service == nil:
			t.err = reconcile.NeedsUser(publish.ReasonServiceNotFound, "there is no Service %s in this namespace", reference.Name)
		default:
			t.service = service
			query, t.err = publish.ServiceQuery(service, p.Site)
		}
	}
	return query, t
}
