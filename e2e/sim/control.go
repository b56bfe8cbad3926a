package sim

import (
	"encoding/json"
	"io"
	"net/http"
)

const maxControlBytes = 4 << 20

// Control is a simulator's control API, whose paths all have one prefix.
type Control struct {
	Mux    *http.ServeMux
	Prefix string
}

// Handle adds a route whose reply is sent as JSON, and whose error as a 400.
func Handle[Reply any](c Control, method, name string, handle func(body []byte) (Reply, error)) {
	c.Mux.HandleFunc(method+" "+c.Prefix+name, func(w http.ResponseWriter, r *http.Request) {
		var reply Reply
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxControlBytes))
		if err == nil {
			reply, err = handle(body)
		}
		if err == nil {
			body, err = json.Marshal(reply)
		}
		if err != nil {
			http.Error(w, name+": "+err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(body)
	})
}

// HandleGet adds a GET route that replies with the result of read.
func HandleGet[Reply any](c Control, name string, read func() Reply) {
	Handle(c, http.MethodGet, name, func([]byte) (Reply, error) { return read(), nil })
}

// HandlePost adds a POST route that decodes its body, and passes it to act.
func HandlePost[Request, Reply any](c Control, name string, act func(Request) (Reply, error)) {
	Handle(c, http.MethodPost, name, func(body []byte) (reply Reply, err error) {
		var request Request
		if err := DecodeStrictly(body, &request); err != nil {
			return reply, err
		}
		return act(request)
	})
}
