package importer

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/microoperators/microoperators/common/manifest"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/workload"
)

const (
	defaultAsset = "antrea.yml"
	// stockKey is the IPsec key in Antrea's own manifest.
	stockKey = "changeme"
)

// assetFor names the manifest of a release whose pods and roles are most like those that run.
func assetFor(pod corev1.PodSpec) string {
	agent := workload.Container(&pod, release.AgentName)
	// Where Antrea only enforces policies, install-cni keeps running beside the agent.
	isChained := slices.ContainsFunc(pod.Containers, func(c corev1.Container) bool { return c.Name == "install-cni" })
	isEKS := agent != nil && slices.ContainsFunc(agent.Env, func(v corev1.EnvVar) bool {
		return v.Name == "ANTREA_CLOUD_EKS"
	})
	switch {
	case workload.Container(&pod, release.IPsecName) != nil:
		return "antrea-ipsec.yml"
	case isChained && isEKS:
		return "antrea-eks.yml"
	case isChained:
		return "antrea-aks.yml"
	case hostPathOf(pod, "host-cni-bin") == "/home/kubernetes/bin":
		return "antrea-gke.yml"
	default:
		return defaultAsset
	}
}

// hostPathOf returns "" unless the pod has such a volume.
func hostPathOf(pod corev1.PodSpec, name string) string {
	for _, volume := range pod.Volumes {
		if volume.Name == name && volume.HostPath != nil {
			return volume.HostPath.Path
		}
	}
	return ""
}

// readRelease returns the release's manifest, and the field with which the operator finds the same one.
func (o *Options) readRelease(
	ctx context.Context, version release.Version, pod corev1.PodSpec,
) (*v1.Release, *release.Release, error) {
	field := &v1.Release{Version: version.String(), URL: o.URL}
	var content []byte
	var err error
	if o.Manifest != "" {
		field.ConfigMap = &v1.ConfigMapKey{Name: "antrea-v" + field.Version}
		content, err = os.ReadFile(o.Manifest)
	} else {
		content, err = o.download(ctx, field, assetFor(pod))
	}
	if err != nil {
		return nil, nil, err
	}
	if err := checkNoKey(content); err != nil {
		return nil, nil, err
	}
	// A manifest in a ConfigMap gets its checksum too, because the spec was checked against exactly this one.
	field.SHA256 = release.Digest(content)
	parsed, err := release.Parse(content)
	return field, parsed, err
}

// checkNoKey refuses the output of helm template with a real IPsec key, because manifests are stored in ConfigMaps.
// The chart's hash of the key counts too, unless the manifest's Secret shows it to be that of the stock key.
func checkNoKey(content []byte) error {
	documents, err := manifest.Decode("the manifest", content)
	if err != nil {
		return err
	}
	var hasChecksum, hasStockKey, hasOwnKey bool
	for _, document := range documents {
		object := document.Object
		annotations, _, _ := unstructured.NestedStringMap(object.Object, "spec", "template", "metadata", "annotations")
		hasChecksum = hasChecksum || annotations[render.ChartKeyChecksum] != ""
		if object.GetKind() == "Secret" && object.GetName() == release.IPsecName {
			secret, err := release.Convert[corev1.Secret](object)
			hasStockKey = err == nil && cmp.Or(secret.StringData["psk"], string(secret.Data["psk"]), stockKey) == stockKey
			hasOwnKey = hasOwnKey || !hasStockKey
		}
	}
	if hasOwnKey || hasChecksum && !hasStockKey {
		return fmt.Errorf("the manifest has your IPsec key or its hash, and the operator would store that in a ConfigMap; "+
			"remove the Secret %s and the annotation %s from the manifest", release.IPsecName, render.ChartKeyChecksum)
	}
	return nil
}

// download sets the field's URL if the asset is not the default one.
func (o *Options) download(ctx context.Context, field *v1.Release, asset string) ([]byte, error) {
	if field.URL == "" && asset != defaultAsset {
		field.URL = release.OfficialURL(release.ParseVersion(field.Version), asset)
	}
	content, err := release.Download(ctx, o.Transport, *field)
	if err != nil {
		// The rest of the message is advice about the spec.
		cause, _, _ := strings.Cut(err.Error(), "; check ")
		return nil, fmt.Errorf("%s; check HTTPS_PROXY, or give %s of Antrea %s with --manifest or --url",
			cause, asset, field.Version)
	}
	return content, nil
}
