package record_test

import (
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
)

// BenchmarkCreate makes records from 32 callers at once, through the whole pipeline.
func BenchmarkCreate(b *testing.B) {
	for _, dialect := range []db.Dialect{db.SQLite, db.PostgreSQL} {
		for _, c := range []struct{ kind, input string }{
			{"contacts", `{"name":"Person %x","email":"p%[1]d@example.com","city":"Oslo","tags":["new"],"idempotency_key":"%[1]d"}`},
			{"deals", `{"name":"Deal %x","amount_cents":%[1]d,"close_date":"2027-03-01","idempotency_key":"%[1]d"}`},
		} {
			b.Run(string(dialect)+"/"+c.kind, func(b *testing.B) {
				owner := apptest.StartWith(b, apptest.Config(b, dbtest.New(b, dialect))).Owner()
				var made atomic.Uint32
				b.SetParallelism(max(1, 32/runtime.GOMAXPROCS(0)))
				b.ResetTimer()
				b.RunParallel(func(pb *testing.PB) {
					for pb.Next() {
						if result := owner.Try(c.kind+".create", c.input, made.Add(1)*2654435761); result.Err != nil {
							b.Error(result.Err)
						}
					}
				})
			})
		}
	}
}
