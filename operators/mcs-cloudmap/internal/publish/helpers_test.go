package publish

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/record"
)

const (
	anchor     = "anchor"
	maxBackoff = 30 * time.Second
)

func isOurs(attributes model.Attributes) bool { return attributes["CLUSTER_ID"] == "east" }

func endpoint(ready bool) model.Attributes {
	return model.Attributes{"CLUSTER_ID": "east", "READY": strconv.FormatBool(ready)}
}

// wish returns the anchor and a ready endpoint for each id.
func wish(ids ...string) model.Instances {
	instances := model.Instances{anchor: {"CLUSTER_ID": "east"}}
	for _, id := range ids {
		instances[id] = endpoint(true)
	}
	return instances
}

func othersInstances() model.Instances {
	return model.Instances{"wests": {"CLUSTER_ID": "west"}, "nobodys": {"READY": "true"}}
}

// rig is a ledger and its service, which also holds instances of others.
type rig struct {
	t      rapid.TB
	cloud  *fakeCloud
	ledger *Ledger
}

func newRig(t rapid.TB) *rig {
	r := &rig{t: t, cloud: &fakeCloud{instances: othersInstances()}}
	r.restart()
	return r
}

func (r *rig) restart() {
	r.ledger = &Ledger{Cloud: r.cloud, Owns: isOurs, Anchor: anchor, MaxBackoff: maxBackoff}
}

func (r *rig) sync(wanted model.Instances) Progress {
	return r.ledger.Sync(context.Background(), func(model.Instances, int) model.Instances { return wanted })
}

// pursue calls Sync whenever it asks to be called, until it is done or the time is up.
func (r *rig) pursue(wanted model.Instances, limit time.Duration) Progress {
	r.t.Helper()
	for end := time.Now().Add(limit); ; {
		progress := r.sync(wanted)
		if progress.Err == nil || !time.Now().Before(end) {
			return progress
		}
		if progress.Again <= 0 || progress.Again > maxBackoff {
			r.t.Fatalf("Sync asks to be called again in %s", progress.Again)
		}
		time.Sleep(min(progress.Again, time.Until(end)))
	}
}

// converge fails unless the service comes to hold exactly what is wanted, beside the others' instances.
func (r *rig) converge(wanted model.Instances) {
	r.t.Helper()
	if progress := r.pursue(wanted, 3*maxBackoff); progress.Err != nil {
		r.t.Fatalf("not settled: %v", progress.Err)
	}
	// An operation that the ledger has lost sight of must have its chance to land.
	time.Sleep(operationTime)
	r.cloud.finishDue()
	want := othersInstances()
	for id, attributes := range wanted {
		want[id] = record.Stamped(attributes, record.Stamp(r.cloud.instances[id]))
	}
	checkEqual(r.t, want, r.cloud.instances)
	if digest, known := r.ledger.Digest(); !known || digest != r.digestInCloud() {
		r.t.Fatalf("the ledger's digest is %q, known %t; the service's is %q", digest, known, r.digestInCloud())
	}
}

func (r *rig) digestInCloud() string {
	ours := maps.Clone(r.cloud.instances)
	maps.DeleteFunc(ours, func(_ string, attributes model.Attributes) bool { return !isOurs(attributes) })
	return record.Digest(ours)
}

// takeCalls returns the calls since it was last asked, sorted and without the polls.
func (r *rig) takeCalls() []string {
	calls := slices.DeleteFunc(r.cloud.calls, func(call string) bool { return call == "poll" })
	r.cloud.calls = nil
	slices.Sort(calls)
	return calls
}

func failOnce(call string, err error) func(string) error {
	return func(made string) (fault error) {
		if made == call {
			fault, err = err, nil
		}
		return fault
	}
}

func failAlways(prefix string, err error) func(string) error {
	return func(made string) error {
		if strings.HasPrefix(made, prefix) {
			return err
		}
		return nil
	}
}

func checkEqual[T any](t rapid.TB, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}
