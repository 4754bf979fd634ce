// Package dispatch is the pipeline that every call goes through, whichever
// interface it came by: the checks in the order that the error contract gives,
// then the operation, exactly once, then the log.
package dispatch

import (
	"cmp"
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/audit"
	"github.com/bureauhq/bureau/internal/auth"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/job"
	"github.com/bureauhq/bureau/internal/lib/fair"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/lib/rate"
	"github.com/bureauhq/bureau/internal/lib/secret"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/supervise"
)

// Config is what a pipeline works with.
type Config struct {
	// Catalog is the program's, and Catalogs has each workspace's own.
	Catalog  *op.Catalog
	Catalogs handler.Catalogs
	// DB is opened by the first call that needs it.
	DB    *db.DB
	Auth  *auth.Service
	Audit *audit.Log
	Key   *secret.Key
	Queue *job.Queue
	// Approvals stores the calls that are held back for a person.
	Approvals *supervise.Service
	// BaseURL is the server's public address, without a final slash.
	BaseURL string
	// RateLimit is the requests a minute of a workspace that sets none; 0 is no limit.
	RateLimit int
	// MaxRequests is how many calls may be in flight at once, and how many waits.
	MaxRequests int
}

// A Pipeline implements [op.Invoker] on a store.
type Pipeline struct {
	Config
	// Observe is told of each request that has ended. It may be replaced before
	// the first call.
	Observe func(*audit.Request)

	limiter *rate.Limiter
	slots   map[CallClass]*fair.Slots

	// life is that of the jobs which this process works for a caller on its host,
	// and working counts them.
	life    context.Context
	end     context.CancelFunc
	working sync.WaitGroup
}

// New returns a pipeline that has touched nothing.
func New(config Config) *Pipeline {
	p := &Pipeline{Config: config, Observe: func(*audit.Request) {}, limiter: rate.New(time.Minute)}
	p.slots = newSlots(cmp.Or(config.MaxRequests, DefaultMaxRequests))
	p.life, p.end = context.WithCancel(context.Background())
	return p
}

// Close cancels the jobs that only this process would have finished.
func (p *Pipeline) Close() {
	p.end()
	p.working.Wait()
}

// Invoke implements [op.Invoker].
func (p *Pipeline) Invoke(ctx context.Context, call op.Call) (result op.Result) {
	if call.Refusal != nil { // a body that times out ends its request's context, and its sender must still be told
		ctx = context.WithoutCancel(ctx)
	}
	c := p.begin(call)
	defer c.releaseSlot(ctx)
	defer func() {
		if value := recover(); value != nil {
			c.result = op.Result{Rate: c.result.Rate}
			result = c.finish(ctx, fault.Recovered(value))
		}
	}()
	err := c.serve(ctx)
	repaired := c.repaired(ctx, err)
	result = c.finish(ctx, err)
	result.Err = cmp.Or(repaired, result.Err)
	return result
}

// Authenticate implements [op.Invoker].
func (p *Pipeline) Authenticate(ctx context.Context, from op.Origin) *fault.Error {
	_, failure := p.authenticated(ctx, from)
	return failure
}

// List implements [op.Invoker].
func (p *Pipeline) List(ctx context.Context, from op.Origin) ([]*op.Operation, *fault.Error) {
	c, failure := p.authenticated(ctx, from)
	if failure != nil {
		return nil, failure
	}
	return c.usable(), nil
}

// CatalogOf implements [op.Invoker].
func (p *Pipeline) CatalogOf(ctx context.Context, from op.Origin) (*op.Catalog, *fault.Error) {
	c, failure := p.authenticated(ctx, from)
	if failure != nil {
		return nil, failure
	}
	catalog, err := p.Catalogs.Latest(ctx, c.Caller.Workspace.ID)
	if err != nil {
		return nil, c.finish(ctx, err).Err
	}
	return catalog, nil
}

// authenticated returns a call of no operation that has passed the first checks.
func (p *Pipeline) authenticated(ctx context.Context, from op.Origin) (*call, *fault.Error) {
	c := p.begin(op.Call{Origin: from})
	if err := c.authenticate(ctx); err != nil {
		return nil, c.finish(ctx, err).Err
	}
	return c, nil
}

// A call is one call on its way through the pipeline.
type call struct {
	handler.Request
	p      *Pipeline
	sent   op.Call
	result op.Result

	event audit.Request
	// storeless is set for a run that never opens the store, and keep for a
	// request that is to be stored as it ends.
	storeless, keep bool
	// slots is where the call holds one. If there was none for it, shed is set.
	// The slot stays its first holder's, though a sign-in changes the caller.
	slots  *fair.Slots
	holder string
	shed   bool
}

func (p *Pipeline) begin(sent op.Call) *call {
	c := &call{p: p, sent: sent}
	c.Request = handler.Request{
		ID: ids.New("req"), Origin: sent.Origin, Now: db.Now(), Body: sent.Body, Progress: sent.Progress,
		Jobs: p.Queue, BaseURL: p.BaseURL,
	}
	c.useCatalog(p.Catalog)
	c.event = audit.Request{ID: c.ID, Interface: sent.Interface, Name: sent.Name, Began: time.Now()}
	return c
}

// serve makes the checks in their order, and then the call. The constructor of
// each kind of operation has its own last steps: the idempotency key, the checks
// against stored data, and engines.
func (c *call) serve(ctx context.Context) error {
	if err := c.authenticate(ctx); err != nil {
		return err
	}
	if err := c.limitAll(); err != nil {
		return err
	}
	if err := c.receive(ctx); err != nil {
		return err
	}
	err := c.perform(ctx)
	for try := 1; try < catalogTries && c.catalogHasChanged(ctx, err); try++ {
		err = c.perform(ctx)
	}
	return err
}

// perform makes the checks that depend on the catalogue, and then the call.
func (c *call) perform(ctx context.Context) error {
	if c.Operation == nil {
		return c.unknown()
	}
	if err := c.permit(); err != nil {
		return err
	}
	args, err := c.bind()
	if err != nil {
		return err
	}
	if err := c.takeSlot(args); err != nil {
		return err
	}
	switch fn := c.Operation.Handler.(type) {
	case handler.QueryFunc:
		c.result.Answer, err = fn(ctx, &c.Request, args)
		return err
	case handler.StageFunc:
		return c.mutate(ctx, fn, args)
	default:
		return c.run(ctx, args)
	}
}

// authenticate checks the credential, the workspace and the workspace's MCP policy.
func (c *call) authenticate(ctx context.Context) (err error) {
	if c.storeless = c.needsNoStore(); c.storeless {
		c.Caller = auth.System(c.sent.Patterns)
		return nil
	}
	if err := c.open(ctx); err != nil {
		return err
	}
	switch {
	case c.Operation != nil && c.Operation.Access == op.Public:
		c.Caller, c.DB = new(op.Caller), c.p.DB.Read("")
		return nil
	case c.sent.As != nil:
		c.Caller, err = c.p.Auth.Refresh(ctx, c.sent.As, c.sent.Origin)
	case c.sent.Signature != "":
		c.Caller, err = c.p.Auth.Redeem(ctx, c.sent)
	default:
		c.Caller, err = c.p.Auth.Authenticate(ctx, c.sent.Origin)
	}
	if err != nil && (c.Caller == nil || !c.needsNoWorkspace()) {
		return err
	}
	c.DB = c.p.DB.Read(c.Caller.Workspace.ID)
	op.NoteCaller(ctx, c.Caller)
	if err := auth.Live(c.Caller); err != nil && !c.needsNoWorkspace() {
		return err
	}
	if c.sent.Interface == op.MCP {
		if err := auth.CheckMCPPolicy(c.Caller); err != nil {
			return err
		}
	}
	catalog, err := c.p.Catalogs.For(ctx, &c.Caller.Workspace)
	if err == nil {
		c.useCatalog(catalog)
	}
	return err
}

// needsNoWorkspace reports whether the call must work although the caller's
// workspace is closed: people can still sign out, and operators can reopen it.
func (c *call) needsNoWorkspace() bool {
	switch who, o := c.Caller, c.Operation; {
	case o == nil:
		return false
	case who.Method == op.BySession:
		return o.Access == op.Personal || o.Access == op.Operators && who.IsOperator()
	default:
		return who.Method == op.ByHost && o.Access >= op.Admins
	}
}

func (c *call) open(ctx context.Context) error {
	err := c.p.DB.Open(ctx)
	if err != nil && c.sent.Host { // who named the store, and has no log to look in
		return fault.Newf(fault.InternalError, "Bureau cannot %v.", err).WithCause(err).
			WithRemediation("Check --data-dir and --database, and run the command again.")
	}
	return err
}

func (c *call) permit() error {
	if c.Caller.Method == op.BySession && c.sent.Signature == "" && c.sent.As == nil && c.Operation.Kind != op.KindQuery {
		if err := auth.CheckCSRF(c.sent.Origin); err != nil {
			return err
		}
	}
	if err := c.Caller.Permit(c.Operation); err != nil {
		return err
	}
	return c.sent.Permit(c.Operation)
}

// bind parses and validates the arguments, and sets the options aside.
func (c *call) bind() (args schema.Args, err error) {
	if c.sent.Refusal != nil {
		return nil, c.sent.Refusal
	}
	if args, c.Options, err = c.Operation.Bind(c.sent.Args, c.sent.Text, c.mode()); err != nil {
		return nil, err
	}
	return args, c.readKeyHeader()
}

func (c *call) mode() schema.Mode {
	if on := c.sent.Interface; on == op.MCP || on == op.Automation || on == op.Web {
		return schema.Lenient
	}
	return schema.Strict
}

// finish is the one place where a call's outcome is settled and recorded.
func (c *call) finish(ctx context.Context, err error) op.Result {
	c.result.RequestID = c.ID
	if c.result.Err = fault.From(err); err == nil {
		c.result.Status, c.result.Cookie = cmp.Or(c.result.Status, http.StatusOK), c.Cookie
		c.result.Warnings = c.Warnings
	} else {
		c.result.Status = c.result.Err.Stamp(c.ID, c.BaseURL).Code.Info().HTTPStatus
		if cause := c.result.Err.Unwrap(); cause != nil {
			c.event.Cause = cause.Error()
		}
	}
	outcome := c.outcome()
	c.p.Observe(outcome)
	switch {
	case c.storeless:
		c.p.Audit.Print(ctx, outcome)
	case c.shed: // storing it would add to the overload, and wait behind it
		c.p.Audit.Note(ctx, outcome)
	default:
		c.p.Audit.Finish(ctx, outcome, c.keep)
	}
	return c.result
}

// outcome returns the request's event as it now stands.
func (c *call) outcome() *audit.Request {
	e := &c.event
	e.Status, e.Err, e.Duration = c.result.Status, c.result.Err, time.Since(e.Began)
	if c.Operation != nil {
		e.Operation = c.Operation.ID
	}
	if who := c.Caller; who != nil {
		e.Workspace, e.Account, e.Credential = who.Workspace.ID, who.AccountID, who.CredentialID
	}
	return e
}
