package db_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
)

// endless is a query that never ends by itself.
const endless = `WITH RECURSIVE n (i) AS (SELECT CAST(1 AS BIGINT) UNION ALL SELECT i + 1 FROM n) SELECT i FROM n WHERE i = 0 AND CAST(:workspace AS TEXT) <> ''`

func openWith(t *testing.T, location string, limits db.Limits) *db.DB {
	t.Helper()
	d := db.NewWith(location, limits)
	if err := d.Open(t.Context()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = d.Close() })
	return d
}

func awaitWaiting(d *db.DB, scans, writes int) {
	for s, w := d.Waiting(); s != scans || w != writes; s, w = d.Waiting() {
		time.Sleep(time.Millisecond)
	}
}

// holdWriter begins a write in the workspace, which lasts until release is called.
func holdWriter(t *testing.T, d *db.DB, workspace string) (release func()) {
	holding, done := make(chan struct{}), make(chan struct{})
	var writer sync.WaitGroup
	writer.Go(func() {
		if err := d.Write(t.Context(), workspace, func(*db.Tx) error { close(holding); <-done; return nil }); err != nil {
			t.Error(err)
		}
	})
	<-holding
	return func() { close(done); writer.Wait() }
}

func TestEveryQueryEndsAtItsLimitOrWithItsCaller(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, location string) {
		d := openWith(t, location, db.Limits{Timeout: 200 * time.Millisecond})
		for name, run := range map[string]func(context.Context) error{
			"Row":    func(ctx context.Context) error { return d.Read("a").Row(ctx, endless).Scan(new(int)) },
			"Global": func(ctx context.Context) error { return d.Read("a").Global().Each(ctx, nil, endless) },
			"in a write": func(ctx context.Context) error {
				return d.Write(ctx, "a", func(tx *db.Tx) error { return tx.Row(ctx, `SELECT * FROM (`+endless+`) AS e`).Scan(new(int)) })
			},
		} {
			if e := fault.From(run(t.Context())); e == nil || e.Code != fault.Timeout || e.Seconds != 1 {
				t.Errorf("%s ended with %v", name, e)
			}
			ctx, cancel := context.WithCancel(db.WithoutTimeout(t.Context()))
			time.AfterFunc(300*time.Millisecond, cancel)
			if err := run(ctx); !errors.Is(err, context.Canceled) {
				t.Errorf("%s, with no limit, ended with %v when its caller left", name, err)
			}
		}
		err := d.Write(t.Context(), "a", func(tx *db.Tx) error {
			return tx.Exec(t.Context(), `INSERT INTO blob_holds (id, held_until) SELECT 'x', i FROM (`+endless+`) AS e`)
		})
		if !errors.Is(err, fault.Timeout) {
			t.Errorf("an endless change ended with %v", err)
		}
		ctx := db.WithoutTimeout(t.Context())
		write(t, d, func(tx *db.Tx) error { return tx.Global().Exec(ctx, `DELETE FROM blob_holds`) })
	})
}

func TestOnlyLookupsByKeyAreRunUnwatched(t *testing.T) {
	t.Parallel()
	d := dbtest.Open(t, dbtest.New(t, db.SQLite))
	for column, want := range map[string]bool{"id": true, "tool": false} {
		query := `SELECT status FROM jobs WHERE workspace_id = :workspace AND ` + column + ` = ?`
		if err := d.Read("a").Row(t.Context(), query, "x").Scan(new(string)); !errors.Is(err, db.ErrNoRows) || d.IsBrief(query) != want {
			t.Errorf("by %s: brief is %v, error %v", column, d.IsBrief(query), err)
		}
	}
}

func TestScansHoldUpNeitherLookupsNorOtherWorkspaces(t *testing.T) {
	each(t, func(t *testing.T, d *db.DB) {
		write(t, d, func(tx *db.Tx) error { return errors.Join(insert(t, tx, "mine"), insert(t, tx.In("b"), "theirs")) })
		const scans = 200 // more than there are connections
		var running sync.WaitGroup
		begun, done := make(chan struct{}, scans), make(chan struct{})
		for i := range scans {
			running.Go(func() {
				err := d.Read("a").Each(t.Context(), func(db.Scanner) error { begun <- struct{}{}; <-done; return nil },
					fmt.Sprintf(`SELECT %d FROM notes WHERE ws = :workspace ORDER BY n`, i%7))
				if err != nil {
					t.Error(err)
				}
			})
		}
		for waiting := 0; waiting+len(begun) < scans; waiting, _ = d.Waiting() {
			time.Sleep(time.Millisecond)
		}
		if err := d.Read("a").Row(t.Context(), `SELECT id FROM notes WHERE ws = :workspace AND id = 'mine'`).Scan(new(string)); err != nil {
			t.Errorf("a lookup in the busy workspace: %v", err)
		}
		if err := d.Global().Row(t.Context(), `SELECT id FROM workspaces ORDER BY id`).Scan(new(string)); err != nil {
			t.Errorf("a query outside any workspace: %v", err)
		}
		if got := stored(t, d.Read("b")); got != "theirs" {
			t.Errorf("another workspace's scan found %q", got)
		}
		close(done)
		running.Wait()
	})
}

func TestWorkspacesTakeTurnsAtWritingAndCanLeaveTheLine(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, location string) {
		d := openWith(t, location, db.Limits{Writers: 1})
		release := holdWriter(t, d, "a")
		var order []string
		var writers sync.WaitGroup
		for i, workspace := range strings.Fields("a a a b") {
			writers.Go(func() {
				if err := d.Write(t.Context(), workspace, func(*db.Tx) error { order = append(order, workspace); return nil }); err != nil {
					t.Error(err)
				}
			})
			awaitWaiting(d, 0, i+1)
		}
		ctx, cancel := context.WithCancel(t.Context())
		go func() { awaitWaiting(d, 0, 5); cancel() }()
		if err := d.Write(ctx, "c", nil); !errors.Is(err, context.Canceled) {
			t.Errorf("a caller that left got %v", err)
		}
		release()
		if writers.Wait(); !slices.Equal(order, []string{"b", "a", "a", "a"}) {
			t.Errorf("the writes went %v", order)
		}
	})
}

func TestTheWaitToWriteIsLimited(t *testing.T) {
	t.Parallel()
	location := dbtest.New(t, db.SQLite)
	d, otherProcess := openWith(t, location, db.Limits{Timeout: 50 * time.Millisecond}), dbtest.Open(t, location)
	release := holdWriter(t, d, "a")
	if err := d.Write(t.Context(), "b", nil); !errors.Is(err, fault.Timeout) {
		t.Errorf("the wait ended with %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(50*time.Millisecond, cancel)
	if err := otherProcess.Write(ctx, "b", nil); !errors.Is(err, context.Canceled) {
		t.Errorf("the wait for another process ended with %v", err)
	}
	release()
	write(t, otherProcess, func(*db.Tx) error { return nil })
}

func TestTheStatementCacheKeepsWhatIsInUse(t *testing.T) {
	t.Parallel()
	d := dbtest.Open(t, dbtest.New(t, db.SQLite))
	query := func(n int) string { return fmt.Sprintf(`SELECT %d`, n) }
	for n := range 1000 {
		for _, want := range []int{n, 0} {
			var got int
			if err := d.Global().Row(t.Context(), query(want)).Scan(&got); err != nil || got != want {
				t.Fatalf("got %d and %v, want %d", got, err, want)
			}
		}
	}
	if !d.IsCached(query(0)) || d.IsCached(query(1)) || !d.IsCached(query(999)) {
		t.Error("the cache must drop only what has gone unused")
	}
}

func TestADeadlockOnPostgreSQLIsRunAgain(t *testing.T) {
	t.Parallel()
	d := dbtest.Open(t, dbtest.New(t, db.PostgreSQL))
	var holding, writers sync.WaitGroup
	holding.Add(2)
	var runs [2]int
	for i, names := range [][2]string{{"x", "y"}, {"y", "x"}} {
		writers.Go(func() {
			write(t, d, func(tx *db.Tx) error {
				if err := tx.Lock(t.Context(), names[0]); err != nil {
					return err
				}
				if runs[i]++; runs[i] == 1 {
					holding.Done()
					holding.Wait()
				}
				return tx.Lock(t.Context(), names[1])
			})
		})
	}
	if writers.Wait(); runs[0]+runs[1] < 3 {
		t.Errorf("the transactions ran %v times", runs)
	}
}

func TestTheLogIsCutBackOnceItsReadersHaveMovedOn(t *testing.T) {
	t.Parallel()
	location := dbtest.New(t, db.SQLite)
	d, ctx := dbtest.Open(t, location), t.Context()
	logSize := func() int64 {
		t.Helper()
		err := d.Maintain(ctx)
		info, missing := os.Stat(location + "-wal")
		if err != nil || missing != nil {
			t.Fatal(err, missing)
		}
		return info.Size()
	}
	err := d.Snapshot(ctx, func(h db.Handle) error {
		err := h.Row(ctx, `SELECT COUNT(*) FROM workspaces`).Scan(new(int))
		write(t, d, func(tx *db.Tx) error { return tx.Global().Exec(ctx, `CREATE TABLE big AS SELECT zeroblob(40000000)`) })
		if size := logSize(); size < 40e6 {
			t.Errorf("under a reader the log has %d bytes", size)
		}
		return err
	})
	if size := logSize(); err != nil || size != 0 {
		t.Errorf("afterwards the log has %d bytes, error %v", size, err)
	}
}
