package db_test

import (
	"errors"
	"testing"

	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
)

func TestWhatIsPutOffIsSeenUndoneAndCommittedInOrder(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		ctx, d, refused := t.Context(), dbtest.Open(t, location), errors.New("refused")
		err := d.Write(ctx, "ws_default", func(tx *db.Tx) error {
			tx = tx.Global()
			create := tx.Exec(ctx, `CREATE TABLE notes (seq INTEGER PRIMARY KEY)`)
			if tx.Dialect() == db.SQLite {
				create = errors.Join(create, tx.Exec(ctx, `CREATE VIRTUAL TABLE notes_search USING fts5 (terms)`))
			}
			table, add := "notes", func(n int) error { return tx.ExecLater(ctx, `INSERT INTO notes (seq) VALUES (?)`, db.Null(&n)) }
			if tx.Dialect() == db.SQLite {
				table, add = "notes_search", func(n int) error {
					_, err := tx.InsertSearchable(ctx, "notes", "word", `INSERT INTO notes (seq) VALUES (?)`, n)
					return err
				}
			}
			var seen int
			first := add(1)
			undone := tx.Try(ctx, func() error {
				return errors.Join(add(2), tx.Row(ctx, `SELECT COUNT(*) FROM `+table).Scan(&seen), add(3), refused)
			})
			if seen != 2 || undone.Error() != refused.Error() {
				t.Errorf("the attempt saw %d rows, and ended in %v", seen, undone)
			}
			return errors.Join(create, first, add(4))
		})
		query := d.Dialect().Pick(`SELECT group_concat(rowid) FROM notes_search`, `SELECT string_agg(seq::text, ',' ORDER BY seq) FROM notes`)
		var stored string
		if err := errors.Join(err, d.Global().Row(ctx, query).Scan(&stored)); err != nil || stored != "1,4" {
			t.Errorf("%q are stored: %v", stored, err)
		}
	})
}
