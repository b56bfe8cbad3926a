package mirror

import (
	"context"
	"maps"
	"strconv"
	"time"

	"pgregory.net/rapid"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/record"
)

const maxPause = time.Minute

var key = model.Key{Namespace: "demo", Name: "web"}

type version struct {
	instances model.Instances
	revision  model.Revision
}

// fakeCloud remembers every state of one service, so that discovery can answer with any of them.
type fakeCloud struct {
	history []version
	// lag is how many versions behind discovery is.
	lag int
	// upsertRaises is what Cloud Map leaves unstated: whether replacing an instance raises the revision.
	upsertRaises         bool
	discoverErr, listErr error
	discoveries, lists   int
}

func (c *fakeCloud) Discover(context.Context, model.Key, model.Attributes, time.Time) (model.Instances, model.Revision, error) {
	if c.discoveries++; c.discoverErr != nil {
		return nil, model.Revision{}, c.discoverErr
	}
	v := c.history[max(len(c.history)-1-c.lag, 0)]
	return v.instances, v.revision, nil
}

func (c *fakeCloud) List(context.Context, model.Key, time.Time) (model.Instances, error) {
	if c.lists++; c.listErr != nil {
		return nil, c.listErr
	}
	return c.latest().instances, nil
}

func (c *fakeCloud) latest() version { return c.history[len(c.history)-1] }

// write stores or, with nil, removes an instance.
func (c *fakeCloud) write(id string, attributes model.Attributes) {
	next := version{model.Instances{}, c.latest().revision}
	maps.Copy(next.instances, c.latest().instances)
	if next.instances[id] == nil || attributes == nil || c.upsertRaises {
		next.revision[0]++
	}
	if next.instances[id] = attributes; attributes == nil {
		delete(next.instances, id)
	}
	c.history = append(c.history, next)
}

// deleteService starts the revision again, as a service that is made anew does.
func (c *fakeCloud) deleteService() { c.history = append(c.history, version{}) }

// rig is a mirror of a service that the cluster east exports.
type rig struct {
	*fakeCloud
	t        rapid.TB
	mirror   *Mirror
	imported bool
	// shown is the earliest version that the views so far can be explained by.
	shown int
}

func newRig(t rapid.TB) *rig {
	cloud := &fakeCloud{history: []version{{}}}
	return &rig{fakeCloud: cloud, t: t, mirror: New(cloud, maxPause), imported: true}
}

func foreignPod(cluster string, n int, ready bool) model.Attributes {
	return model.Attributes{
		"CLUSTER_ID": cluster, "CLUSTERSET_ID": "prod", "AWS_INSTANCE_IPV4": "10.0.0." + strconv.Itoa(n), "AWS_INSTANCE_PORT": "80",
		"SERVICE_PORT": "80", "SERVICE_PROTOCOL": "TCP", "READY": strconv.FormatBool(ready),
	}
}

// putPod registers a pod of east, with a stamp later than all before it.
func (r *rig) putPod(n int) {
	r.write(strconv.Itoa(n), record.Stamped(foreignPod("east", n, true), int64(len(r.history))))
}

func (r *rig) removePod(n int) { r.write(strconv.Itoa(n), nil) }

// observe asks with an index that is up to date, and fails if the view has gone back in time.
func (r *rig) observe() Outcome {
	r.t.Helper()
	hints := map[string]string{"east": digests("prod", r.latest().instances)["east"]}
	outcome := r.mirror.Observe(context.Background(), Query{Key: key, ClusterSet: "prod", Hints: hints, Imported: r.imported})
	for was := r.shown; outcome.View != nil && !r.shows(outcome, r.shown); {
		if r.shown++; r.shown == len(r.history) {
			r.t.Fatalf("the view has gone back from version %d to %+v", was, outcome.View.Exports)
		}
	}
	return outcome
}

func (r *rig) shows(outcome Outcome, n int) bool {
	return outcome.View != nil && maps.Equal(outcome.View.Digests, digests("prod", r.history[n].instances))
}

// reread forces a read, which discovery answers from so many versions ago.
func (r *rig) reread(lag int) Outcome {
	r.t.Helper()
	r.lag = lag
	r.mirror.Expire(key)
	return r.observe()
}

func (r *rig) checkSettled(outcome Outcome) {
	r.t.Helper()
	if !r.shows(outcome, len(r.history)-1) || outcome.Again != 0 || outcome.Err != nil {
		r.t.Fatalf("not settled on the latest version: %+v, view %+v", outcome, outcome.View)
	}
}

func (r *rig) checkCalls(discoveries, lists int) {
	r.t.Helper()
	if r.discoveries != discoveries || r.lists != lists {
		r.t.Fatalf("%d discoveries and %d lists, want %d and %d", r.discoveries, r.lists, discoveries, lists)
	}
}
