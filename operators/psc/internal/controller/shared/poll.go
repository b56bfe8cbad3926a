package shared

import (
	"context"
	"errors"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/microoperators/microoperators/common/controller"
	"github.com/microoperators/microoperators/operators/psc/internal/model"
)

// Poller stands in for the watch that the cloud lacks. Once a period it refreshes the cached lists and queues every
// object. That is cheap, because the reconcile of an idle object reads only memory.
type Poller struct {
	Period  time.Duration
	Trigger *controller.Trigger
	// Refresh lists the cloud resources that the kind's objects need. It returns the objects' keys even if that fails.
	Refresh func(context.Context) ([]client.ObjectKey, error)
}

// Start polls until ctx ends. It implements manager.Runnable.
func (p Poller) Start(ctx context.Context) error {
	ticker := time.NewTicker(p.Period)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		keys, err := p.Refresh(ctx)
		if _, failed := errors.AsType[model.ReadError](err); failed && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Cannot list the cloud's resources")
		}
		p.Trigger.AddLowPriority(keys...)
	}
}
