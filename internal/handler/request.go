package handler

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/expression"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A Request is one call as an operation's function sees it, after the pipeline
// has authorised the caller and validated the input.
type Request struct {
	ID        string
	Operation *op.Operation
	Origin    op.Origin
	Caller    *op.Caller
	Options   op.Options
	// Now is the one reading of the clock that the request's changes share.
	Now time.Time
	// DB reads the caller's workspace.
	DB db.Handle
	// Body is the raw input of an operation whose [op.Spec] asks for it.
	Body io.Reader
	// Progress, if not nil, is told of a job that the request waits for.
	Progress func(op.JobState)

	// Catalog is the workspace's own.
	Catalog *op.Catalog
	// Jobs queues the runs that [Tx.Call] is asked for.
	Jobs JobStarter
	// BaseURL is the server's public address, without a final slash.
	BaseURL string

	// Judged keeps the request's transactions from the audit log's gate: their
	// changes are judged in another way, or are Bureau's own bookkeeping.
	Judged bool

	// The pipeline reads these after the function has run.
	Permits  []string   // see Permit
	Warnings []string   // see Warnf
	Identity []string   // see Identify
	Aborts   []func()   // see OnAbort
	Cookie   *op.Cookie // set by a write that begins or ends a session
}

// May reports whether the caller may call another operation. It is for leaving
// out what the caller must not see.
func (r *Request) May(id string) bool {
	o := r.Catalog.ByID(id)
	return o != nil && r.Caller.Permit(o) == nil
}

// Permit says why the caller may not call another operation, or returns nil.
// It is for work done on that operation's behalf, and a replay of the request
// is checked against the same operation.
func (r *Request) Permit(id string) error {
	if slices.Contains(r.Permits, id) {
		return nil
	}
	o := r.Catalog.ByID(id)
	if o == nil {
		return fault.NoSuch("operation", id) // its kind has been removed
	}
	if err := r.Caller.Permit(o); err != nil {
		return err
	}
	r.Permits = append(r.Permits, id)
	return nil
}

// Warnf adds a sentence to the answer's warnings, unless it is there already. Its
// replay repeats them, and a purge erases them with the answer.
func (r *Request) Warnf(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); len(r.Warnings) < maxWarnings && !slices.Contains(r.Warnings, warning) {
		r.Warnings = append(r.Warnings, warning)
	}
}

const maxWarnings = 100

// Identify adds to what an idempotency key stands for, where the arguments are
// not the whole input. An upload adds the hash of its bytes.
func (r *Request) Identify(digest string) { r.Identity = append(r.Identity, digest) }

// OnAbort runs fn if the request's change is certain not to be made: it was
// refused, a replay or a dry run. It is not run when a commit's fate is unknown.
func (r *Request) OnAbort(fn func()) { r.Aborts = append(r.Aborts, fn) }

// A Tx is a request within its transaction.
type Tx struct {
	*Request
	// DB reads and writes the caller's workspace. It hides the Request's own,
	// which would not see this transaction's changes.
	DB *db.Tx
	// Changes is what the transaction has recorded so far.
	Changes []Change
	// Deferred counts the changes that the request will make in further
	// transactions if this one commits, by their type.
	Deferred map[string]int
	// Continues means that the request has stored changes before this transaction.
	Continues bool
	// Model is the workspace's kinds and fields, once the transaction has locked
	// them. It has the changes that the transaction itself has made to them.
	Model op.Model
}

// A Change is one thing that a write did. It becomes an audit event.
type Change struct {
	// Type is "subject.past_tense", such as contact.created.
	Type string
	// SubjectID is the id of what was changed.
	SubjectID string
	// Guard is the operation that reads the subject, such as contacts.get. Only
	// those who may call it are shown Before and After.
	Guard string
	// Before and After are the subject as JSON, or nil where it did not exist.
	// They must hold no secret.
	Before, After json.RawMessage
	// Via is the operation that made the change, if [Tx.Call] called that.
	Via string
	// Owner is the account whose thing the subject is, if that is not the caller.
	Owner string
}

// StateOf returns a subject as a [Change] holds it. Nil stays nil.
func StateOf[T any](subject *T) json.RawMessage {
	if subject == nil {
		return nil
	}
	return schema.Marshal(subject)
}

// Record notes a change, to be stored with the transaction.
func (tx *Tx) Record(change Change) { tx.Changes = append(tx.Changes, change) }

// Work is what the function of a [Job] works through. It holds no transaction
// between commits. The paths of the input's [op.File]s are ready to read.
type Work interface {
	// Request is the request that started the job, its caller authorised afresh.
	Request() *Request
	// Resume decodes the last committed checkpoint into the value pointed at,
	// and leaves that alone if there is none.
	Resume(checkpoint any) error
	// Commit runs fn in a short transaction that also stores the checkpoint
	// that fn returns. In a dry run the transaction is rolled back. It fails
	// if the job was cancelled or has passed to another worker.
	Commit(ctx context.Context, fn func(*Tx) (checkpoint any, err error)) error
	// Preview tells of a change that a dry run does not make in a Commit. Approvals
	// and budgets judge a job by its dry run, which must show every change.
	Preview(Change)
	// Deliver makes stored files the result's. Call it once, with all of them.
	Deliver([]op.FileInfo)
	// Progress reports how much is done, from 0 to 1.
	Progress(fraction float64)
}

// Env returns the surroundings of an expression that the request's caller wrote.
func (r *Request) Env(scope expression.Scope) expression.Env {
	return expression.Env{Scope: scope, Now: r.Now, Zone: r.Caller.Workspace.Zone(), Me: r.Caller.AccountID}
}
