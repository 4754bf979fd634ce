package queue

import (
	"cmp"
	"maps"
	"slices"
)

// An owner is whose a row is: a workspace, and a value of [Table.Share] in it.
type owner struct{ workspace, share string }

// A candidate is a row that is waiting for a worker.
type candidate struct {
	owner
	id string
}

// shares divides a node's workers so that no backlog starves anyone. An owner
// may keep half of them busy, and a workspace all but one; among those within
// their share, whoever has gone longest without a turn is next.
type shares struct {
	workers int
	// These count each owner, and each workspace under its [owner.whole].
	busy, lastTurn map[owner]int
	turn           int
}

func newShares(workers int) *shares {
	return &shares{workers: workers, busy: map[owner]int{}, lastTurn: map[owner]int{}}
}

// whole stands for all of the owner's workspace. No stored text holds a NUL.
func (o owner) whole() owner { return owner{o.workspace, "\x00"} }

// rank returns the candidates that may start now, the most deserving first.
func (s *shares) rank(waiting []candidate) []candidate {
	if len(waiting) == 0 {
		maps.DeleteFunc(s.lastTurn, func(o owner, _ int) bool { return s.busy[o] == 0 })
	}
	waiting = slices.DeleteFunc(waiting, func(c candidate) bool {
		return s.busy[c.owner] >= (s.workers+1)/2 || s.busy[c.whole()] >= max(1, s.workers-1)
	})
	slices.SortFunc(waiting, func(a, b candidate) int {
		return cmp.Or(
			cmp.Compare(s.lastTurn[a.whole()], s.lastTurn[b.whole()]),
			cmp.Compare(s.lastTurn[a.owner], s.lastTurn[b.owner]),
			cmp.Compare(a.id, b.id))
	})
	return waiting
}

func (s *shares) take(o owner) {
	s.turn++
	for _, key := range []owner{o, o.whole()} {
		s.busy[key]++
		s.lastTurn[key] = s.turn
	}
}

func (s *shares) give(o owner) {
	for _, key := range []owner{o, o.whole()} {
		if s.busy[key]--; s.busy[key] == 0 {
			delete(s.busy, key)
		}
	}
}
