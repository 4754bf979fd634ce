package record

import (
	"context"
	"slices"
	"strconv"

	"github.com/bureauhq/bureau/internal/expression"
	"github.com/bureauhq/bureau/internal/store/db"
)

// The table field_values is the index of the defined fields that have one. It has
// a row for each value of each record, live or deleted, and sorts as lists do.

// An indexEntry is a value as field_values holds it. A number has no text, and a
// text has the number 0. The zero entry stands for an empty field.
type indexEntry struct {
	filled int64
	number float64
	text   string
}

// entryOf returns the entry of a value that is not empty. Of a text it keeps what
// decides its place in a sort, so a match in the index is only a candidate.
func entryOf(value any) indexEntry {
	switch v := value.(type) {
	case int64:
		return indexEntry{filled: 1, number: float64(v)}
	case float64:
		return indexEntry{filled: 1, number: v}
	}
	text, length := value.(string), 0
	for at := range text {
		if length++; length > sortedLength {
			text = text[:at]
			break
		}
	}
	return indexEntry{filled: 1, text: expression.LowerASCII(text)}
}

// entries returns those of a record for a column. Only a field that can be sorted
// by needs one for being empty.
func (r *Record) entries(c *column) (entries []indexEntry) {
	switch {
	case r.ID() == "":
	case c.class == list:
		for _, item := range r.texts(c) {
			entries = append(entries, entryOf(item))
		}
	case r.values[c.at] != nil:
		entries = append(entries, entryOf(r.values[c.at]))
	case c.defined.Indexed:
		entries = append(entries, indexEntry{})
	}
	return entries
}

// indexed reports whether field_values has every record's entries for the column.
func (c *column) indexed() bool {
	return c.defined != nil && c.defined.Index != "" && !c.defined.Building
}

const ofEntry = `workspace_id = :workspace AND index_id = ? AND filled = ? AND number_value = ? AND text_value = ?`

// reindex replaces one version's entries for some columns by another's. Either
// may be a blank record.
func reindex(ctx context.Context, tx *db.Tx, columns []*column, before, after *Record) error {
	var rows string
	var added []any
	for _, c := range columns {
		if c.defined.Index == "" || before.ID() == after.ID() && before.values[c.at] == after.values[c.at] {
			continue
		}
		was, is := before.entries(c), after.entries(c)
		for _, e := range was {
			if slices.Contains(is, e) {
				continue
			}
			if err := tx.Exec(ctx, `DELETE FROM field_values WHERE `+ofEntry+` AND record_id = ?`, c.defined.Index, e.filled, e.number, e.text, before.ID()); err != nil {
				return err
			}
		}
		for _, e := range is { // also those that it had, which an index being built may lack
			rows, added = rows+`, (:workspace, ?, ?, ?, ?, ?)`, append(added, c.defined.Index, e.filled, e.number, e.text, after.ID())
		}
		if len(added) > 5*maxItems { // more would near the databases' limits on arguments
			if err := addEntries(ctx, tx, rows, added); err != nil {
				return err
			}
			rows, added = "", nil
		}
	}
	return addEntries(ctx, tx, rows, added)
}

func addEntries(ctx context.Context, tx *db.Tx, rows string, args []any) error {
	if rows == "" {
		return nil
	}
	return tx.ExecLater(ctx, `INSERT INTO field_values (workspace_id, index_id, filled, number_value, text_value, record_id)
		VALUES `+rows[1:]+` ON CONFLICT DO NOTHING`, args...)
}

// having returns a query for the ids of the records, live or deleted, that may
// have a value in a column or among its items, whatever its case. Nil stands for
// an empty field. The query ends in a condition, and names the ids' column.
func (k *Kind) having(dialect db.Dialect, c *column, value any) (from condition, id string) {
	if c.indexed() && value != nil {
		e := entryOf(value)
		return condition{` FROM field_values WHERE ` + ofEntry, []any{c.defined.Index, e.filled, e.number, e.text}}, "record_id"
	}
	match := condition{c.sql(dialect, "") + ` = ?`, []any{value}}
	switch s, isText := value.(string); {
	case value == nil:
		match = condition{sql: c.sql(dialect, "") + ` IS NULL`}
	case c.class == list:
		match = condition{hasItem(dialect, c.sql(dialect, ""), ` = ?`), []any{expression.LowerASCII(s)}}
	case isText && c.defined != nil:
		match = condition{`lower(` + c.sql(dialect, "") + `) = ?`, []any{expression.LowerASCII(s)}}
	}
	rows := k.rows()
	return condition{` FROM ` + k.sql.table + ` WHERE ` + rows.sql, rows.args}.and(match), "id"
}

// hasItem is the condition that an item of a list, in lower case, meets a comparison.
func hasItem(dialect db.Dialect, list, comparison string) string {
	if dialect == db.SQLite {
		return `EXISTS (SELECT 1 FROM json_each(` + list + `) WHERE lower(value)` + comparison + `)`
	}
	return `EXISTS (SELECT 1 FROM json_array_elements_text(` + list + `::json) WHERE lower(value COLLATE "C")` + comparison + `)`
}

// idsHaving returns in order the first ids of [Kind.having] that follow one.
func (k *Kind) idsHaving(ctx context.Context, h db.Handle, c *column, value any, after string, limit int) ([]string, error) {
	from, id := k.having(h.Dialect(), c, value)
	return db.All(ctx, h, db.Column[string], `SELECT `+id+from.sql+` AND `+id+` > ? ORDER BY `+id+` LIMIT `+strconv.Itoa(limit), append(from.args, after)...)
}

// countHaving counts the ids of [Kind.having] that follow one.
func (k *Kind) countHaving(ctx context.Context, h db.Handle, c *column, value any, after string) (n int, err error) {
	from, id := k.having(h.Dialect(), c, value)
	err = h.Row(ctx, `SELECT count(*)`+from.sql+` AND `+id+` > ?`, append(from.args, after)...).Scan(&n)
	return n, err
}

// buildIndex gives the next records their entries. After the last, the index can be relied on.
func (d *Definer) buildIndex(ctx context.Context, r *rewrite) (done bool, err error) {
	k, h := d.named(r.Kind), d.tx.DB
	at := slices.IndexFunc(k.Definition.Fields, func(f Field) bool { return f.Index == r.From })
	if at < 0 { // it has been dropped since
		return true, nil
	}
	records, err := k.nextToIndex(ctx, h, r.After)
	if err != nil {
		return false, err
	}
	for _, record := range records {
		if err := reindex(ctx, h, k.columns[k.stored+at:][:1], k.blank(), record); err != nil {
			return false, err
		}
		r.After = record.ID()
	}
	if len(records) == indexStep {
		return false, nil
	}
	built := k.Definition.Clone() // no lock is needed: to writers, the definition is the same
	built.Fields[at].Building = false
	_, err = d.put(ctx, built)
	return true, err
}

// indexStep is how many records' entries one transaction adds or deletes.
const indexStep = 500

func (d *Definer) dropIndex(ctx context.Context, index string) (done bool, err error) {
	const key = `workspace_id, index_id, filled, number_value, text_value, record_id`
	n, err := d.tx.DB.Affect(ctx, `DELETE FROM field_values WHERE (`+key+`) IN
		(SELECT `+key+` FROM field_values WHERE workspace_id = :workspace AND index_id = ? LIMIT ?)`, index, indexStep)
	return n < indexStep, err
}

// nextToIndex holds and returns the records, live or deleted, that follow an id.
func (k *Kind) nextToIndex(ctx context.Context, tx *db.Tx, after string) ([]*Record, error) {
	rows := k.rows()
	return db.All(ctx, tx.Handle, k.scan, `SELECT `+k.sql.columns+` FROM `+k.sql.table+` WHERE `+rows.sql+` AND id > ? ORDER BY id LIMIT ?`+tx.ForShare(),
		append(rows.args, after, indexStep)...)
}

func (d *Definer) refreshSearch(ctx context.Context, r *rewrite) (done bool, err error) {
	k := d.named(r.Kind)
	records, err := k.nextToIndex(ctx, d.tx.DB, r.After)
	if err != nil {
		return false, err
	}
	for _, record := range records {
		if err := k.index.Put(ctx, d.tx.DB, record.ID(), record.searchable()...); err != nil {
			return false, err
		}
		r.After = record.ID()
	}
	return len(records) < indexStep, nil
}
