package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

// maxListedPermissions keeps the message short when the manifest is another release's.
const maxListedPermissions = 5

// ObjectPair is one of a release's objects, as it is rendered and as it is in the cluster. It must not be changed.
type ObjectPair = Comparison[*unstructured.Unstructured]

// PairOthers returns the running objects that the install has too, but for the workloads and their config.
func (in *Install) PairOthers(running Running) (pairs []ObjectPair) {
	for _, live := range running.Others {
		i := slices.IndexFunc(in.others, func(own *unstructured.Unstructured) bool {
			return apply.KeyOf(own) == apply.KeyOf(live)
		})
		if i >= 0 {
			pairs = append(pairs, ObjectPair{Rendered: in.others[i], Running: live})
		}
	}
	return pairs
}

// CompareAs converts both objects to their type, and compares them.
func CompareAs[T, Result any](pair ObjectPair, compare func(rendered, running T) Result) (Result, error) {
	rendered, renderedErr := release.Convert[T](pair.Rendered)
	running, runningErr := release.Convert[T](pair.Running)
	return compare(rendered, running), cmp.Or(renderedErr, runningErr)
}

// droppedFromOthers lists the settings of service accounts, Services and roles that a takeover would lose.
func (in *Install) droppedFromOthers(running Running) (dropped []string, err error) {
	// Another release has other rules by design.
	sameVersion := in.VersionOf(running.Agents.Annotations, running.Agents.Spec.Template) == in.Version
	for _, pair := range in.PairOthers(running) {
		var changes []string
		kind := pair.Running.GetKind()
		switch {
		case kind == "ServiceAccount":
			changes, err = CompareAs(pair, in.droppedPullSecrets)
		case kind == "Service":
			changes, err = CompareAs(pair, droppedExposure)
		case kind == "ClusterRole" && sameVersion:
			changes, err = CompareAs(pair, droppedPermissions)
		}
		if err != nil {
			return nil, err
		}
		dropped = append(dropped, prefixed(kind+" "+pair.Running.GetName(), changes)...)
	}
	return dropped, nil
}

// PullSecretsOf returns an account's pull secrets, but for the one that OpenShift adds to every account.
func PullSecretsOf(account corev1.ServiceAccount) []corev1.LocalObjectReference {
	return slices.DeleteFunc(slices.Clone(account.ImagePullSecrets), func(secret corev1.LocalObjectReference) bool {
		return strings.HasPrefix(secret.Name, account.Name+"-dockercfg-")
	})
}

// droppedPullSecrets lists the pull secrets that pods would no longer get through their service account.
func (in *Install) droppedPullSecrets(own, live corev1.ServiceAccount) (changes []string) {
	kept := slices.Concat(in.spec.Images.PullSecrets, own.ImagePullSecrets)
	for _, secret := range PullSecretsOf(live) {
		if !slices.Contains(kept, secret) {
			changes = append(changes, "imagePullSecrets["+secret.Name+"] removed")
		}
	}
	return changes
}

// LosesExposure reports whether a Service can be reached from outside the cluster, and no longer would be.
// The chart's value controller.apiNodePort does that for external nodes.
func LosesExposure(rendered, running corev1.Service) bool {
	return rendered.Spec.Type == "" && running.Spec.Type != "" && running.Spec.Type != corev1.ServiceTypeClusterIP
}

func droppedExposure(own, live corev1.Service) []string {
	if !LosesExposure(own, live) {
		return nil
	}
	return []string{fmt.Sprintf("type from %s to %s", live.Spec.Type, corev1.ServiceTypeClusterIP)}
}

// droppedPermissions is for the rules that only some manifests of a release have, such as those for EKS and AKS.
func droppedPermissions(own, live rbacv1.ClusterRole) []string {
	if own.AggregationRule != nil {
		return nil
	}
	if missing := MissingPermissions(own.Rules, live.Rules); missing != "" {
		return []string{"rules[" + missing + "] removed"}
	}
	return nil
}

// MissingPermissions describes what the wanted rules allow and the given rules do not. It may return "".
func MissingPermissions(rules, wanted []rbacv1.PolicyRule) string {
	allowed := permissionsOf(rules)
	missing := slices.DeleteFunc(sets.List(permissionsOf(wanted)), func(permission string) bool {
		// A rule that names no object covers every object.
		general, _, _ := strings.Cut(permission, " named ")
		return allowed.HasAny(permission, general)
	})
	if more := len(missing) - maxListedPermissions; more > 0 {
		missing = append(missing[:maxListedPermissions], fmt.Sprintf("and %d more", more))
	}
	return strings.Join(missing, ", ")
}

// permissionsOf returns items such as "get configmaps named kube-proxy".
func permissionsOf(rules []rbacv1.PolicyRule) sets.Set[string] {
	permissions := sets.New[string]()
	for _, rule := range rules {
		for _, verb := range rule.Verbs {
			for _, target := range targetsOf(rule) {
				permissions.Insert(verb + " " + target)
			}
		}
	}
	return permissions
}

func targetsOf(rule rbacv1.PolicyRule) []string {
	targets := slices.Clone(rule.NonResourceURLs)
	for _, group := range rule.APIGroups {
		for _, resource := range rule.Resources {
			target := strings.TrimSuffix(resource+"."+group, ".")
			if len(rule.ResourceNames) == 0 {
				targets = append(targets, target)
			}
			for _, name := range rule.ResourceNames {
				targets = append(targets, target+" named "+name)
			}
		}
	}
	return targets
}
