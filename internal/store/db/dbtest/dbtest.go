// Package dbtest gives tests real, empty databases of both kinds.
package dbtest

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/test/testenv"
)

// Each runs test once on each kind of database, in parallel, giving it the
// location of an empty one.
func Each(t *testing.T, test func(t *testing.T, location string)) {
	t.Helper()
	each(t, New, test)
}

// EachMigrated is [Each] with the databases of [Migrated].
func EachMigrated(t *testing.T, test func(t *testing.T, location string)) {
	t.Helper()
	each(t, Migrated, test)
}

func each(t *testing.T, database func(testing.TB, db.Dialect) string, test func(t *testing.T, location string)) {
	t.Helper()
	for _, dialect := range []db.Dialect{db.SQLite, db.PostgreSQL} {
		t.Run(string(dialect), func(t *testing.T) {
			t.Parallel()
			test(t, database(t, dialect))
		})
	}
}

// New returns the location of an empty database that lasts as long as the
// test. A PostgreSQL one is made on the server that BUREAU_TEST_POSTGRES names.
func New(tb testing.TB, dialect db.Dialect) string {
	tb.Helper()
	if dialect == db.SQLite {
		return filepath.Join(tb.TempDir(), "bureau.db")
	}
	return create(tb, postgresServer(tb), "template1")
}

const serverVariable = "BUREAU_TEST_POSTGRES"

func postgresServer(tb testing.TB) string {
	tb.Helper()
	server := os.Getenv(serverVariable)
	if server == "" {
		testenv.Missing(tb, "needs %s, the URL of a PostgreSQL server to make databases on", serverVariable)
	}
	return server
}

// create copies a template for the rest of the test, and returns the copy's location.
func create(tb testing.TB, server, template string) string {
	tb.Helper()
	name := ids.New("test")
	location, err := locate(server, name)
	if err != nil {
		tb.Fatalf("%s: %v", serverVariable, err)
	}
	administer(tb, server, "CREATE DATABASE "+name+" TEMPLATE "+template)
	tb.Cleanup(func() { administer(tb, server, "DROP DATABASE "+name+" WITH (FORCE)") })
	return location
}

// locate returns the URL of another database on a server.
func locate(server, name string) (string, error) {
	location, err := url.Parse(server)
	if err != nil {
		return "", err
	}
	location.Path = "/" + name
	return location.String(), nil
}

// Open opens the database at location for the rest of the test.
func Open(tb testing.TB, location string) *db.DB {
	tb.Helper()
	d := db.New(location)
	if err := d.Open(tb.Context()); err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := d.Close(); err != nil {
			tb.Error(err)
		}
	})
	return d
}

func administer(tb testing.TB, server, statement string) {
	tb.Helper()
	ctx := context.WithoutCancel(tb.Context())
	conn, err := pgx.Connect(ctx, server)
	if err != nil {
		tb.Fatal(err)
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, statement); err != nil {
		tb.Fatal(err)
	}
}
