package job_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
)

// A cluster is nodes on one store, whose jobs do as the test tells them.
type cluster struct {
	t      *testing.T
	config app.Config
	db     *db.DB
	begun  chan *work
}

func each(t *testing.T, test func(*testing.T, *cluster)) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, location string) {
		test(t, &cluster{t: t, config: apptest.Config(t, location), db: dbtest.Open(t, location), begun: make(chan *work, 100)})
	})
}

// work is one attempt at a job, which lasts until it is told how to end.
type work struct {
	handler.Work
	ctx   context.Context
	name  string
	steps int
	end   chan error
}

// step commits a chunk, as a worker would that has not noticed anything.
func (w *work) step() error {
	return w.Commit(context.WithoutCancel(w.ctx), func(*handler.Tx) (any, error) { return w.steps + 1, nil })
}

func (c *cluster) node(workers int) *apptest.Server {
	type named struct {
		Name string `json:"name" doc:"Tells jobs apart."`
	}
	c.config.Workers = workers
	return apptest.StartWith(c.t, c.config, handler.Job(op.Spec{
		ID: "probe.run", Route: "POST /v1/probe", Summary: "Do as the test says.", Example: `{}`, Errors: []fault.Code{fault.Failed},
	}, func(ctx context.Context, job handler.Work, in named) (named, error) {
		w := &work{Work: job, ctx: ctx, name: in.Name, end: make(chan error, 1)}
		if err := job.Resume(&w.steps); err != nil {
			return in, err
		}
		c.begun <- w
		select {
		case err := <-w.end:
			return in, err
		case <-ctx.Done():
			return in, ctx.Err()
		}
	}))
}

// start queues a job whose name is also its key, and returns its id.
func (c *cluster) start(as apptest.Client, name string) string {
	c.t.Helper()
	return as.Do("probe.run", `{"name":%q,"idempotency_key":%[1]q,"wait_seconds":0}`, name).ID()
}

// next returns the next attempt to begin, which must have the name if one is given.
func (c *cluster) next(name string) *work {
	c.t.Helper()
	select {
	case w := <-c.begun:
		if name != "" && w.name != name {
			c.t.Fatalf("%s began, want %s", w.name, name)
		}
		return w
	case <-time.After(time.Minute):
		c.t.Fatalf("%s did not begin", name)
		return nil
	}
}

// silence keeps an attempt's lease run out, as if its node had stalled, until it
// has learnt that the job was taken from it.
func (c *cluster) silence(id string, w *work) {
	c.t.Helper()
	ctx, attempt := c.t.Context(), 0
	err := c.db.Global().Row(ctx, `SELECT attempt FROM jobs WHERE id = ?`, id).Scan(&attempt)
	for tick := time.Tick(100 * time.Millisecond); err == nil && w.ctx.Err() == nil; <-tick {
		err = c.db.Write(ctx, "", func(tx *db.Tx) error {
			return tx.Global().Exec(ctx, `UPDATE jobs SET lease_until = 1 WHERE id = ? AND attempt = ? AND status = 'running'`, id, attempt)
		})
	}
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *cluster) wantEvents(id, want string) {
	c.t.Helper()
	types, err := db.All(c.t.Context(), c.db.Global(), db.Column[string], `SELECT type FROM audit_events WHERE subject_id = ? ORDER BY type`, id)
	if wanted := strings.Fields(want); err != nil || !slices.Equal(types, slices.Sorted(slices.Values(wanted))) {
		c.t.Errorf("the job's events are %v (%v), want %s", types, err, want)
	}
}
