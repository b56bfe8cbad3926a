package test

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/antreainstall/antreatest"
	"github.com/microoperators/microoperators/e2e/inprocess"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
)

const manyNodes = 50

func TestFreshInstallOfEachRealRelease(t *testing.T) {
	objectCounts := map[string]int{"1.14.1": 42, "2.2.2": 45, "2.3.2": 45, "2.6.3": 46, "2.7.0": 47}
	for platform, flavour := range map[string]string{v1.Kubernetes: "ubuntu", v1.OpenShift: "ubi"} {
		for version, objectCount := range objectCounts {
			t.Run(platform+" "+version, func(t *testing.T) {
				inprocess.Test(t, func(t *testing.T, g *WithT) {
					env := newEnvironment(t, g, options{nodes: manyNodes, openShift: platform == v1.OpenShift})
					writes := env.WritesDuring(func() {
						env.Create(env.RealRelease(t, version), "antreaPlatform: "+platform)
						g.Expect(env.Await(ready()).Version).To(Equal(version))
					})
					applies := slices.DeleteFunc(writes, func(r antreatest.Request) bool {
						return r.Verb != "patch" || r.Resource == "networks"
					})
					g.Expect(applies).To(HaveLen(objectCount))
					hasImage := HaveField("Image", HaveSuffix(flavour+":v"+version))
					g.Expect(env.Pods(agent)).To(And(HaveLen(manyNodes), HaveEach(HaveField("Spec.Containers", HaveEach(hasImage)))))
				})
			})
		}
	}
}

// The end-to-end suite does the same on Kubernetes.
func TestTakeoverFromTheReplacedOperatorAndUpgradeOnOpenShift(t *testing.T) {
	inprocess.Test(t, func(t *testing.T, g *WithT) {
		env := newEnvironment(t, g, options{nodes: manyNodes, openShift: true})
		env.InstallAsReplacedOperator(t, v1.OpenShift)
		// The agents restart, because their config gains serviceCIDR.
		takeover := env.TakeOverFromReplacedOperator(t, v1.OpenShift)
		g.Expect(takeover.FewestReady).To(Equal(manyNodes - manyNodes/5))
		env.UpgradeThroughRealReleases(t)
		env.expectIdle()
	})
}
