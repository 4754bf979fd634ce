package record

import (
	"context"
	"errors"

	"github.com/bureauhq/bureau/internal/store/db"
)

// The table merges remembers what became of each duplicate, for as long as that
// stays deleted. It has a row for its id, and one for each of its keys.

// alias is how the table knows a record by a key, or "" if it has no value of that.
func (r *Record) alias(c *column) string {
	if value, ok := r.Kind.keyValue(c, r.values[c.at]).(string); ok && len(value) <= maxAlias {
		return r.Kind.Prefix + ":" + c.identity() + ":" + value
	}
	return ""
}

// maxAlias is within what PostgreSQL can index, and above any email or domain.
const maxAlias = 2000

// rememberMerge stores the keys of two records that their union lacks.
func (w *Writer) rememberMerge(ctx context.Context, duplicate, survivor, union *Record) error {
	aliases := []string{""}
	for _, c := range w.kind.keys {
		for _, r := range []*Record{duplicate, survivor} {
			if r.alias(c) != union.alias(c) {
				aliases = append(aliases, r.alias(c))
			}
		}
	}
	for _, alias := range aliases {
		err := w.tx.DB.Exec(ctx, `INSERT INTO merges (workspace_id, duplicate_id, alias, survivor_id) VALUES (:workspace, ?, ?, ?) ON CONFLICT DO NOTHING`,
			duplicate.ID(), alias, survivor.ID())
		if err != nil {
			return err
		}
	}
	return nil
}

func forgetMerge(ctx context.Context, tx *db.Tx, duplicate string) error {
	return tx.Exec(ctx, `DELETE FROM merges WHERE workspace_id = :workspace AND duplicate_id = ?`, duplicate)
}

// survivor returns the id of the record that one was merged into, through any
// later merges, or "".
func (k *Kind) survivor(ctx context.Context, h db.Handle, id string) (last string, err error) {
	for k.merges() {
		err := h.Row(ctx, `SELECT survivor_id FROM merges WHERE workspace_id = :workspace AND duplicate_id = ? AND alias = ''`, id).Scan(&id)
		if errors.Is(err, db.ErrNoRows) {
			break
		} else if err != nil {
			return "", err
		}
		last = id // only live records are merged, so this never goes round
	}
	return last, nil
}

// Survivor holds and returns the live record that one was merged into, or returns nil.
func (w *Writer) Survivor(ctx context.Context, id string) (*Record, error) {
	id, err := w.kind.survivor(ctx, w.tx.DB.Handle, id)
	if err != nil || id == "" {
		return nil, err
	}
	r, err := w.Find(ctx, id)
	if err != nil || r == nil || r.Deleted() {
		return nil, err
	}
	return r, nil
}

// anyMerges reports whether the workspace has merged records of the kind.
func (w *Writer) anyMerges(ctx context.Context) (bool, error) {
	if w.hasMerges != nil || !w.kind.merges() {
		return w.hasMerges != nil && *w.hasMerges, nil
	}
	err := w.tx.DB.Row(ctx, `SELECT EXISTS (SELECT 1 FROM merges WHERE workspace_id = :workspace AND duplicate_id > ? AND duplicate_id < ?)`,
		w.kind.Prefix+"_", w.kind.Prefix+"_~").Scan(&w.hasMerges)
	return err == nil && *w.hasMerges, err
}

// matchMerged holds and returns the survivor of a duplicate that had the probe's
// value of a key, or returns nil.
func (w *Writer) matchMerged(ctx context.Context, c *column, probe *Record) (*Record, error) {
	if !w.kind.merges() || probe.alias(c) == "" {
		return nil, nil
	}
	duplicates, err := db.All(ctx, w.tx.DB.Handle, db.Column[string],
		`SELECT duplicate_id FROM merges WHERE workspace_id = :workspace AND alias = ?`, probe.alias(c))
	for _, id := range duplicates {
		if r, err := w.Survivor(ctx, id); r != nil || err != nil {
			return r, err
		}
	}
	return nil, err
}

// mergedInto returns the ids of the deleted records that were merged into one.
func (k *Kind) mergedInto(ctx context.Context, h db.Handle, id string) ([]string, error) {
	return db.All(ctx, h, db.Column[string], `SELECT duplicate_id FROM merges
		WHERE workspace_id = :workspace AND alias = '' AND survivor_id = ? ORDER BY duplicate_id`, id)
}
