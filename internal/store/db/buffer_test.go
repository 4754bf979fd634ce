package db_test

import (
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
)

var (
	buffered   = &db.Buffer[[]any]{Tables: []string{"numbers"}, Store: db.Insert{Into: `numbers (workspace_id, n)`, Row: `(:workspace, ?)`}.Store}
	errRefused = errors.New("refused")
)

// eachWithNumbers gives a test an empty table, and a function that reads a workspace's rows.
func eachWithNumbers(t *testing.T, test func(t *testing.T, d *db.DB, stored func(workspace string) []int)) {
	dbtest.EachMigrated(t, func(t *testing.T, location string) {
		d := dbtest.Open(t, location)
		err := d.Write(t.Context(), "", func(tx *db.Tx) error {
			return tx.Global().Exec(t.Context(), `CREATE TABLE numbers (workspace_id TEXT, n INTEGER UNIQUE)`)
		})
		if err != nil {
			t.Fatal(err)
		}
		test(t, d, func(workspace string) []int {
			all, err := db.All(t.Context(), d.Read(workspace), db.Column[int], `SELECT n FROM numbers WHERE workspace_id = :workspace ORDER BY n`)
			if err != nil {
				t.Fatal(err)
			}
			return all
		})
	})
}

func TestWhatIsPutOffIsSeenUndoneAndCommitted(t *testing.T) {
	eachWithNumbers(t, func(t *testing.T, d *db.DB, stored func(string) []int) {
		ctx := t.Context()
		for workspace, add := range map[string]func(*db.Tx, int) error{
			"buffer": func(tx *db.Tx, n int) error { return buffered.Add(ctx, tx, []any{n}) },
			"later": func(tx *db.Tx, n int) error {
				return tx.ExecLater(ctx, `INSERT INTO numbers (workspace_id, n) VALUES (:workspace, ? - 10)`, db.Null(&n))
			},
		} {
			err := d.Write(ctx, workspace, func(tx *db.Tx) error {
				var seen int
				first := add(tx, 1)
				undone := tx.Try(ctx, func() error {
					return errors.Join(add(tx, 2), tx.Row(ctx, `SELECT COUNT(*) FROM numbers WHERE workspace_id = :workspace`).Scan(&seen), add(tx, 3), errRefused)
				})
				if seen != 2 || undone.Error() != errRefused.Error() {
					t.Errorf("%s: the attempt saw %d rows, and ended in %v", workspace, seen, undone)
				}
				return errors.Join(first, add(tx, 4))
			})
			if err != nil {
				t.Fatal(err)
			}
		}
		if buffer, later := stored("buffer"), stored("later"); !slices.Equal(buffer, []int{1, 4}) || !slices.Equal(later, []int{-9, -6}) {
			t.Errorf("%v and %v are stored", buffer, later)
		}
	})
}

// On SQLite these transactions share groups, and so store and undo each other's rows.
func TestOnlyCommittedTransactionsKeepTheirBufferedRows(t *testing.T) {
	eachWithNumbers(t, func(t *testing.T, d *db.DB, stored func(string) []int) {
		ctx, want := t.Context(), map[string][]int{}
		var writers sync.WaitGroup
		for i := range 200 {
			workspace, first, count := []string{"a", "b"}[i%2], i*2000, 1+i%23
			reads, fails, collides := i%3 == 0, i%5 == 0, i%7 == 0
			if i == 1 {
				count = 1500
			}
			for n := first; n < first+count && !fails && !collides; n++ {
				want[workspace] = append(want[workspace], n)
			}
			writers.Go(func() {
				err := d.Write(ctx, workspace, func(tx *db.Tx) (err error) {
					for n := first; n < first+count; n++ {
						err = errors.Join(err, buffered.Add(ctx, tx, []any{n}))
					}
					if reads {
						found, failure := tx.Exists(ctx, `SELECT 1 FROM numbers WHERE workspace_id = :workspace AND n = ?`, first)
						if !found {
							t.Errorf("transaction %d does not see its row: %v", i, failure)
						}
					}
					if collides { // and takes no notice
						_, _ = buffered.Add(ctx, tx, []any{first}), tx.Flush(ctx)
					} else if fails {
						return errRefused
					}
					return err
				})
				if (err != nil) != (fails || collides) || db.IsUnique(err) != collides {
					t.Errorf("transaction %d: %v", i, err)
				}
			})
		}
		writers.Wait()
		for workspace, numbers := range want {
			if got := stored(workspace); !slices.Equal(got, numbers) {
				t.Errorf("%s has %d rows, want %d", workspace, len(got), len(numbers))
			}
		}
	})
}

func TestAnUnmetRequirementFailsItsTransactionWhateverThatDoes(t *testing.T) {
	eachWithNumbers(t, func(t *testing.T, d *db.DB, stored func(string) []int) {
		ctx, unmet := t.Context(), errors.New("unmet")
		require := func(tx *db.Tx, met int) {
			_ = tx.Global().Require(ctx, func() error { return unmet }, `SELECT 1 WHERE 1 = ?`, met)
		}
		insert := func(tx *db.Tx) { _ = tx.Exec(ctx, `INSERT INTO numbers (workspace_id, n) VALUES (:workspace, 1)`) }
		//nolint:unparam // most take no notice of the failure
		for name, fn := range map[string]func(*db.Tx) error{
			"goes on":   func(tx *db.Tx) error { require(tx, 0); insert(tx); return nil },
			"ends":      func(tx *db.Tx) error { insert(tx); require(tx, 0); return nil },
			"fails too": func(tx *db.Tx) error { require(tx, 0); return errRefused },
			"undoes its attempt": func(tx *db.Tx) error {
				_ = tx.Try(ctx, func() error { require(tx, 0); return errRefused })
				insert(tx)
				return nil
			},
		} {
			if err := d.Write(ctx, "a", fn); !errors.Is(err, unmet) || len(stored("a")) > 0 {
				t.Errorf("one that %s stored %v, and ended in %v", name, stored("a"), err)
			}
		}
		if err := d.Write(ctx, "a", func(tx *db.Tx) error { require(tx, 1); insert(tx); return nil }); err != nil || len(stored("a")) != 1 {
			t.Errorf("one whose requirement is met stored %v: %v", stored("a"), err)
		}
	})
}
