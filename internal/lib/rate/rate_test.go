package rate_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/bureauhq/bureau/internal/lib/rate"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
)

// allowed offers n events, and returns how many were allowed.
func allowed(l *rate.Limiter, key string, limit, n int) (count int) {
	for range n {
		if l.Take(key, limit).Allowed {
			count++
		}
	}
	return count
}

func TestAWindowAllowsExactlyItsLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := rate.New(time.Minute)
		if a, b := allowed(l, "a", 5, 9), allowed(l, "b", 5, 2); a != 5 || b != 2 {
			t.Errorf("allowed %d and %d, want 5 and 2", a, b)
		}
		time.Sleep(59 * time.Second)
		if got := l.Take("a", 5); got != (rate.Verdict{Reset: time.Second}) {
			t.Errorf("a second before the end: %+v", got)
		}
		time.Sleep(time.Second)
		if got := allowed(l, "a", 5, 9); got != 5 {
			t.Errorf("the next window allowed %d", got)
		}
	})
}

func TestLimitersShareOneCount(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		d := dbtest.Open(t, location)
		synctest.Test(t, func(t *testing.T) {
			a, b := rate.New(time.Minute), rate.New(time.Minute)
			share := func(l *rate.Limiter) {
				t.Helper()
				if err := l.Share(t.Context(), d); err != nil {
					t.Fatal(err)
				}
			}
			for range 2 { // the second window starts afresh
				allowed(a, "w", 10, 6)
				share(a)
				share(a) // which has nothing to add
				time.Sleep(20 * time.Second)
				allowed(b, "w", 10, 1)
				share(b)
				if got := b.Take("w", 10); got != (rate.Verdict{Allowed: true, Remaining: 2, Reset: 40 * time.Second}) {
					t.Errorf("after 6 elsewhere and 2 here: %+v", got)
				}
				if got := allowed(b, "w", 10, 9); got != 2 {
					t.Errorf("allowed %d more, want 2", got)
				}
				time.Sleep(40 * time.Second)
			}
		})
	})
}
