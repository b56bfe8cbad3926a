package record

import (
	"errors"
	"maps"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
)

func TestAnyAnnotationRoundTripsInLegalAttributes(t *testing.T) {
	awkward := rapid.StringOfN(rapid.RuneFrom([]rune(" \t\n%\"'\\+<&é世😀\x00\x7f20")), 0, 100, -1)
	rapid.Check(t, func(t *rapid.T) {
		export := webExport()
		export.Spec.Annotations = map[string]string{
			// The padding moves the cut between two attributes through the text that follows.
			"a": strings.Repeat("x", rapid.IntRange(700, 900).Draw(t, "padding")),
			"b": awkward.Draw(t, "awkward"),
			"c": rapid.StringN(0, 100, -1).Draw(t, "any"),
		}
		instances := published(t, east, export)
		checkLegal(t, instances)
		exports, problems := DecodeExports("prod", instances)
		checkEqual(t, nil, problems)
		checkEqual(t, []model.Export{export}, exports)
	})
}

func TestARecordMayFillAnInstanceAndNoMore(t *testing.T) {
	export := webExport()
	var largest model.Attributes
	for length := 4500; length <= 5000; length++ {
		export.Spec.Annotations = map[string]string{"a": strings.Repeat("x", length)}
		attributes, err := EncodeExport(east, export)
		if err == nil {
			largest = attributes
			continue
		}
		tooLarge, ok := errors.AsType[*TooLargeError](err)
		if !ok || tooLarge.Size != 5001 || !strings.Contains(err.Error(), "quota of 5000") || largest == nil {
			t.Fatalf("first error, at length %d: %v", length, err)
		}
		checkLegal(t, model.Instances{"largest": Stamped(largest, math.MaxInt64)})
		return
	}
	t.Fatal("no record was refused")
}

func TestAnUnreadableRecordFallsBackOnTheEndpoints(t *testing.T) {
	for name, test := range map[string]struct{ key, value, problem string }{
		"later format": {"MCS_FORMAT", "2", "upgrade"},
		"cut JSON":     {"MCS_DATA_0", `{"created":`, "JSON"},
		"bad escape":   {"MCS_DATA_0", `%zz`, "escape"},
		"invalid spec": {"MCS_DATA_0", `{"spec":{"type":"Other"}}`, "Other"},
	} {
		t.Run(name, func(t *testing.T) {
			want := webExport(webEndpoint())
			instances := published(t, east, want)
			instances[ExportID(east)][test.key], want.Inferred = test.value, true
			exports, problems := DecodeExports("prod", instances)
			checkEqual(t, []model.Export{want}, exports)
			if len(problems) != 1 || !strings.Contains(problems[0].Error(), test.problem) {
				t.Errorf("problems = %v, want one about %q", problems, test.problem)
			}
		})
	}
}

func TestALaterReleaseMayAddFieldsAndKinds(t *testing.T) {
	instances := published(t, east, webExport())
	own := instances[ExportID(east)]
	own["MCS_DATA_0"] = `{"novelty":true,` + own["MCS_DATA_0"][1:]
	instances["novel"] = with(own, "MCS_KIND", "novelty")
	exports, problems := DecodeExports("prod", instances)
	checkEqual(t, nil, problems)
	checkEqual(t, []model.Export{webExport()}, exports)
}

func TestDecodeExportsTakesOnlyTheClustersetsValidClusters(t *testing.T) {
	west := webExport(webEndpoint())
	west.Cluster = "west"
	instances := published(t, model.Identity{Cluster: "west", ClusterSet: "prod"}, west)
	maps.Copy(instances, published(t, east, webExport()))
	maps.Copy(instances, published(t, model.Identity{Cluster: "east", ClusterSet: "test"}, west))
	instances["ecs-task"] = model.Attributes{"AWS_INSTANCE_IPV4": "10.9.9.9"}
	instances["bad-cluster"] = with(awsInstance(), "CLUSTER_ID", "not a label")

	exports, problems := DecodeExports("prod", instances)
	checkEqual(t, []model.Export{webExport(), west}, exports)
	if len(problems) != 1 || !strings.Contains(problems[0].Error(), "not a label") {
		t.Errorf("problems = %v, want one about the cluster id", problems)
	}
}

func TestMatchesIgnoresOnlyTheStampsValue(t *testing.T) {
	wanted := model.Attributes{"READY": "true"}
	for name, test := range map[string]struct {
		stored model.Attributes
		want   bool
	}{
		"stamped":         {Stamped(wanted, 5), true},
		"absent":          {nil, false},
		"never stamped":   {wanted, false},
		"other value":     {Stamped(with(wanted, "READY", "false"), 5), false},
		"extra attribute": {Stamped(with(wanted, "HOSTNAME", ""), 5), false},
	} {
		if got := Matches(test.stored, wanted); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
