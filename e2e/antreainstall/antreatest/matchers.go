package antreatest

import (
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	configv1 "github.com/openshift/api/config/v1"
)

// Have matches a list with a condition whose message has each of the parts.
func Have(conditionType, status, reason string, messageParts ...string) types.GomegaMatcher {
	fields := []types.GomegaMatcher{
		HaveField("Type", BeEquivalentTo(conditionType)),
		HaveField("Status", BeEquivalentTo(status)),
		HaveField("Reason", reason),
	}
	for _, part := range messageParts {
		fields = append(fields, HaveField("Message", ContainSubstring(part)))
	}
	return ContainElement(And(fields...))
}

// Available matches the conditions of an install that has been rolled out or taken over.
func Available() types.GomegaMatcher { return Have("Available", "True", "AsExpected") }

// Ready matches the conditions of an install with no rollout and no error.
func Ready() types.GomegaMatcher {
	return And(
		Have("Ready", "True", "AsExpected"),
		Available(),
		Have("Progressing", "False", "AsExpected"),
		Have("Degraded", "False", "AsExpected"))
}

// Degraded matches the conditions of an install with an error.
func Degraded(reason string, messageParts ...string) types.GomegaMatcher {
	return And(Have("Degraded", "True", reason, messageParts...), Have("Ready", "False", reason))
}

// ReportsVersion matches the status of a ClusterOperator.
func ReportsVersion(version string) types.GomegaMatcher {
	antrea := configv1.OperandVersion{Name: "antrea", Version: version}
	return HaveField("Versions", ContainElements(HaveField("Name", "operator"), Equal(antrea)))
}
