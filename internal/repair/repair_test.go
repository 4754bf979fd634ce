package repair_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/repair"
	"github.com/bureauhq/bureau/internal/schema"
)

func TestNothingIsShownThatTheCallerMayNotRead(t *testing.T) {
	t.Parallel()
	apptest.EachOwner(t, func(t *testing.T, owner apptest.Client) {
		o := newOffice(t, owner)
		private := owner.Do("companies.create", `{"name":"Umbrella Holdings"}`).ID()
		calls := []op.Call{
			{Name: "tasks_create", Args: []byte(`{"title":"x","record_id":"Umbrella"}`)},
			{Name: "tasks_create", Args: []byte(`{"titel":"x","company":"Umbrella Inc"}`)},
			{Name: "tasks_list", Args: []byte(`{"record_id":"Umbrella"}`)},
			{Name: "tasks_get", Args: schema.Args{"id": schema.Marshal(private)}.JSON()},
			{Name: "add_todo", Args: []byte(`{"title":"x","about":"Umbrella"}`)},
		}
		for who, c := range map[string]apptest.Client{
			"the owner": owner, "no scope": owner.Member(op.Agent, op.Tasks.Write()), "no get": owner.Denying("companies.get"),
			"nothing of the kind": owner.Denying("companies.*"), "another workspace": owner.Elsewhere(),
		} {
			for _, call := range calls {
				shown := string(schema.Marshal(c.Over(op.MCP).Invoke(call).Err))
				if strings.Contains(shown, "Holdings") != (who == "the owner") || who != "the owner" && strings.Count(shown, private) > 2*strings.Count(string(call.Args), private) {
					t.Errorf("with %s, %s %s gives %s", who, call.Name, call.Args, shown)
				}
			}
		}
		colleague := owner.Member(op.Member)
		if e := colleague.Fail(fault.InvalidInput, "image.info", `{"input":["photo.png"]}`); strings.Contains(string(schema.Marshal(e)), o.ids["png"]) {
			t.Errorf("a colleague is shown the owner's file: %v", e)
		}
		if e := owner.Denying("contacts.list").Invoke(op.Call{Name: "search_contacts"}).Err; strings.Contains(string(schema.Marshal(e)), "contacts_list") {
			t.Errorf("a denied operation is suggested: %v", e.Suggestions)
		}

		// The trace has other readers, so it keeps the error without its advice.
		e := owner.Invoke(calls[0]).Err
		if trace := owner.Do("requests.get", `{"id":%q}`, e.RequestID).Get(""); strings.Contains(trace, "Holdings") || !strings.Contains(trace, "record_id") {
			t.Errorf("the trace is %s", trace)
		}
	})
}

func TestSecretsAreNotRepeated(t *testing.T) {
	t.Parallel()
	owner := apptest.Start(t).Owner().Over(op.MCP)
	for name, args := range map[string]string{
		"accounts_create": `{"user_name":"ana","pwd":"hunter2hunter2"}`,
		"create_account":  `{"properties":{"username":"ana","Password":"hunter2hunter2"}}`,
		"pdf_encrypt":     `{"file":"a.pdf","password":"hunter2hunter2"}`,
		"contacts_create": `{"Name":"Ana","password":"hunter2hunter2"}`,
	} {
		if shown := string(schema.Marshal(owner.Invoke(op.Call{Name: name, Args: []byte(args)}).Err)); strings.Contains(shown, "hunter2") {
			t.Errorf("%s gives %s", name, shown)
		}
	}
}

func TestWhatDestroysIsSuggestedOnlyWhenAskedFor(t *testing.T) {
	t.Parallel()
	all := apptest.Start(t).Catalog.All()
	for verb := range strings.FieldsSeq("get list search log add update close complete select detect dedupe clear reset cancel send x") {
		for noun := range strings.FieldsSeq("contact company activity deal task ticket file note tag_from_contact contact_email") {
			for _, name := range []string{verb + "_" + noun, noun + "_" + verb} {
				for _, suggested := range repair.Unknown(op.Call{Name: name}, all).Suggestions {
					if strings.HasSuffix(suggested, "_delete") || strings.HasSuffix(suggested, "_purge") || suggested == "contacts_merge" || suggested == "companies_merge" {
						t.Errorf("%s suggests %s", name, suggested)
					}
				}
			}
		}
	}
}

func TestSearchPutsTheBestFirst(t *testing.T) {
	t.Parallel()
	all := apptest.Start(t).Catalog.All()
	for query, want := range map[string]string{
		"complete task": "tasks.update", "merge pdf": "pdf.merge", "log a call": "activity.create", "word to pdf": "document.convert",
		"pdf to png": "pdf.to_images", "jpg to pdf": "pdf.from_images", "unzip": "archive.extract", "list people": "contacts.list",
		"remove exif from a photo": "image.strip_metadata", "password protect a pdf": "pdf.encrypt", "video to gif": "video.to_gif",
		"mp4 to mp3": "audio.convert", "close a ticket": "tickets.update", "delete pages": "pdf.delete_pages", "csv to excel": "table.convert",
		"horoscope": "", "create a horoscope": "", "promo coupon": "", "the": "",
	} {
		got := ""
		if found := repair.Search(all, query); len(found) > 0 {
			got = found[0].ID
		}
		if got != want {
			t.Errorf("%q finds %q first, want %q", query, got, want)
		}
	}
	for _, o := range repair.Search(all, "qr code") {
		if o.Group() != "code" && o.Offered(op.MCP) {
			t.Errorf("qr code finds %s", o.ID)
		}
	}
}

func TestRESTIsRepairedInItsOwnTerms(t *testing.T) {
	t.Parallel()
	o := newOffice(t, apptest.Start(t).Owner())
	for _, test := range []struct{ request, body, path, want string }{
		{"GET /v1/tasks?status=completed", "", "field_errors.0.hint", "status:eq:done"},
		{"POST /v1/deals", `{"name":"Big","company_id":"Acme"}`, "field_errors.0.candidates.0.id", o.ids["acme"]},
		{"POST /v1/deals", `{"name":"Big","amount_cents":"500"}`, "remediation", `{"amount_cents":500,"name":"Big"}`},
		{"GET /v1/contacts/ana@example.com", "", "candidates.0.id", o.ids["ana"]},
		{"GET /v1/people", "", "remediation", "GET /v1/contacts)"},
		{"POST /v1/opportunities", "{}", "remediation", "POST /v1/deals)"},
		{"PUT /v1/contacts/" + o.ids["ana"], "{}", "remediation", "PATCH /v1/contacts/{id}"},
		{"POST /v1/contacts/search", "{}", "remediation", "GET /v1/contacts)"},
		{"POST /v1/tasks/" + o.ids["task"] + "/complete", "{}", "remediation", "PATCH /v1/tasks/{id}"},
		{"POST /v1/tools/pdf.combine/run", "{}", "remediation", "/v1/tools/pdf.merge/run"},
		{"POST /v1/tools/image.info/run", `{"params":{"input":["photo.png"]}}`, "remediation", `{"params":{"input":["` + o.ids["png"]},
		{"POST /v1/operations/search_contacts", `{"q":"ana"}`, "suggestions.0", "contacts_list"},
	} {
		method, path, _ := strings.Cut(test.request, " ")
		if answer := o.http(t, method, path, test.body); !strings.Contains(gjson.Get(answer, "error."+test.path).Str, test.want) {
			t.Errorf("%s: %s lacks %s in %s", test.request, test.path, test.want, answer)
		}
	}
}

func TestAFieldNamedWhereNeedNotHoldAnExpression(t *testing.T) {
	t.Parallel()
	owner := apptest.Start(t).Owner()
	owner.Do("kinds.create", `{"name":"visits","fields":[{"name":"where","type":"choice","choices":["home","office"]}]}`)
	if e := owner.Invalid("where", "visits.create", `{"where":"ofice"}`); !strings.Contains(e.Remediation, `{"where":"office"}`) {
		t.Errorf("the remediation is %q", e.Remediation)
	}
}

func TestNobodyIsAdvisedToWriteWhatTheySent(t *testing.T) {
	t.Parallel()
	owner := apptest.Start(t).Owner()
	const lines = `[{"unit_price": "999999999999", "quantity": "999999999999", "description": "Too much"}]`
	for on, call := range map[op.Interface]op.Call{
		op.REST: {Operation: "invoices.create", Args: []byte(`{"lines":` + lines + `}`)},
		op.MCP:  {Operation: "invoices.create", Args: schema.Args{"lines": schema.Marshal(lines)}.JSON()},
		op.CLI:  {Operation: "invoices.create", Text: url.Values{"lines": {lines}}},
	} {
		if e := owner.Over(on).Invoke(call).Err; e == nil || len(e.FieldErrors) != 1 || strings.Contains(e.FieldErrors[0].Hint+e.Remediation, "Too much") {
			t.Errorf("over %s: %s", on, schema.Marshal(e))
		}
	}
}

func TestLookUpsAreBounded(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	owner := s.Owner()
	names := make([]string, 80)
	for i := range names {
		names[i] = fmt.Sprintf("photo%d.png", i)
	}
	call, reads := op.Call{Operation: "image.info", Args: schema.Args{"input": schema.Marshal(names)}.JSON()}, 0
	_ = repair.Mend(t.Context(), repair.Failure{
		Err: fault.InvalidParam("input", "is not there"), Call: call, Operation: s.Catalog.ByID(call.Operation), Operations: s.Catalog.All(),
		Read: func(_ context.Context, id string, input json.RawMessage) (op.Answer, error) {
			reads++
			return owner.Do(id, "%s", input).Answer, nil
		},
	})
	if reads == 0 || reads > 12 {
		t.Errorf("it made %d queries", reads)
	}
}

func TestAnyWrongInputKeepsItsCode(t *testing.T) {
	t.Parallel()
	all := apptest.Start(t).Catalog.All()
	keys := rapid.SampledFrom(strings.Split(`,_,id,ID,name,filter,where,sort,order,properties,fields,input,amount,size,output,email,emails,status,completed,`+
		`due,first_name,custom_fields,add_tags,steps,limit,tags,pages,min_,created_after,and,property,$in,a.b,x],é`, ","))
	leaves := rapid.SampledFrom(strings.Split(`null|true|-1|0.5|1e400|""|" "|"-"|"."|"x"|":"|"a:in:"|"a=b"|"status:in:"|"status:eq:x"|"x:"|"5%"|"$"|"[1]"|"desc"|"1x1"|[]|{}`, "|"))
	var value func(t *rapid.T, depth int) string
	value = func(t *rapid.T, depth int) string {
		var members []string
		switch shape := rapid.IntRange(0, 3).Draw(t, "shape"); {
		case depth == 0 || shape == 0 && depth < 3:
			for range rapid.IntRange(1, 4).Draw(t, "members") {
				members = append(members, fmt.Sprintf("%q:%s", keys.Draw(t, "key"), value(t, depth+1)))
			}
			return "{" + strings.Join(members, ",") + "}"
		case shape == 1 && depth < 3:
			return "[" + value(t, depth+1) + "," + value(t, depth+1) + "]"
		}
		return leaves.Draw(t, "leaf")
	}
	rapid.Check(t, func(t *rapid.T) {
		call := op.Call{Origin: op.Origin{Interface: op.MCP}, Args: []byte(value(t, 0))}
		for _, o := range rapid.SliceOfN(rapid.SampledFrom(all), 20, 20).Draw(t, "operations") {
			if _, _, err := o.Bind(call.Args, nil, schema.Lenient); err != nil {
				before := fault.From(err)
				after := repair.Mend(t.Context(), repair.Failure{Err: before, Call: call, Operation: o, Operations: all})
				if after.Code != before.Code || after.Remediation == "" || len(after.FieldErrors) < len(before.FieldErrors) {
					t.Fatalf("%s %s: %v became %v", o.ID, call.Args, before, after)
				}
			}
		}
	})
}

func BenchmarkFailedCall(b *testing.B) {
	o := newOffice(b, apptest.Start(b).Owner())
	for name, args := range map[string]string{
		"create_opportunity": `{"Name":"Big"}`, "deals_create": `{"title":"Big","amount":10,"company_id":"Acme"}`,
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				o.Invoke(op.Call{Name: name, Args: []byte(args)})
			}
		})
	}
}

func TestATimeIsConvertedOnlyIntoTheFieldsOwnUnit(t *testing.T) {
	c := apptest.Start(t).Owner()
	c.Do("kinds.create", `{"name":"shifts","fields":[{"name":"name","type":"text"},{"name":"hours","type":"number"},{"name":"length","type":"number"}]}`)
	for given, want := range map[string]string{`"hours":"2h"`: "2", `"hours":"90 min"`: "1.5", `"length":"2h"`: "", `"length":"3m"`: ""} {
		if got := c.Fail(fault.ValidationFailed, "shifts.create", `{"name":"A",%s}`, given).FieldErrors[0].Suggestion; got != want {
			t.Errorf("for %s the suggestion is %q, want %q", given, got, want)
		}
	}
}

func TestAnOwnKindIsFoundByItsSummary(t *testing.T) {
	c := apptest.Start(t).Owner()
	c.Do("kinds.create", `{"preset":"projects"}`)
	c.Do("kinds.create", `{"preset":"time_entries"}`)
	if found := c.Do("operations.list", `{"query":"log hours worked on a project","limit":3}`).Get("*.id"); !strings.Contains(found, "time_entries.create") {
		t.Errorf("the search gives %s", found)
	}
}
