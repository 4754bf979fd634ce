package webhooks

import (
	"context"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/queue"
	"github.com/bureauhq/bureau/internal/store/db"
)

const (
	// workers is how many endpoints a node sends to at once, and parallel how
	// many requests each of them is sent at once.
	workers, parallel = 100, 8

	// A round is one worker's turn at an endpoint. It takes up to roundSize
	// deliveries, and starts no request after roundTime.
	roundSize, roundTime = 200, 5 * time.Second
	// lease is how long after its worker dies an endpoint passes to another.
	lease = 5 * time.Second

	// loggedAttempts is how many attempts a delivery remembers.
	loggedAttempts = 20
)

// backoff is the wait after each failed attempt: ten attempts in about three
// days, as Standard Webhooks suggests.
var backoff = []time.Duration{
	5 * time.Second, 5 * time.Minute, 30 * time.Minute,
	2 * time.Hour, 5 * time.Hour, 10 * time.Hour, 14 * time.Hour, 20 * time.Hour, 24 * time.Hour,
}

// hasDue is true of a row of webhooks that is on and has a delivery that is due.
const hasDue = `enabled AND EXISTS (SELECT 1 FROM webhook_deliveries d WHERE d.webhook_id = webhooks.id AND d.next_attempt_at <= ?)`

// round sends what is due to the endpoint that the worker has claimed.
func (m *Module) round(ctx context.Context, lease *queue.Lease) error {
	// What was sent is recorded even if the server is stopping.
	last, cancel := queue.WithGracePeriod(ctx)
	defer cancel()
	to := target{Lease: lease}
	if err := lease.Read(last, `url, secret, old_secret, old_secret_until`, &to.url, &to.secret, db.Null(&to.oldSecret), &to.oldSecretUntil); err != nil {
		return err
	}
	if paused, err := m.pauseIfOrphaned(last, to.Workspace, to.ID); err != nil {
		return err
	} else if paused {
		return m.finish(last, to, nil)
	}
	due, err := db.All(last, m.DB.Read(to.Workspace), scanDelivery,
		selectDeliveries+` AND next_attempt_at <= ? ORDER BY next_attempt_at, id LIMIT ?`, to.ID, db.Now(), roundSize)
	if err != nil {
		return err
	}
	outcomes := m.sendAll(ctx, to, due)
	return lease.Retry(last, func() error { return m.finish(last, to, outcomes) })
}

// An outcome is a delivery as it was before an attempt, and how that went.
type outcome struct {
	Delivery
	attempt DeliveryAttempt
	// retryAfter is how long the endpoint asked to be left alone.
	retryAfter time.Duration
	// moved means that the webhook has since been given another URL.
	moved bool
}

// gone reports whether the webhook's URL has said that it wants no more events.
func (o outcome) gone() bool { return o.attempt.HTTPStatus == http.StatusGone && !o.moved }

// sendAll attempts as many of the deliveries as a round has time for. An attempt
// that the server's stopping cut short does not count.
func (m *Module) sendAll(ctx context.Context, to target, due []Delivery) []outcome {
	outcomes := make([]outcome, len(due))
	start := time.Now()
	var group errgroup.Group
	group.SetLimit(parallel)
	for i, d := range due {
		group.Go(func() error {
			if time.Since(start) > roundTime {
				return nil
			}
			if o := m.send(ctx, to, d); ctx.Err() == nil || o.attempt.HTTPStatus != 0 {
				outcomes[i] = o
			}
			return nil
		})
	}
	_ = group.Wait() // none fails
	return slices.DeleteFunc(outcomes, func(o outcome) bool { return o.ID == "" })
}

// after returns the delivery as the attempt leaves it.
func (o outcome) after(now time.Time) Delivery {
	d := o.Delivery
	d.Attempts = append(d.Attempts[max(0, len(d.Attempts)+1-loggedAttempts):], o.attempt)
	d.NextAttemptAt = time.Time{}
	switch d.tries++; {
	case o.attempt.Error == "":
		d.Status = Succeeded
	case d.tries > len(backoff) || o.gone():
		d.Status = Failed
	default:
		wait := max(backoff[d.tries-1], min(o.retryAfter, slices.Max(backoff)))
		d.NextAttemptAt = now.Add(queue.Jitter(wait))
	}
	return d
}

// finish records a round and gives up the lease. If more is due, the endpoint
// has another round after those that are already waiting.
func (m *Module) finish(ctx context.Context, to target, outcomes []outcome) error {
	return m.audit.WriteAsSystem(ctx, to.Workspace, "webhooks.update", func(tx *handler.Tx) (err error) {
		if err := to.Release(ctx, tx.DB); err != nil {
			return err
		}
		var moved bool
		if slices.ContainsFunc(outcomes, outcome.gone) {
			if moved, err = turnOff(ctx, tx, to); err != nil {
				return err
			}
		}
		now := db.Now()
		for _, o := range outcomes {
			o.moved = moved
			if err := recordAttempt(ctx, tx.DB, o, now); err != nil {
				return err
			}
		}
		return nil
	})
}

// recordAttempt stores an outcome, unless the delivery was redelivered meanwhile.
func recordAttempt(ctx context.Context, tx *db.Tx, o outcome, now time.Time) error {
	d := o.after(now)
	return tx.Exec(ctx, `UPDATE webhook_deliveries SET status = ?, attempts = ?, log = ?, next_attempt_at = ?
		WHERE workspace_id = :workspace AND id = ? AND next_attempt_at = ?`,
		string(d.Status), d.tries, db.JSON(&d.Attempts), d.NextAttemptAt, d.ID, o.NextAttemptAt)
}
