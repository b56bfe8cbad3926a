package exportplan

import (
	"slices"
	"strings"
	"testing"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/publish"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/record"
)

var eastOwner = model.Identity{Cluster: "east", ClusterSet: "prod"}

func checkIncomplete(t *testing.T, err error, reason, says string) {
	t.Helper()
	got := reconcile.Classify(err)
	if got.Class != reconcile.ClassNeedsUser || got.Reason != reason ||
		!strings.Contains(err.Error(), says) {
		t.Errorf("got %+v, want a %s error for the user that says %q", got, reason, says)
	}
}

func TestInstancesForKeepsRoomForTheRecordAndNamesTheQuota(t *testing.T) {
	for _, test := range []struct {
		pods, room, instances int
		says                  string
	}{{0, 1, 1, ""}, {3, 4, 4, ""}, {3, 3, 3, "only 2 of 3"}, {3, 1, 1, "1000 instances per service"}} {
		instances, err := instancesFor(eastOwner, webExport(test.pods), nil, test.room)
		if len(instances) != test.instances || instances[record.ExportID(eastOwner)] == nil {
			t.Errorf("%+v: got %v", test, instances)
		}
		if test.says == "" {
			checkEqual(t, nil, err)
		} else {
			checkIncomplete(t, err, "QuotaExceeded", test.says)
		}
	}
}

func TestBadMetadataBlocksANewExportButNotTheEndpointsOfAnOldOne(t *testing.T) {
	for reason, test := range map[string]struct {
		annotations map[string]string
		says        string
	}{
		"QuotaExceeded":   {map[string]string{"big": strings.Repeat("x", 5000)}, "5000 characters"},
		"InvalidMetadata": {map[string]string{"not a key": "x"}, "not a key"},
	} {
		t.Run(reason, func(t *testing.T) {
			export := webExport(2)
			export.Spec.Annotations = test.annotations
			instances, err := instancesFor(eastOwner, export, nil, model.MaxInstances)
			checkIncomplete(t, err, reason, test.says)
			checkEqual(t, nil, instances)

			id := record.ExportID(eastOwner)
			stored, err := instancesFor(eastOwner, webExport(1), nil, model.MaxInstances)
			checkEqual(t, nil, err)
			stored[id] = record.Stamped(stored[id], 7)
			instances, err = instancesFor(eastOwner, export, stored, model.MaxInstances)
			checkIncomplete(t, err, reason, test.says)
			checkEqual(t, 3, len(instances))
			checkEqual(t, true, record.Matches(stored[id], instances[id]))
		})
	}
}

func TestNew(t *testing.T) {
	export := webExport(1)
	stored, err := instancesFor(eastOwner, export, nil, model.MaxInstances)
	checkEqual(t, nil, err)
	for id, attributes := range stored {
		stored[id] = record.Stamped(attributes, 1)
	}
	recordID := record.ExportID(eastOwner)
	published := publish.Observed{Listed: true, Stored: stored, Room: 2}

	for name, test := range map[string]struct {
		export   *model.Export
		observed publish.Observed
		// want holds the start of each write's description.
		want             []string
		full, incomplete bool
	}{
		"not listed yet": {export: &export},
		"a new export": {
			export: &export, observed: publish.Observed{Listed: true, Room: 3}, want: []string{"register instance " + recordID},
		},
		"nothing changed":       {export: &export, observed: published, full: true},
		"no room for one more":  {export: new(webExport(2)), observed: published, full: true, incomplete: true},
		"endpoints leave first": {observed: published, want: []string{"deregister instance tcp-10_0_0_1-8080-"}},
	} {
		t.Run(name, func(t *testing.T) {
			plan := New(eastOwner, test.export, test.observed)
			matches := func(write publish.Write, want string) bool { return strings.HasPrefix(write.String(), want) }
			if !slices.EqualFunc(plan.Writes, test.want, matches) {
				t.Errorf("got %v, want %v", plan.Writes, test.want)
			}
			checkEqual(t, test.full, plan.ServiceFull)
			checkEqual(t, test.incomplete, plan.IncompleteErr != nil)
		})
	}
}
