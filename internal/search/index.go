package search

import (
	"cmp"
	"context"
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

// newTerms takes the terms of new rows. SQLite writes a segment of its index at every
// savepoint, so it matters that these wait until a whole group of transactions commits.
var newTerms = &db.Buffer[entry]{Tables: []string{"_search"}, Last: true, Store: storeTerms}

type entry struct {
	index     Index
	id, terms string
}

// Add indexes a row that has just been inserted.
func (x Index) Add(ctx context.Context, tx *db.Tx, id string, texts ...string) error {
	return newTerms.Add(ctx, tx, entry{x, id, document(texts)})
}

func storeTerms(ctx context.Context, tx *db.Tx, entries []entry) error {
	rows := map[Index][][]any{}
	for _, e := range entries {
		if tx.Dialect() != db.SQLite {
			rows[e.index] = append(rows[e.index], []any{e.id, e.terms})
			continue
		}
		// One at a time, since a statement of several rows makes a savepoint. For a missing
		// row FTS5 would choose a number of its own, but it refuses a text.
		if err := tx.Exec(ctx, `INSERT INTO `+string(e.index)+`_search (rowid, terms) VALUES (coalesce(`+e.index.seq()+`, 'missing'), ?)`, e.id, e.terms); err != nil {
			return err
		}
	}
	for x, rows := range rows {
		insert := db.Insert{Into: string(x) + `_search (workspace_id, id, terms)`, Row: `(:workspace, ?, ` + postgresTerms + `)`}
		if err := insert.Store(ctx, tx, rows); err != nil {
			return err
		}
	}
	return nil
}

// Put replaces what is indexed for a row.
func (x Index) Put(ctx context.Context, tx *db.Tx, id string, texts ...string) error {
	query := `INSERT OR REPLACE INTO ` + string(x) + `_search (rowid, terms) VALUES (` + x.seq() + `, ?)`
	if tx.Dialect() != db.SQLite {
		query = `INSERT INTO ` + string(x) + `_search (workspace_id, id, terms) VALUES (:workspace, ?, ` + postgresTerms + `)
			ON CONFLICT (workspace_id, id) DO UPDATE SET terms = excluded.terms`
	}
	return tx.ExecLater(ctx, query, id, document(texts))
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
	// The subquery hides the terms, of which a phone number has so many that it would read the whole table.
	return x.withIDs(dialect, `SELECT id FROM `+table+`_search WHERE terms @@ (SELECT ?::text::tsquery) AND workspace_id || '' = :workspace`),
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
