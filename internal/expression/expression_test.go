package expression_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/expression"
	"github.com/bureauhq/bureau/internal/schema"
)

type deal struct {
	Name      string      `json:"name"`
	Stage     string      `json:"stage" is:"enum=new|proposal|won"`
	Email     string      `json:"email" is:"format=email"`
	Amount    *int64      `json:"amount_cents"`
	Signed    *bool       `json:"signed"`
	CloseDate string      `json:"close_date" is:"format=date"`
	DueAt     *time.Time  `json:"due_at"`
	OwnerID   string      `json:"owner_id"`
	Tags      []string    `json:"tags"`
	Custom    schema.Args `json:"custom_fields"`
	Lines     []struct {
		Name     string `json:"name"`
		Quantity int    `json:"quantity"`
	} `json:"lines"`
}

const values = `{"before": {"name": "Acme", "stage": "new", "tags": [], "email": null},
	"after": {"name": "Acme {{ me() }}", "stage": "won", "email": "Ana@Example.com", "amount_cents": 1200000, "signed": true,
		"close_date": "2027-03-31", "due_at": "2027-03-30T22:30:00Z", "owner_id": "acc_1", "tags": ["VIP", "emea"],
		"custom_fields": {"tier": "gold", "seen": "2027-01-05"}, "lines": [{"name": "a", "quantity": 2}, {"name": "emea", "quantity": 5}]},
	"steps": [{"result": {"files": [{"id": "file_1"}, {"id": "file_2"}]}}], "input": {"n": 3, "word": "x"}}`

func environment(tb testing.TB) expression.Env {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		tb.Fatal(err)
	}
	return expression.Env{Now: time.Date(2027, 3, 31, 10, 0, 0, 0, time.UTC), Zone: berlin, Me: "acc_1", Scope: expression.Fields{
		expression.Describe("before", schema.For[deal]()), expression.Describe("after", schema.For[deal]()), {Name: "input"},
		{Name: "steps", Type: expression.Object, Members: expression.Fields{{Name: "0"}}},
	}}
}

func TestConditions(t *testing.T) {
	for source, want := range map[string]bool{
		`after.stage == "WON" and before.stage != 'won'`:             true,
		`after.amount_cents > 100000 or "x" in after.tags`:           true,
		`"vip" in after.tags and after.tags contains "EMEA"`:         true,
		`after.stage in ["new", "proposal"]`:                         false,
		`after.stage not in []`:                                      true,
		`after.stage > "proposal"`:                                   true,
		`after.email == "ana@example.com"`:                           true,
		`before.name == "acme"`:                                      false,
		`before.name startsWith "ac" and before.name endsWith "ME"`:  true,
		`before.email == nil and before.email == null`:               true,
		`before.email == "" and before.tags == []`:                   true,
		`before.email != "a@b.co"`:                                   true,
		`before.email == before.owner_id`:                            true,
		`before.email in [nil, "a@b.co"]`:                            true,
		`before.amount_cents < 5 or before.amount_cents >= 5`:        false,
		`not (before.amount_cents < 5)`:                              true,
		`before.signed == false`:                                     false,
		`not before.signed and after.signed`:                         true,
		`before.tags != after.tags`:                                  true,
		`after.owner_id == me()`:                                     true,
		`after.due_at == today() and after.due_at == "2027-03-31"`:   true, // it is past midnight in Berlin
		`after.due_at < today() or after.due_at > "2027-03-31"`:      false,
		`after.due_at == after.close_date`:                           true,
		`after.close_date >= now() and after.due_at > ago("12h")`:    true,
		`date(ago("1mo")) == "2027-02-28"`:                           true,
		`ago("7d") == "2027-03-24T11:00:00Z"`:                        true, // the same time on the clock, before summer time
		`after.custom_fields.tier == "gold"`:                         true,
		`after.custom_fields.seen < ago("30 days")`:                  true,
		`after.custom_fields.absent.deeper == nil`:                   true,
		`any(after.lines, .quantity > 4 and .name in after.tags)`:    true,
		`all(after.lines, .quantity > 4)`:                            false,
		`none(before.lines, .quantity > 0)`:                          true,
		`count(after.lines, .quantity > 1) == 2`:                     true,
		`any(after.tags, # startsWith "v")`:                          true,
		`count(steps[0].result.files) == 2 and input.n * 2 - 1 == 5`: true,
		`1 < input.n <= 3`:                                           true,
	} {
		x, err := environment(t).Condition("if", source)
		if err != nil {
			t.Errorf("%s: %v", source, err)
		} else if got, err := x.Holds(json.RawMessage(values)); got != want || err != nil {
			t.Errorf("%s is %v, %v", source, got, err)
		}
	}
}

func problems(t *testing.T, err error) []fault.FieldError {
	t.Helper()
	e, ok := errors.AsType[*fault.Error](err)
	if !ok || e.Code != fault.ValidationFailed {
		t.Fatalf("got %v, not a validation error", err)
	}
	return e.FieldErrors
}

func TestMistakes(t *testing.T) {
	env := environment(t)
	env.Scope = expression.Describe("", schema.For[deal]()).Members
	for _, c := range []struct{ source, says, mended string }{
		{`stage = "won"`, "position 7: equality", `stage == "won"`},
		{`stage = 'won' AND name <> "a = b AND c"`, "position 7", `stage == 'won' and name != "a = b AND c"`},
		{`name == "é" and stgae == "won"`, "position 17: 'stgae' is not a field", `name == "é" and stage == "won"`},
		{`stgae == "wonn" OR email IS NOT NULL`, "position 17", `stage == "won" or email != nil`},
		{`stage == won`, "quotation marks", `stage == "won"`},
		{`stage IN ("new", "won")`, "position 7", `stage in ["new", "won"]`},
		{`name == “Acme”`, "position", `name == "Acme"`},
		{`amount > "100"`, "'amount_cents' is", `amount_cents > 100`},
		{`name == 2134`, "cannot be compared with a number", `name == "2134"`},
		{`name == 02134`, "cannot be compared with a number", ``},
		{`close_date > 2027-01-01`, "is a date", `close_date > "2027-01-01"`},
		{`close_date > "1/2/2027"`, "neither a date", ``},
		{`due_at < today`, "is a function", `due_at < today()`},
		{`due_at < ago(30d)`, "position", `due_at < ago("30d")`},
		{`due_at < ago("soon")`, "such as", ``},
		{`due_at < now() - 5`, "ago(", ``},
		{`any(lines, quantity > 1)`, "begins with a dot", `any(lines, .quantity > 1)`},
		{`any(lines, name == "a")`, "begins with a dot", `any(lines, .name == "a")`},
		{`lines.name == "a"`, "any(lines", ``},
		{`tags == "vip"`, "is a list", ``},
		{`not stage == "won"`, "in brackets", ``},
		{`name`, "a condition is needed", ``},
		{`name matches "a.*"`, "not part of the language", ``},
		{`name == "a`, "closing quotation mark", ``},
		{`(name == "a"`, "ends too soon", ``},
		{`name == "\x00"`, "NUL", ``},
		{`amount_cents * 2 > 5`, "a query cannot", ``},
		{strings.Repeat("not ", 60) + "signed", "nested", ``},
		{strings.Repeat("1<2||", 1000) + "signed", "may have 2000", ``},
		{strings.Repeat(" ", 10_000) + "signed", "10000 characters", ``},
	} {
		_, err := env.Where("where", c.source)
		if got := problems(t, err)[0]; got.Field != "where" || !strings.Contains(got.Message, c.says) || got.Suggestion != c.mended {
			t.Errorf("%.60s: %s", c.source, got)
		}
	}
	_, err := env.Where("where", `naem == "a" and stage == "lost"`)
	if got := problems(t, err); len(got) != 2 {
		t.Errorf("two mistakes gave %v", got)
	}
}

func TestDataThatDoesNotFitIsAnError(t *testing.T) {
	for _, source := range []string{`input.word > 2`, `input.word`, `input.n contains "x"`, `any(input.n, # == 1)`, `input.n / (input.n - 3) > 1`} {
		x, err := environment(t).Condition("if", source)
		if err != nil {
			t.Fatal(err)
		}
		_, err = x.Holds(json.RawMessage(values))
		if got := problems(t, err)[0]; got.Field != "if" {
			t.Errorf("%s: %s", source, got)
		}
	}
}

func TestTemplates(t *testing.T) {
	for document, want := range map[string]string{
		`{"title": "Onboard {{ after.name }}", "n": 1.50}`:        `{"title":"Onboard Acme {{ me() }}","n":1.50}`,
		`["{{after.amount_cents}}", "{{ after.signed }}", []]`:    `[1200000,true,[]]`,
		`{"a": {"input": "{{ steps[0].result.files }}"}}`:         `{"a":{"input":[{"id":"file_1"},{"id":"file_2"}]}}`,
		`"{{ steps[0].result.files[-1].id }}"`:                    `"file_2"`,
		`["{{ before.email }}", "{{ before.tags }}"]`:             `[null,[]]`,
		`"{{ after.tags }}:{{ before.email }}:{{ today() }}"`:     `"VIP, emea::2027-03-31"`,
		`"{{ ahead('2d') }}"`:                                     `"2027-04-02T10:00:00Z"`,
		`"{{ before.email ?? 'none' }} {{ '}}' }}{{ \"{{\" }}"`:   `"none }}{{"`,
		`"{{ after.signed ? after.amount_cents / 100 : 0 }} EUR"`: `"12000 EUR"`,
	} {
		template, err := environment(t).Template("arguments", json.RawMessage(document))
		if err != nil {
			t.Errorf("%s: %v", document, err)
		} else if got, err := template.Render(json.RawMessage(values)); string(got) != want || err != nil {
			t.Errorf("%s gave %s, %v", document, got, err)
		}
	}
	_, err := environment(t).Template("arguments", json.RawMessage(`{"a": ["Hi {{ after.naem }}!"], "b": "{{ steps[1] }}", "c": "{{ x"}`))
	got := problems(t, err)
	if len(got) != 3 || got[0].Field != "arguments.a[0]" || got[0].Suggestion != "Hi {{ after.name }}!" || !strings.Contains(got[0].Message, "position 13") {
		t.Errorf("got %v", got)
	}
}

func TestADayBeginsWhenClocksSkipOrRepeatMidnight(t *testing.T) {
	for _, c := range []struct{ zone, date, want string }{
		{"America/Sao_Paulo", "2018-11-04", "2018-11-04T03:00:00Z"},
		{"America/Havana", "2023-11-05", "2023-11-05T04:00:00Z"},
		{"Asia/Kathmandu", "2027-01-01", "2026-12-31T18:15:00Z"},
	} {
		zone, _ := time.LoadLocation(c.zone)
		date, _ := time.Parse(time.DateOnly, c.date)
		if got := expression.StartOfDay(date, zone).UTC().Format(time.RFC3339); got != c.want {
			t.Errorf("%s in %s begins at %s", c.date, c.zone, got)
		}
	}
}
