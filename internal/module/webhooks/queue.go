package webhooks

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/bureauhq/bureau/internal/event"
	"github.com/bureauhq/bureau/internal/expression"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

// emptyCacheTTL is how long a process trusts that a workspace has no endpoints,
// which spares nearly all of its writes a query.
const emptyCacheTTL = 100 * time.Millisecond

// awaitEmptyCaches returns once no process can still believe that the workspace
// has no endpoints. Creating one waits for it, so that no change made after the
// answer is missed.
func awaitEmptyCaches() { time.Sleep(emptyCacheTTL) }

// Listen queues the transaction's changes for the endpoints that want them.
func (m *Module) Listen(ctx context.Context, tx *handler.Tx) error {
	endpoints, err := m.endpoints(ctx, tx.DB)
	if err != nil || len(endpoints) == 0 {
		return err
	}
	if m.watchMakers(ctx, tx, endpoints); !tx.Caller.Workspace.Has(op.Webhooks) {
		return nil
	}
	for _, w := range endpoints {
		var deliveries []Delivery
		s := &eventFilter{Webhook: w, tx: tx, compiled: map[string]*expression.Expression{}}
		for _, change := range tx.Changes {
			if subject, known := event.SubjectOf(tx.Catalog, change.Type); known && w.wants(subject, change.Type, cmp.Or(change.Owner, tx.Caller.AccountID)) && m.passes(ctx, s, subject, change) {
				deliveries = append(deliveries, newDelivery(tx, w, change))
			}
		}
		if err := m.enqueue(ctx, tx.DB, deliveries); err != nil {
			return err
		}
	}
	return nil
}

// endpoints returns the workspace's endpoints, which cannot then be deleted
// until the transaction ends.
func (m *Module) endpoints(ctx context.Context, tx *db.Tx) ([]Webhook, error) {
	workspace, now := tx.Workspace(), time.Now()
	if until, ok := m.emptyUntil.Load(workspace); ok && now.Before(until.(time.Time)) {
		return nil, nil
	}
	query := selectWebhooks
	if tx.Dialect() == db.PostgreSQL {
		query += ` FOR KEY SHARE`
	}
	endpoints, err := db.All(ctx, tx.Handle, scanWebhook, query)
	if err == nil && len(endpoints) == 0 {
		tx.AfterCommit(func() { m.emptyUntil.Store(workspace, now.Add(emptyCacheTTL)) })
	}
	return endpoints, err
}

func newDelivery(tx *handler.Tx, w Webhook, change handler.Change) Delivery {
	now := db.Now() // a long job's request is much older than its changes
	return Delivery{
		ID: ids.New("dlv"), WebhookID: w.ID, Type: change.Type, SubjectID: change.SubjectID, RequestID: tx.ID,
		Status: Pending, Attempts: []DeliveryAttempt{}, NextAttemptAt: now, CreatedAt: now,
	}
}

// enqueue stores new deliveries, and wakes a worker for them.
func (m *Module) enqueue(ctx context.Context, tx *db.Tx, deliveries []Delivery) error {
	if len(deliveries) == 0 {
		return nil
	}
	// Rows go in by fifties and then singly, so there are only two statements.
	const bulk, row = 50, `(?, :workspace, ?, ?, ?, ?, ?, ?)`
	for len(deliveries) > 0 {
		n := 1
		if len(deliveries) >= bulk {
			n = bulk
		}
		var args []any
		for _, d := range deliveries[:n] {
			args = append(args, d.ID, d.WebhookID, d.Type, d.SubjectID, d.RequestID, d.CreatedAt, d.NextAttemptAt)
		}
		err := tx.Exec(ctx, `INSERT INTO webhook_deliveries (id, workspace_id, webhook_id, type, subject_id, request_id, created_at, next_attempt_at)
			VALUES `+strings.Join(slices.Repeat([]string{row}, n), ", "), args...)
		if err != nil {
			return err
		}
		deliveries = deliveries[n:]
	}
	return m.pool.Wake(ctx, tx)
}
