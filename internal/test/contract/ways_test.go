package contract

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/openapi/openapitest"
)

// A way is how a caller reaches Bureau, or a set of such ways.
type way int

const (
	viaREST   way = 1 << iota
	viaMCP        // the Go SDK's client, over HTTP
	viaStdio      // the same client, and bureau mcp
	viaBridge     // the same client, and bureau mcp --server
	onStore       // the command line with --json
	onServer      // the same with --server
	inWords       // the command line without --json
	inConsole     // a person's browser
	viaGo         // the client libraries
	viaTypeScript
	viaPython

	commands = onStore | onServer | inWords
	clients  = viaGo | viaTypeScript | viaPython
	local    = viaStdio | onStore | inWords
	bridged  = viaBridge | onServer
	// direct is the ways that name a file by its id, not by a path.
	direct     = viaREST | viaMCP | inConsole | clients
	everywhere = direct | bridged | local
	// programs is the ways that have a token, and can send any input.
	programs = everywhere &^ inConsole
)

func (w way) String() string {
	return map[way]string{
		viaREST: "rest", viaMCP: "mcp", viaStdio: "stdio", viaBridge: "bridge", onStore: "store", onServer: "server", inWords: "words",
		inConsole: "console", viaGo: "go", viaTypeScript: "typescript", viaPython: "python",
	}[w]
}

func (w way) each(yield func(way) bool) {
	for one := viaREST; one <= w; one <<= 1 {
		if w&one != 0 && !yield(one) {
			return
		}
	}
}

func (w way) speaks() op.Interface {
	switch {
	case w&(viaREST|clients) != 0:
		return op.REST
	case w == inConsole:
		return op.Console
	case w&commands != 0:
		return op.CLI
	}
	return op.MCP
}

// send makes the trial's call, and checks that its error has the way's form.
func (x *trial) send() {
	switch {
	case x.way == viaREST:
		x.sendREST()
	case x.way == inConsole:
		x.sendForm()
	case x.way&clients != 0:
		x.sendByClient()
	case x.way&commands != 0:
		x.sendCommand()
	default:
		x.sendMCP()
	}
}

// beside starts what the trial does meanwhile, and returns the wait for it.
func (x *trial) beside(process *os.Process) (wait func()) {
	var running sync.WaitGroup
	if x.meanwhile != nil {
		running.Go(func() { x.meanwhile(process) })
	}
	return running.Wait
}

func (x *trial) sendREST() {
	request := restRequest(x.T, x.url, x.server.Catalog.ByID(x.operation), x.args)
	if x.token != "" {
		request.Header.Set("Authorization", "Bearer "+x.token)
	}
	if x.alter != nil {
		x.alter(request)
	}
	defer x.beside(nil)()
	reply, body := exchange(x.T, x.server.Catalog, request) //nolint:bodyclose // it is closed
	x.checkHTTP(reply, body)
}

// restRequest returns the request for an operation at its own route.
func restRequest(t *testing.T, server string, o *op.Operation, args string) *http.Request {
	method, path := o.Endpoint()
	query, body, params := url.Values{}, schema.Args{}, schema.Args{}
	for name, value := range gjson.Parse(args).Map() {
		switch field := o.Args.Lookup(name); {
		case slices.Contains(o.PathFields(), name):
			path = strings.Replace(path, "{"+name+"}", url.PathEscape(value.Str), 1)
		case method == http.MethodGet || method == http.MethodDelete || o.Body:
			for _, item := range value.Array() {
				query.Add(name, item.String())
			}
		case o.Kind == op.KindTool && (field == nil || !field.Option):
			params[name] = json.RawMessage(value.Raw)
			body["params"] = params.JSON()
		default:
			body[name] = json.RawMessage(value.Raw)
		}
	}
	request, err := http.NewRequestWithContext(t.Context(), method, server+path+"?"+query.Encode(), nil)
	must(t, err)
	if len(body) > 0 {
		setBody(request, string(body.JSON()))
	}
	return request
}

func setBody(r *http.Request, body string) {
	r.Body, r.ContentLength = io.NopCloser(strings.NewReader(body)), int64(len(body))
	r.Header.Set("Content-Type", "application/json")
}

// exchange sends a request, and reads all of its reply once that has been checked
// against the OpenAPI document.
func exchange(t *testing.T, catalog *op.Catalog, request *http.Request) (*http.Response, []byte) {
	t.Helper()
	reply, err := http.DefaultClient.Do(request)
	must(t, err)
	defer reply.Body.Close()
	openapitest.Check(t, catalog, reply)
	body, err := io.ReadAll(reply.Body)
	must(t, err)
	return reply, body
}

// A bearer gives the SDK's requests their token, and keeps the first refusal that
// comes before JSON-RPC, of which the SDK tells only the status.
type bearer struct {
	token string
	alter func(*http.Request)

	once    sync.Once
	refusal *http.Response
	body    []byte
}

func (b *bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	if r = r.Clone(r.Context()); b.token != "" {
		r.Header.Set("Authorization", "Bearer "+b.token)
	}
	if b.alter != nil {
		b.alter(r)
	}
	reply, err := http.DefaultTransport.RoundTrip(r)
	if err != nil || reply.StatusCode < http.StatusBadRequest {
		return reply, err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if !gjson.GetBytes(body, "jsonrpc").Exists() {
		b.once.Do(func() { b.refusal, b.body = reply, body })
	}
	reply.Body = io.NopCloser(bytes.NewReader(body))
	return reply, err
}

func (b *bearer) transport(server string) sdk.Transport {
	return &sdk.StreamableClientTransport{Endpoint: server + "/mcp", HTTPClient: &http.Client{Transport: b}, DisableStandaloneSSE: true, MaxRetries: -1}
}

func callTool(t *testing.T, transport sdk.Transport, name, args string) (*sdk.CallToolResult, error) {
	session, err := sdk.NewClient(&sdk.Implementation{Name: "contract", Version: "1"}, nil).Connect(t.Context(), transport, nil)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	return session.CallTool(t.Context(), &sdk.CallToolParams{Name: name, Arguments: json.RawMessage(args)})
}

// beforeJSONRPC lists the codes that /mcp gives as REST would.
var beforeJSONRPC = []string{"unauthorized", "workspace_not_found", "mcp_auth_method_not_allowed", "forbidden", "too_large", "method_not_allowed"}

func (x *trial) sendMCP() {
	var stderr strings.Builder
	over, cmd := &bearer{token: x.token, alter: x.alter}, x.command("mcp")
	transport := over.transport(x.url)
	if cmd.Stderr = &stderr; x.way != viaMCP {
		transport = &sdk.CommandTransport{Command: cmd}
	}
	defer x.beside(nil)()
	name := cmp.Or(x.name, strings.ReplaceAll(x.operation, ".", "_"))
	result, err := callTool(x.T, transport, name, x.args)
	protocol, _ := errors.AsType[*jsonrpc.Error](err)
	switch {
	case over.refusal != nil && slices.Contains(beforeJSONRPC, x.code):
		x.checkHTTP(over.refusal, over.body)
	case x.code == "tool_not_found" && x.server.Catalog.ByName(name) == nil && !strings.HasPrefix(name, "call_"):
		if protocol == nil || protocol.Code != -32602 {
			x.Fatalf("got %v, want the protocol's error -32602", err)
		}
		x.checkFlat(gjson.ParseBytes(protocol.Data), "")
	case err != nil && stderr.Len() > 0: // bureau mcp does not start with a credential that is no use
		x.checkLine("", stderr.String(), cmd.ProcessState.ExitCode())
	case err != nil || !result.IsError:
		x.Fatalf("got %s and %v, want an error in the result", schema.Marshal(result), err)
	default:
		e, text := gjson.GetBytes(schema.Marshal(result.StructuredContent), "error"), result.Content[0].(*sdk.TextContent).Text
		x.checkFlat(e, x.jobField())
		x.matches("the text", text, `^Error \(`+x.code+`\): `)
		needed := []gjson.Result{e.Get("message"), e.Get("remediation"), e.Get("request_id")}
		for _, path := range []string{"field_errors.#.field", "field_errors.#.suggestion", "param", "id", "existing_id", "suggestions", "hint", "current_version"} {
			needed = append(needed, e.Get(path).Array()...)
		}
		for _, value := range needed {
			if !strings.Contains(text, value.String()) {
				x.Errorf("the text lacks %q: %s", value, text)
			}
		}
	}
}

// command returns a run of the program as the trial's caller.
func (x *trial) command(args ...string) *exec.Cmd {
	cmd := program(x.T, append(args, x.flags...)...)
	cmd.Dir, cmd.Env = x.folder, append(cmd.Env, "BUREAU_TOKEN="+x.token, "TMPDIR="+x.folder) // where litter would show
	if x.way&bridged != 0 {
		cmd.Env = append(cmd.Env, "BUREAU_SERVER="+x.url)
	} else {
		cmd.Env = append(cmd.Env, "BUREAU_DATA_DIR="+x.server.Config.DataDir, "BUREAU_DATABASE="+x.server.Config.Database)
	}
	return cmd
}

func (x *trial) sendCommand() {
	args := strings.Split(strings.ReplaceAll(x.operation, "_", "-"), ".")
	for name, value := range gjson.Parse(x.args).ForEach {
		for _, item := range value.Array() {
			if o := x.server.Catalog.ByID(x.operation); name.Str != "input" && !slices.Contains(o.PathFields(), name.Str) {
				args = append(args, "--"+strings.ReplaceAll(name.Str, "_", "-"))
			}
			args = append(args, item.String())
		}
	}
	if x.way != inWords {
		args = append(args, "--json")
	}
	var stdout, stderr strings.Builder
	cmd := x.command(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	must(x.T, cmd.Start())
	defer x.beside(cmd.Process)()
	_ = cmd.Wait() // its exit code is checked
	if x.way == inWords {
		x.checkLine(stdout.String(), stderr.String(), cmd.ProcessState.ExitCode())
		return
	}
	out := gjson.Parse(stdout.String())
	x.checkFlat(out.Get("error"), x.jobField())
	x.checkMembers(out, "ok error")
	x.equal("ok", out.Get("ok").Raw, "false")
	x.equal("being JSON alone", gjson.Valid(stdout.String()), true)
	x.equal("standard error", stderr.String(), "")
	x.equal("the exit code", cmd.ProcessState.ExitCode(), x.promise().exit)
}
