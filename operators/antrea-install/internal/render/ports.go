package render

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"
	coreac "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/utils/ptr"

	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

// apiPortName names the container port through which the probes, and the controller's Service, find apiPort.
const apiPortName = "api"

// probedPort returns a container's port api, or nil unless a probe uses it.
func probedPort(template podTemplate, containerName string) *coreac.ContainerPortApplyConfiguration {
	container := findContainer(template, containerName)
	if container == nil {
		return nil
	}
	probes := []*coreac.ProbeApplyConfiguration{container.StartupProbe, container.LivenessProbe, container.ReadinessProbe}
	isProbed := slices.ContainsFunc(probes, func(probe *coreac.ProbeApplyConfiguration) bool {
		return probe != nil && probe.HTTPGet != nil && ptr.Equal(probe.HTTPGet.Port, new(intstr.FromString(apiPortName)))
	})
	i := slices.IndexFunc(container.Ports, func(port coreac.ContainerPortApplyConfiguration) bool {
		return ptr.Deref(port.Name, "") == apiPortName
	})
	if !isProbed || i < 0 {
		return nil
	}
	return &container.Ports[i]
}

// followAPIPorts moves the probed ports to where the programs listen.
// This changes no pod that can run, because the kubelet kills one whose probes go to another port.
func (in *Install) followAPIPorts() {
	follow := func(port *coreac.ContainerPortApplyConfiguration, values config.Values) {
		if port == nil {
			return
		}
		port.WithContainerPort(int32(values.Int(config.KeyAPIPort)))
		// On the host's network, the two must be equal.
		if ptr.Deref(port.HostPort, 0) != 0 {
			port.WithHostPort(*port.ContainerPort)
		}
	}
	follow(probedPort(in.agent.Spec.Template, release.AgentName), in.Network.Agent)
	follow(probedPort(in.controller.Spec.Template, release.ControllerName), in.Network.Controller)
}

// checkAPIPort refuses a pod whose probed port a patch has moved away again.
func checkAPIPort(template podTemplate, containerName string, values config.Values) error {
	port, listening := probedPort(template, containerName), values.Int(config.KeyAPIPort)
	if port == nil || int(ptr.Deref(port.ContainerPort, 0)) == listening {
		return nil
	}
	return fmt.Errorf("%s is %d, but the probes of %s would use %d; set only %[1]s, and do not patch the port %[5]s",
		config.KeyAPIPort, listening, containerName, ptr.Deref(port.ContainerPort, 0), apiPortName)
}

// checkNodePorts refuses a port that both programs would open on the controller's node.
func (in *Install) checkNodePorts() error {
	port := in.Network.Agent.Int(config.KeyAPIPort)
	if port == in.Network.Controller.Int(config.KeyAPIPort) {
		return fmt.Errorf("%s %d is the controller's too, and both use their node's network; change one of them",
			config.KeyAPIPort, port)
	}
	return nil
}
