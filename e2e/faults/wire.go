package faults

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
)

const cloudPrefix = "cloud "

// wire sees every call of the operator's. A write goes by its kind and its number among those, as "PATCH services#2", so that it keeps its name when controllers race.
type wire struct {
	cloud Cloud
	view  view
	// beforeWrite is called before each write is passed on.
	beforeWrite func()
	// serving is taken whole for a request that the simulator is to refuse, so that no other takes the refusal.
	serving sync.RWMutex

	mu     sync.Mutex
	counts map[string]int
	writes []string
	// quiet counts the reads since the last write, and busy the writes that are under way.
	quiet, busy int
	// strike takes over the write named at.
	at     string
	strike func(exchange)
	// failed holds the kinds of read that have had their one refusal. It is nil while reads succeed.
	failed  map[string]bool
	refusal Failure
	// refused holds the invocations that have been refused.
	refused map[string]Failure
}

// exchange is one request.
type exchange struct {
	http.ResponseWriter
	request *http.Request
	call    Call
	server  http.Handler
	wire    *wire
	toCloud bool
}

func (w *wire) locked(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

// reset starts the counts again, and sets a strike if there is one.
func (w *wire) reset(at string, strike func(exchange)) {
	w.locked(func() {
		w.counts, w.writes, w.quiet, w.at, w.strike = map[string]int{}, nil, 0, at, strike
		w.failed, w.refused = nil, map[string]Failure{}
	})
}

func (w *wire) failReads(refusal Failure) {
	w.locked(func() { w.failed, w.refusal = map[string]bool{}, refusal })
}

func (w *wire) kubeHook(reply http.ResponseWriter, r *http.Request, next http.Handler) {
	if r.URL.Query().Has("watch") {
		w.view.watch(reply, r, next)
		return
	}
	w.view.age(r)
	w.handle(exchange{reply, r, describeKube(r), next, w, false})
}

func (w *wire) cloudHook(reply http.ResponseWriter, r *http.Request, next http.Handler) {
	call := w.cloud.Describe(r)
	if call.Name != "" {
		call.Name = cloudPrefix + call.Name
	}
	w.handle(exchange{reply, r, call, next, w, true})
}

func (w *wire) handle(x exchange) {
	call, act, writing := x.call, exchange.forward, false
	w.locked(func() {
		switch refusal, again := w.refused[call.Invocation]; {
		case call.Name == "":
		case again:
			w.quiet, act = 0, func(x exchange) { x.refuse(refusal) }
		case call.Write:
			writing = true
			w.counts[call.Name]++
			name := fmt.Sprintf("%s#%d", call.Name, w.counts[call.Name])
			w.writes, w.quiet, w.busy = append(w.writes, name), 0, w.busy+1
			if name == w.at {
				act = w.strike
			}
		case w.failed != nil && !w.failed[call.Name]:
			refusal := w.refusal
			w.failed[call.Name], w.quiet, act = true, 0, func(x exchange) { x.refuse(refusal) }
		default:
			w.quiet++
		}
	})
	if writing {
		defer w.locked(func() { w.busy, w.quiet = w.busy-1, 0 })
		w.beforeWrite()
	}
	act(x)
}

func (x exchange) forward() {
	if x.toCloud {
		x.wire.serving.RLock()
		defer x.wire.serving.RUnlock()
	}
	x.server.ServeHTTP(x.ResponseWriter, x.request)
}

// carryOut has the server act, and keeps its reply from the operator.
func (x exchange) carryOut() {
	x.ResponseWriter = httptest.NewRecorder()
	x.forward()
}

// cut closes the connection, and does not return.
func (exchange) cut() { panic(http.ErrAbortHandler) }

func (x exchange) refuse(refusal Failure) {
	if x.call.Invocation != "" {
		x.wire.locked(func() { x.wire.refused[x.call.Invocation] = refusal })
	}
	if !x.toCloud {
		refuseKube(x.ResponseWriter, refusal)
		return
	}
	x.wire.serving.Lock()
	defer x.wire.serving.Unlock()
	x.wire.cloud.Inject(refusal)
	defer x.wire.cloud.Recover()
	x.server.ServeHTTP(x.ResponseWriter, x.request)
}
