package backup

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/store/db"
)

// An Archive is a backup that is open for restoring.
type Archive struct {
	zip      *zip.ReadCloser
	manifest manifest
}

// Open opens the backup in a file.
func Open(name string) (*Archive, error) {
	reader, err := zip.OpenReader(name)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return nil, fault.Newf(fault.BadRequest, "Bureau cannot %v.", err).WithRemediation("Give the path of a file that 'bureau backup' wrote.")
	} else if err != nil {
		return nil, damaged(err)
	}
	a := &Archive{zip: reader}
	data, err := fs.ReadFile(reader, manifestName)
	if err == nil {
		err = json.Unmarshal(data, &a.manifest)
	}
	if err != nil {
		return nil, errors.Join(damaged(err), a.Close())
	}
	return a, nil
}

func damaged(cause error) error {
	return fault.Newf(fault.BadRequest, "The file is not a backup, or is damaged: %v.", cause).WithCause(cause).
		WithRemediation("Use a whole, unchanged copy of a file that 'bureau backup' wrote.")
}

// Close closes the file.
func (a *Archive) Close() error { return a.zip.Close() }

// Summary says what the backup holds.
func (a *Archive) Summary() Summary { return a.manifest.Summary }

// Key returns the instance key, or "" if the backup was taken without it.
func (a *Archive) Key() string { return a.manifest.Key }

// Restore opens a database that has never been used and loads a backup into the
// store. The rows arrive in one transaction, after the blobs, so a restore that
// fails leaves the database empty and can be run again. They go into the tables
// of the version that took the backup, and are then migrated.
//
// The blobs go under the new database's own namespace. So the blob store may be
// one that is in use, even by the database that was backed up.
func (s Store) Restore(ctx context.Context, a *Archive) error {
	ctx = db.WithoutTimeout(ctx)
	if err := s.DB.OpenAt(ctx, a.manifest.Schema); err != nil {
		return err
	}
	if err := a.fits(ctx, s.DB.Global()); err != nil {
		return err
	}
	var namespace string
	if err := s.DB.Global().Row(ctx, `SELECT prefix FROM blob_namespace`).Scan(&namespace); err != nil {
		return err
	}
	if err := s.restoreBlobs(ctx, a, namespace); errors.Is(err, zip.ErrChecksum) || errors.Is(err, zip.ErrFormat) {
		return damaged(err)
	} else if err != nil {
		return err
	}
	if err := s.DB.Write(ctx, "", func(tx *db.Tx) error { return a.restoreRows(ctx, tx.Global(), namespace) }); err != nil {
		return err
	}
	return s.DB.Migrate(ctx)
}

// fits says why the backup cannot go into a database. Once it has passed, the
// manifest's names are known to be the schema's, and may be put in queries.
func (a *Archive) fits(ctx context.Context, h db.Handle) error {
	version, tables, err := describe(ctx, h)
	if err != nil {
		return err
	}
	m := &a.manifest
	alike := func(a, b table) bool { return a.Name == b.Name && slices.Equal(a.Columns, b.Columns) }
	if m.Format != format || m.Schema != version || !slices.EqualFunc(m.Tables, tables, alike) {
		return fault.Newf(fault.Conflict, "The backup's tables (schema %d) are not this database's (schema %d).", m.Schema, version).
			WithRemediation("Restore it into a database that Bureau has never opened, with the version that took it (%s) or a later one.", m.Version)
	}
	// Every change leaves an event, and every server its key's fingerprint.
	var used bool
	err = h.Row(ctx, `SELECT EXISTS (SELECT 1 FROM audit_events) OR EXISTS (SELECT 1 FROM instance_key)`).Scan(&used)
	if err == nil && used {
		return fault.Newf(fault.Conflict, "The database has been used, and a restore never overwrites one.").
			WithRemediation("Give a new --data-dir or an empty --database, and start the server only afterwards.")
	}
	return err
}

// restorers is how many blobs are stored at once, which hides each one's fsync
// or round trip.
const restorers = 8

func (s Store) restoreBlobs(ctx context.Context, a *Archive, namespace string) error {
	entries := slices.DeleteFunc(slices.Clone(a.zip.File), func(f *zip.File) bool {
		return !strings.HasPrefix(f.Name, blobFolder) || f.FileInfo().IsDir()
	})
	if len(entries) != a.manifest.Files {
		return damaged(fmt.Errorf("it has %d of its %d files", len(entries), a.manifest.Files))
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(restorers)
	for _, entry := range entries {
		group.Go(func() error { return s.restoreBlob(ctx, entry, namespace) })
	}
	return group.Wait()
}

func (s Store) restoreBlob(ctx context.Context, entry *zip.File, namespace string) error {
	key := strings.TrimPrefix(entry.Name, blobFolder)
	if !filepath.IsLocal(key) {
		return damaged(fmt.Errorf("%q is not a file's name", entry.Name))
	}
	key = path.Join(namespace, key)
	// A restore that failed may have left a part of it.
	if err := errors.Join(ctx.Err(), s.Blobs.Delete(ctx, key)); err != nil {
		return err
	}
	content, err := entry.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	return s.Blobs.Put(ctx, key, content)
}

func (a *Archive) restoreRows(ctx context.Context, tx *db.Tx, namespace string) error {
	if err := tx.Lock(ctx, "restore"); err != nil {
		return err
	}
	if err := a.fits(ctx, tx.Handle); err != nil { // it may have been used while the blobs were copied
		return err
	}
	err := unordered(ctx, tx, func() error {
		for _, t := range a.manifest.Tables { // of the rows that migrations put there
			if err := tx.Exec(ctx, `DELETE FROM "`+t.Name+`"`); err != nil {
				return err
			}
		}
		for _, t := range a.manifest.Tables {
			if err := a.restoreTable(ctx, tx, t); err != nil {
				return fmt.Errorf("restore the table %s: %w", t.Name, err)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	// Every namespace has the same length.
	if err := tx.Exec(ctx, `UPDATE files SET blob_key = ? || substr(blob_key, length(?) + 1)`, namespace, namespace); err != nil {
		return err
	}
	// The workers that had these jobs are not this store's.
	if err := tx.Exec(ctx, `UPDATE jobs SET status = 'queued', lease_until = NULL WHERE finished_at IS NULL`); err != nil {
		return err
	}
	if tx.Dialect() == db.PostgreSQL { // whose planner would take the tables for empty
		return tx.Exec(ctx, `ANALYZE`)
	}
	return nil
}

func (a *Archive) restoreTable(ctx context.Context, tx *db.Tx, t table) error {
	content, err := a.zip.Open(t.entry())
	if err != nil {
		return damaged(err)
	}
	defer content.Close()
	rows, err := t.load(ctx, tx, content)
	if err == nil && rows != t.Rows {
		return damaged(fmt.Errorf("%s has %d of its %d rows", t.Name, rows, t.Rows))
	}
	return err
}
