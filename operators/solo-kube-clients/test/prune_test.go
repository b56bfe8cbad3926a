package test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/microoperators/microoperators/e2e/solokubeclients/solotest"
)

// kc#192
func TestPruningIgnoresAnObjectWithACopiedLabel(t *testing.T) {
	test(t, func(e *environment) {
		e.Expect(e.sync(stays)).To(Prints("1 created"))
		child := stub(ConfigMap("child"))
		child.SetLabels(must(e.live(stays)).GetLabels())
		e.Expect(e.client.Create(e.ctx, child, client.FieldOwner("some-operator"))).To(Succeed())
		e.expectNoWrite(func() { e.Expect(e.sync(stays)).To(Prints("1 unchanged")) })
	})
}

// k8s#66430
func TestPruningNeverLeavesTheSet(t *testing.T) {
	test(t, func(e *environment) {
		ours, theirs := "ours", "theirs"
		e.Expect(e.sync(Documents(Namespace(theirs), ConfigMap("theirs")), "--applyset", "other")).To(Prints("2 created"))
		e.Expect(e.sync(Documents(Namespace(ours), stays))).To(Prints("2 created"))
		e.Expect(e.writesOf(user, func() { e.Expect(e.sync(stays, "--prune-namespaces")).To(Prints("1 pruned")) })).
			To(ConsistOf(HavePrefix("delete namespaces "+ours), HavePrefix("patch secrets")))
	})
}

// k8s#35222
func TestDiffAndDryRunShowPruningAndDoNoneOfIt(t *testing.T) {
	test(t, func(e *environment) {
		e.Expect(e.sync(Documents(stays, ConfigMap("goes")))).To(Prints("2 created"))
		e.expectNoWrite(func() {
			e.Expect(e.diff(stays)).To(Differs("--- ConfigMap " + here + "/goes (live)\n+++ /dev/null"))
			e.Expect(e.diff(stays, "--prune=false")).To(Equal(Result{}))
			e.Expect(e.sync(stays, "--dry-run")).To(Prints("goes pruned (server dry run)"))
			e.Expect(e.sync(stays, "--dry-run=client")).To(Prints("goes pruned (client dry run)"))
		})
		e.Expect(e.sync(stays)).To(Prints("goes pruned\n1 pruned, 1 unchanged"))
	})
}

// kc#187
func TestAnEmptyOrTruncatedInputIsRefusedUnlessAllowed(t *testing.T) {
	test(t, func(e *environment) {
		var many []string
		for i := range 20 {
			many = append(many, ConfigMap(fmt.Sprint("c", i)))
		}
		e.Expect(e.sync(Documents(many...))).To(Prints("20 created"))
		e.expectNoWrite(func() {
			e.Expect(e.sync("# nothing\n")).To(Fails("has no objects", "--allow-empty"))
			e.Expect(e.sync(Documents(append(many[:9:9], stays)...))).
				To(Fails("11 of the set's 20 objects", "--max-prune=11"))
			e.Expect(e.sync(Documents(many[:18]...), "--max-prune=1")).To(Fails("the limit is 1"))
			e.Expect(e.sync("", "--allow-empty", "--max-prune=95%")).To(Fails("the limit is 19"))
		})
		e.Expect(e.sync(Documents(many[:9]...), "--max-prune=11")).To(Prints("11 pruned"))
		e.Expect(e.sync("", "--allow-empty")).To(Prints("9 pruned"))
	})
}
