package applyset

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/common/status"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/plan"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/ready"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/syncer"
)

// The reasons of a status.
const (
	ReasonSynced      = "Synced"
	ReasonProgressing = "Progressing"
	ReasonFailed      = "ObjectFailed"
	ReasonBadInput    = "BadInput"
	ReasonEmptyInput  = "EmptyInput"
	ReasonPruneLimit  = "PruneLimit"
	ReasonIncomplete  = "IncompleteInput"
	ReasonForbidden   = "Forbidden"
	ReasonSyncFailed  = "SyncFailed"
)

const maxNotes = 50

func updateStatus(configMap *corev1.ConfigMap, synced result, conditions *status.Conditions, err error) {
	setKey(configMap, "revision", synced.revision)
	setKey(configMap, "objects", strconv.Itoa(synced.objects))
	setKey(configMap, "notes", synced.notes)
	if synced.changes != "" {
		setKey(configMap, "lastChange", time.Now().UTC().Format(time.RFC3339)+" "+synced.changes)
	}
	conditions.MarkResult(err, ReasonSynced, "every object is applied and ready")
}

// markPaused reports the pause in Ready, which is the only condition that the ConfigMap stores.
func markPaused(conditions *status.Conditions) {
	message := "remove the annotation " + reconcile.PauseAnnotation + " to resume"
	conditions.Warn(status.Ready, metav1.ConditionUnknown, status.Paused, message)
}

func (r *Reconciler) emitChange(configMap *corev1.ConfigMap, synced result) {
	if synced.changes != "" {
		r.recorder.Eventf(configMap, nil, corev1.EventTypeNormal, "Changed", "Sync", "%s", synced.changes)
	}
}

// readyError says why the set is not ready, with a class and a reason. It returns nil if the set is ready.
func readyError(synced result, syncErr error) error {
	if syncErr != nil {
		return classify(syncErr)
	}
	if len(synced.unready) == 0 {
		return nil
	}
	suffix := ""
	if synced.pruneDeferred {
		suffix = "; " + syncer.PruneWaitMessage
	}
	worst := synced.unready[0]
	if worst.State == ready.Failed {
		return reconcile.NeedsUser(ReasonFailed, "%w%s", worst.Err(), suffix)
	}
	return reconcile.Wait(0, ReasonProgressing, "%d not ready: %s: %s%s",
		len(synced.unready), worst.Key, worst.Detail, suffix)
}

func classify(err error) error {
	_, badInput := errors.AsType[syncer.InputError](err)
	switch {
	case errors.Is(err, plan.ErrEmpty):
		return reconcile.NeedsUser(ReasonEmptyInput, "%w", err)
	case errors.Is(err, plan.ErrTooMany):
		return reconcile.NeedsUser(ReasonPruneLimit, "%w", err)
	case errors.Is(err, plan.ErrIncomplete):
		return reconcile.NeedsUser(ReasonIncomplete, "%w", err)
	case apierrors.IsForbidden(err):
		return reconcile.NeedsUser(ReasonForbidden,
			"%w\nif a permission is missing, check the chart's values kinds, namespaces and clusterWide", err)
	case badInput:
		return reconcile.NeedsUser(ReasonBadInput, "%w", err)
	default:
		return reconcile.Transient(ReasonSyncFailed, "%w", err)
	}
}

// notes lists what a user might expect to have happened, and has not.
func notes(skipped []string, p plan.Plan) string {
	lines := p.Notes()
	for _, name := range skipped {
		lines = append(lines,
			name+" is not read: a manifest's name ends in .yaml, .yml or .json, and a subfolder needs -R")
	}
	for _, step := range p.Prunes {
		if step.Action == plan.Keep {
			lines = append(lines, fmt.Sprintf("%s is kept: %s", step.Key, step.Reason))
		}
	}
	return strings.Join(lines[:min(len(lines), maxNotes)], "\n")
}
