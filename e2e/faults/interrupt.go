package faults

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"

	"github.com/microoperators/microoperators/e2e/lab"
)

// Interrupt runs one of an operator's commands, and kills it after its nth write to the API server.
// It returns that write, or "" if the command ended first.
func Interrupt(o *lab.Operator, n int, args ...string) (write string, err error) {
	var mu sync.Mutex
	var intercepted *lab.Operator
	var killErr error
	intercepted, err = o.Intercepted(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if describeKube(r).Write {
			mu.Lock()
			defer mu.Unlock()
			n--
			if n == 0 {
				next.ServeHTTP(httptest.NewRecorder(), r)
				write = r.Method + " " + r.URL.Path
				killErr = intercepted.Kill()
			}
			if n <= 0 {
				panic(http.ErrAbortHandler)
			}
		}
		next.ServeHTTP(w, r)
	})
	if err != nil {
		return "", err
	}
	mu.Lock()
	err = intercepted.Launch(intercepted.Command(args...))
	mu.Unlock()
	if err != nil {
		return "", err
	}
	<-intercepted.Exited()
	mu.Lock()
	defer mu.Unlock()
	if write == "" && intercepted.ExitCode() != 0 {
		return "", fmt.Errorf("%v failed before it was interrupted:\n%s", args, intercepted.Log())
	}
	return write, killErr
}
