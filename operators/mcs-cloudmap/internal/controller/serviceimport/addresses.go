package serviceimport

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/microoperators/microoperators/common/controller"
	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/importplan"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
)

// ipReuseTimeout is how long an import asks for its old IP before it takes another.
// The API server frees a deleted Service's IP only after it has told us of the deletion.
const ipReuseTimeout = 5 * time.Second

// ipReuse is the per-object state of an import whose old IP the API server has rejected.
type ipReuse struct {
	firstRejected time.Time
	abandoned     bool
}

// recordServiceCreation keeps, for the next plan, what the API server's answer says about the Service's addresses.
// It returns the error to report.
func (r *Reconciler) recordServiceCreation(
	scope *importScope, service *corev1.Service, spec model.Spec, createErr error,
) error {
	reuse := controller.StateOf[ipReuse](scope)
	oldIP := service.Spec.ClusterIP
	if oldIP != "" && oldIP != corev1.ClusterIPNone && apierrors.IsInvalid(createErr) {
		if reuse.firstRejected.IsZero() {
			reuse.firstRejected = time.Now()
		}
		delay := time.Second
		if time.Since(reuse.firstRejected) >= ipReuseTimeout {
			reuse.abandoned = true
			delay = 0
		}
		return reconcile.Wait(delay, string(mcs.ServiceImportReasonPending), "waiting for the IP %s to be free", oldIP)
	}
	*reuse = ipReuse{}
	if oldIP == "" && rejectsFamily(createErr) {
		r.unsupportedFamilies.add(spec.IPFamilies[0])
		return importplan.UnsupportedFamily(spec.IPFamilies[0])
	}
	return createErr
}

func rejectsFamily(err error) bool {
	statusErr, ok := errors.AsType[*apierrors.StatusError](err)
	// A webhook's error may have no details.
	if !ok || !apierrors.IsInvalid(err) || statusErr.ErrStatus.Details == nil {
		return false
	}
	return slices.ContainsFunc(statusErr.ErrStatus.Details.Causes, func(cause metav1.StatusCause) bool {
		return strings.HasPrefix(cause.Field, "spec.ipFamilies")
	})
}

// familySet holds the IP families that the API server has rejected, so that it is asked only once.
type familySet struct {
	mu       sync.Mutex
	families []corev1.IPFamily
}

func (s *familySet) add(family corev1.IPFamily) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.families, family) {
		s.families = append(s.families, family)
	}
}

func (s *familySet) list() []corev1.IPFamily {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.families)
}
