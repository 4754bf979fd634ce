// Package mcp serves the catalogue to AI agents over the Model Context
// Protocol: as stateless Streamable HTTP ([Handler]) and over standard input
// and output ([Stdio]).
//
// The official SDK speaks the protocol. This package decides which tools a
// caller is shown, turns a tool call into an [op.Call], and sees to it that
// every failure reaches the client in the form that the error contract gives.
package mcp

import (
	"context"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
)

// Config is what both ways of serving need.
type Config struct {
	Invoker op.Invoker
	Catalog *op.Catalog
	// Version is Bureau's own, for clients to show.
	Version string
}

const instructions = `Bureau keeps business records and files, and has tools that process files.
- Ids have a prefix that says what they name (con_…, file_…, job_…). Take them from results; never make one up.
- If the tool that you need is not listed, search with operations_list, read its arguments with operations_get, and run it with call_read or call_write.
- A workspace may have kinds of record of its own, such as projects. kinds_list names them, and each has NAME_create, NAME_list, NAME_get and NAME_update.
- Give each write a new, unique idempotency_key. If a call times out or its error is retryable, send it again with the same key: the change is made only once. Do not repeat a call that failed in any other way; its error says what to mend.
- An update changes only the fields that you give. To empty a field, name it in "clear".
- A list that has a next_cursor goes on: pass it back as cursor.
- Long work returns a job that is still queued or running. Wait for it with jobs_get and wait_seconds, or stop it with jobs_cancel.
`

// A server answers MCP requests, however they arrived.
type server struct {
	Config
	info *sdk.Implementation
	sdk  *sdk.Server
	// local is nil unless the client shares this machine's files.
	local *localFiles
	// tools describes each operation, by id.
	tools func() map[string]tool
}

func newServer(config Config, local *localFiles) *server {
	s := &server{Config: config, local: local, info: &sdk.Implementation{Name: "bureau", Title: "Bureau", Version: config.Version}}
	s.tools = sync.OnceValue(s.describeAll)
	aboutFiles := remoteInstructions
	if local != nil {
		aboutFiles = local.instructions()
	}
	s.sdk = sdk.NewServer(s.info, &sdk.ServerOptions{
		Instructions: instructions + aboutFiles,
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}, Resources: &sdk.ResourceCapabilities{}},
	})
	s.sdk.AddReceivingMiddleware(s.intercept)
	return s
}

// A peer is the client that a request came from.
type peer struct {
	origin op.Origin
	// toolsets are those that it asked to see in full, already checked.
	toolsets []string
	// key, if not nil, is the idempotency key in the request's header.
	key *string
	// called, if not nil, is told the result of the call that a request made.
	called func(op.Result)
	// connected, if not nil, ends when the client hangs up. The SDK passes that
	// on only for the newest protocol.
	connected context.Context
}

// peerKey finds the peer in the context that the SDK hands back.
type peerKey struct{}

func (p *peer) in(ctx context.Context) context.Context { return context.WithValue(ctx, peerKey{}, p) }

// intercept answers the methods whose answer depends on the caller. The SDK's
// own tables of tools and resources are the same for everyone, so stay empty.
func (s *server) intercept(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (result sdk.Result, err error) {
		p := ctx.Value(peerKey{}).(*peer)
		if p.connected != nil {
			var cancel context.CancelFunc
			ctx, cancel = context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(p.connected, cancel)()
		}
		defer func() {
			if value := recover(); value != nil { // the SDK would let the process die
				result, err = nil, protocolError(s.refuse(ctx, p, method, fault.Recovered(value)))
			}
		}()
		switch request := request.(type) {
		case *sdk.ListToolsRequest:
			return s.listTools(ctx, p)
		case *sdk.CallToolRequest:
			r, failure := s.callTool(ctx, p, request.Params.Name, request.Params.Arguments, notifier(ctx, request))
			if failure != nil {
				return nil, failure
			}
			return r.result(), nil
		case *sdk.ListResourceTemplatesRequest:
			return listTemplates(), nil
		case *sdk.ReadResourceRequest:
			return s.readResource(ctx, p, request.Params.URI)
		default:
			return next(ctx, method, request)
		}
	}
}

// invoke makes the call that a request stands for.
func (s *server) invoke(ctx context.Context, p *peer, call op.Call) op.Result {
	call.Origin = p.origin
	result := s.Invoker.Invoke(ctx, call)
	if p.called != nil {
		p.called(result)
	}
	return result
}

// refuse has the pipeline log a fault that was found here, and give it a
// request ID. An earlier check may fail first, and its error is then returned.
func (s *server) refuse(ctx context.Context, p *peer, name string, cause error) *fault.Error {
	return s.invoke(ctx, p, op.Call{Name: name, Refusal: cause}).Err
}

// private keeps an answer out of caches that several callers share.
var private = sdk.Cacheable{CacheScope: "private"}
