package db

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"text/template"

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

// migrate applies the pending migrations, up to and including target.
func migrate(ctx context.Context, b backend, dialect Dialect, target int64) error {
	return b.migrating(ctx, func(pool *sql.DB) error {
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
		switch {
		case err != nil:
			return err
		case stored > known:
			return fmt.Errorf("it has schema version %d and this Bureau knows only %d: use a newer Bureau", stored, known)
		case stored >= min(known, target):
			return nil
		}
		_, err = provider.UpTo(ctx, target)
		return err
	})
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
	_, err = tx.ExecContext(ctx, text)
	return err
}
