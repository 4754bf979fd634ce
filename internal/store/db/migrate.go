package db

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
	"log/slog"
	"path"
	"strings"
	"sync"
	"text/template"
	"time"

	"github.com/pressly/goose/v3"
)

// scripts holds the migrations, one file for both databases, named
// NNN_subject.sql and numbered without gaps. They only go forward, and a
// released one never changes.
//
// A script uses SQLite's type names in capitals, which [postgresTypes]
// translates, and {{if .SQLite}}…{{else}}…{{end}} for what else differs.
//
//go:embed migrations/*.sql
var scripts embed.FS

// postgresTypes gives text SQLite's byte order, so that both sort alike.
var postgresTypes = strings.NewReplacer(
	" TEXT", ` TEXT COLLATE "C"`,
	" INTEGER", " BIGINT",
	" REAL", " DOUBLE PRECISION",
	" BLOB", " BYTEA",
	" WITHOUT ROWID", "",
)

// searchTables is what {{searchTable "contacts"}} stands for: the index that
// package search fills. Released scripts include it, so it never changes either.
var searchTables = map[Dialect]string{
	SQLite: `CREATE VIRTUAL TABLE %s_search USING fts5 (
		terms, content = '', contentless_delete = 1, detail = none, tokenize = "ascii tokenchars '@.'");`,
	PostgreSQL: `CREATE TABLE %s_search (workspace_id TEXT NOT NULL, id TEXT NOT NULL, terms tsvector NOT NULL, PRIMARY KEY (workspace_id, id));
		CREATE INDEX %[1]s_terms ON %[1]s_search USING gin (terms) WITH (gin_pending_list_limit = 256);`,
}

// preludes are run before each script, in its transaction.
var preludes = map[Dialect]string{
	// Building an index sorts a whole table, which must not take a table's worth of memory.
	SQLite: `PRAGMA temp_store = FILE`,
	// No limit that is meant for queries may stop a script. But the server should notice
	// that its client has been killed, or the next start waits for the statement to end.
	// It cannot before version 14, or on Windows.
	PostgreSQL: `SET LOCAL statement_timeout = 0;
		DO $$ BEGIN SET LOCAL client_connection_check_interval = '1s'; EXCEPTION WHEN OTHERS THEN NULL; END $$`,
}

// migrate applies the pending migrations, up to and including target. Each is one
// transaction, so whatever interrupts it, the next start goes on from there.
func migrate(ctx context.Context, b backend, dialect Dialect, target int64) error {
	stopWaiting := logWhileSlow(ctx, logInterval, "waiting for another process to upgrade the database")
	defer stopWaiting()
	return b.migrating(ctx, func(pool *sql.DB) error {
		stopWaiting()
		all, err := migrations(dialect)
		if err != nil {
			return err
		}
		store := goose.DialectSQLite3
		if dialect == PostgreSQL {
			store = goose.DialectPostgres
		}
		provider, err := goose.NewProvider(store, pool, nil, goose.WithGoMigrations(all...),
			goose.WithTableName("migrations"), goose.WithDisableGlobalRegistry(true))
		if err != nil {
			return err
		}
		stored, known, err := provider.GetVersions(ctx)
		switch target = min(target, known); {
		case err != nil:
			return err
		case stored > known:
			return fmt.Errorf("it has schema version %d and this Bureau knows only %d: use a newer Bureau", stored, known)
		case stored >= target:
			return nil
		case stored == 0: // an empty database has nothing to tell of
			_, err = provider.UpTo(ctx, target)
			return err
		}
		if err = upgrade(ctx, provider, stored, target); err == nil && dialect == PostgreSQL {
			_, err = pool.ExecContext(ctx, `ANALYZE`) // the planner knows nothing of the new tables and indexes
		}
		return err
	})
}

// upgrade migrates a database that may be large, and logs how that is going.
func upgrade(ctx context.Context, provider *goose.Provider, from, to int64) error {
	began := time.Now()
	slog.InfoContext(ctx, "upgrading the database", "from", from, "to", to)
	for version := from + 1; version <= to; version++ {
		done := logWhileSlow(ctx, time.Second, "still upgrading the database", "migration", version, "to", to)
		_, err := provider.UpTo(ctx, version)
		if done(); err != nil {
			return err
		}
	}
	slog.InfoContext(ctx, "upgraded the database", "to", to, "seconds", int(time.Since(began).Seconds()))
	return nil
}

// logInterval is the longest that an upgrade is silent.
const logInterval = 10 * time.Second

// logWhileSlow logs a line after the first wait and then at intervals, until done is called.
func logWhileSlow(ctx context.Context, wait time.Duration, message string, attrs ...any) (done func()) {
	ctx, cancel := context.WithCancel(ctx)
	var logging sync.WaitGroup
	logging.Go(func() {
		for began := time.Now(); ; wait = logInterval {
			select {
			case <-time.After(wait):
				slog.With(attrs...).InfoContext(ctx, message, "seconds", int(time.Since(began).Seconds()))
			case <-ctx.Done():
				return
			}
		}
	})
	return func() {
		cancel()
		logging.Wait()
	}
}

func migrations(dialect Dialect) ([]*goose.Migration, error) {
	// In the first release, version 1 made the river_ tables, which nothing reads now.
	all := []*goose.Migration{goose.NewGoMigration(1, nil, nil)}
	names, err := fs.Glob(scripts, "migrations/*.sql")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		version, err := goose.NumericComponent(name)
		if err != nil {
			return nil, err
		}
		all = append(all, goose.NewGoMigration(version, &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
			return runScript(ctx, tx, name, dialect)
		}}, nil))
	}
	return all, nil
}

func runScript(ctx context.Context, tx *sql.Tx, name string, dialect Dialect) error {
	script, err := template.New(path.Base(name)).Funcs(template.FuncMap{
		"searchTable": func(table string) string { return fmt.Sprintf(searchTables[dialect], table) },
	}).ParseFS(scripts, name)
	if err != nil {
		return err
	}
	var rendered strings.Builder
	if err := script.Execute(&rendered, struct{ SQLite bool }{dialect == SQLite}); err != nil {
		return err
	}
	text := rendered.String()
	if dialect == PostgreSQL {
		text = postgresTypes.Replace(text)
	}
	if _, err := tx.ExecContext(ctx, preludes[dialect]); err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, text)
	return err
}
