package gce

import (
	"encoding/json"
	"net/http"
)

const controlPrefix = "/_sim/gce/"

type projectRequest struct {
	ID     string `json:"id"`
	Number uint64 `json:"number"`
}

func (s *Simulator) routeControl(mux *http.ServeMux) {
	route := func(method, name string, handle func(body []byte) (any, error)) {
		mux.HandleFunc(method+" "+controlPrefix+name, func(w http.ResponseWriter, r *http.Request) {
			var reply any
			body, err := readBody(w, r)
			if err == nil {
				reply, err = handle(body)
			}
			if err != nil {
				http.Error(w, name+": "+err.Error(), http.StatusBadRequest)
				return
			}
			writeJSON(w, http.StatusOK, reply)
		})
	}
	route(http.MethodGet, "settings", func([]byte) (any, error) { return s.Settings(), nil })
	route(http.MethodGet, "calls", func([]byte) (any, error) { return s.Calls(), nil })
	route(http.MethodGet, "state", func([]byte) (any, error) { return s.Snapshot(), nil })
	route(http.MethodPatch, "settings", func(patch []byte) (any, error) {
		return s.updateSettings(func(settings *Settings) error { return json.Unmarshal(patch, settings) })
	})
	route(http.MethodPost, "projects", decoded(func(p projectRequest) (any, error) { return struct{}{}, s.AddProject(p.ID, p.Number) }))
	route(http.MethodPost, "subnets", decoded(func(n Subnet) (any, error) { return struct{}{}, s.AddSubnet(n) }))
	route(http.MethodPost, "loadbalancers", decoded(func(lb LoadBalancer) (any, error) {
		ip, err := s.AddLoadBalancer(lb)
		return map[string]string{"ip": ip}, err
	}))
}

func decoded[T any](handle func(T) (any, error)) func([]byte) (any, error) {
	return func(body []byte) (any, error) {
		var request T
		if err := decodeStrictly(body, &request); err != nil {
			return nil, err
		}
		return handle(request)
	}
}
