package cloudmap

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"
)

func TestHasDataHost(t *testing.T) {
	for endpoint, want := range map[string]bool{
		"": true,
		"https://servicediscovery.us-west-2.amazonaws.com":                true,
		"https://servicediscovery-fips.us-east-1.amazonaws.com:443/":      true,
		"https://servicediscovery.cn-north-1.amazonaws.com.cn":            true,
		"https://servicediscovery.us-west-2.api.aws":                      true,
		"https://vpce-0abc.servicediscovery.us-west-2.vpce.amazonaws.com": false,
		"https://data-servicediscovery.us-west-2.amazonaws.com":           false,
		"http://servicediscovery.test.svc:4566":                           false,
		"http://127.0.0.1:4566":                                           false,
		"http://localhost/servicediscovery.us-west-2.amazonaws.com":       false,
		"://": false,
	} {
		if got := hasDataHost(endpoint); got != want {
			t.Errorf("hasDataHost(%q) = %t", endpoint, got)
		}
	}
}

// pager serves the pages in turn, and then ends with the token and error given.
func pager(pages [][]int, lastToken *string, lastErr error) func(context.Context, *string) ([]int, *string, error) {
	return func(_ context.Context, token *string) (_ []int, _ *string, err error) {
		n := 0
		if token != nil {
			if n, err = strconv.Atoi(*token); err != nil {
				return nil, nil, err
			}
		}
		if n == len(pages)-1 {
			return pages[n], lastToken, lastErr
		}
		return pages[n], new(strconv.Itoa(n + 1)), nil
	}
}

func TestAllPagesReadsPastEmptyPagesAndNeverReturnsAPart(t *testing.T) {
	pages := [][]int{nil, {1, 2}, nil, {3}}
	for _, lastToken := range []*string{nil, new("")} {
		if got, err := allPages(t.Context(), pager(pages, lastToken, nil)); err != nil || !slices.Equal(got, []int{1, 2, 3}) {
			t.Errorf("got %v, %v", got, err)
		}
	}
	if got, err := allPages(t.Context(), pager(pages, nil, errDown)); got != nil || !errors.Is(err, errDown) {
		t.Errorf("got %v, %v after a failed page", got, err)
	}
}

func TestALongListingWaitsForTheRateLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rates, next, began := newLimits(), pager(slices.Repeat([][]int{{1}}, 8), nil, nil), time.Now()
		got, err := allPages(t.Context(), func(ctx context.Context, token *string) ([]int, *string, error) {
			if err := rates.acquire(ctx, "ListNamespaces"); err != nil {
				return nil, nil, err
			}
			return next(ctx, token)
		})
		// A burst of five, and then one every two seconds.
		if err != nil || len(got) != 8 || time.Since(began) != 6*time.Second {
			t.Errorf("got %v, %v after %s", got, err, time.Since(began))
		}
	})
}
