package record

import (
	"context"

	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/schema"
)

// A link is a field, built in or custom, through which one kind refers to another.
type link struct {
	from *Kind
	sql  string
	// column is nil for a custom field, which has a name instead.
	column *column
	name   string
}

// links returns every field that can refer to a record of the kind. That takes
// in deleted custom fields, whose values records still hold.
func (k *Kind) links(ctx context.Context, tx *handler.Tx) ([]link, error) {
	var links []link
	for _, from := range k.engine.kinds {
		for _, c := range from.declared() {
			if c.ref == k.Name || c.ref == anyKind {
				links = append(links, link{from: from, sql: c.Name, column: c})
			}
		}
	}
	fields, err := CustomFieldsWhere(ctx, tx.DB.Handle, `refers_to = ?`, k.Name)
	for _, f := range fields {
		links = append(links, link{from: k.engine.Kind(f.Kind), sql: f.sql(tx.DB.Dialect()), name: f.Name})
	}
	return links, err
}

// eachReferrer holds every record, live or deleted, that refers to the locked
// one, and calls fn once for each field that does.
func (r *Record) eachReferrer(ctx context.Context, tx *handler.Tx, fn func(*Writer, link, *Record) error) error {
	links, err := r.Kind.links(ctx, tx)
	if err != nil {
		return err
	}
	for _, l := range links {
		w := l.from.In(tx)
		referrers, err := w.ListForUpdate(ctx, l.sql, r.ID())
		if err != nil {
			return err
		}
		for _, referrer := range referrers {
			if err := fn(w, l, referrer); err != nil {
				return err
			}
		}
	}
	return nil
}

// repoint makes a locked record's link name another record, or none if id is "".
func (w *Writer) repoint(ctx context.Context, l link, locked *Record, id string) error {
	after := locked.clone()
	switch values := locked.custom(); {
	case l.column != nil && id == "":
		after.values[l.column.at] = nil
	case l.column != nil:
		after.values[l.column.at] = id
	default:
		if values[l.name] = schema.Marshal(id); id == "" {
			delete(values, l.name)
		}
		after.setCustom(values)
	}
	_, err := w.save(ctx, locked, after)
	return err
}

// fileMoved is the type of the change that takes a file from one record
// to another. Its states are attachments.
const fileMoved = "file.moved"

type attachment struct {
	FileID   string `json:"file_id"`
	RecordID string `json:"record_id"`
}

// moveAttachment gives a file of one record to another, unless the first has
// lost the file or the second has it already.
func (w *Writer) moveAttachment(ctx context.Context, from attachment, to string) error {
	if err := w.permit("update"); err != nil {
		return err
	}
	moved, err := w.tx.DB.Affect(ctx, `UPDATE attachments SET record_id = ? WHERE workspace_id = :workspace AND record_id = ? AND file_id = ?
		AND NOT EXISTS (SELECT 1 FROM attachments WHERE workspace_id = :workspace AND record_id = ? AND file_id = ?)`,
		to, from.RecordID, from.FileID, to, from.FileID)
	if moved > 0 {
		w.tx.Record(handler.Change{
			Type: fileMoved, SubjectID: from.FileID, Guard: w.kind.Op("get"),
			Before: schema.Marshal(from), After: schema.Marshal(attachment{from.FileID, to}),
		})
	}
	return err
}
