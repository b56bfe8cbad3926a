package controller

import (
	"strings"
	"testing"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/record"
)

var eastOwner = model.Identity{Cluster: "east", ClusterSet: "prod"}

func checkShortfall(t *testing.T, err error, reason, says string) {
	t.Helper()
	if got := reconcile.Classify(err); got.Class != reconcile.ClassNeedsUser || got.Reason != reason || !strings.Contains(err.Error(), says) {
		t.Errorf("got %+v, want a %s error for the user that says %q", got, reason, says)
	}
}

func TestInstancesForKeepsRoomForTheRecordAndNamesTheQuota(t *testing.T) {
	for _, test := range []struct {
		pods, room, instances int
		says                  string
	}{{0, 1, 1, ""}, {3, 4, 4, ""}, {3, 3, 3, "only 2 of 3"}, {3, 1, 1, "1000 instances per service"}} {
		instances, err := instancesFor(eastOwner, webExport("east", test.pods), nil, test.room)
		if len(instances) != test.instances || instances[record.ExportID(eastOwner)] == nil {
			t.Errorf("%+v: got %v", test, instances)
		}
		if test.says == "" {
			checkEqual(t, nil, err)
		} else {
			checkShortfall(t, err, "QuotaExceeded", test.says)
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
			export := webExport("east", 2)
			export.Spec.Annotations = test.annotations
			instances, err := instancesFor(eastOwner, export, nil, model.MaxInstances)
			checkShortfall(t, err, reason, test.says)
			checkEqual(t, nil, instances)

			id := record.ExportID(eastOwner)
			stored, err := instancesFor(eastOwner, webExport("east", 1), nil, model.MaxInstances)
			checkEqual(t, nil, err)
			stored[id] = record.Stamped(stored[id], 7)
			instances, err = instancesFor(eastOwner, export, stored, model.MaxInstances)
			checkShortfall(t, err, reason, test.says)
			checkEqual(t, 3, len(instances))
			checkEqual(t, true, record.Says(stored[id], instances[id]))
		})
	}
}
