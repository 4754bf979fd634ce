package transfer_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
	"pgregory.net/rapid"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/test/testenv"
)

var formats = []string{"csv", "xlsx", "jsonl"}

func TestExportThenImportChangesNothing(t *testing.T) {
	pieces := []string{"a", "Å", "e\u0301", "山", " ", "\u00a0", "\n", "\r", `"`, "'", ",", ";", ":::", "[", "=", "+", "-", "0", "1.234", "3,100", "03/04/2025", "Total"}
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 4), func(p []string) string { return strings.Join(p, "") })
	eachOffice(t, func(t *testing.T, o *office) {
		o.addCustomFields()
		serial := 0
		testenv.Property(t, func(rt *rapid.T) {
			serial++
			draw := func() string { return text.Draw(rt, "text") }
			kind := rapid.SampledFrom([]string{"contacts", "deals", "tasks"}).Draw(rt, "kind")
			fields := params{"notes": draw(), "tags": []string{draw() + "t", draw() + "u"}}
			switch kind {
			case "contacts":
				fields["name"], fields["phone"], fields["postal_code"] = draw()+"n", draw(), draw()
				fields["other_phones"] = []string{draw() + "1"}
				fields["custom_fields"] = params{"code": draw(), "score": rapid.Float64().Draw(rt, "score"), "vip": serial%2 == 0, "joined": "1899-12-31"}
				if serial%2 == 0 {
					fields["email"] = fmt.Sprintf("+%d@example.com", serial)
				}
			case "deals":
				fields["name"], fields["close_date"] = draw()+"n", "2025-04-03"
				fields["amount_cents"], fields["currency"] = rapid.Int64Range(0, 1e14).Draw(rt, "amount"), []string{"USD", "JPY", "KWD"}[serial%3]
			default:
				fields["title"], fields["due_at"] = draw()+"n", "2025-04-03T23:59:59.123Z"
			}
			id := o.do(kind+".create", fields)["id"].(string)
			only := params{"filter": []string{"id:eq:" + id}, "format": rapid.SampledFrom(formats).Draw(rt, "format")}
			report := o.load(kind, "a."+only["format"].(string), o.export(kind, only), nil)
			if version := o.do(kind+".get", params{"id": id})["version"]; counts(report) != [4]int{0, 0, 1, 0} || fmt.Sprint(version) != "1" {
				rt.Fatalf("version %v after %+v", version, report)
			}
		})
	})
}

func TestExportsCopyAWorkspace(t *testing.T) {
	from := newOffice(t)
	from.addCustomFields()
	company := from.do("companies.create", params{"name": "Acme", "domain": "acme.example"})["id"]
	contact := from.do("contacts.create", params{
		"name": "Åse", "phone": "+47 555 01 234", "notes": "=1+1\r\n ", "postal_code": "02134", "company_id": company,
		"tags": []string{"a; b", "c"}, "other_phones": []string{"1", "2"},
		"custom_fields": params{"code": "007", "score": 1.234, "vip": false, "joined": "2025-04-03", "tier": "gold"},
	})["id"]
	from.do("deals.create", params{"name": "Sale", "amount_cents": 1234, "currency": "JPY", "close_date": "2025-04-03", "contact_id": contact})
	from.do("activity.create", params{"subject": "Called", "record_id": contact})
	for _, format := range formats {
		to := from.another()
		to.addCustomFields()
		for _, kind := range [][2]string{
			{"companies", "name domain"}, {"contacts", "name phone notes postal_code company_id tags other_phones custom_fields"},
			{"deals", "name amount_cents currency close_date contact_id"}, {"activity", "subject record_id occurred_at"},
		} {
			content := from.export(kind[0], params{"format": format})
			report := to.load(kind[0], "a."+format, content, nil)
			expect(t, report.Warnings, []string{})
			expect(t, counts(to.load(kind[0], "a."+format, content, nil)), [4]int{0, 0, 1, 0})
			expect(t, to.show(kind[0], kind[1]), from.show(kind[0], kind[1]))
		}
	}
}

func TestAnEditedExportUpdatesByID(t *testing.T) {
	o := newOffice(t)
	id := o.do("deals.create", params{"name": "Sale", "amount_cents": 5, "currency": "JPY"})["id"].(string)
	o.load("deals", "a.csv", strings.Replace(o.export("deals", nil), "Sale", "Renewal", 1), nil)
	o.load("deals", "a.csv", "id,Amount\n"+id+",700\n", nil)
	expect(t, o.show("deals", "name amount_cents currency"), []string{"Renewal|700|JPY"})

	o.do("activity.create", params{"subject": "Called", "record_id": id})
	report := o.load("activity", "a.csv", strings.Replace(o.export("activity", nil), "Called", "Wrote", 1), nil)
	expect(t, problems(report), []string{"2|subject|Wrote"})
}

func TestExportedWorkbook(t *testing.T) {
	eachOffice(t, func(t *testing.T, o *office) {
		o.load("contacts", "a.csv", "Name,Phone,Notes\nBo,,\nCy,,\nAse,+47 555 01 234,=1+1\n", nil)
		book, err := excelize.OpenReader(strings.NewReader(o.export("contacts", params{"format": "xlsx", "filter": []string{"name:ne:Bo"}, "sort": "name"})))
		if err != nil {
			t.Fatal(err)
		}
		defer book.Close()
		rows, _ := book.GetRows("Sheet1")
		formula, _ := book.GetCellFormula("Sheet1", "N2")
		expect(t, []string{fmt.Sprint(len(rows)), rows[1][1], rows[1][3], rows[1][13], formula}, []string{"3", "Ase", "+47 555 01 234", "=1+1", ""})

		o.do("contacts.create", params{"name": "Long", "notes": strings.Repeat("x", 40_000)})
		o.Fail(fault.LimitExceeded, "contacts.export", `{"format":"xlsx"}`)
		o.Invalid("sort", "contacts.export", `{"sort":"shoe"}`)
	})
}
