package status

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/common/reconcile"
)

// The conditions of an operator that runs workloads, as OpenShift's ClusterOperators have them.
// All three are always present.
const (
	Available   = "Available"
	Progressing = "Progressing"
	Degraded    = "Degraded"
)

// Their reasons. Degraded may also have a pod's own, such as CrashLoopBackOff.
const (
	ReasonStartup     = "Startup"
	ReasonDeploying   = "Deploying"
	ReasonRolloutHung = "RolloutHung"
	ReasonAsExpected  = "AsExpected"
)

// podGracePeriod is how long a pod may fail outside a rollout, as it does while its node reboots.
const podGracePeriod = 2 * time.Minute

// Progress is what must be remembered of one workload. Keep it in a status, so that it survives a restart.
type Progress struct {
	Name     string `json:"name"`
	Revision string `json:"revision,omitempty"`
	// Settled is true once the revision has been rolled out. Nodes that come or go do not undo that.
	Settled bool `json:"settled,omitempty"`
	// Remaining is the lowest count of pods still to update or become available, and Since is when it was reached.
	Remaining int32       `json:"remaining,omitempty"`
	Since     metav1.Time `json:"since,omitzero"`
}

// Rollout is the state of a group of workloads.
type Rollout struct {
	// Progress is to be stored, and given to the next WatchRollout.
	Progress []Progress
	// Waiting says what is still being rolled out, or is "".
	Waiting string
	// Fault is nil unless a pod cannot run or a rollout hangs.
	Fault error
	// Recheck is how soon the result would change with no event, or 0.
	Recheck time.Duration
}

// WatchRollout compares workloads with their earlier progress. A rollout hangs if it makes no progress for hungAfter.
func WatchRollout(before []Progress, now time.Time, hungAfter time.Duration, workloads ...Workload) Rollout {
	var rollout Rollout
	// hasPassed reports whether a deadline has passed. If not, it asks for a recheck at the deadline.
	hasPassed := func(deadline time.Time) bool {
		left := deadline.Sub(now)
		if left > 0 && (rollout.Recheck == 0 || left < rollout.Recheck) {
			rollout.Recheck = left
		}
		return left <= 0
	}

	var waiting []string
	var podErr, hungErr error
	for _, workload := range workloads {
		progress := workload.progress(before, now)
		rollout.Progress = append(rollout.Progress, progress)
		if len(workload.Troubles) > 0 {
			oldest := workload.Troubles[0]
			// A pod that waits for room, as in a Deployment that is being recreated, often gets it.
			failsRollout := !progress.Settled && oldest.Reason != corev1.PodReasonUnschedulable
			if failsRollout || hasPassed(oldest.Since.Add(podGracePeriod)) {
				podErr = cmp.Or(podErr, workload.podError())
			}
		}
		if progress.Settled {
			continue
		}
		waiting = append(waiting, workload.String())
		if hasPassed(progress.Since.Add(hungAfter)) {
			hungErr = cmp.Or(hungErr, workload.hungError(progress))
		}
	}
	rollout.Waiting = strings.Join(waiting, "; ")
	rollout.Fault = cmp.Or(podErr, hungErr)
	return rollout
}

func (w Workload) podError() error {
	oldest := w.Troubles[0]
	if others := len(w.Troubles) - 1; others > 0 {
		return reconcile.NeedsUser(oldest.Reason, "%s: %s (and %d more pods)", w.Name, oldest.Message, others)
	}
	return reconcile.NeedsUser(oldest.Reason, "%s: %s", w.Name, oldest.Message)
}

func (w Workload) hungError(progress Progress) error {
	return reconcile.NeedsUser(ReasonRolloutHung,
		"%s, and has made no progress since %s; look for pods and nodes that are not ready",
		w, progress.Since.UTC().Format(time.RFC3339))
}

func (w Workload) progress(before []Progress, now time.Time) Progress {
	p := Progress{Name: w.Name, Revision: w.Revision, Remaining: 2 * w.Desired, Since: metav1.NewTime(now).Rfc3339Copy()}
	i := slices.IndexFunc(before, func(b Progress) bool { return b.Name == w.Name && b.Revision == w.Revision })
	if i >= 0 {
		p = before[i]
	}
	switch {
	case p.Settled || w.Done():
		return Progress{Name: w.Name, Revision: w.Revision, Settled: true}
	// Nothing remaining and not done means that the counts are not in yet.
	case w.Observed && (w.remaining() < p.Remaining || p.Remaining == 0 && w.remaining() > 0):
		p.Remaining, p.Since = w.remaining(), metav1.NewTime(now).Rfc3339Copy()
	}
	return p
}

// MarkRollout sets Available, Progressing, Degraded, and Ready with its kstatus companions.
//
// serving says whether the workloads have ever been rolled out. An upgrade or an error leaves them available.
// err is the operator's own error, and takes precedence over the rollout's. A wait does not set Degraded.
func (c *Conditions) MarkRollout(r Rollout, serving bool, err error, readyMessage string) {
	if serving {
		c.Set(Available, metav1.ConditionTrue, ReasonAsExpected, "")
	} else {
		c.Set(Available, metav1.ConditionFalse, ReasonStartup, "the first rollout has not finished")
	}
	if r.Waiting != "" {
		c.Set(Progressing, metav1.ConditionTrue, ReasonDeploying, r.Waiting)
	} else {
		c.Set(Progressing, metav1.ConditionFalse, ReasonAsExpected, "")
	}
	var waitErr error
	if reconcile.Classify(err).Class == reconcile.ClassWait {
		waitErr, err = err, nil
	} else if r.Waiting != "" {
		waitErr = reconcile.Wait(0, ReasonDeploying, "%s", r.Waiting)
	}
	err = cmp.Or(err, r.Fault)
	if err != nil {
		c.Set(Degraded, metav1.ConditionTrue, reconcile.Classify(err).Reason, err.Error())
	} else {
		c.Set(Degraded, metav1.ConditionFalse, ReasonAsExpected, "")
	}
	c.MarkResult(cmp.Or(err, waitErr), ReasonAsExpected, readyMessage)
}
