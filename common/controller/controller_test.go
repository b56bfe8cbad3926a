package controller_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/microoperators/microoperators/common/controller"
	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/common/status"
)

const finalizer = "example.com/test"

var (
	key         = client.ObjectKey{Namespace: "default", Name: "web"}
	errConflict = apierrors.NewConflict(corev1.Resource("secrets"), "other", errors.New("modified"))
)

// A Service stands in for a custom resource, because it has conditions.
type scope = controller.Scope[*corev1.Service]

// harness runs a loop whose reconciler calls step, for both Reconcile and ReconcileDelete.
type harness struct {
	*WithT
	ctx      context.Context
	client   client.Client
	recorder *events.FakeRecorder
	loop     *controller.Loop[*corev1.Service]
	step     func(*scope) error
	calls    []string
	log      []string
}

func (h *harness) Reconcile(_ context.Context, s *scope) error {
	h.calls = append(h.calls, "reconcile")
	return h.step(s)
}

func (h *harness) ReconcileDelete(_ context.Context, s *scope) error {
	h.calls = append(h.calls, "delete")
	return h.step(s)
}

// updateStatus returns NotFound for a Service that has gone, as the API server does. The fake client would create it.
func updateStatus(
	ctx context.Context, c client.Client, _ string, object client.Object, _ ...client.SubResourceUpdateOption,
) error {
	if err := c.Get(ctx, key, &corev1.Service{}); err != nil {
		return err
	}
	return c.Status().Update(ctx, object)
}

func run(t *testing.T, test func(*harness)) {
	synctest.Test(t, func(t *testing.T) {
		h := &harness{WithT: NewWithT(t), recorder: events.NewFakeRecorder(20)}
		logger := funcr.New(func(_, line string) { h.log = append(h.log, line) }, funcr.Options{})
		h.ctx = logr.NewContext(t.Context(), logger)
		h.client = fake.NewClientBuilder().WithInterceptorFuncs(interceptor.Funcs{SubResourceUpdate: updateStatus}).Build()
		h.loop = &controller.Loop[*corev1.Service]{
			Name:       "test",
			Reconciler: h,
			Client:     h.client,
			Finalizer:  finalizer,
			Events:     controller.Events[*corev1.Service]{Recorder: h.recorder},
			Status: controller.Status[*corev1.Service]{
				Conditions:    func(s *corev1.Service) []metav1.Condition { return s.Status.Conditions },
				SetConditions: func(s *corev1.Service, list []metav1.Condition) { s.Status.Conditions = list },
			},
		}
		h.create(metav1.ObjectMeta{UID: "first"})
		test(h)
	})
}

func (h *harness) create(metadata metav1.ObjectMeta) {
	metadata.Namespace, metadata.Name = key.Namespace, key.Name
	h.Expect(h.client.Create(h.ctx, &corev1.Service{ObjectMeta: metadata})).To(Succeed())
}

func (h *harness) reconcile(step func(*scope) error) (ctrl.Result, error) {
	h.step = step
	return h.loop.Reconcile(h.ctx, ctrl.Request{NamespacedName: key})
}

// object returns nil if the object has gone.
func (h *harness) object() *corev1.Service {
	object, err := reconcile.Find[corev1.Service](h.ctx, h.client, key)
	h.Expect(err).NotTo(HaveOccurred())
	return object
}

func (h *harness) edit(change func(*corev1.Service)) {
	object := h.object()
	h.Expect(reconcile.Patch(h.ctx, h.client, object, func() { change(object) })).To(Succeed())
}

func (h *harness) condition(conditionType string) *metav1.Condition {
	return meta.FindStatusCondition(h.object().Status.Conditions, conditionType)
}

func returning(err error) func(*scope) error {
	return func(s *scope) error {
		s.UpdateStatus(func(conditions *status.Conditions, err error) { conditions.MarkResult(err, "Done", "done") })
		return err
	}
}

func after(delay time.Duration) ctrl.Result { return ctrl.Result{RequeueAfter: delay} }

func TestStatusAndEventsAreWrittenOnlyOnChange(t *testing.T) {
	run(t, func(h *harness) {
		h.Expect(h.reconcile(returning(nil))).To(BeZero())
		h.Expect(h.recorder.Events).To(Receive(Equal("Normal Done done")))
		version := h.object().ResourceVersion

		h.Expect(h.reconcile(returning(nil))).To(BeZero())
		h.Expect(h.object().ResourceVersion).To(Equal(version))
		h.Expect(h.recorder.Events).NotTo(Receive())
	})
}

func TestStatusShowsTheMostSevereErrorAndNoneIsLost(t *testing.T) {
	run(t, func(h *harness) {
		first, second := errors.New("first failure"), errors.New("second failure")
		step := func(s *scope) error {
			s.Report(reconcile.Wait(time.Second, "Waiting", "waiting"))
			s.Report(first)
			s.Report(reconcile.NeedsUser("Quota", "raise the quota"))
			s.Report(reconcile.NeedsUser("Denied", "grant the role"))
			return second
		}
		_, err := h.reconcile(step)
		h.Expect(err).To(And(MatchError(first), MatchError(second)))
		h.Expect(h.condition(status.Stalled)).To(HaveField("Reason", "Quota"))

		_, _ = h.reconcile(step)
		h.Expect(h.log).To(HaveExactElements(ContainSubstring("raise the quota"), ContainSubstring("grant the role")))
	})
}

func TestRequeueDelays(t *testing.T) {
	run(t, func(h *harness) {
		h.loop.Timing = controller.Timing{Wait: 3 * time.Second, NeedsUser: 6 * time.Second}
		h.Expect(h.reconcile(returning(reconcile.Wait(0, "A", "a")))).To(Equal(after(3 * time.Second)))
		h.Expect(h.reconcile(returning(reconcile.Wait(time.Hour, "A", "a")))).To(Equal(after(time.Hour)))
		h.Expect(h.reconcile(returning(reconcile.NeedsUser("A", "a")))).To(Equal(after(6 * time.Second)))
		throttled := reconcile.RetryAfter(time.Minute, errors.New("throttled"))
		h.Expect(h.reconcile(returning(throttled))).To(Equal(after(time.Minute)))

		h.Expect(h.reconcile(func(s *scope) error {
			s.RequeueAfter(time.Minute)
			s.RequeueAfter(time.Second)
			s.RequeueAt(time.Time{})
			return returning(nil)(s)
		})).To(Equal(after(time.Second)))
		h.Expect(h.condition(status.Ready)).To(HaveField("Status", metav1.ConditionTrue), "a timer is not an error")
	})
}

func TestConflictsAreCacheLagOnlyAFewTimes(t *testing.T) {
	run(t, func(h *harness) {
		retries := 0
		for ; retries < 100; retries++ {
			result, err := h.reconcile(returning(errConflict))
			if err != nil {
				break
			}
			h.Expect(h.condition(status.Ready)).To(BeNil())
			time.Sleep(result.RequeueAfter)
		}
		h.Expect(retries).To(BeNumerically("~", 6, 1))
		h.Expect(h.condition(status.Ready)).To(HaveField("Message", errConflict.Error()))

		h.Expect(h.reconcile(returning(nil))).To(BeZero())
		for range 20 {
			h.Expect(h.reconcile(returning(errConflict))).To(Equal(after(250*time.Millisecond)), "a burst of events")
		}
		h.Expect(h.condition(status.Ready)).To(HaveField("Status", metav1.ConditionTrue))
	})
}

func TestErrRequeueLeavesTheStatusAlone(t *testing.T) {
	run(t, func(h *harness) {
		for range 10 {
			h.Expect(h.reconcile(returning(reconcile.ErrRequeue))).To(Equal(after(100 * time.Millisecond)))
			time.Sleep(time.Minute)
		}
		h.Expect(h.object().Status.Conditions).To(BeEmpty())
	})
}

func TestFinalizerStaysUntilTheDeletionIsComplete(t *testing.T) {
	run(t, func(h *harness) {
		h.Expect(h.reconcile(func(s *scope) error { return s.EnsureFinalizer(h.ctx) })).To(BeZero())
		h.Expect(h.client.Delete(h.ctx, h.object())).To(Succeed())

		for _, step := range []func(*scope) error{
			returning(reconcile.Wait(time.Second, "Deleting", "deleting")),
			returning(reconcile.ErrRequeue),
			func(s *scope) error { s.Report(errors.New("failed")); return nil },
			func(s *scope) error { s.KeepFinalizer(); return nil },
		} {
			_, _ = h.reconcile(step)
			h.Expect(h.object().Finalizers).To(ConsistOf(finalizer))
		}

		goneAtCallback := false
		h.Expect(h.reconcile(func(s *scope) error {
			s.AfterWrite(func(context.Context, error) error {
				goneAtCallback = h.object() == nil
				return nil
			})
			return nil
		})).To(BeZero())
		h.Expect(goneAtCallback).To(BeTrue())
	})
}

func TestStoppingKeepsTheFinalizerAndTheStatus(t *testing.T) {
	run(t, func(h *harness) {
		h.edit(func(s *corev1.Service) { s.Finalizers = []string{finalizer} })
		h.Expect(h.client.Delete(h.ctx, h.object())).To(Succeed())
		version := h.object().ResourceVersion
		ctx, cancel := context.WithCancel(h.ctx)
		h.step = func(*scope) error { cancel(); return nil }
		h.Expect(h.loop.Reconcile(ctx, ctrl.Request{NamespacedName: key})).To(BeZero())
		h.Expect(h.object().ResourceVersion).To(Equal(version))
	})
}

func TestObjectWithoutTheFinalizerIsMissingOnceDeleted(t *testing.T) {
	run(t, func(h *harness) {
		h.loop.Missing = func(_ context.Context, s *scope) error {
			h.Expect(s.Object).To(BeNil())
			h.calls = append(h.calls, "missing")
			return nil
		}
		h.edit(func(s *corev1.Service) { s.Finalizers = []string{"example.com/other"} })
		h.Expect(h.client.Delete(h.ctx, h.object())).To(Succeed())
		h.Expect(h.reconcile(nil)).To(BeZero())
		h.edit(func(s *corev1.Service) { s.Finalizers = nil })
		h.Expect(h.reconcile(nil)).To(BeZero())
		h.Expect(h.calls).To(HaveExactElements("missing", "missing"))
	})
}

func TestPauseHoldsDeletionToo(t *testing.T) {
	run(t, func(h *harness) {
		h.edit(func(s *corev1.Service) {
			s.Annotations = map[string]string{reconcile.PauseAnnotation: "true"}
			s.Finalizers = []string{finalizer}
		})
		h.Expect(h.client.Delete(h.ctx, h.object())).To(Succeed())
		h.Expect(h.reconcile(nil)).To(BeZero())
		h.Expect(h.calls).To(BeEmpty())
		h.Expect(h.condition(status.Paused)).NotTo(BeNil())

		h.edit(func(s *corev1.Service) { s.Annotations = nil })
		h.Expect(h.reconcile(func(s *scope) error { s.KeepFinalizer(); return nil })).To(BeZero())
		h.Expect(h.condition(status.Paused)).To(BeNil())
	})
}

func TestAnErrorDoesNotHideAPause(t *testing.T) {
	run(t, func(h *harness) {
		failure := errors.New("failed")
		h.loop.Paused = func(context.Context, *scope) (bool, error) { return true, failure }
		_, err := h.reconcile(nil)
		h.Expect(err).To(MatchError(failure))
		h.Expect(h.object().Status.Conditions).To(ConsistOf(HaveField("Type", status.Paused)))
	})
}

func TestSaveStatusStopsTheReconcileOfAnObjectThatHasGone(t *testing.T) {
	run(t, func(h *harness) {
		h.Expect(h.reconcile(func(s *scope) error {
			save := func(ip string) error {
				ingress := []corev1.LoadBalancerIngress{{IP: ip}}
				return s.SaveStatus(h.ctx, func() { s.Object.Status.LoadBalancer.Ingress = ingress })
			}
			h.Expect(save("192.0.2.1")).To(Succeed())
			h.Expect(h.object().Status.LoadBalancer.Ingress).To(HaveLen(1))
			h.Expect(h.client.Delete(h.ctx, h.object())).To(Succeed())
			return save("192.0.2.2")
		})).To(Equal(after(100 * time.Millisecond)))
	})
}

func TestAnObjectThatGoesBeforeItsStatusIsWrittenGetsNoEvent(t *testing.T) {
	run(t, func(h *harness) {
		h.Expect(h.reconcile(func(s *scope) error {
			h.Expect(h.client.Delete(h.ctx, h.object())).To(Succeed())
			return returning(nil)(s)
		})).To(BeZero())
		h.Expect(h.recorder.Events).NotTo(Receive())
	})
}

func TestStateBelongsToOneObject(t *testing.T) {
	run(t, func(h *harness) {
		var counts []int
		count := func(s *scope) error {
			reconciles := controller.StateOf[int](s)
			*reconciles++
			counts = append(counts, *reconciles)
			return nil
		}
		h.Expect(h.reconcile(count)).To(BeZero())
		h.Expect(h.reconcile(count)).To(BeZero())
		h.Expect(h.client.Delete(h.ctx, h.object())).To(Succeed())
		h.create(metav1.ObjectMeta{UID: "second"})
		h.Expect(h.reconcile(count)).To(BeZero())
		h.Expect(counts).To(HaveExactElements(1, 2, 1))
	})
}

func TestFailedStatusWriteEmitsNothing(t *testing.T) {
	run(t, func(h *harness) {
		result, err := h.reconcile(func(s *scope) error {
			h.edit(func(s *corev1.Service) { s.Labels = map[string]string{"edited": "meanwhile"} })
			s.AfterWrite(func(context.Context, error) error { return errors.New("the callback ran") })
			return returning(nil)(s)
		})
		h.Expect(result, err).To(Equal(after(250 * time.Millisecond)))
		h.Expect(h.recorder.Events).NotTo(Receive())
	})
}

func TestFailureReasonRenamesOnlyTheEvent(t *testing.T) {
	run(t, func(h *harness) {
		h.loop.Events.FailureReason = func(*corev1.Service) string { return "SyncFailed" }
		_, _ = h.reconcile(returning(reconcile.NeedsUser("Quota", "raise the quota")))
		h.Expect(h.recorder.Events).To(Receive(Equal("Warning SyncFailed raise the quota")))
		h.Expect(h.condition(status.Ready)).To(HaveField("Reason", "Quota"))
	})
}

func TestTriggerKeepsEarlyKeysAndTheirOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		var trigger controller.Trigger
		trigger.AddAfter(time.Minute, client.ObjectKey{Name: "delayed"})
		trigger.AddLowPriority(client.ObjectKey{Name: "resync"})
		queue := priorityqueue.New[ctrl.Request]("test")
		defer queue.ShutDown()
		g.Expect(trigger.Start(t.Context(), queue)).To(Succeed())
		trigger.Add(client.ObjectKey{Name: "change"})
		synctest.Wait()

		start := time.Now()
		for _, name := range []string{"change", "resync", "delayed"} {
			request, _ := queue.Get()
			g.Expect(request.Name).To(Equal(name))
		}
		g.Expect(time.Since(start)).To(Equal(time.Minute))
	})
}
