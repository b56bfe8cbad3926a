//go:build bench

// Package bench_test measures sync beside kubectl, on one real API server. It fails when it misses its target.
package bench_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/solokubeclients"
)

func writeConfigMaps(g Gomega, dir string, count int) (file string) {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(
			&text,
			"---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: item-%d\n"+
				"  labels: {app: bench}\ndata:\n  index: %q\n  text: %s\n",
			i,
			fmt.Sprint(i),
			strings.Repeat("x", 200),
		)
	}
	file = filepath.Join(dir, "objects.yaml")
	g.Expect(os.WriteFile(file, []byte(text.String()), 0o600)).To(Succeed())
	return file
}

func BenchmarkCost(b *testing.B) {
	lab.BenchmarkCost(b, 1000, func(b *testing.B, objects int) []*lab.Operator {
		g, ctx, l := NewWithT(b), b.Context(), lab.ForTest(b)
		env, err := solokubeclients.NewEnvironment(ctx, l)
		g.Expect(err).NotTo(HaveOccurred())
		operator, err := env.Cluster.Install(ctx, env.Binary, nil)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(operator.Start(ctx, "--filename", writeConfigMaps(g, l.Dir, objects))).To(Succeed())
		g.Eventually(func() (map[string]string, error) {
			var status corev1.ConfigMap
			err := env.Cluster.Get(ctx,
				client.ObjectKey{Namespace: operator.Namespace, Name: solokubeclients.Name + "-status"}, &status)
			return status.Data, err
		}, 10*time.Minute, 100*time.Millisecond).
			Should(And(HaveKeyWithValue("ready", "True"), HaveKeyWithValue("objects", fmt.Sprint(objects))))
		return []*lab.Operator{operator}
	})
}

func BenchmarkSync1000(b *testing.B) {
	const objects, rounds = 1000, 5
	g, ctx, l := NewWithT(b), b.Context(), lab.ForTest(b)
	env, err := solokubeclients.NewEnvironment(ctx, l)
	g.Expect(err).NotTo(HaveOccurred())
	kubectl, err := lab.Programs(ctx, "kubectl")
	g.Expect(err).NotTo(HaveOccurred())
	file := writeConfigMaps(g, l.Dir, objects)

	took := map[string][]float64{}
	measure := func(what, namespace string, cmd *exec.Cmd) {
		createErr := env.Cluster.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}})
		g.Expect(client.IgnoreAlreadyExists(createErr)).To(Succeed())
		cmd.Args = append(cmd.Args, "-f", file, "-n", namespace)
		cmd.Env = []string{"HOME=" + l.Dir, "KUBECONFIG=" + env.Cluster.Kubeconfig()}
		began := time.Now()
		_, err := lab.Run(cmd)
		took[what] = append(took[what], time.Since(began).Seconds())
		g.Expect(err).NotTo(HaveOccurred())
		var list corev1.ConfigMapList
		g.Expect(env.Cluster.List(ctx, &list, client.InNamespace(namespace), client.MatchingLabels{"app": "bench"})).
			To(Succeed())
		g.Expect(list.Items).To(HaveLen(objects))
	}
	// They take turns, so that a store which grows favours neither.
	for round := range rounds {
		for _, what := range []string{"new", "again"} {
			measure("kubectl-"+what, fmt.Sprint("kubectl-", round),
				exec.CommandContext(ctx, kubectl[0], "apply", "--server-side"))
			measure("sync-"+what, fmt.Sprint("sync-", round), env.Command(ctx, "sync", "--applyset", "bench", "--prune"))
		}
	}
	median := func(what string) float64 { return slices.Sorted(slices.Values(took[what]))[rounds/2] }
	for _, what := range []string{"kubectl-new", "kubectl-again", "sync-again"} {
		b.ReportMetric(median(what), "s-"+what)
	}
	lab.Report(b, median("sync-new"), median("kubectl-new")/2, "s-sync-new")
}
