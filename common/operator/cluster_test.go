package operator_test

import (
	"net/http"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/microoperators/microoperators/common/operator"
)

func TestAListNeverAcceptsAnOldRevision(t *testing.T) {
	asked := make(chan string, 1)
	path := kubeconfigFor(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { asked <- r.URL.RawQuery }))
	config, _, err := operator.Connection{Kubeconfig: path}.Load("test")
	if err != nil {
		t.Fatal(err)
	}
	api, err := rest.HTTPClientFor(config)
	if err != nil {
		t.Fatal(err)
	}
	for query, want := range map[string]string{
		"limit=500&resourceVersion=0":                         "limit=500",
		"resourceVersion=7":                                   "resourceVersion=7",
		"resourceVersion=0&watch=true":                        "resourceVersion=0&watch=true",
		"resourceVersion=0&resourceVersionMatch=NotOlderThan": "resourceVersion=0&resourceVersionMatch=NotOlderThan",
	} {
		reply, err := api.Get(config.Host + "/api/v1/pods?" + query)
		if err != nil {
			t.Fatal(err)
		}
		_ = reply.Body.Close()
		if got := <-asked; got != want {
			t.Errorf("%s was sent as %s, and not as %s", query, got, want)
		}
	}
}
