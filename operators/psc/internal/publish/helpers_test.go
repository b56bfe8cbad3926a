package publish

import (
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/psc/internal/model"
	"github.com/microoperators/microoperators/operators/psc/internal/site"
)

var here = site.Site{Project: "shop", Region: "us-east1", NetworkProject: "host"}

func subnet(name string) model.Ref { return here.Subnets(here.Region).Named(name) }
func rule(name string) model.Ref   { return here.In(model.Rules).Named(name) }

func network(project, name string) model.Ref {
	return model.Ref{Project: project, Collection: model.Networks, Name: name}
}

// lists allows each consumer one endpoint, and rejects those that start with "!".
func lists(consumers ...string) (a model.Access) {
	for _, text := range consumers {
		if rejected, found := strings.CutPrefix(text, "!"); found {
			a.Rejected = append(a.Rejected, rejected)
		} else {
			a.Allowed = append(a.Allowed, model.Allowance{Consumer: text, Limit: 1})
		}
	}
	a.Sort()
	return a
}

// reasonOf is "" for no error.
func reasonOf(err error) string {
	if err == nil {
		return ""
	}
	return reconcile.Classify(err).Reason
}

func oneOf[T any](t *rapid.T, label string, values ...T) T {
	return rapid.SampledFrom(values).Draw(t, label)
}

func checkEqual[T any](t rapid.TB, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}
