package consume

import (
	"net/netip"
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/common/reconcile"
	pscv1 "github.com/microoperators/microoperators/operators/psc/api/psc/v1"
	"github.com/microoperators/microoperators/operators/psc/internal/model"
)

func reasonOf(err error) string {
	if err == nil {
		return ""
	}
	return reconcile.Classify(err).Reason
}

func namedResources(name string) Resources {
	here := siteWith(defaultSubnet)
	return Resources{AddressRef: here.In(model.Addresses).Named(name), RuleRef: here.In(model.Rules).Named(name)}
}

// connected returns the resources as they are once the desired endpoint exists.
func connected(r Resources, desired Desired, status pscv1.ConnectionStatus) Resources {
	r.Address = new(desired.Address(r.Name(), r.Mark))
	r.Address.IP = netip.MustParseAddr("10.0.0.9")
	r.Rule = &model.Endpoint{EndpointSettings: desired.Endpoint(model.Ref{}, r.Mark), IP: r.Address.IP, Status: status}
	return r
}

func TestPlans(t *testing.T) {
	desired := func(in *Input) Desired { return mustParse(t, in.Object.Spec, defaultSubnet) }
	retarget := func(in *Input) { in.Object.Spec.ServiceAttachment = dbOfAnother }
	skipTrial := func(in *Input) { in.Object.Annotations = map[string]string{model.AllowRecreateAnnotation: "true"} }
	removeRule := func(in *Input) { in.Own.Rule = nil }
	removeAddress := func(in *Input) { in.Own.Address = nil }
	failRead := func(in *Input) { in.Err = reconcile.Transient("Down", "down") }
	store := func(in *Input) { NewPlan(*in).Progress.CopyTo(&in.Object.Status) }
	trial := func(status pscv1.ConnectionStatus) func(*Input) {
		return func(in *Input) { in.Trial = connected(in.Trial, desired(in).Trial(*in.Own.Address), status) }
	}
	refuse := func(in *Input) {
		in.History.Failures = map[model.ChangeID]error{NewPlan(*in).Actions[0].ID(): reconcile.NeedsUser("Refused", "no")}
	}
	restore := func(in *Input) {
		in.Own = connected(in.Own, mustParse(t, spec{ServiceAttachment: db}, defaultSubnet), pscv1.Accepted)
	}

	type changes = []func(*Input)
	for name, c := range map[string]struct {
		changes changes
		delete  bool
		// action is the first action's description.
		action, reason string
		save           bool
	}{
		"nothing differs":  {},
		"a failed read":    {changes: changes{retarget, failRead}, reason: "Down"},
		"nothing exists":   {changes: changes{removeRule, removeAddress}, action: "reserving address own"},
		"no rule":          {changes: changes{removeRule}, action: "creating forwarding rule own"},
		"a new target":     {changes: changes{retarget}, action: "trying out the change: reserving address trial"},
		"a pending trial":  {changes: changes{retarget, trial(pscv1.Pending)}, reason: ReasonReplacementPending},
		"a rejected trial": {changes: changes{retarget, trial(pscv1.Rejected)}, reason: ReasonReplacementRejected},
		"an accepted trial": {
			changes: changes{retarget, trial(pscv1.Accepted)}, action: "deleting forwarding rule trial", save: true,
		},
		"a skipped trial": {changes: changes{retarget, skipTrial}, action: "replacing forwarding rule own", save: true},
		"a refused replacement": {
			changes: changes{retarget, skipTrial, store, removeRule, refuse},
			action:  "creating forwarding rule own", save: true,
		},
		"a finished rollback": {
			changes: changes{retarget, skipTrial, store, removeRule, refuse, store, restore}, reason: "Refused",
		},

		"deleting starts with the rule": {delete: true, action: "deleting forwarding rule own"},
		"deleting the address":          {delete: true, changes: changes{removeRule}, action: "releasing address own"},
		"deleting the trial last": {
			delete: true, changes: changes{trial(pscv1.Pending), removeRule, removeAddress},
			action: "deleting forwarding rule trial",
		},
		"deleting is done":             {delete: true, changes: changes{removeRule, removeAddress}},
		"deleting after a failed read": {delete: true, changes: changes{removeRule, removeAddress, failRead}, reason: "Down"},
	} {
		t.Run(name, func(t *testing.T) {
			in := Input{
				Object: &pscv1.PrivateEndpoint{Spec: spec{ServiceAttachment: db}},
				Site:   siteWith(defaultSubnet),
				Own:    namedResources("own"),
				Trial:  namedResources("trial"),
			}
			restore(&in)
			for _, change := range c.changes {
				change(&in)
			}
			plan := NewPlan(in)
			if c.delete {
				plan = NewDeletePlan(in)
			}
			var action string
			if len(plan.Actions) > 0 {
				action = plan.Actions[0].Description
			}
			checkEqual(t, c.action, action)
			checkEqual(t, c.reason, reasonOf(plan.Err))
			checkEqual(t, c.save, plan.SaveReplacement)
		})
	}
}

func TestServicePlans(t *testing.T) {
	type endpoint = pscv1.PrivateEndpoint
	both := []string{"deleting EndpointSlice db-psc", "deleting Service db"}
	for name, c := range map[string]struct {
		change  func(*endpoint, *Children)
		delete  bool
		actions []string
		reason  string
	}{
		"nothing differs": {change: func(*endpoint, *Children) {}},
		"nothing exists": {
			change:  func(_ *endpoint, c *Children) { *c = Children{} },
			actions: []string{"creating Service db", "creating EndpointSlice db-psc"},
		},
		"a label is lost": {
			change:  func(_ *endpoint, c *Children) { c.Service.Labels = nil },
			actions: []string{"updating Service db"},
		},
		"someone else's Service": {
			change: func(_ *endpoint, c *Children) { *c = Children{Service: &corev1.Service{}} },
			reason: ReasonServiceConflict,
		},
		"someone else's EndpointSlice": {
			change:  func(_ *endpoint, c *Children) { *c = Children{Slice: &discoveryv1.EndpointSlice{}} },
			actions: []string{"creating Service db"}, reason: ReasonServiceConflict,
		},
		"it becomes headless": {
			change:  func(e *endpoint, _ *Children) { e.Spec.Service = &pscv1.EndpointService{} },
			actions: []string{"deleting Service db"}, reason: reasonOf(reconcile.ErrRequeue),
		},
		"it is no longer wanted": {change: func(e *endpoint, _ *Children) { e.Spec.Service = nil }, actions: both},
		"a deletion":             {change: func(*endpoint, *Children) {}, delete: true, actions: both},
		"a deletion that orphans": {
			change: func(e *endpoint, _ *Children) { e.Finalizers = []string{metav1.FinalizerOrphanDependents} },
			delete: true,
		},
		"a deletion of another object of that name": {change: func(e *endpoint, _ *Children) { e.UID = "2" }, delete: true},
	} {
		t.Run(name, func(t *testing.T) {
			object := &endpoint{ObjectMeta: metav1.ObjectMeta{Name: "db", UID: "1"}, Spec: spec{Service: &twoPorts}}
			status := pscv1.PrivateEndpointStatus{IPAddress: "10.0.0.9"}
			children := Children{Service: desiredService(object, nil), Slice: desiredSlice(object, nil, status)}
			c.change(object, &children)
			var plan ServicePlan
			if c.delete {
				plan = NewServiceDeletePlan(object, children)
			} else {
				plan = NewServicePlan(object, children, status)
			}
			var actions []string
			for _, action := range plan.Actions {
				actions = append(actions, action.Description)
			}
			checkEqual(t, c.actions, actions)
			checkEqual(t, c.reason, reasonOf(plan.Err))
		})
	}
}
