package queue

import (
	"slices"
	"testing"
)

func TestSharesLeaveRoomForOthers(t *testing.T) {
	ana, ben, stranger := owner{"ws_a", "ana"}, owner{"ws_a", "ben"}, owner{"ws_b", "cy"}
	s := newShares(8)
	fill := func(o owner) (started int) {
		for len(s.rank([]candidate{{o, "job"}})) > 0 {
			s.take(o)
			started++
		}
		return started
	}
	if got := []int{fill(ana), fill(ben)}; !slices.Equal(got, []int{4, 3}) {
		t.Errorf("two accounts of a workspace took %v of 8 workers", got)
	}
	if fill(stranger) == 0 {
		t.Error("another workspace could not start")
	}
	if s.give(ana); fill(ana) != 1 {
		t.Error("a worker that was given back could not be taken")
	}
}

func TestSharesTakeTurns(t *testing.T) {
	ana, ben, stranger := owner{"ws_a", "ana"}, owner{"ws_a", "ben"}, owner{"ws_b", "cy"}
	s := newShares(1)
	var order []owner
	for range 6 {
		next := s.rank([]candidate{{ana, "job_1"}, {ben, "job_2"}, {stranger, "job_3"}})[0].owner
		s.take(next)
		s.give(next)
		order = append(order, next)
	}
	if want := []owner{ana, stranger, ben, stranger, ana, stranger}; !slices.Equal(order, want) {
		t.Errorf("turns went %v", order)
	}
}
