// Package webhooks tells other servers of changes, as Standard Webhooks
// specifies.
//
// An event becomes one delivery row for each endpoint that wants it, in the
// transaction that made the change, so it is sent if and only if the change
// was made. The endpoints are a table of work in package queue: a worker holds
// one endpoint while it sends, so a slow endpoint occupies one worker however
// much waits for it. An event is sent at least once.
package webhooks

import (
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/bureauhq/bureau/internal/audit"
	"github.com/bureauhq/bureau/internal/lib/network"
	"github.com/bureauhq/bureau/internal/lib/secret"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/queue"
	"github.com/bureauhq/bureau/internal/store/db"
)

// Config is what the module needs.
type Config struct {
	DB         *db.DB
	Background *queue.Queue
	// Key seals the signing secrets.
	Key    *secret.Key
	Logger *slog.Logger
	// Guard says which addresses events may be sent to.
	Guard network.Guard
}

// A Module stores endpoints, queues their events and delivers them.
type Module struct {
	Config
	client *http.Client
	pool   *queue.Pool
	// audit has no listeners: nothing can subscribe to a webhook's own changes.
	audit *audit.Log
	// emptyUntil maps a workspace to the time until which it has no endpoints.
	emptyUntil sync.Map
}

// New registers the module's workers. Nothing is queued until [Module.Listen]
// is given to the audit log.
func New(config Config) *Module {
	m := &Module{Config: config, client: config.Guard.Client(timeout, parallel), audit: audit.New(config.DB, config.Logger)}
	m.pool = m.Background.Add("webhooks", queue.Table{Name: "webhooks", Ready: hasDue, Share: "id", Workers: workers, Lease: lease, Work: m.round})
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
