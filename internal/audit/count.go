package audit

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A tally names one row of call_counts.
type tally struct {
	workspace, account, operation string
	code                          fault.Code
	hour                          time.Time
}

// counts holds the calls that have not been added to the table yet.
type counts struct {
	mu      sync.Mutex
	pending map[tally]int64
}

func (c *counts) add(r *Request) {
	t := tally{workspace: r.Workspace, account: r.Account, operation: r.Operation, hour: r.Began.Truncate(time.Hour)}
	if r.Err != nil {
		t.code = r.Err.Code
	}
	c.addTo(t, 1)
}

func (c *counts) addTo(t tally, calls int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pending == nil {
		c.pending = map[tally]int64{}
	}
	c.pending[t] += calls
}

func (c *counts) take() map[tally]int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	taken := c.pending
	c.pending = nil
	return taken
}

// Flush adds the calls counted so far to the stored counts. A crash loses those
// that were not flushed, which is why they are only counts.
func (l *Log) Flush(ctx context.Context) error {
	taken := l.counts.take()
	if len(taken) == 0 || !l.db.Opened() {
		return nil
	}
	// Nodes take the rows in one order, so that they cannot deadlock.
	tallies := slices.SortedFunc(maps.Keys(taken), func(a, b tally) int {
		return cmp.Or(cmp.Compare(a.workspace+a.account+a.operation+string(a.code), b.workspace+b.account+b.operation+string(b.code)), a.hour.Compare(b.hour))
	})
	err := l.db.Write(ctx, "", func(tx *db.Tx) error {
		for _, t := range tallies {
			err := tx.In(t.workspace).Exec(ctx, `INSERT INTO call_counts (workspace_id, hour, account_id, operation, code, calls) VALUES (:workspace, ?, ?, ?, ?, ?)
				ON CONFLICT (workspace_id, hour, account_id, operation, code) DO UPDATE SET calls = call_counts.calls + excluded.calls`,
				t.hour, t.account, t.operation, string(t.code), taken[t])
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		for t, calls := range taken {
			l.counts.addTo(t, calls)
		}
	}
	return err
}
