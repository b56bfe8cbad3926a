package render

import (
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	appsac "k8s.io/client-go/applyconfigurations/apps/v1"
	"k8s.io/utils/ptr"

	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
)

// MaxUnavailable returns the limit, or its default.
func MaxUnavailable(limits v1.Rollout) intstr.IntOrString {
	return ptr.Deref(limits.MaxUnavailable, intstr.FromInt32(1))
}

func (p Phase) withRolloutLimits(agent appsac.DaemonSetApplyConfiguration) appsac.DaemonSetApplyConfiguration {
	strategy := appsac.DaemonSetUpdateStrategy().WithType(appsv1.RollingUpdateDaemonSetStrategyType).
		WithRollingUpdate(appsac.RollingUpdateDaemonSet().WithMaxUnavailable(MaxUnavailable(p.Limits)))
	if p.Hold {
		strategy.WithType(appsv1.OnDeleteDaemonSetStrategyType)
	}
	agent.Spec = new(*agent.Spec).WithUpdateStrategy(strategy).WithMinReadySeconds(p.Limits.MinReadySeconds)
	return agent
}
