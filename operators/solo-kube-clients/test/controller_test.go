package test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/microoperators/microoperators/e2e/inprocess"
	. "github.com/microoperators/microoperators/e2e/solokubeclients/solotest"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/controller"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/controller/applyset"
)

var settings = ConfigMap("settings", "a: b")

// startSynced starts the controller on one ConfigMap, and returns once it is idle.
func (e *environment) startSynced() *inprocess.Manager {
	e.t.Helper()
	e.putSource("one", settings)
	running := e.start()
	e.Eventually(e.status).Should(SyncedAfter("1 created"))
	inprocess.Advance(time.Minute)
	return running
}

func (e *environment) events() (lines []string) {
	for _, event := range e.cluster.Events(statusKey) {
		lines = append(lines, event.Type+" "+event.Reason)
	}
	return lines
}

// conditionMetrics returns the label values of each series of microoperators_condition.
func conditionMetrics(running *inprocess.Manager) (series []string) {
	for _, family := range must(running.Metrics.Gather()) {
		if family.GetName() != "microoperators_condition" {
			continue
		}
		for _, metric := range family.GetMetric() {
			var values []string
			for _, label := range metric.GetLabel() {
				values = append(values, label.GetValue())
			}
			series = append(series, strings.Join(values, " "))
		}
	}
	return series
}

func TestAnIdleSetIsReadOnceInEachPeriodAndNotWritten(t *testing.T) {
	test(t, func(e *environment) {
		running := e.startSynced()
		e.Expect(e.writesOf(operator, func() { e.Expect(e.reconcilesDuring(3 * period)).To(Equal(3)) })).To(BeEmpty())
		e.Expect(e.events()).To(ConsistOf("Normal Synced", "Normal Changed"))
		e.Expect(conditionMetrics(running)).To(ConsistOf("ApplySet app shop Synced True Ready"))
	})
}

func TestABurstOfChangesCostsOneReconcile(t *testing.T) {
	test(t, func(e *environment) {
		e.startSynced()
		for i := range 5 {
			e.putSource("one", settings, fmt.Sprint("# ", i))
			inprocess.Advance(10 * time.Millisecond)
		}
		e.Expect(e.reconcilesDuring(time.Minute)).To(Equal(1))
	})
}

func TestRepairsSlowDownButAChangeOfInputDoesNotWait(t *testing.T) {
	test(t, func(e *environment) {
		e.startSynced()
		repairsDuring := func(seconds int) (repairs int) {
			for range seconds {
				e.edit(settings, "rival", "data: {a: theirs}")
				inprocess.Advance(time.Second)
				if e.field(settings, "data", "a") == "b" {
					repairs++
				}
			}
			return repairs
		}
		e.Expect(repairsDuring(10)).To(Equal(10))
		repairsDuring(10)
		e.Expect(repairsDuring(60)).To(Equal(6))

		for _, name := range []string{"first", "second", "third"} {
			e.putSource("one", settings, ConfigMap(name))
			e.Eventually(e.exists, 500*time.Millisecond).WithArguments(ConfigMap(name)).Should(BeTrue())
		}
	})
}

func TestBusyMembersCannotKeepTheControllerSyncing(t *testing.T) {
	test(t, func(e *environment) {
		e.startSynced()
		// Each reconcile now takes a second, and is followed by a cooldown of two.
		e.cluster.Intercept(func(r inprocess.Request) error {
			if r.User == operator && r.Name == statusKey.Name {
				time.Sleep(time.Second)
			}
			return nil
		})
		before := e.reconciles()
		for i := range 60 {
			e.edit(settings, "injector", fmt.Sprintf("metadata: {annotations: {tick: '%d'}}", i))
			inprocess.Advance(500 * time.Millisecond)
		}
		e.Expect(e.reconciles() - before).To(BeNumerically("~", 10, 1))
	})
}

func TestAFailedSyncIsRetriedWithBackoff(t *testing.T) {
	for reason, err := range map[string]error{
		"SyncFailed": apierrors.NewConflict(corev1.Resource("configmaps"), "settings", errors.New("injected")),
		"Forbidden":  apierrors.NewForbidden(corev1.Resource("configmaps"), "settings", errors.New("injected")),
	} {
		t.Run(reason, func(t *testing.T) {
			test(t, func(e *environment) {
				remove := e.cluster.Intercept(func(r inprocess.Request) error {
					if r.IsWrite() && r.Name == "settings" {
						return err
					}
					return nil
				})
				e.putSource("one", settings)
				e.start()
				e.Eventually(e.status).Should(Reports(reason, "injected"))
				inprocess.Advance(2 * time.Minute)
				// The delay is now between 30 and 40 seconds.
				e.Expect(e.reconcilesDuring(4 * time.Minute)).To(BeNumerically("~", 7, 2))
				e.Expect(e.events()).To(ConsistOf("Warning " + reason))
				remove()
				e.Eventually(e.status, 41*time.Second).Should(SyncedAfter("1 created"))
			})
		})
	}
}

func TestAFailedStatusWriteIsRetried(t *testing.T) {
	test(t, func(e *environment) {
		e.startSynced()
		remove := e.cluster.Intercept(func(r inprocess.Request) error {
			if r.IsWrite() && r.Name == statusKey.Name {
				return errors.New("injected")
			}
			return nil
		})
		e.putSource("one", settings, ConfigMap("added"))
		inprocess.Advance(5 * time.Minute)
		e.Expect(e.status()).To(HaveKeyWithValue("objects", "1"))
		remove()
		e.Eventually(e.status, time.Minute).Should(HaveKeyWithValue("objects", "2"))
	})
}

func TestRunReportsEachProblemWithItsInput(t *testing.T) {
	test(t, func(e *environment) {
		running := e.start(func(o *controller.Options) {
			o.Source.Selector, o.Source.ConfigMaps = labels.Nothing(), []string{"one"}
			e.Expect(o.Policy.Limit.Set("1")).To(Succeed())
		})
		e.Eventually(e.status).Should(Reports("BadInput", `"one" not found`))
		e.Expect(conditionMetrics(running)).To(ConsistOf(
			"ApplySet app shop BadInput False Ready", "ApplySet app shop BadInput True Stalled"))
		e.putSource("one")
		e.Eventually(e.status).Should(Reports("EmptyInput"))
		e.putSource("one", stays, ConfigMap("a"), Namespace("kept"), ConfigMap("b"))
		e.Eventually(e.status).Should(SyncedAfter("4 created"))
		e.putSource("one", stays)
		e.Eventually(e.status).Should(Reports("PruneLimit", "--max-prune=2"))
		e.putSource("one", stays, ConfigMap("a"))
		e.Eventually(e.status).Should(And(SyncedAfter("1 pruned"), HaveKeyWithValue("notes", And(
			ContainSubstring("configmap/one/README is not read"), ContainSubstring("Namespace kept is kept")))))
	})
}

func TestAPausedSetIsLeftAlone(t *testing.T) {
	test(t, func(e *environment) {
		e.startSynced()
		e.putSource("two", stays, ConfigMap("extra"))
		e.Eventually(e.status).Should(SyncedAfter("2 created"))
		e.edit(StatusMap, "kubectl-annotate", "metadata: {annotations: {microoperators.io/paused: 'true'}}")
		e.Eventually(e.status).Should(And(Reports("Paused"), HaveKeyWithValue("ready", "Unknown")))
		e.Eventually(e.events).Should(ContainElement("Warning Paused"))
		e.Expect(e.writesOf(operator, func() {
			e.delete(settings)
			e.delete(ConfigMap("two"))
			e.Expect(e.reconcilesDuring(2 * period)).To(BeNumerically(">=", 2))
		})).To(BeEmpty())
		e.Expect(e.exists(stays)).To(BeTrue())
		e.edit(StatusMap, "kubectl-annotate", "metadata: {annotations: null}")
		e.Eventually(e.status).Should(SyncedAfter("2 pruned"))
		e.Expect(e.exists(settings)).To(BeTrue())
	})
}

func TestRemovedLabelsAndADeletedStatusAreRestored(t *testing.T) {
	test(t, func(e *environment) {
		e.startSynced()
		for manifest, label := range map[string]string{
			settings: PartOf, ConfigMap("app"): "applyset.kubernetes.io/id", StatusMap: "microoperators.io/status-of",
		} {
			e.edit(manifest, "kubectl-label", "metadata: {labels: null}")
			e.Eventually(e.field).WithArguments(manifest, "metadata", "labels", label).ShouldNot(BeNil())
			inprocess.Advance(time.Second)
		}

		// A status that is being deleted does not stop the sync.
		e.edit(StatusMap, "someone", "metadata: {finalizers: [example.com/hold]}")
		e.delete(StatusMap)
		e.delete(settings)
		e.Eventually(e.exists).WithArguments(settings).Should(BeTrue())
		e.edit(StatusMap, "someone", "metadata: {finalizers: null}")
		e.Eventually(e.exists).WithArguments(StatusMap).Should(BeTrue())
		e.Expect(e.status()).To(Reports("Synced"))
	})
}

func TestAnotherConfigMapWithTheStatusNameIsNotOverwritten(t *testing.T) {
	test(t, func(e *environment) {
		e.create(ConfigMap(statusKey.Name, "theirs: a"))
		e.putSource("one", settings)
		running := e.start()
		inprocess.Advance(period)
		e.Expect(e.cluster.Writes(operator)).To(BeEmpty())
		e.Expect(running.Log()).To(ContainSubstring("is not this set's status"))
		e.delete(StatusMap)
		e.Eventually(e.status).Should(SyncedAfter("1 created"))
	})
}

func TestADeletedSourceIsPrunedAfterFiveSeconds(t *testing.T) {
	test(t, func(e *environment) {
		e.putSource("two", stays)
		e.putSource("one", settings)
		e.start()
		e.Eventually(e.status).Should(SyncedAfter("2 created"))
		inprocess.Advance(time.Minute)
		e.delete(ConfigMap("one"))
		inprocess.Advance(5 * time.Second)
		e.Expect(e.exists(settings)).To(BeTrue())
		e.Eventually(e.status, time.Second).Should(SyncedAfter("1 pruned"))
	})
}

func TestRunFollowsAFolder(t *testing.T) {
	test(t, func(e *environment) {
		dir := WriteFiles(e.t, map[string]string{"a.yaml": settings, "b.yaml": stays})
		e.start(func(o *controller.Options) { o.Source.Selector, o.Source.Paths = labels.Nothing(), []string{dir} })
		e.Eventually(e.status).Should(SyncedAfter("2 created"))
		inprocess.Advance(time.Second)
		e.Expect(os.Remove(filepath.Join(dir, "a.yaml"))).To(Succeed())
		e.Eventually(e.status, time.Second).Should(SyncedAfter("1 pruned"))
	})
}

func TestRunPrunesNothingWhileASubfolderIsNotRead(t *testing.T) {
	test(t, func(e *environment) {
		dir := WriteFiles(e.t, map[string]string{"top.yaml": stays, "sub/a.yaml": settings})
		start := func(source applyset.Source) *inprocess.Manager {
			source.Selector, source.Paths = labels.Nothing(), []string{dir}
			return e.start(func(o *controller.Options) { o.Source = source })
		}
		running := start(applyset.Source{Recursive: true})
		e.Eventually(e.status).Should(SyncedAfter("2 created"))
		running.Stop()

		running = start(applyset.Source{})
		e.Eventually(e.status).Should(Reports("IncompleteInput", "--ignore-subfolders"))
		e.Expect(e.exists(settings)).To(BeTrue())
		running.Stop()

		start(applyset.Source{IgnoreSubfolders: true})
		e.Eventually(e.status).Should(SyncedAfter("1 pruned"))
	})
}

func TestTheDeletionOfAnUnlabelledSourceIsSeenAtOnce(t *testing.T) {
	test(t, func(e *environment) {
		e.startSynced()
		e.putSource("two", stays)
		e.Eventually(e.status).Should(HaveKeyWithValue("objects", "2"))
		e.edit(ConfigMap("one"), "kubectl-label", "metadata: {labels: null}")
		inprocess.Advance(5 * time.Minute)
		// The next retry is at least 30 seconds after this one.
		e.Eventually(e.reconciles, time.Minute).Should(BeNumerically(">", e.reconciles()))
		e.Expect(e.status()).To(Reports("IncompleteInput", "one no longer has the label"))

		e.delete(ConfigMap("one"))
		e.Eventually(e.status, time.Second).Should(Reports("IncompleteInput", "one was deleted"))
	})
}
