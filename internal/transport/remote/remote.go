// Package remote is [op.Invoker] over HTTP, so that the command line and the
// stdio MCP server work on a server with the code that works on a store.
package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/bureauhq/bureau/client"
	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/repair"
	"github.com/bureauhq/bureau/internal/transport/localfile"
)

// retryFor is short, because someone is waiting to hear that the server is down.
const retryFor = 5 * time.Second

// An Invoker makes its calls on a server. It enforces [op.Call.ReadOnly] for
// itself, since the server is not told of it.
type Invoker struct {
	server  string
	catalog *op.Catalog
}

// New returns an Invoker for the server at a base URL. The catalogue is this
// program's own; the server tells of the kinds that a workspace has added to it.
func New(server string, catalog *op.Catalog) *Invoker { return &Invoker{server, catalog} }

func (v *Invoker) client(from op.Origin) *client.Client {
	return &client.Client{
		Server: v.server, Token: from.Token, Workspace: from.Workspace, Interface: string(from.Interface), RetryFor: retryFor,
	}
}

// Authenticate implements [op.Invoker].
func (v *Invoker) Authenticate(ctx context.Context, from op.Origin) *fault.Error {
	_, failure := usable(ctx, v.client(from))
	return failure
}

// List implements [op.Invoker].
func (v *Invoker) List(ctx context.Context, from op.Origin) ([]*op.Operation, *fault.Error) {
	served, failure := usable(ctx, v.client(from))
	if failure != nil {
		return nil, failure
	}
	catalog, failure := v.CatalogOf(ctx, from)
	if failure != nil {
		return nil, failure
	}
	return slices.DeleteFunc(slices.Clone(catalog.All()), func(o *op.Operation) bool {
		return !slices.Contains(served, o.ID) || from.Patterns.Permit(o) != nil
	}), nil
}

// CatalogOf implements [op.Invoker].
func (v *Invoker) CatalogOf(ctx context.Context, from op.Origin) (*op.Catalog, *fault.Error) {
	var declarations []op.Declaration
	err := v.client(from).Call(ctx, op.CatalogName, nil, &declarations)
	if err != nil && !errors.Is(err, fault.ToolNotFound) { // which is an older server's answer
		return nil, fault.From(err)
	}
	own := make([]*op.Operation, len(declarations))
	for i, d := range declarations {
		own[i] = d.Operation()
	}
	return v.catalog.Overlay(v.catalog.Model(), op.Groups(own)...), nil
}

// Document returns the workspace's OpenAPI document. Only the server can write it, since
// [Invoker.CatalogOf] does not tell what an operation answers with.
func (v *Invoker) Document(ctx context.Context, from op.Origin) (document json.RawMessage, err error) {
	err = v.client(from).Call(ctx, op.DocumentName, nil, &document)
	return document, err
}

// usable returns the ids of the operations that the client's token may use.
func usable(ctx context.Context, c *client.Client) ([]string, *fault.Error) {
	var served []string
	err := c.Call(ctx, op.ListName, nil, &served)
	return served, fault.From(err)
}

// Invoke implements [op.Invoker]. A fault found on this side has a request ID
// that the server has never seen.
func (v *Invoker) Invoke(ctx context.Context, call op.Call) (result op.Result) {
	defer func() {
		if value := recover(); value != nil {
			result = op.Result{Err: fault.Recovered(value)}
		}
		if e := result.Err; e != nil {
			result.RequestID = cmp.Or(result.RequestID, e.RequestID, ids.New("req"))
			if e.RequestID = result.RequestID; e.DocsURL == "" {
				result.Err = e.Stamp(result.RequestID, v.server)
			}
		}
	}()
	o, refusal := v.resolve(ctx, &call)
	if refusal != nil {
		// As in the pipeline, a caller with no valid credential is told nothing else.
		return op.Result{Err: cmp.Or(v.Authenticate(ctx, call.Origin), fault.From(refusal))}
	}
	if call.Local != nil && o.Runs() {
		return runOnLocalFiles(ctx, v.client(call.Origin), o, call)
	}
	return invoke(ctx, v.client(call.Origin), request(o, call))
}

// resolve finds a call's operation, or says why the call must not be sent.
func (v *Invoker) resolve(ctx context.Context, call *op.Call) (*op.Operation, error) {
	catalog := v.catalog
	if catalog.ByID(call.Operation) == nil && catalog.ByName(call.Name) == nil && (call.Operation != "" || call.Refusal == nil) {
		var failure *fault.Error
		if catalog, failure = v.CatalogOf(ctx, call.Origin); failure != nil {
			return nil, failure
		}
	}
	o := catalog.ByID(call.Operation)
	switch {
	case call.Operation == "" && call.Refusal != nil:
		return nil, call.Refusal
	case call.Operation == "":
		if o = catalog.ByName(call.Name); o == nil || !o.Offered(call.Interface) {
			listed, _ := v.List(ctx, call.Origin) // suggestions are a courtesy
			return nil, repair.Mend(ctx, repair.Failure{Err: repair.Unknown(*call, listed), Call: *call, Operations: listed, Now: time.Now()})
		}
	case o == nil:
		return nil, fault.NoSuch("operation", call.Operation)
	}
	if err := cmp.Or(call.Patterns.Permit(o), call.Permit(o)); err != nil {
		return nil, err
	}
	// Valid arguments travel in the body, where their size is no trouble and no
	// proxy logs them. Invalid ones are sent as they are, so that the error is
	// the server's own and can be traced.
	invalid := localfile.Rewrite(o, call, func(_, ref string) (string, error) { return ref, nil })
	if invalid != nil && (call.Refusal == nil || call.Refusal.Error() == invalid.Error()) {
		call.Refusal, call.Local = nil, nil
	}
	return o, call.Refusal
}

func request(o *op.Operation, call op.Call) client.Request {
	r := client.Request{Operation: o.ID, Args: call.Args, Text: call.Text, IdempotencyKey: call.IdempotencyKey}
	r.Allow, r.Deny = call.Patterns.Allow, call.Patterns.Deny
	if o.Body {
		r.Body = call.Body
	}
	return r
}

func invoke(ctx context.Context, c *client.Client, r client.Request) op.Result {
	response, err := c.Do(ctx, r)
	result := op.Result{Err: fault.From(err)}
	if response == nil {
		if result.Err.JobID != "" && !r.Await {
			_ = c.Call(ctx, "jobs.get", map[string]string{"id": result.Err.JobID}, &result.Data) // the error stands without it
		}
		return result
	}
	result.RequestID, result.Status = response.RequestID, response.Status
	result.Replayed, result.DryRun, result.Warnings = response.Replayed, response.DryRun, response.Warnings
	result.Answer = op.Answer{Data: response.Data, NextCursor: response.NextCursor, Total: response.Total}
	if s := response.Stream; s != nil {
		result.Stream = &op.Stream{Name: s.Name, MIME: s.MIME, Size: s.Size, SHA256: s.SHA256, Content: s}
	}
	return result
}
