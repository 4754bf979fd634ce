package automation

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/auth"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/queue"
	"github.com/bureauhq/bureau/internal/store/db"
)

// setSchedule has an automation's schedule start it, or no longer.
func (m *Module) setSchedule(ctx context.Context, tx *db.Tx, a stored, w *op.Workspace) error {
	if !a.Enabled || a.Schedule == "" {
		return m.schedules.Cancel(ctx, tx, a.ID)
	}
	return m.schedules.Enqueue(ctx, tx, a.ID, queue.Options{Key: a.ID, Schedule: a.schedule(w)})
}

// followTimeZone moves a workspace's schedules to its new time zone, if a change gave it one.
func (m *Module) followTimeZone(ctx context.Context, tx *db.Tx, c handler.Change) error {
	w := op.Workspace{TimeZone: gjson.GetBytes(c.After, "time_zone").Str}
	if w.TimeZone == gjson.GetBytes(c.Before, "time_zone").Str {
		return nil
	}
	all, err := db.All(ctx, tx.Handle, scan, selectAutomations)
	for _, a := range all {
		err = errors.Join(err, m.setSchedule(ctx, tx, a, &w))
	}
	return err
}

// runScheduled starts the run of a schedule whose time has come, in the transaction that sets its next time.
func (m *Module) runScheduled(ctx context.Context, t *queue.Task[string]) error {
	a, err := load(ctx, m.DB.Read(t.Workspace), t.Args, "")
	if err != nil {
		return err
	}
	runs, err := m.due(ctx, a)
	if err != nil {
		return err
	}
	return m.DB.Write(ctx, t.Workspace, func(tx *db.Tx) error {
		if err := t.Finish(ctx, tx); err != nil || !runs {
			return err
		}
		return m.start(ctx, tx, a, new(Run), "")
	})
}

// due reports whether a scheduled automation is to run now. One that cannot act runs too, and fails.
func (m *Module) due(ctx context.Context, a stored) (bool, error) {
	r, err := m.request(ctx, a, "")
	switch {
	case errors.Is(err, auth.ErrPaused):
		return false, queue.Snooze(10 * time.Second)
	case errors.Is(err, fault.ModuleNotEnabled):
		return false, nil
	case err != nil && fault.From(err).Retryable:
		return false, err
	case err != nil || a.If == "":
		return true, nil
	}
	wanted, err := condition(newCompiler(ctx, r, "").env(), "if", a.If)
	if err != nil {
		return false, err
	}
	return wanted.Holds(json.RawMessage("{}"))
}
