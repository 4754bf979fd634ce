package file

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/purge"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// This file is what the record engine does with files; see [record.Files].

// MayLink implements [record.Files]. Putting a file in a field shares it, which is for its owner.
func (s *Store) MayLink(ctx context.Context, tx *handler.Tx, id string) (bool, error) {
	f, err := lock(ctx, tx.DB, id)
	if errors.Is(err, fault.NotFound) {
		return false, nil
	} else if err != nil || f.Owner != tx.Caller.AccountID && !f.Shared && !owns(tx.Request, f) {
		return false, err
	}
	return s.readable(ctx, tx.Request, tx.DB.Handle, f)
}

// Link implements [record.Files].
func (*Store) Link(ctx context.Context, tx *handler.Tx, id, recordID string) error {
	f, err := lock(ctx, tx.DB, id)
	if errors.Is(err, fault.NotFound) {
		return nil
	} else if err != nil {
		return err
	}
	if err := tx.DB.Exec(ctx, insertAttachment, id, recordID, tx.Caller.AccountID, tx.Now); err != nil {
		return err
	}
	return keep(ctx, tx.DB, &f)
}

// An attachment is the before or after of a [record.FileMoved].
type attachment struct {
	FileID   string `json:"file_id"`
	RecordID string `json:"record_id"`
}

// Move implements [record.Files].
func (*Store) Move(ctx context.Context, tx *handler.Tx, from, to string) error {
	files, err := db.All(ctx, tx.DB.Handle, db.Column[string], `SELECT file_id FROM attachments WHERE workspace_id = :workspace AND record_id = ? ORDER BY file_id`, from)
	if err != nil {
		return err
	}
	for _, id := range files {
		if err := (attachment{id, from}).move(ctx, tx, to); err != nil {
			return err
		}
	}
	return nil
}

// move gives a file to another record, unless the first has lost it or the other has it already.
func (a attachment) move(ctx context.Context, tx *handler.Tx, to string) error {
	kind := record.Within(tx).KindOf(to)
	if err := tx.Permit(kind.Right("update")); err != nil {
		return err
	}
	moved, err := tx.DB.Affect(ctx, `UPDATE attachments SET record_id = ? WHERE workspace_id = :workspace AND record_id = ? AND file_id = ?
		AND NOT EXISTS (SELECT 1 FROM attachments WHERE workspace_id = :workspace AND record_id = ? AND file_id = ?)`,
		to, a.RecordID, a.FileID, to, a.FileID)
	if moved > 0 {
		tx.Record(handler.Change{
			Type: record.FileMoved, SubjectID: a.FileID, Guard: kind.Op("get"), Before: schema.Marshal(a), After: schema.Marshal(attachment{a.FileID, to}),
		})
	}
	return err
}

func reverseMove(ctx context.Context, tx *handler.Tx, c handler.Change) error {
	var was, became attachment
	if err := errors.Join(json.Unmarshal(c.Before, &was), json.Unmarshal(c.After, &became)); err != nil {
		return err
	}
	return became.move(ctx, tx, was.RecordID)
}

// EraseAttachments is a [purge.Eraser]. The files themselves stay.
func EraseAttachments(ctx context.Context, tx *db.Tx, p *purge.Purge) error {
	return tx.Exec(ctx, `DELETE FROM attachments WHERE workspace_id = :workspace AND record_id `+tx.InList(), db.JSON(&p.IDs))
}
