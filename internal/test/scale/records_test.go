package scale

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
)

func TestMain(m *testing.M) { apptest.Main(m) }

func onEach(b *testing.B, run func(*testing.B, apptest.Client)) {
	for _, dialect := range []db.Dialect{db.SQLite, db.PostgreSQL} {
		b.Run(string(dialect), func(b *testing.B) { run(b, apptest.StartWith(b, apptest.Config(b, dbtest.New(b, dialect))).Owner()) })
	}
}

// load imports rows, each made from a number that is far from its neighbours'.
func load(c apptest.Client, kind, header string, rows int, row func(n int) string) {
	var table strings.Builder
	fmt.Fprintln(&table, header)
	for n := range rows {
		fmt.Fprintln(&table, row(n*7919%rows))
	}
	job := c.Import(kind, table.String())
	for job.Get("finished_at") == "null" {
		job = c.Do("jobs.get", `{"id":%q,"wait_seconds":300}`, job.ID())
	}
	job.Want("result.info.created", fmt.Sprint(rows))
}

func person(n int) string { return fmt.Sprintf("Person %x,p%[1]d@example.com,City %d", n, n%50) }

func repeat(b *testing.B, name string, c apptest.Client, operation, format string, args ...any) {
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			c.Do(operation, format, args...)
		}
	})
}

func BenchmarkDefinedKind(b *testing.B) {
	onEach(b, func(b *testing.B, c apptest.Client) {
		c.Do("kinds.create", `{"name":"guests","fields":[{"name":"name","type":"text","required":true,"indexed":true},
			{"name":"email","type":"email","unique":true},{"name":"city","type":"text"}]}`)
		for _, kind := range []string{"contacts", "guests"} {
			load(c, kind, "name,email,city", 100_000, person)
		}
		for _, kind := range []string{"contacts", "guests"} {
			repeat(b, kind+"/get", c, kind+".get", `{"id":%q}`, c.Do(kind+".list", `{"sort":"name"}`).Get("7.id"))
			repeat(b, kind+"/list", c, kind+".list", `{}`)
			b.Run(kind+"/create", func(b *testing.B) {
				for n := 0; b.Loop(); n++ {
					c.Do(kind+".create", `{"name":"New %x","email":"n%[1]d@example.com","city":"Oslo"}`, n*7919)
				}
			})
		}
	})
}

func BenchmarkManyWorkspaces(b *testing.B) {
	c := apptest.Start(b).Owner()
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapInuse) / (1 << 20)
	}
	id := c.Do("contacts.create", `{"name":"Ana"}`).ID()
	repeat(b, "alone", c, "contacts.get", `{"id":%q}`, id)
	before := heap()
	var others []apptest.Client
	for range 1000 {
		other := c.Elsewhere()
		for kind := range 20 {
			other.Do("kinds.create", `{"preset":"projects","name":"%c_projects"}`, 'a'+kind)
		}
		other.Do("a_projects.create", `{"name":"A"}`)
		others = append(others, other)
	}
	repeat(b, "among 1000", c, "contacts.get", `{"id":%q}`, id)
	b.Run("each in turn", func(b *testing.B) {
		for n := 0; b.Loop(); n++ {
			others[n%len(others)].Do("a_projects.list", `{}`)
		}
		b.ReportMetric(heap()-before, "added-MiB")
	})
}

func loadDeals(c apptest.Client, rows int) {
	stages := strings.Fields("new qualified proposal negotiation won lost")
	load(c, "deals", "external_id,name,stage,amount_cents,close_date", rows, func(n int) string {
		return fmt.Sprintf("%d,Deal %[1]x,%s,%d,2027-%02d-%02d", n, stages[n%len(stages)], n, 1+n%11, 1+n%28)
	})
}

// BenchmarkSorts reads a million deals. The last page of an order begins at the 51st record of its reverse.
func BenchmarkSorts(b *testing.B) {
	onEach(b, func(b *testing.B, c apptest.Client) {
		loadDeals(c, 1_000_000)
		repeat(b, "default", c, "deals.list", `{}`)
		for _, field := range []string{"name", "updated_at", "stage", "amount_cents", "close_date"} {
			repeat(b, field+"/first", c, "deals.list", `{"sort":%q}`, field)
			cursor := c.Do("deals.list", `{"sort":%q,"where":"id in %s","limit":1}`, field,
				"['"+strings.ReplaceAll(c.Do("deals.list", `{"sort":"-%s","limit":51}`, field).Get("*.id"), "|", "','")+"']").NextCursor
			repeat(b, field+"/last", c, "deals.list", `{"sort":%q,"cursor":%q}`, field, cursor)
		}
		for _, where := range []string{"stage == 'won'", "amount_cents > 999900", "close_date == '2027-03-03'"} {
			repeat(b, where, c, "deals.list", `{"where":%q}`, where)
		}
	})
}

func BenchmarkAggregate(b *testing.B) {
	onEach(b, func(b *testing.B, c apptest.Client) {
		loadDeals(c, 100_000)
		repeat(b, "Bureau", c, "deals.aggregate", `{"group_by":["stage","close_date:month"],"measure":["count","sum:amount_cents"]}`)
		b.Run("SQL", func(b *testing.B) {
			for b.Loop() {
				_, err := db.All(b.Context(), c.Server.DB.Read("ws_default"), db.Column[int64], `SELECT COUNT(*) + SUM(amount_cents) FROM deals
					WHERE workspace_id = :workspace AND deleted_at IS NULL GROUP BY stage, substr(close_date, 1, 7), currency`)
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	})
}
