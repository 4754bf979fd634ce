package db

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"database/sql/driver"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/bureauhq/bureau/internal/lib/fair"
)

const (
	// channel carries the topics of [Tx.Notify].
	channel = "bureau"
	// deadlockTries is how often a transaction that lost a deadlock is run.
	deadlockTries = 3
	// connectTimeout applies unless the URL has connect_timeout.
	connectTimeout = 5 * time.Second

	uniqueViolation  = "23505"
	deadlockDetected = "40P01"
)

// postgresBackend has two pools. Readers have their own, so that writers waiting
// for a lock cannot starve them.
type postgresBackend struct {
	config *pgx.ConnConfig
	read   *readers
	writer *statements
	// writers is the pool for transactions.
	writers *sql.DB
	// turns shares the writers, of which one workspace may hold all but one.
	turns *fair.Turns[string]
}

func openPostgres(_ context.Context, url string, limits Limits) (backend, error) {
	parsed, err := pgxpool.ParseConfig(url) // which, unlike pgx's own, passes over pool_max_conns and the like
	if err != nil {
		return nil, err
	}
	config := parsed.ConnConfig
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	pool := func(size int, options ...stdlib.OptionOpenDB) *sql.DB {
		p := stdlib.OpenDB(*config, options...)
		p.SetMaxOpenConns(size)
		p.SetMaxIdleConns(size)
		return p
	}
	compiled := newStatements(PostgreSQL, nil, timeLimit(limits.Timeout))
	return &postgresBackend{
		config: config, read: newReaders(compiled, pool(limits.Readers), limits.Readers),
		writer: compiled, writers: pool(limits.Writers, stdlib.OptionAfterConnect(limitSilence)),
		turns: fair.NewTurns[string](limits.Writers, max(1, limits.Writers-1)),
	}, nil
}

// limitSilence has the server end a transaction whose node has frozen or been cut
// off. Its locks would otherwise hold up the other nodes until TCP gave up.
func limitSilence(ctx context.Context, conn *pgx.Conn) error {
	_, err := conn.Exec(ctx, `SET idle_in_transaction_session_timeout = '20s'`)
	return err
}

func (b *postgresBackend) readers() *readers { return b.read }

func (b *postgresBackend) listen(ctx context.Context, heard func(string)) error {
	conn, err := pgx.ConnectConfig(ctx, b.config)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, `LISTEN `+channel); err != nil {
		return err
	}
	for {
		notice, err := conn.WaitForNotification(ctx)
		if err != nil {
			return err
		}
		heard(notice.Payload)
	}
}

// maintain has nothing to do: PostgreSQL looks after its own disk.
func (*postgresBackend) maintain(context.Context) error { return nil }

func (b *postgresBackend) write(ctx context.Context, workspace string, fn func(*transaction) error) error {
	if err := b.writer.limit.await(ctx, b.turns, workspace); err != nil {
		return err
	}
	defer b.turns.Give(workspace)
	for try := 1; ; try++ {
		err := b.writeOnce(ctx, fn)
		if try == deadlockTries || postgresCode(err) != deadlockDetected {
			return err
		}
	}
}

func (b *postgresBackend) writeOnce(ctx context.Context, fn func(*transaction) error) error {
	p, err := beginPipeline(ctx, b.writers)
	if err != nil {
		return err
	}
	defer p.close(ctx)
	t := &transaction{statements: b.writer, conn: p, pipeline: p, buffered: new(buffered)}
	defer t.awaitFlush() //nolint:errcheck // in case of a panic
	err = fn(t)
	err = cmp.Or(t.awaitFlush(), err)
	// An unmet requirement may be why fn has failed. Any other error of the check is only a consequence.
	if checked := t.limit.run(ctx, p.check); p.unmet != nil || err == nil {
		err = checked
	}
	if err := cmp.Or(err, t.broken, ctx.Err()); err != nil {
		return err
	}
	if err := t.flush(ctx); err != nil {
		return err
	}
	// A caller who leaves now must not be told that a write has failed which has been made.
	return t.limit.run(context.WithoutCancel(ctx), p.commit)
}

func (b *postgresBackend) snapshot(ctx context.Context, fn func(*transaction) error) error {
	return view(ctx, PostgreSQL, b.read.pool, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}, fn)
}

func (b *postgresBackend) migrating(ctx context.Context, fn func(*sql.DB) error) error {
	holder, err := b.read.pool.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer holder.Rollback() //nolint:errcheck // it only releases the lock
	// Hosted servers set these limits, and the lock is waited for and held through a whole upgrade.
	if _, err := holder.ExecContext(ctx, `SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0`); err != nil {
		return err
	}
	if _, err := holder.ExecContext(ctx, `SELECT pg_advisory_xact_lock(hashtextextended('bureau migrations', 0))`); err != nil {
		return err
	}
	return fn(b.writers)
}

func (b *postgresBackend) close() error {
	return errors.Join(b.read.pool.Close(), b.writers.Close())
}

func postgresCode(err error) string {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code
	}
	return ""
}

// IsUnique reports whether err is the violation of a unique index.
func IsUnique(err error) bool { return isSQLiteUnique(err) || postgresCode(err) == uniqueViolation }

// IsTransient reports whether err comes of a server that is restarting, out of
// reach or busy, so that the same work may well succeed a little later.
func IsTransient(err error) bool {
	if code := postgresCode(err); code != "" {
		// The classes are: connection exception, transaction rollback, too many
		// connections, the server shutting down or starting, a transaction ended for
		// its silence, and a primary that has become a standby.
		return slices.ContainsFunc([]string{"08", "40", "53300", "57P", "25P03", "25006"}, func(class string) bool { return strings.HasPrefix(code, class) })
	}
	_, refused := errors.AsType[*pgconn.ConnectError](err)
	_, broken := errors.AsType[*net.OpError](err)
	return refused || broken || errors.Is(err, driver.ErrBadConn) || errors.Is(err, pgconn.ErrConnClosed) ||
		errors.Is(err, io.ErrUnexpectedEOF) || isSQLiteBusy(err)
}

// IsOverflow reports whether err comes of a number that is too large for its type.
func IsOverflow(err error) bool {
	return postgresCode(err) == "22003" || err != nil && strings.Contains(err.Error(), "integer overflow")
}
