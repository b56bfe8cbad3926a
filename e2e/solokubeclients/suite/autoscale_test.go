package suite_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/microoperators/microoperators/e2e/solokubeclients/solotest"
	. "github.com/microoperators/microoperators/e2e/specs"
)

func autoscaler(target string) string {
	return fmt.Sprintf("{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: %s}, "+
		"spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %[1]s}, maxReplicas: 9}}", target)
}

var _ = Describe("Replicas that an autoscaler manages", func() {
	web := func(replicas string) string {
		return strings.Replace(Deployment("web", ""), "replicas: 1, ", replicas, 1)
	}
	scale := func(replicas int) {
		GinkgoHelper()
		Must(cluster.Kubectl(ctx, "", "patch", "deployment/web", "-n", here, "--subresource=scale", "--type=merge",
			"--field-manager=kube-controller-manager", "-p", fmt.Sprintf(`{"spec":{"replicas":%d}}`, replicas)))
	}
	replicas := func() any { return field(web(""), "spec", "replicas") }

	It("stay when the field leaves the manifest", func() {
		Expect(sync(web("replicas: 3, "))).To(Prints("1 created"))
		input := Documents(web(""), autoscaler("web"))
		Expect(diff(input).Stdout).NotTo(MatchRegexp(`(?m)^[-+] +replicas`))
		Expect(sync(input)).To(Prints("left to HorizontalPodAutoscaler"))
		Expect(replicas()).To(BeEquivalentTo(3))
		expectNoWrite(func() { Expect(sync(input)).To(Prints("2 unchanged")) })
	})

	It("stay when kubectl set them, and the autoscaler is not in the set", func() {
		Must(
			cluster.Kubectl(ctx, "---\n"+Documents(web("replicas: 3, "), autoscaler("web")), "apply", "-n", here, "-f", "-"))
		Expect(sync(web(""))).To(Prints("1 configured"))
		Expect(replicas()).To(BeEquivalentTo(3))
		expectNoWrite(func() { Expect(sync(web(""))).To(Prints("1 unchanged")) })
	})

	It("are not put back until the autoscaler goes, or is off at zero", func() {
		input := Documents(web("replicas: 2, "), autoscaler("web"))
		Expect(sync(input)).To(Prints("2 created"))
		expectNoWrite(func() { Expect(sync(input)).To(Prints("2 unchanged")) })
		scale(0)
		Expect(sync(input)).To(Prints("1 configured"))
		Expect(replicas()).To(BeEquivalentTo(2))
		scale(4)
		expectNoWrite(func() { Expect(sync(input)).To(Prints("2 unchanged")) })
		Expect(sync(strings.Replace(input, "image: a", "image: b", 1))).To(Prints("1 configured"))
		Expect(replicas()).To(BeEquivalentTo(4))
		Expect(sync(web("replicas: 2, "))).To(Prints("1 configured, 1 pruned"))
		Expect(replicas()).To(BeEquivalentTo(2))
	})
})
