package cloudmap

import (
	"encoding/json"
	"io"
	"net/http"
)

const controlPrefix = "/_sim/cloudmap/"

func (s *Simulator) controlAPI() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+controlPrefix+"settings", func(w http.ResponseWriter, _ *http.Request) {
		writeControlReply(w, s.Settings())
	})
	mux.HandleFunc("PATCH "+controlPrefix+"settings", s.patchSettings)
	mux.HandleFunc("GET "+controlPrefix+"calls", func(w http.ResponseWriter, _ *http.Request) {
		writeControlReply(w, s.Calls())
	})
	mux.HandleFunc("GET "+controlPrefix+"state", func(w http.ResponseWriter, _ *http.Request) {
		writeControlReply(w, s.Snapshot())
	})
	return mux
}

func (s *Simulator) patchSettings(w http.ResponseWriter, r *http.Request) {
	patch, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if err != nil {
		http.Error(w, "reading the request: "+err.Error(), http.StatusBadRequest)
		return
	}
	settings, err := s.updateSettings(func(settings *Settings) error { return json.Unmarshal(patch, settings) })
	if err != nil {
		http.Error(w, "invalid settings: "+err.Error(), http.StatusBadRequest)
		return
	}
	writeControlReply(w, settings)
}

func writeControlReply(w http.ResponseWriter, reply any) {
	writeReply(w, http.StatusOK, "application/json", json.Marshal, reply)
}
