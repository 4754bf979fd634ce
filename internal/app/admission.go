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

// An admission is the outermost handler. It bounds what requests cost before anyone
// knows whose they are: how many there are, and how slowly their bodies may come.
type admission struct {
	app     *App
	next    http.Handler
	proxies web.Proxies
	bodies  *web.Bodies
	inside  atomic.Int64
}

func (a *App) newAdmission() (*admission, error) {
	next, err := a.handler()
	if err != nil {
		return nil, err
	}
	proxies, err := network.Parse(a.config.TrustedProxies)
	if err != nil {
		return nil, misconfigured("--trusted-proxies cannot be used: %v", err)
	}
	return &admission{app: a, next: next, proxies: web.Proxies(proxies), bodies: web.NewBodies(web.Pace(a.config.ClientTimeout), a.config.MaxRequests)}, nil
}

// admissionFactor puts its limit above what the pipeline's classes hold together.
const admissionFactor = 4

// ServeHTTP never refuses a health check. Nor does it count the requests that
// wait for their bodies, since those count against their senders.
func (h *admission) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	defer h.inside.Add(-1)
	next := h.next
	busy := int(h.inside.Add(1)) - h.bodies.Arriving()
	if busy > admissionFactor*h.app.config.MaxRequests && r.URL.Path != "/healthz" && r.URL.Path != "/readyz" {
		next = http.HandlerFunc(h.refuse)
	}
	h.bodies.Serve(w, h.proxies.Unwrap(r), next)
}

func (h *admission) refuse(w http.ResponseWriter, r *http.Request) {
	e := fault.RetryAfter(fault.RateLimited, time.Second, "The server has too many requests in progress.").Stamp(ids.New("req"), h.app.BaseURL)
	refused := &audit.Request{
		ID: e.RequestID, Interface: op.REST, Name: r.Method + " " + r.URL.Path, Status: http.StatusTooManyRequests, Err: e, Began: time.Now(),
	}
	h.app.Audit.Print(r.Context(), refused)
	h.app.Observe(refused)
	w.Header().Set("Connection", "close") // rather than wait for its body
	web.Fail(w, e)
}

// awaitEmpty returns at a moment when no request is in flight, or when ctx ends.
func (h *admission) awaitEmpty(ctx context.Context) {
	for tick := time.Tick(10 * time.Millisecond); h.inside.Load() > 0 && ctx.Err() == nil; {
		<-tick
	}
}
