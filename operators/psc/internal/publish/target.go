package publish

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/psc/internal/model"
	"github.com/microoperators/microoperators/operators/psc/internal/site"
)

// Condition reasons for an object that has no forwarding rule to publish.
const (
	ReasonServiceNotFound     = "ServiceNotFound"
	ReasonServiceDeleted      = "ServiceBeingDeleted"
	ReasonNotALoadBalancer    = "NotALoadBalancer"
	ReasonLoadBalancerPending = "LoadBalancerPending"
	ReasonRuleNotFound        = "ForwardingRuleNotFound"
	ReasonRuleAmbiguous       = "ForwardingRuleAmbiguous"
	ReasonNotInternal         = "NotInternal"
)

var ruleAnnotations = []string{"service.kubernetes.io/tcp-forwarding-rule", "service.kubernetes.io/udp-forwarding-rule"}

// Query describes the forwarding rule to publish.
type Query struct {
	// names are the rule names to look for, best first. A query for an explicit rule has nothing else.
	names []string

	service string
	ips     []netip.Addr
	network model.Ref
	// ports holds the Service's ports, by protocol.
	ports map[string][]string
}

// RuleQuery returns the query for spec.forwardingRule.
func RuleQuery(text string, here site.Site) (Query, error) {
	within := here.In(model.Rules)
	ref, err := model.ParseRef(text, within)
	if err != nil {
		return Query{}, reconcile.InvalidSpec("forwardingRule: %w", err)
	}
	if !ref.Matches(within.Named(ref.Name)) {
		return Query{}, reconcile.InvalidSpec(
			"forwardingRule: %s is not in project %s and region %s, where the attachment is made",
			ref, here.Project, here.Region)
	}
	return Query{names: []string{ref.Name}}, nil
}

// ServiceQuery returns the query for a Service's load balancer, or why it has none.
func ServiceQuery(service *corev1.Service, here site.Site) (Query, error) {
	q := Query{service: service.Namespace + "/" + service.Name, network: here.Network, ports: map[string][]string{}}
	for _, ingress := range service.Status.LoadBalancer.Ingress {
		if ip, err := netip.ParseAddr(ingress.IP); err == nil {
			q.ips = append(q.ips, ip)
		}
	}
	switch {
	case !service.DeletionTimestamp.IsZero():
		return Query{}, reconcile.NeedsUser(ReasonServiceDeleted, "Service %s is being deleted", service.Name)
	case service.Spec.Type != corev1.ServiceTypeLoadBalancer:
		return Query{}, reconcile.NeedsUser(ReasonNotALoadBalancer,
			"Service %s is of type %s; it needs type LoadBalancer and %s", service.Name, service.Spec.Type, makeInternal)
	case len(q.ips) == 0:
		return Query{}, reconcile.Wait(time.Minute, ReasonLoadBalancerPending,
			"waiting for Service %s to get its load balancer's address", service.Name)
	}
	for _, key := range ruleAnnotations {
		if name := service.Annotations[key]; name != "" {
			q.names = append(q.names, name)
		}
	}
	legacy := "a" + strings.ReplaceAll(string(service.UID), "-", "")
	q.names = append(q.names, legacy[:min(len(legacy), 32)])
	for _, port := range service.Spec.Ports {
		q.ports[string(port.Protocol)] = append(q.ports[string(port.Protocol)], strconv.Itoa(int(port.Port)))
	}
	return q, nil
}

const makeInternal = "the annotation networking.gke.io/load-balancer-type: Internal"

// Key is equal for queries that ask the same.
func (q Query) Key() string { return fmt.Sprint(q.names, q.ips, q.ports) }

// Matches reports whether the rule is one that is asked for.
// Anyone may annotate a Service or share an address, so a named rule must have the Service's address too, and be no
// other Service's.
func (q Query) Matches(_ string, rule model.LoadBalancer) bool {
	named := slices.Contains(q.names, rule.Name)
	if q.service == "" {
		return named
	}
	elsewhere := q.network != model.Ref{} && rule.Network != model.Ref{} && !rule.Network.Matches(q.network)
	belongsToService := rule.Service == q.service || named && rule.Service == ""
	return slices.Contains(q.ips, rule.IP) && !elsewhere && belongsToService
}

// IsFirstChoice reports whether no other rule could be better.
func (q Query) IsFirstChoice(rule model.LoadBalancer) bool { return rule.Name == q.names[0] }

// Pick returns the best of the rules that match.
// Of those that the Service does not name, one that is published already stays.
func (q Query) Pick(
	matches map[string]model.LoadBalancer, published func(name string) bool,
) (model.LoadBalancer, error) {
	// A lower rank is better.
	rank := func(rule model.LoadBalancer) int {
		switch i := slices.Index(q.names, rule.Name); {
		case i >= 0 && (rule.Service != "" || i == len(q.names)-1 || published(rule.Name)):
			return i - len(q.names)
		case published(rule.Name):
			return 0
		// Only an annotation names this rule, and a tenant who shares its address could have written that.
		case i >= 0:
			return 3
		case rule.Protocol == "TCP" && rule.IP.Is4():
			return 1
		default:
			return 2
		}
	}
	rules := slices.SortedFunc(maps.Values(matches), func(a, b model.LoadBalancer) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Name, b.Name))
	})
	if len(rules) == 0 {
		return model.LoadBalancer{}, q.notFound()
	}
	best := rules[0]
	i := slices.IndexFunc(rules, func(rule model.LoadBalancer) bool { return rule.Network != best.Network })
	if i >= 0 && rank(best) > 0 {
		return model.LoadBalancer{}, reconcile.NeedsUser(ReasonRuleAmbiguous,
			"forwarding rules %s and %s, in two networks, both fit Service %s; give psc the cluster's with --network",
			best.Name, rules[i].Name, q.service)
	}
	switch {
	case strings.HasPrefix(best.Scheme, "INTERNAL"):
		return best, nil
	case q.service == "":
		return model.LoadBalancer{}, reconcile.NeedsUser(ReasonNotInternal,
			"forwarding rule %s is not that of an internal load balancer", best.Name)
	default:
		return model.LoadBalancer{}, reconcile.NeedsUser(ReasonNotInternal,
			"Service %s has an external load balancer; it needs %s", q.service, makeInternal)
	}
}

func (q Query) notFound() error {
	if q.service == "" {
		return reconcile.NeedsUser(ReasonRuleNotFound, "there is no forwarding rule %s in psc's project and region",
			q.names[0])
	}
	return reconcile.NeedsUser(ReasonRuleNotFound,
		"no forwarding rule of Service %s has its address %s, neither one named %s nor one whose description names the "+
			"Service; check psc's project, region and network",
		q.service, q.ips[0], strings.Join(q.names, " or "))
}

// NeedsRebuild reports whether the Service's ports or protocol are no longer the rule's.
// The cloud provider changes those by replacing the rule.
func (q Query) NeedsRebuild(rule model.LoadBalancer) bool {
	if q.service == "" || rule.Protocol != "TCP" && rule.Protocol != "UDP" {
		return false
	}
	ports := slices.Sorted(slices.Values(q.ports[rule.Protocol]))
	return len(ports) == 0 || len(rule.Ports) > 0 && !slices.Equal(ports, slices.Sorted(slices.Values(rule.Ports)))
}
