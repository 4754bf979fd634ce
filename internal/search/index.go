package search

import (
	"context"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/internal/store/db"
)

// An Index holds the terms of one table's rows, and is named after that table.
//
// The table is keyed by (workspace_id, id), and on SQLite also has the column
// "seq INTEGER PRIMARY KEY". Beside it stands TABLE_search: an FTS5 table keyed
// by seq on SQLite, and a table of tsvectors on PostgreSQL.
type Index string

// postgresTerms turns an argument that holds a document into a tsvector, without
// PostgreSQL's own parser.
const postgresTerms = `array_to_tsvector(string_to_array(?, ' '))`

// Insert runs a statement that inserts at most one row into the table, indexes
// that row, and reports whether there was one. It costs a look-up or a round
// trip less than the statement followed by [Index.Put].
func (x Index) Insert(ctx context.Context, tx *db.Tx, statement string, args []any, texts ...string) (bool, error) {
	if tx.Dialect() != db.SQLite {
		added, err := tx.Affect(ctx, `WITH added AS (`+statement+` RETURNING workspace_id, id)
			INSERT INTO `+string(x)+`_search (workspace_id, id, terms) SELECT workspace_id, id, `+postgresTerms+` FROM added`,
			append(slices.Clip(args), document(texts))...)
		return added > 0, err
	}
	if added, err := tx.Affect(ctx, statement, args...); added == 0 {
		return false, err
	}
	return true, tx.Global().Exec(ctx, `INSERT INTO `+string(x)+`_search (rowid, terms) VALUES (last_insert_rowid(), ?)`, document(texts))
}

// Put replaces what is indexed for a row.
func (x Index) Put(ctx context.Context, tx *db.Tx, id string, texts ...string) error {
	query := `INSERT OR REPLACE INTO ` + string(x) + `_search (rowid, terms) VALUES (` + x.seq() + `, ?)`
	if tx.Dialect() != db.SQLite {
		query = `INSERT INTO ` + string(x) + `_search (workspace_id, id, terms) VALUES (:workspace, ?, ` + postgresTerms + `)
			ON CONFLICT (workspace_id, id) DO UPDATE SET terms = excluded.terms`
	}
	return tx.Exec(ctx, query, id, document(texts))
}

// Delete removes a row from the table and from its index.
func (x Index) Delete(ctx context.Context, tx *db.Tx, id string) error {
	const row = `workspace_id = :workspace AND id = ?`
	entry := row
	if tx.Dialect() == db.SQLite {
		entry = `rowid = ` + x.seq()
	}
	if err := tx.Exec(ctx, `DELETE FROM `+string(x)+`_search WHERE `+entry, id); err != nil {
		return err
	}
	return tx.Exec(ctx, `DELETE FROM `+string(x)+` WHERE `+row, id)
}

// Compact drops the terms of deleted rows and of earlier versions, which FTS5
// only marks as gone; its secure-delete needs to be told a row's terms, and so
// does nothing for a table without content. It rewrites the index of every
// workspace. PostgreSQL's vacuum does the same by itself.
func (x Index) Compact(ctx context.Context, tx *db.Tx) error {
	if tx.Dialect() != db.SQLite {
		return nil
	}
	return tx.Global().Exec(ctx, `INSERT INTO `+string(x)+`_search (`+string(x)+`_search) VALUES ('optimize')`)
}

func (x Index) seq() string {
	return `(SELECT seq FROM ` + string(x) + ` WHERE workspace_id = :workspace AND id = ?)`
}

// Matching returns a FROM clause that stands for the table's matching rows, and
// the one argument that it takes. It leaves the planner no choice but to start
// from the matches, so a rare word costs the same in a table of any size.
func (x Index) Matching(dialect db.Dialect, q Query) (from string, arg any) {
	table, terms := string(x), q.terms
	if len(terms) == 0 {
		terms = []string{"@"} // which begins no term
	}
	if dialect == db.SQLite {
		return `(SELECT rowid AS hit FROM ` + table + `_search WHERE ` + table + `_search MATCH ?)
			CROSS JOIN ` + table + ` NOT INDEXED ON seq = hit`, `"` + strings.Join(terms, `"* "`) + `"*`
	}
	// The || hides the primary key from the planner, which would prefer it to the index of terms.
	return `unnest(ARRAY(SELECT id FROM ` + table + `_search WHERE terms @@ ?::text::tsquery AND workspace_id || '' = :workspace)) AS hits (hit)
		CROSS JOIN LATERAL (SELECT * FROM ` + table + ` WHERE workspace_id = :workspace AND id = hit OFFSET 0) AS ` + table,
		`'` + strings.Join(terms, `':* & '`) + `':*`
}
