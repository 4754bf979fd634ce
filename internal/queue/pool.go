package queue

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bureauhq/bureau/internal/store/db"
)

// A Table declares that some rows of a table are work. The table must have the
// columns workspace_id, id, attempt, losses and lease_until.
type Table struct {
	// Name is the table's name in SQL.
	Name string
	// Ready is the condition under which a row is work. Each ? is the time now.
	Ready string
	// Share is the column by which a workspace's workers are divided, such as its
	// accounts. Among the rows with one value in it, the lowest id is first.
	Share string
	// OnClaim, if not empty, is further assignments to make in a claim.
	OnClaim string
	// Workers is how many rows one node works on at once.
	Workers int
	// Lease is how long a worker may be silent before its row goes to another.
	Lease time.Duration
	// Work is one attempt at a row, which it should end with [Lease.Release] or by
	// making the row no longer ready. Otherwise the lease runs out, as if the worker
	// had died. Its context ends when the lease is lost or the server is stopping.
	Work func(context.Context, *Lease) error
}

// A Pool is the workers of one [Table]. Its fields may be changed until the queue serves.
type Pool struct {
	Table
	q    *Queue
	name string
	wake chan struct{}
	// idle counts this node's workers that have nothing to do.
	idle atomic.Int32
}

// Add declares a table of work under a name of its own.
func (q *Queue) Add(name string, t Table) *Pool {
	if q.pools[name] != nil {
		panic("queue: " + name + " is declared twice")
	}
	q.pools[name] = &Pool{Table: t, q: q, name: name, wake: make(chan struct{}, 1)}
	return q.pools[name]
}

// Wake has a worker look at the table as soon as tx commits: one of this node's,
// which is quickest, if any is idle. Without it, work waits up to a second.
func (p *Pool) Wake(ctx context.Context, tx *db.Tx) error {
	tx.AfterCommit(p.ring)
	if p.idle.Load() > 0 {
		return nil
	}
	return tx.Notify(ctx, p.name)
}

func (p *Pool) ring() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// serve hands rows to workers until ctx ends, and then waits for them.
func (p *Pool) serve(ctx context.Context) {
	var working sync.WaitGroup
	defer working.Wait()
	defer p.idle.Store(0)
	d := dispatcher{Pool: p, shares: newShares(p.Workers)}
	finished, poll := make(chan owner, p.Workers), time.Tick(pollInterval)
	for idle, failing := p.Workers, false; ctx.Err() == nil; {
		p.idle.Store(int32(idle))
		if idle > 0 && len(finished) == 0 {
			lease, of, err := d.next(ctx)
			if !failing {
				p.q.logError(ctx, "cannot claim work", err, "queue", p.name)
			}
			if failing = err != nil; lease != nil {
				idle--
				working.Go(func() {
					lease.Run(ctx, p.Work)
					finished <- of
				})
				continue
			}
		}
		select {
		case of := <-finished:
			idle++
			d.shares.give(of)
		case <-p.wake:
		case <-poll:
		case <-ctx.Done():
		}
	}
}

// A dispatcher decides which row is next.
type dispatcher struct {
	*Pool
	shares *shares
	// waiting is the rows that were ready when they were last listed. It is used
	// again until freshUntil.
	waiting    []candidate
	freshUntil time.Time
}

// next claims the most deserving row, if there is one that may start.
func (d *dispatcher) next(ctx context.Context) (*Lease, owner, error) {
	for {
		if len(d.waiting) == 0 || time.Now().After(d.freshUntil) {
			if err := d.list(ctx); err != nil {
				return nil, owner{}, err
			}
		}
		ranked := d.shares.rank(slices.CompactFunc(slices.Clone(d.waiting), func(a, b candidate) bool { return a.owner == b.owner }))
		if len(ranked) == 0 {
			return nil, owner{}, nil
		}
		first := ranked[0]
		d.waiting = slices.DeleteFunc(d.waiting, func(c candidate) bool { return c == first })
		lease, err := d.Claim(ctx, first.workspace, first.id, "")
		if lease != nil {
			d.shares.take(first.owner)
		}
		if lease != nil || err != nil {
			return lease, first.owner, err
		}
	}
}

// listed is how many of each owner's rows are listed at once.
const listed = 200

// list reads each owner's first rows. That costs as much as there are rows, so
// while somebody has a backlog it is given no more than a tenth of the time.
func (d *dispatcher) list(ctx context.Context) error {
	began := time.Now()
	condition, args := d.claimable("", db.Now())
	var backlog bool
	waiting, err := db.All(ctx, d.q.db.Global(), func(row db.Scanner) (c candidate, err error) {
		var place int
		err = row.Scan(&c.workspace, &c.share, &c.id, &place)
		backlog = backlog || place == listed
		return c, err
	}, `SELECT workspace_id, share, id, place FROM (
			SELECT workspace_id, `+d.Share+` AS share, id, ROW_NUMBER() OVER (PARTITION BY workspace_id, `+d.Share+` ORDER BY id) AS place
			FROM `+d.Name+` WHERE `+condition+`) AS ready
		WHERE place <= ? ORDER BY workspace_id, share, id`, append(args, listed)...)
	if d.waiting, d.freshUntil = waiting, began; err == nil && backlog {
		d.freshUntil = began.Add(10 * time.Since(began))
	}
	return err
}

// claimable returns the condition under which a row may be claimed, and its arguments.
func (p *Pool) claimable(reserved string, now time.Time) (string, []any) {
	condition := `(` + p.Ready + `) AND (lease_until IS NULL OR lease_until < ? OR ` + cmp.Or(reserved, "FALSE") + `)`
	return condition, slices.Repeat([]any{now}, strings.Count(condition, "?"))
}
