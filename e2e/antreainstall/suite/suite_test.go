// Package suite_test runs the real antrea-install in lab clusters. It holds the specs that depend on a real API server
// or on Kubernetes' own controllers. The others are in operators/antrea-install/test.
//
// A label such as antrea#723 names the field failure that a spec guards against: U is
// vmware/antrea-operator-for-kubernetes, CNO is openshift/cluster-network-operator, tigera is tigera/operator,
// and calico is projectcalico/calico.
package suite_test

import (
	"context"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/antreainstall/antreatest"
	"github.com/microoperators/microoperators/e2e/lab"
	. "github.com/microoperators/microoperators/e2e/specs"
)

const (
	agent, controller, system = antreainstall.Agent, antreainstall.Controller, antreainstall.System
	// nodes is the size of each cluster.
	nodes = 4
)

var (
	ctx    = context.Background()
	theLab *lab.Lab
	binary string
	// shared is nil until a spec has called sharedEnvironment.
	shared *environment

	standIn                          = antreatest.StandIn()
	replace, agentConfig             = antreatest.Replace, antreatest.AgentConfig
	have, available, ready, degraded = antreatest.Have, antreatest.Available, antreatest.Ready, antreatest.Degraded
)

func TestSuite(t *testing.T) { RunSuite(t, "antrea-install") }

var _ = BeforeSuite(func() {
	theLab = NewLab()
	binary = Must(theLab.Build(ctx, antreainstall.Name))
})

var _ = AfterSuite(func() {
	Expect(theLab.Crashes(antreainstall.Name)).To(BeEmpty())
	if shared != nil {
		Expect(shared.operator.Denied()).To(BeEmpty())
	}
})
