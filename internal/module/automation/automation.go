// Package automation does work while nobody is there: steps that follow an event, a
// schedule or a call by hand.
//
// An automation reads the change feed, and starts a run for each event that it wants.
// A run is a task on the queue, whose steps go through the pipeline like anybody's calls,
// as an agent account that has the rights of the automation's maker.
package automation

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/audit"
	"github.com/bureauhq/bureau/internal/auth"
	"github.com/bureauhq/bureau/internal/event"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/queue"
	"github.com/bureauhq/bureau/internal/store/db"
)

// Config is what the module works with. Invoker must be set before the first run.
type Config struct {
	DB         *db.DB
	Background *queue.Queue
	Audit      *audit.Log
	Auth       *auth.Service
	Catalogs   handler.Catalogs
	Logger     *slog.Logger
	BaseURL    string
	Invoker    op.Invoker
}

// A Module starts and works the runs of every workspace. It is safe for concurrent use.
type Module struct {
	Config
	// runs has the id of a run as its argument, and schedules that of an automation.
	runs, schedules *queue.Tasks[string]
	// wanted holds the events that some automation is on, by workspace; see [Module.Watch].
	wanted    atomic.Pointer[map[string][]string]
	newEvents chan struct{}
}

// New returns a module that has touched nothing, and makes it listen to the log.
func New(c Config) *Module {
	m := &Module{Config: c, newEvents: make(chan struct{}, 1)}
	m.wanted.Store(&map[string][]string{})
	m.runs = queue.Define(c.Background, queue.Kind[string]{Name: "automation.run", Run: m.work, Failed: m.markFailed, MaxLosses: 30, Workers: 4, Timeout: 30 * time.Minute})
	m.schedules = queue.Define(c.Background, queue.Kind[string]{Name: "automation.schedule", Run: m.runScheduled})
	c.Audit.Listen(m.listen)
	return m
}

// Operations returns the module's declarations.
func (m *Module) Operations() []*op.Operation {
	return []*op.Operation{
		m.createOp(), getOp(), listOp(), m.updateOp(), m.deleteOp(), m.runOp(), runsOp(), getRunOp(), m.retryOp(), m.chainOp(),
	}
}

// A Definition says when an automation runs and what it does. It is a stored format.
type Definition struct {
	Name     string `json:"name" is:"required,max=100" doc:"What it is called. The account that it acts as is named after it."`
	On       string `json:"on" is:"max=100" doc:"The event that starts it, such as deal.updated or file.created."`
	Schedule string `json:"schedule" is:"max=100" doc:"In place of an event: when it runs, as cron in the workspace's time zone, such as 0 8 * * MON."`
	If       string `json:"if" is:"format=expression,max=10000" doc:"A condition on the event's before and after, without which it does not run."`
	Steps    []Step `json:"steps" is:"required,max=50" doc:"What it does, in order."`
}

// An Automation is a definition that has been saved.
type Automation struct {
	ID string `json:"id"`
	Definition
	Enabled   bool      `json:"enabled"`
	AccountID string    `json:"account_id" doc:"The agent account that it acts as."`
	MakerID   string    `json:"maker_id" doc:"Who saved it last. It has no more rights than they have."`
	NextRunAt time.Time `json:"next_run_at,omitzero"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
	Trial     *Trial    `json:"trial,omitempty" doc:"What it would do, in a dry run."`
}

// stored is an automation with what callers do not see.
type stored struct {
	Automation
	delegation auth.Delegation
	position   int64
	// permits are the operations that its steps call, and that read what its runs show.
	permits []string
}

const (
	readGuard         = "automations.get"
	selectAutomations = `SELECT id, definition, enabled, delegation_id, account_id, maker_id, position, permits, created_at, updated_at
		FROM automations WHERE workspace_id = :workspace`
)

func scan(row db.Scanner) (a stored, err error) {
	err = row.Scan(&a.ID, db.JSON(&a.Definition), &a.Enabled, &a.delegation.ID, &a.AccountID, &a.MakerID, &a.position, db.JSON(&a.permits), &a.CreatedAt, &a.UpdatedAt)
	a.delegation.AccountID = a.AccountID
	return a, err
}

// load finds an automation. The suffix may lock it.
func load(ctx context.Context, h db.Handle, id, suffix string) (stored, error) {
	a, err := scan(h.Row(ctx, selectAutomations+` AND id = ?`+suffix, id))
	if errors.Is(err, db.ErrNoRows) {
		err = fault.NoResource("automation", id)
	}
	return a, err
}

func (a stored) schedule(w *op.Workspace) queue.Schedule {
	return queue.Schedule{Cron: a.Schedule, TimeZone: w.Zone().String()}
}

func (a stored) shown(r *handler.Request) Automation {
	if a.Enabled && a.Schedule != "" {
		a.NextRunAt, _ = a.schedule(&r.Caller.Workspace).Next(r.Now) // it was checked when it was saved
	}
	return a.Automation
}

// request returns one of the automation's own, for its expressions to be compiled and
// evaluated under its rights as they now stand.
func (m *Module) request(ctx context.Context, a stored, run string) (*handler.Request, error) {
	caller, err := m.Auth.Refresh(ctx, a.delegation.Caller(run), op.Origin{})
	if err != nil {
		return nil, err
	}
	catalog, err := m.Catalogs.For(ctx, &caller.Workspace)
	if err == nil && !caller.Workspace.Has(op.Automations) {
		err = fault.NeedsModule(string(op.Automations))
	}
	return &handler.Request{Caller: caller, Catalog: catalog, DB: m.DB.Read(caller.Workspace.ID), Now: db.Now(), BaseURL: m.BaseURL}, err
}

// permitEvent says why a caller may not hear of an event, or returns nil.
func permitEvent(r *handler.Request, eventType string) error {
	if subject, ok := event.SubjectOf(r.Catalog, eventType); ok {
		return r.Permit(subject.Guard)
	}
	return nil
}
