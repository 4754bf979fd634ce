package db

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
)

const (
	// postgresConns is the size of each of the two pools. Readers have their
	// own, so that writers waiting for a lock cannot starve them.
	postgresConns = 8
	// deadlockTries is how often a transaction that lost a deadlock is run.
	deadlockTries = 3
	// connectTimeout applies unless the URL has connect_timeout.
	connectTimeout = 5 * time.Second

	uniqueViolation  = "23505"
	deadlockDetected = "40P01"
)

type postgresBackend struct {
	read, writer *statements
	listener     *pgxpool.Pool // lets River hear of new jobs at once
}

func openPostgres(ctx context.Context, url string) (backend, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, connectTimeout)
	pool := func(options ...stdlib.OptionOpenDB) *statements {
		p := stdlib.OpenDB(*config.ConnConfig, options...)
		p.SetMaxOpenConns(postgresConns)
		p.SetMaxIdleConns(postgresConns)
		return &statements{kind: PostgreSQL, pool: p}
	}
	listener, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	if err != nil {
		return nil, err
	}
	return &postgresBackend{read: pool(), writer: pool(stdlib.OptionAfterConnect(limitSilence)), listener: listener}, nil
}

// limitSilence has the server end a transaction whose node has frozen or been cut
// off. Its locks would otherwise hold up the other nodes until TCP gave up.
func limitSilence(ctx context.Context, conn *pgx.Conn) error {
	_, err := conn.Exec(ctx, `SET idle_in_transaction_session_timeout = '20s'`)
	return err
}

func (b *postgresBackend) readers() *statements { return b.read }

func (b *postgresBackend) queue() riverdriver.Driver[*sql.Tx] {
	return riverdatabasesql.NewWithPgxListener(b.writer.pool, b.listener)
}

func (b *postgresBackend) write(ctx context.Context, fn func(*transaction) error) error {
	for try := 1; ; try++ {
		err := b.writeOnce(ctx, fn)
		if try == deadlockTries || postgresCode(err) != deadlockDetected {
			return err
		}
	}
}

func (b *postgresBackend) writeOnce(ctx context.Context, fn func(*transaction) error) error {
	tx, err := b.writer.pool.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it does nothing after a commit
	if err := fn(&transaction{statements: b.writer, tx: tx}); err != nil {
		return err
	}
	return tx.Commit()
}

func (b *postgresBackend) snapshot(ctx context.Context, fn func(*transaction) error) error {
	return b.read.view(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}, fn)
}

func (b *postgresBackend) migrating(ctx context.Context, fn func(*sql.DB, riverdriver.Driver[*sql.Tx]) error) error {
	holder, err := b.read.pool.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer holder.Rollback() //nolint:errcheck // it only releases the lock
	if _, err := holder.ExecContext(ctx, `SELECT pg_advisory_xact_lock(hashtextextended('bureau migrations', 0))`); err != nil {
		return err
	}
	return fn(b.writer.pool, riverdatabasesql.New(b.writer.pool))
}

func (b *postgresBackend) close() error {
	b.listener.Close()
	return errors.Join(b.read.pool.Close(), b.writer.pool.Close())
}

func postgresCode(err error) string {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code
	}
	return ""
}

// IsUnique reports whether err is the violation of a unique index.
func IsUnique(err error) bool { return isSQLiteUnique(err) || postgresCode(err) == uniqueViolation }
