// Package rest serves the catalogue under /v1. Each route comes from a
// declaration, and everything that goes wrong, an unknown path included, goes
// through the pipeline and comes back as the JSON envelope.
package rest

import (
	"encoding/json"
	"errors"
	"net/http"
	"path"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/transport/web"
)

// Config is what the handler serves.
type Config struct {
	Invoker op.Invoker
	Catalog *op.Catalog
	Site    web.Site
	// MaxUpload lets an upload that declares a larger size be refused unread.
	MaxUpload int64
	// Document serves the OpenAPI document of the program, and DocumentOf returns
	// that of a workspace's catalogue.
	Document   http.Handler
	DocumentOf func(*op.Catalog) json.RawMessage
}

type handler struct {
	Config
	routes *http.ServeMux
}

// Handler returns the handler for every path under /v1.
func Handler(config Config) http.Handler {
	h := &handler{config, http.NewServeMux()}
	for _, o := range h.Catalog.All() {
		if o.Kind == op.KindTool || !o.Offered(op.REST) {
			continue
		}
		route := h.declared(o)
		h.routes.Handle(o.Route, route)
		if _, path := o.Endpoint(); o.Body { // what curl -T and signed URLs use
			h.routes.Handle("PUT "+path, route)
		}
	}
	for _, template := range h.Catalog.Model().Templates() {
		h.routes.Handle(template.Route, h.declared(template))
	}
	h.routes.HandleFunc("POST /v1/tools/{id}/run", h.tool)
	h.routes.HandleFunc("POST /v1/operations/{name}", h.named)
	h.routes.HandleFunc("POST /v1/operations/"+op.ListName, h.describe(h.usable))
	h.routes.HandleFunc("POST /v1/operations/"+op.CatalogName, h.describe(h.own))
	h.routes.HandleFunc("POST /v1/operations/"+op.DocumentName, h.describe(h.ownDocument))
	h.routes.HandleFunc("GET /v1/openapi.json", h.document)
	h.routes.HandleFunc(anyRoute, h.stray)
	return h
}

const anyRoute = "/"

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != path.Clean(r.URL.Path) { // which the router would answer with a page of HTML
		h.refuse(w, r, noRoute(r))
		return
	}
	h.routes.ServeHTTP(w, r)
}

// declared serves an operation at its own route, or a template for any kind.
func (h *handler) declared(o *op.Operation) http.HandlerFunc {
	wildcards := o.PathFields()
	verb, isTemplate := strings.CutPrefix(o.ID, op.AnyKind)
	if isTemplate {
		wildcards = wildcards[1:] // the kind is no argument
	}
	return func(w http.ResponseWriter, r *http.Request) {
		call := h.read(w, r, o)
		if isTemplate {
			call.Operation = r.PathValue("kind") + verb
		}
		for _, name := range wildcards {
			call.Text[name] = append(call.Text[name], r.PathValue(name))
		}
		h.invoke(w, r, call)
	}
}

// tool serves the route that all tools share.
func (h *handler) tool(w http.ResponseWriter, r *http.Request) {
	id := r.PathValue("id")
	o := h.Catalog.ByID(id)
	if o == nil || o.Kind != op.KindTool {
		h.refuse(w, r, fault.NoSuch("tool", id))
		return
	}
	call := h.read(w, r, o)
	if receive := call.Receive; receive != nil {
		call.Receive = func() (json.RawMessage, error) {
			body, err := receive()
			if err != nil {
				return nil, err
			}
			return flatten(o, body)
		}
	}
	h.invoke(w, r, call)
}

// named serves any operation by its MCP name, with flat arguments. It lets a
// client call operations without knowing their routes.
func (h *handler) named(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	call := newCall(r)
	if o := h.Catalog.ByName(name); o != nil && o.Offered(call.Interface) {
		call = h.read(w, r, o)
	} else if catalog, failure := h.Invoker.CatalogOf(r.Context(), call.Origin); failure != nil {
		call.Refusal = loggedError{failure}
	} else if o := catalog.ByName(name); o != nil && o.Offered(call.Interface) {
		call = h.read(w, r, o)
	}
	call.Name = name
	h.invoke(w, r, call)
}

// stray answers a request that no route took.
func (h *handler) stray(w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		if _, pattern := h.routes.Handler(&http.Request{Method: method, URL: r.URL}); pattern != anyRoute {
			allowed = append(allowed, method)
		}
	}
	if allowed == nil {
		h.refuse(w, r, noRoute(r))
		return
	}
	methods := strings.Join(allowed, ", ")
	w.Header().Set("Allow", methods)
	h.refuse(w, r, fault.Newf(fault.MethodNotAllowed, "This route does not take %s.", r.Method).WithRemediation("Use one of these methods: %s.", methods))
}

func noRoute(r *http.Request) error {
	return fault.NoSuch("route", r.URL.Path).WithRemediation("Check the path against /v1/openapi.json, or search GET /v1/operations?query=.")
}

// refuse has the pipeline report a fault that was found here, in its turn.
func (h *handler) refuse(w http.ResponseWriter, r *http.Request, cause error) {
	call := newCall(r)
	call.Refusal = cause
	h.invoke(w, r, call)
}

func (h *handler) invoke(w http.ResponseWriter, r *http.Request, call op.Call) {
	if refused, ok := errors.AsType[loggedError](call.Refusal); ok {
		web.Fail(w, refused.failure)
		return
	}
	result := h.Invoker.Invoke(r.Context(), call)
	web.Describe(w, result)
	h.Site.SetCookie(w, result)
	switch {
	case result.Err != nil:
		web.Fail(w, result.Err)
	case result.Stream == nil:
		web.Succeed(w, result)
	default:
		if err := web.Send(w, r, result.Stream); err != nil {
			call.Refusal = err
			h.invoke(w, r, call)
		}
	}
}

// Serves reports whether a path is the handler's to answer, if only with an
// error. That includes the paths below /mcp, where nothing may fail as text.
func Serves(path string) bool {
	return path == "/v1" || strings.HasPrefix(path, "/v1/") || strings.HasPrefix(path, "/mcp/")
}
