package record

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/store/db"
)

// statements is the SQL of one kind that never varies.
type statements struct {
	columns                     string
	byID, byKey, insert, update string
}

func newStatements(k *Kind) statements {
	names := k.Output.Names()
	s := statements{columns: strings.Join(names, ", ")}
	selection := `SELECT ` + s.columns + ` FROM ` + k.Name + ` WHERE workspace_id = :workspace AND `
	s.byID = selection + `id = ?`
	if k.key != nil {
		s.byKey = selection + `natural_key = ? AND deleted_at IS NULL`
		names = append(names, "natural_key")
	}
	s.insert = `INSERT INTO ` + k.Name + ` (workspace_id, ` + strings.Join(names, ", ") + `)
		VALUES (:workspace, ` + db.Placeholders(len(names)) + `) ON CONFLICT DO NOTHING`
	s.update = `UPDATE ` + k.Name + ` SET ` + strings.Join(names[1:], " = ?, ") + ` = ? WHERE workspace_id = :workspace AND id = ?`
	return s
}

// row returns the record's values in the order of insert.
func (r *Record) row() []any {
	if r.Kind.key == nil {
		return slices.Clip(r.values)
	}
	return append(slices.Clip(r.values), r.naturalKey())
}

// one returns the record that a query finds, or nil.
func (k *Kind) one(ctx context.Context, h db.Handle, query string, arg any) (*Record, error) {
	r, err := k.scan(h.Row(ctx, query, arg))
	if errors.Is(err, db.ErrNoRows) {
		return nil, nil
	}
	return r, err
}

// Get returns a live record, or [fault.ResourceNotFound]. It is for the caller
// to check that the record may be shown.
func (k *Kind) Get(ctx context.Context, h db.Handle, id string) (*Record, error) {
	r, err := k.one(ctx, h, k.sql.byID, id)
	if err == nil && (r == nil || r.Deleted()) {
		return nil, k.missing(id, r)
	}
	return r, err
}

// missing is the error for an id that names nothing, or the deleted record r.
func (k *Kind) missing(id string, r *Record) error {
	err := fault.NoResource(k.Noun, id)
	if r != nil && !k.AppendOnly {
		return err.WithRemediation("It was deleted; %s brings it back.", k.Op("restore"))
	}
	return err
}

// insert stores a new record. A key that is taken fails no statement, so the
// transaction goes on without a savepoint.
func (k *Kind) insert(ctx context.Context, tx *db.Tx, r *Record) error {
	added, err := k.index.Insert(ctx, tx, k.sql.insert, r.row(), r.searchable()...)
	if err == nil && !added {
		return k.taken(ctx, tx, r)
	}
	return err
}

// update stores a new version of a record that the transaction holds.
func (k *Kind) update(ctx context.Context, tx *db.Tx, before, after *Record) error {
	err := k.overwrite(ctx, tx, before, after)
	if db.IsUnique(err) {
		return k.taken(ctx, tx, after)
	}
	if texts := after.searchable(); err == nil && !slices.Equal(texts, before.searchable()) {
		return k.index.Put(ctx, tx, after.ID(), texts...)
	}
	return err
}

func (k *Kind) overwrite(ctx context.Context, tx *db.Tx, before, after *Record) error {
	exec := func() error { return tx.Exec(ctx, k.sql.update, append(after.row()[1:], after.ID())...) }
	if key := after.naturalKey(); key != nil && (key != before.naturalKey() || before.Deleted()) {
		return tx.Try(ctx, exec) // it claims a key, which may be taken
	}
	return exec()
}

// taken is the error for a record whose key another has. Errors are stored for
// tracing, out of a purge's reach, so it does not repeat the value.
func (k *Kind) taken(ctx context.Context, tx *db.Tx, r *Record) error {
	holder, err := k.one(ctx, tx.Handle, k.sql.byKey, r.naturalKey())
	if err != nil {
		return err
	}
	if holder == nil { // it has let go since
		holder = k.blank()
	}
	return fault.Exists(holder.ID(), "Another %s has this %s.", k.Noun, k.Key).
		WithRemediation("Update or merge with the %s that existing_id names, or use another %s; %s creates or updates in one call.",
			k.Noun, k.Key, k.Op("upsert"))
}
