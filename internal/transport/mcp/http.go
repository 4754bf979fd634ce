package mcp

import (
	"cmp"
	"net/http"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/web"
)

type handler struct {
	server *server
	site   web.Site
	// plain answers with JSON, and streaming with events, which can carry progress.
	plain, streaming http.Handler
	// direct lets a [plainCall] pass the SDK by.
	direct bool
}

// Handler returns the handler for /mcp.
func Handler(config Config, site web.Site) http.Handler {
	s := newServer(config, nil)
	viaSDK := func(plain bool) http.Handler {
		return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s.sdk }, &sdk.StreamableHTTPOptions{
			Stateless: true, JSONResponse: plain,
			DisableLocalhostProtection: true, // it would refuse a proxy on the same host; see web.Site.CheckHost
		})
	}
	return &handler{server: s, site: site, plain: viaSDK(true), streaming: viaSDK(false), direct: true}
}

// ServeHTTP makes the checks that come before JSON-RPC, and whose errors
// therefore have REST's form.
func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := &httpCall{handler: h, w: w, r: r, peer: &peer{origin: web.Origin(r, op.MCP)}}
	x.peer.called = x.note
	if failure := h.server.Invoker.Authenticate(r.Context(), x.peer.origin); failure != nil {
		if failure.Code == fault.Unauthorized {
			h.site.As(r).Challenge(w, x.peer.origin)
		}
		web.Fail(w, failure)
		return
	}
	body, err := x.read()
	if err != nil {
		web.Fail(w, h.server.refuse(r.Context(), x.peer, r.Method+" "+r.URL.Path, err))
		return
	}
	x.serve(body)
}

func (x *httpCall) read() (body []byte, err error) {
	if err := cmp.Or(x.site.CheckOrigin(x.r), x.site.CheckHost(x.r)); err != nil {
		return nil, err
	}
	if x.r.Method != http.MethodPost {
		x.w.Header().Set("Allow", http.MethodPost)
		return nil, fault.Newf(fault.MethodNotAllowed, "This server keeps no sessions, so it takes only POST.").WithRemediation("Send each message in a POST.")
	}
	if x.peer.toolsets, err = x.readQuery(); err != nil {
		return nil, err
	}
	if x.r.Header["Idempotency-Key"] != nil {
		x.peer.key = new(web.IdempotencyKey(x.r))
	}
	return web.ReadBody(x.w, x.r, web.MaxBody)
}

// readQuery returns the toolsets that a query names, which is all that it may hold.
func (x *httpCall) readQuery() ([]string, error) {
	if x.r.URL.RawQuery == "" {
		return nil, nil
	}
	query, err := web.ReadQuery(x.r)
	if err != nil {
		return nil, err
	}
	var problems []fault.FieldError
	for name := range query {
		if name != "toolsets" {
			problems = append(problems, schema.Unknown(name, name, []string{"toolsets"}))
		}
	}
	if problems != nil {
		return nil, fault.InvalidFields(problems...).WithRemediation("Take it out of the URL: the only parameter of /mcp is toolsets.")
	}
	return x.server.readToolsets(x.r.Context(), x.peer.origin, query["toolsets"])
}
