package publish

import (
	"slices"
	"testing"

	"k8s.io/utils/ptr"
	"pgregory.net/rapid"

	"github.com/microoperators/microoperators/operators/psc/internal/model"
	"github.com/microoperators/microoperators/operators/psc/internal/owner"
)

type (
	settings = model.AttachmentSettings
	fields   = []model.AttachmentField
)

var mark = owner.Mark{Resource: "/namespaces/shop/serviceattachments/db"}

// readBack returns what a read gives for an attachment with those settings.
func readBack(s settings) model.Attachment {
	if ptr.Deref(s.PropagatedConnectionLimit, 0) == 0 {
		s.PropagatedConnectionLimit = nil
	}
	return model.Attachment{AttachmentSettings: s}
}

func patched(current model.Attachment, patch model.AttachmentPatch) model.Attachment {
	s, to := current.AttachmentSettings, patch.Settings
	// Every patch carries this one.
	s.ProxyProtocol = to.ProxyProtocol
	for _, field := range patch.Fields {
		switch field {
		case model.FieldDescription:
			s.Description = to.Description
		case model.FieldTarget:
			s.Target = to.Target
		case model.FieldNATSubnets:
			s.NATSubnets = to.NATSubnets
		case model.FieldConsumers:
			s.Automatic, s.Allowed, s.Rejected = to.Automatic, to.Allowed, to.Rejected
		case model.FieldReconcileConnections:
			s.ReconcileConnections = to.ReconcileConnections
		case model.FieldPropagationLimit:
			s.PropagatedConnectionLimit = to.PropagatedConnectionLimit
		}
	}
	return readBack(s)
}

func drawSettings(t *rapid.T) settings {
	s := settings{
		Target: oneOf(t, "target", rule("a"), rule("b")),
		NATSubnets: oneOf(
			t, "subnets", []model.Ref{subnet("a")}, []model.Ref{subnet("b")}, []model.Ref{subnet("a"), subnet("b")},
		),
		ProxyProtocol: rapid.Bool().Draw(t, "proxy protocol"),
		Access: oneOf(
			t, "access", model.Access{Automatic: true}, lists(), lists("a"), lists("1"), lists("a", "!b"), lists("a", "b"),
		),
		DomainNames:               oneOf(t, "domain", nil, []string{"a.example."}, []string{"b.example."}),
		PropagatedConnectionLimit: oneOf(t, "limit", nil, new(int64(0)), new(int64(9))),
	}
	s.ReconcileConnections = rapid.Bool().Draw(t, "reconcile connections")
	return s
}

// drawAttachment returns one whose description may describe other settings than it has, as after a change by hand.
func drawAttachment(t *rapid.T) model.Attachment {
	s := drawSettings(t)
	s.Description = oneOf(
		t, "description", WithMark(s, mark), WithMark(drawSettings(t), mark),
		WithMark(s, owner.Mark{Resource: mark.Resource, ClusterHash: "earlier"}),
	).Description
	return readBack(s)
}

func TestANewAttachmentNeedsNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		desired := drawSettings(t)
		if plan := Compare(desired, mark, readBack(WithMark(desired, mark)), false); len(plan.Patch.Fields) > 0 ||
			plan.Recreate {
			t.Fatalf("%+v", plan)
		}
	})
}

func TestOnePatchReachesTheDesiredStateFromAnyOther(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		desired, current := drawSettings(t), drawAttachment(t)
		plan, after := Compare(desired, mark, current, false), current
		if len(plan.Patch.Fields) > 0 {
			after = patched(current, plan.Patch)
		}

		want := desired
		want.Description, want.DomainNames = after.Description, current.DomainNames
		if desired.PropagatedConnectionLimit == nil && owner.ParseMark(current.Description).PropagatedConnectionLimit == nil {
			want.PropagatedConnectionLimit = current.PropagatedConnectionLimit
		}
		checkEqual(t, readBack(want), after)

		again := Compare(desired, mark, after, false)
		checkEqual(t, nil, again.Patch.Fields)
		checkEqual(t, plan.Recreate, again.Recreate)
	})
}

func TestCompareAsksForNoMoreThanItMust(t *testing.T) {
	base := settings{Target: rule("a"), NATSubnets: []model.Ref{subnet("a")}, ProxyProtocol: true, Access: lists("a")}
	keep := func(*settings) {}
	limit := func(n int64) func(*settings) { return func(s *settings) { s.PropagatedConnectionLimit = &n } }
	domain := func(s *settings) { s.DomainNames = []string{"a.example."} }
	for what, c := range map[string]struct {
		// The attachment is made from an earlier spec, and then changes in the cloud.
		earlier, cloud, now func(*settings)
		want                fields
		recreate            bool
	}{
		"the last consumer goes": {
			keep, keep, func(s *settings) { s.Allowed = nil }, fields{model.FieldConsumers}, false,
		},
		"manual to automatic": {
			keep, keep, func(s *settings) { s.Access = model.Access{Automatic: true} }, fields{model.FieldConsumers}, false,
		},
		"PROXY protocol goes": {
			keep, keep, func(s *settings) { s.ProxyProtocol = false }, fields{model.FieldProxyProtocol}, false,
		},
		"another target": {
			keep, keep, func(s *settings) { s.Target = rule("b") }, fields{model.FieldTarget}, false,
		},
		"no target is known":   {keep, keep, func(s *settings) { s.Target = model.Ref{} }, nil, false},
		"the target by number": {keep, func(s *settings) { s.Target.Project = "1" }, keep, nil, false},
		"a subnet by number":   {keep, func(s *settings) { s.NATSubnets[0].Project = "1" }, keep, nil, false},
		"a mark with later keys": {
			keep, func(s *settings) { s.Description = `{"later": 1, ` + s.Description[1:] }, keep, nil, false,
		},
		"a limit of 0 is set": {
			keep, keep, limit(0), fields{model.FieldPropagationLimit, model.FieldDescription}, false,
		},
		"a limit of 0 is cleared": {
			limit(0), keep, keep, fields{model.FieldPropagationLimit, model.FieldDescription}, false,
		},
		"a limit drifts":             {limit(0), limit(9), limit(0), fields{model.FieldPropagationLimit}, false},
		"a limit that no spec set":   {keep, limit(250), keep, nil, false},
		"a domain is set":            {keep, keep, domain, nil, true},
		"a domain is cleared":        {domain, keep, keep, nil, true},
		"a domain that no spec set":  {keep, domain, keep, nil, false},
		"the spec takes up a domain": {keep, domain, domain, fields{model.FieldDescription}, false},
	} {
		t.Run(what, func(t *testing.T) {
			with := func(s settings, change func(*settings)) settings {
				s.NATSubnets = slices.Clone(s.NATSubnets)
				change(&s)
				return s
			}
			plan := Compare(with(base, c.now), mark, readBack(with(WithMark(with(base, c.earlier), mark), c.cloud)), false)
			checkEqual(t, c.want, plan.Patch.Fields)
			checkEqual(t, c.recreate, plan.Recreate)
		})
	}
}

func TestSameListsDoesNotHideThePreference(t *testing.T) {
	desired := settings{Access: lists("a")}
	checkEqual(t, nil, Compare(desired, mark, readBack(WithMark(settings{Access: lists("1")}, mark)), true).Patch.Fields)
	checkEqual(
		t,
		fields{model.FieldConsumers},
		Compare(
			settings{}, mark, readBack(WithMark(settings{Access: model.Access{Automatic: true}}, mark)), true,
		).Patch.Fields,
	)
}

func TestTheFallBackChangesAccessAndNothingElse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		desired, current := drawSettings(t), drawAttachment(t)
		part := AccessPatch(desired.Access, current, false)
		want := current
		want.Access = desired.Access
		checkEqual(t, want, patched(current, part))
		checkEqual(t, nil, AccessPatch(desired.Access, want, false).Fields)
	})
}
