package reconcile_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	runtimereconcile "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/microoperators/microoperators/common/reconcile"
)

func TestMostSevere(t *testing.T) {
	conflict := apierrors.NewConflict(corev1.Resource("pods"), "p", errors.New("modified"))
	ascending := []error{
		nil,
		reconcile.Wait(time.Second, "Pending", "later"),
		reconcile.Transient("FieldConflict", "%w", conflict),
		reconcile.NeedsUser("Quota", "raise the quota"),
		conflict,
	}
	for i, higher := range ascending {
		for _, lower := range ascending[:i] {
			for _, got := range []error{reconcile.MostSevere(lower, higher), reconcile.MostSevere(higher, lower)} {
				if !errors.Is(got, higher) {
					t.Errorf("%v outranks %v", lower, higher)
				}
			}
		}
	}
}

func TestResult(t *testing.T) {
	transient := errors.New("reset")
	needsUser := reconcile.NeedsUser("Quota", "raise the quota")
	waitFor := func(d time.Duration) error { return reconcile.Wait(d, "Pending", "later") }
	conflict := apierrors.NewConflict(corev1.Resource("pods"), "p", transient)
	wrapped := fmt.Errorf("step: %w", waitFor(time.Second))
	several := []error{waitFor(time.Hour), waitFor(time.Second), needsUser}
	for name, test := range map[string]struct {
		errs     []error
		from, to time.Duration
		err      error
	}{
		"success":             {errs: []error{nil, nil}},
		"wrapped wait":        {errs: []error{wrapped}, from: time.Second, to: time.Second},
		"a wait of no length": {errs: []error{waitFor(0)}, from: time.Millisecond, to: time.Millisecond},
		"needs the user":      {errs: []error{needsUser}, from: time.Minute, to: 72 * time.Second},
		"earliest delay wins": {errs: several, from: time.Second, to: time.Second},
		"transient wins":      {errs: []error{waitFor(time.Second), transient}, err: transient},
		"stale cache":         {errs: []error{conflict}, from: time.Millisecond, to: time.Second},
	} {
		result, err := reconcile.Result(t.Context(), test.errs...)
		if !errors.Is(err, test.err) || result.RequeueAfter < test.from || result.RequeueAfter > test.to {
			t.Errorf("%s: got %s, %v", name, result.RequeueAfter, err)
		}
	}
}

func TestBackoffGrowsToItsLimitWithJitter(t *testing.T) {
	backoff := reconcile.Backoff(time.Second)
	var atLimit []time.Duration
	for attempt := range 12 {
		base := min(100*time.Millisecond<<attempt, time.Second)
		got := backoff.When(runtimereconcile.Request{})
		if got < base || got > base*5/4 {
			t.Errorf("attempt %d: got %s, want %s to a quarter more", attempt, got, base)
		}
		if base == time.Second {
			atLimit = append(atLimit, got)
		}
	}
	if len(slices.Compact(atLimit)) == 1 {
		t.Errorf("every delay was %s", atLimit[0])
	}
}

func storedPod(t *testing.T) (client.Client, *corev1.Pod) {
	t.Helper()
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}}
	c := fake.NewClientBuilder().Build()
	must(t, c.Create(t.Context(), pod))
	return c, pod
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestFinalizers(t *testing.T) {
	ctx := t.Context()
	c, pod := storedPod(t)
	stale := pod.DeepCopy()
	must(t, reconcile.AddFinalizer(ctx, c, pod, "example.com/theirs"))
	if err := reconcile.AddFinalizer(ctx, c, stale, "example.com/ours"); !reconcile.IsStale(err) {
		t.Fatalf("a stale copy would drop the other finalizer, yet got %v", err)
	}

	version := pod.ResourceVersion
	must(t, reconcile.AddFinalizer(ctx, c, pod, "example.com/theirs"))
	must(t, reconcile.RemoveFinalizer(ctx, c, pod, "example.com/absent"))
	if pod.ResourceVersion != version {
		t.Error("no change, yet a write")
	}

	must(t, c.Delete(ctx, pod))
	must(t, c.Get(ctx, client.ObjectKeyFromObject(pod), pod))
	again := pod.DeepCopy()
	must(t, reconcile.RemoveFinalizer(ctx, c, pod, "example.com/theirs"))
	if err := c.Get(ctx, client.ObjectKeyFromObject(pod), pod); !apierrors.IsNotFound(err) {
		t.Errorf("the pod should have gone, got %v", err)
	}
	must(t, reconcile.RemoveFinalizer(ctx, c, again, "example.com/theirs"))
}

func TestWriteStatusWritesOnlyAChange(t *testing.T) {
	c, pod := storedPod(t)
	var versions []string
	for range 2 {
		must(t, reconcile.WriteStatus(t.Context(), c, pod, func() { pod.Status.Phase = corev1.PodRunning }))
		stored := &corev1.Pod{}
		must(t, c.Get(t.Context(), client.ObjectKeyFromObject(pod), stored))
		versions = append(versions, stored.ResourceVersion+" "+string(stored.Status.Phase))
	}
	if want := []string{"2 Running", "2 Running"}; !slices.Equal(versions, want) {
		t.Errorf("got %v, want %v", versions, want)
	}
}

func TestPaused(t *testing.T) {
	for value, want := range map[string]bool{"true": true, "": true, "false": false} {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{reconcile.PauseAnnotation: value}}}
		if reconcile.Paused(pod) != want {
			t.Errorf("value %q: want %t", value, want)
		}
	}
	if reconcile.Paused(&corev1.Pod{}) {
		t.Error("paused without the annotation")
	}
}

func TestFindTellsAnAbsenceFromAFailedRead(t *testing.T) {
	c, stored := storedPod(t)
	key := client.ObjectKeyFromObject(stored)
	if pod, err := reconcile.Find[corev1.Pod](t.Context(), c, key); err != nil || pod == nil || pod.Name != stored.Name {
		t.Errorf("the stored pod: got %v, %v", pod, err)
	}
	if pod, err := reconcile.Find[corev1.Pod](
		t.Context(),
		c,
		client.ObjectKey{Namespace: key.Namespace, Name: "other"},
	); err != nil ||
		pod != nil {
		t.Errorf("a missing pod: got %v, %v", pod, err)
	}
	errDown := errors.New("down")
	down := fake.NewClientBuilder().WithInterceptorFuncs(interceptor.Funcs{
		Get: func(context.Context, client.WithWatch, client.ObjectKey, client.Object, ...client.GetOption) error {
			return errDown
		},
	}).Build()
	if _, err := reconcile.Find[corev1.Pod](t.Context(), down, key); !errors.Is(err, errDown) {
		t.Errorf("a failed read: got %v", err)
	}
	if pod, err := reconcile.Find[corev1.Pod](t.Context(), down, client.ObjectKey{}); err != nil || pod != nil {
		t.Errorf("no name: got %v, %v", pod, err)
	}
}
