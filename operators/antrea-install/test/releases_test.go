package test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/antreainstall/antreatest"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
)

const manyNodes = 50

func TestFreshInstallOfEachRealRelease(t *testing.T) {
	for _, platform := range []string{v1.Kubernetes, v1.OpenShift} {
		for version := range antreatest.ObjectCounts {
			t.Run(platform+" "+version, func(t *testing.T) {
				run(t, func(t *testing.T, g *WithT) {
					env := newEnvironment(t, g, options{nodes: manyNodes, openShift: platform == v1.OpenShift})
					env.InstallRealRelease(t, platform, version)
				})
			})
		}
	}
}

// The end-to-end suite does the same on Kubernetes.
func TestTakeoverFromTheReplacedOperatorAndUpgradeOnOpenShift(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := newEnvironment(t, g, options{nodes: manyNodes, openShift: true})
		env.InstallAsReplacedOperator(t, v1.OpenShift)
		takeover := env.TakeOverFromReplacedOperator(t, v1.OpenShift)
		g.Expect(takeover.FewestReady).To(Equal(manyNodes))
		env.UpgradeThroughRealReleases(t)
		env.expectIdle()
	})
}
