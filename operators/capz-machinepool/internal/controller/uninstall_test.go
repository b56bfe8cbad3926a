package controller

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
)

func TestFinishUninstallReleasesTheSecretOfACAPZIdentity(t *testing.T) {
	scheme := runtime.NewScheme()
	err := errors.Join(corev1.AddToScheme(scheme), apiextensionsv1.AddToScheme(scheme), infrav1.AddToScheme(scheme))
	if err != nil {
		t.Fatal(err)
	}

	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{
		Namespace: "admin", Name: "password", Finalizers: []string{infrav1.InUseFinalizer},
	}}
	plane := &infrav1.AzureManagedControlPlane{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "store"}}
	plane.Status.Access = &infrav1.Access{
		IdentityRef: infrav1.IdentityReference{Namespace: "admin", Name: "theirs"},
		Identity: &infrav1.IdentityRecord{
			Type: infrav1.ServicePrincipal, ClientSecret: infrav1.SecretReference{Name: secret.Name},
		},
	}
	// The client has no CRDs, so each counts as deleted.
	c := fake.NewClientBuilder().WithScheme(scheme).WithObjects(secret, plane).Build()

	err = FinishUninstall(t.Context(), c, Options{Group: infrav1.GroupVersion.Group})
	if err != nil {
		t.Fatal(err)
	}
	err = c.Get(t.Context(), client.ObjectKeyFromObject(secret), secret)
	if err != nil || len(secret.Finalizers) > 0 {
		t.Errorf("the Secret has the finalizers %v, with the error %v", secret.Finalizers, err)
	}
}
