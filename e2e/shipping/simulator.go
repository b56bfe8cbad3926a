package shipping

import (
	"encoding/json"
	"fmt"
	"net"

	. "github.com/onsi/gomega"
)

// Simulator is cloudsim in a pod.
type Simulator struct {
	cluster Cluster
	// IP is the pod's address, which the other cluster's pods reach too.
	IP string
}

// StartSimulator runs cloudsim in the namespace cloudsim, which must exist.
// Its arguments may name $(POD_IP), and the files of a Secret named cloudsim are in /secret.
func (c Cluster) StartSimulator(args ...string) Simulator {
	c.T.Helper()
	pod := fmt.Sprintf(`
apiVersion: v1
kind: Pod
metadata: {name: cloudsim}
spec:
  volumes: [{name: secret, secret: {secretName: cloudsim, optional: true}}]
  containers:
    - name: cloudsim
      image: %s
      args: %s
      env: [{name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}]
      volumeMounts: [{name: secret, mountPath: /secret}]
      readinessProbe: {httpGet: {path: /healthz, port: 4566}, periodSeconds: 1}`,
		SimulatorImage, c.JSON(append(args, "--listen=:4566")))
	c.KubectlWithInput("create -n cloudsim", pod)
	c.Kubectl("-n cloudsim wait pod/cloudsim --for=condition=Ready --timeout=2m")
	return Simulator{c, c.Kubectl("-n cloudsim get pod/cloudsim -o jsonpath={.status.podIP}")}
}

// SimulatorImage is the name of the image in dist/cloudsim.
const SimulatorImage = "localhost/microoperators/cloudsim:0.0.0"

const controlAPI = "/api/v1/namespaces/cloudsim/pods/cloudsim:4566/proxy/_sim/"

// URL returns the URL of the simulator's plain HTTP port.
func (s Simulator) URL() string { return "http://" + net.JoinHostPort(s.IP, "4566") }

// Get reads a path of the control API, such as gce/state.
func (s Simulator) Get(path string) string {
	return s.cluster.Kubectl("get --raw " + controlAPI + path)
}

// Post sends a value to a path of the control API, and returns the reply.
func (s Simulator) Post(path string, value any) string {
	s.cluster.T.Helper()
	return s.cluster.KubectlWithInput("create --raw "+controlAPI+path, s.cluster.JSON(value))
}

// Inspect decodes what Get returns.
func Inspect[T any](s Simulator, path string) (value T) {
	s.cluster.Expect(json.Unmarshal([]byte(s.Get(path)), &value)).To(Succeed())
	return value
}
