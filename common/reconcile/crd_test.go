package reconcile_test

import (
	"context"
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/microoperators/microoperators/common/reconcile"
)

func TestCRDDeleting(t *testing.T) {
	reader := fake.NewClientBuilder().WithInterceptorFuncs(interceptor.Funcs{
		Get: func(
			_ context.Context, _ client.WithWatch, key client.ObjectKey, crd client.Object, _ ...client.GetOption,
		) error {
			switch key.Name {
			case "terminating":
				crd.SetDeletionTimestamp(new(metav1.Now()))
			case "gone":
				return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
			case "unreadable":
				return apierrors.NewForbidden(schema.GroupResource{}, key.Name, errors.New("no permission"))
			}
			return nil
		},
	}).Build()
	g := NewWithT(t)
	g.Expect(reconcile.CRDDeleting(t.Context(), reader, "live")).To(BeFalse())
	g.Expect(reconcile.CRDDeleting(t.Context(), reader, "terminating")).To(BeTrue())
	g.Expect(reconcile.CRDDeleting(t.Context(), reader, "gone")).To(BeTrue())
	g.Expect(reconcile.CRDDeleting(t.Context(), reader, "unreadable")).
		Error().
		To(MatchError(apierrors.IsForbidden, "IsForbidden"))
}
