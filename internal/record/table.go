package record

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/store/db"
)

// statements is the SQL of one table that never varies.
type statements struct {
	table, columns string
	byID, insert   string
	// assumedNew takes the rows of [Writer.AssumeNew].
	assumedNew *db.Buffer[[]any]
}

// newStatements returns those of a table with the columns and a document. It may
// have a natural key, or be shared by many kinds.
func newStatements(table string, columns []*column, keyed, shared bool) *statements {
	var names []string
	for _, c := range columns {
		names = append(names, c.Name)
	}
	names = append(names, customFields.Name)
	s := &statements{table: table, columns: strings.Join(names, ", ")}
	s.byID = `SELECT ` + s.columns + ` FROM ` + table + ` WHERE workspace_id = :workspace AND id = ?`
	if keyed {
		names = append(names, "natural_key")
	} else if shared {
		names = append(names, "kind")
	}
	insert := db.Insert{Into: table + ` (workspace_id, ` + strings.Join(names, ", ") + `)`, Row: `(:workspace, ` + db.Placeholders(len(names)) + `)`}
	s.insert = `INSERT INTO ` + insert.Into + ` VALUES ` + insert.Row + ` ON CONFLICT DO NOTHING`
	s.assumedNew = &db.Buffer[[]any]{Tables: []string{table}, Store: insert.Store}
	return s
}

// row returns the record's values in the order of insert.
func (r *Record) row() []any {
	row := append(append(make([]any, 0, r.Kind.stored+3), r.values[:r.Kind.stored]...), r.document())
	if r.Kind.key != nil {
		return append(row, r.naturalKey())
	} else if r.Kind.Own() {
		return append(row, r.Kind.Prefix)
	}
	return row
}

// rows is the condition for the rows of the table that are the kind's, live or
// deleted.
func (k *Kind) rows() condition {
	if k.Own() {
		return condition{`workspace_id = :workspace AND kind = ?`, []any{k.Prefix}}
	}
	return condition{sql: `workspace_id = :workspace`}
}

// owns reports whether an id could be that of one of the kind's records.
func (k *Kind) owns(id string) bool {
	rest, ok := strings.CutPrefix(id, k.Prefix)
	return ok && strings.HasPrefix(rest, "_")
}

// byID returns the record with an id, live or deleted, or nil. Suffix may lock it.
func (k *Kind) byID(ctx context.Context, h db.Handle, id, suffix string) (*Record, error) {
	if !k.owns(id) {
		return nil, nil
	}
	r, err := k.scan(h.Row(ctx, k.sql.byID+suffix, id))
	if errors.Is(err, db.ErrNoRows) {
		return nil, nil
	}
	return r, err
}

// Get returns a live record, or [fault.ResourceNotFound]. It is for the caller
// to check that the record may be shown.
func (k *Kind) Get(ctx context.Context, h db.Handle, id string) (*Record, error) {
	r, err := k.byID(ctx, h, id, "")
	if err == nil && (r == nil || r.Deleted()) {
		return nil, k.missing(ctx, h, id, r)
	}
	return r, err
}

// missing is the error for an id that names nothing, or the deleted record r.
func (k *Kind) missing(ctx context.Context, h db.Handle, id string, r *Record) error {
	missing := fault.NoResource(k.Noun, id)
	if r == nil || k.AppendOnly {
		return missing
	}
	var err error
	if missing.MergedInto, err = k.survivor(ctx, h, id); err != nil {
		return err
	} else if missing.MergedInto != "" {
		return missing.WithRemediation("It was merged into %s; use that id.", missing.MergedInto)
	}
	return missing.WithRemediation("It was deleted; %s brings it back.", k.Op("restore"))
}

// Several returns the records with the ids, live or deleted, in that order.
func (k *Kind) Several(ctx context.Context, h db.Handle, ids []string) ([]*Record, error) {
	return k.several(ctx, h, ids, "")
}

func (k *Kind) several(ctx context.Context, h db.Handle, ids []string, suffix string) ([]*Record, error) {
	if ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !k.owns(id) }); len(ids) == 0 {
		return nil, nil
	}
	places := make(map[string]int, len(ids))
	for i, id := range ids {
		places[id] = i
	}
	records, err := db.All(ctx, h, k.scan, `SELECT `+k.sql.columns+` FROM `+h.Among(k.sql.table, "id", suffix), db.JSON(&ids))
	slices.SortFunc(records, func(a, b *Record) int { return places[a.ID()] - places[b.ID()] })
	return records, err
}

// insert stores a new record. A key that is taken fails no statement, so the
// transaction goes on without a savepoint.
func (w *Writer) insert(ctx context.Context, r *Record) error {
	k, blank := w.kind, w.kind.blank()
	if err := w.claimDefinedKeys(ctx, blank, r); err != nil {
		return err
	}
	if err := w.insertRow(ctx, r); err != nil {
		return err
	}
	if err := k.index.Add(ctx, w.tx.DB, r.ID(), r.searchable()...); err != nil {
		return err
	}
	return w.follow(ctx, blank, r)
}

func (w *Writer) insertRow(ctx context.Context, r *Record) error {
	if w.optimistic {
		return w.kind.sql.assumedNew.Add(ctx, w.tx.DB, r.row())
	}
	if !slices.ContainsFunc(w.kind.keys, func(c *column) bool { return r.values[c.at] != nil }) { // so nothing can be in its way
		return w.tx.DB.ExecLater(ctx, w.kind.sql.insert, r.row()...)
	}
	added, err := w.tx.DB.Affect(ctx, w.kind.sql.insert, r.row()...)
	if err == nil && added == 0 {
		return w.taken(ctx, r)
	}
	return err
}

// update stores a new version of a record that the transaction holds.
func (w *Writer) update(ctx context.Context, before, after *Record) error {
	if err := w.claimDefinedKeys(ctx, before, after); err != nil {
		return err
	}
	err := w.overwrite(ctx, before, after)
	if db.IsUnique(err) {
		return w.taken(ctx, after)
	} else if err != nil {
		return err
	}
	if texts := after.searchable(); !slices.Equal(texts, before.searchable()) {
		if err := w.kind.index.Put(ctx, w.tx.DB, after.ID(), texts...); err != nil {
			return err
		}
	}
	return w.follow(ctx, before, after)
}

// follow brings into line with a stored record what is kept beside its row.
func (w *Writer) follow(ctx context.Context, before, after *Record) error {
	if err := reindex(ctx, w.tx.DB, w.kind.columns[w.kind.stored:], before, after); err != nil {
		return err
	}
	if before.Deleted() && !after.Deleted() && w.kind.merges() {
		if err := forgetMerge(ctx, w.tx.DB, after.ID()); err != nil {
			return err
		}
	}
	return w.attachFiles(ctx, before, after)
}

// overwrite writes the columns that differ, which spares the indexes of the others.
func (w *Writer) overwrite(ctx context.Context, before, after *Record) error {
	k := w.kind
	var names []string
	var args []any
	for _, c := range k.columns[:k.stored] {
		if after.values[c.at] != before.values[c.at] || c.at == updatedAt {
			names, args = append(names, c.Name), append(args, after.values[c.at])
		}
	}
	if !slices.Equal(after.values[k.stored:], before.values[k.stored:]) {
		names, args = append(names, customFields.Name), append(args, after.document())
	}
	if after.naturalKey() != before.naturalKey() {
		names, args = append(names, "natural_key"), append(args, after.naturalKey())
	}
	query, args := `UPDATE `+k.sql.table+` SET `+strings.Join(names, " = ?, ")+` = ? WHERE workspace_id = :workspace AND id = ?`, append(args, after.ID())
	if slices.ContainsFunc(k.keys, func(c *column) bool { return c.defined == nil && claims(c, before, after) }) {
		return w.tx.DB.Try(ctx, func() error { return w.tx.DB.Exec(ctx, query, args...) }) // the key may be taken
	}
	return w.tx.DB.ExecLater(ctx, query, args...)
}
