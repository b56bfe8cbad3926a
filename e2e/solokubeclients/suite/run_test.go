package suite_test

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/solokubeclients"
	. "github.com/microoperators/microoperators/e2e/solokubeclients/solotest"
	. "github.com/microoperators/microoperators/e2e/specs"
)

// install starts a release whose set is named app, in the spec's namespace. With its default period of ten minutes, it
// acts on events alone.
func install(values lab.Values) *lab.Operator {
	GinkgoHelper()
	release := cluster.Release(env.Binary, unique(solokubeclients.Name))
	values["applySet"], here = "app", release.Namespace
	Expect(release.Upgrade(ctx, values)).To(Succeed())
	Expect(release.Start(ctx)).To(Succeed())
	DeferCleanup(func() {
		if CurrentSpecReport().Failed() {
			GinkgoWriter.Println(release.Log())
		}
		Expect(release.Kill()).To(Succeed())
	})
	return release
}

func putSource(name string, manifests ...string) {
	GinkgoHelper()
	Expect(lab.Apply(ctx, cluster, "---\n"+InNamespace(here, SourceMap(name, manifests...)))).To(Succeed())
}

func status() (map[string]string, error) {
	var stored corev1.ConfigMap
	err := cluster.Get(ctx, client.ObjectKey{Namespace: here, Name: "app-status"}, &stored)
	return stored.Data, err
}

func reconciles(release *lab.Operator) int {
	readsStatus := func(r lab.Request) bool { return r.Verb == "get" && strings.HasSuffix(r.ObjectRef.Name, "-status") }
	return len(Must(release.Requests(readsStatus)))
}

var _ = Describe("run", func() {
	It("follows its ConfigMaps, and repairs what is edited or deleted, with the chart's default permissions",
		Label("kgw#965"), func() {
			release := install(lab.Values{})
			Eventually(status).Should(Reports("EmptyInput"))
			settings, web := ConfigMap("settings", "a: b"), Deployment("web", "")
			putSource("one", settings)
			Eventually(status).Should(SyncedAfter("1 created"))
			putSource("two", web, ConfigMap("extra"))
			Eventually(status).Should(And(SyncedAfter("2 created"), HaveKeyWithValue("objects", "3"),
				HaveKeyWithValue("notes", ContainSubstring("configmap/one/README is not read"))))
			Expect(cluster.Kubectl(ctx, "", "wait", "configmap/app-status", "-n", here, "--for=jsonpath={.data.ready}=True")).
				To(ContainSubstring("condition met"))

			edit(settings, "kubectl-edit", "data: {a: c, added: d}")
			Eventually(field).WithArguments(settings, "data").Should(Equal(map[string]any{"a": "b", "added": "d"}))
			Expect(cluster.Delete(ctx, stub(web))).To(Succeed())
			Eventually(exists).WithArguments(web).Should(BeTrue())

			putSource("two")
			Eventually(status).Should(SyncedAfter("2 pruned"))
			Expect(release.Denied()).To(BeEmpty())
		})

	It("says what is wrong, and prunes nothing meanwhile", func() {
		install(lab.Values{"source": lab.Values{"configMaps": []string{"one", "two"}}, "prune": lab.Values{"max": 1}})
		putSource("one", ConfigMap("a"), ConfigMap("b"))
		Eventually(status).Should(Reports("BadInput", `"two" not found`))
		putSource("two", ConfigMap("c"))
		Eventually(status).Should(SyncedAfter("3 created"))

		putSource("two", "# cut", "{apiVersion: v1}")
		Eventually(status).Should(Reports("BadInput", "configmap/two/all.yaml:3: the object has no kind"))
		putSource("two", Job("j", "a", ""))
		Eventually(status).Should(Reports("Forbidden", "jobs.batch", "the chart's values kinds"))
		putSource("two", ConfigMap("c"), Deployment("web", NeverReady))
		Eventually(status).Should(Reports("Progressing", "Deployment "+here+"/web"))
		putSource("one")
		Eventually(status).Should(Reports("PruneLimit", "--max-prune=2"))
		for _, name := range []string{"a", "b", "c"} {
			Expect(exists(ConfigMap(name))).To(BeTrue())
		}
		Eventually(cluster.Kubectl).
			WithArguments(ctx, "", "get", "events", "-n", here).
			Should(MatchRegexp(`Warning +PruneLimit +configmap/app-status`))
	})

	It("follows a mounted folder, cleans up after downtime, starts no Job twice, and then idles",
		Label("solo-kit#179", "kapp#333"), func() {
			dir := GinkgoT().TempDir()
			// As the kubelet does it.
			mount := func(manifests ...string) {
				version := unique("..version")
				Expect(os.Mkdir(filepath.Join(dir, version), 0o700)).To(Succeed())
				Expect(os.WriteFile(filepath.Join(dir, version, "all.yaml"), []byte(Documents(manifests...)), 0o600)).
					To(Succeed())
				Expect(os.Symlink(version, filepath.Join(dir, "..next"))).To(Succeed())
				Expect(os.Rename(filepath.Join(dir, "..next"), filepath.Join(dir, "..data"))).To(Succeed())
			}
			other := newNamespace()
			far := InNamespace(other, ConfigMap("far"))
			once := Ending(Job("once", "a", "ttlSecondsAfterFinished: 0"), "Succeeded")
			mount(far)
			Expect(os.Symlink("..data/all.yaml", filepath.Join(dir, "all.yaml"))).To(Succeed())
			var values lab.Values
			Expect(yaml.Unmarshal(Must(os.ReadFile(solokubeclients.Example("folder-values.yaml"))), &values)).To(Succeed())
			values["source"] = lab.Values{"path": dir}
			values["namespaces"] = []string{other}
			values["kinds"] = []string{"configmaps", "jobs.batch"}
			release := install(values)
			Eventually(status).Should(SyncedAfter("1 created"))
			mount(far, once, ConfigMap("near"))
			Eventually(status).Should(SyncedAfter("2 created"))
			Eventually(exists).WithArguments(once).Should(BeFalse())

			Expect(release.Kill()).To(Succeed())
			mount(once, ConfigMap("near"))
			Expect(release.Start(ctx, "--sync-period=50ms")).To(Succeed())
			Eventually(status).Should(SyncedAfter("1 pruned"))
			Expect(writesOf(release, func() {
				Eventually(reconciles).WithArguments(release).Should(BeNumerically(">", reconciles(release)+5))
			})).To(BeEmpty())
			Expect(release.Denied()).To(BeEmpty())
		})
})
