package app

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/audit"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/lib/network"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/transport/web"
)

// A door bounds what requests cost before anyone knows whose they are: how many
// there are, and how slowly their bodies may come.
type door struct {
	app     *App
	next    http.Handler
	proxies web.Proxies
	bodies  *web.Bodies
	inside  atomic.Int64
}

func (a *App) newDoor() (*door, error) {
	next, err := a.handler()
	if err != nil {
		return nil, err
	}
	proxies, err := network.Parse(a.config.TrustedProxies)
	if err != nil {
		return nil, misconfigured("--trusted-proxies cannot be used: %v", err)
	}
	return &door{app: a, next: next, proxies: web.Proxies(proxies), bodies: web.NewBodies(web.Pace(a.config.ClientTimeout), a.config.MaxRequests)}, nil
}

// doorFactor puts the door's limit above what the pipeline's classes hold together.
const doorFactor = 4

// ServeHTTP never refuses a health check. Nor does it count the requests that
// wait for their bodies, since those count against their senders.
func (d *door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	defer d.inside.Add(-1)
	next := d.next
	busy := int(d.inside.Add(1)) - d.bodies.Arriving()
	if busy > doorFactor*d.app.config.MaxRequests && r.URL.Path != "/healthz" && r.URL.Path != "/readyz" {
		next = http.HandlerFunc(d.refuse)
	}
	d.bodies.Serve(w, d.proxies.Unwrap(r), next)
}

func (d *door) refuse(w http.ResponseWriter, r *http.Request) {
	e := fault.RetryAfter(fault.RateLimited, time.Second, "The server has too many requests in progress.").Stamp(ids.New("req"), d.app.BaseURL)
	refused := &audit.Request{
		ID: e.RequestID, Interface: op.REST, Name: r.Method + " " + r.URL.Path, Status: http.StatusTooManyRequests, Err: e, Began: time.Now(),
	}
	d.app.Audit.Print(r.Context(), refused)
	d.app.Observe(refused)
	w.Header().Set("Connection", "close") // rather than wait for its body
	web.Fail(w, e)
}

// awaitEmpty returns at a moment when no request is in flight, or when ctx ends.
func (d *door) awaitEmpty(ctx context.Context) {
	for tick := time.Tick(10 * time.Millisecond); d.inside.Load() > 0 && ctx.Err() == nil; {
		<-tick
	}
}
