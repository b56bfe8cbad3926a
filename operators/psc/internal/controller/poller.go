package controller

import (
	"context"
	"errors"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/microoperators/microoperators/operators/psc/internal/model"
)

// poller is a controller's source of news from the cloud. Once a period it has the cloud listed, and then wakes every object:
// a pass over an object that needs nothing reads only memory.
type poller struct {
	period time.Duration
	// sweep lists what the objects need, and returns their keys even if that fails.
	sweep func(context.Context) ([]client.ObjectKey, error)

	queue workqueue.TypedRateLimitingInterface[ctrl.Request]
}

// Start is called before any pass.
func (p *poller) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
	p.queue = queue
	go func() {
		ticker := time.NewTicker(p.period)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
			keys, err := p.sweep(ctx)
			if _, failed := errors.AsType[model.ReadError](err); failed && ctx.Err() == nil {
				log.FromContext(ctx).Error(err, "Cannot list the cloud's resources")
			}
			for _, key := range keys {
				p.waker(key)()
			}
		}
	}()
	return nil
}

func (p *poller) String() string { return "the cloud" }

func (p *poller) waker(key client.ObjectKey) func() {
	return func() { p.queue.Add(ctrl.Request{NamespacedName: key}) }
}
