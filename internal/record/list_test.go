package record_test

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/test/testenv"
)

func defineFields(c apptest.Client, kind string) {
	for _, field := range []string{
		`"name":"memo","type":"text"`, `"name":"score","type":"number"`, `"name":"vip","type":"boolean"`, `"name":"since","type":"date"`,
		`"name":"tier","type":"choice","choices":["gold","Silver"]`, `"name":"partner","type":"reference","refers_to":"contacts"`,
	} {
		c.Do("custom_fields.create", `{"kind":%q,%s}`, kind, field)
	}
}

func TestFilters(t *testing.T) {
	apptest.EachOwner(t, func(t *testing.T, c apptest.Client) {
		defineFields(c, "tasks")
		c.Do("tasks.create", `{"title":"a","due_at":"2025-05-01T00:00:00Z","notes":"50% off, \"today\"","tags":["VIP","x<y"],
			"custom_fields":{"memo":"Hábito","score":9,"vip":true,"since":"2024-12-31","tier":"GOLD"}}`)
		c.Do("tasks.create", `{"title":"B","status":"done","due_at":"2025-05-01T23:59:59.999Z","notes":"500 off: a_b","tags":["vip2"],
			"custom_fields":{"score":10.5,"vip":false,"since":"2025-01-01","tier":"silver"}}`)
		c.Do("tasks.create", `{"title":"c","status":"cancelled","due_at":"2025-05-02T00:00:00Z"}`)
		c.Do("tasks.create", `{"title":"d"}`)

		for filter, want := range map[string]string{
			"title:eq:a": "a", "title:eq:b": "", "title:gt:a": "B|c|d", "title:lte:b": "a|B", "title:in:a,d,z": "a|d",
			"status:eq:DONE": "B", "status:ne:open": "B|c", "status:in:done,cancelled": "B|c", "version:gte:1": "a|B|c|d",
			"due_at:eq:2025-05-01": "a|B", "due_at:lte:2025-05-01": "a|B", "due_at:gt:2025-05-01": "c", "due_at:ne:2025-05-01": "c|d",
			"due_at:lt:2025-05-01T02:00:01+02:00": "a", "due_at:empty": "d", "due_at:empty:false": "a|B|c",
			"notes:contains:0%": "a", "notes:contains:OFF:": "B", "notes:contains:_": "B", `notes:contains:\`: "", "notes:ne:x": "a|B|c|d",
			`notes:in:"50% off, ""today""",x`: "a", "notes:eq:' OR '1'='1": "",
			"tags:contains:vip": "a", "tags:eq:x<y": "a", "tags:in:vip,vip2": "a|B", "tags:ne:vip": "B|c|d", "tags:empty:true": "c|d",
			"custom_fields.memo:contains:háb": "a", "custom_fields.score:gt:9": "B", "custom_fields.score:in:9,1": "a",
			"custom_fields.vip:eq:false": "B", "custom_fields.vip:ne:true": "B|c|d", "custom_fields.since:lt:2025-01-01": "a",
			"custom_fields.tier:eq:SILVER": "B", "custom_fields.partner:empty": "a|B|c|d",
		} {
			if got := c.Do("tasks.list", `{"filter":[%q],"sort":"id"}`, filter).Get("*.title"); got != want {
				t.Errorf("%s found %q, want %q", filter, got, want)
			}
		}
		page := c.Do("tasks.list", `{"filter":["due_at:empty:false","status:ne:done"],"count":true,"limit":1}`).Want("*.title", "c")
		if *page.Total != 2 || page.NextCursor == "" {
			t.Errorf("total is %d and the cursor %q, want 2 and one", *page.Total, page.NextCursor)
		}
		c.Do("tasks.list", `{"sort":"-status"}`).Want("*.title", "c|B|d|a")
		c.Do("tasks.list", `{"sort":"-custom_fields.score"}`).Want("*.title", "B|a|d|c")
		c.Do("tasks.list", `{"query":"off","filter":["tags:empty:false"],"sort":"title"}`).Want("*.title", "a|B")
		c.Do("tasks.list", `{"query":"habito"}`).Want("*.title", "a")

		for filter, allowed := range map[string]string{
			"titel:eq:a": "custom_fields.tier", "custom_fields.nope:eq:a": "title", "title:like:a": "contains",
			"status:eq:finished": "done", "status:gt:open": "in", "custom_fields.tier:in:gold,tin": "gold", "notes:empty:maybe": "true",
		} {
			if e := c.Invalid("filter[0]", "tasks.list", `{"filter":[%q]}`, filter); !slices.Contains(e.FieldErrors[0].AllowedValues, allowed) {
				t.Errorf("%s: %s is not among the allowed values in %v", filter, allowed, e)
			}
		}
		c.Invalid("filter[0] filter[1]", "tasks.list", `{"filter":["assignee_id:eq:Ana","assignee_id:contains:Ana"]}`)
		c.Invalid("filter[0] filter[1] filter[2] filter[3] filter[4] sort", "tasks.list",
			`{"filter":["title","title:eq:","version:gt:x","due_at:lt:soon","title:in:\"a"],"sort":"tags"}`)

		for _, cursor := range []string{"x", page.NextCursor[:len(page.NextCursor)-2], page.NextCursor + "A"} {
			c.Fail(fault.BadRequest, "tasks.list", `{"cursor":%q}`, cursor)
		}
		c.Fail(fault.BadRequest, "tasks.list", `{"cursor":%q,"sort":"title"}`, page.NextCursor)
		c.Fail(fault.BadRequest, "contacts.list", `{"cursor":%q}`, page.NextCursor)
	})
}

func TestCustomValues(t *testing.T) {
	apptest.EachOwner(t, func(_ *testing.T, c apptest.Client) {
		defineFields(c, "contacts")
		c.Invalid("custom_fields.nope custom_fields.partner custom_fields.score custom_fields.since custom_fields.tier custom_fields.vip", "contacts.create",
			`{"name":"A","custom_fields":{"nope":1,"partner":"con_missing","score":"5","since":"03/04/2025","tier":"tin","vip":"yes"}}`)
		c.Elsewhere().Invalid("custom_fields.memo", "contacts.create", `{"name":"A","custom_fields":{"memo":"x"}}`)
		id := c.Over(op.MCP).Do("contacts.create", `{"name":"A","custom_fields":{"score":"5","vip":"true","memo":"02134","since":""}}`).
			Want("custom_fields", `{"memo":"02134","score":5,"vip":true}`).ID()
		c.Do("contacts.update", `{"id":%q,"custom_fields":{"tier":"silver","vip":null},"clear":["custom_fields.memo"]}`, id).
			Want("custom_fields", `{"score":5,"tier":"Silver"}`)
		c.Do("contacts.list", `{"query":"02134"}`).Want("", "[]")
		c.Do("contacts.update", `{"id":%q,"custom_fields":null}`, id).Want("custom_fields", "{}")
	})
}

// TestPagingReturnsEachRecordOnce compares every sort, over values with many
// ties and gaps, with the same sort done here.
func TestPagingReturnsEachRecordOnce(t *testing.T) {
	long := strings.Repeat("é", 80)
	pools := map[string][]string{ // each in ascending order, with equal values joined by |
		"name":                {`"a"|"A"`, `"a b"`, `"B"`, `"z"`, `"É"`, `"` + long + `x"|"` + long + `y"`, `"山"`},
		"amount_cents":        {`0`, `9`, `10`, `100000000000000`},
		"close_date":          {`"1999-12-31"`, `"2025-01-01"`},
		"custom_fields.score": {`-1e300`, `-0.1`, `0`, `0.1`, `0.30000000000000004`, `9`, `10`, `12345678901234567000`},
		"custom_fields.vip":   {`false`, `true`},
		"custom_fields.memo":  {`"\"q\""`, `"10"`, `"9"`, `"Z"|"z"`, `"Å"`},
	}
	fields := []string{"name", "amount_cents", "close_date", "custom_fields.score", "custom_fields.vip", "custom_fields.memo"}
	apptest.EachOwner(t, func(t *testing.T, c apptest.Client) {
		defineFields(c, "deals")
		type deal struct {
			id    string
			ranks map[string]int // 0 for an empty field
		}
		var deals []deal
		for seed := range 30 {
			d, input := deal{ranks: map[string]int{}}, map[bool][]string{}
			for i, field := range fields {
				pick := rapid.IntRange(0, 1<<20).Example(seed*len(fields) + i)
				if rank := (pick + seed) % (len(pools[field]) + 1); rank > 0 || field == "name" {
					d.ranks[field] = max(rank, 1)
					spellings := strings.Split(pools[field][max(rank, 1)-1], "|")
					name, custom := strings.CutPrefix(field, "custom_fields.")
					input[custom] = append(input[custom], strconv.Quote(name)+":"+spellings[seed%len(spellings)])
				}
			}
			d.id = c.Do("deals.create", `{%s,"custom_fields":{%s}}`, strings.Join(input[false], ","), strings.Join(input[true], ",")).ID()
			deals = append(deals, d)
		}
		testenv.Property(t, func(t *rapid.T) {
			field := rapid.SampledFrom(append(fields, "id", "stage", "version", "notes")).Draw(t, "field")
			sign, limit := rapid.SampledFrom([]int{1, -1}).Draw(t, "sign"), rapid.IntRange(2, 31).Draw(t, "limit")
			var want []string
			for _, d := range slices.SortedFunc(slices.Values(deals), func(a, b deal) int {
				x, y := a.ranks[field], b.ranks[field]
				return cmp.Or(min(y, 1)-min(x, 1), sign*(x-y), sign*cmp.Compare(a.id, b.id))
			}) {
				want = append(want, d.id)
			}
			if sign < 0 {
				field = "-" + field
			}
			if got := c.All("*.id", "deals.list", fmt.Sprintf(`"sort":%q,"limit":%d`, field, limit)); got != strings.Join(want, "|") {
				t.Fatalf("got %s, want %s", got, want)
			}
		})
	})
}

func TestCustomTextThatBeginsLikeAnIDIsFound(t *testing.T) {
	c := apptest.Start(t).Owner()
	c.Do("custom_fields.create", `{"kind":"contacts","name":"origin","type":"text"}`)
	c.Do("contacts.create", `{"name":"Ana","custom_fields":{"origin":"lead_magnet"}}`)
	c.Do("contacts.list", `{"query":"magnet"}`).Want("*.name", "Ana")
}
