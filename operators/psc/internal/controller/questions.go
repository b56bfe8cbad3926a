package controller

import (
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// questions remembers when each object began to ask what it is asking. That something does not exist counts only if a later list says so.
type questions struct {
	mu    sync.Mutex
	asked map[client.ObjectKey]question
}

type question struct {
	text  string
	since time.Time
}

func (q *questions) since(key client.ObjectKey, text string) time.Time {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.asked == nil {
		q.asked = map[client.ObjectKey]question{}
	}
	if q.asked[key].text != text {
		q.asked[key] = question{text: text, since: time.Now()}
	}
	return q.asked[key].since
}

func (q *questions) forget(key client.ObjectKey) {
	q.mu.Lock()
	defer q.mu.Unlock()
	delete(q.asked, key)
}
