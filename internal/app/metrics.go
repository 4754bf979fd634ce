package app

import (
	"context"
	"errors"
	"net"
	"net/http"
	"runtime"
	"time"

	"github.com/bureauhq/bureau/internal/app/metrics"
	"github.com/bureauhq/bureau/internal/dispatch"
)

// serveMetrics starts counting, and serves the counts on an address of their
// own, if one was given. It must be called before the first request.
func (a *App) serveMetrics() (stop func() error, err error) {
	if a.config.MetricsListen == "" {
		return func() error { return nil }, nil
	}
	listener, err := net.Listen("tcp", a.config.MetricsListen)
	if err != nil {
		return nil, misconfigured("--metrics-listen cannot be used: %v", err)
	}
	requests, started := new(metrics.Requests), time.Now()
	a.Observe = requests.Observe
	mux := http.NewServeMux()
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", metrics.ContentType)
		requests.Write(w)
		a.writeGauges(r.Context(), w, started)
	})
	server := &http.Server{Handler: mux, ReadTimeout: 10 * time.Second, WriteTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			a.config.Logger.Error("cannot serve metrics", "error", err)
		}
	}()
	a.config.Logger.Info("serving metrics", "url", addressOf(listener, "http")+"/metrics")
	return server.Close, nil
}

func (a *App) writeGauges(ctx context.Context, w http.ResponseWriter, started time.Time) {
	inFlight := map[dispatch.CallClass]int{}
	for _, class := range []dispatch.CallClass{dispatch.Calls, dispatch.Waits, dispatch.Uploads} {
		inFlight[class] = a.InFlight(class)
	}
	metrics.GaugeBy(w, "bureau_requests_in_progress", "Requests that this node has in flight.", "lane", inFlight)

	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	var up int64
	if unfinished, err := a.Queue.Unfinished(ctx); err == nil {
		up = 1
		metrics.GaugeBy(w, "bureau_jobs", "Unfinished jobs, on all nodes together.", "status", unfinished)
	}
	metrics.Gauge(w, "bureau_database_up", "Whether the database answered.", up)

	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	metrics.Gauge(w, "go_memstats_heap_inuse_bytes", "Heap memory in use.", int64(memory.HeapInuse))
	metrics.Gauge(w, "go_goroutines", "Goroutines that exist.", int64(runtime.NumGoroutine()))
	metrics.Gauge(w, "process_start_time_seconds", "When the server started, in Unix time.", started.Unix())
}
