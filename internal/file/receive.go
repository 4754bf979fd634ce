package file

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"path"
	"syscall"
	"time"

	"github.com/gabriel-vasile/mimetype"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

const (
	// sniffed is how much of a file's start decides its type.
	sniffed = 4096
	// discardLimit bounds the wait for a blob store that does not answer.
	discardLimit = 10 * time.Second
)

// Upload is [Store.Receive] for bytes that a caller sends. It stops reading as
// soon as they pass the size limit or could never fit the quota.
func (s *Store) Upload(ctx context.Context, caller *op.Caller, name string, body io.Reader) (File, error) {
	sent := &upload{body: body, limit: s.MaxUpload, tooLarge: fault.OverSize("The upload", s.MaxUpload)}
	if quota := caller.Workspace.Quota; quota > 0 && quota < sent.limit {
		sent.limit, sent.tooLarge = quota, overQuota(quota)
	}
	f, err := s.Receive(ctx, name, sent)
	if sent.refusal != nil {
		err = sent.refusal
	}
	return f, err
}

// Stage is [Store.Upload] for a request that will [Store.Add] the file. If the request
// is aborted, the bytes are discarded.
func (s *Store) Stage(ctx context.Context, r *handler.Request, name string, body io.Reader) (File, error) {
	f, err := s.Upload(ctx, r.Caller, name, body)
	if err == nil {
		r.OnAbort(func() { s.Discard(ctx, f) })
	}
	return f, err
}

// upload tells the sender's faults from the store's.
type upload struct {
	body              io.Reader
	read, limit       int64
	tooLarge, refusal *fault.Error
}

func (u *upload) Read(p []byte) (int, error) {
	n, err := u.body.Read(p)
	if u.read += int64(n); u.read > u.limit {
		u.refusal = u.tooLarge
	} else if known, ok := errors.AsType[*fault.Error](err); ok {
		u.refusal = known
	} else if err != nil && !errors.Is(err, io.EOF) {
		u.refusal = fault.Newf(fault.BadRequest, "The upload broke off before its end.").
			WithRemediation("Send the whole file again.").WithCause(err)
	}
	if u.refusal != nil {
		return 0, u.refusal
	}
	return n, err
}

// Receive stores bytes durably, and returns the file that they will be once
// [Store.Add] commits. If that is certain never to happen, call [Store.Discard].
func (s *Store) Receive(ctx context.Context, name string, content io.Reader) (File, error) {
	prefix, err := s.prefix(ctx)
	if err != nil {
		return File{}, err
	}
	id := ids.New("file")
	// The id's last character spreads the blobs over 32 folders.
	key := path.Join(prefix, id[len(id)-1:], id)
	seen := &digest{hash: sha256.New()}
	if err := s.Blobs.Put(ctx, key, io.TeeReader(content, seen)); errors.Is(err, syscall.ENOSPC) {
		return File{}, errors.Join(err, s.purgeDeleted(ctx, db.Now().Add(restorableFor))) // which makes room for the retry
	} else if err != nil {
		return File{}, err
	}
	info := op.FileInfo{ID: id, Name: name, MIME: mimetype.Detect(seen.head).String(), Size: seen.size, SHA256: hex.EncodeToString(seen.hash.Sum(nil))}
	return File{key: key, document: info.SHA256, Info: Info{FileInfo: info, Tags: []string{}}}, nil
}

// digest describes the bytes that are written to it.
type digest struct {
	hash hash.Hash
	head []byte
	size int64
}

func (d *digest) Write(p []byte) (int, error) {
	d.head = append(d.head, p[:min(len(p), sniffed-len(d.head))]...)
	d.size += int64(len(p))
	return d.hash.Write(p)
}

// prefix returns the folder of the blob store that is this database's own.
func (s *Store) prefix(ctx context.Context) (string, error) {
	if known := s.namespace.Load(); known != nil {
		return *known, nil
	}
	var prefix string
	if err := s.DB.Global().Row(ctx, `SELECT prefix FROM blob_namespace`).Scan(&prefix); err != nil {
		return "", err
	}
	s.namespace.Store(&prefix)
	return prefix, nil
}

// Discard deletes the bytes of files that have no row, even if ctx has ended.
func (s *Store) Discard(ctx context.Context, files ...File) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), discardLimit)
	defer cancel()
	for _, f := range files {
		_ = s.Blobs.Delete(ctx, f.key) // what is left is swept
	}
}

// Add makes a received file the caller's, if it fits the workspace's quota.
func (s *Store) Add(ctx context.Context, tx *handler.Tx, f *File) error {
	if err := s.charge(ctx, tx, f.Size); err != nil {
		return err
	}
	f.Owner, f.CreatedAt = tx.Caller.AccountID, tx.Now
	switch {
	case f.Borrowed:
		f.ExpiresAt = tx.Now // only its job's hold keeps it
	case f.JobID != "":
		recordChange(tx, Created, nil, f)
	default:
		recordChange(tx, Uploaded, nil, f)
	}
	err := tx.DB.Exec(ctx, `INSERT INTO files (workspace_id, id, account_id, name, name_key, tags, shared, mime, size, sha256, document,
		blob_key, job_id, borrowed, created_at, expires_at) VALUES (:workspace, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULLIF(?, ''), ?, ?, ?)`,
		f.ID, f.Owner, f.Name, nameKey(f.Name), db.JSON(&f.Tags), f.Shared, f.MIME, f.Size, f.SHA256, f.document,
		f.key, f.JobID, f.Borrowed, f.CreatedAt, f.ExpiresAt)
	if err != nil || f.Borrowed {
		return err
	}
	return index(ctx, tx.DB, *f, "")
}

// charge counts bytes against the workspace's quota. Deleted files do not count,
// but may only use the room that is left, so that the quota still bounds the disk.
func (s *Store) charge(ctx context.Context, tx *handler.Tx, size int64) error {
	var used int64
	err := tx.DB.Row(ctx, `INSERT INTO file_usage (workspace_id, bytes) VALUES (:workspace, ?)
		ON CONFLICT (workspace_id) DO UPDATE SET bytes = file_usage.bytes + excluded.bytes RETURNING bytes`, size).Scan(&used)
	switch quota := tx.Caller.Workspace.Quota; {
	case err != nil || quota == 0:
		return err
	case used > quota:
		return overQuota(quota)
	default:
		return s.shrinkDeleted(ctx, tx.DB, quota-used)
	}
}

func overQuota(quota int64) *fault.Error {
	return fault.OverSize("With this file, the workspace's storage", quota).
		WithRemediation("Delete files that are no longer needed, or ask the operator to run 'bureau workspaces update SLUG --quota SIZE'.")
}
