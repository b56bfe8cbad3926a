// Package workload compares the settings of a running DaemonSet or Deployment with those of a manifest. It does no I/O.
package workload

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Settings holds a workload's settings by paths such as containers[antrea-agent].env[GOGC].value.
// It leaves out what the API server fills in, so a manifest and the object made from it have equal Settings.
type Settings map[string]string

// present is the value of a member of a set, such as an argument.
const present = "present"

// serverDefaults holds the API server's defaults by the ends of their paths.
var serverDefaults = map[string]string{
	"replicas":                      "1",
	"strategy.type":                 "RollingUpdate",
	"dnsPolicy":                     "ClusterFirst",
	"restartPolicy":                 "Always",
	"schedulerName":                 "default-scheduler",
	"terminationGracePeriodSeconds": "30",
	"imagePullPolicy":               "IfNotPresent",
	"terminationMessagePath":        "/dev/termination-log",
	"terminationMessagePolicy":      "File",
	"protocol":                      "TCP",
	"timeoutSeconds":                "1",
	"periodSeconds":                 "10",
	"successThreshold":              "1",
	"failureThreshold":              "3",
	"httpGet.scheme":                "HTTP",
	"httpGet.path":                  "/",
	"fieldRef.apiVersion":           "v1",
	"defaultMode":                   "420",
	"expirationSeconds":             "3600",

	"strategy.rollingUpdate.maxSurge":       "25%",
	"strategy.rollingUpdate.maxUnavailable": "25%",
}

// itemKeys names the field that identifies an item, for the lists that have one.
var itemKeys = map[string]string{
	"containers": "name", "initContainers": "name", "env": "name", "volumes": "name", "imagePullSecrets": "name",
	"volumeMounts": "mountPath", "ports": "containerPort",
}

// sets are the lists whose items are compared one by one, in any order.
var sets = []string{"args", "add", "drop", "tolerations"}

// OfDaemonSet returns the settings of the pods. Their rollout is the operator's job.
func OfDaemonSet(spec appsv1.DaemonSetSpec) (Settings, error) {
	return settingsOf(spec.Template, &appsv1.DaemonSetSpec{Selector: spec.Selector})
}

// OfDeployment returns the settings of the pods and of their rollout.
func OfDeployment(spec appsv1.DeploymentSpec) (Settings, error) {
	return settingsOf(spec.Template, &appsv1.DeploymentSpec{
		Selector: spec.Selector, Replicas: spec.Replicas, Strategy: spec.Strategy, MinReadySeconds: spec.MinReadySeconds,
	})
}

func settingsOf(template corev1.PodTemplateSpec, outer any) (Settings, error) {
	settings := Settings{}
	for _, part := range []any{outer, &template.ObjectMeta, withoutDerivedFields(template.Spec)} {
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(part)
		if err != nil {
			return nil, err
		}
		for name, value := range fields {
			settings.add(name, value)
		}
	}
	return settings, nil
}

// HasDerivedPullPolicy reports whether a container has the policy that the API server gives to the tag latest.
func HasDerivedPullPolicy(container corev1.Container) bool {
	return container.ImagePullPolicy == corev1.PullAlways && strings.HasSuffix(container.Image, ":latest")
}

// withoutDerivedFields clears the defaults that the API server works out from other fields.
func withoutDerivedFields(original corev1.PodSpec) *corev1.PodSpec {
	pod := original.DeepCopy()
	pod.DeprecatedServiceAccount = ""
	for _, containers := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			container := &containers[i]
			if HasDerivedPullPolicy(*container) {
				container.ImagePullPolicy = ""
			}
			for j, port := range container.Ports {
				if pod.HostNetwork && port.HostPort == port.ContainerPort {
					container.Ports[j].HostPort = 0
				}
			}
		}
	}
	return pod
}

func (s Settings) add(path string, value any) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for name, child := range value {
			s.add(path+"."+name, child)
		}
	case []any:
		s.addList(path, value)
	default:
		text := fmt.Sprint(value)
		if !isDefault(path, text) {
			s[path] = text
		}
	}
}

func (s Settings) addList(path string, items []any) {
	name := path[strings.LastIndexByte(path, '.')+1:]
	switch key := itemKeys[name]; {
	case key != "":
		for _, item := range items {
			fields, _ := item.(map[string]any)
			itemPath := fmt.Sprintf("%s[%v]", path, fields[key])
			s[itemPath] = present
			delete(fields, key)
			s.add(itemPath, fields)
		}
	case slices.Contains(sets, name):
		for _, item := range items {
			s[path+"["+textOf(item)+"]"] = present
		}
	case name == "sources" || name == "items":
		// These have defaults inside, which JSON would not leave out.
		for i, item := range items {
			s.add(fmt.Sprintf("%s[%d]", path, i), item)
		}
	default:
		s[path] = textOf(items)
	}
}

func textOf(value any) string {
	if text, isText := value.(string); isText {
		return text
	}
	encoded, _ := json.Marshal(value) // It came from JSON.
	return string(encoded)
}

func isDefault(path, value string) bool {
	// The keys of these maps are the user's, and an empty value counts.
	field, _, isNested := strings.Cut(path, ".")
	if isNested && slices.Contains([]string{"labels", "annotations", "nodeSelector"}, field) {
		return false
	}
	for end, fallback := range serverDefaults {
		if value == fallback && strings.HasSuffix("."+path, "."+end) {
			return true
		}
	}
	return value == ""
}
