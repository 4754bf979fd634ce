package record_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/test/testenv"
)

// values holds, by type, what is stored and what is asked for.
var values = map[string][]string{
	"text":   {`"a"`, `"A"`, `"ab"`, `"b%"`, `"é"`, `"_"`, `"it's"`},
	"number": {`0`, `-1.5`, `2`, `10`},
	"money":  {`0`, `2`, `1000`},
	"date":   {`"2026-12-31"`, `"2027-01-01"`, `"2027-03-28"`},
	"time":   {`"2026-12-31T22:59:59Z"`, `"2026-12-31T23:00:00Z"`, `"2027-03-28T01:00:00Z"`},
}

// A subject is a kind whose records are asked about, with its fields by type.
type subject struct {
	kind, event string
	fields      map[string][]string
}

var subjects = []subject{
	{"deals", "deal.created", map[string][]string{
		"text": {"name", "custom_fields.memo"}, "number": {"custom_fields.score"}, "money": {"amount_cents"}, "date": {"close_date"}, "time": {"custom_fields.seen"},
	}},
	{"sites", "site.created", map[string][]string{
		"text": {"name", "memo"}, "number": {"score"}, "money": {"amount_cents"}, "date": {"close_date"}, "time": {"seen"},
	}},
}

// fill makes records of a built-in kind and of a defined one, with many ties and gaps.
func fill(c apptest.Client) {
	c.Do("workspaces.update", `{"slug":"default","time_zone":"Europe/Berlin"}`)
	const more = `{"name":"memo","type":"text"}|{"name":"score","type":"number","indexed":true}|{"name":"seen","type":"time","indexed":true}`
	for field := range strings.SplitSeq(more, "|") {
		c.Do("custom_fields.create", `{"kind":"deals",`+field[1:])
	}
	c.Do("kinds.create", `{"name":"sites","fields":[{"name":"name","type":"text","indexed":true},{"name":"amount_cents","type":"money"},{"name":"close_date","type":"date"},
		{"name":"tags","type":"text","many":true},{"name":"company_id","type":"reference","refers_to":"companies"},`+strings.ReplaceAll(more, "|", ",")+`]}`)
	dice := rand.New(rand.NewPCG(1, 2))
	pick := func(from []string) string { return from[dice.IntN(len(from))] }
	var companies []string
	for _, city := range []string{`"a"`, `"ab"`, `null`, `"A"`} {
		companies = append(companies, c.Do("companies.create", `{"name":"Acme","city":%s}`, city).ID())
	}
	for _, s := range subjects {
		for range 14 {
			members := map[bool][]string{false: {`"currency":` + pick([]string{`"EUR"`, `"JPY"`})}}
			for _, typed := range slices.Sorted(maps.Keys(s.fields)) {
				for _, field := range s.fields[typed] {
					if name, custom := strings.CutPrefix(field, "custom_fields."); field == "name" || dice.IntN(4) > 0 {
						members[custom] = append(members[custom], fmt.Sprintf("%q:%s", name, pick(values[typed])))
					}
				}
			}
			if members[true] != nil {
				members[false] = append(members[false], `"custom_fields":{`+strings.Join(members[true], ",")+`}`)
			}
			if dice.IntN(4) > 0 {
				members[false] = append(members[false], fmt.Sprintf(`"company_id":%q,"tags":[%s]`, pick(companies), pick(values["text"])))
			}
			c.Do(s.kind+".create", "{%s}", strings.Join(members[false], ","))
		}
	}
	c.Do("companies.delete", `{"id":%q}`, companies[3])
}

// condition draws an expression, in which § stands before each field.
func (s subject) condition(t *rapid.T, depth int) string {
	one := func(from ...string) string { return rapid.SampledFrom(from).Draw(t, "") }
	typed := one("text", "text", "number", "money", "date", "time")
	field, value := "§"+one(s.fields[typed]...), one(values[typed]...)
	compare := one("==", "!=", "<", "<=", ">", ">=")
	switch form := rapid.IntRange(0, 8+min(depth, 1)*5).Draw(t, "form"); {
	case form > 9:
		return fmt.Sprintf("(%s %s %s)", s.condition(t, depth-1), one("and", "or"), s.condition(t, depth-1))
	case form == 9:
		return "not (" + s.condition(t, depth-1) + ")"
	case form == 8:
		return field + one(" == nil", " != nil")
	case form == 7:
		return fmt.Sprintf("%s %s [%s, %s]", field, one("in", "not in"), value, one(values[typed]...))
	case form == 6:
		return fmt.Sprintf("§%s %s %s", one("name", "company.city"), one("contains", "startsWith", "endsWith", "==", "!=", "<"), one(values["text"]...))
	case form == 5:
		return one(values["text"]...) + " in §tags"
	case form == 4:
		return fmt.Sprintf("%s(§company.%s, .amount_cents %s 2)", one("any", "none", "all"), s.kind, compare)
	case form == 3 && typed == "time":
		return field + compare + one(values["date"]...)
	case form == 3:
		return field + compare + "§" + one(s.fields[typed]...)
	}
	return field + " " + compare + " " + value
}

// TestSQLAndMemoryAgree holds each database to the evaluator that automations use.
func TestSQLAndMemoryAgree(t *testing.T) {
	apptest.EachOwner(t, func(t *testing.T, c apptest.Client) {
		fill(c)
		testenv.Property(t, func(t *rapid.T) {
			s := rapid.SampledFrom(subjects).Draw(t, "kind")
			condition := s.condition(t, 2)
			var want []string
			for id := range strings.SplitSeq(c.Do(s.kind+".list", `{}`).Get("*.id"), "|") {
				trial := c.Do("automations.create", `{"name":"A","on":%q,"if":%q,"steps":[{"operation":"workspace.get"}],"record_id":%q,"dry_run":true}`,
					s.event, strings.ReplaceAll(condition, "§", "after."), id)
				if trial.Get("trial.condition_holds") == "true" {
					want = append(want, id)
				}
			}
			if got := c.All("*.id", s.kind+".list", fmt.Sprintf(`"where":%q,"limit":5`, strings.ReplaceAll(condition, "§", ""))); got != strings.Join(want, "|") {
				t.Fatalf("%s: SQL finds %s, and memory %s", condition, got, want)
			}
		})
	})
}

func TestAnAggregateIsTheSumOfItsList(t *testing.T) {
	apptest.EachOwner(t, func(t *testing.T, c apptest.Client) {
		fill(c)
		testenv.Property(t, func(t *rapid.T) {
			s := rapid.SampledFrom(subjects).Draw(t, "kind")
			where := strings.ReplaceAll(s.condition(t, 1), "§", "")
			by := rapid.SampledFrom([]string{"name", "company.city", "close_date:month", s.fields["number"][0]}).Draw(t, "group")
			path, _, isMonth := strings.Cut(by, ":")
			want, got := map[string][2]int64{}, map[string][2]int64{}
			for _, r := range gjson.ParseBytes(c.Do(s.kind+".list", `{"where":%q,"expand":["company"]}`, where).Data).Array() {
				key := r.Get(path).String()
				if isMonth {
					key = key[:min(7, len(key))]
				}
				key += "/" + r.Get("currency").Str
				want[key] = [2]int64{want[key][0] + 1, want[key][1] + r.Get("amount_cents").Int()}
			}
			for _, row := range gjson.ParseBytes(c.Do(s.kind+".aggregate", `{"where":%q,"group_by":[%q],"measure":["count","sum:amount_cents"]}`, where, by).Data).Array() {
				group, measures := row.Get("group").Map(), row.Get("values").Map()
				got[group[by].String()+"/"+group["currency"].Str] = [2]int64{measures["count"].Int(), measures["sum:amount_cents"].Int()}
			}
			if !maps.Equal(got, want) {
				t.Fatalf("%s by %s: got %v, want %v", where, by, got, want)
			}
		})
	})
}

func TestASortOfADefinedKindIsTheSameWithAnIndex(t *testing.T) {
	apptest.EachOwner(t, func(t *testing.T, c apptest.Client) {
		fill(c)
		for _, field := range gjson.GetBytes(c.Do("kinds.get", `{"name":"sites"}`).Data, `fields.#(type%"*e*")#`).Array() {
			if name := field.Get("name").Str; name != "tags" && name != "company_id" {
				sorted := func() string {
					return c.All("*.id", "sites.list", fmt.Sprintf(`"sort":%q,"limit":3`, name)) + c.All("*.id", "sites.list", fmt.Sprintf(`"sort":"-%s","limit":4`, name))
				}
				before := sorted()
				c.Do("custom_fields.update", `{"id":%s,"indexed":%t}`, field.Get("id").Raw, !field.Get("indexed").Bool())
				if after := sorted(); after != before || strings.Count(after, "|") != 26 {
					t.Errorf("by %s it was %s, and is %s", name, before, after)
				}
			}
		}
	})
}

func TestASumPastTheLargestNumberIsRefused(t *testing.T) {
	apptest.EachOwner(t, func(_ *testing.T, c apptest.Client) {
		defineFields(c, "deals")
		for range 2 {
			c.Do("deals.create", `{"name":"A","custom_fields":{"score":1e308}}`)
		}
		c.Fail(fault.LimitExceeded, "deals.aggregate", `{"measure":["sum:custom_fields.score"]}`)
	})
}

func TestAWrongChoiceIsNotOfferedAsTheWholeExpression(t *testing.T) {
	e := apptest.Start(t).Owner().Invalid("where", "deals.list", `{"where":"stage in ['won', 'x']"}`)
	if hint := e.FieldErrors[0].Hint; strings.HasPrefix(hint, "Write") {
		t.Errorf("the hint is %s", hint)
	}
}
