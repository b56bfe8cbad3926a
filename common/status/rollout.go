package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/common/reconcile"
)

// The conditions of an operator that runs workloads, as OpenShift's ClusterOperators have them. All three are always present.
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

// grace is how long a pod may be in trouble outside a rollout, as it may be while its node reboots.
const grace = 2 * time.Minute

// Progress is what must be remembered of one workload. Keep it in a status, so that it survives a restart.
type Progress struct {
	Name     string `json:"name"`
	Revision string `json:"revision,omitempty"`
	// Settled is true once the revision has been rolled out. Nodes that come or go do not undo that.
	Settled bool `json:"settled,omitempty"`
	// Remaining is the least that has been left to do, and Since is when that was reached.
	Remaining int32       `json:"remaining,omitempty"`
	Since     metav1.Time `json:"since,omitzero"`
}

// Rollout is a verdict on some workloads.
type Rollout struct {
	// Progress is to be stored, and given to the next WatchRollout.
	Progress []Progress
	// Waiting says what is still being rolled out, or is "".
	Waiting string
	// Fault is nil unless a pod cannot run or a rollout hangs.
	Fault error
	// Recheck is when the verdict would change with no event, or 0.
	Recheck time.Duration
}

// WatchRollout judges workloads. One hangs when it has come no nearer to its end for hungAfter.
func WatchRollout(before []Progress, now time.Time, hungAfter time.Duration, workloads ...Workload) (r Rollout) {
	var waiting []string
	due := func(at time.Time) bool {
		if left := at.Sub(now); left > 0 && (r.Recheck == 0 || left < r.Recheck) {
			r.Recheck = left
		}
		return !at.After(now)
	}
	var hung error
	for _, w := range workloads {
		p := w.progress(before, now)
		r.Progress = append(r.Progress, p)
		if len(w.Troubles) > 0 {
			// A pod that waits for room, as in a Deployment that is being recreated, often gets it.
			if t := w.Troubles[0]; !p.Settled && t.Reason != corev1.PodReasonUnschedulable || due(t.Since.Add(grace)) {
				r.Fault = cmp.Or(r.Fault, reconcile.NeedsUser(t.Reason, "%s: %s%s", w.Name, t.Message, andMore(len(w.Troubles)-1)))
			}
		}
		if p.Settled {
			continue
		}
		if waiting = append(waiting, w.String()); due(p.Since.Add(hungAfter)) {
			hung = cmp.Or(hung, reconcile.NeedsUser(ReasonRolloutHung, "%s, and has made no progress since %s; look for pods and nodes that are not ready", w, p.Since.UTC().Format(time.RFC3339)))
		}
	}
	r.Waiting, r.Fault = strings.Join(waiting, "; "), cmp.Or(r.Fault, hung)
	return r
}

func andMore(others int) string {
	if others == 0 {
		return ""
	}
	return fmt.Sprintf(" (and %d more pods)", others)
}

func (w Workload) progress(before []Progress, now time.Time) Progress {
	p := Progress{Name: w.Name, Revision: w.Revision, Remaining: 2 * w.Desired, Since: metav1.NewTime(now).Rfc3339Copy()}
	if i := slices.IndexFunc(before, func(b Progress) bool { return b.Name == w.Name && b.Revision == w.Revision }); i >= 0 {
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

// MarkRollout sets Available, Progressing, Degraded, and Ready with its kstatus companions. serving is whether the workloads have ever
// been rolled out; an upgrade or a fault leaves them available. fault is the operator's own, and comes before the rollout's; a wait does not degrade.
func (c *Conditions) MarkRollout(r Rollout, serving bool, fault error, readyMessage string) {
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
	var waits error
	if reconcile.Classify(fault).Class == reconcile.ClassWait {
		waits, fault = fault, nil
	} else if r.Waiting != "" {
		waits = reconcile.Wait(0, ReasonDeploying, "%s", r.Waiting)
	}
	if fault = cmp.Or(fault, r.Fault); fault != nil {
		c.Set(Degraded, metav1.ConditionTrue, reconcile.Classify(fault).Reason, fault.Error())
	} else {
		c.Set(Degraded, metav1.ConditionFalse, ReasonAsExpected, "")
	}
	if unready := cmp.Or(fault, waits); unready != nil {
		c.MarkNotReady(unready)
	} else {
		c.MarkReady(ReasonAsExpected, readyMessage)
	}
}
