// Package console serves Bureau to people, as pages rendered on the server.
//
// It is a transport like the others: it reaches Bureau only through an
// [op.Invoker], and validates nothing. Its forms come from the operations'
// inputs and its tables from their outputs, so that a group of operations with a
// list gets its pages, and a tool its form, from their declarations alone.
package console

import (
	"net/http"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/transport/web"
)

// Root is the path under which the console is served.
const Root = "/console/"

// Config is what the console works with.
type Config struct {
	Invoker op.Invoker
	Catalog *op.Catalog
	Site    web.Site
}

type console struct {
	Config
	groups groups
}

// A handler answers a visit, or returns the failure to show in place of a page.
type handler func(*visit) *fault.Error

// Handler returns the handler of everything under [Root].
func Handler(config Config) http.Handler {
	c := &console{Config: config, groups: groupsOf(config.Catalog)}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /console/static/{name}", serveAsset)
	for _, method := range []string{"GET ", "POST "} {
		mux.Handle(method+"/console/setup", c.serve((*visit).setup))
		mux.Handle(method+"/console/login", c.serve((*visit).login))
		mux.Handle(method+"/console/authorize", c.serve((*visit).authorize))
	}
	mux.Handle("POST /console/logout", c.serve((*visit).logout))
	for pattern, h := range map[string]handler{
		"GET /console/{$}":                (*visit).overview,
		"POST /console/switch":            (*visit).switchWorkspace,
		"GET /console/search":             (*visit).search,
		"GET /console/suggest":            (*visit).suggest,
		"GET /console/settings":           (*visit).settings,
		"GET /console/second-factor":      (*visit).secondFactor,
		"POST /console/second-factor":     (*visit).secondFactor,
		"GET /console/requests":           (*visit).requests,
		"GET /console/requests/{id}":      (*visit).trace,
		"GET /console/deals/board":        (*visit).board,
		"GET /console/tools":              (*visit).tools,
		"GET /console/jobs/{id}":          (*visit).job,
		"GET /console/jobs/{id}/events":   stream("jobs.events"),
		"GET /console/files/{id}":         (*visit).file,
		"GET /console/files/{id}/content": stream("files.download"),
		"GET /console/operations":         (*visit).operations,
		"GET /console/operations/{id}":    (*visit).operation,
		"GET /console/errors":             (*visit).errorCodes,
		"GET /console/do/{operation}":     (*visit).offer,
		"POST /console/do/{operation}":    (*visit).perform,
		"GET /console/{group}":            (*visit).collection,
		"GET /console/{group}/{id}":       (*visit).detail,
		"/console/":                       (*visit).notFound,
	} {
		mux.Handle(pattern, c.serve(signedIn(h)))
	}
	return mux
}

// policy lets a page load the console's own assets and nothing else.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; media-src 'self'; " +
	"connect-src 'self'; base-uri 'none'; frame-ancestors 'none'"

func (c *console) serve(h handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy+"; form-action 'self'")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		v := &visit{console: c, w: w, r: r, origin: web.Origin(r, op.Console)}
		v.origin.Token = "" // a page's forms could not send it on
		if failure := h(v); failure != nil {
			v.showFailure(failure)
		}
	}
}
