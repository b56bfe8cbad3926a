package owner

import (
	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/psc/internal/model"
)

// Condition reasons for a cloud resource that psc may not, or cannot, manage for an object.
const (
	ReasonNotOwned  = "NotOwned"
	ReasonElsewhere = "Elsewhere"
)

// ElsewhereError explains that the resource in an object's status is outside psc's project or region.
func ElsewhereError(resource model.Ref) error {
	return reconcile.NeedsUser(ReasonElsewhere, "%s is not in psc's project and region; "+
		"correct those, or delete this object with deletionPolicy: Retain", resource)
}
