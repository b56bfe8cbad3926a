package azuremanagedcluster

import (
	"github.com/microoperators/microoperators/common/status"
)

// updateStatus never sets the flags back to false, because Cluster API's contract does not allow that.
func updateStatus(object *managedCluster, conditions *status.Conditions, err error) {
	conditions.MarkResult(err, status.Ready, "")
	if err == nil {
		object.Status.Ready = true
		object.Status.Initialization.Provisioned = true
	}
}
