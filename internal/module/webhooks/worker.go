package webhooks

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"github.com/riverqueue/river"
	"golang.org/x/sync/errgroup"

	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/store/db"
)

const (
	queue = "webhooks"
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

// A task asks a worker to look at an endpoint. One that is lost or doubled does
// no harm, so River need not retry it.
type task struct {
	Workspace string `json:"workspace"`
	Webhook   string `json:"webhook"`
}

func (task) Kind() string { return "webhook" }

func (task) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: queue, MaxAttempts: 1} }

type worker struct {
	river.WorkerDefaults[task]
	module *Module
}

// Work gives the endpoint one round, unless it has a worker or nothing is due.
func (w *worker) Work(ctx context.Context, job *river.Job[task]) error {
	m, t := w.module, job.Args
	to, err := m.claim(ctx, t)
	if errors.Is(err, db.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	due, err := db.All(ctx, m.DB.Read(t.Workspace), scanDelivery,
		selectDeliveries+` AND next_attempt_at <= ? ORDER BY next_attempt_at, id LIMIT ?`, t.Webhook, db.Now(), roundSize)
	if err != nil {
		return err
	}
	stop := m.keepLease(ctx, t)
	outcomes := m.sendAll(ctx, to, due)
	stop()
	// What was sent is recorded even if the server is stopping.
	return m.finish(context.WithoutCancel(ctx), to, outcomes)
}

// claim takes the lease on an endpoint that is ready. Its error is otherwise
// [db.ErrNoRows], which a read usually finds without troubling the writer.
func (m *Module) claim(ctx context.Context, t task) (target, error) {
	const which = ` WHERE workspace_id = :workspace AND id = ? AND ` + isReady
	now := db.Now()
	if err := m.DB.Read(t.Workspace).Row(ctx, `SELECT 1 FROM webhooks`+which, t.Webhook, now, now).Scan(new(int)); err != nil {
		return target{}, err
	}
	to := target{task: t}
	err := m.DB.Write(ctx, t.Workspace, func(tx *db.Tx) error {
		now := db.Now()
		return tx.Row(ctx, `UPDATE webhooks SET lease_until = ?`+which+` RETURNING url, secret, old_secret, old_secret_until`,
			now.Add(lease), t.Webhook, now, now).Scan(&to.url, &to.secret, db.Null(&to.oldSecret), &to.oldSecretUntil)
	})
	return to, err
}

// keepLease renews the lease until the function that it returns has returned.
func (m *Module) keepLease(ctx context.Context, t task) (stop func()) {
	stopping := make(chan struct{})
	go func() {
		for ticks := time.Tick(lease / 3); ; {
			select {
			case <-stopping:
				return
			case <-ticks:
				// If this fails another worker may join in, and an event be sent twice.
				_ = m.DB.Write(ctx, t.Workspace, func(tx *db.Tx) error { return setLease(ctx, tx, t, db.Now().Add(lease)) })
			}
		}
	}()
	return func() { stopping <- struct{}{} }
}

func setLease(ctx context.Context, tx *db.Tx, t task, until time.Time) error {
	return tx.Exec(ctx, `UPDATE webhooks SET lease_until = ? WHERE workspace_id = :workspace AND id = ?`, until, t.Webhook)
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
		d.NextAttemptAt = now.Add(wait + rand.N(wait/10))
	}
	return d
}

// finish records a round and gives up the lease. If more is due it asks for
// another round, behind the endpoints that are already waiting.
func (m *Module) finish(ctx context.Context, to target, outcomes []outcome) error {
	return m.audit.Write(ctx, systemRequest(to.Workspace), func(tx *handler.Tx) (err error) {
		if err := setLease(ctx, tx.DB, to.task, time.Time{}); err != nil {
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
		err = tx.DB.Row(ctx, `SELECT 1 FROM webhooks WHERE workspace_id = :workspace AND id = ? AND `+isReady, to.Webhook, now, now).Scan(new(int))
		if errors.Is(err, db.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		return m.wake(ctx, tx.DB, to.Webhook)
	})
}

// recordAttempt stores an outcome, unless the delivery was redelivered or taken
// by another worker meanwhile.
func recordAttempt(ctx context.Context, tx *db.Tx, o outcome, now time.Time) error {
	d := o.after(now)
	return tx.Exec(ctx, `UPDATE webhook_deliveries SET status = ?, attempts = ?, log = ?, next_attempt_at = ?
		WHERE workspace_id = :workspace AND id = ? AND next_attempt_at = ?`,
		string(d.Status), d.tries, db.JSON(&d.Attempts), d.NextAttemptAt, d.ID, o.NextAttemptAt)
}
