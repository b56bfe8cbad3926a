package antreainstall

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/rollout"
)

// ReadState returns the state that the operator has stored for an AntreaInstall. It is empty if there is none.
func ReadState(ctx context.Context, c client.Client, install *v1.AntreaInstall) (rollout.State, error) {
	stored, err := stateStore{client: c}.load(ctx, install)
	return stored.state, err
}
