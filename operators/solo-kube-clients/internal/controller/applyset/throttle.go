package applyset

import (
	"sync"
	"time"

	"golang.org/x/time/rate"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/controller"
)

const (
	// debounce lets a burst of events cost one reconcile.
	debounce    = 100 * time.Millisecond
	maxCooldown = 10 * time.Second
	// After a burst of repairs, a conflict with another controller slows to one repair in each repairInterval.
	repairBurst    = 10
	repairInterval = 10 * time.Second
)

// throttle decides when an event queues the set. It is safe for concurrent use.
type throttle struct {
	trigger controller.Trigger
	key     client.ObjectKey
	repairs *rate.Limiter

	mu sync.Mutex
	// syncBegan is zero between syncs.
	syncBegan time.Time
	// cooldownEnd is the earliest time at which a member's change starts a sync.
	cooldownEnd time.Time
	// These hold the events that came during the current sync, whose cooldown is not known yet.
	inputPending, memberPending bool
}

func newThrottle(key client.ObjectKey) *throttle {
	return &throttle{key: key, repairs: rate.NewLimiter(rate.Every(repairInterval), repairBurst)}
}

// inputChanged queues the set whatever the cooldown.
func (t *throttle) inputChanged() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.inputPending = true
	t.flush()
}

// memberChanged queues the set for the end of the cooldown.
func (t *throttle) memberChanged() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.memberPending = true
	t.flush()
}

func (t *throttle) beginSync() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.syncBegan = time.Now()
}

// endSync starts the cooldown, and returns the time until a sync for anything but the input may begin.
// repaired says that the sync had to write although the input had not changed.
func (t *throttle) endSync(repaired bool) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	// However busy the members are, syncs take only about a third of the time.
	cooldown := min(2*time.Since(t.syncBegan), maxCooldown)
	if repaired {
		cooldown = max(cooldown, t.repairs.Reserve().Delay())
	}
	t.syncBegan = time.Time{}
	t.cooldownEnd = time.Now().Add(cooldown)
	t.flush()
	return cooldown + debounce
}

// flush queues the pending events, unless a sync is running. The caller holds the lock.
func (t *throttle) flush() {
	switch {
	case !t.syncBegan.IsZero():
		return
	case t.inputPending:
		t.trigger.AddAfter(debounce, t.key)
	case t.memberPending:
		t.trigger.AddAfter(max(time.Until(t.cooldownEnd), 0)+debounce, t.key)
	}
	t.inputPending, t.memberPending = false, false
}
