package backup

import (
	"archive/zip"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/internal/store/db"
)

// dump writes the table's rows, and counts them.
func (t *table) dump(ctx context.Context, h db.Handle, w io.Writer) error {
	query, err := t.selection(ctx, h)
	if err != nil {
		return err
	}
	encoder, cells := json.NewEncoder(w), t.cells()
	encoder.SetEscapeHTML(false)
	return h.Each(ctx, func(row db.Scanner) error {
		if err := errors.Join(ctx.Err(), row.Scan(cells...)); err != nil {
			return err
		}
		t.Rows++
		return encoder.Encode(cells)
	}, query)
}

// selection returns the query for the table's rows.
func (t table) selection(ctx context.Context, h db.Handle) (string, error) {
	switch {
	case t.indexed() == "":
		return `SELECT ` + t.columnList() + ` FROM "` + t.Name + `"`, nil
	case h.Dialect() == db.PostgreSQL:
		return `SELECT workspace_id, id, array_to_string(tsvector_to_array(terms), ' ') FROM ` + t.Name, nil
	}
	// SQLite keeps no documents, only which rows each term is in.
	terms := "temp." + t.Name + "_terms"
	err := h.Each(ctx, nil, `CREATE VIRTUAL TABLE `+terms+` USING fts5vocab (main, `+t.Name+`, instance)`)
	return `SELECT workspace_id, id, coalesce(found.terms, '') FROM (
			SELECT doc, group_concat(term, ' ') AS terms FROM (SELECT doc, term FROM ` + terms + ` UNION ALL SELECT rowid, NULL FROM ` + t.Name + `) GROUP BY doc
		) AS found JOIN ` + t.indexed() + ` ON seq = doc`, err
}

// An INSERT takes so many rows, or fewer if they are large.
const batchRows, batchBytes = 25, 1 << 20

// load inserts the rows that [table.dump] wrote, and returns how many there were.
func (t table) load(ctx context.Context, tx *db.Tx, r io.Reader) (rows int64, err error) {
	decoder := json.NewDecoder(r)
	for decoder.More() {
		var args []any
		n := 0
		for start := decoder.InputOffset(); n < batchRows && decoder.InputOffset()-start < batchBytes && decoder.More(); n++ {
			cells := t.cells()
			if err := decoder.Decode(&cells); err != nil {
				return 0, damaged(err)
			}
			if len(cells) != len(t.Columns) {
				return 0, damaged(fmt.Errorf("a row of %s has %d values for %d columns", t.Name, len(cells), len(t.Columns)))
			}
			args = append(args, cells...)
		}
		if err := errors.Join(ctx.Err(), tx.Exec(ctx, t.insertion(tx.Dialect(), n), args...)); err != nil {
			return 0, err
		}
		rows += int64(n)
	}
	// The archive checks an entry's checksum at its end.
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return 0, damaged(cmp.Or(err, zip.ErrFormat))
	}
	return rows, nil
}

// insertion returns the statement that inserts n rows.
func (t table) insertion(dialect db.Dialect, n int) string {
	columns, row := t.columnList(), db.Placeholders(len(t.Columns))
	switch {
	case t.indexed() == "":
	case dialect == db.PostgreSQL:
		row = `?, ?, array_to_tsvector(string_to_array(?, ' '))`
	default:
		columns, row = `rowid, terms`, `(SELECT seq FROM `+t.indexed()+` WHERE workspace_id = ? AND id = ?), ?`
	}
	return `INSERT INTO "` + t.Name + `" (` + columns + `) VALUES (` + strings.Join(slices.Repeat([]string{row}, n), "), (") + `)`
}

// unordered runs fn, which may change tables in any order, and checks the foreign
// keys only afterwards.
func unordered(ctx context.Context, tx *db.Tx, fn func() error) error {
	if tx.Dialect() == db.SQLite {
		if err := tx.Exec(ctx, `PRAGMA defer_foreign_keys = ON`); err != nil { // until the commit
			return err
		}
		return fn()
	}
	type key struct{ drop, add string }
	keys, err := db.All(ctx, tx.Handle, func(row db.Scanner) (k key, err error) {
		err = row.Scan(&k.drop, &k.add)
		return k, err
	}, `SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname),
			format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid))
		FROM pg_constraint WHERE contype = 'f' AND connamespace = current_schema()::regnamespace`)
	for i := 0; err == nil && i < len(keys); i++ {
		err = tx.Exec(ctx, keys[i].drop)
	}
	if err == nil {
		err = fn()
	}
	for i := 0; err == nil && i < len(keys); i++ {
		err = tx.Exec(ctx, keys[i].add)
	}
	return err
}
