// Package authorize serves OAuth 2.1 in the forms that its RFCs fix: the two
// metadata documents, and four endpoints under /oauth. Each endpoint is an
// operation, whose input and errors it only translates.
package authorize

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/web"
)

// Config is what the endpoints serve.
type Config struct {
	Invoker op.Invoker
	Catalog *op.Catalog
	Site    web.Site
	// ShowFailure answers a person's browser with a page.
	ShowFailure func(http.ResponseWriter, *http.Request, *fault.Error)
}

type handler struct{ Config }

// Mount adds the routes to a router.
func Mount(mux *http.ServeMux, config Config) {
	h := handler{config}
	open := func(method, path string, serve http.HandlerFunc) {
		mux.HandleFunc(method+" "+path, anyOrigin(serve))
		mux.HandleFunc("OPTIONS "+path, anyOrigin(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) }))
	}
	open("GET", web.ResourceMetadataPath, document(h.Site, describeResource))
	open("GET", "/.well-known/oauth-protected-resource", document(h.Site, describeResource))
	open("GET", "/.well-known/oauth-authorization-server", document(h.Site, describeServer))
	open("POST", "/oauth/register", h.register)
	open("POST", "/oauth/token", h.token)
	open("POST", "/oauth/revoke", h.revoke)
	mux.HandleFunc("GET /oauth/authorize", h.authorize)
}

// anyOrigin lets a client that runs in a browser call a route that reads no cookie.
func anyOrigin(serve http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		w.Header().Set("Access-Control-Allow-Headers", "Authorization, *")
		r.Body = http.MaxBytesReader(w, r.Body, web.SmallBody)
		serve(w, r)
	}
}

// invoke calls an operation with the parameters that it knows. OAuth requires that
// unknown and empty ones be ignored.
func (h handler) invoke(w http.ResponseWriter, r *http.Request, id string, args schema.Args, text url.Values, unreadable error) op.Result {
	input := h.Catalog.ByID(id).Input
	maps.DeleteFunc(args, func(name string, _ json.RawMessage) bool { return input.Lookup(name) == nil })
	maps.DeleteFunc(text, func(name string, values []string) bool {
		return input.Lookup(name) == nil || slices.Equal(values, []string{""})
	})
	call := op.Call{
		Origin:    op.Origin{Interface: op.OAuth, Address: web.Origin(r, op.OAuth).Address, Site: h.Site.As(r).URL.String()},
		Operation: id, Name: r.Method + " " + r.URL.Path, Args: args.JSON(), Text: text,
	}
	if unreadable != nil {
		call.Refusal = fault.Newf(fault.BadRequest, "The request cannot be read.").
			WithRemediation("Send JSON to register and a URL-encoded form otherwise, of at most %d bytes.", web.SmallBody).WithCause(unreadable)
	}
	result := h.Invoker.Invoke(r.Context(), call)
	web.Describe(w, result)
	return result
}

func (h handler) register(w http.ResponseWriter, r *http.Request) {
	var args schema.Args
	err := json.NewDecoder(r.Body).Decode(&args)
	answer(w, h.invoke(w, r, "oauth.register", args, nil, err), "invalid_client_metadata")
}

// authorize never sends an error on to the client's redirect_uri. Anyone can
// register one, so that would lend this server's name to links that lead anywhere.
func (h handler) authorize(w http.ResponseWriter, r *http.Request) {
	query, err := url.ParseQuery(r.URL.RawQuery)
	result := h.invoke(w, r, "oauth.authorize", nil, query, err)
	var next struct {
		URL string `json:"redirect"`
	}
	if result.Err != nil && strings.Contains(r.Header.Get("Accept"), "text/html") {
		h.ShowFailure(w, r, forPerson(result.Err))
		return
	}
	if result.Err != nil || json.Unmarshal(result.Data, &next) != nil {
		answer(w, result, invalidRequest)
		return
	}
	w.Header().Set("Cache-Control", "no-store")
	http.Redirect(w, r, next.URL, http.StatusFound)
}

func (h handler) token(w http.ResponseWriter, r *http.Request) {
	form, err := clientForm(w, r)
	answer(w, h.invoke(w, r, "oauth.token", nil, form, err), invalidRequest)
}

func (h handler) revoke(w http.ResponseWriter, r *http.Request) {
	form, err := clientForm(w, r)
	form["revoked_token"] = []string{form.Get("token")} // no operation's field may be named token
	result := h.invoke(w, r, "oauth.revoke", nil, form, err)
	if result.Err != nil && result.Err.Code == fault.Forbidden { // RFC 7009 answers an invalid token as it does a revoked one
		result = op.Result{Status: http.StatusOK, Answer: op.Answer{Data: []byte("{}")}}
	}
	answer(w, result, invalidRequest)
}

// clientForm returns a request's form, with any credentials from its header.
func clientForm(w http.ResponseWriter, r *http.Request) (url.Values, error) {
	err := r.ParseForm()
	if id, secret, ok := r.BasicAuth(); ok { // neither has a character that a client would escape
		r.PostForm.Set("client_id", id)
		r.PostForm.Set("client_secret", secret)
		w.Header().Set("WWW-Authenticate", `Basic realm="oauth"`)
	}
	return r.PostForm, err
}
