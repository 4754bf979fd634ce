package queue

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/store/db"
)

// choreTimeout is the time limit of one run of a chore.
const choreTimeout = time.Hour

// chores are the instance's own upkeep. Each is a task that is never done, and
// whose argument is its name.
type chores struct {
	tasks  *Tasks[string]
	byName map[string]chore
}

type chore struct {
	interval time.Duration
	run      func(context.Context) error
}

// Every runs fn on one of the serving nodes, and again each time that the
// interval has passed. Its queries have no time limit of their own.
func (q *Queue) Every(interval time.Duration, name string, fn func(context.Context) error) {
	q.chores.byName[name] = chore{interval, fn}
}

func (c *chores) define(q *Queue) {
	c.byName = map[string]chore{}
	c.tasks = Define(q, Kind[string]{
		Name: "chore", Workers: 3, Timeout: choreTimeout,
		Run: func(ctx context.Context, t *Task[string]) error {
			chore, known := c.byName[t.Args]
			if !known { // a node of another version may know it
				return Snooze(time.Minute)
			}
			err := recovering(func() error { return chore.run(db.WithoutTimeout(ctx)) })
			if ctx.Err() != nil && err != nil {
				return err
			}
			q.logError(ctx, "a chore failed", err, "chore", t.Args)
			return Snooze(chore.interval)
		},
		Failed: func(ctx context.Context, t *Task[string], cause error) error {
			q.logError(ctx, "a chore failed", cause, "chore", t.Args)
			return t.lease.Write(ctx, func(tx *db.Tx) error { return t.postpone(ctx, tx, db.Now().Add(choreTimeout), 0) })
		},
	})
}

// schedule queues the chores that no node has queued before.
func (c *chores) schedule(ctx context.Context) error {
	return c.tasks.pool.q.db.Write(ctx, "", func(tx *db.Tx) error {
		for _, name := range slices.Sorted(maps.Keys(c.byName)) { // in one order, so that nodes cannot deadlock
			err := c.tasks.change(ctx, tx, insertTask+` DO NOTHING`, ids.New("bg"), c.tasks.kind.Name, name, name, db.JSON(&name), "", "", db.Now())
			if err != nil {
				return err
			}
		}
		return nil
	})
}
