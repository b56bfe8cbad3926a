package uninstall

import (
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller/shared"
)

func held(namespace, name, finalizer string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, Finalizers: []string{finalizer}}
}

// expectReleased runs Finish with no CRDs, so that each counts as deleted, and expects no finalizer to remain.
func expectReleased(t *testing.T, objects ...client.Object) {
	t.Helper()
	scheme := runtime.NewScheme()
	err := errors.Join(corev1.AddToScheme(scheme), apiextensionsv1.AddToScheme(scheme), infrav1.AddToScheme(scheme))
	if err != nil {
		t.Fatal(err)
	}
	c := fake.NewClientBuilder().WithScheme(scheme).WithObjects(objects...).Build()

	err = Finish(t.Context(), shared.NewDeps(c, c, nil, nil, shared.Options{Group: infrav1.GroupVersion.Group}))
	if err != nil {
		t.Fatal(err)
	}
	for _, object := range objects {
		err = c.Get(t.Context(), client.ObjectKeyFromObject(object), object)
		if err != nil || len(object.GetFinalizers()) > 0 {
			t.Errorf("the %T has the finalizers %v, with the error %v", object, object.GetFinalizers(), err)
		}
	}
}

func TestFinishReleasesTheSecretOfACAPZIdentity(t *testing.T) {
	secret := &corev1.Secret{ObjectMeta: held("admin", "password", infrav1.InUseFinalizer)}
	plane := &infrav1.AzureManagedControlPlane{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "store"}}
	plane.Status.Access = &infrav1.Access{
		IdentityRef: infrav1.IdentityReference{Namespace: "admin", Name: "theirs"},
		Identity: &infrav1.IdentityRecord{
			Type: infrav1.ServicePrincipal, ClientSecret: infrav1.SecretReference{Name: secret.Name},
		},
	}
	expectReleased(t, secret, plane)
}

func TestFinishReleasesAnAKSClusterAndItsIdentity(t *testing.T) {
	secret := &corev1.Secret{ObjectMeta: held("shop", "password", infrav1.InUseFinalizer)}
	identity := &infrav1.AzureClusterIdentity{ObjectMeta: held("shop", "azure", infrav1.InUseFinalizer)}
	identity.Spec.ClientSecret.Name = secret.Name
	plane := &infrav1.AzureManagedControlPlane{ObjectMeta: held("shop", "store", infrav1.ControlPlaneFinalizer)}
	pool := &infrav1.AzureManagedMachinePool{ObjectMeta: held("shop", "system", infrav1.ManagedMachinePoolFinalizer)}
	expectReleased(t, secret, identity, plane, pool)
}
