package queue

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A Kind declares a kind of [Task] whose arguments are a T. They are stored as
// JSON, which later versions must be able to read. They should name data by its
// id and hold no copy of it, since a purge does not reach them.
type Kind[T any] struct {
	// Name is stored with each task, as in "mail.send".
	Name string
	// Run makes one attempt. If it returns nil the task is done, and if it returns
	// [Snooze] it runs again later. After an error that [fault.From] calls
	// retryable, as it does any plain error, it runs again according to Backoff.
	Run func(context.Context, *Task[T]) error
	// Failed, if not nil, is told of a task that is being given up: its error is
	// not retryable, its retries are used up, or its worker vanished [MaxLosses]
	// times. If Failed itself fails, it is called again later.
	Failed func(ctx context.Context, t *Task[T], cause error) error
	// Backoff is the wait after each failure in a row. By default there are eight
	// retries in about a day.
	Backoff []time.Duration
	// Workers is how many tasks one node runs at once; by default 8.
	Workers int
	// Timeout is the time limit of an attempt; by default a minute.
	Timeout time.Duration
	// MaxLosses, if it is more, takes the place of [MaxLosses].
	MaxLosses int
}

// taskLease is how long after its worker dies a task passes to another.
const taskLease = 10 * time.Second

var defaultBackoff = []time.Duration{
	time.Second, 10 * time.Second, time.Minute, 5 * time.Minute, 30 * time.Minute, 2 * time.Hour, 6 * time.Hour, 16 * time.Hour,
}

// Jitter lengthens a wait by up to a tenth, so that what failed together is not
// retried together.
func Jitter(wait time.Duration) time.Duration { return wait + rand.N(wait/10+1) }

// Tasks queues the tasks of one [Kind].
type Tasks[T any] struct {
	kind Kind[T]
	pool *Pool
}

// Define declares a kind of task.
func Define[T any](q *Queue, kind Kind[T]) *Tasks[T] {
	if kind.Timeout = cmp.Or(kind.Timeout, time.Minute); kind.Backoff == nil {
		kind.Backoff = defaultBackoff
	}
	k := &Tasks[T]{kind: kind}
	k.pool = q.Add(kind.Name, Table{
		Name: "queued_tasks", Ready: `kind = '` + kind.Name + `' AND run_at <= ?`, Share: "share", OnClaim: `woken = FALSE`,
		Workers: cmp.Or(kind.Workers, 8), Lease: taskLease, Work: k.work,
	})
	return k
}

// Options say when a task runs, and what it is known by.
type Options struct {
	// Key names the task within its kind and workspace, for [Tasks.Wake] and
	// [Tasks.Cancel]. It replaces any task with that key, even one that is running.
	Key string
	// Share groups a workspace's tasks, such as by the automation that they belong
	// to. Groups take turns, and one may keep at most half of the workers busy.
	Share string
	// At is the earliest time at which the task runs.
	At time.Time
	// Schedule makes the task run at each of its times, until it is cancelled. Runs
	// never overlap, and those missed meanwhile are made up once.
	Schedule Schedule
}

// Enqueue adds a task in the transaction's workspace, if the transaction commits.
func (k *Tasks[T]) Enqueue(ctx context.Context, tx *db.Tx, args T, o Options) error {
	id, at := ids.New("bg"), db.Now()
	if o.At.After(at) {
		at = o.At
	}
	if o.Schedule.Cron != "" {
		var err error
		if at, err = o.Schedule.Next(at); err != nil {
			return err
		}
	}
	// A new id takes the row from any worker that holds it.
	return k.change(ctx, tx, insertTask+` DO UPDATE SET id = excluded.id, share = excluded.share, args = excluded.args, schedule = excluded.schedule,
		time_zone = excluded.time_zone, run_at = excluded.run_at, woken = FALSE, failures = 0, losses = 0, lease_until = NULL`,
		id, k.kind.Name, cmp.Or(o.Key, id), o.Share, db.JSON(&args), o.Schedule.Cron, o.Schedule.TimeZone, at)
}

const (
	insertTask = `INSERT INTO queued_tasks (workspace_id, id, kind, key, share, args, schedule, time_zone, run_at, woken, failures, attempt, losses)
		VALUES (:workspace, ?, ?, ?, ?, ?, ?, ?, ?, FALSE, 0, 0, 0) ON CONFLICT (workspace_id, kind, key)`
	byKey = ` WHERE workspace_id = :workspace AND kind = ? AND key = ?`
)

// Wake makes a task that is waiting run now. If it is running, it does not wait
// after that attempt. A task that is done or was never queued stays so.
func (k *Tasks[T]) Wake(ctx context.Context, tx *db.Tx, key string) error {
	return k.change(ctx, tx, `UPDATE queued_tasks SET run_at = ?, woken = TRUE`+byKey, db.Now(), k.kind.Name, key)
}

// Cancel removes a task, if there is one. A running attempt can commit nothing more.
func (k *Tasks[T]) Cancel(ctx context.Context, tx *db.Tx, key string) error {
	return tx.Exec(ctx, `DELETE FROM queued_tasks`+byKey, k.kind.Name, key)
}

func (k *Tasks[T]) change(ctx context.Context, tx *db.Tx, query string, args ...any) error {
	if err := tx.Exec(ctx, query, args...); err != nil {
		return err
	}
	return k.pool.Wake(ctx, tx)
}

// A Task is one attempt at a piece of background work. To make a write happen
// exactly once, call [Task.Save] or [Task.Finish] in its transaction.
type Task[T any] struct {
	Workspace string
	Args      T
	// Failures counts the failed attempts since the task last succeeded, saved or snoozed.
	Failures int

	lease    *Lease
	schedule Schedule
}

// Fence holds the task until the transaction ends, or fails with [ErrLeaseLost].
func (t *Task[T]) Fence(ctx context.Context, tx *db.Tx) error { return t.lease.Fence(ctx, tx) }

// Save is [Task.Fence], and also stores the arguments for later attempts to go on from.
func (t *Task[T]) Save(ctx context.Context, tx *db.Tx, args T) error {
	tx.AfterCommit(func() { t.Args, t.Failures = args, 0 })
	return t.lease.Update(ctx, tx, `args = ?, failures = 0, losses = 0`, db.JSON(&args))
}

// Finish is [Task.Fence], and also makes the task done if the transaction commits,
// whatever [Kind.Run] then returns. A scheduled task waits for its next time.
func (t *Task[T]) Finish(ctx context.Context, tx *db.Tx) error {
	if t.schedule.Cron != "" {
		next, err := t.schedule.Next(db.Now())
		if err != nil {
			return err
		}
		return t.postpone(ctx, tx, next, 0)
	}
	if err := t.Fence(ctx, tx); err != nil {
		return err
	}
	return tx.In(t.Workspace).Exec(ctx, `DELETE FROM queued_tasks WHERE workspace_id = :workspace AND id = ?`, t.lease.ID)
}

// postpone ends the attempt, and has the next one wait unless the task was woken.
func (t *Task[T]) postpone(ctx context.Context, tx *db.Tx, until time.Time, failures int) error {
	if err := t.lease.Update(ctx, tx, `run_at = CASE WHEN woken THEN run_at ELSE ? END, failures = ?`, until, failures); err != nil {
		return err
	}
	return t.lease.Release(ctx, tx)
}

// Snooze is what [Kind.Run] returns to run again after a wait, or sooner if it is
// woken. Meanwhile the task holds no worker, and it has not failed.
func Snooze(wait time.Duration) error { return snoozeError(wait) }

type snoozeError time.Duration

func (s snoozeError) Error() string { return "snoozed for " + time.Duration(s).String() }

func (k *Tasks[T]) work(ctx context.Context, l *Lease) error {
	t := &Task[T]{Workspace: l.Workspace, lease: l}
	err := l.Read(ctx, `args, failures, schedule, time_zone`, db.JSON(&t.Args), &t.Failures, &t.schedule.Cron, &t.schedule.TimeZone)
	if err != nil {
		return err
	}
	last, cancel := WithGracePeriod(ctx)
	defer cancel()
	store := func(fn func(*db.Tx) error) error { return l.Retry(last, func() error { return l.Write(last, fn) }) }
	postpone := func(wait time.Duration, failures int) error {
		return store(func(tx *db.Tx) error { return t.postpone(last, tx, db.Now().Add(wait), failures) })
	}

	cause := k.attempt(ctx, t)
	switch snoozed, isSnooze := errors.AsType[snoozeError](cause); {
	case cause == nil:
	case isSnooze:
		return postpone(time.Duration(snoozed), 0)
	case ctx.Err() != nil || errors.Is(cause, ErrLeaseLost): // which is no fault of the task's
		return postpone(0, t.Failures)
	case mayPass(cause) && t.Failures < len(k.kind.Backoff) && l.Losses < k.lossLimit():
		k.pool.q.logger.WarnContext(ctx, "a task failed, and will run again", "queue", k.kind.Name, "id", l.ID, "error", cause)
		asked := time.Duration(fault.From(cause).RetryAfterSeconds) * time.Second
		return postpone(Jitter(max(k.kind.Backoff[t.Failures], asked)), t.Failures+1)
	case k.kind.Failed == nil:
		k.pool.q.logError(ctx, "a task was given up", cause, "queue", k.kind.Name, "id", l.ID)
	default:
		if err := l.Retry(last, func() error { return k.kind.Failed(last, t, cause) }); err != nil {
			return err
		}
	}
	return store(func(tx *db.Tx) error { return t.Finish(last, tx) })
}

// mayPass reports whether a task's failure is worth another attempt. A timeout is not for a
// caller, who can ask for less; here it means that the database was busy.
func mayPass(cause error) bool { return fault.From(cause).Retryable || errors.Is(cause, fault.Timeout) }

// lossLimit is how many times a task may lose its worker before it is given up.
func (k *Tasks[T]) lossLimit() int { return max(MaxLosses, k.kind.MaxLosses) }

// attempt runs the task within its time limit.
func (k *Tasks[T]) attempt(ctx context.Context, t *Task[T]) error {
	if t.lease.Losses >= k.lossLimit() {
		return fault.Newf(fault.InternalError, "The work was given up after its worker vanished %d times.", t.lease.Losses)
	}
	ctx, cancel := context.WithTimeout(ctx, k.kind.Timeout)
	defer cancel()
	return recovering(func() error { return k.kind.Run(ctx, t) })
}
