// Package fair shares something scarce, such as a database's connections, among
// keys, such as workspaces.
package fair

import (
	"context"
	"slices"
	"sync"
)

// Turns is a semaphore at which keys take turns. However many are waiting under
// one key, a newcomer under another waits for at most one turn of each key. It
// is safe for concurrent use.
type Turns[K comparable] struct {
	size, each int

	mu      sync.Mutex
	taken   int
	held    map[K]int
	waiting map[K][]chan struct{}
	// line has the keys of waiting, in the order in which they will be served.
	line []K
}

// NewTurns returns size places, of which one key may hold each at once.
func NewTurns[K comparable](size, each int) *Turns[K] {
	return &Turns[K]{size: size, each: each, held: map[K]int{}, waiting: map[K][]chan struct{}{}}
}

// TryTake takes a place if that needs no waiting, and reports whether it did.
func (t *Turns[K]) TryTake(key K) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.take(key)
}

func (t *Turns[K]) take(key K) bool {
	if t.taken == t.size || t.held[key] == t.each {
		return false
	}
	t.taken++
	t.held[key]++
	return true
}

// Take waits for a place, which must then be given back. If ctx ends first, it
// returns the cause. A place that was already on its way is taken all the same.
func (t *Turns[K]) Take(ctx context.Context, key K) error {
	t.mu.Lock()
	if t.take(key) {
		t.mu.Unlock()
		return nil
	}
	granted := make(chan struct{})
	if t.waiting[key] = append(t.waiting[key], granted); len(t.waiting[key]) == 1 {
		t.line = append(t.line, key)
	}
	t.mu.Unlock()

	select {
	case <-granted:
		return nil
	case <-ctx.Done():
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	i := slices.Index(t.waiting[key], granted)
	if i < 0 {
		return nil
	}
	t.leave(key, i)
	return context.Cause(ctx)
}

// Give returns a place.
func (t *Turns[K]) Give(key K) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.release(key)
}

// Pass hands a place straight to whoever is next, whose [Turns.Take] is then
// sure to succeed. If nobody can take it, Pass keeps it and reports false.
func (t *Turns[K]) Pass(key K) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.release(key) || !t.take(key)
}

// Waiting returns how many are waiting for a place.
func (t *Turns[K]) Waiting() (n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, waiters := range t.waiting {
		n += len(waiters)
	}
	return n
}

// release frees a place, and reports whether somebody was waiting for it.
func (t *Turns[K]) release(key K) bool {
	t.taken--
	if t.held[key]--; t.held[key] == 0 {
		delete(t.held, key)
	}
	t.sendBack(key)
	for _, next := range t.line {
		if t.take(next) {
			close(t.waiting[next][0])
			t.leave(next, 0)
			t.sendBack(next)
			return true
		}
	}
	return false
}

// sendBack moves a key to the end of the line, if it is in it.
func (t *Turns[K]) sendBack(key K) {
	if i := slices.Index(t.line, key); i >= 0 {
		t.line = append(slices.Delete(t.line, i, i+1), key)
	}
}

// leave removes one of a key's waiters.
func (t *Turns[K]) leave(key K, i int) {
	if t.waiting[key] = slices.Delete(t.waiting[key], i, i+1); len(t.waiting[key]) == 0 {
		delete(t.waiting, key)
		t.line = slices.DeleteFunc(t.line, func(k K) bool { return k == key })
	}
}
