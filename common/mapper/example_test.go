package mapper_test

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/microoperators/microoperators/common/mapper"
)

// A Pod leads to its ReplicaSet, and that to its Deployment.
func ExampleChain() {
	ownedBy := func(name, kind, owner string) metav1.ObjectMeta {
		return metav1.ObjectMeta{
			Namespace:       "shop",
			Name:            name,
			OwnerReferences: []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: kind, Name: owner}},
		}
	}
	reader := fake.NewClientBuilder().
		WithObjects(&appsv1.ReplicaSet{ObjectMeta: ownedBy("web-7d9", "Deployment", "web")}).
		Build()

	podToDeployment := mapper.Chain(reader,
		mapper.ByOwner[*corev1.Pod](schema.GroupKind{Group: "apps", Kind: "ReplicaSet"}),
		mapper.ByOwner[*appsv1.ReplicaSet](schema.GroupKind{Group: "apps", Kind: "Deployment"}))

	fmt.Println(
		podToDeployment(context.Background(), &corev1.Pod{ObjectMeta: ownedBy("web-7d9-x", "ReplicaSet", "web-7d9")}),
	)
	// Output: [shop/web] <nil>
}
