package file

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/audit"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// restorableFor is how long a deleted file's bytes wait.
const restorableFor = 7 * 24 * time.Hour

// Delete removes a file that the transaction has locked, unless something holds it. The
// file can be restored until its RestorableUntil, which is zero on a full disk.
func (s *Store) Delete(ctx context.Context, tx *handler.Tx, f *File) error {
	if err := refuseIfHeld(ctx, tx.DB, f.ID); err != nil {
		return err
	}
	recordChange(tx, Deleted, f, nil)
	deleted, err := markDeleted(ctx, tx.DB, *f, tx.Now)
	if *f = deleted; err != nil || !s.diskIsFull() {
		return err
	}
	tx.Warnf("The disk is nearly full, so the file was purged at once and cannot be restored.")
	f.RestorableUntil = time.Time{}
	return s.erase(ctx, tx.DB, *f)
}

func refuseIfHeld(ctx context.Context, tx *db.Tx, id string) error {
	holderID, err := holder(ctx, tx, id)
	if err != nil || holderID == "" {
		return err
	}
	if ids.Prefix(holderID) == "job" {
		return fault.Exists(holderID, "The file is an input of a job that has not ended.").
			WithRemediation("Wait for the job that existing_id names, or cancel it, then delete the file.")
	}
	return fault.Exists(holderID, "The file is needed by a mail that has yet to go, or by a call that waits for approval.").
		WithRemediation("Wait until what existing_id names has been sent or decided, then delete the file.")
}

// markDeleted hides a file, takes it off its records, and gives its size back to the quota.
func markDeleted(ctx context.Context, tx *db.Tx, f File, now time.Time) (File, error) {
	tx.MayUseReserve()
	records, err := db.All(ctx, tx.Handle, db.Column[string], `DELETE FROM attachments WHERE workspace_id = :workspace AND file_id = ? RETURNING record_id`, f.ID)
	if err != nil {
		return f, err
	}
	f.DeletedAt, f.RestorableUntil, f.ExpiresAt = now, now.Add(restorableFor), time.Time{}
	err = tx.Exec(ctx, `UPDATE files SET deleted_at = ?, restorable_until = ?, detached_from = ?, expires_at = NULL WHERE workspace_id = :workspace AND id = ?`,
		f.DeletedAt, f.RestorableUntil, db.JSON(&records), f.ID)
	if err != nil {
		return f, err
	}
	return f, tx.Exec(ctx, `UPDATE file_usage SET bytes = bytes - ? WHERE workspace_id = :workspace`, f.Size)
}

// Restore brings back a deleted file that the transaction has locked, and attaches
// it to the records that had it. It warns of those that it cannot.
func (s *Store) Restore(ctx context.Context, tx *handler.Tx, f *File) error {
	if !f.deleted() {
		return nil
	}
	content, err := s.Open(ctx, *f)
	if errors.Is(err, fs.ErrNotExist) {
		return fault.Newf(fault.Conflict, "The file was deleted before the backup from which this store was restored, so its bytes are gone.").
			WithRemediation("Upload the file again.")
	} else if err != nil {
		return err
	}
	defer content.Close()

	var records []string
	f.DeletedAt, f.RestorableUntil = time.Time{}, time.Time{}
	err = tx.DB.Row(ctx, `UPDATE files SET deleted_at = NULL, restorable_until = NULL WHERE workspace_id = :workspace AND id = ? RETURNING detached_from`, f.ID).
		Scan(db.JSON(&records))
	if err != nil {
		return err
	}
	if err := s.charge(ctx, tx, f.Size); err != nil {
		return err
	}
	recordChange(tx, Restored, nil, f)
	for _, id := range records {
		err := s.Attach(ctx, tx, f, id)
		if refusal, refused := errors.AsType[*fault.Error](err); refused && !refusal.Retryable {
			tx.Warnf("The file was not attached to %s again: %s", id, refusal.Message)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// Purge erases a file that the transaction has locked, deleted or not: its bytes,
// its text, and its name wherever the history or an idempotency key has it.
func (s *Store) Purge(ctx context.Context, tx *handler.Tx, f File) error {
	if !f.deleted() {
		// Whoever may not delete a file must not get rid of it this way either.
		if err := tx.Permit("files.delete"); err != nil {
			return err
		}
		if err := refuseIfHeld(ctx, tx.DB, f.ID); err != nil {
			return err
		}
		if _, err := markDeleted(ctx, tx.DB, f, tx.Now); err != nil {
			return err
		}
	}
	tx.Record(handler.Change{Type: Purged, SubjectID: f.ID, Guard: readGuard})
	err := tx.DB.Exec(ctx, `UPDATE audit_events SET before_state = NULL, after_state = NULL WHERE `+audit.OfSubject+` AND guard = ?`, f.ID, stateGuard)
	if err != nil {
		return err
	}
	// The keys stay, so that a late retry does not store the file again.
	err = tx.DB.Exec(ctx, `UPDATE idempotency_keys SET data = ? WHERE workspace_id = :workspace AND data LIKE ?`,
		string(schema.Marshal(Removal{ID: f.ID, Purged: true})), `{"id":"`+f.ID+`"%`)
	if err != nil {
		return err
	}
	return s.erase(ctx, tx.DB, f)
}

// A Removal is what is left to say of a purged file.
type Removal struct {
	ID     string `json:"id"`
	Purged bool   `json:"purged"`
}

// erase leaves of a deleted file only its hash. It does nothing to one that has
// been restored or erased meanwhile.
func (s *Store) erase(ctx context.Context, tx *db.Tx, f File) error {
	tx.MayUseReserve()
	erased, err := tx.Affect(ctx, `UPDATE files SET deleted_at = ?, restorable_until = NULL, detached_from = NULL, name = '', name_key = '', tags = '[]'
		WHERE workspace_id = :workspace AND id = ? AND restorable_until IS NOT NULL`, db.Now(), f.ID)
	if erased == 0 {
		return err
	}
	tx.AfterCommit(func() { s.Discard(ctx, f) })
	if err := dropText(ctx, tx, f.ID); err != nil {
		return err
	}
	return unindex(ctx, tx, f.ID)
}

// purgeDeleted erases the deleted files, of every workspace, that are due by then.
func (s *Store) purgeDeleted(ctx context.Context, due time.Time) error {
	return s.processAll(ctx, func(tx *db.Tx, id string) error {
		f, err := scan(tx.Row(ctx, selectFile+` AND id = ?`, id))
		if err != nil {
			return err
		}
		return s.erase(ctx, tx, f)
	}, `restorable_until <= ?`, due)
}

// shrinkDeleted erases the workspace's deleted files, oldest first, until the rest
// fit in the room.
func (s *Store) shrinkDeleted(ctx context.Context, tx *db.Tx, room int64) error {
	var waiting int64
	err := tx.Row(ctx, `SELECT CAST(COALESCE(SUM(size), 0) AS BIGINT) FROM files WHERE workspace_id = :workspace AND restorable_until IS NOT NULL`).Scan(&waiting)
	for err == nil && waiting > room {
		var f File
		if f, err = scan(tx.Row(ctx, selectFile+` AND restorable_until IS NOT NULL ORDER BY restorable_until, id LIMIT 1`)); err == nil {
			waiting, err = waiting-f.Size, s.erase(ctx, tx, f)
		}
	}
	if errors.Is(err, db.ErrNoRows) {
		return nil // another transaction erased the rest
	}
	return err
}
