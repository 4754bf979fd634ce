package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"modernc.org/sqlite"
	sqlitecodes "modernc.org/sqlite/lib"

	"github.com/bureauhq/bureau/internal/lib/fair"
)

// sqliteBackend has a pool of readers and one writer.
type sqliteBackend struct {
	groupWriter
	path string
	read *readers
	// stuckAt is how far into the log a reader last let [sqliteBackend.truncateLog] get.
	stuckAt int64
}

func openSQLite(ctx context.Context, path string, limits Limits) (backend, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	_, _ = sqlite.Fdatasync(true) // which is as durable as fsync, the fallback, and quicker
	limit := timeLimit(limits.Timeout)
	b := &sqliteBackend{path: path, stuckAt: notStuck}
	readers := sqlitePool(path, limits.Readers, "query_only(1)", "cache_size(-512)")
	b.read = newReaders(newStatements(SQLite, readers, limit), readers, limits.Readers)
	b.pool = sqlitePool(path, 1, "cache_size(-8192)", "wal_autocheckpoint(6000)", fmt.Sprintf("journal_size_limit(%d)", maxLogSize))
	b.writer, b.slow = newStatements(SQLite, nil, limit), map[string]bool{}
	b.gate, b.turn, b.reserve.path = flock.New(path+".lock"), fair.NewTurns[string](1, 1), path+".reserve"
	// The first read makes the log's index, which needs room. Any other failure
	// shows again when the database is migrated.
	if _, err := os.Stat(path); err == nil && isSQLiteFull(b.read.pool.QueryRowContext(ctx, `PRAGMA schema_version`).Scan(new(int))) {
		b.reserve.spend()
	}
	return b, nil
}

func sqlitePool(path string, size int, pragmas ...string) *sql.DB {
	options := url.Values{
		"_txlock": {"immediate"},
		"_pragma": append(pragmas, "busy_timeout(10000)", "synchronous(FULL)", "foreign_keys(1)", "temp_store(MEMORY)"),
	}
	file := url.URL{Path: filepath.ToSlash(path)}
	pool, err := sql.Open("sqlite", "file:"+file.EscapedPath()+"?"+options.Encode())
	if err != nil {
		panic(err) // the driver is imported above, and Open does not connect
	}
	pool.SetMaxOpenConns(size)
	pool.SetMaxIdleConns(size)
	return pool
}

func (b *sqliteBackend) readers() *readers { return b.read }

// listen hears nothing: SQLite cannot tell one process of another's writes.
func (b *sqliteBackend) listen(ctx context.Context, _ func(string)) error {
	<-ctx.Done()
	return nil
}

// snapshot has a connection of its own, which may make temporary tables and
// sorts on the disk.
func (b *sqliteBackend) snapshot(ctx context.Context, fn func(*transaction) error) error {
	pool := sqlitePool(b.path, 1)
	defer pool.Close()
	if _, err := pool.ExecContext(ctx, `PRAGMA temp_store = FILE`); err != nil {
		return err
	}
	return view(ctx, SQLite, pool, &sql.TxOptions{ReadOnly: true}, fn)
}

func (b *sqliteBackend) migrating(_ context.Context, fn func(*sql.DB) error) error {
	lock := flock.New(b.path + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	pool := sqlitePool(b.path, 2, "journal_mode(WAL)") // the file remembers its mode
	defer pool.Close()
	return fn(pool)
}

func (b *sqliteBackend) close() error {
	return errors.Join(b.read.pool.Close(), b.disconnect())
}

func sqliteCode(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code()
	}
	return 0
}

func isSQLiteUnique(err error) bool {
	code := sqliteCode(err)
	return code == sqlitecodes.SQLITE_CONSTRAINT_UNIQUE || code == sqlitecodes.SQLITE_CONSTRAINT_PRIMARYKEY
}

// isSQLiteFull reports whether err is one of those that a full disk or quota causes.
func isSQLiteFull(err error) bool {
	switch sqliteCode(err) {
	case sqlitecodes.SQLITE_FULL, sqlitecodes.SQLITE_IOERR_WRITE, sqlitecodes.SQLITE_IOERR_SHMSIZE, sqlitecodes.SQLITE_IOERR_SHMOPEN:
		return true
	}
	return false
}

func isSQLiteBusy(err error) bool { return sqliteCode(err)&0xff == sqlitecodes.SQLITE_BUSY }
