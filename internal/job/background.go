package job

import (
	"context"
	"database/sql"
	"log/slog"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"github.com/bureauhq/bureau/internal/store/db"
)

const (
	// taskTimeout is the limit of a task whose worker sets none. A task whose
	// node died is tried again soon after twice as long.
	taskTimeout = 30 * time.Second
	// choreTimeout is the limit of a periodic chore.
	choreTimeout = time.Hour

	choreQueue = "chores"
)

// Background is the River client that all of Bureau shares, for tasks that no
// caller sees: waking workers, deliveries and periodic chores. Register workers
// and chores while wiring, before any other use.
type Background struct {
	config river.Config
	client func() (*river.Client[*sql.Tx], error)
	chores map[string]func(context.Context) error
}

// NewBackground returns a Background that has touched nothing yet. The database
// must be open before [Background.Insert] or [Background.Start].
func NewBackground(d *db.DB, logger *slog.Logger) *Background {
	b := &Background{chores: map[string]func(context.Context) error{}, config: river.Config{
		Workers: river.NewWorkers(), Queues: map[string]river.QueueConfig{}, Logger: slog.New(warnings{logger.Handler()}),
		FetchCooldown: river.FetchCooldownMin, JobTimeout: taskTimeout, RescueStuckJobsAfter: 2 * taskTimeout,
	}}
	b.client = sync.OnceValues(func() (*river.Client[*sql.Tx], error) { return river.NewClient(d.Queue(), &b.config) })
	AddWorker(b, choreQueue, 2, &choreWorker{chores: b.chores})
	return b
}

// AddWorker gives a worker a queue of its own, from which each node takes at
// most n tasks at once.
func AddWorker[T river.JobArgs](b *Background, queue string, n int, worker river.Worker[T]) {
	b.config.Queues[queue] = river.QueueConfig{MaxWorkers: n}
	river.AddWorker(b.config.Workers, worker)
}

// Insert queues a task within a transaction. Any process may, started or not.
// The queue is named by opts, or by the InsertOpts method of args.
func (b *Background) Insert(ctx context.Context, tx *db.Tx, args river.JobArgs, opts *river.InsertOpts) error {
	client, err := b.client()
	if err != nil {
		return err
	}
	// An interrupted statement would roll back SQLite's whole group.
	_, err = client.InsertTx(context.WithoutCancel(ctx), tx.SQL(), args, opts)
	return err
}

// Every runs fn about once in each interval, on one of the started nodes.
func (b *Background) Every(interval time.Duration, name string, fn func(context.Context) error) {
	b.chores[name] = fn
	opts := &river.InsertOpts{Queue: choreQueue, MaxAttempts: 1, UniqueOpts: river.UniqueOpts{ByArgs: true, ByPeriod: interval}}
	b.config.PeriodicJobs = append(b.config.PeriodicJobs, river.NewPeriodicJob(river.PeriodicInterval(interval),
		func() (river.JobArgs, *river.InsertOpts) { return chore{name}, opts }, &river.PeriodicJobOpts{RunOnStart: true}))
}

// Start begins to work tasks, until [Background.Stop].
func (b *Background) Start(ctx context.Context) error {
	client, err := b.client()
	if err != nil {
		return err
	}
	return client.Start(context.WithoutCancel(ctx))
}

// Stop interrupts the tasks in flight, which are tried again later, and waits for
// them for as long as ctx lasts. It may be called only after [Background.Start].
func (b *Background) Stop(ctx context.Context) error {
	client, err := b.client()
	if err != nil {
		return err
	}
	return client.StopAndCancel(ctx)
}

type chore struct {
	Name string `json:"name"`
}

func (chore) Kind() string { return "chore" }

type choreWorker struct {
	river.WorkerDefaults[chore]
	chores map[string]func(context.Context) error
}

func (*choreWorker) Timeout(*river.Job[chore]) time.Duration { return choreTimeout }

func (w *choreWorker) Work(ctx context.Context, task *river.Job[chore]) error {
	if fn, known := w.chores[task.Args.Name]; known { // a newer node may know more
		return fn(ctx)
	}
	return nil
}

// warnings keeps River's routine notes out of the log.
type warnings struct{ slog.Handler }

func (w warnings) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}
