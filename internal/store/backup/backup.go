// Package backup copies a whole store into one file, and back into an empty
// store of any kind.
//
// A backup is a ZIP archive:
//
//	manifest.json      the schema's version, and each table's columns and row count
//	tables/NAME.jsonl  a JSON array for each row
//	blobs/KEY          the bytes of each file
//
// The tables and columns are whatever the database says that it has, so a new
// one is backed up without a change here.
package backup

import (
	"archive/zip"
	"compress/flate"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/store/blob"
	"github.com/bureauhq/bureau/internal/store/db"
)

const (
	manifestName = "manifest.json"
	blobFolder   = "blobs/"
	// format changes when the archive's layout does.
	format = 1
)

// A Summary says what a backup holds.
type Summary struct {
	// TakenAt is the moment that the backup shows.
	TakenAt time.Time `json:"taken_at"`
	// Version is that of the Bureau which took it.
	Version string `json:"version"`
	Rows    int64  `json:"rows"`
	Files   int    `json:"files"`
	Bytes   int64  `json:"file_bytes"`
	// Damaged lists the files whose bytes were missing or did not match their hash.
	Damaged []string `json:"damaged,omitempty"`
}

type manifest struct {
	Format int `json:"format"`
	Summary
	Schema int64   `json:"schema"`
	Tables []table `json:"tables"`
	Key    string  `json:"instance_key,omitempty"`
}

// A Store is a database and its blobs.
type Store struct {
	DB    *db.DB
	Blobs blob.Store
}

// Options are what a backup records besides the store.
type Options struct {
	Version string
	// Key, if not empty, is the instance key.
	Key string
}

// A storedFile is what is needed of a file to copy it.
type storedFile struct{ id, key, sha256 string }

// Write writes a backup of an open store as it is at one moment. Servers may go on
// using the store, provided that their blobs are behind [Guard].
func (s Store) Write(ctx context.Context, w io.Writer, o Options) (Summary, error) {
	if version, _, err := describe(ctx, s.DB.Global()); err != nil {
		return Summary{}, err
	} else if version == 0 { // a mistyped name must not pass for a store that is empty
		return Summary{}, fault.Newf(fault.BadRequest, "Bureau has never used this database.").WithRemediation("Give the server's --database.")
	}
	// The hold comes first, so whatever is deleted after the snapshot stays readable.
	release, err := s.hold(ctx)
	if err != nil {
		return Summary{}, fmt.Errorf("hold the files: %w", err)
	}
	defer release()

	archive := zip.NewWriter(w)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	m := manifest{Format: format, Summary: Summary{TakenAt: db.Now(), Version: o.Version}, Key: o.Key}
	var files []storedFile
	err = s.DB.Snapshot(ctx, func(h db.Handle) (err error) {
		if err := m.writeTables(ctx, h, archive); err != nil {
			return err
		}
		files, err = db.All(ctx, h, func(row db.Scanner) (f storedFile, err error) {
			err = row.Scan(&f.id, &f.key, &f.sha256)
			return f, err
		}, `SELECT id, blob_key, sha256 FROM files WHERE deleted_at IS NULL`)
		return err
	})
	if err != nil {
		return Summary{}, err
	}
	for _, f := range files {
		if err := errors.Join(ctx.Err(), m.writeBlob(ctx, s.Blobs, archive, f)); err != nil {
			return Summary{}, fmt.Errorf("copy %s: %w", f.id, err)
		}
	}
	entry, err := m.create(archive, manifestName, zip.Deflate)
	if err != nil {
		return Summary{}, err
	}
	return m.Summary, errors.Join(json.NewEncoder(entry).Encode(m), archive.Close())
}

func (m *manifest) create(archive *zip.Writer, name string, method uint16) (io.Writer, error) {
	header := &zip.FileHeader{Name: name, Method: method, Modified: m.TakenAt}
	header.SetMode(0o600)
	return archive.CreateHeader(header)
}

func (m *manifest) writeTables(ctx context.Context, h db.Handle, archive *zip.Writer) (err error) {
	if m.Schema, m.Tables, err = describe(ctx, h); err != nil {
		return err
	}
	for i := range m.Tables {
		t := &m.Tables[i]
		entry, err := m.create(archive, t.entry(), zip.Deflate)
		if err == nil {
			err = t.dump(ctx, h, entry)
		}
		if err != nil {
			return fmt.Errorf("copy the table %s: %w", t.Name, err)
		}
		m.Rows += t.Rows
	}
	return nil
}

// writeBlob notes a damaged file and goes on: one must not prevent every backup.
func (m *manifest) writeBlob(ctx context.Context, blobs blob.Store, archive *zip.Writer, f storedFile) error {
	content, err := blobs.Open(ctx, f.key)
	if errors.Is(err, fs.ErrNotExist) {
		m.Damaged = append(m.Damaged, f.id)
		return nil
	} else if err != nil {
		return err
	}
	defer content.Close()
	defer context.AfterFunc(ctx, func() { content.Close() })() // which ends a long copy

	_, key, _ := strings.Cut(f.key, "/") // the database's namespace is not the next one's
	entry, err := m.create(archive, blobFolder+key, zip.Store)
	if err != nil {
		return err
	}
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(entry, hash), content)
	if m.Files, m.Bytes = m.Files+1, m.Bytes+size; hex.EncodeToString(hash.Sum(nil)) != f.sha256 {
		m.Damaged = append(m.Damaged, f.id)
	}
	return err
}
