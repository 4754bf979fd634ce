package automation

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"reflect"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/auth"
	"github.com/bureauhq/bureau/internal/event"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// maxAutomations is how many a workspace may have.
const maxAutomations = 500

const example = `{"id": "auto_01jf3m8x5kq2v7w9y0z4a6b8cd"}`

type byID struct {
	ID string `json:"id" is:"required,max=100" doc:"The automation's id."`
}

// A subject is the record that an automation is run or tried on.
type subject struct {
	RecordID string `json:"record_id" is:"max=100" doc:"A record or a file to stand as after, with nothing before. A dry run tries the steps on it."`
}

// atHead is an input with the feed's newest position, from which its automation will read.
type atHead[In any] struct {
	in   In
	head int64
}

func withHead[In any](m *Module) func(context.Context, *handler.Request, In) (atHead[In], error) {
	return func(ctx context.Context, r *handler.Request, in In) (atHead[In], error) {
		head, err := m.Audit.Head(ctx, r.Caller.Workspace.ID)
		return atHead[In]{in, head}, err
	}
}

func (m *Module) createOp() *op.Operation {
	type input struct {
		Definition
		Enabled bool `json:"enabled" is:"default=true" doc:"Whether its event or schedule starts it."`
		subject
	}
	return handler.Staged(op.Spec{
		ID: "automations.create", Route: "POST /v1/automations", Status: http.StatusCreated, Scope: op.Automations.Write(),
		Summary:     "Save steps that run on an event, on a schedule or by hand.",
		Description: "It acts as an agent account of its own, with no more rights than you have. steps[N] is an earlier step's data.",
		Example: `{"name": "Onboard", "on": "deal.updated", "if": "after.stage == 'won' and before.stage != 'won'", ` +
			`"steps": [{"operation": "tasks.create", "arguments": {"title": "Onboard {{ after.name }}", "record_id": "{{ after.id }}"}}]}`,
		Errors: []fault.Code{fault.LimitExceeded, fault.ResourceNotFound, fault.NotFound},
	}, withHead[input](m), func(ctx context.Context, tx *handler.Tx, ready atHead[input]) (Automation, error) {
		a := stored{position: ready.head, Automation: Automation{ID: ids.New("auto"), Definition: ready.in.Definition, Enabled: ready.in.Enabled, CreatedAt: tx.Now}}
		var count int
		err := cmp.Or(a.check(ctx, tx), tx.DB.Row(ctx, `SELECT count(*) FROM automations WHERE workspace_id = :workspace`).Scan(&count))
		if err != nil {
			return Automation{}, err
		} else if count >= maxAutomations {
			return Automation{}, fault.Newf(fault.LimitExceeded, "A workspace can have %d automations.", maxAutomations).WithRemediation("Delete one that is no longer used.")
		}
		if a.delegation, err = auth.Delegate(ctx, tx, a.Name); err != nil {
			return Automation{}, err
		}
		a.AccountID = a.delegation.AccountID
		return m.save(ctx, tx, "created", nil, a, ready.in.subject)
	}).InputFor(event.Patterns("on"))
}

func (m *Module) updateOp() *op.Operation {
	type input struct {
		byID
		Name     string   `json:"name" is:"max=100" doc:"What it is called."`
		On       string   `json:"on" is:"max=100" doc:"The event that starts it."`
		Schedule string   `json:"schedule" is:"max=100" doc:"When it runs, as cron in the workspace's time zone."`
		If       string   `json:"if" is:"format=expression,max=10000" doc:"A condition on the event's before and after."`
		Steps    []Step   `json:"steps" is:"min=1,max=50" doc:"All of its steps. Runs that have begun keep theirs."`
		Enabled  *bool    `json:"enabled" doc:"Whether its event or schedule starts it. What happened while it was off is not made up."`
		Clear    []string `json:"clear" is:"option,max=3,enum=on|schedule|if" doc:"What to take away."`
		subject
	}
	return handler.Staged(op.Spec{
		ID: "automations.update", Route: "PATCH /v1/automations/{id}", Scope: op.Automations.Write(), Destructive: true,
		Summary:     "Change an automation, or switch it off or on.",
		Description: "Unless you only switch it off, it has your rights from then on.",
		Example:     `{"id": "auto_01jf3m8x5kq2v7w9y0z4a6b8cd", "enabled": false}`, Errors: []fault.Code{fault.ResourceNotFound, fault.NotFound},
	}, withHead[input](m), func(ctx context.Context, tx *handler.Tx, ready atHead[input]) (Automation, error) {
		in := ready.in
		before, err := load(ctx, tx.DB.Handle, in.ID, tx.DB.ForUpdate())
		if err != nil {
			return Automation{}, err
		}
		a := before
		for _, name := range in.Clear {
			*map[string]*string{"on": &a.On, "schedule": &a.Schedule, "if": &a.If}[name] = ""
		}
		a.Name, a.On, a.Schedule, a.If = cmp.Or(in.Name, a.Name), cmp.Or(in.On, a.On), cmp.Or(in.Schedule, a.Schedule), cmp.Or(in.If, a.If)
		if a.Enabled = *cmp.Or(in.Enabled, &a.Enabled); len(in.Steps) > 0 {
			a.Steps = in.Steps
		}
		if a.On != before.On || !before.Enabled {
			a.position = ready.head
		}
		if a.Enabled || !reflect.DeepEqual(a.Definition, before.Definition) {
			err = cmp.Or(before.mayTakeOver(ctx, tx), a.check(ctx, tx), a.delegation.Renew(ctx, tx))
		}
		if err == nil && before.Enabled && !a.Enabled {
			err = cancelRuns(ctx, tx, a.ID, `status = 'queued'`)
		}
		if err != nil {
			return Automation{}, err
		}
		return m.save(ctx, tx, "updated", &before, a, in.subject)
	}).InputFor(event.Patterns("on"))
}

// mayTakeOver says why the caller may not become the automation's maker, or returns nil.
// The new maker could read its runs and its account's files, which hold what the old one could.
func (a stored) mayTakeOver(ctx context.Context, tx *handler.Tx) error {
	if tx.Caller.Reads(a.MakerID) {
		return nil
	}
	var hasRun bool
	err := tx.DB.Row(ctx, `SELECT EXISTS (SELECT 1 FROM automation_runs WHERE workspace_id = :workspace AND automation_id = ?)
		OR EXISTS (SELECT 1 FROM files WHERE workspace_id = :workspace AND account_id = ?)`, a.ID, a.AccountID).Scan(&hasRun)
	if err != nil || !hasRun {
		return err
	}
	return fault.Newf(fault.Forbidden, "The automation has run with its maker's rights, so only they or an admin may change it or switch it on.").
		WithRemediation("Ask one of them, or switch it off and save a copy with automations.create.")
}

// check finds every mistake in the definition, and makes the transaction's caller its maker.
func (a *stored) check(ctx context.Context, tx *handler.Tx) error {
	r, caller := *tx.Request, *tx.Caller
	if caller.Role.IsAdmin() {
		caller.Role = op.Agent // as its account is
	}
	r.Caller, r.DB, r.Permits = &caller, tx.DB.Handle, nil
	var found []error
	if a.Schedule != "" {
		if _, err := a.schedule(&caller.Workspace).Next(tx.Now); err != nil {
			found = append(found, fault.InvalidFields(fault.Field("schedule", "cannot be used: %v", err)))
		} else if a.On != "" {
			found = append(found, fault.InvalidFields(fault.Field("schedule", "cannot be set together with on")))
		}
	}
	c := newCompiler(ctx, &r, a.On)
	_, err := condition(c.env(), "if", a.If)
	err = handler.JoinInvalid(append(found, permitEvent(&r, a.On), err, c.check(a.Steps), checkLiterals(ctx, tx, a.Steps))...)
	a.MakerID, a.permits = caller.AccountID, append([]string{}, r.Permits...)
	return err
}

func (m *Module) save(ctx context.Context, tx *handler.Tx, event string, before *stored, a stored, on subject) (_ Automation, err error) {
	if on.RecordID != "" && !tx.Options.DryRun {
		return Automation{}, fault.InvalidFields(fault.Field("record_id", "is only for a dry run; automations.run runs it on a record"))
	}
	a.UpdatedAt = tx.Now
	var listensTo string
	if a.Enabled {
		listensTo = a.On
	}
	err = tx.DB.Exec(ctx, `INSERT INTO automations (workspace_id, id, delegation_id, account_id, maker_id, definition, listens_to, position, enabled, permits, created_at, updated_at)
		VALUES (:workspace, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET maker_id = excluded.maker_id, definition = excluded.definition,
		listens_to = excluded.listens_to, position = excluded.position, enabled = excluded.enabled, permits = excluded.permits, updated_at = excluded.updated_at`,
		a.ID, a.delegation.ID, a.AccountID, a.MakerID, db.JSON(&a.Definition), db.Null(&listensTo), a.position, a.Enabled, string(schema.Marshal(a.permits)), a.CreatedAt, a.UpdatedAt)
	change := handler.Change{Type: "automation." + event, SubjectID: a.ID, Guard: readGuard, After: schema.Marshal(a.Automation)}
	if before != nil {
		change.Before = schema.Marshal(before.Automation)
	}
	if err == nil && (before == nil || before.Schedule != a.Schedule || before.Enabled != a.Enabled) {
		err = m.setSchedule(ctx, tx.DB, a, &tx.Caller.Workspace)
	}
	if tx.Record(change); err == nil && on.RecordID != "" {
		a.Trial, err = try(ctx, tx, a.Definition, on, nil)
	}
	tx.DB.AfterCommit(m.wakeWatcher)
	return a.shown(tx.Request), err
}

func getOp() *op.Operation {
	return handler.Query(op.Spec{
		ID: readGuard, Route: "GET /v1/automations/{id}", Scope: op.Automations.Read(), Summary: "Get an automation.",
		Example: example, Errors: []fault.Code{fault.ResourceNotFound},
	}, func(ctx context.Context, r *handler.Request, in byID) (Automation, error) {
		a, err := load(ctx, r.DB, in.ID, "")
		return a.shown(r), err
	})
}

func listOp() *op.Operation {
	return handler.Query(op.Spec{
		ID: "automations.list", Route: "GET /v1/automations", Scope: op.Automations.Read(), Shows: readGuard, Summary: "List the automations, newest first.", Example: `{}`,
	}, func(ctx context.Context, r *handler.Request, in handler.Paging) (op.Page[Automation], error) {
		return handler.List(ctx, r.DB, in, handler.Listing[Automation]{
			Select: selectAutomations, ID: func(a Automation) string { return a.ID },
			Scan: func(row db.Scanner) (Automation, error) {
				a, err := scan(row)
				return a.shown(r), err
			},
		})
	})
}

func (m *Module) deleteOp() *op.Operation {
	return handler.Mutation(op.Spec{
		ID: "automations.delete", Route: "DELETE /v1/automations/{id}", Scope: op.Automations.Write(), Destructive: true,
		Summary:     "Delete an automation, and stop its runs.",
		Description: "Its account stays, so that what it did can still be undone.",
		Example:     example, Errors: []fault.Code{fault.ResourceNotFound},
	}, func(ctx context.Context, tx *handler.Tx, in byID) (Automation, error) {
		a, err := load(ctx, tx.DB.Handle, in.ID, tx.DB.ForUpdate())
		if err != nil {
			return Automation{}, err
		}
		tx.Record(handler.Change{Type: "automation.deleted", SubjectID: a.ID, Guard: readGuard, Before: schema.Marshal(a.Automation)})
		return a.Automation, errors.Join(cancelRuns(ctx, tx, a.ID, `finished_at IS NULL`), m.schedules.Cancel(ctx, tx.DB, a.ID), a.delegation.End(ctx, tx.DB),
			tx.DB.Exec(ctx, `DELETE FROM automations WHERE workspace_id = :workspace AND id = ?`, a.ID))
	})
}
