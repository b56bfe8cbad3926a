// Package external holds the types that those of package kubernetes embed: Kubernetes' own, with the methods of a
// resources.Resource. Convert with external.Pod(pod) and corev1.Pod(p.Pod).
package external

import (
	"reflect"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/core"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/kind"
)

func setNamespaced(o metav1.Object, meta *core.Metadata) {
	kind.SetMetadata(o, meta)
	o.SetNamespace(clients.DefaultNamespaceIfEmpty(o.GetNamespace()))
}

func setClusterScoped(o metav1.Object, meta *core.Metadata) {
	kind.SetMetadata(o, meta)
	o.SetNamespace("")
}

// equal accepts a type of this package, and any pointer to a struct that embeds it.
func equal[N any](plain *N, that any) bool {
	other, ok := that.(interface{ plain() *N })
	return ok && !reflect.ValueOf(that).IsZero() && equality.Semantic.DeepEqual(plain, other.plain())
}
