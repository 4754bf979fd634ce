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
	"github.com/bureauhq/bureau/internal/store/blob"
	"github.com/bureauhq/bureau/internal/store/db"
)

// readGuard is the operation whose permission is the right to read a file.
const readGuard = "files.get"

// A Store holds the files of every workspace. It is safe for concurrent use.
type Store struct {
	DB    *db.DB
	Blobs blob.Store
	// MaxUpload is the size of the largest upload.
	MaxUpload int64
	// Folder is where Blobs keeps the bytes, if that is on this machine.
	Folder string

	namespace atomic.Pointer[string]
}

// Info is a stored file as callers see it.
type Info struct {
	op.FileInfo
	Tags   []string `json:"tags"`
	Shared bool     `json:"shared" doc:"Whether everyone in the workspace may read it."`
	Owner  string   `json:"account_id" is:"ref=accounts" doc:"The account that made it."`

	DeletedAt       time.Time `json:"deleted_at,omitzero"`
	RestorableUntil time.Time `json:"restorable_until,omitzero" doc:"When a deleted file is purged, unless its space is needed sooner."`
}

// A File is a stored file.
type File struct {
	Info
	// JobID is the job that made the file.
	JobID string
	// Borrowed tells [Store.Add] that the file is taken in only for one job.
	Borrowed bool

	// key names the bytes, and document is the same in all copies of one document.
	key, document string
	nameKey       string
}

func (f File) deleted() bool { return !f.DeletedAt.IsZero() }

const selectFile = `SELECT id, name, mime, size, sha256, created_at, expires_at, tags, shared, account_id, job_id,
	blob_key, document, name_key, deleted_at, restorable_until FROM files WHERE workspace_id = :workspace`

func scan(row db.Scanner) (f File, err error) {
	err = row.Scan(&f.ID, &f.Name, &f.MIME, &f.Size, &f.SHA256, &f.CreatedAt, &f.ExpiresAt, db.JSON(&f.Tags), &f.Shared, &f.Owner, db.Null(&f.JobID),
		&f.key, &f.document, &f.nameKey, &f.DeletedAt, &f.RestorableUntil)
	return f, err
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

// Stream is [Store.Open] as the answer of a download.
func (s *Store) Stream(ctx context.Context, f File) (*op.Stream, error) {
	content, err := s.Open(ctx, f)
	if err != nil {
		return nil, err
	}
	return &op.Stream{Name: f.Name, MIME: f.MIME, Size: f.Size, SHA256: f.SHA256, Modified: f.CreatedAt, Content: content}, nil
}

// Keep stops a file from expiring.
func Keep(ctx context.Context, tx *handler.Tx, f *File) error {
	if !f.ExpiresAt.IsZero() {
		tx.Record(handler.Change{Type: Kept, SubjectID: f.ID, Guard: readGuard})
	}
	return keep(ctx, tx.DB, f)
}

func keep(ctx context.Context, tx *db.Tx, f *File) error {
	f.ExpiresAt = time.Time{}
	return tx.Exec(ctx, `UPDATE files SET expires_at = NULL WHERE workspace_id = :workspace AND id = ?`, f.ID)
}

// Expiries returns when each output of the jobs expires, by the file's id. A
// file that is kept has the zero time, and one that is gone has no entry.
func Expiries(ctx context.Context, h db.Handle, jobIDs []string) (map[string]time.Time, error) {
	expiries := map[string]time.Time{}
	err := h.Each(ctx, func(row db.Scanner) error {
		f, err := scan(row)
		if !f.deleted() {
			expiries[f.ID] = f.ExpiresAt
		}
		return err
	}, selectFile+` AND job_id IN (`+db.Placeholders(len(jobIDs))+`)`, db.Args(jobIDs)...)
	return expiries, err
}
