// Package webhooks tells other servers of changes, as Standard Webhooks
// specifies.
//
// An event becomes one delivery row for each endpoint that wants it, in the
// transaction that made the change, so it is sent if and only if the change
// was made. The rows are the truth, and River only brings a worker to them. A
// worker holds a short lease on one endpoint while it sends, so a slow endpoint
// occupies one worker however much waits for it, and a dead worker's endpoint
// passes to another within seconds. An event is thus sent at least once.
package webhooks

import (
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/bureauhq/bureau/internal/audit"
	"github.com/bureauhq/bureau/internal/job"
	"github.com/bureauhq/bureau/internal/lib/network"
	"github.com/bureauhq/bureau/internal/lib/secret"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

// Config is what the module needs.
type Config struct {
	DB         *db.DB
	Background *job.Background
	// Key seals the signing secrets.
	Key    *secret.Key
	Logger *slog.Logger
	// Subjects are what endpoints can subscribe to.
	Subjects []Subject
	// Guard says which addresses events may be sent to.
	Guard network.Guard
}

// A Module stores endpoints, queues their events and delivers them.
type Module struct {
	Config
	client *http.Client
	// audit has no listeners: nothing can subscribe to a webhook's own changes.
	audit *audit.Log
	// unheard maps a workspace to the time until which it has no endpoints.
	unheard sync.Map
}

// New registers the module's workers. Nothing is queued until [Module.Listen]
// is given to the audit log, and nothing retried until [Module.Run] runs.
func New(config Config) *Module {
	m := &Module{Config: config, client: config.Guard.Client(timeout, parallel), audit: audit.New(config.DB, config.Logger)}
	job.AddWorker(m.Background, queue, workers, &worker{module: m})
	m.Background.Every(time.Hour, "webhooks.sweep", m.sweep)
	return m
}

// Operations returns the module's declarations.
func (m *Module) Operations() []*op.Operation {
	return []*op.Operation{
		m.create(), get(), list(), m.update(), m.remove(), m.rotateSecret(),
		m.test(), m.deliveries(), m.redeliver(),
	}
}
