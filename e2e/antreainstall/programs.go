package antreainstall

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// These settings of the agents' config pass every check of the operator's.
const (
	// Poison makes the stand-in agent crash.
	Poison = "packetInRate: 13"
	// Disconnect lets the stand-in agent become ready, and makes it report that it cannot reach Open vSwitch.
	Disconnect = "packetInRate: 14"
)

// Antrea stands in for what antrea-agent and antrea-controller do to the Kubernetes API and to their own pods.
type Antrea struct {
	// Client must have no cache.
	Client client.Client

	// disconnected holds, by pod UID, whether the agent's last start read Disconnect.
	disconnected sync.Map
	// reports holds each node's last write of its AntreaAgentInfo.
	reports map[string]report
}

// Start is a lab.Program. It fails until the pod's ConfigMaps and Secrets exist,
// and if the release of the pod's image would exit on the config that the pod mounts now.
func (a *Antrea) Start(ctx context.Context, pod *corev1.Pod) (reason string, err error) {
	component := pod.Labels["component"]
	if component != Agent && component != Controller {
		return "", nil
	}
	files, err := MountedFiles(ctx, a.Client, pod)
	if err != nil {
		return reasonIfMissing(err, "ContainerCreating")
	}
	if err := a.readEnvironment(ctx, pod); err != nil {
		return reasonIfMissing(err, "CreateContainerConfigError")
	}
	config := files[component+".conf"]
	if component == Agent && hasSetting(config, Poison) || !canLoad(component, ImageTag(pod), config) {
		return "CrashLoopBackOff", nil
	}
	a.disconnected.Store(pod.UID, hasSetting(config, Disconnect))
	return "", nil
}

func hasSetting(config, setting string) bool {
	return regexp.MustCompile(setting + `\b`).MatchString(config)
}

func reasonIfMissing(err error, reason string) (string, error) {
	if apierrors.IsNotFound(err) {
		return reason, nil
	}
	return "", err
}

// ImageTag returns the tag of the image in which a pod of Antrea's runs its program.
func ImageTag(pod *corev1.Pod) string {
	isMain := func(c corev1.Container) bool { return c.Name == pod.Labels["component"] }
	main := pod.Spec.Containers[max(slices.IndexFunc(pod.Spec.Containers, isMain), 0)]
	image, _, _ := strings.Cut(main.Image, "@")
	return image[strings.LastIndexByte(image, ':')+1:]
}

// MountedFiles returns the files that a pod's containers would read from ConfigMaps if they started now.
// It returns a NotFound error if a volume's ConfigMap or Secret is missing.
func MountedFiles(ctx context.Context, cluster client.Reader, pod *corev1.Pod) (map[string]string, error) {
	files := map[string]string{}
	for _, volume := range pod.Spec.Volumes {
		var configMap corev1.ConfigMap
		var err error
		switch {
		case volume.ConfigMap != nil:
			err = getSource(ctx, cluster, pod, volume.ConfigMap.Name, volume.ConfigMap.Optional, &configMap)
		case volume.Secret != nil:
			err = getSource(ctx, cluster, pod, volume.Secret.SecretName, volume.Secret.Optional, &corev1.Secret{})
		}
		if err != nil {
			return nil, err
		}
		maps.Copy(files, configMap.Data)
	}
	return files, nil
}

// readEnvironment returns a NotFound error if a variable's Secret, or its key, is missing.
func (a *Antrea) readEnvironment(ctx context.Context, pod *corev1.Pod) error {
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, variable := range container.Env {
			ref := ptr.Deref(variable.ValueFrom, corev1.EnvVarSource{}).SecretKeyRef
			if ref == nil || ptr.Deref(ref.Optional, false) {
				continue
			}
			var secret corev1.Secret
			if err := getSource(ctx, a.Client, pod, ref.Name, nil, &secret); err != nil {
				return err
			}
			if _, found := secret.Data[ref.Key]; !found {
				return apierrors.NewNotFound(corev1.Resource("secrets"), ref.Name+"/"+ref.Key)
			}
		}
	}
	return nil
}

func getSource(
	ctx context.Context, cluster client.Reader, pod *corev1.Pod, name string, optional *bool, into client.Object,
) error {
	err := cluster.Get(ctx, types.NamespacedName{Namespace: pod.Namespace, Name: name}, into)
	if ptr.Deref(optional, false) {
		return client.IgnoreNotFound(err)
	}
	return err
}
