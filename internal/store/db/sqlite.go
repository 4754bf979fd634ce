package db

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"runtime"

	"github.com/gofrs/flock"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"modernc.org/sqlite"
	sqlitecodes "modernc.org/sqlite/lib"
)

// sqliteBackend has a pool of readers and one writer, which River shares so
// that the two queue in Go rather than sleep on the file's lock.
type sqliteBackend struct {
	groupWriter
	path string
	read *statements
}

func openSQLite(_ context.Context, path string) (backend, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	b := &sqliteBackend{path: path}
	b.gate = flock.New(path + ".lock")
	b.read = &statements{kind: SQLite, pool: sqlitePool(path, max(4, 2*runtime.GOMAXPROCS(0)), "query_only(1)")}
	b.writer = &statements{kind: SQLite, pool: sqlitePool(path, 1, "cache_size(-16384)"), wanted: map[*statement]bool{}}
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

func (b *sqliteBackend) readers() *statements { return b.read }

func (b *sqliteBackend) queue() riverdriver.Driver[*sql.Tx] { return riversqlite.New(b.writer.pool) }

// snapshot has a connection of its own, which may make temporary tables and
// sorts on the disk.
func (b *sqliteBackend) snapshot(ctx context.Context, fn func(*transaction) error) error {
	own := &statements{kind: SQLite, pool: sqlitePool(b.path, 1)}
	defer own.pool.Close()
	if _, err := own.pool.ExecContext(ctx, `PRAGMA temp_store = FILE`); err != nil {
		return err
	}
	return own.view(ctx, &sql.TxOptions{ReadOnly: true}, fn)
}

func (b *sqliteBackend) migrating(_ context.Context, fn func(*sql.DB, riverdriver.Driver[*sql.Tx]) error) error {
	lock := flock.New(b.path + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	pool := sqlitePool(b.path, 2, "journal_mode(WAL)") // the file remembers its mode
	defer pool.Close()
	return fn(pool, riversqlite.New(pool))
}

func (b *sqliteBackend) close() error {
	return errors.Join(b.read.pool.Close(), b.writer.pool.Close())
}

func isSQLiteUnique(err error) bool {
	e, ok := errors.AsType[*sqlite.Error](err)
	return ok && (e.Code() == sqlitecodes.SQLITE_CONSTRAINT_UNIQUE || e.Code() == sqlitecodes.SQLITE_CONSTRAINT_PRIMARYKEY)
}
