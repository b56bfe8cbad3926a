// Package library_test runs the solo-kube-clients library against a real API server.
package library_test

import (
	"testing"

	"k8s.io/client-go/kubernetes/scheme"

	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/factorytest"
)

func TestLibrary(t *testing.T) {
	clusters, err := lab.ForTest(t).StartClusters(t.Context(), scheme.Scheme, lab.ClusterSpec{Name: "library"})
	if err != nil {
		t.Fatal(err)
	}
	run := func(name string, test func(*environment)) {
		t.Run(name, func(t *testing.T) { test(newEnvironment(t, clusters[0])) })
	}
	run("Contract", func(e *environment) { factorytest.Run(e.T, e.factory) })
	run("Defect05UpToDateObjectsAreNotWritten", upToDateObjectsAreNotWritten)
	run("Defect05ChangesStillGetThrough", changesGetThrough)
	run("Defect07AServers409IsClassifiedAndRetried", conflictsAreRetried)
	run("Defect08AFailedCheckIsNotAbsence", failedCheckIsNotAbsence)
	run("Defect08DeleteLeavesASuccessor", deleteLeavesASuccessor)
	run("Defect08AJobTakesItsPods", jobTakesItsPods)
	run("Defect11AMissedDeletionWakesWatchers", missedDeletionWakesWatchers)
	run("Defect11CancelledWatchesAndEmittersLeakNothing", nothingLeaks)
	run("Defect12OneLazyInformerForEachKindAndScope", informersAreLazyAndShared)
	run("Kgw965EditsByHandAreUndone", editsByHandAreUndone)
	run("ReconcileSeesAWriteThatTheCacheLacks", reconcileOutrunsTheCache)
	run("ATokenIsTheOnlyCredential", tokenIsTheOnlyCredential)
	run("AWatchThatCannotStartFails", watchThatCannotStartFails)
	run("ANamespacesWatchDoesNotWaitForThatOfAll", namespaceDoesNotWaitForAll)
	run("WriteKeepsUnknownFieldsAndStoresStatus", writeKeepsUnknownFieldsAndStoresStatus)
	run("ABuiltObjectKeepsTheStatus", builtObjectKeepsTheStatus)
	run("WriteLosesARaceWithADeletion", writeLosesARaceWithADeletion)
	run("ReconcileLosesARaceWithACreation", reconcileLosesARaceWithACreation)
	run("NoSelectorPrunesOnlyWhatTheProgramWrote", noSelectorPrunesOnlyWhatTheProgramWrote)
	run("CustomResourcesNeedNoMethods", customResourcesNeedNoMethods)
}
