package clusterctl

import (
	"bytes"
	"context"
	"errors"
	"os"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/microoperators/microoperators/tools/internal/chart"
)

// components renders the chart, and changes what clusterctl's contract asks for.
func (p provider) components(ctx context.Context) ([]byte, error) {
	own, err := os.ReadFile(p.Source(folder, "objects.yaml"))
	if err != nil {
		return nil, err
	}
	objects, err := chart.Decode(own)
	// The values hold clusterctl's variables, which the chart's schema would reject.
	rendered, renderErr := p.Render(ctx, p.Name+"-system", "--values", p.Source(folder, "values.yaml"),
		"--skip-schema-validation")
	if err := errors.Join(err, renderErr); err != nil {
		return nil, err
	}
	var documents [][]byte
	for _, object := range append(objects, rendered...) {
		object.SetLabels(p.withProviderLabels(object.GetLabels()))
		document, err := yaml.Marshal(object)
		if object.GetKind() == "Deployment" {
			document, err = p.deployment(object)
		}
		if err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
	return bytes.Join(documents, []byte("---\n")), nil
}

func (p provider) deployment(object *unstructured.Unstructured) ([]byte, error) {
	deployment, err := chart.As[appsv1.Deployment](object)
	if err != nil {
		return nil, err
	}
	pod := &deployment.Spec.Template
	pod.Labels = p.withProviderLabels(pod.Labels)
	pod.Spec.Containers[0].Name = "manager"
	return yaml.Marshal(deployment)
}

// withProviderLabels returns labels that mark an object as the provider's, and no longer as Helm's.
func (p provider) withProviderLabels(own map[string]string) map[string]string {
	return labels.Merge(own, labels.Set{
		"cluster.x-k8s.io/provider":    p.label(),
		"app.kubernetes.io/managed-by": "clusterctl",
		"app.kubernetes.io/version":    p.Version,
	})
}
