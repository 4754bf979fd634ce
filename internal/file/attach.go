package file

import (
	"context"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// mayRead says why the caller may not read a record, or returns nil.
func (s *Store) mayRead(ctx context.Context, r *handler.Request, h db.Handle, recordID string) error {
	kind := record.Of(r).KindOf(recordID)
	if kind == nil {
		return fault.NoResource("record", recordID)
	}
	if err := r.Permit(kind.Op("get")); err != nil {
		return err
	}
	_, err := kind.Get(ctx, h, recordID)
	return err
}

// MayAttach says why the caller may not change what is attached to a record,
// or returns nil and holds the record against a merge or purge.
func (s *Store) MayAttach(ctx context.Context, tx *handler.Tx, recordID string) error {
	kind := record.Within(tx).KindOf(recordID)
	if kind == nil {
		return fault.NoResource("record", recordID)
	}
	if err := tx.Permit(kind.Right("update")); err != nil {
		return err
	}
	_, err := kind.In(tx).GetForUpdate(ctx, recordID, 0)
	return err
}

const insertAttachment = `INSERT INTO attachments (workspace_id, file_id, record_id, account_id, created_at)
	VALUES (:workspace, ?, ?, ?, ?) ON CONFLICT DO NOTHING`

// Attach attaches a file of the caller's own to a record, and keeps the file.
func (s *Store) Attach(ctx context.Context, tx *handler.Tx, f *File, recordID string) error {
	err := s.relink(ctx, tx, Attached, f.ID, recordID, insertAttachment, tx.Caller.AccountID, tx.Now)
	if err != nil {
		return err
	}
	return keep(ctx, tx.DB, f)
}

// Detach takes a file off a record. The file stays, and does not expire.
func (s *Store) Detach(ctx context.Context, tx *handler.Tx, f File, recordID string) error {
	return s.relink(ctx, tx, Detached, f.ID, recordID, `DELETE FROM attachments WHERE workspace_id = :workspace AND file_id = ? AND record_id = ?`)
}

// relink runs a statement on one attachment, and records the event if that
// changed anything.
func (s *Store) relink(ctx context.Context, tx *handler.Tx, event, id, recordID, statement string, more ...any) error {
	if err := s.MayAttach(ctx, tx, recordID); err != nil {
		return err
	}
	changed, err := tx.DB.Affect(ctx, statement, append([]any{id, recordID}, more...)...)
	if changed > 0 {
		tx.Record(handler.Change{
			Type: event, SubjectID: id, Guard: record.Within(tx).KindOf(recordID).Op("get"),
			Before: schema.Marshal(link{recordID, event == Detached}), After: schema.Marshal(link{recordID, event == Attached}),
		})
	}
	return err
}
