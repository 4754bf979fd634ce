// Package console serves Bureau to people, as pages rendered on the server.
//
// It is a transport like the others: it reaches Bureau only through an
// [op.Invoker]. Its forms come from the operations' inputs and its tables from
// their outputs, so that a group of operations with a list gets its pages, and a
// tool its form, from their declarations alone. The pages where people live are
// shaped by hand, each as an area; see areas.go.
package console

import (
	"net/http"
	"strings"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/transport/web"
)

// Root is the path under which the console is served.
const Root = "/console/"

// Config is what the console works with.
type Config struct {
	Invoker op.Invoker
	// Catalog serves visitors who are in no workspace. Each workspace has its own.
	Catalog *op.Catalog
	Site    web.Site
}

type console struct {
	Config
	areas []area
	// taken holds the first steps of the console's own paths.
	taken map[string]bool
}

// A pageFunc answers a visit, or returns the failure to show in place of a page.
type pageFunc func(*visit) *fault.Error

// Handler returns the handler of everything under [Root].
func Handler(config Config) http.Handler {
	c := &console{Config: config, areas: areas(), taken: map[string]bool{"static": true, "setup": true, "login": true, "logout": true, "authorize": true}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /console/static/{version}/{name...}", serveAsset)
	for _, method := range []string{"GET ", "POST "} {
		mux.Handle(method+"/console/setup", c.serve((*visit).setup))
		mux.Handle(method+"/console/login", c.serve((*visit).login))
		mux.Handle(method+"/console/authorize", c.serve((*visit).authorize))
	}
	mux.Handle("POST /console/logout", c.serve((*visit).logout))
	for _, a := range c.areas {
		for route, h := range a.routes {
			method, path, _ := strings.Cut(route, " ")
			step, _, _ := strings.Cut(path, "/")
			c.taken[step] = true
			mux.Handle(method+" "+Root+path, c.serve(signedIn(inWorkspace(h))))
		}
	}
	mux.Handle(Root, c.serve(signedIn(inWorkspace((*visit).notFound))))
	return mux
}

// policy lets a page load the console's own assets and nothing else.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; media-src 'self'; " +
	"frame-src 'self'; connect-src 'self'; base-uri 'none'; frame-ancestors 'none'"

func (c *console) serve(h pageFunc) http.HandlerFunc {
	builtIn := groupsOf(c.Catalog, nil)
	return func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy+"; form-action 'self'")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		v := &visit{console: c, w: w, r: r, origin: web.Origin(r, op.Console), Catalog: c.Catalog, groups: builtIn, zone: time.UTC}
		v.origin.Token = "" // a page's forms could not send it on
		if failure := h(v); failure != nil {
			v.showFailure(failure)
		}
	}
}
