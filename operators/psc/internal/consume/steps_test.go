package consume

import (
	"maps"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/microoperators/microoperators/common/reconcile"
	pscv1 "github.com/microoperators/microoperators/operators/psc/api/psc/v1"
	"github.com/microoperators/microoperators/operators/psc/internal/model"
	"github.com/microoperators/microoperators/operators/psc/internal/owner"
	"github.com/microoperators/microoperators/operators/psc/internal/site"
)

type spec = pscv1.PrivateEndpointSpec

const (
	db            = "projects/bank/regions/us-east1/serviceAttachments/db"
	dbOfAnother   = "projects/mint/regions/us-east1/serviceAttachments/db"
	dbInTheWest   = "projects/bank/regions/us-west1/serviceAttachments/db"
	defaultSubnet = "nodes"
)

func siteWith(subnet string) site.Site {
	here := site.Site{Project: "shop", Region: "us-east1", NetworkProject: "host"}
	here.Subnetwork = here.Subnets(here.Region).Named(subnet)
	return here
}

func mustParse(t rapid.TB, s spec, subnet string) Desired {
	t.Helper()
	d, err := ParseSpec(s, siteWith(subnet))
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func oneOf[T any](t *rapid.T, label string, values ...T) T {
	return rapid.SampledFrom(values).Draw(t, label)
}

func checkEqual[T any](t rapid.TB, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.EquateComparable(netip.Addr{})); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

// cloud holds one endpoint, and refuses the writes that Compute would.
type cloud struct {
	address *model.Address
	rule    *model.Endpoint
	// byNumber has targets read back with their projects' numbers.
	byNumber bool
	reserved byte
	// noAutomateDNSZone is what the rule was created with. A read does not return it.
	noAutomateDNSZone bool
}

func (c *cloud) take(t rapid.TB, d Desired, step Step) {
	switch {
	case step == ReserveAddress && c.address == nil:
		c.address = new(d.Address("name", owner.Mark{}))
		if c.reserved++; !d.IP.IsValid() {
			c.address.IP = netip.AddrFrom4([4]byte{10, 9, 9, c.reserved})
		}
	case step == Connect && c.address != nil && c.rule == nil:
		c.rule = &model.Endpoint{
			EndpointSettings: d.Endpoint(model.Ref{}, owner.Mark{}),
			IP:               c.address.IP,
			Status:           pscv1.Accepted,
			Labels:           map[string]string{"goog-made": "yes"},
		}
		c.noAutomateDNSZone, c.rule.NoAutomateDNSZone = c.rule.NoAutomateDNSZone, false
		if c.byNumber {
			c.rule.Target.Project = "1234"
		}
	case (step == Disconnect || step == DisconnectToMove) && c.rule != nil:
		c.rule = nil
	case step == ReleaseAddressToMove && c.address != nil && c.rule == nil:
		c.address = nil
	case step == SetGlobalAccess && c.rule != nil:
		c.rule.GlobalAccess = d.GlobalAccess
	case step == SetLabels && c.rule != nil:
		c.rule.Labels = d.LabelsFor(*c.rule)
	default:
		t.Fatalf("step %d cannot be taken with %+v and %+v", step, c.address, c.rule)
	}
}

// converge follows the plan to its end, and returns the steps taken. pick chooses among those on offer.
func (c *cloud) converge(t rapid.TB, d Desired, pick func([]Step) Step) (taken []Step) {
	for steps := d.Steps(c.address, c.rule); len(steps) > 0; steps = d.Steps(c.address, c.rule) {
		step := pick(steps)
		if slices.Contains(taken, step) {
			t.Fatalf("step %d comes again after %v", step, taken)
		}
		c.take(t, d, step)
		taken = append(taken, step)
	}
	return taken
}

func TestTheStepsOfEachChange(t *testing.T) {
	plain, placed := spec{ServiceAttachment: db}, spec{ServiceAttachment: db, Subnetwork: "a", IPAddress: "10.0.0.1"}
	replace, move := []Step{Disconnect, Connect}, []Step{DisconnectToMove, ReleaseAddressToMove, ReserveAddress, Connect}
	for what, c := range map[string]struct {
		before, after spec
		newDefault    string
		status        pscv1.ConnectionStatus
		want          []Step
	}{
		"pending":  {plain, plain, defaultSubnet, pscv1.Pending, nil},
		"rejected": {plain, plain, defaultSubnet, pscv1.Rejected, nil},
		"closed":   {plain, plain, defaultSubnet, pscv1.Closed, replace},
		"another project's attachment": {
			plain, spec{ServiceAttachment: dbOfAnother}, defaultSubnet, pscv1.Accepted, replace,
		},
		"the attachment by URL": {
			plain, spec{ServiceAttachment: "https://www.googleapis.com/compute/beta/" + db}, defaultSubnet, pscv1.Accepted,
			nil,
		},
		"no DNS zone": {
			plain, spec{ServiceAttachment: db, NoAutomateDNSZone: true}, defaultSubnet, pscv1.Accepted, replace,
		},
		"global access": {
			plain, spec{ServiceAttachment: db, GlobalAccess: true}, defaultSubnet, pscv1.Accepted, []Step{SetGlobalAccess},
		},
		"the last label goes": {
			spec{ServiceAttachment: db, Labels: map[string]string{"a": ""}}, plain, defaultSubnet, pscv1.Accepted,
			[]Step{SetLabels},
		},
		"another default subnet": {plain, plain, "other", pscv1.Accepted, nil},
		"the spec pins what it has": {
			plain, spec{ServiceAttachment: db, Subnetwork: defaultSubnet, IPAddress: "10.9.9.1"}, defaultSubnet,
			pscv1.Accepted, nil,
		},
		"the address is left out": {
			placed, spec{ServiceAttachment: db, Subnetwork: "a"}, defaultSubnet, pscv1.Accepted, nil,
		},
		"another address": {
			placed, spec{ServiceAttachment: db, Subnetwork: "a", IPAddress: "10.0.0.2"}, defaultSubnet, pscv1.Accepted, move,
		},
		"another subnet": {
			plain, spec{ServiceAttachment: db, Subnetwork: "a"}, defaultSubnet, pscv1.Accepted, move,
		},
		"back to the default subnet": {placed, plain, defaultSubnet, pscv1.Accepted, move},
		"no default subnet to go back to": {
			spec{ServiceAttachment: dbInTheWest, Subnetwork: "a"}, spec{ServiceAttachment: dbInTheWest}, defaultSubnet,
			pscv1.Accepted, nil,
		},
	} {
		t.Run(what, func(t *testing.T) {
			for _, byNumber := range []bool{false, true} {
				state := cloud{byNumber: byNumber}
				state.converge(t, mustParse(t, c.before, defaultSubnet), slices.Min)
				state.rule.Status = c.status
				checkEqual(t, c.want, state.converge(t, mustParse(t, c.after, c.newDefault), slices.Min))
			}
		})
	}
}

func drawSpec(t *rapid.T) spec {
	return spec{
		ServiceAttachment: oneOf(t, "target", db, db+"2", dbOfAnother),
		Subnetwork:        oneOf(t, "subnet", "", defaultSubnet, "a"),
		IPAddress:         oneOf(t, "address", "", "10.0.0.1", "10.0.0.2"),
		GlobalAccess:      rapid.Bool().Draw(t, "global access"),
		NoAutomateDNSZone: rapid.Bool().Draw(t, "no DNS zone"),
		Labels:            oneOf(t, "labels", nil, map[string]string{"a": "1"}, map[string]string{"a": "2", "b": ""}),
	}
}

// drawCloud follows the plans of some earlier specs, each only part of the way.
func drawCloud(t *rapid.T) *cloud {
	c := &cloud{byNumber: rapid.Bool().Draw(t, "by number")}
	for range rapid.IntRange(0, 3).Draw(t, "earlier specs") {
		d := mustParse(t, drawSpec(t), oneOf(t, "default subnet", defaultSubnet, "other"))
		for range rapid.IntRange(1, 6).Draw(t, "steps") {
			if steps := d.Steps(c.address, c.rule); len(steps) > 0 {
				c.take(t, d, steps[0])
			}
		}
	}
	if c.rule != nil {
		c.rule.Status = oneOf(t, "status", pscv1.Accepted, pscv1.Pending, pscv1.Closed)
		if rapid.IntRange(0, 4).Draw(t, "address lost") == 4 {
			c.address = nil
		}
	}
	return c
}

func TestThePlanEndsAtTheSpecFromAnyState(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, s := drawCloud(t), drawSpec(t)
		d := mustParse(t, s, defaultSubnet)
		c.converge(t, d, func(steps []Step) Step { return oneOf(t, "step", steps...) })

		if s.IPAddress != "" && c.address.IP.String() != s.IPAddress || s.Subnetwork != "" &&
			c.address.Subnet.Name != s.Subnetwork {
			t.Errorf("the address is %+v", c.address)
		}
		if c.rule.IP != c.address.IP || c.rule.Status == pscv1.Closed || c.rule.GlobalAccess != s.GlobalAccess ||
			c.noAutomateDNSZone != s.NoAutomateDNSZone {
			t.Errorf("the rule is %+v", c.rule)
		}
		checkEqual(t, s.ServiceAttachment, owner.ParseMark(c.rule.Description).ServiceAttachment)
		labels := map[string]string{"goog-made": "yes"}
		maps.Copy(labels, s.Labels)
		checkEqual(t, labels, c.rule.Labels)
	})
}

func TestTheAddressOutlivesEveryChangeToTheRule(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, before, after := drawCloud(t), drawSpec(t), drawSpec(t)
		c.converge(t, mustParse(t, before, defaultSubnet), slices.Min)
		address := c.address
		c.rule.Status = oneOf(t, "status", pscv1.Accepted, pscv1.Closed)
		after.Subnetwork, after.IPAddress = before.Subnetwork, before.IPAddress
		if steps := c.converge(t, mustParse(t, after, defaultSubnet), slices.Max); c.address != address {
			t.Fatalf("the steps %v gave up the address", steps)
		}
	})
}

func TestASubnetIsOfTheNetworksProjectAndTheAttachmentsRegion(t *testing.T) {
	for _, c := range []struct{ attachment, subnet, want string }{
		{db, "", "projects/host/regions/us-east1/subnetworks/nodes"},
		{dbInTheWest, "a", "projects/host/regions/us-west1/subnetworks/a"},
		{db, "projects/other/regions/us-east1/subnetworks/a", "projects/other/regions/us-east1/subnetworks/a"},
	} {
		d := mustParse(t, spec{ServiceAttachment: c.attachment, Subnetwork: c.subnet}, defaultSubnet)
		checkEqual(t, c.want, d.Subnet.String())
		checkEqual(t, nil, d.RequireSubnet())
	}
}

func checkNeedsUser(t *testing.T, err error, reason, problem string) {
	t.Helper()
	if c := reconcile.Classify(err); c.Class != reconcile.ClassNeedsUser || c.Reason != reason ||
		!strings.Contains(err.Error(), problem) {
		t.Errorf("got %v (%s), want %q (%s)", err, c.Reason, problem, reason)
	}
}

func TestABadSpecNamesTheBadField(t *testing.T) {
	for problem, s := range map[string]spec{
		`serviceAttachment: "db"`:                  {ServiceAttachment: "db"},
		"ipAddress: ":                              {ServiceAttachment: db, IPAddress: "10.0.0.1/32"},
		`subnetwork: "A"`:                          {ServiceAttachment: db, Subnetwork: "A"},
		"not in the attachment's region, us-east1": {ServiceAttachment: db, Subnetwork: "regions/us-west1/subnetworks/a"},
	} {
		_, err := ParseSpec(s, siteWith(defaultSubnet))
		checkNeedsUser(t, err, reconcile.ReasonInvalidSpec, problem)
	}
	checkNeedsUser(
		t,
		mustParse(t, spec{ServiceAttachment: dbInTheWest}, defaultSubnet).RequireSubnet(),
		reconcile.ReasonInvalidSpec,
		"no default subnet in us-west1",
	)
}

func TestCheckSubnet(t *testing.T) {
	for _, c := range []struct{ purpose, address, problem string }{
		{"", "", ""},
		{"PRIVATE", "10.0.0.9", ""},
		{"PRIVATE_RFC_1918", "", ""},
		{"PRIVATE_SERVICE_CONNECT", "", "the purpose PRIVATE_SERVICE_CONNECT"},
		{"REGIONAL_MANAGED_PROXY", "", "the purpose REGIONAL_MANAGED_PROXY"},
		{"PRIVATE", "10.0.1.9", "outside subnet nodes, which has 10.0.0.0/24"},
	} {
		err := mustParse(t, spec{ServiceAttachment: db, IPAddress: c.address}, defaultSubnet).CheckSubnet(model.Subnet{
			Purpose: c.purpose, Range: netip.MustParsePrefix("10.0.0.0/24"),
		})
		if c.problem == "" {
			checkEqual(t, nil, err)
		} else {
			checkNeedsUser(t, err, ReasonSubnetUnsuitable, c.problem)
		}
	}
}

func TestAnAddressThatIsStillBeingReservedIsKept(t *testing.T) {
	d := mustParse(t, spec{ServiceAttachment: db, IPAddress: "10.0.0.1"}, defaultSubnet)
	address := d.Address("name", owner.Mark{})
	address.IP = netip.Addr{}
	checkEqual(t, []Step{Connect}, d.Steps(&address, nil))
}

func TestANewDefaultSparesAnEndpointThatOnceNamedTheOldOne(t *testing.T) {
	var c cloud
	c.converge(t, mustParse(t, spec{ServiceAttachment: db, Subnetwork: defaultSubnet}, defaultSubnet), slices.Min)
	cleared, later := mustParse(
		t, spec{ServiceAttachment: db}, defaultSubnet,
	), mustParse(t, spec{ServiceAttachment: db}, "other")
	checkEqual(t, nil, c.converge(t, cleared, slices.Min))
	checkEqual(t, false, later.AppliesDefault(c.address))
	later.DefaultApplied = cleared.AppliesDefault(c.address)
	checkEqual(t, nil, c.converge(t, later, slices.Min))
}

func TestARuleWhoseDNSSettingIsUnknownIsReplacedOnlyAfterAnEdit(t *testing.T) {
	for _, value := range []bool{false, true} {
		var c cloud
		d := mustParse(t, spec{ServiceAttachment: db, NoAutomateDNSZone: value}, defaultSubnet)
		c.converge(t, d, slices.Min)
		c.rule.Description = owner.Mark{ServiceAttachment: db}.String()
		checkEqual(t, nil, d.Steps(c.address, c.rule))
		d.AssumedNoAutomateDNSZone, d.NoAutomateDNSZone = d.AssumeDNSZone(c.rule), !value
		checkEqual(t, []Step{Disconnect, Connect}, c.converge(t, d, slices.Min))
	}
}

func TestARollbackRestoresWhatWorkedFromAnyStepOfAReplacement(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, before, after := &cloud{byNumber: rapid.Bool().Draw(t, "by number")}, drawSpec(t), drawSpec(t)
		c.converge(t, mustParse(t, before, defaultSubnet), slices.Min)
		d := mustParse(t, after, defaultSubnet)
		checkEqual(t, !d.InPlace(c.address, c.rule), d.IsDisruptive(c.address, c.rule))
		previous := d.Previous(*c.address, c.rule)
		for range rapid.IntRange(0, 4).Draw(t, "steps") {
			if steps := d.Steps(c.address, c.rule); len(steps) > 0 {
				c.take(t, d, steps[0])
			}
		}
		back, err := Rollback(after, previous, siteWith(defaultSubnet))
		checkEqual(t, nil, err)
		c.converge(t, back, slices.Min)
		checkEqual(t, previous, back.Previous(*c.address, c.rule))
		checkEqual(t, before.ServiceAttachment, previous.ServiceAttachment)
	})
}
