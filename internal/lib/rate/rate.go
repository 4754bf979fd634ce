// Package rate bounds how many events there are in a window of time.
package rate

import (
	"sync"
	"time"
)

// A Limiter keeps a count for each key. A key's window begins with its first
// event. It is safe for concurrent use.
type Limiter struct {
	length time.Duration

	mu      sync.Mutex
	windows map[string]*window
	swept   time.Time
}

type window struct {
	ends time.Time
	used int
	// unshared is the part of used that [Limiter.Share] has yet to report.
	unshared int
}

// New returns a Limiter whose windows have the given length.
func New(length time.Duration) *Limiter {
	return &Limiter{length: length, windows: map[string]*window{}}
}

// A Verdict is the state of a window after an event was offered to it.
type Verdict struct {
	Allowed   bool
	Remaining int
	// Reset is how long the window has left.
	Reset time.Duration
}

// Take counts an event, unless the key has had limit of them in its window.
func (l *Limiter) Take(key string, limit int) Verdict {
	now := time.Now()
	l.mu.Lock()
	defer l.mu.Unlock()
	w := l.windows[key]
	if w == nil || !now.Before(w.ends) {
		l.sweep(now)
		w = &window{ends: now.Add(l.length)}
		l.windows[key] = w
	}
	allowed := w.used < limit
	if allowed {
		w.used++
		w.unshared++
	}
	return Verdict{Allowed: allowed, Remaining: max(0, limit-w.used), Reset: w.ends.Sub(now)}
}

// Refund gives back an event that proved not to count.
func (l *Limiter) Refund(key string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if w := l.windows[key]; w != nil && w.used > 0 {
		w.used--
	}
}

// sweep forgets the windows that have ended, at most once in each length.
func (l *Limiter) sweep(now time.Time) {
	if now.Sub(l.swept) < l.length {
		return
	}
	l.swept = now
	for key, w := range l.windows {
		if !now.Before(w.ends) {
			delete(l.windows, key)
		}
	}
}
