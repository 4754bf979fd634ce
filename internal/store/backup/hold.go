package backup

import (
	"context"
	"sync"
	"time"

	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/store/blob"
	"github.com/bureauhq/bureau/internal/store/db"
)

// holdFor is how long a hold outlives a backup that was killed.
const holdFor = 5 * time.Minute

// Guard returns the blobs of a database, which are not deleted while a backup of
// it is being taken, by any process. The backup deletes them when it is done, or
// else they are swept.
func Guard(blobs blob.Store, d *db.DB) blob.Store { return guarded{blobs, d} }

type guarded struct {
	blob.Store
	db *db.DB
}

// Delete comes after the commit that dropped the blob's file. So if a snapshot
// still has that file, the hold that came before the snapshot is seen here.
func (g guarded) Delete(ctx context.Context, key string) error {
	var held bool
	err := g.db.Global().Row(ctx, `SELECT EXISTS (SELECT 1 FROM blob_holds WHERE held_until > ?)`, db.Now()).Scan(&held)
	if err != nil || held {
		return err
	}
	return g.Store.Delete(ctx, key)
}

// hold stops blobs from being deleted until release is called.
func (s Store) hold(ctx context.Context) (release func(), err error) {
	id, began := ids.New("hold"), db.Now()
	exec := func(ctx context.Context, query string, args ...any) error {
		return s.DB.Write(ctx, "", func(tx *db.Tx) error { return tx.Global().Exec(ctx, query, args...) })
	}
	renew := func() error {
		return exec(ctx, `INSERT INTO blob_holds (id, held_until) VALUES (?, ?)
			ON CONFLICT (id) DO UPDATE SET held_until = excluded.held_until`, id, db.Now().Add(holdFor))
	}
	if err := renew(); err != nil {
		return nil, err
	}
	done := make(chan struct{})
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for tick := time.Tick(holdFor / 10); ; {
			select {
			case <-tick:
				_ = renew() // if the hold lapses, what it let go is reported as damaged
			case <-done:
				return
			}
		}
	})
	return func() {
		close(done)
		renewing.Wait()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
		defer cancel()
		if exec(ctx, `DELETE FROM blob_holds WHERE id = ? OR held_until < ?`, id, db.Now()) == nil {
			s.deleteSpared(ctx, began)
		}
	}, nil
}

// deleteSpared deletes the bytes of the files that were deleted during a hold.
// What it cannot is left to the sweep.
func (s Store) deleteSpared(ctx context.Context, began time.Time) {
	// A file is marked a little before its blob would go, and by another clock.
	keys, _ := db.All(ctx, s.DB.Global(), db.Column[string], `SELECT blob_key FROM files WHERE deleted_at > ? AND restorable_until IS NULL`, began.Add(-10*time.Second))
	for _, key := range keys {
		if Guard(s.Blobs, s.DB).Delete(ctx, key) != nil {
			return
		}
	}
}
