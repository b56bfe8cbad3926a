package suite_test

import (
	"fmt"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	"github.com/microoperators/microoperators/e2e/capzmachinepool/capztest"
	"github.com/microoperators/microoperators/e2e/lab"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
)

// switched changes the apiVersion line above each of the kinds, in objects and in references, and nothing else.
func switched(manifests, kinds string) string {
	return regexp.MustCompile(regexp.QuoteMeta(capztest.CAPZVersion)+`(\n *kind: (?:`+kinds+`)\n)`).
		ReplaceAllString(manifests, capztest.OurVersion+"$1")
}

var _ = Describe("Beside CAPZ", func() {
	BeforeEach(func() { Expect(env.InstallCAPZ(ctx)).To(Succeed()) })

	It("its templates' pools work with only their apiVersion changed", func() {
		linuxName, windowsName := h.Unique("t"), h.Unique("t")
		linux := capzTemplate("cluster-template-machinepool.yaml", linuxName)
		windows := capzTemplate("cluster-template-machinepool-windows.yaml", windowsName)
		concurrently(map[string]func(){
			"Linux": func() { runTemplate(linuxName, linux, map[string]string{"-mp-0": "NAME-mp-0"}) },
			"Windows": func() {
				runTemplate(windowsName, windows, map[string]string{"-mp-0": "NAME-mp-0", "-mp-win": "win-p-win"})
			},
		})
	})

	It("what it created is adopted", func() {
		concurrently(map[string]func(){
			"a scale set, which is then handed back": func() { capztest.ScaleSetAdoption(h) },
			"an AKS cluster, which is then released": func() { capztest.AKSAdoption(h) },
			"a scale set, by the manual's steps":     migrateScaleSet,
		})
	})

	It("installing changes none of its CRDs, and taking its group is refused", func() {
		versions := func() (all []string) {
			var crds apiextensionsv1.CustomResourceDefinitionList
			Expect(h.Client.List(ctx, &crds)).To(Succeed())
			for _, crd := range crds.Items {
				if crd.Spec.Group == infrav1.CAPZGroup {
					all = append(all, fmt.Sprint(crd.Name, crd.Generation, crd.Labels, crd.Annotations))
				}
			}
			return all
		}
		before := versions()
		Expect(before).To(ContainElement(HavePrefix("azuremachinepools.")))
		Expect(provider.Upgrade(ctx, env.Values(lab.Values{"syncPeriod": "1s"}))).To(Succeed())
		Expect(provider.Upgrade(ctx, env.Values(lab.Values{"apiGroup": infrav1.CAPZGroup}))).
			To(MatchError(ContainSubstring("another controller's")))
		provider.altered = true
		Expect(provider.Operator.Start(ctx, "--api-group="+infrav1.CAPZGroup)).To(Succeed())
		Eventually(provider.ExitCode).Should(Equal(1))
		Expect(provider.Log()).
			To(MatchRegexp(`^[^\n]*azuremachinepools.infrastructure.cluster.x-k8s.io is another controller's[^\n]*\n$`))
		Expect(versions()).To(Equal(before))
	})

})

var _ = It("Without Cluster API, the provider says so in one line", func() {
	out, err := lab.Run(provider.Command("--kubeconfig", env.Workload.Kubeconfig()))
	Expect(err).To(HaveOccurred())
	Expect(out).To(MatchRegexp(`^[^\n]*install Cluster API[^\n]*\n$`))
})

// runTemplate applies one of CAPZ's templates and deletes its Cluster. sets maps each pool's suffix to its scale set.
func runTemplate(name, manifests string, sets map[string]string) {
	Expect(h.Client.Create(ctx, &corev1.Namespace{ObjectMeta: capztest.Named("", name)})).To(Succeed())
	Expect(h.AddKubeconfig(ctx, name, name)).To(Succeed())
	Expect(h.Apply(ctx, name, switched(manifests, "AzureMachinePool"))).To(Succeed())
	var pools []capztest.Pool
	for suffix, set := range sets {
		p := h.PoolAt(h.Pool(name, name+suffix), name, strings.ReplaceAll(set, "NAME", name)).AwaitSettled()
		Expect(p.VMs()).
			To(And(HaveLen(2), HaveEach(HaveField("CustomData", ContainSubstring("node-subnet")))),
				"the bootstrap data holds azure.json")
		pools = append(pools, p)
	}
	h.Edit(capz.Object(capz.CAPZ("AzureCluster"), name, name), `spec: {additionalTags: {from: cluster}}`)
	Eventually(pools[0].Tags).Should(HaveKeyWithValue("from", "cluster"))

	h.Delete(&clusterv1.Cluster{ObjectMeta: capztest.Named(name, name)})
	for _, p := range pools {
		h.AwaitGone(p.Azure)
	}
	Expect(h.VMs(name)).To(BeEmpty())
	Expect(provider.Operator.Writes()).
		NotTo(ContainElement(And(HaveField("ObjectRef.Namespace", name),
			HaveField("RequestURI", ContainSubstring(infrav1.CAPZGroup)))))
}

// migrateScaleSet checks that the migration page's steps remove CAPZ's objects, and keep every Machine, Node and VM.
func migrateScaleSet() {
	p, theirs := h.NewCAPZPool(h.NewCluster())
	vms, old := p.VMs(), []client.Object{}
	for _, vm := range vms {
		old = append(old, capz.Object(capz.CAPZ("AzureMachinePoolMachine"), p.Azure.Namespace, p.MachineOf(vm).Name))
	}
	old = append(old, theirs)
	for _, object := range old {
		h.Annotate(object, clusterv1.PausedAnnotation, "")
	}
	machine := capztest.Fresh(h, p.MachineOf(vms[0]))
	p.Azure.Annotations = map[string]string{infrav1.AdoptAnnotation: "true"}
	Expect(h.Client.Create(ctx, p.Azure)).To(Succeed())
	h.Edit(p.Core, `spec: {template: {spec: {infrastructureRef: {apiGroup: azure.microoperators.io}}}}`)
	p.AwaitSettled()
	Eventually(p.Machines).
		WithContext(ctx).
		Should(HaveEach(HaveField("Spec.InfrastructureRef.APIGroup", infrav1.GroupVersion.Group)))

	h.Delete(old...)
	h.AwaitGone(old...)
	h.AwaitReads(p.ID(), 2)
	Expect(p.AwaitSettled().VMs()).To(Equal(vms))
	Expect(capztest.Fresh(h, machine).UID).To(Equal(machine.UID))
	h.ExpectNodes(vms)
}
