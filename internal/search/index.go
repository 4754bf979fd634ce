package search

import (
	"cmp"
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
		added, err := tx.Affect(ctx, x.withTerms(statement), append(slices.Clip(args), document(texts))...)
		return added > 0, err
	}
	return tx.InsertSearchable(ctx, string(x), document(texts), statement, args...)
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

func (x Index) seq() string {
	return `(SELECT seq FROM ` + string(x) + ` WHERE workspace_id = :workspace AND id = ?)`
}

// Matching returns a FROM clause that stands for the table's matching rows, and
// the one argument that it takes. It leaves the planner no choice but to start
// from the matches, so a rare word costs the same in a table of any size.
func (x Index) Matching(dialect db.Dialect, q Query) (from string, arg any) {
	table := string(x)
	if dialect == db.SQLite {
		return `(SELECT rowid AS hit FROM ` + table + `_search WHERE ` + table + `_search MATCH ?)
			CROSS JOIN ` + table + ` NOT INDEXED ON seq = hit`, q.written(`"`, `*`, ` AND `, ` OR `)
	}
	// The || hides the primary key from the planner, which would prefer it to the index of terms.
	return x.withIDs(dialect, `SELECT id FROM `+table+`_search WHERE terms @@ ?::text::tsquery AND workspace_id || '' = :workspace`),
		q.written(`'`, `:*`, ` & `, ` | `)
}

// withIDs returns a FROM clause that stands for the table's rows whose ids a query gives.
func (x Index) withIDs(dialect db.Dialect, query string) string {
	table := string(x)
	if dialect == db.SQLite {
		return `(SELECT id AS hit FROM (` + query + `)) CROSS JOIN ` + table + ` ON id = hit`
	}
	return `unnest(ARRAY(` + query + `)) AS hits (hit)
		CROSS JOIN LATERAL (SELECT * FROM ` + table + ` WHERE workspace_id = :workspace AND id = hit OFFSET 0) AS ` + table
}

// MatchingWithParts is [Index.Matching] for the rows that match, or that have a part which does.
func (x Index) MatchingWithParts(dialect db.Dialect, q Query) (from string, args []any) {
	whole, arg := x.Matching(dialect, q)
	parts, _ := Texts.Matching(dialect, q)
	return x.withIDs(dialect, `SELECT id FROM `+whole+` WHERE workspace_id = :workspace
		UNION SELECT substr(id, 1, `+dialect.Pick(`instr`, `strpos`)+`(id, '/') - 1) FROM `+parts+` WHERE workspace_id = :workspace AND id LIKE '%/%'`), []any{arg, arg}
}

// written returns the query in a database's syntax, given how that quotes a term,
// marks a prefix, and says "and" and "or".
func (q Query) written(quote, prefix, and, or string) string {
	var ways []string
	if len(q.terms) > 0 {
		ways = append(ways, `(`+quote+strings.Join(q.terms, quote+prefix+and+quote)+quote+prefix+`)`)
	}
	for _, term := range q.others {
		ways = append(ways, quote+term+quote)
	}
	return cmp.Or(strings.Join(ways, or), quote+"@@"+quote) // which is no term
}

// InsertLater is [Index.Insert] on PostgreSQL, by [db.Tx.ExecLater], for a statement that must add its row.
func (x Index) InsertLater(ctx context.Context, tx *db.Tx, statement string, args []any, texts ...string) error {
	return tx.ExecLater(ctx, x.withTerms(statement), append(slices.Clip(args), document(texts))...)
}

func (x Index) withTerms(insert string) string {
	return `WITH added AS (` + insert + ` RETURNING workspace_id, id)
		INSERT INTO ` + string(x) + `_search (workspace_id, id, terms) SELECT workspace_id, id, ` + postgresTerms + ` FROM added`
}
