package file

import (
	"context"
	"errors"
	"path"
	"slices"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/store/db"
)

const (
	// tombstoneAge outlasts the 30 days of any key that names the file.
	tombstoneAge = 35 * 24 * time.Hour
	// strayAge outlasts the time between storing a blob and committing its row.
	strayAge = 24 * time.Hour

	// batchSize is how many files are read at once where there may be very many.
	batchSize = 100
)

// Expire purges the files that had expired by now and that no job needs, and those
// that can no longer be restored. It forgets those that were purged long before.
func (s *Store) Expire(ctx context.Context, now time.Time) error {
	err := s.processAll(ctx, func(tx *db.Tx, id string) error { return s.expire(ctx, tx, id, now) },
		`expires_at <= ? AND NOT EXISTS (SELECT 1 FROM file_holds WHERE file_id = id)`, now)
	if err != nil {
		return err
	}
	due := now
	if s.diskIsFull() {
		due = now.Add(restorableFor)
	}
	if err := s.purgeDeleted(ctx, due); err != nil {
		return err
	}
	return s.DB.Prune(ctx, "files", "id", `deleted_at < ? AND restorable_until IS NULL`, now.Add(-tombstoneAge))
}

// processAll calls fn, each time in a transaction of its own, for the files of every
// workspace that meet a condition. Afterwards a file must no longer meet it.
func (s *Store) processAll(ctx context.Context, fn func(tx *db.Tx, id string) error, condition string, args ...any) error {
	type due struct{ workspace, id string }
	for {
		batch, err := db.All(ctx, s.DB.Global(), func(row db.Scanner) (d due, err error) {
			err = row.Scan(&d.workspace, &d.id)
			return d, err
		}, `SELECT workspace_id, id FROM files WHERE `+condition+` LIMIT ?`, append(slices.Clip(args), batchSize)...)
		if err != nil {
			return err
		}
		for _, d := range batch {
			if err := s.DB.Write(ctx, d.workspace, func(tx *db.Tx) error { return fn(tx, d.id) }); err != nil {
				return err
			}
		}
		if len(batch) < batchSize {
			return nil
		}
	}
}

// expire looks again under the file's lock: it may have been kept or held since.
func (s *Store) expire(ctx context.Context, tx *db.Tx, id string, now time.Time) error {
	f, err := lock(ctx, tx, id)
	if errors.Is(err, fault.NotFound) {
		return nil
	}
	if err != nil || f.ExpiresAt.IsZero() || f.ExpiresAt.After(now) {
		return err
	}
	if jobID, err := holder(ctx, tx, id); err != nil || jobID != "" {
		return err
	}
	if _, err := markDeleted(ctx, tx, f, now); err != nil {
		return err
	}
	return s.erase(ctx, tx, f)
}

// Sweep deletes the blobs that belong to no file and were written a day or
// more before now: what crashes and outages have left behind.
func (s *Store) Sweep(ctx context.Context, now time.Time) error {
	prefix, err := s.prefix(ctx)
	if err != nil {
		return err
	}
	return s.Blobs.List(ctx, prefix, func(key string, written time.Time) error {
		if now.Sub(written) < strayAge {
			return nil
		}
		var used bool
		err := s.DB.Global().Row(ctx, `SELECT EXISTS (SELECT 1 FROM files WHERE id = ? AND (deleted_at IS NULL OR restorable_until IS NOT NULL))`,
			path.Base(key)).Scan(&used)
		if err != nil || used {
			return errors.Join(err, ctx.Err())
		}
		return s.Blobs.Delete(ctx, key)
	})
}
