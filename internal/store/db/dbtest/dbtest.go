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
	for _, dialect := range []db.Dialect{db.SQLite, db.PostgreSQL} {
		t.Run(string(dialect), func(t *testing.T) {
			t.Parallel()
			test(t, New(t, dialect))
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
	server := os.Getenv("BUREAU_TEST_POSTGRES")
	if server == "" {
		testenv.Missing(tb, "needs BUREAU_TEST_POSTGRES, the URL of a PostgreSQL server to make databases on")
	}
	location, err := url.Parse(server)
	if err != nil {
		tb.Fatalf("BUREAU_TEST_POSTGRES: %v", err)
	}
	name := ids.New("test")
	administer(tb, server, "CREATE DATABASE "+name)
	tb.Cleanup(func() { administer(tb, server, "DROP DATABASE "+name+" WITH (FORCE)") })
	location.Path = "/" + name
	return location.String()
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
