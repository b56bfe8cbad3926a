package drain

import (
	"cmp"
	"errors"
	"net/http"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

const requestTimeout = 10 * time.Second

// Connect returns a Drainer for the cluster that a kubeconfig leads to. A nil transport means the network.
//
// A tenant can write that kubeconfig, so it may not run a program or name a file of the operator's.
// No error quotes the kubeconfig, which is a credential.
func Connect(kubeconfig []byte, transport http.RoundTripper) (Drainer, error) {
	file, err := clientcmd.Load(kubeconfig)
	if err != nil {
		return Drainer{}, errors.New("the kubeconfig cannot be parsed")
	}
	for _, user := range file.AuthInfos {
		if user.Exec != nil || user.AuthProvider != nil || user.TokenFile+user.ClientCertificate+user.ClientKey != "" {
			return Drainer{}, errors.New("the kubeconfig must hold its credentials itself, with no plugin or file")
		}
	}
	for _, cluster := range file.Clusters {
		if cluster.CertificateAuthority != "" {
			return Drainer{}, errors.New("the kubeconfig must hold its certificate authority itself, not in a file")
		}
	}
	config, err := clientcmd.NewDefaultClientConfig(*file, &clientcmd.ConfigOverrides{}).ClientConfig()
	if err != nil {
		return Drainer{}, errors.New("the kubeconfig has no usable current context")
	}
	// The API server's priority and fairness does the limiting.
	config.UserAgent, config.Timeout, config.QPS = "capz-machinepool", requestTimeout, -1
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return noRetries{cmp.Or(transport, next)}
	})
	clientset, err := kubernetes.NewForConfig(config)
	return Drainer{Client: clientset}, err
}

// noRetries keeps client-go from sleeping on a refused eviction. The next reconcile asks again.
type noRetries struct{ next http.RoundTripper }

func (t noRetries) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err == nil {
		response.Header.Del("Retry-After")
	}
	return response, err
}
