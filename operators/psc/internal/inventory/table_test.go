package inventory

import (
	"context"
	"errors"
	"maps"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/psc/internal/model"
)

const period = time.Minute

type items = map[string]int

var errDown = errors.New("down")

// fixture is a table and the cloud behind it, on synctest's clock.
type fixture struct {
	*Table[int]
	t     *testing.T
	items items
	// stale, if set, is what lists show.
	stale           items
	listErr, getErr error
	calls           []string
}

// latency is how long each request takes. Its answer is from when it began.
const latency = 10 * time.Millisecond

func run(t *testing.T, test func(*testing.T, *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{t: t, items: items{"a": 1, "b": 2}}
		f.Table = NewTable(Source[int]{List: f.list, Get: f.get}, period)
		test(t, f)
	})
}

func (f *fixture) list(context.Context) (items, error) {
	defer time.Sleep(latency)
	if f.calls = append(f.calls, "list"); f.stale != nil {
		return maps.Clone(f.stale), f.listErr
	}
	return maps.Clone(f.items), f.listErr
}

func (f *fixture) get(_ context.Context, name string) (*int, error) {
	defer time.Sleep(latency)
	f.calls = append(f.calls, "get "+name)
	if item, found := f.items[name]; found {
		return &item, f.getErr
	}
	return nil, f.getErr
}

func all(string, int) bool { return true }

var anyAge time.Time

// nextPeriod returns a time that calls for a new list.
func nextPeriod() time.Time {
	time.Sleep(period)
	return time.Now().Add(-time.Second)
}

// check selects everything, and checks the calls that were made since it last did.
func (f *fixture) check(since time.Time, want items, calls ...string) {
	f.t.Helper()
	got, err := f.Select(f.t.Context(), since, all)
	if slices.Sort(f.calls); err != nil || !maps.Equal(got, want) || !slices.Equal(f.calls, calls) {
		f.t.Fatalf("got %v, %v after %q; want %v after %q", got, err, f.calls, want, calls)
	}
	f.calls = nil
}

func (f *fixture) checkUnreadable(since time.Time) {
	f.t.Helper()
	got, err := f.Find(f.t.Context(), since, "a")
	if _, marked := errors.AsType[model.ReadError](err); got != nil || !marked || !errors.Is(err, errDown) {
		f.t.Fatalf("got %v, %v", got, err)
	}
}

func TestWhenIdleOneListServesEveryone(t *testing.T) {
	run(t, func(_ *testing.T, f *fixture) {
		for range 3 {
			since := nextPeriod()
			f.check(since, f.items, "list")
			f.check(since, f.items)
		}
	})
}

func TestEachChangeThatAListShowsIsConfirmedOnce(t *testing.T) {
	run(t, func(_ *testing.T, f *fixture) {
		f.check(anyAge, f.items, "list")
		f.items = items{"a": 5, "c": 3}
		f.check(nextPeriod(), f.items, "get a", "get b", "get c", "list")
		f.check(nextPeriod(), f.items, "list")
	})
}

func TestAListThatLagsUndoesNothing(t *testing.T) {
	run(t, func(_ *testing.T, f *fixture) {
		f.check(anyAge, f.items, "list")
		f.stale, f.items = f.items, items{"a": 5, "c": 3}
		for _, name := range []string{"a", "b", "c"} {
			f.Invalidate(name)
		}
		f.check(anyAge, f.items, "get a", "get b", "get c")
		f.check(nextPeriod(), f.items, "get a", "get b", "get c", "list")
	})
}

func TestOnlyWhatIsAskedForIsRead(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.Invalidate("a")
		f.Invalidate("b")
		found, err := f.Find(t.Context(), anyAge, "a")
		missing, missingErr := f.Find(t.Context(), anyAge, "c")
		if err != nil || found == nil || *found != 1 || missing != nil || missingErr != nil ||
			!slices.Equal(f.calls, []string{"list", "get a"}) {
			t.Errorf("got %v, %v and %v, %v after %q", found, err, missing, missingErr, f.calls)
		}
	})
}

func TestAnItemThatIsReadAgainMustStillBeWanted(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.check(anyAge, f.items, "list")
		f.items["a"] = 5
		f.Invalidate("a")
		if got, err := f.Select(t.Context(), anyAge, func(_ string, n int) bool { return n == 1 }); len(got) > 0 ||
			err != nil {
			t.Errorf("got %v, %v", got, err)
		}
	})
}

func TestAnInvalidationOutlastsAReadThatBeganBeforeIt(t *testing.T) {
	run(t, func(_ *testing.T, f *fixture) {
		f.check(anyAge, f.items, "list")
		f.Invalidate("a")
		time.AfterFunc(latency/2, func() { f.Invalidate("a") })
		f.check(anyAge, f.items, "get a")
		f.check(anyAge, f.items, "get a")
		f.check(anyAge, f.items)
	})
}

func TestTheInvalidationOfAnUnlistedItemExpires(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.check(anyAge, f.items, "list")
		delete(f.items, "b")
		for range 12 {
			if err := f.Refresh(t.Context(), nextPeriod()); err != nil {
				t.Fatal(err)
			}
		}
		f.calls = nil
		f.check(anyAge, f.items)
	})
}

func TestWithoutGetAListIsTrusted(t *testing.T) {
	run(t, func(_ *testing.T, f *fixture) {
		f.Table = NewTable(Source[int]{List: f.list}, period)
		f.check(anyAge, f.items, "list")
		f.Drop("a")
		f.check(anyAge, items{"b": 2})
		f.items = items{"a": 5}
		f.check(nextPeriod(), f.items, "list")
	})
}

func TestNobodyWaitsForAListOrIsServedByOneThatBeganTooSoon(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		first := make(chan error)
		go func() { first <- f.Refresh(t.Context(), anyAge) }()
		time.Sleep(latency / 2)
		asked := time.Now()
		if err := f.Refresh(t.Context(), anyAge); !errors.Is(err, reconcile.ErrRequeue) || time.Since(asked) > 0 {
			t.Fatalf("during the list: got %v after %s", err, time.Since(asked))
		}
		if err := <-first; err != nil {
			t.Fatal(err)
		}
		if err := f.Refresh(t.Context(), asked); !errors.Is(err, reconcile.ErrRequeue) {
			t.Fatalf("just after the list: got %v", err)
		}
		time.Sleep(500 * time.Millisecond)
		f.check(asked, f.items, "list", "list")
	})
}

func TestAFailedReadIsNotAnAbsence(t *testing.T) {
	run(t, func(_ *testing.T, f *fixture) {
		f.check(anyAge, f.items, "list")
		f.stale, f.listErr = items{}, errDown
		f.checkUnreadable(nextPeriod())
		f.check(anyAge, f.items, "list")

		f.Invalidate("a")
		f.getErr = errDown
		f.checkUnreadable(anyAge)
		f.getErr = nil
		f.check(anyAge, f.items, "get a", "get a")
	})
}

func TestListsThatFailAreSpacedOutAndThenRecover(t *testing.T) {
	for what, c := range map[string]struct {
		err         error
		least, most int
	}{
		"backing off to at least half a period": {errDown, 20, 26},
		"as the cloud asks":                     {reconcile.Wait(5*period, "Throttled", "%w", errDown), 2, 2},
	} {
		run(t, func(t *testing.T, f *fixture) {
			f.listErr = c.err
			for began := time.Now(); time.Since(began) < 10*period; time.Sleep(100 * time.Millisecond) {
				f.checkUnreadable(anyAge)
			}
			if len(f.calls) < c.least || len(f.calls) > c.most {
				t.Errorf("%s: %d lists in ten periods", what, len(f.calls))
			}
			f.listErr, f.calls = nil, nil
			f.check(nextPeriod(), f.items, "list")
			if err := f.Refresh(t.Context(), time.Now()); !errors.Is(err, reconcile.ErrRequeue) {
				t.Errorf("%s: got %v after a list that succeeded", what, err)
			}
		})
	}
}

func TestAFirstListThatLagsBringsBackNothingThatWasReadAsGone(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.stale, f.items = f.items, items{"a": 1}
		if item, err := f.Read(t.Context(), "b"); item != nil || err != nil {
			t.Fatal(item, err)
		}
		f.check(anyAge, f.items, "get b", "get b", "list")
	})
}
