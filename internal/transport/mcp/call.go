package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

// The two tools that are not operations. They only unwrap: the operation that
// they name is the one that is checked, keyed and audited.
const (
	callRead  = "call_read"
	callWrite = "call_write"
)

// wrapped is the input of call_read and call_write.
type wrapped struct {
	Name      string      `json:"name" is:"required,max=100" doc:"The operation's name, such as contacts_get."`
	Arguments schema.Args `json:"arguments" doc:"The operation's own arguments, including any idempotency_key."`
}

// maxWaitSeconds is the longest that a call waits for a job. Clients commonly
// give up after a minute, and a model that never got the job's id starts the
// work again.
const maxWaitSeconds = 50

// callTool answers tools/call. Only a tool that does not exist is an error of
// the protocol; any other failure is a reply, which the model gets to read.
func (s *server) callTool(ctx context.Context, p *peer, name string, args json.RawMessage, progress func(op.JobState)) (reply, *jsonrpc.Error) {
	call := op.Call{Name: name, Args: args}
	isWrapper := name == callRead || name == callWrite
	if isWrapper {
		call = unwrap(name, args)
	}
	o := s.find(ctx, p, &call, isWrapper)
	if o == nil || !o.Offered(op.MCP) {
		result := s.invoke(ctx, p, call)
		if !isWrapper && errors.Is(result.Err, fault.ToolNotFound) {
			return reply{}, protocolError(result.Err)
		}
		return failure(result.Err, nil, ""), nil
	}
	call.Operation, call.Progress = o.ID, progress
	call.Args = limitWait(o, call.Args)
	if p.key != nil && o.Args.Lookup("idempotency_key") != nil {
		if call.IdempotencyKey = *p.key; *p.key == "" { // its sender believes that a retry is safe
			call.Refusal = o.Invalid(fault.Field("idempotency_key", "must not be empty"))
		}
	}
	if s.local != nil {
		return s.callLocal(ctx, p, o, call), nil
	}
	return s.render(ctx, p, o, s.invoke(ctx, p, call)), nil
}

// find returns the operation that a call names, or nil. Only a name that the
// program lacks is looked for among the workspace's own, since that opens the store.
func (s *server) find(ctx context.Context, p *peer, call *op.Call, takesID bool) *op.Operation {
	in := func(catalog *op.Catalog) *op.Operation {
		if takesID { // remedies mention operations by id
			call.Name = catalog.Reword(call.Name, op.MCP)
		}
		return catalog.ByName(call.Name)
	}
	if o := in(s.Catalog); o != nil || call.Refusal != nil {
		return o
	}
	catalog, failure := s.Invoker.CatalogOf(ctx, p.origin)
	if failure != nil {
		return nil // the call will meet the same failure
	}
	return in(catalog)
}

// unwrap returns the call that call_read or call_write was asked to make.
func unwrap(wrapper string, args json.RawMessage) op.Call {
	// The inner arguments are set aside: they are the operation's to judge.
	var inner json.RawMessage
	if given, ok := schema.Members(args); ok {
		inner = given["arguments"]
		delete(given, "arguments")
		args = given.JSON()
	}
	bound, problems, err := schema.For[wrapped]().Bind(args, nil, schema.Lenient)
	if len(problems) > 0 {
		err = fault.InvalidFields(problems...).
			WithRemediation(`Send {"name": …, "arguments": {…}}, with all of the operation's own fields inside arguments.`)
	}
	var in wrapped
	if err == nil {
		err = schema.For[wrapped]().Decode(bound, &in)
	}
	if err != nil {
		return op.Call{Name: wrapper, Refusal: err}
	}
	var quoted string // models often send an object as text
	if json.Unmarshal(inner, &quoted) == nil {
		inner = json.RawMessage(quoted)
	}
	return op.Call{Name: in.Name, Args: inner, ReadOnly: wrapper == callRead}
}

// limitWait lowers a valid wait_seconds to [maxWaitSeconds]. What is invalid it
// leaves for the pipeline to refuse.
func limitWait(o *op.Operation, args json.RawMessage) json.RawMessage {
	field := o.Args.Lookup("wait_seconds")
	if field == nil {
		return args
	}
	given, ok := schema.Members(args)
	if !ok || given[field.Name] == nil {
		return args
	}
	canonical, _ := field.Check(field.Name, given[field.Name], schema.Lenient)
	if seconds, err := strconv.Atoi(string(canonical)); err != nil || seconds <= maxWaitSeconds {
		return args
	}
	given[field.Name] = schema.Marshal(maxWaitSeconds)
	return given.JSON()
}

// notifier returns the function that reports a job's progress to a client, or
// nil if the client did not ask. The protocol wants progress only to rise.
func notifier(ctx context.Context, request *sdk.CallToolRequest) func(op.JobState) {
	token := request.Params.GetProgressToken()
	if token == nil {
		return nil
	}
	var mu sync.Mutex
	last := -1.0
	return func(job op.JobState) {
		mu.Lock()
		defer mu.Unlock()
		if job.Progress <= last {
			return
		}
		last = job.Progress
		// A client that cannot be told has gone, and the call will find that out.
		_ = request.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{
			ProgressToken: token, Progress: job.Progress, Total: 1, Message: job.ID + ": " + string(job.Status),
		})
	}
}
