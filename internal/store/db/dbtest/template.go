package dbtest

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/bureauhq/bureau/internal/store/db"
)

// Migrated is [New] for a database that has its tables already, which is quicker
// to open. It is a copy of a template, so all have the same blob namespace, and
// none can take the restore of an older backup.
func Migrated(tb testing.TB, dialect db.Dialect) string {
	tb.Helper()
	if dialect == db.PostgreSQL {
		server := postgresServer(tb)
		template, err := postgresTemplate()
		if err != nil {
			tb.Fatal(err)
		}
		return create(tb, server, template)
	}
	location := New(tb, dialect)
	content, err := sqliteTemplate()
	if err == nil {
		err = os.WriteFile(location, content, 0o600)
	}
	if err != nil {
		tb.Fatal(err)
	}
	return location
}

func migrate(location string) error {
	d := db.New(location)
	return errors.Join(d.Open(context.Background()), d.Close())
}

var sqliteTemplate = sync.OnceValues(func() ([]byte, error) {
	dir, err := os.MkdirTemp("", "template-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "bureau.db")
	if err := migrate(path); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
})

// postgresTemplate returns the name of a migrated database. It is named after the
// migrations and stays on the server, for every package's tests and later runs.
var postgresTemplate = sync.OnceValues(func() (string, error) {
	sum, err := hashMigrations()
	if err != nil {
		return "", err
	}
	ctx, server, name := context.Background(), os.Getenv(serverVariable), fmt.Sprintf("bureau_template_%.8x", sum)
	conn, err := pgx.Connect(ctx, server)
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx) // which releases the lock
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_lock(hashtext($1))`, name); err != nil {
		return "", err
	}
	var exists bool
	if err := conn.QueryRow(ctx, `SELECT EXISTS (SELECT 1 FROM pg_database WHERE datname = $1)`, name).Scan(&exists); err != nil || exists {
		return name, err
	}
	// It gets its name last, so that a run which is killed leaves no half-made template.
	draft := name + "_draft"
	for _, statement := range []string{"DROP DATABASE IF EXISTS " + draft + " WITH (FORCE)", "CREATE DATABASE " + draft} {
		if _, err := conn.Exec(ctx, statement); err != nil {
			return "", err
		}
	}
	location, err := locate(server, draft)
	if err == nil {
		err = migrate(location)
	}
	if err == nil {
		_, err = conn.Exec(ctx, "ALTER DATABASE "+draft+" RENAME TO "+name)
	}
	return name, err
})

// startedIn is the folder of the package under test, even after a test has left it.
var startedIn, _ = os.Getwd()

// hashMigrations returns a hash of the source that decides what a new database holds.
func hashMigrations() ([]byte, error) {
	for dir := startedIn; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		source := os.DirFS(filepath.Join(dir, "internal", "store", "db"))
		scripts, _ := fs.Glob(source, "migrations/*") // the pattern is well formed
		if scripts == nil {
			continue
		}
		hash := sha256.New()
		for _, name := range append(scripts, "migrate.go") {
			text, err := fs.ReadFile(source, name)
			if err != nil {
				return nil, err
			}
			fmt.Fprintf(hash, "%s %d %s", name, len(text), text)
		}
		return hash.Sum(nil), nil
	}
	return nil, errors.New("dbtest: the test is not running inside a checkout")
}
