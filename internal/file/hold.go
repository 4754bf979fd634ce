package file

import (
	"context"
	"errors"

	"github.com/bureauhq/bureau/internal/store/db"
)

// Hold keeps a file from expiring or being deleted until its holder, which is a job, an
// approval or a mail, is released. It fails with not_found if that has happened already.
func Hold(ctx context.Context, tx *db.Tx, holderID, id string) error {
	if _, err := lock(ctx, tx, id); err != nil {
		return err
	}
	return tx.Exec(ctx, `INSERT INTO file_holds (workspace_id, job_id, file_id) VALUES (:workspace, ?, ?) ON CONFLICT DO NOTHING`, holderID, id)
}

// Release ends a holder's holds. The files that it borrowed go with them.
func (s *Store) Release(ctx context.Context, tx *db.Tx, holderID string) error {
	borrowed, err := db.All(ctx, tx.Handle, db.Column[string], `SELECT id FROM file_holds JOIN files ON id = file_id
		WHERE file_holds.workspace_id = :workspace AND file_holds.job_id = ? AND borrowed`, holderID)
	if err != nil {
		return err
	}
	if err := tx.Exec(ctx, `DELETE FROM file_holds WHERE workspace_id = :workspace AND job_id = ?`, holderID); err != nil {
		return err
	}
	for _, id := range borrowed {
		if err := s.expire(ctx, tx, id, db.Now()); err != nil {
			return err
		}
	}
	return nil
}

// holder returns the id of something that holds the file, or "".
func holder(ctx context.Context, tx *db.Tx, id string) (holderID string, err error) {
	err = tx.Row(ctx, `SELECT job_id FROM file_holds WHERE workspace_id = :workspace AND file_id = ? LIMIT 1`, id).Scan(&holderID)
	if errors.Is(err, db.ErrNoRows) {
		return "", nil
	}
	return holderID, err
}
