package rate

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/bureauhq/bureau/internal/store/db"
)

// ShareInterval is how often a process should call [Limiter.Share].
const ShareInterval = 200 * time.Millisecond

// Share adds the events counted since its last call to the windows in the
// database, and adopts those, so that limiters in several processes keep one
// count. [Limiter.Take] never waits for it, and it writes nothing for a key
// that had no events. If it fails, the events are sent with the next call.
// Calls must not overlap.
func (l *Limiter) Share(ctx context.Context, d *db.DB) error {
	sent, now := l.unshared()
	if len(sent) == 0 {
		return nil
	}
	agreed := map[string]window{}
	err := d.Write(ctx, "", func(tx *db.Tx) error {
		for _, key := range slices.Sorted(maps.Keys(sent)) { // in one order, so that nodes cannot deadlock
			var w window
			err := tx.Global().Row(ctx, `INSERT INTO rate_windows AS w (key, ends_at, used) VALUES (?, ?, ?) ON CONFLICT (key) DO UPDATE SET
					used = excluded.used + CASE WHEN w.ends_at > ? THEN w.used ELSE 0 END,
					ends_at = CASE WHEN w.ends_at > ? THEN w.ends_at ELSE excluded.ends_at END
				RETURNING ends_at, used`, key, sent[key].ends, sent[key].unshared, now, now).Scan(&w.ends, &w.used)
			if err != nil {
				return err
			}
			agreed[key] = w
		}
		return nil
	})
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for key, shared := range agreed {
		if w := l.windows[key]; w != nil && w.ends.Equal(sent[key].ends) { // and is not a newer one
			w.unshared -= sent[key].unshared
			w.ends, w.used = shared.ends, shared.used+w.unshared
		}
	}
	return nil
}

// unshared returns copies of the open windows that have events to report.
func (l *Limiter) unshared() (windows map[string]window, now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	windows, now = map[string]window{}, time.Now()
	for key, w := range l.windows {
		if w.unshared > 0 && now.Before(w.ends) {
			windows[key] = *w
		}
	}
	return windows, now
}
