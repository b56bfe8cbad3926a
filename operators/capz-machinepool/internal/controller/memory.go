package controller

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// memories holds what passes remember of each object. All of it can be lost: that costs a read, and a back-off starts again.
type memories[M any] struct {
	mu    sync.Mutex
	byKey map[client.ObjectKey]remembered[M]
}

type remembered[M any] struct {
	uid    types.UID
	memory *M
}

func (m *memories[M]) of(object client.Object) *M {
	m.mu.Lock()
	defer m.mu.Unlock()
	key := client.ObjectKeyFromObject(object)
	if m.byKey == nil {
		m.byKey = map[client.ObjectKey]remembered[M]{}
	}
	if m.byKey[key].uid != object.GetUID() {
		m.byKey[key] = remembered[M]{object.GetUID(), new(M)}
	}
	return m.byKey[key].memory
}

func (m *memories[M]) forget(key client.ObjectKey) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.byKey, key)
}
