// Package faults puts an operator through faults from outside its binary: with a proxy before the API server, and a simulator's own controls.
//
// It records four steps without faults (create, change, scale and delete), and replays each with every fault at every write. Each run must hold that:
//
//  1. the end state is the recorded one, which is what the spec asks for;
//  2. as many resources of each kind came and went as in the recording, and no foreign one;
//  3. it settles in bounded time, with no storm of writes, and further passes write nothing;
//  4. whenever the status says Ready, or the finalizer has gone, that is true;
//  5. the operator does not exit, panic or race, and is denied nothing.
package faults

import (
	"context"
	"encoding/json"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/lab"
)

// Stage is what the user asks for.
type Stage int

// The stages, in the order of the steps. Each differs from the one before.
const (
	Absent Stage = iota
	Created
	Changed
	Scaled
)

func (s Stage) String() string { return [...]string{"absent", "created", "changed", "scaled"}[s] }

// Progress is what the status says of the stage that was last applied.
type Progress int

// Done is Ready, or for Absent that the objects have gone. Stalled needs the user.
const (
	Working Progress = iota
	Done
	Stalled
)

// Two kinds of resource are special. Foreign is somebody else's. Pending is an operation that runs: no stage wants one, and they are not counted.
const (
	Foreign = "foreign"
	Pending = "pending"
)

// Resource is one thing that exists, in the cloud or the cluster.
type Resource struct {
	Kind string
	// ID should differ for one that is made again.
	ID string
	// Summary is what the spec decides. Detail is the rest, less what differs between clean runs.
	Summary, Detail string
	// Broken says that the cloud reports it as failed, so that one more of its kind may come and go.
	Broken bool
}

// Scenario is the user's side: some objects, and how to see what has come of them.
type Scenario interface {
	// Apply makes the user's objects those of a stage, from any other. It does not wait for the operator.
	Apply(context.Context, Stage) error
	// ApplyInvalid makes them something that the schema takes and the operator must refuse.
	ApplyInvalid(context.Context) error
	Progress(context.Context, Stage) (Progress, error)
	Observe(context.Context) ([]Resource, error)
	// Want lists the kind and summary of each resource at a stage, as "KIND SUMMARY".
	Want(Stage) []string
	// GuaranteedKinds lists the kinds that must be as wanted whenever the report is Done.
	GuaranteedKinds(Stage) []string
	// Drifts are changes made behind the operator's back, by name. Each waits until it has been made.
	Drifts() map[string]func(context.Context) error
	// Rename, called while Absent, has the next objects take new names.
	Rename(context.Context) error
}

// Failure is a way for a server to turn a call down.
type Failure int

// FailedOperation accepts a write, and fails its operation.
const (
	Throttled Failure = iota
	Unavailable
	Conflict
	Forbidden
	FailedOperation
)

// Call names a kind of request, such as "PATCH services/status". A later page of a list is a kind of its own.
type Call struct {
	Name  string
	Write bool
	// Invocation, for an SDK that retries by itself, is the same in each attempt. All are refused with the first, or the operator would never see a refusal.
	Invocation string
}

// Cloud is a simulator.
type Cloud interface {
	// Describe returns no name for a request that is not the operator's, or that belongs to no pass, as a heartbeat.
	Describe(*http.Request) Call
	// CanInject reports whether the cloud has such a refusal, and Inject has it give that to the next request.
	CanInject(Failure) bool
	Inject(Failure)
	// Lag makes operations slow and reads stale.
	Lag()
	// Recover ends both.
	Recover()
}

// Subject is an operator that is installed and not started, with a scenario at Absent.
type Subject struct {
	Scenario
	// Name is OPERATOR/SCENARIO.
	Name     string
	Lab      *lab.Lab
	Operator *lab.Operator
	// Args shorten its periods.
	Args []string
	// IdleReads is how many reads it makes in two passes over the scenario when nothing changes. At Absent it may make none.
	IdleReads int
	// Cloud, if there is one, has Interceptor before it.
	Cloud       Cloud
	Interceptor *lab.Interceptor

	// Deletions, CRDDeletions and LabelRemovals are the runs of three faults, by name.
	Deletions     map[string]Deletion
	CRDDeletions  map[string]CRDDeletion
	LabelRemovals map[string]LabelRemoval
}

// ProgressOf reads kstatus conditions.
func ProgressOf(object metav1.Object, conditions []metav1.Condition) Progress {
	for report, conditionType := range map[Progress]string{Done: "Ready", Stalled: "Stalled"} {
		if c := meta.FindStatusCondition(conditions, conditionType); c != nil && c.Status == metav1.ConditionTrue && c.ObservedGeneration == object.GetGeneration() && object.GetDeletionTimestamp() == nil {
			return report
		}
	}
	return Working
}

// GetProgress gets an object, and reads its conditions. At Absent it is Done once the object has gone.
func GetProgress(ctx context.Context, c client.Reader, stage Stage, object client.Object, conditions *[]metav1.Condition) (Progress, error) {
	switch err := c.Get(ctx, client.ObjectKeyFromObject(object), object); {
	case stage == Absent && apierrors.IsNotFound(err):
		return Done, nil
	case stage == Absent || err != nil:
		return Working, client.IgnoreNotFound(err)
	default:
		return ProgressOf(object, *conditions), nil
	}
}

// JSON returns a value as a Resource's Detail.
func JSON(values ...any) string {
	encoded, err := json.Marshal(values)
	if err != nil {
		return err.Error()
	}
	return string(encoded)
}
