package cloudmap

import (
	"errors"
	"maps"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// lister counts its listings. The nameCache's lock keeps them from overlapping.
type lister struct {
	names    map[string]int
	err      error
	listings int
}

func (l *lister) list() (map[string]int, error) {
	l.listings++
	return maps.Clone(l.names), l.err
}

func TestNameCacheListsOnlyToProveAnAbsence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var names nameCache[int]
		source, early := &lister{names: map[string]int{"a": 1}}, time.Now()
		check := func(name string, since time.Time, want, listings int) {
			t.Helper()
			time.Sleep(time.Second)
			got, found, err := names.find(name, since, source.list)
			if err != nil || got != want || found != (want != 0) ||
				source.listings != listings {
				t.Fatalf("find(%s) = %d, %t, %v after %d listings; want %d after %d",
					name, got, found, err, source.listings, want, listings)
			}
		}
		check("a", early, 1, 1)
		check("a", time.Now(), 1, 1)
		source.names["b"] = 2
		check("b", early, 0, 1)
		check("b", time.Now(), 2, 2)

		// The name was used again, for something with another id.
		source.names["a"] = 3
		names.drop("a")
		check("a", early, 3, 3)
	})
}

func TestAFailedListingProvesNothingAndForgetsNothing(t *testing.T) {
	var names nameCache[int]
	names.put("a", 1)
	source := &lister{names: map[string]int{"partial": 2}, err: errDown}
	for range 2 {
		if _, found, err := names.find("b", time.Time{}, source.list); found || !errors.Is(err, errDown) {
			t.Errorf("got %t, %v", found, err)
		}
	}
	if got := names.all(); !maps.Equal(got, map[string]int{"a": 1}) {
		t.Errorf("entries = %v", got)
	}
}

func TestAListingReplacesAllButWhatWasLearnedMeanwhile(t *testing.T) {
	var names nameCache[int]
	names.put("deleted", 1)
	err := names.refresh(time.Now(), func() (map[string]int, error) {
		names.put("created", 2)
		return map[string]int{"listed": 3}, nil
	})
	if got := names.all(); err != nil || !maps.Equal(got, map[string]int{"created": 2, "listed": 3}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestCallersThatArriveTogetherShareAListing(t *testing.T) {
	var names nameCache[int]
	var group sync.WaitGroup
	source, since := &lister{names: map[string]int{}}, time.Now().Add(-time.Second)
	for range 20 {
		group.Go(func() {
			if err := names.refresh(since, source.list); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if source.listings != 1 {
		t.Errorf("%d listings", source.listings)
	}
}
