package versus_test

import (
	"fmt"
	"time"

	kitpod "github.com/solo-io/solo-kit/api/external/kubernetes/pod"
	kit "github.com/solo-io/solo-kit/pkg/api/v1/resources/common/kubernetes"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/external"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/kubernetes"
)

func theirPod(i int) *kit.Pod      { return &kit.Pod{Pod: kitpod.Pod(pod(i))} }
func ourPod(i int) *kubernetes.Pod { return &kubernetes.Pod{Pod: external.Pod(pod(i))} }

// pod is a Deployment's running Pod with a sidecar, as a server returns it but for managedFields. There are 20
// namespaces.
func pod(i int) corev1.Pod {
	started := metav1.NewTime(time.Unix(1_800_000_000, 0))
	p := corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:         fmt.Sprintf("team-%02d", i%20),
			Name:              fmt.Sprintf("checkout-7d9c6b5f4-%05d", i),
			GenerateName:      "checkout-7d9c6b5f4-",
			UID:               types.UID(fmt.Sprintf("5b1f0c52-8c0e-4f6b-9d55-%012d", i)),
			CreationTimestamp: started,
			Labels: map[string]string{
				"app.kubernetes.io/name":       "checkout",
				"app.kubernetes.io/instance":   "shop",
				"app.kubernetes.io/version":    "1.42.0",
				"app.kubernetes.io/managed-by": "Helm",
				"pod-template-hash":            "7d9c6b5f4",
			},
			Annotations: map[string]string{
				"prometheus.io/scrape": "true",
				"prometheus.io/port":   "9090",
				"checksum/config":      fmt.Sprintf("%064d", 7),
			},
			OwnerReferences: []metav1.OwnerReference{
				{
					APIVersion:         "apps/v1",
					Kind:               "ReplicaSet",
					Name:               "checkout-7d9c6b5f4",
					UID:                "0e7a4f1c-3b52-4c1d-8a77-6f2d9b8e5c10",
					Controller:         new(true),
					BlockOwnerDeletion: new(true),
				},
			},
		},
		Spec: corev1.PodSpec{
			Containers:                    []corev1.Container{container("checkout"), container("proxy")},
			NodeName:                      "node-17",
			ServiceAccountName:            "checkout",
			SchedulerName:                 "default-scheduler",
			RestartPolicy:                 "Always",
			DNSPolicy:                     "ClusterFirst",
			TerminationGracePeriodSeconds: new(int64(30)),
			SecurityContext:               &corev1.PodSecurityContext{RunAsNonRoot: new(true)},
			Volumes: []corev1.Volume{
				{
					Name: "config",
					VolumeSource: corev1.VolumeSource{
						ConfigMap: &corev1.ConfigMapVolumeSource{
							LocalObjectReference: corev1.LocalObjectReference{Name: "checkout"},
						},
					},
				},
				{
					Name: "token",
					VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{
						{
							ServiceAccountToken: &corev1.ServiceAccountTokenProjection{
								Path:              "token",
								ExpirationSeconds: new(int64(3607)),
							},
						},
					}}},
				},
			},
		},
		Status: corev1.PodStatus{
			Phase:     "Running",
			HostIP:    "10.0.0.17",
			PodIP:     fmt.Sprintf("10.1.%d.%d", i/256, i%256),
			StartTime: &started,
			QOSClass:  "Burstable",
		},
	}
	for _, taint := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		p.Spec.Tolerations = append(p.Spec.Tolerations,
			corev1.Toleration{Key: taint, Operator: "Exists", Effect: "NoExecute", TolerationSeconds: new(int64(300))})
	}
	for _, condition := range []corev1.PodConditionType{
		"PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled",
	} {
		p.Status.Conditions = append(p.Status.Conditions,
			corev1.PodCondition{Type: condition, Status: "True", LastTransitionTime: started})
	}
	for _, c := range p.Spec.Containers {
		p.Status.ContainerStatuses = append(p.Status.ContainerStatuses, corev1.ContainerStatus{
			Name: c.Name, Image: c.Image, ContainerID: fmt.Sprintf("containerd://%064d", i), Ready: true, Started: new(true),
			State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: started}},
		})
	}
	return p
}

func container(name string) corev1.Container {
	probe := func(path string) *corev1.Probe {
		return &corev1.Probe{
			PeriodSeconds:    10,
			FailureThreshold: 3,
			ProbeHandler: corev1.ProbeHandler{
				HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromString("http")},
			},
		}
	}
	return corev1.Container{
		Name:            name,
		Image:           "registry.example.com/shop/" + name + ":1.42.0",
		ImagePullPolicy: "IfNotPresent",
		Args:            []string{"--config=/etc/shop/config.yaml"},
		Ports:           []corev1.ContainerPort{{Name: "http", ContainerPort: 8080, Protocol: "TCP"}},
		Env: []corev1.EnvVar{
			{Name: "LOG_LEVEL", Value: "info"},
			{Name: "REGION", Value: "europe"},
			{
				Name: "POD_NAME",
				ValueFrom: &corev1.EnvVarSource{
					FieldRef: &corev1.ObjectFieldSelector{APIVersion: "v1", FieldPath: "metadata.name"},
				},
			},
		},
		Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{"cpu": resource.MustParse("100m"), "memory": resource.MustParse("128Mi")},
			Limits:   corev1.ResourceList{"memory": resource.MustParse("256Mi")},
		},
		VolumeMounts: []corev1.VolumeMount{
			{Name: "config", MountPath: "/etc/shop"},
			{Name: "token", MountPath: "/var/run/secrets/kubernetes.io/serviceaccount", ReadOnly: true},
		},
		LivenessProbe:            probe("/healthz"),
		ReadinessProbe:           probe("/readyz"),
		TerminationMessagePath:   "/dev/termination-log",
		TerminationMessagePolicy: "File",
	}
}
