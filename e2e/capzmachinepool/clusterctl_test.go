package capzmachinepool_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	"github.com/microoperators/microoperators/e2e/lab"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
)

func writeRepository(t *testing.T, dir, version string) (config string, err error) {
	cmd := exec.CommandContext(
		t.Context(),
		"make",
		"--no-print-directory",
		"-C",
		lab.Path(),
		"clusterctl",
		"OPERATOR="+capz.Name,
		"VERSION="+version,
		"DIST="+dir,
	)
	// The flags of the make that runs the tests, such as -i, are not for this one.
	cmd.Env = append(os.Environ(), "MAKEFLAGS=")
	return lab.Output(cmd)
}

func decode(g Gomega, manifests string, err error) map[string][]*unstructured.Unstructured {
	g.Expect(err).NotTo(HaveOccurred())
	objects, err := lab.Decode(manifests)
	g.Expect(err).NotTo(HaveOccurred())
	byKind := map[string][]*unstructured.Unstructured{}
	for _, object := range objects {
		byKind[object.GetKind()] = append(byKind[object.GetKind()], object)
	}
	return byKind
}

func TestRepositorySuitsClusterctl(t *testing.T) {
	g, ctx, dir := NewWithT(t), t.Context(), t.TempDir()
	config, err := writeRepository(t, dir, "0.1.7")
	g.Expect(err).NotTo(HaveOccurred(), config)
	clusterctl, err := capz.NewClusterctl(ctx, dir, config)
	g.Expect(err).NotTo(HaveOccurred())
	files := filepath.Join(dir, "clusterctl", "infrastructure-"+capz.Name, "v0.1.7")
	generate := func(g Gomega) (map[string][]*unstructured.Unstructured, appsv1.Deployment) {
		manifests, err := clusterctl.Run(ctx, "generate", "provider", "--infrastructure", capz.Name)
		objects := decode(g, manifests, err)
		var deployment appsv1.Deployment
		g.Expect(runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(objects["Deployment"][0].Object,
			&deployment, true)).
			To(Succeed())
		return objects, deployment
	}

	t.Run("the components keep to the contract", func(t *testing.T) {
		g := NewWithT(t)
		components, err := os.ReadFile(filepath.Join(files, "infrastructure-components.yaml"))
		objects := decode(g, string(components), err)
		g.Expect(objects["Namespace"]).To(HaveLen(1))
		g.Expect(objects).
			To(HaveEach(HaveEach(HaveField("GetLabels()",
				HaveKeyWithValue("cluster.x-k8s.io/provider", "infrastructure-"+capz.Name)))))
		g.Expect(clusterctl.Run(ctx, "generate", "provider", "--infrastructure", capz.Name, "--describe")).
			To(ContainSubstring("CAPZ_MACHINEPOOL_API_GROUP"))
	})

	t.Run("with no variable set, they have the chart's CRDs and defaults", func(t *testing.T) {
		g := NewWithT(t)
		objects, deployment := generate(g)
		g.Expect(deployment.Spec.Template.Spec.Containers).
			To(ConsistOf(And(HaveField("Name", "manager"), HaveField("Image", "localhost/microoperators/capz-machinepool:0.1.7"),
				HaveField("Env", ContainElement(And(HaveField("Name", "AUTHORITY_HOST"), HaveField("Value", "")))))))
		helm, err := lab.Helm(ctx, dir, "template", capz.Name, lab.Path("charts", capz.Name))
		g.Expect(err).NotTo(HaveOccurred())
		manifests, err := lab.Output(helm)
		chart := decode(g, manifests, err)
		g.Expect(objects["CustomResourceDefinition"]).To(HaveLen(len(chart["CustomResourceDefinition"])))
		for _, crd := range chart["CustomResourceDefinition"] {
			g.Expect(objects["CustomResourceDefinition"]).
				To(ContainElement(HaveField("Object", HaveKeyWithValue("spec", crd.Object["spec"]))), crd.GetName())
		}
		containers, _, _ := unstructured.NestedSlice(
			chart["Deployment"][0].Object, "spec", "template", "spec", "containers",
		)
		g.Expect(deployment.Spec.Template.Spec.Containers[0].Args).
			To(ContainElements(containers[0].(map[string]any)["args"].([]any)...))
	})

	t.Run("a variable chooses the group, and the config the image", func(t *testing.T) {
		g := NewWithT(t)
		clusterctl, err = capz.NewClusterctl(
			ctx,
			dir,
			strings.NewReplacer("# images", "images", "#   ", "  ", "REGISTRY", "example.com/team").Replace(config),
		)
		g.Expect(err).NotTo(HaveOccurred())
		clusterctl.Variables["CAPZ_MACHINEPOOL_API_GROUP"] = infrav1.CAPZGroup
		objects, deployment := generate(g)
		g.Expect(objects["CustomResourceDefinition"]).
			To(HaveEach(HaveField("GetName()", HaveSuffix("."+infrav1.CAPZGroup))))
		g.Expect(deployment.Spec.Template.Spec.Containers[0]).
			To(And(HaveField("Image", "example.com/team/capz-machinepool:0.1.7"),
				HaveField("Args", ContainElement("--api-group="+infrav1.CAPZGroup))))
	})

	t.Run("the lab fills in the templates as clusterctl does", func(t *testing.T) {
		g := NewWithT(t)
		clusterctl.Variables = capz.TemplateVariables("shop")
		for _, flavor := range []string{"aks", "machinepool"} {
			theirs, theirErr := clusterctl.Run(
				ctx, "generate", "yaml", "--from", filepath.Join(files, "cluster-template-"+flavor+".yaml"),
			)
			ours, err := clusterctl.Variables.Render(capz.Template(flavor))
			g.Expect(decode(g, ours, err)).To(Equal(decode(g, theirs, theirErr)))
		}
	})
}

func TestRepositoryNeedsAReleaseSeries(t *testing.T) {
	_, err := writeRepository(t, t.TempDir(), "9.9.0")
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("has no release series for 9.9.0")))
}
