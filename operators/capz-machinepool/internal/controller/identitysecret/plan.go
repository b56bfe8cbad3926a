package identitysecret

import (
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
)

// action is what to do with a Secret. Its value describes it.
type action string

const (
	addFinalizer    action = "add the finalizer"
	removeFinalizer action = "remove the finalizer"
	blockDeletion   action = "keep the deleted Secret until its users have gone"
	leaveAsIs       action = "leave the Secret as it is"
)

func plan(observed observation) action {
	secret, users := observed.secret, observed.users
	deleting := capi.IsDeleting(secret)
	switch {
	case capi.IsMoved(secret):
		return removeFinalizer
	case len(users.Active) == 0 && len(users.Pending) > 0 && !deleting:
		// A pending user may have just signed in, and added the finalizer before its own.
		return leaveAsIs
	case len(users.Active) == 0:
		return removeFinalizer
	case !deleting:
		return addFinalizer
	case controllerutil.ContainsFinalizer(secret, infrav1.InUseFinalizer):
		return blockDeletion
	default:
		// A finalizer cannot be added to an object that is being deleted.
		return leaveAsIs
	}
}
