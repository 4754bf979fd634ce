// Package file keeps files: their bytes in a blob store, and in the database
// whose they are, what they are attached to, and when they expire.
//
// Bytes are stored before their row commits and deleted after it is gone, so a
// crash can leave a stray blob, which [Store.Sweep] removes, but never a file
// without content.
package file

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/store/blob"
	"github.com/bureauhq/bureau/internal/store/db"
)

// readGuard is the operation whose permission is the right to read a file.
const readGuard = "files.get"

// A Store holds the files of every workspace. It is safe for concurrent use.
type Store struct {
	DB      *db.DB
	Blobs   blob.Store
	Records *record.Engine
	// MaxUpload is the size of the largest upload.
	MaxUpload int64

	namespace atomic.Pointer[string]
}

// A File is a stored file.
type File struct {
	op.FileInfo
	// Owner is the account that made the file, and JobID the job that did.
	Owner, JobID string
	// Borrowed tells [Add] that the file is taken in only for one job.
	Borrowed bool

	key     string
	deleted bool
}

const selectFile = `SELECT id, name, mime, size, sha256, created_at, expires_at, account_id, job_id, blob_key, deleted_at IS NOT NULL
	FROM files WHERE workspace_id = :workspace`

func scan(row db.Scanner) (f File, err error) {
	err = row.Scan(&f.ID, &f.Name, &f.MIME, &f.Size, &f.SHA256, &f.CreatedAt, &f.ExpiresAt, &f.Owner, db.Null(&f.JobID), &f.key, &f.deleted)
	return f, err
}

func scanInfo(row db.Scanner) (op.FileInfo, error) {
	f, err := scan(row)
	return f.FileInfo, err
}

func missing(id string) error {
	if !strings.HasPrefix(id, "file_") {
		return fault.NoSuch("file", id).WithRemediation("Give the id of a stored file, which begins with file_; upload the file to get one.")
	}
	return fault.NoSuch("file", id)
}

// Load returns a file whoever owns it, for a caller whose right to it has been
// settled already.
func Load(ctx context.Context, h db.Handle, id string) (File, error) { return load(ctx, h, id, "") }

// lock is [Load], also holding the file against other writers.
func lock(ctx context.Context, tx *db.Tx, id string) (File, error) {
	return load(ctx, tx.Handle, id, tx.ForUpdate())
}

func load(ctx context.Context, h db.Handle, id, suffix string) (File, error) {
	f, err := scan(h.Row(ctx, selectFile+` AND id = ? AND deleted_at IS NULL`+suffix, id))
	if errors.Is(err, db.ErrNoRows) {
		err = missing(id)
	}
	return f, err
}

// Open returns a file's bytes, which can be read for as long as ctx lasts.
func (s *Store) Open(ctx context.Context, f File) (io.ReadSeekCloser, error) {
	return s.Blobs.Open(ctx, f.key)
}

// Keep stops a file from expiring.
func Keep(ctx context.Context, tx *handler.Tx, f *File) error {
	if !f.ExpiresAt.IsZero() {
		tx.Record(handler.Change{Type: "file.kept", SubjectID: f.ID, Guard: readGuard})
	}
	return keep(ctx, tx.DB, f)
}

func keep(ctx context.Context, tx *db.Tx, f *File) error {
	f.ExpiresAt = time.Time{}
	return tx.Exec(ctx, `UPDATE files SET expires_at = NULL WHERE workspace_id = :workspace AND id = ?`, f.ID)
}

// Delete removes a file that the transaction has locked, unless a job needs it.
func (s *Store) Delete(ctx context.Context, tx *handler.Tx, f File) error {
	jobID, err := holder(ctx, tx.DB, f.ID)
	if err != nil {
		return err
	}
	if jobID != "" {
		return fault.Exists(jobID, "The file is an input of a job that has not ended.").
			WithRemediation("Wait for the job that existing_id names, or cancel it, then delete the file.")
	}
	tx.Record(handler.Change{Type: "file.deleted", SubjectID: f.ID, Guard: readGuard})
	return s.markDeleted(ctx, tx.DB, f)
}

// markDeleted leaves only the file's hash, and gives its size back to the quota.
func (s *Store) markDeleted(ctx context.Context, tx *db.Tx, f File) error {
	tx.MayUseReserve()
	if err := tx.Exec(ctx, `DELETE FROM attachments WHERE workspace_id = :workspace AND file_id = ?`, f.ID); err != nil {
		return err
	}
	if err := unindex(ctx, tx, f.ID); err != nil {
		return err
	}
	err := tx.Exec(ctx, `UPDATE files SET deleted_at = ?, name = '', expires_at = NULL WHERE workspace_id = :workspace AND id = ?`, db.Now(), f.ID)
	if err != nil {
		return err
	}
	tx.AfterCommit(func() { s.Discard(ctx, f) })
	return tx.Exec(ctx, `UPDATE file_usage SET bytes = bytes - ? WHERE workspace_id = :workspace`, f.Size)
}

// Expiries returns when each output of the jobs expires, by the file's id. A
// file that is kept has the zero time, and one that is gone has no entry.
func Expiries(ctx context.Context, h db.Handle, jobIDs []string) (map[string]time.Time, error) {
	expiries := map[string]time.Time{}
	err := h.Each(ctx, func(row db.Scanner) error {
		f, err := scan(row)
		if !f.deleted {
			expiries[f.ID] = f.ExpiresAt
		}
		return err
	}, selectFile+` AND job_id IN (`+db.Placeholders(len(jobIDs))+`)`, db.Args(jobIDs)...)
	return expiries, err
}
