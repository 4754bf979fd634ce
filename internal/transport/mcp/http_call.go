package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/transport/web"
)

const versionHeader = "Mcp-Protocol-Version"

// An httpCall is one HTTP request from a caller that has been allowed.
type httpCall struct {
	*handler
	w    http.ResponseWriter
	r    *http.Request
	peer *peer
}

// serve answers the message or the batch that was posted.
func (x *httpCall) serve(body []byte) {
	messages, f := splitBatch(body, x.r.Header.Get(versionHeader))
	if messages != nil && x.peer.key != nil {
		f = flawed(jsonrpc.CodeInvalidRequest, "A batch cannot have an Idempotency-Key header: give each call its own idempotency_key.")
	}
	switch {
	case f != nil:
		x.answerError(nil, x.server.reject(x.r.Context(), x.peer, nil, f))
	case messages != nil:
		x.serveBatch(messages)
	default:
		x.serveOne(body)
	}
}

func (x *httpCall) serveOne(body []byte) {
	request, f := decode(body)
	if request != nil {
		f = screen(request)
	}
	if f != nil {
		x.answerError(request, x.server.reject(x.r.Context(), x.peer, request, f))
		return
	}
	if request == nil || !request.IsCall() {
		x.w.WriteHeader(http.StatusAccepted) // without a session, there is nothing for it to act on
		return
	}
	if call, plain := asPlainCall(x.r.Header, request); plain && x.direct {
		x.callDirectly(request, call)
		return
	}
	x.delegate(request, body)
}

// delegate has the SDK answer a request: with an event stream if there may be
// progress to send and the client can read one, and otherwise with plain JSON.
func (x *httpCall) delegate(request *jsonrpc.Request, body []byte) {
	to := x.plain
	if wantsProgress(request) && strings.Contains(strings.Join(x.r.Header.Values("Accept"), ","), "text/event-stream") {
		to, x.peer.called = x.streaming, nil // the headers are gone by the time of the result
	}
	x.peer.connected = x.r.Context()
	// The SDK insists on these headers, which a person with curl does not send.
	r := x.r.Clone(x.peer.in(context.WithoutCancel(x.r.Context())))
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Accept", "application/json, text/event-stream")
	r.Body = io.NopCloser(bytes.NewReader(body))
	w := &textCatcher{ResponseWriter: x.w}
	to.ServeHTTP(w, r)
	if w.status == 0 {
		return
	}
	f := flawed(jsonrpc.CodeInvalidRequest, "The request's headers are refused: %s.", strings.TrimSpace(w.text.String()))
	if w.status >= http.StatusInternalServerError {
		f = &flaw{jsonrpc.CodeInternalError, fault.New(fault.InternalError)}
	}
	x.answer(w.status, errorMessage(request, x.server.reject(x.r.Context(), x.peer, request, f)))
}

func wantsProgress(request *jsonrpc.Request) bool {
	var params sdk.CallToolParamsRaw
	return request.Method == "tools/call" && json.Unmarshal(request.Params, &params) == nil && params.GetProgressToken() != nil
}

// A textCatcher holds back a failure that the SDK writes as plain text.
type textCatcher struct {
	http.ResponseWriter
	status int
	text   strings.Builder
}

func (c *textCatcher) WriteHeader(status int) {
	if status >= http.StatusBadRequest && strings.HasPrefix(c.Header().Get("Content-Type"), "text/plain") {
		c.status = status
		return
	}
	c.ResponseWriter.WriteHeader(status)
}

func (c *textCatcher) Write(data []byte) (int, error) {
	if c.status != 0 {
		return c.text.Write(data)
	}
	return c.ResponseWriter.Write(data)
}

// Unwrap lets the SDK flush events.
func (c *textCatcher) Unwrap() http.ResponseWriter { return c.ResponseWriter }

// note puts what a call's result says of the request into the headers.
func (x *httpCall) note(result op.Result) { web.Describe(x.w, result) }

// answerError sends a JSON-RPC error with the status that the protocol in use
// gives it. Older clients read no body unless that is 200.
func (x *httpCall) answerError(request *jsonrpc.Request, e *jsonrpc.Error) {
	status, strict := http.StatusOK, x.r.Header.Get(versionHeader) >= sessionless
	switch {
	case request == nil || !request.IsCall() || strict && e.Code == jsonrpc.CodeInvalidParams:
		status = http.StatusBadRequest
	case strict && e.Code == jsonrpc.CodeMethodNotFound:
		status = http.StatusNotFound
	}
	x.answer(status, errorMessage(request, e))
}

func (x *httpCall) answer(status int, message []byte) {
	x.w.Header().Set("Content-Type", "application/json")
	x.w.WriteHeader(status)
	_, _ = x.w.Write(message) // a client that has gone needs no answer
}
