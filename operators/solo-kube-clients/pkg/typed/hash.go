package typed

import (
	"encoding/binary"
	"hash"
	"hash/fnv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/digest"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/kind"
)

// Hash feeds eight bytes to hasher and returns its sum, so calls chain. A nil hasher is a new FNV-1.
// The bytes cover the Go type's name and every field but apiVersion, kind, resourceVersion and managedFields.
// They are the same in every process, but may change with the version of this library or of the type.
func Hash(object metav1.Object, hasher hash.Hash64) (uint64, error) {
	plain, err := kind.Plain(object)
	if err != nil {
		return 0, err
	}
	if hasher == nil {
		hasher = fnv.New64()
	}
	if _, err := hasher.Write(binary.LittleEndian.AppendUint64(nil, digest.Of(plain).Full)); err != nil {
		return 0, err
	}
	return hasher.Sum64(), nil
}
