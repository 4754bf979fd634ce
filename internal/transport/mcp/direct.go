package mcp

import (
	"encoding/json"
	"net/http"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bureauhq/bureau/internal/schema"
)

// For each stateless request the SDK sets up a session and its goroutines, and
// parses the message several times. That costs more than most operations do, so
// a tool call with nothing unusual about it is answered here. Whatever is in
// doubt goes to the SDK, and tests hold the two to the same answers.

// sessionless is the first protocol in which each request carries what a
// session once held, and each result says who made it.
const sessionless = "2026-07-28"

var versions = sdk.SupportedProtocolVersions()

// A plainCall is a tools/call that needs nothing of the SDK.
type plainCall struct {
	name        string
	args        json.RawMessage
	sessionless bool
}

// asPlainCall reports whether a screened request is a [plainCall].
func asPlainCall(header http.Header, request *jsonrpc.Request) (plainCall, bool) {
	var call plainCall
	var params, meta schema.Args // maps, since the SDK matches names exactly
	if request.Method != "tools/call" || json.Unmarshal(request.Params, &params) != nil || json.Unmarshal(params["name"], &call.name) != nil {
		return call, false
	}
	if given, ok := params["_meta"]; ok && json.Unmarshal(given, &meta) != nil {
		return call, false
	}
	if meta["progressToken"] != nil || params["inputResponses"] != nil || params["requestState"] != nil ||
		len(header.Values(versionHeader)) > 1 || header.Values("Last-Event-Id") != nil {
		return call, false
	}
	version := header.Get(versionHeader)
	if call.args, call.sessionless = params["arguments"], version == sessionless; !call.sessionless {
		return call, meta[sdk.MetaKeyProtocolVersion] == nil && (version == "" || version < sessionless && slices.Contains(versions, version))
	}
	return call, string(meta[sdk.MetaKeyProtocolVersion]) == `"`+sessionless+`"` &&
		isObject[sdk.ClientCapabilities](meta[sdk.MetaKeyClientCapabilities]) &&
		(meta[sdk.MetaKeyClientInfo] == nil || isObject[sdk.Implementation](meta[sdk.MetaKeyClientInfo])) &&
		slices.Equal(header.Values("Mcp-Method"), []string{request.Method}) &&
		slices.Equal(header.Values("Mcp-Name"), []string{call.name})
}

func isObject[T any](data json.RawMessage) bool {
	return len(data) > 0 && data[0] == '{' && json.Unmarshal(data, new(T)) == nil
}

// callDirectly answers a plain call as the SDK would.
func (x *httpCall) callDirectly(request *jsonrpc.Request, call plainCall) {
	r, failure := x.server.callTool(x.r.Context(), x.peer, call.name, call.args, nil)
	if failure != nil {
		x.answerError(request, failure)
		return
	}
	out := make([]byte, 0, 3*len(r.structured)+256)
	out = append(append(out, `{"jsonrpc":"2.0","id":`...), schema.Marshal(request.ID.Raw())...)
	out = append(append(out, `,"result":{"content":[{"type":"text","text":`...), schema.Marshal(r.text)...)
	out = append(out, '}')
	for _, content := range r.more {
		out = append(append(out, ','), schema.Marshal(content)...)
	}
	out = append(append(out, `],"structuredContent":`...), r.structured...)
	if r.isError {
		out = append(out, `,"isError":true`...)
	}
	if call.sessionless {
		out = append(out, `,"resultType":"complete","_meta":{"`+sdk.MetaKeyServerInfo+`":`...)
		out = append(append(out, schema.Marshal(x.server.info)...), '}')
	}
	x.answer(http.StatusOK, append(out, "}}"...))
}
