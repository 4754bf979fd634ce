// Package db is Bureau's storage: "read" and "write in a transaction" over
// SQLite and PostgreSQL. It is the only package that names a SQL driver.
//
// Queries are written once, with ? for each argument. A [Handle] belongs to
// one workspace and binds it wherever a query says :workspace. It refuses a
// query that does not say so; one that really spans workspaces must ask for
// [Handle.Global].
//
// Every query stops when its context ends, and fails with the code timeout if it
// outlasts [Limits.Timeout]. Workspaces take turns at scanning and at writing.
//
// A [time.Time] is stored as Unix milliseconds, and the zero time as NULL.
// [JSON] and [Null] adapt other values.
package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"sync/atomic"
)

// Dialect names a kind of database.
type Dialect string

// The databases that Bureau runs on.
const (
	SQLite     Dialect = "sqlite"
	PostgreSQL Dialect = "postgresql"
)

// ErrNoRows is what [Row.Scan] returns when the query found nothing.
var ErrNoRows = sql.ErrNoRows

// backend is the seam between the two databases.
type backend interface {
	// readers returns the pool that serves reads.
	readers() *readers
	// write runs fn in a transaction and returns once that is durable.
	write(ctx context.Context, workspace string, fn func(*transaction) error) error
	// snapshot runs fn in a transaction that reads one moment and holds up no writer.
	snapshot(ctx context.Context, fn func(*transaction) error) error
	// migrating runs fn on a pool of its own while no other process migrates.
	migrating(ctx context.Context, fn func(*sql.DB) error) error
	listen(ctx context.Context, heard func(topic string)) error
	maintain(ctx context.Context) error
	close() error
}

// DB is one database. It is safe for concurrent use.
type DB struct {
	location string
	dialect  Dialect
	limits   Limits

	opening sync.Mutex
	opened  atomic.Bool
	backend backend
}

// New names a database without touching it: a postgres:// URL, or the path of
// a SQLite file. [DB.Open] must succeed before any other use.
func New(location string) *DB { return NewWith(location, Limits{}) }

// NewWith is [New] with other limits than the defaults.
func NewWith(location string, limits Limits) *DB {
	d := &DB{location: location, dialect: SQLite}
	if strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://") {
		d.dialect = PostgreSQL
	}
	d.limits = limits.withDefaults(d.dialect)
	return d
}

// Dialect says which kind of database this is.
func (d *DB) Dialect() Dialect { return d.dialect }

// Open connects, creating a SQLite file if need be, and applies any pending
// migrations. After it has succeeded once it does nothing, cheaply.
func (d *DB) Open(ctx context.Context) error { return d.OpenAt(ctx, math.MaxInt64) }

// OpenAt is [DB.Open], but applies no migration after the given one. It is for
// copying data in or out at an earlier version.
func (d *DB) OpenAt(ctx context.Context, version int64) error {
	if d.opened.Load() {
		return nil
	}
	d.opening.Lock()
	defer d.opening.Unlock()
	if d.opened.Load() {
		return nil
	}
	connect := openSQLite
	if d.dialect == PostgreSQL {
		connect = openPostgres
	}
	b, err := connect(ctx, d.location, d.limits)
	if err != nil {
		return fmt.Errorf("open database: %w", err)
	}
	if err := migrate(ctx, b, d.dialect, version); err != nil {
		return errors.Join(fmt.Errorf("migrate database: %w", err), b.close())
	}
	d.backend = b
	d.opened.Store(true)
	return nil
}

// Migrate applies the migrations that [DB.OpenAt] left out.
func (d *DB) Migrate(ctx context.Context) error {
	return migrate(ctx, d.backend, d.dialect, math.MaxInt64)
}

// Opened reports whether [DB.Open] has succeeded.
func (d *DB) Opened() bool { return d.opened.Load() }

// Close releases the connections, if any were made.
func (d *DB) Close() error {
	if !d.opened.Load() {
		return nil
	}
	return d.backend.close()
}

// Read returns a handle on one workspace's committed data. Each query sees
// every write that had returned when it began.
func (d *DB) Read(workspace string) Handle {
	return Handle{conn: d.backend.readers(), workspace: workspace, scoped: true}
}

// Global returns a handle on the committed data of the whole instance.
func (d *DB) Global() Handle { return d.Read("").Global() }

// Snapshot runs fn on the whole instance as it is at one moment, for however long
// that takes. Writers go on meanwhile.
func (d *DB) Snapshot(ctx context.Context, fn func(Handle) error) error {
	return d.backend.snapshot(ctx, func(t *transaction) error { return fn(Handle{conn: t}) })
}

// Write runs fn in a transaction on one workspace. If it returns nil, the
// change is on disk; if fn fails or panics, nothing is changed.
//
// On SQLite fn holds the only writer, so it must not wait for anything but its
// own queries, and must never call Write. On PostgreSQL others run beside it
// at READ COMMITTED: guard what was read with [Tx.Lock] or [Tx.ForUpdate].
// After a deadlock or on a full disk fn may run again, so it must have no other
// effects; it can defer those with [Tx.AfterCommit].
func (d *DB) Write(ctx context.Context, workspace string, fn func(*Tx) error) error {
	var last *transaction
	err := d.backend.write(ctx, workspace, func(t *transaction) error {
		last = t
		return fn(t.in(workspace))
	})
	if err != nil {
		return err
	}
	for _, after := range last.afterCommit {
		after()
	}
	return nil
}

// Listen calls heard with the topic of each [Tx.Notify], until ctx ends or the
// connection fails. Topics can be missed, and on SQLite all are, so they only
// serve to shorten a wait.
func (d *DB) Listen(ctx context.Context, heard func(topic string)) error {
	return d.backend.listen(ctx, heard)
}

// Maintain keeps SQLite's write-ahead log small and its reserve of disk in place.
// It costs next to nothing when they are, and a server calls it every second.
func (d *DB) Maintain(ctx context.Context) error { return d.backend.maintain(ctx) }
