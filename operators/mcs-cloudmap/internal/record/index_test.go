package record

import (
	"fmt"
	"maps"
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
)

var longestMember = Member{
	Identity: model.Identity{Cluster: strings.Repeat("c", 63), ClusterSet: strings.Repeat("s", 253)},
	UID:      "721ab723-13bc-11e5-aec2-42010af0021e",
}

func encodeIndex(t rapid.TB, member Member, heartbeat Heartbeat, hints Hints) model.Instances {
	t.Helper()
	instances, err := EncodeIndex(member, heartbeat, hints)
	if err != nil {
		t.Fatal(err)
	}
	return instances
}

func hintKey(n, width int) model.Key {
	return model.Key{Namespace: fmt.Sprintf("%0*d", width, n%10), Name: fmt.Sprintf("%0*d", width, n)}
}

func manyHints(count, width int) Hints {
	hints := Hints{}
	for n := range count {
		hints[hintKey(n, width)] = model.Hash(fmt.Sprint(n))
	}
	return hints
}

func checkIndexRoundTrip(t rapid.TB, hints Hints) {
	t.Helper()
	instances := stampAll(encodeIndex(t, longestMember, Heartbeat{}, hints), math.MaxInt64)
	checkLegal(t, instances)
	entries, problems := DecodeIndex(instances)
	checkEqual(t, nil, problems)
	if entry := entries[longestMember]; len(entries) != 1 || !maps.Equal(entry.Hints, hints) ||
		entry.Heartbeat.Hints != hints.Digest() {
		t.Fatalf("%d hints came back as %d, in %d entries, or under another digest",
			len(hints), len(entry.Hints), len(entries))
	}
}

func TestIndexRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkIndexRoundTrip(t, manyHints(rapid.IntRange(0, 300).Draw(t, "count"), rapid.IntRange(1, 63).Draw(t, "width")))
	})
}

func TestIndexHoldsThousandsOfTheLongestKeys(t *testing.T) {
	checkIndexRoundTrip(t, manyHints(3000, 63))
}

func TestAnOverfullIndexIsRefusedAndNotCutShort(t *testing.T) {
	if instances, err := EncodeIndex(longestMember, Heartbeat{}, manyHints(20000, 63)); err == nil {
		t.Errorf("got %d instances and no error", len(instances))
	}
}

func TestOneChangedHintRewritesOneShardAndTheHeartbeat(t *testing.T) {
	hints := manyHints(1000, 20)
	before := encodeIndex(t, longestMember, Heartbeat{}, hints)
	hints[hintKey(500, 20)] = model.Hash("changed")
	after := encodeIndex(t, longestMember, Heartbeat{}, hints)
	checkEqual(t, len(before), len(after))

	changed := map[string]int{}
	for id, attributes := range after {
		if !maps.Equal(attributes, before[id]) {
			changed[attributes["MCS_KIND"]]++
		}
	}
	checkEqual(t, map[string]int{"heartbeat": 1, "shard": 1}, changed)
}

func TestDecodeIndexKeepsMembersApartAndSkipsWhatItCannotRead(t *testing.T) {
	first, twin, later := Member{east, "uid-1"}, Member{east, "uid-2"}, Member{east, "uid-3"}
	instances := model.Instances{}
	for n, member := range []Member{first, twin, later} {
		maps.Copy(instances, encodeIndex(t, member, Heartbeat{}, Hints{hintKey(n, 1): "d"}))
	}
	instances[later.HeartbeatID()]["MCS_FORMAT"] = "2"

	entries, problems := DecodeIndex(instances)
	checkEqual(t, 2, len(entries))
	checkEqual(t, Hints{hintKey(0, 1): "d"}, entries[first].Hints)
	checkEqual(t, Hints{hintKey(1, 1): "d"}, entries[twin].Hints)
	if len(problems) != 1 || !strings.Contains(problems[0].Error(), later.HeartbeatID()) {
		t.Errorf("problems = %v, want one that names the heartbeat", problems)
	}
}

func TestStoppedTakesTheExpiryAndAtLeastFourPeriods(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, test := range []struct {
			age, expiry time.Duration
			want        bool
		}{
			{179 * time.Second, 3 * time.Minute, false},
			{181 * time.Second, 3 * time.Minute, true},
			{119 * time.Second, time.Second, false},
			{121 * time.Second, time.Second, true},
			{-time.Hour, time.Second, false},
		} {
			entry := Entry{Heartbeat: Heartbeat{PeriodMS: 30000}, Stamp: time.Now().Add(-test.age).UnixMilli()}
			if got := entry.Stopped(test.expiry); got != test.want {
				t.Errorf("age %s, expiry %s: got %t", test.age, test.expiry, got)
			}
		}
	})
}
