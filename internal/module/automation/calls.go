package automation

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A Call is one call of a step, as far as it has come. It is a stored format.
type Call struct {
	Index      int             `json:"index" doc:"The step's."`
	Item       int             `json:"item,omitempty" doc:"The place of its item, in a step that has each."`
	Operation  string          `json:"operation"`
	Status     string          `json:"status" is:"enum=running|waiting|succeeded|failed|skipped" doc:"It waits for a job or for an approval, and is skipped if its condition is false."`
	Arguments  json.RawMessage `json:"arguments,omitempty" doc:"With the expressions filled in."`
	Data       json.RawMessage `json:"data,omitempty"`
	Warnings   []string        `json:"warnings,omitempty"`
	Error      *fault.Error    `json:"error,omitempty"`
	RequestID  string          `json:"request_id,omitempty"`
	ApprovalID string          `json:"approval_id,omitempty"`
	Key        string          `json:"key,omitempty" doc:"Its idempotency key."`
}

// The statuses of a call.
const (
	running   = "running"
	waiting   = "waiting"
	succeeded = "succeeded"
	failed    = "failed"
	skipped   = "skipped"
)

// listItem is the place under which a step's list is kept, so that it is the same after a crash.
const listItem = -1

// A journal holds the calls of one run.
type journal struct {
	run     string
	calls   map[[2]int]*Call
	unsaved []*Call
}

func loadJournal(ctx context.Context, h db.Handle, run string) (*journal, error) {
	j := &journal{run: run, calls: map[[2]int]*Call{}}
	return j, h.Each(ctx, func(row db.Scanner) error {
		c := new(Call)
		err := row.Scan(db.JSON(c))
		j.calls[[2]int{c.Index, c.Item}] = c
		return err
	}, `SELECT state FROM step_calls WHERE workspace_id = :workspace AND run_id = ?`, run)
}

// put makes a call, or a change to one, part of the next save.
func (j *journal) put(c *Call) {
	if j.calls[[2]int{c.Index, c.Item}] = c; !slices.Contains(j.unsaved, c) {
		j.unsaved = append(j.unsaved, c)
	}
}

func (j *journal) save(ctx context.Context, tx *db.Tx) error {
	tx.AfterCommit(func() { j.unsaved = nil })
	for _, c := range j.unsaved {
		err := tx.Exec(ctx, `INSERT INTO step_calls (workspace_id, run_id, step, item, state, created_at) VALUES (:workspace, ?, ?, ?, ?, ?)
			ON CONFLICT (workspace_id, run_id, step, item) DO UPDATE SET state = excluded.state`, j.run, c.Index, c.Item, db.JSON(c), db.Now())
		if err != nil {
			return err
		}
	}
	return nil
}

// list returns the calls in their order.
func (j *journal) list() []Call {
	calls := []Call{}
	for _, c := range j.calls {
		if c.Item != listItem {
			calls = append(calls, *c)
		}
	}
	slices.SortFunc(calls, func(a, b Call) int { return cmp.Or(a.Index-b.Index, a.Item-b.Item) })
	return calls
}
