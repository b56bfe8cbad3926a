// Package conformance_test is the official suite, unmodified. It has a package of its own because its specs and flags
// register on import. The lab and cluster tests compile it and run it against their clusters.
package conformance_test

import (
	"flag"
	"testing"

	"sigs.k8s.io/mcs-api/conformance"
)

func TestOfficialSuite(t *testing.T) {
	if flag.Lookup("contexts").Value.String() == "" {
		t.Skip("needs -kubeconfig and -contexts")
	}
	conformance.TestConformance(t)
}
