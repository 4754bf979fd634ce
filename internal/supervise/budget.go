package supervise

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/expression"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

// The names of the budgets.
const (
	DailyChanges = "daily_changes"
	DailyRuns    = "daily_runs"
)

// A Budget is how much an account, a token or a grant may still do today.
type Budget struct {
	Name      string    `json:"budget" is:"enum=daily_changes|daily_runs"`
	HolderID  string    `json:"holder_id" doc:"The account, token or grant that it is set on."`
	Limit     int       `json:"limit"`
	Used      int       `json:"used" doc:"This includes what running jobs have yet to change."`
	Remaining int       `json:"remaining"`
	ResetsAt  time.Time `json:"resets_at" doc:"The workspace's next midnight."`
}

// budgetsOf returns the budgets that are set, in the one order in which their rows are locked.
func budgetsOf(oversight []op.Oversight) (budgets []Budget) {
	for _, o := range oversight {
		if o.DailyChanges != nil {
			budgets = append(budgets, Budget{Name: DailyChanges, HolderID: o.HolderID, Limit: *o.DailyChanges})
		}
		if o.DailyRuns != nil {
			budgets = append(budgets, Budget{Name: DailyRuns, HolderID: o.HolderID, Limit: *o.DailyRuns})
		}
	}
	slices.SortFunc(budgets, func(a, b Budget) int {
		return cmp.Or(cmp.Compare(a.HolderID, b.HolderID), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Limit, b.Limit))
	})
	// A token that an account made for itself has that account's budgets twice.
	return slices.CompactFunc(budgets, func(a, b Budget) bool { return a.HolderID == b.HolderID && a.Name == b.Name })
}

// today returns the workspace's date and the moment at which it ends.
func today(w *op.Workspace) (day string, ends time.Time) {
	now := time.Now().In(w.Zone())
	tomorrow := time.Date(now.Year(), now.Month(), now.Day()+1, 0, 0, 0, 0, time.UTC)
	return now.Format(time.DateOnly), expression.StartOfDay(tomorrow, w.Zone()).UTC()
}

// Budgets returns the state of the budgets that are set in some oversight.
func Budgets(ctx context.Context, h db.Handle, w *op.Workspace, oversight []op.Oversight) ([]Budget, error) {
	day, ends := today(w)
	budgets := append([]Budget{}, budgetsOf(oversight)...)
	for i := range budgets {
		b := &budgets[i]
		err := h.Row(ctx, `SELECT MAX(used) FROM budget_use WHERE workspace_id = :workspace AND holder_id = ? AND budget = ? AND day >= ?`,
			b.HolderID, b.Name, day).Scan(db.Null(&b.Used))
		if err != nil {
			return nil, err
		}
		reserved, err := b.reserved(ctx, h, "")
		if err != nil {
			return nil, err
		}
		b.Used += reserved
		b.Remaining, b.ResetsAt = max(0, b.Limit-b.Used), ends
	}
	return budgets, nil
}

// reserved returns what unfinished jobs but one have yet to take from the budget.
func (b Budget) reserved(ctx context.Context, h db.Handle, exceptJob string) (n int, err error) {
	if b.Name != DailyChanges {
		return 0, nil
	}
	err = h.Row(ctx, `SELECT CAST(SUM(r.changes) AS BIGINT) FROM budget_reservations r JOIN jobs j ON j.id = r.job_id
		WHERE r.workspace_id = :workspace AND r.holder_id = ? AND r.job_id <> ? AND r.changes > 0 AND j.finished_at IS NULL`, b.HolderID, exceptJob).Scan(db.Null(&n))
	return n, err
}

// take uses some of the budget, and fails unless that leaves spare more. It holds the
// budget's row until the transaction ends, so the count is exact on any number of nodes.
func (b Budget) take(ctx context.Context, tx *handler.Tx, n, spare int, job string) error {
	day, ends := today(&tx.Caller.Workspace)
	var used int
	// A node whose clock is behind counts towards the newer day, and does not bring the old one back.
	err := tx.DB.Row(ctx, `INSERT INTO budget_use (workspace_id, holder_id, budget, day, used) VALUES (:workspace, ?, ?, ?, ?)
		ON CONFLICT (workspace_id, holder_id, budget) DO UPDATE SET
			used = excluded.used + CASE WHEN budget_use.day >= excluded.day THEN budget_use.used ELSE 0 END,
			day = CASE WHEN budget_use.day >= excluded.day THEN budget_use.day ELSE excluded.day END
		RETURNING used`, b.HolderID, b.Name, day, n).Scan(&used)
	if err != nil {
		return err
	}
	reserved, err := b.reserved(ctx, tx.DB.Handle, job)
	if left := b.Limit - (used - n) - reserved; err == nil && n+spare > left {
		return fault.OverBudget(b.Name, n+spare, max(0, left), ends)
	}
	return err
}

// charge takes a cost from each of the caller's budgets. For a job's chunk, it comes
// out of that job's reservation.
func charge(ctx context.Context, tx *handler.Tx, c cost, job string) error {
	for _, b := range budgetsOf(tx.Caller.Oversight) {
		n := c.changes
		if b.Name == DailyRuns {
			n = c.runs
		}
		if n == 0 {
			continue
		}
		if err := b.take(ctx, tx, n, 0, job); err != nil {
			return err
		}
	}
	if job == "" || c.changes == 0 {
		return nil
	}
	return tx.DB.Exec(ctx, `UPDATE budget_reservations SET changes = changes - ? WHERE workspace_id = :workspace AND job_id = ?`, c.changes, job)
}

// reserve sets aside all the changes of a job, so that it never stops half way for
// what another call has taken.
func reserve(ctx context.Context, tx *handler.Tx, changes int, job string) error {
	for _, b := range budgetsOf(tx.Caller.Oversight) {
		if b.Name != DailyChanges || changes == 0 {
			continue
		}
		if err := b.take(ctx, tx, 0, changes, job); err != nil {
			return err
		}
		err := tx.DB.Exec(ctx, `INSERT INTO budget_reservations (workspace_id, holder_id, job_id, changes) VALUES (:workspace, ?, ?, ?)
			ON CONFLICT (workspace_id, holder_id, job_id) DO UPDATE SET changes = excluded.changes`, b.HolderID, job, changes)
		if err != nil {
			return err
		}
	}
	return nil
}
