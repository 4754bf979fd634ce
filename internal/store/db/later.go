package db

import (
	"context"
	"database/sql/driver"
)

// ExecLater is [Tx.Exec] for a statement that nothing but a failure of the database can
// refuse. On PostgreSQL it shares a round trip with the next one, which then reports its error.
func (tx *Tx) ExecLater(ctx context.Context, query string, args ...any) error {
	p, isPipeline := tx.t.conn.(*pipeline)
	if !isPipeline {
		return tx.Exec(ctx, query, args...)
	}
	s, args := tx.bind(query, args)
	for i, arg := range args {
		if pointing, ok := arg.(driver.Valuer); ok { // at a variable, which may change meanwhile
			var err error
			if args[i], err = pointing.Value(); err != nil {
				return err
			}
		}
	}
	p.waiting.Queue(s.text, args...)
	return nil
}

// searchSuffix ends the name of each table of full-text terms.
const searchSuffix = "_search"

// InsertSearchable runs an INSERT of one row on SQLite, and reports whether it added the row.
// If so, it gives the row its terms in the table that is named after its own.
//
// SQLite writes a segment of such an index at every savepoint, and each transaction of a
// group has one. So terms wait for the commit, or for a statement that names such a table.
func (tx *Tx) InsertSearchable(ctx context.Context, table, terms, query string, args ...any) (bool, error) {
	s, args := tx.bind(query, args)
	result, err := tx.t.exec(ctx, s, args)
	if err != nil {
		return false, err
	}
	if added, err := result.RowsAffected(); added == 0 {
		return false, err
	}
	row, err := result.LastInsertId()
	tx.t.terms.all = append(tx.t.terms.all, rowTerms{table, row, terms})
	return true, err
}

type rowTerms struct {
	table string
	row   int64
	terms string
}

// pendingTerms holds a group's, of which the first few have been written. Putting back
// an earlier value of it is what undoing a savepoint does to the tables.
type pendingTerms struct {
	all     []rowTerms
	written int
}

func (t *transaction) writeTerms(ctx context.Context) error {
	left := t.terms.all[t.terms.written:]
	t.terms.written = len(t.terms.all)
	for _, r := range left {
		s := t.statement(`INSERT INTO ` + r.table + searchSuffix + ` (rowid, terms) VALUES (?, ?)`)
		if _, err := t.exec(context.WithoutCancel(ctx), s, []any{r.row, r.terms}); err != nil {
			return err
		}
	}
	return nil
}
