package dbtest_test

import (
	"testing"

	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
)

// BenchmarkOpen shows what a template saves each test.
func BenchmarkOpen(b *testing.B) {
	for _, dialect := range []db.Dialect{db.SQLite, db.PostgreSQL} {
		for name, database := range map[string]func(testing.TB, db.Dialect) string{"new": dbtest.New, "migrated": dbtest.Migrated} {
			b.Run(string(dialect)+"/"+name, func(b *testing.B) {
				database(b, dialect) // makes any template
				for b.Loop() {
					dbtest.Open(b, database(b, dialect))
				}
			})
		}
	}
}
