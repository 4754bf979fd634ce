package app

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/audit"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/transport/web"
)

// A door bounds what requests cost before anyone knows whose they are: how many
// there are, and how slowly their bodies may come.
type door struct {
	app    *App
	next   http.Handler
	inside atomic.Int64
}

// doorFactor puts the door's limit above what the pipeline's lanes hold together.
const doorFactor = 4

func (d *door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	defer d.inside.Add(-1)
	c := &d.app.config
	r = web.Pace(c.ClientTimeout).Body(w, r)
	if d.inside.Add(1) <= doorFactor*int64(c.MaxRequests) || r.URL.Path == "/healthz" {
		d.next.ServeHTTP(w, r)
		return
	}
	e := fault.RetryAfter(fault.RateLimited, time.Second, "The server has too many requests in progress.").Stamp(ids.New("req"), d.app.BaseURL)
	refused := &audit.Request{
		ID: e.RequestID, Interface: op.REST, Name: r.Method + " " + r.URL.Path, Status: http.StatusTooManyRequests, Err: e, Began: time.Now(),
	}
	d.app.Audit.Print(r.Context(), refused)
	d.app.Observe(refused)
	w.Header().Set("Connection", "close") // rather than wait for its body
	web.Fail(w, e)
}

// awaitEmpty returns at a moment when no request is in hand, or when ctx ends.
func (d *door) awaitEmpty(ctx context.Context) {
	for tick := time.Tick(10 * time.Millisecond); d.inside.Load() > 0 && ctx.Err() == nil; {
		<-tick
	}
}
