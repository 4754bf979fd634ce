package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
)

// The SDK answers a message that it cannot read in plain text, or names Go
// types, or over stdio hangs up. So each message is screened here first, and
// the SDK sees only those that are well formed.

// A flaw is why a message is not served: the JSON-RPC code, and the same in
// Bureau's terms.
type flaw struct {
	code  int64
	cause *fault.Error
}

func flawed(code int64, format string, args ...any) *flaw {
	return &flaw{code, fault.Newf(fault.BadRequest, format, args...).WithRemediation(
		`Send one JSON-RPC message, such as {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "operations_list", "arguments": {}}}.`)}
}

// decode reads one message. It returns nil for a response, which is ignored:
// this server asks clients nothing.
func decode(data []byte) (*jsonrpc.Request, *flaw) {
	if !utf8.Valid(data) || !json.Valid(data) {
		return nil, flawed(jsonrpc.CodeParseError, "The message is not valid JSON.")
	}
	if schema.IsCrowded(data, "params.arguments") {
		return nil, &flaw{jsonrpc.CodeInvalidRequest, schema.TooManyValues()}
	}
	message, err := jsonrpc.DecodeMessage(data)
	if err != nil {
		return nil, flawed(jsonrpc.CodeInvalidRequest, "The message is not a JSON-RPC 2.0 request.")
	}
	request, _ := message.(*jsonrpc.Request)
	return request, nil
}

// methods maps each method that is served to a check of its parameters.
var methods = map[string]func(json.RawMessage) error{
	"initialize":               required[sdk.InitializeParams],
	"server/discover":          optional[sdk.DiscoverParams],
	"ping":                     optional[sdk.PingParams],
	"tools/list":               optional[sdk.ListToolsParams],
	"tools/call":               required[sdk.CallToolParamsRaw],
	"resources/list":           optional[sdk.ListResourcesParams],
	"resources/templates/list": optional[sdk.ListResourceTemplatesParams],
	"resources/read":           required[sdk.ReadResourceParams],
	"prompts/list":             optional[sdk.ListPromptsParams],
	"logging/setLevel":         required[sdk.SetLoggingLevelParams], //nolint:staticcheck // older clients send it unasked
	"subscriptions/listen":     required[sdk.SubscriptionsListenParams],
}

func optional[T any](params json.RawMessage) error {
	if params == nil {
		return nil
	}
	return json.Unmarshal(params, new(T))
}

func required[T any](params json.RawMessage) error {
	if params == nil || string(params) == "null" {
		return errors.New("no parameters")
	}
	return optional[T](params)
}

// screen says what is wrong with a request's method or parameters, if anything.
func screen(request *jsonrpc.Request) *flaw {
	if !request.IsCall() {
		if strings.HasPrefix(request.Method, "notifications/") {
			return nil
		}
		return flawed(jsonrpc.CodeInvalidRequest, "The request has no id.")
	}
	check, served := methods[request.Method]
	if !served {
		return flawed(jsonrpc.CodeMethodNotFound, "There is no method '%.100s'.", request.Method)
	}
	err := check(request.Params)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		name := wrong.Field[strings.LastIndex(wrong.Field, ".")+1:]
		return flawed(jsonrpc.CodeInvalidParams, "In the params of %s, '%.100s' has the wrong type.", request.Method, name)
	}
	if err != nil {
		return flawed(jsonrpc.CodeInvalidParams, "The params of %s are missing or malformed.", request.Method)
	}
	return nil
}

// reject logs a flawed message and returns the error that answers it. The
// request is nil if the message could not be read as one.
func (s *server) reject(ctx context.Context, p *peer, request *jsonrpc.Request, f *flaw) *jsonrpc.Error {
	name := "message"
	if request != nil && methods[request.Method] != nil {
		name = request.Method
	}
	e := protocolError(s.refuse(ctx, p, name, f.cause))
	e.Code = f.code
	return e
}

// protocolError is the JSON-RPC form of an error, with the flat form as data.
// Its message is complete, since many clients pass on nothing else.
func protocolError(e *fault.Error) *jsonrpc.Error {
	code := int64(jsonrpc.CodeInvalidRequest)
	switch {
	case e.Code == fault.ToolNotFound || e.Code == fault.NotFound:
		code = jsonrpc.CodeInvalidParams
	case e.Code.Info().HTTPStatus >= 500:
		code = jsonrpc.CodeInternalError
	}
	return &jsonrpc.Error{Code: code, Message: strings.Join(explain(e), "\n"), Data: schema.Marshal(e)}
}

// errorMessage encodes the response that carries an error. Its id is null if
// there is no request to take it from, where the SDK would leave it out.
func errorMessage(request *jsonrpc.Request, e *jsonrpc.Error) []byte {
	var id any
	if request != nil {
		id = request.ID.Raw()
	}
	return schema.Marshal(struct {
		Version string         `json:"jsonrpc"`
		ID      any            `json:"id"`
		Error   *jsonrpc.Error `json:"error"`
	}{"2.0", id, e})
}
