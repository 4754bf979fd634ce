package app

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bureauhq/bureau/internal/job"
	"github.com/bureauhq/bureau/internal/lib/rate"
	"github.com/bureauhq/bureau/internal/module/modelapi"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/transport/web"
)

const (
	// drainLimit is how long requests in flight may go on after a signal to stop.
	drainLimit = 25 * time.Second
	// countInterval is how often the counts of calls are stored.
	countInterval = 5 * time.Second
)

// Serve answers requests and works jobs until ctx ends. It then refuses new
// calls, finishes those in flight and gives its jobs back. It calls ready once the
// store is open.
func (a *App) Serve(ctx context.Context, listener net.Listener, ready func()) error {
	defer listener.Close()
	admitted, err := a.newAdmission()
	if err != nil {
		return err
	}
	secure, err := a.config.tlsWrapper()
	if err != nil {
		return err
	}
	if err := a.DB.Open(ctx); err != nil {
		return err
	}
	if err := a.agreeOnKey(ctx); err != nil {
		return err
	}
	stopMetrics, err := a.serveMetrics()
	if err != nil {
		return err
	}
	defer stopMetrics() //nolint:errcheck // the process is ending
	a.scheduleChores()

	server := &http.Server{
		Handler: admitted, ReadHeaderTimeout: min(10*time.Second, a.config.ClientTimeout), IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(a.config.Logger.Handler(), slog.LevelWarn),
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		a.Queue.Serve(ctx, job.Site{Catalog: a.Catalog, BaseURL: a.BaseURL}, a.config.Workers)
		return nil
	})
	group.Go(func() error {
		a.Queue.Sandbox.Spares.Keep(ctx)
		return nil
	})
	a.startUpkeep(ctx, group)
	group.Go(func() error {
		if err := server.Serve(secure(web.Pace(a.config.ClientTimeout).Listener(listener))); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	ready()

	<-ctx.Done()
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainLimit)
	defer cancel()
	// The port stays open meanwhile, so that callers and health checks are told why.
	server.SetKeepAlivesEnabled(false)
	admitted.awaitEmpty(last)
	if server.Shutdown(last) != nil {
		_ = server.Close() // the stragglers retry elsewhere
	}
	return group.Wait()
}

// scheduleChores registers the upkeep that one node does for all.
func (a *App) scheduleChores() {
	at := func(fn func(context.Context, time.Time) error) func(context.Context) error {
		return func(ctx context.Context) error { return fn(ctx, time.Now()) }
	}
	q := a.Queue
	q.Background.Every(10*time.Minute, "files.expire", at(q.Files.Expire))
	q.Background.Every(24*time.Hour, "files.index", q.Files.IndexNames)
	q.Background.Every(24*time.Hour, "files.sweep", at(q.Files.Sweep))
	q.Background.Every(time.Hour, "jobs.prune", at(q.Prune))
	q.Background.Every(time.Hour, "access.prune", at(a.PruneAccess))
	q.Background.Every(10*time.Minute, "changes.prune", func(ctx context.Context) error {
		return a.Audit.PruneChanges(ctx, time.Now().Add(-a.config.ChangeTTL))
	})
	q.Background.Every(10*time.Minute, "history.prune", func(ctx context.Context) error {
		return a.Audit.Prune(ctx, time.Now(), a.config.RequestTTL)
	})
}

// startUpkeep starts the upkeep that is this node's own.
func (a *App) startUpkeep(ctx context.Context, group *errgroup.Group) {
	every := func(interval time.Duration, what string, fn func(context.Context) error) {
		group.Go(func() error { a.every(ctx, interval, what, fn); return nil })
	}
	group.Go(func() error { a.automations.Watch(ctx); return nil })
	every(countInterval, "store the counts of calls", a.Audit.Flush)
	every(time.Second, "keep the database's files in order", a.DB.Maintain)
	every(time.Minute, "sweep scratch folders", func(context.Context) error { return a.Queue.Sandbox.Sweep() })
	if a.DB.Dialect() == db.PostgreSQL {
		every(rate.ShareInterval, "share the counts for rate limits", a.ShareRates)
		every(5*time.Second, "fetch the models that other nodes have", func(ctx context.Context) error {
			return modelapi.Share(ctx, a.DB, a.config.path("models"), a.config.ModelMirror)
		})
	}
}

// every calls fn now and after each interval. It logs the first of each run of failures.
func (a *App) every(ctx context.Context, interval time.Duration, what string, fn func(context.Context) error) {
	for failing := false; ctx.Err() == nil; {
		err := fn(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			a.config.Logger.WarnContext(ctx, "cannot "+what, "error", err)
		}
		failing = err != nil
		select {
		case <-time.After(interval):
		case <-ctx.Done():
		}
	}
}
