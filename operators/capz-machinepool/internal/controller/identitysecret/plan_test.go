package identitysecret

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller/identityusers"
)

func TestPlan(t *testing.T) {
	active, pending := identityusers.Users{Active: []string{"a/b"}}, identityusers.Users{Pending: []string{"a/b"}}
	held := metav1.ObjectMeta{Finalizers: []string{infrav1.InUseFinalizer}}
	deleted := metav1.ObjectMeta{DeletionTimestamp: new(metav1.Now())}
	heldAndDeleted := metav1.ObjectMeta{Finalizers: held.Finalizers, DeletionTimestamp: deleted.DeletionTimestamp}
	moved := heldAndDeleted
	moved.Annotations = map[string]string{"clusterctl.cluster.x-k8s.io/delete-for-move": ""}

	for _, c := range []struct {
		name   string
		secret metav1.ObjectMeta
		users  identityusers.Users
		want   action
	}{
		{"in use", metav1.ObjectMeta{}, active, addFinalizer},
		{"unused", held, identityusers.Users{}, removeFinalizer},
		{"about to be used", held, pending, leaveAsIs},
		{"deleted before its use", heldAndDeleted, pending, removeFinalizer},
		{"deleted while in use", heldAndDeleted, active, blockDeletion},
		{"deleted before it was held", deleted, active, leaveAsIs},
		{"moved", moved, active, removeFinalizer},
	} {
		got := plan(observation{secret: &corev1.Secret{ObjectMeta: c.secret}, users: c.users})
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
