package op

import (
	"context"
	"encoding/json"
	"io"
	"net/url"
	"strconv"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
)

// An Invoker is all that a transport sees of Bureau. The pipeline implements
// it in process and an adapter implements it over HTTP, so a transport is
// local or remote with the same code. It is safe for concurrent use.
type Invoker interface {
	// Authenticate checks only the credential, the workspace and the MCP policy, for a
	// protocol that must refuse a stranger before it reads a message.
	Authenticate(ctx context.Context, from Origin) *fault.Error
	// List returns the operations that the caller may use on its interface.
	List(ctx context.Context, from Origin) ([]*Operation, *fault.Error)
	// CatalogOf returns every operation of the caller's workspace, with those
	// of the kinds that it has defined.
	CatalogOf(ctx context.Context, from Origin) (*Catalog, *fault.Error)
	// Invoke makes one call. It never panics, and its result always has a
	// request ID.
	Invoke(ctx context.Context, call Call) Result
}

// The names under /v1/operations at which a server answers [Invoker.List] with
// ids, and [Invoker.CatalogOf] with the [Declaration] of each operation that only
// the workspace has. They are no operation's names, so no pattern refuses them.
const (
	ListName    = "usable"
	CatalogName = "declared"
	// DocumentName answers with the workspace's OpenAPI document.
	DocumentName = "described"
)

// Interface names a way of calling Bureau.
type Interface string

// The interfaces.
const (
	REST    Interface = "rest"
	MCP     Interface = "mcp"
	CLI     Interface = "cli"
	Console Interface = "console"
	// OAuth is the endpoints whose forms that protocol fixes.
	OAuth Interface = "oauth"
	// Automation is the steps of automations and chains.
	Automation Interface = "automation"
	// Web is the pages and forms that need no credential.
	Web Interface = "web"
)

// An Origin is who is calling, as they claim it, and by what way.
type Origin struct {
	Interface Interface
	// Bridged means that the call came over REST, and only says that it is MCP's.
	Bridged bool
	// Token is the bearer credential, if there is one.
	Token string
	// Session is the secret in a browser's cookie. It counts only where there is
	// no Token, and its writes need the session's CSRF token.
	Session, CSRF string
	// Address is the client's IP address, if it came over a network.
	Address string
	// Site is the server's address as the client wrote it, where that is only another
	// name for this computer. It is set for OAuth, whose clients compare the two.
	Site string
	// Workspace is the slug that the caller named, if any.
	Workspace string
	// Host is set only by a process that was given the store itself. Without a
	// token, it then acts as the system operator.
	Host bool
	// Patterns narrow the caller further: bureau mcp --allow and --deny.
	Patterns Patterns
}

// A Call is one request as a transport received it. A transport does not
// validate: it passes on what it was sent, so that the order of checks and the
// errors are the same everywhere.
type Call struct {
	Origin
	// As, if not nil, is who makes the call, in place of a credential. Only Bureau's
	// own work sets it, and that caller's rights are looked up afresh.
	As *Caller
	// Here has a run's job worked by the call itself, which waits for its end.
	Here bool
	// Operation is the id to call. If it is empty, Name is looked up as an MCP
	// name instead.
	Operation string
	// Name is what the caller asked for in its own terms, for the trace.
	Name string

	// Args is a JSON object, and Text holds further arguments that were sent
	// as text: in a path, a query, flags or a form.
	Args json.RawMessage
	Text url.Values
	// Receive, if not nil, returns the Args that have yet to be read from a
	// network, or else the Refusal. It is called once at most, and only for a
	// caller whose credential is good and who is within its rate.
	Receive func() (json.RawMessage, error)
	// IdempotencyKey is the key that came beside the arguments, in a header.
	IdempotencyKey string
	// Body is the raw input of an operation whose [Spec] asks for it.
	Body io.Reader
	// Signature is the credential of a signed URL, which is good for this
	// operation and this Text alone.
	Signature string

	// Refusal is a fault that the transport found itself. The pipeline reports
	// it in its turn: in place of looking up the operation if Operation is
	// empty, and otherwise in place of parsing.
	Refusal error
	// ReadOnly refuses the call unless the operation is a query.
	ReadOnly bool
	// Local, if not nil, says that file arguments are paths, not ids.
	Local *Local
	// Progress, if not nil, is told of a job while the call waits for it.
	Progress func(JobState)
	// Transfer, if not nil, is told of local files on their way to or from a server.
	Transfer Transfer
}

// Permit says why a call that is ReadOnly may not make an operation, or returns nil.
func (c Call) Permit(o *Operation) error {
	if c.ReadOnly && o.Kind != KindQuery {
		return fault.Newf(fault.PermissionDenied, "%s is not a read.", o.Name()).WithRemediation("Call it with call_write.")
	}
	return nil
}

// A Transfer is told what is being done with a file, such as "uploading", and
// how much of that is done, from 0 to 1.
type Transfer func(doing string, fraction float64)

// Local is set on a call whose files are on the caller's own machine. Such a
// call waits for its job to end however long that takes, and cancels the job
// when its context is cancelled.
type Local struct {
	// Outputs is an empty folder that receives the job's files. Each then has
	// its Path there, and the transport moves it to where it belongs.
	Outputs string
}

// A Result is the outcome of a call.
type Result struct {
	RequestID string
	// Err is nil on success. When a job that the call waited for has failed,
	// Data still holds the job, with any outputs that were made.
	Err *fault.Error
	Answer
	// Status is the HTTP status.
	Status int
	// Replayed means that an earlier call with this key made the change.
	Replayed bool
	// DryRun means that Data is a preview, and nothing was changed.
	DryRun bool
	// Warnings say what a call that succeeded has dropped, guessed or left undone.
	Warnings []string
	// Rate is the workspace's rate limit as the call left it, if one is on.
	Rate RateState
	// Cookie, if not nil, is what a browser must hold from now on.
	Cookie *Cookie
}

// A Cookie carries a session's secret, which is in no answer's data, so that no
// script can read it. The zero Cookie takes a browser's away.
type Cookie struct {
	Secret  string
	Expires time.Time
}

// RateState is what remains of a rate limit's window.
type RateState struct {
	Limit, Remaining, ResetSeconds int
}

// AppendBody appends the JSON object that reports a success on every interface.
func (r Result) AppendBody(out []byte) []byte {
	out = append(append(out, `{"data":`...), r.Data...)
	if r.NextCursor != "" {
		out = append(append(out, `,"next_cursor":`...), schema.Marshal(r.NextCursor)...)
	}
	if r.Total != nil {
		out = strconv.AppendInt(append(out, `,"total":`...), *r.Total, 10)
	}
	if len(r.Warnings) > 0 {
		out = append(append(out, `,"warnings":`...), schema.Marshal(r.Warnings)...)
	}
	if r.Replayed {
		out = append(out, `,"replayed":true`...)
	}
	if r.DryRun {
		out = append(out, `,"dry_run":true`...)
	}
	return append(append(append(out, `,"request_id":`...), schema.Marshal(r.RequestID)...), '}')
}
