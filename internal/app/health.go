package app

import (
	"context"
	"net/http"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/transport/web"
)

// healthy answers for as long as the process does.
func (*App) healthy(w http.ResponseWriter, _ *http.Request) {
	web.JSON(w, http.StatusOK, []byte(`{"status":"ok"}`))
}

// ready says whether this node should be sent requests.
func (a *App) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
	defer cancel()
	why := "The server is shutting down."
	if !a.Queue.Draining() {
		if a.DB.Global().Row(ctx, `SELECT 1 FROM workspaces LIMIT 1`).Scan(new(int)) == nil {
			a.healthy(w, r)
			return
		}
		why = "The database does not answer."
	}
	web.Fail(w, fault.RetryAfter(fault.Unavailable, time.Second, "%s", why).Stamp(ids.New("req"), a.BaseURL))
}
