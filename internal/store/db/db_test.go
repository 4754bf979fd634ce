package db_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
)

// each runs test on both databases, with a table of notes.
func each(t *testing.T, test func(*testing.T, *db.DB)) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, location string) {
		d := dbtest.Open(t, location)
		write(t, d, func(tx *db.Tx) error {
			return tx.Global().Exec(t.Context(), `CREATE TABLE notes (ws TEXT, id TEXT PRIMARY KEY, n BIGINT, tags TEXT)`)
		})
		test(t, d)
	})
}

func write(t *testing.T, d *db.DB, fn func(*db.Tx) error) {
	t.Helper()
	if err := d.Write(t.Context(), "a", fn); err != nil {
		t.Error(err)
	}
}

func insert(t *testing.T, tx *db.Tx, id string) error {
	return tx.Exec(t.Context(), `INSERT INTO notes (ws, id, n) VALUES (:workspace, ?, 0)`, id)
}

func stored(t *testing.T, h db.Handle) string {
	t.Helper()
	found, err := db.All(t.Context(), h, db.Column[string], `SELECT id FROM notes WHERE ws = :workspace AND id <> '?' ORDER BY id`)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(found, " ")
}

func panics(fn func()) (panicked bool) {
	defer func() { panicked = recover() != nil }()
	fn()
	return false
}

func TestHandleKeepsToItsWorkspace(t *testing.T) {
	each(t, func(t *testing.T, d *db.DB) {
		write(t, d, func(tx *db.Tx) error { return errors.Join(insert(t, tx, "mine"), insert(t, tx.In("b"), "theirs")) })
		if got := stored(t, d.Read("a")); got != "mine" {
			t.Errorf("workspace a holds %q", got)
		}
		if !panics(func() { d.Read("a").Row(t.Context(), `SELECT id FROM notes`) }) {
			t.Error("a query without :workspace was run")
		}
	})
}

func TestOnlySuccessfulWritesLast(t *testing.T) {
	each(t, func(t *testing.T, d *db.DB) {
		refusal := errors.New("refused")
		var want []string
		var writers sync.WaitGroup
		for i := range 60 {
			id := fmt.Sprintf("%02d", i)
			if i%3 == 0 {
				want = append(want, id)
			}
			writers.Go(func() {
				var err error
				committed := false
				panicked := panics(func() {
					err = d.Write(t.Context(), "a", func(tx *db.Tx) error {
						tx.AfterCommit(func() { committed = true })
						if err := insert(t, tx, id); err != nil || i%3 == 0 {
							return err
						}
						if i%3 == 1 {
							return refusal
						}
						panic("bug")
					})
				})
				if committed != (i%3 == 0) || errors.Is(err, refusal) != (i%3 == 1) || panicked != (i%3 == 2) {
					t.Errorf("write %d: committed %v, error %v, panicked %v", i, committed, err, panicked)
				}
			})
		}
		writers.Wait()
		if got := stored(t, d.Read("a")); got != strings.Join(want, " ") {
			t.Errorf("stored %q, want %q", got, want)
		}
	})
}

func TestTrySurvivesAFailedStatement(t *testing.T) {
	each(t, func(t *testing.T, d *db.DB) {
		write(t, d, func(tx *db.Tx) error {
			first := insert(t, tx, "x")
			err := tx.Try(t.Context(), func() error { return errors.Join(insert(t, tx, "undone"), insert(t, tx, "x")) })
			if !db.IsUnique(err) {
				t.Errorf("a duplicate gave %v", err)
			}
			return errors.Join(first, insert(t, tx, "y"))
		})
		if got := stored(t, d.Read("a")); got != "x y" {
			t.Errorf("stored %q", got)
		}
	})
}

func TestLockSerialisesReadThenWrite(t *testing.T) {
	each(t, func(t *testing.T, d *db.DB) {
		ctx := t.Context()
		write(t, d, func(tx *db.Tx) error { return insert(t, tx, "counter") })
		const read = `SELECT n FROM notes WHERE ws = :workspace`
		var writers sync.WaitGroup
		for range 40 {
			writers.Go(func() {
				write(t, d, func(tx *db.Tx) error {
					var n int
					err := errors.Join(tx.Lock(ctx, "counter"), tx.Row(ctx, read).Scan(&n))
					return errors.Join(err, tx.Exec(ctx, `UPDATE notes SET n = ? WHERE ws = :workspace`, n+1))
				})
			})
		}
		writers.Wait()
		var n int
		if err := d.Read("a").Row(ctx, read).Scan(&n); err != nil || n != 40 {
			t.Errorf("counted to %d, error %v", n, err)
		}
	})
}

func TestValuesReadBack(t *testing.T) {
	each(t, func(t *testing.T, d *db.DB) {
		for _, want := range []struct {
			id   string
			at   time.Time
			tags []string
		}{{"full", db.Now(), []string{"é"}}, {id: "empty"}} {
			write(t, d, func(tx *db.Tx) error {
				return tx.Exec(t.Context(), `INSERT INTO notes VALUES (:workspace, ?, ?, ?)`, want.id, want.at, db.JSON(&want.tags))
			})
			got := want
			got.at, got.tags = time.Now(), []string{"stale"}
			err := d.Read("a").Row(t.Context(), `SELECT n, tags FROM notes WHERE ws = :workspace AND id = ?`, want.id).
				Scan(&got.at, db.JSON(&got.tags))
			if err != nil || fmt.Sprint(got) != fmt.Sprint(want) {
				t.Errorf("read %v, want %v, error %v", got, want, err)
			}
		}
	})
}

func TestMigrationsRunOnceAndRefuseANewerDatabase(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, location string) {
		var nodes sync.WaitGroup
		for range 4 {
			nodes.Go(func() {
				d := db.New(location)
				if err := errors.Join(d.Open(t.Context()), d.Close()); err != nil {
					t.Error(err)
				}
			})
		}
		nodes.Wait()
		write(t, dbtest.Open(t, location), func(tx *db.Tx) error {
			return tx.Global().Exec(t.Context(), `INSERT INTO migrations (version_id, is_applied) VALUES (99999, TRUE)`)
		})
		if err := db.New(location).Open(t.Context()); err == nil || !strings.Contains(err.Error(), "newer") {
			t.Errorf("opening a newer database gave %v", err)
		}
	})
}

func TestSQLiteProcessesTakeTurns(t *testing.T) {
	t.Parallel()
	location := dbtest.New(t, db.SQLite)
	importer, other := dbtest.Open(t, location), dbtest.Open(t, location)
	var chunks atomic.Int32
	var done atomic.Bool
	var importing sync.WaitGroup
	began := make(chan struct{}, 1)
	importing.Go(func() {
		for !done.Load() {
			write(t, importer, func(*db.Tx) error {
				select {
				case began <- struct{}{}:
				default:
				}
				time.Sleep(50 * time.Millisecond) // a chunk's work, with no pause after it
				chunks.Add(1)
				return nil
			})
		}
	})
	const writes = 5
	for range writes {
		<-began
		write(t, other, func(*db.Tx) error { return nil })
	}
	done.Store(true)
	if importing.Wait(); chunks.Load() > 10*writes {
		t.Errorf("%d writes waited for %d chunks", writes, chunks.Load())
	}
}
