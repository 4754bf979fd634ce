package fair

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"sync"
	"testing"
)

func awaitWaiting(turns *Turns[string], n int) {
	for turns.Waiting() != n {
		runtime.Gosched()
	}
}

func TestKeysTakeTurns(t *testing.T) {
	turns := NewTurns[string](1, 1)
	turns.TryTake("a")
	var order []string
	var waiters sync.WaitGroup
	for i, key := range strings.Fields("a a a b c b") {
		waiters.Go(func() {
			if err := turns.Take(t.Context(), key); err != nil {
				t.Error(err)
			}
			order = append(order, key)
			turns.Give(key)
		})
		awaitWaiting(turns, i+1)
	}
	turns.Give("a")
	if waiters.Wait(); strings.Join(order, " ") != "b c a b a a" {
		t.Errorf("the turns went %v", order)
	}
}

func TestOneKeyLeavesRoomForOthers(t *testing.T) {
	turns := NewTurns[string](3, 2)
	if first := turns.TryTake("a"); !first || !turns.TryTake("a") || turns.TryTake("a") || !turns.TryTake("b") || turns.TryTake("c") {
		t.Error("of three places, one key must get two and the next key one")
	}
}

func TestAPlaceIsNotPassedToSomebodyWhoLeft(t *testing.T) {
	turns := NewTurns[string](1, 1)
	turns.TryTake("a")
	ctx, cancel := context.WithCancel(t.Context())
	left := make(chan error)
	go func() { left <- turns.Take(ctx, "b") }()
	awaitWaiting(turns, 1)
	cancel()
	if err := <-left; !errors.Is(err, context.Canceled) {
		t.Errorf("the waiter got %v", err)
	}
	if turns.Pass("a") || turns.TryTake("c") {
		t.Error("the place was not kept")
	}
}

func TestSlotsLeaveRoomForANewcomer(t *testing.T) {
	slots := NewSlots(64)
	fill := func(key string) (n int) {
		for slots.Take(key) {
			n++
		}
		return n
	}
	if a, b, c := fill("a"), fill("b"), fill("c"); a != 32 || b != 16 || c != 8 {
		t.Errorf("took %d, %d and %d of 64", a, b, c)
	}
	for range 32 {
		slots.Give("a")
	}
	if more := fill("c"); more != 16 || slots.Taken() != 40 {
		t.Errorf("with a gone, c took %d more, and %d are taken", more, slots.Taken())
	}
}
