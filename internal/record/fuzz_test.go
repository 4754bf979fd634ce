package record_test

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/auth"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
)

// A shelf is a few deals in one database, listed without the pipeline so that
// each input costs one query.
type shelf struct {
	list    *op.Operation
	request *handler.Request
}

var shelved = []string{
	`"name":"a","tags":["b","X<y"],"amount_cents":0,"custom_fields":{"score":1,"vip":true,"tier":"gold"}`,
	`"name":"A","notes":"50% \"off\"\\_","amount_cents":10,"close_date":"2025-01-01","custom_fields":{"score":-0.5,"memo":"É"}`,
	`"name":"Éa","stage":"won","amount_cents":10,"custom_fields":{"vip":false,"memo":"10","since":"1999-12-31"}`,
	`"name":"山","tags":["a,b"],"currency":"JPY","custom_fields":{"score":1e300,"memo":"9"}`,
	`"name":"z"`,
}

// shelves fills SQLite, and also PostgreSQL where there is a server.
func shelves(f *testing.F) (all []shelf) {
	for _, dialect := range []db.Dialect{db.SQLite, db.PostgreSQL} {
		if dialect == db.PostgreSQL && os.Getenv("BUREAU_TEST_POSTGRES") == "" {
			continue
		}
		s := apptest.StartWith(f, apptest.Config(f, dbtest.New(f, dialect)))
		defineFields(s.System(), "deals")
		for _, deal := range shelved {
			s.System().Do("deals.create", `{%s}`, deal)
		}
		catalog, failure := s.CatalogOf(f.Context(), s.System().Origin)
		if failure != nil {
			f.Fatal(failure)
		}
		s.Stop()
		request := &handler.Request{Catalog: catalog, Caller: auth.System(op.Patterns{}), DB: dbtest.Open(f, s.Config.Database).Read("ws_default")}
		all = append(all, shelf{catalog.ByID("deals.list"), request})
	}
	return all
}

type listing struct {
	Filter []string `json:"filter,omitempty"`
	Sort   string   `json:"sort,omitempty"`
	Cursor string   `json:"cursor,omitempty"`
	Limit  int      `json:"limit,omitempty"`
}

// names returns the names on one page, or false if the input was refused. Any
// other failure ends the test.
func (s shelf) names(t *testing.T, in listing) (names []string, next string, ok bool) {
	t.Helper()
	args, _, err := s.list.Bind(schema.Marshal(in), nil, schema.Strict)
	var answer op.Answer
	if err == nil {
		answer, err = s.list.Handler.(handler.QueryFunc)(t.Context(), s.request, args)
	}
	if errors.Is(err, fault.ValidationFailed) || errors.Is(err, fault.BadRequest) {
		return nil, "", false
	}
	var deals []struct{ Name string }
	if err = errors.Join(err, json.Unmarshal(answer.Data, &deals)); err != nil {
		t.Fatalf("%+v: %v", in, err)
	}
	for _, deal := range deals {
		names = append(names, deal.Name)
	}
	return names, answer.NextCursor, true
}

// FuzzFilter checks that a filter is refused or run, never failed; that both
// databases find the same records; and that eq and ne share them out.
func FuzzFilter(f *testing.F) {
	for _, seed := range []string{
		"name:eq:a", "name:gt:é", `tags:in:"a,b",b`, "tags:eq:x<Y", `notes:contains:%\`, "amount_cents:in:,", "amount_cents:eq:10",
		"close_date:lte:2025-01-01", "created_at:in:0001-01-01,9999-12-31T23:59:59Z", "stage:ne:won", "notes:empty:false",
		"custom_fields.score:lt:1e400", "custom_fields.score:eq:-0.5", "custom_fields.vip:eq:false", "custom_fields.memo:lt:9",
		"custom_fields.tier:eq:GOLD", "custom_fields.since:gte:1999-12-31", "custom_fields.vip');--:eq:1", "name:eq:\x00",
	} {
		f.Add(seed)
	}
	all := shelves(f)
	f.Fuzz(func(t *testing.T, filter string) {
		want, _, valid := all[0].names(t, listing{Filter: []string{filter}})
		name, rest, _ := strings.Cut(filter, ":")
		isOwn := name == "id" || strings.HasSuffix(name, "_at") // these differ between the databases
		for _, s := range all[1:] {
			if got, _, ok := s.names(t, listing{Filter: []string{filter}}); ok != valid || !isOwn && !slices.Equal(got, want) {
				t.Fatalf("SQLite finds %q (%v), and PostgreSQL %q (%v)", want, valid, got, ok)
			}
		}
		if value, isEq := strings.CutPrefix(rest, "eq:"); isEq && valid {
			others, _, _ := all[0].names(t, listing{Filter: []string{name + ":ne:" + value}})
			if both := slices.Concat(want, others); len(both) != len(shelved) || len(slices.Compact(slices.Sorted(slices.Values(both)))) != len(shelved) {
				t.Fatalf("eq finds %q, and ne %q", want, others)
			}
		}
	})
}

// FuzzCursor checks that a cursor is refused, or stands for a place in its list:
// what follows it, page by page, is the end of that list.
func FuzzCursor(f *testing.F) {
	for sort, key := range map[string]string{
		"name": `"a"`, "-name": `[1]`, "notes": `"\u0000"`, "-amount_cents": `10`, "amount_cents": `1e99`, "close_date": `null`, "-id": `true`,
		"custom_fields.score": `-0.5`, "-custom_fields.vip": `1`, "custom_fields.memo": `"9"`, "created_at": `0`, "--id": `1`,
	} {
		f.Add(sort, key, "deal_1")
	}
	all := shelves(f)
	f.Fuzz(func(t *testing.T, sort, key, id string) {
		cursor := `{"l":"deal:` + cmp.Or(sort, "-id") + `","k":` + key + `,"i":"` + id + `"}`
		for _, s := range all {
			first := listing{Sort: sort, Limit: 2, Cursor: base64.RawURLEncoding.EncodeToString([]byte(cursor))}
			rest, next, ok := s.names(t, first)
			if !ok {
				continue
			}
			for next != "" && len(rest) <= len(shelved) {
				var page []string
				if page, next, ok = s.names(t, listing{Sort: sort, Limit: 2, Cursor: next}); !ok {
					t.Fatal("a list refused its own cursor")
				}
				rest = append(rest, page...)
			}
			if whole, _, _ := s.names(t, listing{Sort: sort}); len(rest) > len(whole) || !slices.Equal(rest, whole[len(whole)-len(rest):]) {
				t.Fatalf("%q follow the cursor, in the list %q", rest, whole)
			}
		}
	})
}
