package fair

import "sync"

// Slots bounds how many things are in flight at once, without letting one key
// crowd out the rest: a key is refused once it holds as many as remain free.
// So one key alone gets half of the slots, each of n busy keys gets about
// 1/(n+1), and the same share is left for a newcomer. It is safe for
// concurrent use.
type Slots struct {
	mu          sync.Mutex
	size, taken int
	held        map[string]int
}

// NewSlots returns size free slots.
func NewSlots(size int) *Slots { return &Slots{size: size, held: map[string]int{}} }

// Take reports whether the key got a slot, which it must then give back.
func (s *Slots) Take(key string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held[key] >= s.size-s.taken {
		return false
	}
	s.held[key]++
	s.taken++
	return true
}

// Give returns a slot.
func (s *Slots) Give(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.taken--
	if s.held[key]--; s.held[key] == 0 {
		delete(s.held, key)
	}
}

// Taken returns how many slots are held.
func (s *Slots) Taken() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.taken
}
