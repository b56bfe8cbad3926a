package faults

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"

	"github.com/microoperators/microoperators/e2e/lab"
)

// Interrupt runs one of an operator's commands, and kills it after its nth write to the API server. It returns that write, or "" if the command ended first.
func Interrupt(o *lab.Operator, n int, args ...string) (write string, err error) {
	var mu sync.Mutex
	var tapped *lab.Operator
	var killErr error
	tapped, err = o.Intercepted(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if describeKube(r).Write {
			mu.Lock()
			defer mu.Unlock()
			if n--; n == 0 {
				next.ServeHTTP(httptest.NewRecorder(), r)
				write, killErr = r.Method+" "+r.URL.Path, tapped.Kill()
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
	err = tapped.Launch(tapped.Command(args...))
	mu.Unlock()
	if err != nil {
		return "", err
	}
	<-tapped.Exited()
	mu.Lock()
	defer mu.Unlock()
	if write == "" && tapped.ExitCode() != 0 {
		return "", fmt.Errorf("%v failed by itself:\n%s", args, tapped.Log())
	}
	return write, killErr
}
