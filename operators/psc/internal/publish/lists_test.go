package publish

import (
	"testing"

	pscv1 "github.com/microoperators/microoperators/operators/psc/api/psc/v1"
	"github.com/microoperators/microoperators/operators/psc/internal/model"
)

func TestListsAreEqualHoweverZeroIsSent(t *testing.T) {
	sent := model.Access{Allowed: []model.Allowance{{Consumer: "a", Zero: model.ZeroSent}}}
	read := model.Access{Allowed: []model.Allowance{{Consumer: "a"}}, Rejected: []string{}}
	same, digest := SameLists(sent, read, "no longer needed", "")
	checkEqual(t, true, same)
	checkEqual(t, "", digest)
}

func TestJustAfterAWriteOnlyTheSpellingOfProjectsMayDiffer(t *testing.T) {
	for what, c := range map[string]struct {
		desired, current model.Access
		want             bool
	}{
		"numbers for ids":           {lists("a", "b", "!c"), lists("2", "1", "!3"), true},
		"an id for a number":        {lists("1"), lists("a"), true},
		"only some by number":       {lists("a", "b", "7"), lists("a", "2", "7"), true},
		"a network's project":       {lists(network("a", "vpc").String()), lists(network("1", "vpc").String()), true},
		"another network":           {lists(network("a", "vpc").String()), lists(network("1", "other").String()), false},
		"a network's whole project": {lists(network("a", "vpc").String()), lists("1"), false},
		"another id":                {lists("a"), lists("b"), false},
		"another number":            {lists("1"), lists("2"), false},
		"another limit": {
			lists("a"), model.Access{Allowed: []model.Allowance{{Consumer: "1", Limit: 2}}}, false,
		},
		"the other list":              {lists("!a"), model.Access{Allowed: []model.Allowance{{Consumer: "1"}}}, false},
		"one too many":                {lists("a"), lists("1", "2"), false},
		"the last one is still there": {lists(), lists("1"), false},
	} {
		if same, _ := SameLists(c.desired, c.current, "", Digest(c.desired)); same != c.want {
			t.Errorf("%s: got %t", what, same)
		}
	}
}

func TestASpellingIsRememberedUntilEitherSideChanges(t *testing.T) {
	_, learned := SameLists(lists("a"), lists("1"), "", Digest(lists("a")))
	for what, c := range map[string]struct {
		desired, current    model.Access
		remembered, written string
		want                bool
	}{
		"unchanged":                        {lists("a"), lists("1"), learned, "", true},
		"never learned":                    {lists("a"), lists("1"), "", "", false},
		"the spec swaps a project":         {lists("b"), lists("1"), learned, "", false},
		"somebody swaps one in the cloud":  {lists("a"), lists("2"), learned, "", false},
		"the write was of an earlier spec": {lists("b"), lists("1"), "", Digest(lists("a")), false},
	} {
		if same, digest := SameLists(c.desired, c.current, c.remembered, c.written); same != c.want ||
			digest != c.remembered {
			t.Errorf("%s: got %t, %q", what, same, digest)
		}
	}
}

func TestAudit(t *testing.T) {
	const fine, notAllowed, uncertain = "fine", "not allowed", "uncertain"
	vpc := network("host", "vpc")
	for what, c := range map[string]struct {
		spellings []model.Access
		want      string
	}{
		"automatic":                             {[]model.Access{{Automatic: true}}, fine},
		"allowed":                               {[]model.Access{lists("a", "1", "!b")}, fine},
		"empty lists":                           {[]model.Access{lists()}, notAllowed},
		"unlisted":                              {[]model.Access{lists("b")}, notAllowed},
		"allowed and rejected":                  {[]model.Access{lists("a", "!a")}, notAllowed},
		"perhaps allowed, and rejected":         {[]model.Access{lists("1", "!a")}, notAllowed},
		"perhaps allowed by number":             {[]model.Access{lists("1")}, uncertain},
		"perhaps rejected by number":            {[]model.Access{lists("a", "!1")}, uncertain},
		"the spec's spelling allows it":         {[]model.Access{lists("1", "!2"), lists("a", "!b")}, fine},
		"the spec's spelling does not":          {[]model.Access{lists("2"), lists("b")}, notAllowed},
		"its network is allowed":                {[]model.Access{lists(vpc.String())}, fine},
		"its network is rejected":               {[]model.Access{lists(vpc.String(), "!"+vpc.String())}, notAllowed},
		"perhaps its network, by number":        {[]model.Access{lists(network("1", "vpc").String())}, uncertain},
		"another network":                       {[]model.Access{lists(network("1", "other").String())}, notAllowed},
		"only its network's project is allowed": {[]model.Access{lists("host")}, notAllowed},
	} {
		t.Run(what, func(t *testing.T) {
			var connections []model.Connection
			for _, status := range []pscv1.ConnectionStatus{
				pscv1.Accepted, pscv1.Pending, pscv1.Rejected, pscv1.NeedsAttention, pscv1.Closed,
			} {
				connections = append(connections, model.Connection{
					EndpointURL: string(status), Project: "a", Network: vpc, Status: status,
				})
			}
			want := map[string][]string{c.want: {"ACCEPTED", "NEEDS_ATTENTION"}}
			gotNotAllowed, gotUncertain := Audit(connections, c.spellings...)
			checkEqual(t, want[notAllowed], gotNotAllowed)
			checkEqual(t, want[uncertain], gotUncertain)
		})
	}
}

func TestAuditNamesNoConsumerWhoseNetworkIsUnknown(t *testing.T) {
	notAllowed, uncertain := Audit(
		[]model.Connection{{EndpointURL: "e", Project: "a", Status: pscv1.Accepted}},
		lists(network("host", "vpc").String()),
	)
	checkEqual(t, nil, notAllowed)
	checkEqual(t, []string{"e"}, uncertain)
}
