package file

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// The types of the changes to a file. A new file is Created by a job, or else Uploaded.
const (
	Uploaded = "file.uploaded"
	Created  = "file.created"
	Updated  = "file.updated"
	Attached = "file.attached"
	Detached = "file.detached"
	Kept     = "file.kept"
	Deleted  = "file.deleted"
	Restored = "file.restored"
	Purged   = "file.purged"
)

// stateGuard keeps a file's name from the readers of the audit log who may not read the file.
var stateGuard = handler.OwnGuard(readGuard)

// A link is the before or after of attaching or detaching.
type link struct {
	RecordID string `json:"record_id"`
	Attached bool   `json:"attached"`
}

// recordChange notes a change from one state to another. Nil is no file.
func recordChange(tx *handler.Tx, event string, before, after *File) {
	c := handler.Change{Type: event, Guard: stateGuard}
	if before != nil {
		c.SubjectID, c.Before = before.ID, schema.Marshal(before.Info)
	}
	if after != nil {
		c.SubjectID, c.After = after.ID, schema.Marshal(after.Info)
	}
	tx.Record(c)
}

// Update stores the name, tags and sharing of after, which is a changed copy of a
// file that the transaction has locked.
func Update(ctx context.Context, tx *handler.Tx, before, after File) error {
	if before.Name == after.Name && before.Shared == after.Shared && slices.Equal(before.Tags, after.Tags) {
		return nil
	}
	recordChange(tx, Updated, &before, &after)
	err := tx.DB.Exec(ctx, `UPDATE files SET name = ?, name_key = ?, tags = ?, shared = ? WHERE workspace_id = :workspace AND id = ?`,
		after.Name, nameKey(after.Name), db.JSON(&after.Tags), after.Shared, after.ID)
	if err != nil {
		return err
	}
	return reindex(ctx, tx.DB, after, "")
}

// reversals holds the operation that takes back each type of change.
var reversals = map[string]string{
	Uploaded: "files.delete", Created: "files.delete", Restored: "files.delete", Deleted: "files.restore",
	Updated: "files.update", Attached: "files.detach", Detached: "files.attach",
}

// Reverses implements [record.Files].
func (*Store) Reverses(event string) bool { return reversals[event] != "" || event == record.FileMoved }

// Reverse takes back one change to a file, under the caller's rights, and records
// that as a change which can itself be reversed. It does nothing where the file is
// already as it was.
//
// Its error is [fault.Conflict] if a later change stands in the way, or if the file
// has been purged. Nothing has been written then.
func (s *Store) Reverse(ctx context.Context, tx *handler.Tx, c handler.Change) error {
	if c.Type == record.FileMoved {
		return reverseMove(ctx, tx, c)
	}
	operation := reversals[c.Type]
	if err := tx.Permit(operation); err != nil {
		return err
	}
	err := s.reverse(ctx, tx, c)
	if errors.Is(err, fault.NotFound) || errors.Is(err, fault.ResourceNotFound) {
		if operation == "files.delete" || operation == "files.detach" {
			return nil // the file or its record is gone
		}
		err = fault.Exists(c.SubjectID, "The file %s, or its record, has since been deleted or purged, or is not yours to change.", c.SubjectID)
	}
	return err
}

func (s *Store) reverse(ctx context.Context, tx *handler.Tx, c handler.Change) (err error) {
	var f File
	switch c.Type {
	case Attached:
		f, err = s.Get(ctx, tx.Request, tx.DB.Handle, c.SubjectID)
	case Deleted:
		f, err = s.OwnEvenIfDeleted(ctx, tx, c.SubjectID)
	case Detached: // whoever took another's file off a record may put it back
		f, err = lock(ctx, tx.DB, c.SubjectID)
	default:
		f, err = s.Own(ctx, tx, c.SubjectID)
	}
	if err != nil {
		return err
	}
	switch c.Type {
	case Updated:
		return reverseUpdate(ctx, tx, f, c)
	case Deleted:
		return s.Restore(ctx, tx, &f)
	case Attached, Detached:
		var l link
		if err := json.Unmarshal(c.After, &l); err != nil {
			return err
		}
		if c.Type == Attached {
			return s.Detach(ctx, tx, f, l.RecordID)
		}
		return s.Attach(ctx, tx, &f, l.RecordID)
	default:
		return s.Delete(ctx, tx, &f)
	}
}

// reverseUpdate works field by field, so that a later change of another field stays.
func reverseUpdate(ctx context.Context, tx *handler.Tx, f File, c handler.Change) error {
	var was, became Info
	if err := errors.Join(json.Unmarshal(c.Before, &was), json.Unmarshal(c.After, &became)); err != nil {
		return err
	}
	back, clash := f, ""
	revert := func(field string, old, changed, current any, set func()) {
		switch text := func(v any) string { return string(schema.Marshal(v)) }; {
		case text(old) == text(changed) || text(old) == text(current):
		case text(current) == text(changed):
			set()
		default:
			clash = field
		}
	}
	revert("name", was.Name, became.Name, f.Name, func() { back.Name = was.Name })
	revert("tags", was.Tags, became.Tags, f.Tags, func() { back.Tags = was.Tags })
	revert("shared", was.Shared, became.Shared, f.Shared, func() { back.Shared = was.Shared })
	if clash != "" {
		return fault.Exists(f.ID, "The field %s of the file %s has been changed again since.", clash, f.ID)
	}
	return Update(ctx, tx, f, back)
}
