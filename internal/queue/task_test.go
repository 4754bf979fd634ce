package queue_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/queue"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
)

// A fixture is a database whose tasks do as the test tells them.
type fixture struct {
	t      *testing.T
	db     *db.DB
	tasks  *queue.Tasks[string]
	begun  chan attempt
	failed chan error
}

// An attempt lasts until it is told how to end.
type attempt struct {
	*queue.Task[string]
	interrupted <-chan struct{}
	end         chan<- error
}

func each(t *testing.T, test func(*testing.T, *fixture)) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, location string) {
		f := &fixture{t: t, db: dbtest.Open(t, location), begun: make(chan attempt, 1000), failed: make(chan error, 10)}
		_, f.tasks = f.newQueue(1) // of a process that only queues
		test(t, f)
	})
}

func (f *fixture) newQueue(workers int) (*queue.Queue, *queue.Tasks[string]) {
	q := queue.New(f.db, slog.New(slog.DiscardHandler))
	return q, queue.Define(q, queue.Kind[string]{
		Name: "probe", Workers: workers, Backoff: []time.Duration{0, 0}, Timeout: time.Hour,
		Run: func(ctx context.Context, task *queue.Task[string]) error {
			end := make(chan error, 1)
			f.begun <- attempt{task, ctx.Done(), end}
			select {
			case err := <-end:
				return err
			case <-ctx.Done():
				return ctx.Err()
			}
		},
		Failed: func(_ context.Context, _ *queue.Task[string], cause error) error { f.failed <- cause; return nil },
	})
}

func (f *fixture) serve(q *queue.Queue) (stop func()) {
	ctx, cancel := context.WithCancel(f.t.Context())
	var serving sync.WaitGroup
	serving.Go(func() { q.Serve(ctx) })
	stop = func() { cancel(); serving.Wait() }
	f.t.Cleanup(stop)
	return stop
}

func (f *fixture) node(workers int) (stop func()) {
	q, _ := f.newQueue(workers)
	return f.serve(q)
}

func (f *fixture) write(workspace string, fn func(context.Context, *db.Tx) error) {
	f.t.Helper()
	if err := f.db.Write(f.t.Context(), workspace, func(tx *db.Tx) error { return fn(f.t.Context(), tx) }); err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) enqueue(workspace, name string, o queue.Options) {
	f.t.Helper()
	f.write(workspace, func(ctx context.Context, tx *db.Tx) error { return f.tasks.Enqueue(ctx, tx, name, o) })
}

func (f *fixture) exec(query string) {
	f.t.Helper()
	f.write("", func(ctx context.Context, tx *db.Tx) error { return tx.Global().Exec(ctx, query) })
}

func (f *fixture) next(name string) attempt {
	f.t.Helper()
	select {
	case a := <-f.begun:
		if name != "" && a.Args != name {
			f.t.Fatalf("%s began, want %s", a.Args, name)
		}
		return a
	case <-time.After(time.Minute):
		f.t.Fatalf("%s did not begin", name)
		return attempt{}
	}
}

// await returns once as many tasks meet a condition.
func (f *fixture) await(want int, condition string, args ...any) {
	f.t.Helper()
	for got, until := -1, time.Now().Add(time.Minute); got != want; time.Sleep(5 * time.Millisecond) {
		err := f.db.Global().Row(f.t.Context(), `SELECT COUNT(*) FROM queued_tasks WHERE `+condition, args...).Scan(&got)
		if err != nil || time.Now().After(until) {
			f.t.Fatalf("%d tasks have %s, want %d (%v)", got, condition, want, err)
		}
	}
}

func (f *fixture) isFencedOut(a attempt) bool {
	return errors.Is(f.db.Write(f.t.Context(), a.Workspace, func(tx *db.Tx) error { return a.Fence(f.t.Context(), tx) }), queue.ErrLeaseLost)
}

func TestATaskIsRetriedAndThenGivenUp(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		refusal := errors.New("refused")
		if err := f.db.Write(t.Context(), "a", func(tx *db.Tx) error {
			return errors.Join(f.tasks.Enqueue(t.Context(), tx, "rolled back", queue.Options{}), refusal)
		}); !errors.Is(err, refusal) {
			t.Fatal(err)
		}
		f.enqueue("a", "flaky", queue.Options{})
		f.enqueue("a", "wrong", queue.Options{})
		f.node(1)
		for failures := range 3 {
			a := f.next("flaky")
			if a.Failures != failures {
				t.Errorf("it counts %d failures, want %d", a.Failures, failures)
			}
			a.end <- refusal
		}
		f.next("wrong").end <- fault.New(fault.Conflict)
		if first, second := <-f.failed, <-f.failed; !errors.Is(first, refusal) || !errors.Is(second, fault.Conflict) {
			t.Errorf("they failed with %v and %v", first, second)
		}
		f.await(0, `TRUE`)
	})
}

func TestASnoozingTaskHoldsNoWorkerAndMissesNoWake(t *testing.T) {
	each(t, func(_ *testing.T, f *fixture) {
		wake := func(ctx context.Context, tx *db.Tx) error { return f.tasks.Wake(ctx, tx, "k") }
		f.enqueue("a", "step 1", queue.Options{Key: "k"})
		f.enqueue("a", "other", queue.Options{})
		f.enqueue("a", "tomorrow", queue.Options{At: time.Now().Add(24 * time.Hour)})
		f.node(1)
		a := f.next("step 1")
		f.write("a", func(ctx context.Context, tx *db.Tx) error { return a.Save(ctx, tx, "step 2") })
		a.end <- queue.Snooze(time.Hour)
		f.next("other").end <- nil
		f.write("a", wake)
		a = f.next("step 2")
		f.write("a", wake) // before it has snoozed
		a.end <- queue.Snooze(time.Hour)
		a = f.next("step 2")
		f.write("a", a.Finish)
		a.end <- errors.New("too late to matter")
		f.await(1, `TRUE`)
	})
}

func TestOnlyTheLatestAttemptCanCommit(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.enqueue("a", "old", queue.Options{Key: "k"})
		stop := f.node(4)
		f.next("old")
		stop() // which hands it back
		f.node(4)
		a := f.next("old")
		for losses := range queue.MaxLosses - 1 {
			for !f.isFencedOut(a) { // as if its node had stalled
				f.exec(`UPDATE queued_tasks SET lease_until = 1 WHERE losses = ` + fmt.Sprint(losses))
				select {
				case <-a.interrupted:
				case <-time.After(1500 * time.Millisecond):
				}
			}
			a = f.next("old")
		}
		f.enqueue("a", "new", queue.Options{Key: "k"})
		replacement := f.next("new")
		if !f.isFencedOut(a) || f.isFencedOut(replacement) {
			t.Error("the replacement, and only it, must be able to commit")
		}
		f.write("a", func(ctx context.Context, tx *db.Tx) error { return f.tasks.Cancel(ctx, tx, "k") })
		if <-replacement.interrupted; !f.isFencedOut(replacement) {
			t.Error("a cancelled task could commit")
		}
	})
}

func TestATaskThatKeepsLosingItsWorkerIsGivenUp(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.enqueue("a", "fatal", queue.Options{})
		f.exec(`UPDATE queued_tasks SET losses = 2, lease_until = 1`)
		f.node(1)
		if err := <-f.failed; !errors.Is(err, fault.InternalError) || len(f.begun) > 0 {
			t.Errorf("it failed with %v after %d more attempts", err, len(f.begun))
		}
	})
}

func TestMissedRunsOfAScheduleAreMadeUpOnce(t *testing.T) {
	each(t, func(_ *testing.T, f *fixture) {
		f.enqueue("a", "yearly", queue.Options{Schedule: queue.Schedule{Cron: "@yearly"}})
		f.await(1, `run_at > ?`, time.Now())
		f.exec(`UPDATE queued_tasks SET run_at = 1`)
		f.node(2)
		f.next("yearly").end <- nil
		f.await(1, `run_at > ? AND lease_until IS NULL`, time.Now())
	})
}

func TestABacklogIsWorkedOnceAndHoldsUpNobody(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		const backlog = 220
		f.write("a", func(ctx context.Context, tx *db.Tx) (err error) {
			for i := range backlog {
				err = errors.Join(err, f.tasks.Enqueue(ctx, tx, fmt.Sprint(i), queue.Options{}))
			}
			return err
		})
		f.node(2)
		f.node(2)
		held := []attempt{f.next(""), f.next("")} // which is the workspace's share
		f.enqueue("b", "stranger", queue.Options{})
		f.next("stranger").end <- nil
		worked := map[string]bool{}
		for _, a := range held {
			worked[a.Args] = true
			a.end <- nil
		}
		for range backlog - len(held) {
			a := f.next("")
			worked[a.Args] = true
			a.end <- nil
		}
		if f.await(0, `TRUE`); len(worked) != backlog {
			t.Errorf("%d of %d tasks were worked", len(worked), backlog)
		}
	})
}

func TestAChoreRunsOnOneNodeAndThenWaits(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		ran := make(chan struct{}, 10)
		for range 3 {
			q, _ := f.newQueue(1)
			q.Every(time.Hour, "tidy", func(context.Context) error { ran <- struct{}{}; panic("a chore's bug") })
			f.serve(q)
		}
		if f.await(1, `run_at > ?`, time.Now().Add(30*time.Minute)); len(ran) != 1 {
			t.Errorf("it ran %d times", len(ran))
		}
	})
}
