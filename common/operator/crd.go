package operator

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/microoperators/microoperators/common/reconcile"
)

// The errors of CRD.Check. An operator adds the remedy to them.
var (
	ErrCRDMissing = errors.New("the CRD is not installed")
	ErrCRDForeign = errors.New("the CRD belongs to another controller")
)

// CRD is a CRD that another project may install under the same name.
// It is an operator's own while its label reconcile.OperatorLabel has the operator's name.
type CRD struct {
	Name     string
	Operator string
}

// IsOwn reports whether a CRD that has been read carries the operator's label.
func (c CRD) IsOwn(crd metav1.Object) bool {
	return crd.GetLabels()[reconcile.OperatorLabel] == c.Operator
}

// Check returns nil if the CRD exists and is the operator's own.
// Otherwise it returns ErrCRDMissing, ErrCRDForeign or the error of the read.
func (c CRD) Check(ctx context.Context, reader client.Reader) error {
	crd := reconcile.CRDMetadata()
	err := reader.Get(ctx, client.ObjectKey{Name: c.Name}, crd)
	switch {
	case apierrors.IsNotFound(err):
		return ErrCRDMissing
	case err != nil:
		return fmt.Errorf("reading the CRD %s: %w", c.Name, err)
	case !c.IsOwn(crd):
		return ErrCRDForeign
	default:
		return nil
	}
}

// Guard stops the manager with foreignErr as soon as the CRD loses the operator's label. A deletion does not stop it.
// The operator needs permission to list and watch that one CRD.
func (c CRD) Guard(ctx context.Context, mgr manager.Manager, foreignErr error) error {
	informers, err := cache.New(mgr.GetConfig(), cache.Options{
		HTTPClient:           mgr.GetHTTPClient(),
		Scheme:               mgr.GetScheme(),
		Mapper:               mgr.GetRESTMapper(),
		DefaultFieldSelector: fields.OneTermEqualSelector("metadata.name", c.Name),
	})
	if err != nil {
		return err
	}
	informer, err := informers.GetInformer(ctx, reconcile.CRDMetadata())
	if err != nil {
		return err
	}
	return mgr.Add(everyReplica(func(ctx context.Context) error {
		ctx, stop := context.WithCancelCause(ctx)
		defer stop(nil)
		check := func(object any) {
			if !c.IsOwn(object.(metav1.Object)) {
				stop(foreignErr)
			}
		}
		_, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
			AddFunc:    check,
			UpdateFunc: func(_, object any) { check(object) },
		})
		if err != nil {
			return err
		}
		err = informers.Start(ctx)
		if errors.Is(context.Cause(ctx), foreignErr) {
			return foreignErr
		}
		return err
	}))
}

// everyReplica is a runnable that standby replicas run too. They would otherwise take the lease and start to work.
type everyReplica func(context.Context) error

func (r everyReplica) Start(ctx context.Context) error { return r(ctx) }
func (everyReplica) NeedLeaderElection() bool          { return false }
