package render

import (
	appsv1 "k8s.io/api/apps/v1"
	appsac "k8s.io/client-go/applyconfigurations/apps/v1"

	"github.com/microoperators/microoperators/operators/antrea-install/internal/fleet"
)

// withRolloutLimits keeps Kubernetes from replacing agents, because it replaces all unavailable ones at once.
// The limits stay in the DaemonSet, for whoever manages it after the operator.
func (p Phase) withRolloutLimits(agent appsac.DaemonSetApplyConfiguration) appsac.DaemonSetApplyConfiguration {
	strategy := appsac.DaemonSetUpdateStrategy().WithType(appsv1.OnDeleteDaemonSetStrategyType).
		WithRollingUpdate(appsac.RollingUpdateDaemonSet().WithMaxUnavailable(fleet.MaxUnavailable(p.Limits)))
	agent.Spec = new(*agent.Spec).WithUpdateStrategy(strategy).WithMinReadySeconds(p.Limits.MinReadySeconds)
	return agent
}
