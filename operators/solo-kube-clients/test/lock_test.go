package test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/microoperators/microoperators/e2e/solokubeclients/solotest"
)

func TestAKilledSyncHasRecordedItsObjectsAndItsLeaseExpires(t *testing.T) {
	test(t, func(e *environment) {
		e.Expect(e.sync(ConfigMap("stays"))).To(Prints("1 created"))
		e.create(Namespace("far"))
		stray := InNamespace("far", Deployment("stray", ""))
		e.syncUntilKilled(Documents(stays, stray), "patch deployments far/stray", 1)

		e.Expect(e.sync(ConfigMap("stays"), "--timeout=5s")).To(Fails("taking the lease", "timed out"))
		e.Expect(e.exists(stray)).To(BeTrue())
		e.Expect(e.sync(ConfigMap("stays"))).
			To(And(Prints("stray pruned"), Warns(0, "waiting for another sync of this set")))
	})
}

func TestSyncsOfOneSetNeverInterleave(t *testing.T) {
	test(t, func(e *environment) {
		const syncs, each = 3, 40
		results := make([]Result, syncs)
		var group errgroup.Group
		writes := e.writesOf(user, func() {
			for n := range syncs {
				var input []string
				for i := range each {
					input = append(input, ConfigMap(fmt.Sprintf("r%d-%d", n, i)))
				}
				group.Go(func() error {
					results[n] = e.sync(Documents(input...), "--max-prune=100%")
					return nil
				})
			}
			e.Expect(group.Wait()).To(Succeed())
		})
		e.Expect(results).To(HaveEach(Prints("40 created")))
		var turns []string
		for _, write := range writes {
			if name, created := strings.CutPrefix(write, "patch configmaps "+here+"/"); created &&
				(len(turns) == 0 || turns[len(turns)-1] != name[:2]) {
				turns = append(turns, name[:2])
			}
		}
		e.Expect(turns).To(HaveLen(syncs))
		var left corev1.ConfigMapList
		e.Expect(e.client.List(e.ctx, &left, client.InNamespace(here))).To(Succeed())
		e.Expect(left.Items).To(And(HaveLen(each), HaveEach(HaveField("Name", HavePrefix(turns[syncs-1])))))
	})
}
