package antreatest

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/lab"
)

// QuietController is a field of the spec that changes only the controller's config.
const QuietController = `antreaControllerConfig: "enablePrometheusMetrics: false"`

// UnreachableAPIService can be added to a manifest. Its Service does not exist.
const UnreachableAPIService = `---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.api.stand-in.invalid}
spec:
  group: api.stand-in.invalid
  version: v1
  groupPriorityMinimum: 1
  versionPriority: 1
  service: {name: absent, namespace: kube-system}
`

// AgentInfoCRD can be added to a manifest, so that its agents report their health as Antrea's do.
const AgentInfoCRD = `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ` + antreainstall.AgentInfoCRDName + `}
spec:
  group: crd.antrea.io
  scope: Cluster
  names: {kind: AntreaAgentInfo, plural: antreaagentinfos}
  versions:
    - name: v1beta1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`

// StandIn returns the example release, which is like 2.7.
func StandIn() string {
	content, err := os.ReadFile(antreainstall.Example("stand-in-release.yaml"))
	if err != nil {
		panic(err)
	}
	return string(content)
}

// OlderStandIn returns a release that is like those before 2.7, whose agents cannot encrypt their gossip.
func OlderStandIn() string {
	return Replace(StandIn(), "    memberlist: {gossipVerifyOutgoing: true, gossipVerifyIncoming: true}\n", "")
}

// Replace replaces pairs of strings. It panics if the text lacks one, because the fixture would then test nothing.
func Replace(text string, pairs ...string) string {
	for i := 0; i < len(pairs); i += 2 {
		if !strings.Contains(text, pairs[i]) {
			panic(fmt.Sprintf("the text lacks %q", pairs[i]))
		}
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// AgentConfig returns the spec's field for lines of the agents' config.
func AgentConfig(lines ...string) string {
	return fmt.Sprintf("antreaAgentConfig: %q", strings.Join(lines, "\n"))
}

// SHA256 returns a manifest's checksum.
func SHA256(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

// Sample returns one of the files in $TESTDATA/antrea-install, or skips the test.
func Sample(tb testing.TB, name string) string {
	tb.Helper()
	content, err := os.ReadFile(lab.TestData(tb, antreainstall.Name, name))
	if err != nil {
		tb.Fatal(err)
	}
	return string(content)
}
