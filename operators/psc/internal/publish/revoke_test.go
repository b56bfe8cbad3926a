package publish

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	networkingv1 "github.com/microoperators/microoperators/operators/psc/api/networking/v1"
	pscv1 "github.com/microoperators/microoperators/operators/psc/api/psc/v1"
	"github.com/microoperators/microoperators/operators/psc/internal/model"
)

// connectedTo returns an attachment with one accepted endpoint in each project. The endpoint's URL is the project.
func connectedTo(access model.Access, projects ...string) (a model.Attachment) {
	a.Access = access
	for _, project := range projects {
		a.Connections = append(a.Connections, model.Connection{
			EndpointURL: project, Project: project, Network: network(project, "vpc"), Status: pscv1.Accepted,
		})
	}
	return a
}

func drawProjects(t *rapid.T, label string, from ...string) []string {
	return rapid.SliceOfDistinct(rapid.SampledFrom(from), rapid.ID).Draw(t, label)
}

func drawLists(t *rapid.T, label string) model.Access {
	return lists(drawProjects(t, label, "a", "b", "c", "!a", "!b", "!c")...)
}

func admits(access model.Access, project string) bool {
	listed := slices.ContainsFunc(access.Allowed, func(a model.Allowance) bool { return a.Consumer == project })
	return listed && !slices.Contains(access.Rejected, project)
}

func TestShorterListsRevokeAllGrantNothingAndDisconnectNobodyElse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		desired, connected := drawLists(t, "desired"), drawProjects(t, "connected", "a", "b", "c")
		current := connectedTo(drawLists(t, "current"), connected...)
		for _, project := range []string{"a", "b", "c"} {
			isConnected, wanted := slices.Contains(connected, project), admits(desired, project)
			checkEqual(
				t, wanted && (isConnected || admits(current.Access, project)), admits(WithoutGrants(desired, current), project),
			)
			checkEqual(t, wanted && isConnected, admits(OnlyConnected(desired, current), project))
			if !wanted && (isConnected || admits(current.Access, project)) {
				checkEqual(t, true, Revokes(desired, current))
			}
		}
	})
}

func TestAnAdditionRevokesNothingInAnySpelling(t *testing.T) {
	checkEqual(t, false, Revokes(lists("a", "b"), connectedTo(lists("a"), "a")))
	checkEqual(t, false, Revokes(lists("a", "b"), connectedTo(lists("1"), "a")))
	checkEqual(t, true, Revokes(lists("a"), connectedTo(lists("1", "2"))))
}

func TestReplacingOneNumberWithAnotherMayRevoke(t *testing.T) {
	checkEqual(t, true, Revokes(lists("2"), connectedTo(lists("a"), "a")))
	checkEqual(t, true, Revokes(lists("a", "!1"), connectedTo(lists("a", "!b"), "a")))
}

func TestConsumerNamedIn(t *testing.T) {
	vpc := network("host", "vpc")
	for message, want := range map[string]string{
		"Invalid value for field 'resource.consumerAcceptLists[1]': '42'.":    "b",
		"Invalid value for field 'resource.consumerRejectLists[0]': ''.":      "c",
		"Invalid value for field 'resource.consumerRejectLists[7]': ''.":      "",
		"The resource 'projects/b' was not found":                             "b",
		"Project \"c\" has been deleted":                                      "c",
		"The resource '" + vpc.URL() + "' was not found":                      vpc.String(),
		"Required 'compute.x' permission for 'projects/a/regions/r/things/t'": "",
		"a project was not found":                                             "",
	} {
		if got := ConsumerNamedIn(lists("a", "b", vpc.String(), "!c"), message); got != want {
			t.Errorf("%s: got %q, want %q", message, got, want)
		}
	}
}

func TestIntentReadsWhatItCan(t *testing.T) {
	spec := specWith(t, `{natSubnets: [bad_name], consumerRejectList: [" Gone", "no such"], consumerAllowList: [
		{project: Connected, connectionLimit: 1}, {project: Stranger},
		{project: a, connectionLimit: 9}, {project: a, connectionLimit: 1}]}`)
	if got := Intent(spec, connectedTo(lists(), "connected")); !EqualLists(got, lists("a", "connected", "!gone")) {
		t.Errorf("got %+v", got)
	}
}

func TestTakingOverDisconnectsOnlyWhomTheUserHasJustRejected(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		intent, connected := drawLists(t, "spec"), drawProjects(t, "connected", "a", "b", "c")
		current := connectedTo(drawLists(t, "current"), connected...)
		unlisted := FindUnlisted(current, intent)
		access := KeepConnected(intent, unlisted, current)
		for _, project := range []string{"a", "b", "c"} {
			justRejected := slices.Contains(intent.Rejected, project) && !slices.Contains(current.Rejected, project)
			checkEqual(
				t, admits(intent, project) || slices.Contains(connected, project) && !justRejected, admits(access, project),
			)
		}
		current.Access = access
		checkEqual(t, unlisted, StillUnlisted(unlisted, current, intent))
	})
}

func TestAnUnlistedConsumerIsForgottenOnceItIsListedRejectedOrGone(t *testing.T) {
	recorded := FindUnlisted(connectedTo(lists(), "a", "b", "c", "d"), lists())
	left := StillUnlisted(recorded, connectedTo(lists(), "a", "b", "d", "e"), lists("a", "!b"))
	checkEqual(t, []networkingv1.UnlistedConsumer{{ForwardingRuleURL: "d"}}, left)
}

func TestUnlistedConsumersAreKeptByNetworkBesideOtherNetworks(t *testing.T) {
	other, current := network("other", "vpc").String(), connectedTo(lists(), "a")
	intent := lists(other)
	intent.ReconcileConnections = true
	unlisted := FindUnlisted(current, intent)
	checkEqual(t, lists(network("a", "vpc").String(), other).Allowed, KeepConnected(intent, unlisted, current).Allowed)
	current.Connections[0].Network = model.Ref{}
	checkEqual(t, false, KeepConnected(intent, unlisted, current).ReconcileConnections)
}
