package db

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
)

const (
	// reserveSize is room for SQLite to start, and for dozens of deletions.
	reserveSize = 4 << 20
	// maxLogSize is the size above which the write-ahead log is cut back.
	maxLogSize = 32 << 20
)

// A reserve is a file that keeps some of the disk for when the rest is full,
// since even opening the database and deleting from it need room.
type reserve struct {
	path string
	// spent is set from when the file is removed until it has been made again.
	// Meanwhile only transactions that free space may commit.
	spent atomic.Bool
}

// spend gives the reserve's room to the disk, and reports whether it has any.
func (r *reserve) spend() bool {
	if os.Remove(r.path) == nil {
		r.spent.Store(true)
	}
	return r.spent.Load()
}

// refill takes back the room of a reserve that was spent.
func (r *reserve) refill() error {
	if !r.spent.Load() {
		return nil
	}
	if err := r.fill(); err != nil {
		return fmt.Errorf("the disk is full, and only deletions can be stored: %w", err)
	}
	return nil
}

// fill makes the file, unless it is there.
func (r *reserve) fill() error {
	if info, err := os.Stat(r.path); err != nil || info.Size() != reserveSize {
		if err := writeNoise(r.path, reserveSize); err != nil {
			_ = os.Remove(r.path) // a part would only take the room that is left
			return err
		}
	}
	r.spent.Store(false)
	return nil
}

// writeNoise writes a file that no file system can store in less than its size.
func writeNoise(path string, size int64) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.CopyN(file, rand.Reader, size)
	return errors.Join(err, file.Close())
}

func (b *sqliteBackend) maintain(ctx context.Context) error {
	var err error
	if info, missing := os.Stat(b.path + "-wal"); missing == nil && info.Size() > maxLogSize {
		err = b.alone(ctx, func() error { return b.truncateLog(ctx) })
	}
	if _, missing := os.Stat(b.reserve.path); missing != nil {
		err = errors.Join(err, b.alone(ctx, b.reserve.fill))
	}
	return err
}

// truncateLog empties the write-ahead log. SQLite reuses the log only at a moment
// when no query is reading it, and overlapping queries leave no such moment. So
// this holds up the writers, for a second at most, until those queries have ended.
func (b *sqliteBackend) truncateLog(ctx context.Context) error {
	pool := sqlitePool(b.path, 1)
	defer pool.Close()
	var busy, logged, copied int64
	if err := pool.QueryRowContext(ctx, `PRAGMA wal_checkpoint(PASSIVE)`).Scan(&busy, &logged, &copied); err != nil {
		return err
	}
	if copied == b.stuckAt { // the same reader, probably a backup, is still at it
		return nil
	}
	if _, err := pool.ExecContext(ctx, `PRAGMA busy_timeout = 1000`); err != nil {
		return err
	}
	err := pool.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &logged, &copied)
	if b.stuckAt = notStuck; busy != 0 {
		b.stuckAt = copied
	}
	return err
}

// notStuck is no place in the log.
const notStuck = -2
