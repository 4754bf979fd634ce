package file

import (
	"context"
	"errors"

	"github.com/bureauhq/bureau/internal/store/db"
)

// Hold keeps a file from expiring or being deleted until the job is released.
// It fails with not_found if that has happened already.
func Hold(ctx context.Context, tx *db.Tx, jobID, id string) error {
	if _, err := lock(ctx, tx, id); err != nil {
		return err
	}
	return tx.Exec(ctx, `INSERT INTO file_holds (workspace_id, job_id, file_id) VALUES (:workspace, ?, ?) ON CONFLICT DO NOTHING`, jobID, id)
}

// Release ends a job's holds. The files that it borrowed go with them.
func (s *Store) Release(ctx context.Context, tx *db.Tx, jobID string) error {
	borrowed, err := db.All(ctx, tx.Handle, db.Column[string], `SELECT id FROM file_holds JOIN files ON id = file_id
		WHERE file_holds.workspace_id = :workspace AND file_holds.job_id = ? AND borrowed`, jobID)
	if err != nil {
		return err
	}
	if err := tx.Exec(ctx, `DELETE FROM file_holds WHERE workspace_id = :workspace AND job_id = ?`, jobID); err != nil {
		return err
	}
	for _, id := range borrowed {
		if err := s.expire(ctx, tx, id, db.Now()); err != nil {
			return err
		}
	}
	return nil
}

// holder returns a job that needs the file, or "".
func holder(ctx context.Context, tx *db.Tx, id string) (jobID string, err error) {
	err = tx.Row(ctx, `SELECT job_id FROM file_holds WHERE workspace_id = :workspace AND file_id = ? LIMIT 1`, id).Scan(&jobID)
	if errors.Is(err, db.ErrNoRows) {
		return "", nil
	}
	return jobID, err
}
