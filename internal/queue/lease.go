package queue

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/store/db"
)

const (
	// checkInterval is how often a worker looks whether its row is still its own.
	checkInterval = 250 * time.Millisecond
	// retryPause is the time between the tries of [Lease.Retry].
	retryPause = 500 * time.Millisecond

	// MaxLosses is how often work should be lost before it is given up. That stops
	// work which brings down each node that takes it.
	MaxLosses = 3
)

// ErrLeaseLost stops an attempt whose work was cancelled or has passed to another worker.
var ErrLeaseLost = errors.New("the work is no longer this worker's")

// A Lease is one attempt's hold on a row.
type Lease struct {
	Workspace, ID string
	// Losses counts the attempts in a row, before this one, whose lease ran out.
	Losses int

	pool    *Pool
	attempt int
}

// Claim begins an attempt at a row that is ready and that nobody holds, and
// otherwise returns nil. A row that meets the condition reserved, if there is
// one, is claimed whoever holds it.
func (p *Pool) Claim(ctx context.Context, workspace, id, reserved string) (*Lease, error) {
	l := &Lease{Workspace: workspace, ID: id, pool: p}
	assignments := `attempt = attempt + 1, losses = losses + CASE WHEN lease_until < ? THEN 1 ELSE 0 END, lease_until = ?`
	if p.OnClaim != "" {
		assignments += ", " + p.OnClaim
	}
	err := p.q.db.Write(ctx, workspace, func(tx *db.Tx) error {
		now := db.Now()
		condition, args := p.claimable(reserved, now)
		return tx.Row(ctx, `UPDATE `+p.Name+` SET `+assignments+` WHERE workspace_id = :workspace AND id = ? AND `+condition+` RETURNING attempt, losses`,
			append([]any{now, now.Add(p.Lease), id}, args...)...).Scan(&l.attempt, &l.Losses)
	})
	if errors.Is(err, db.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return l, nil
}

// Run calls work, renewing the lease meanwhile, and logs its error or panic.
func (l *Lease) Run(ctx context.Context, work func(context.Context, *Lease) error) {
	working, interrupt := context.WithCancelCause(ctx)
	renewing, stop := context.WithCancel(context.WithoutCancel(ctx))
	var renewer sync.WaitGroup
	renewer.Go(func() { interrupt(l.keep(renewing)) })
	defer renewer.Wait()
	defer stop()
	l.pool.q.logError(ctx, "work broke off, and will run again", recovering(func() error { return work(working, l) }), "queue", l.pool.name, "id", l.ID)
}

// recovering returns fn's error, or its panic as one.
func recovering(fn func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fault.Recovered(value)
		}
	}()
	return fn()
}

// keep renews the lease until it is lost or ctx ends. It outlasts a database
// that fails: the fence makes that safe.
func (l *Lease) keep(ctx context.Context) error {
	for renewed := time.Now(); sleep(ctx, checkInterval); {
		var err error
		if time.Since(renewed) < l.pool.Lease/4 {
			err = l.Read(ctx, `1`, new(int))
		} else if err = l.Write(ctx, func(tx *db.Tx) error { return l.Fence(ctx, tx) }); err == nil {
			renewed = time.Now()
		}
		if errors.Is(err, ErrLeaseLost) {
			return err
		}
	}
	return nil
}

// held is the condition under which an attempt may touch its row.
const held = ` WHERE workspace_id = :workspace AND id = ? AND attempt = ? AND lease_until IS NOT NULL`

// Read scans columns of the row, or fails with [ErrLeaseLost].
func (l *Lease) Read(ctx context.Context, columns string, dest ...any) error {
	err := l.pool.q.db.Read(l.Workspace).Row(ctx, `SELECT `+columns+` FROM `+l.pool.Name+held, l.ID, l.attempt).Scan(dest...)
	if errors.Is(err, db.ErrNoRows) {
		return ErrLeaseLost
	}
	return err
}

// Write runs a transaction in the row's workspace.
func (l *Lease) Write(ctx context.Context, fn func(*db.Tx) error) error {
	return l.pool.q.db.Write(ctx, l.Workspace, fn)
}

// Update makes assignments in the row, or fails with [ErrLeaseLost].
func (l *Lease) Update(ctx context.Context, tx *db.Tx, assignments string, args ...any) error {
	n, err := tx.In(l.Workspace).Affect(ctx, `UPDATE `+l.pool.Name+` SET `+assignments+held, append(args, l.ID, l.attempt)...)
	if err == nil && n == 0 {
		return ErrLeaseLost
	}
	return err
}

// Fence renews the lease and holds the row until the transaction ends, or fails
// with [ErrLeaseLost]. Each of an attempt's transactions should begin with it.
func (l *Lease) Fence(ctx context.Context, tx *db.Tx) error {
	return l.Update(ctx, tx, `lease_until = ?`, db.Now().Add(l.pool.Lease))
}

// Release ends the attempt, or fails with [ErrLeaseLost]. If the row is still
// ready, it waits for its next turn.
func (l *Lease) Release(ctx context.Context, tx *db.Tx) error {
	return l.Update(ctx, tx, `lease_until = NULL, losses = 0`)
}

// Abandon ends the attempt as a loss, by letting the lease run out after a pause.
func (l *Lease) Abandon(ctx context.Context, pause time.Duration) error {
	return l.Retry(ctx, func() error {
		return l.Write(ctx, func(tx *db.Tx) error {
			// A new attempt number keeps this attempt from renewing the lease again.
			return l.Update(ctx, tx, `attempt = attempt + 1, lease_until = ?`, db.Now().Add(pause))
		})
	})
}

// Retry calls store until it succeeds or the lease is lost, for as long as a
// lease lasts. So a database that restarts does not cost the work that was done.
func (l *Lease) Retry(ctx context.Context, store func() error) error {
	for until := time.Now().Add(l.pool.Lease); ; {
		err := store()
		if err == nil || errors.Is(err, ErrLeaseLost) || time.Now().After(until) || !sleep(ctx, retryPause) {
			return err
		}
	}
}
