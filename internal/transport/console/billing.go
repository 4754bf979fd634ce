package console

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/console/control"
)

func billingArea() area {
	is := func(statuses ...string) offerHook {
		return func(_ *visit, invoice object) bool {
			return slices.Contains(statuses, invoice.text("status")) && invoice.text("type") != "credit_note"
		}
	}
	forms := map[string]formHook{
		"invoices.credit": (*visit).linesForm, "billing.set_profile": profileForm,
		"invoices.issue": (*visit).issueForm, "payments.create": (*visit).paymentForm,
	}
	for _, id := range []string{"invoices.create", "invoices.update", "quotes.create", "quotes.update"} {
		forms[id] = (*visit).linesForm
	}
	return area{
		routes: map[string]pageFunc{
			"GET invoices/overdue":        (*visit).overdue,
			"GET invoices/{id}/document":  viewPDF("invoices.document"),
			"GET invoices/{id}/e-invoice": stream("invoices.document", "format", "ubl"),
			"GET quotes/{id}/document":    viewPDF("quotes.document"),
			"POST -/totals":               (*visit).liveTotals,
		},
		columns: map[string][]string{
			"invoices.list": {"title", "number", "status", "company_id", "total_cents", "due_cents", "due_date"},
			"quotes.list":   {"title", "status", "company_id", "total_cents", "valid_until"},
		},
		forms: forms,
		items: map[string]itemHook{"invoices.get": (*visit).invoicePage, "quotes.get": (*visit).invoicePage, "deals.get": (*visit).offerBilling},
		lists: map[string]func(*visit, *page){"invoices.list": (*visit).invoiceActions},
		offers: map[string]offerHook{
			"invoices.update": is("draft"), "invoices.delete": is("draft"), "invoices.issue": is("draft"), "invoices.void": is("issued"),
			"invoices.credit": is("issued", "part_paid", "paid"), "invoices.document": never, "quotes.document": never,
			"invoices.create": (*visit).startsFromNothing, "quotes.create": (*visit).startsFromNothing,
			"payments.create": func(_ *visit, invoice object) bool { return invoice == nil || isPayable(invoice) },
			"invoices.send": func(v *visit, invoice object) bool {
				return v.may("mail.send") && invoice.text("status") != "draft" && invoice.text("status") != "void"
			},
		},
		notices: map[string]string{
			"invoices.issue": "Invoice issued.", "invoices.void": "Invoice voided.", "invoices.credit": "Credit note issued.",
			"invoices.send": "The invoice is on its way.", "billing.set_profile": "Billing profile saved.",
		},
	}
}

// startsFromNothing keeps the blank form off deals and quotes, whose own buttons fill a draft in.
func (v *visit) startsFromNothing(from object) bool {
	g := v.groups.owning(from.text("id"))
	return g == nil || g.Name != "deals" && g.Name != "quotes"
}

func isPayable(invoice object) bool {
	return invoice.has("number") && as[int64](invoice["due_cents"]) > 0
}

// issueForm gives the warnings of a dry run, while the invoice can still be mended.
func (v *visit) issueForm(d *draft) {
	d.note = "It gets the next number, and can never be edited or deleted again."
	if v.r.Method != http.MethodGet || !d.query.Has("id") {
		return
	}
	origin := v.origin
	defer func() { v.origin = origin }()
	v.origin.CSRF = v.who.CSRF // a dry run changes nothing
	for _, warning := range v.invoke(op.Call{Operation: d.o.ID, Text: values("id", d.query.Get("id"), "dry_run", "true")}).Warnings {
		d.cards = append(d.cards, card{Title: "If you issue it now", Text: v.reword(warning)})
	}
}

// paymentForm proposes all that is due.
func (v *visit) paymentForm(d *draft) {
	var invoice object
	if id := d.query.Get("invoice_id"); id != "" && v.try("invoices.get", values("id", id), &invoice) && isPayable(invoice) {
		d.fill(object{"amount_cents": invoice["due_cents"], "currency": invoice["currency"]})
	}
}

func (v *visit) invoiceActions(p *page) {
	p.Actions = slices.Insert(p.Actions, 0, link{Text: "Overdue by age", Href: Root + "invoices/overdue"})
	if v.may("billing.set_profile") {
		p.Actions = slices.Insert(p.Actions, 1, link{Text: "Billing profile", Href: doAddress("billing.set_profile", backParam, v.r.URL.Path)})
	}
}

// profileForm sends every field, since the profile is replaced whole.
func profileForm(v *visit, d *draft) {
	d.title, d.up = "Billing profile", v.groups.named("invoices")
	d.finish = func(args schema.Args) []fault.FieldError {
		for _, c := range d.controls {
			if value, _ := c.Value(); value != nil {
				args[c.Name] = value
			}
		}
		return nil
	}
	for _, c := range d.controls {
		d.whenEmptied[c.Name] = json.RawMessage("null")
	}
}

// linesForm has a row for each line, and where scripts run, the totals as they are typed.
func (v *visit) linesForm(d *draft) {
	c := d.change("lines", func(f *schema.Field) {
		f.Doc, f.Items = "Prices are in whole units, before tax.", f.Items.Clone()
		f.Items.Fields = slices.DeleteFunc(slices.Clone(f.Items.Fields), func(part *schema.Field) bool { return part.Name == "net_cents" })
	})
	d.form.Adjust = func(part *control.Control) { part.Label = strings.Replace(part.Label, " percent", " %", 1) }
	c.Class, d.live = "lines", address("-/totals", v.pinned(values("kind", d.o.Group())))
	d.folded = []string{"buyer_tax_id", "buyer_reference", "zero_tax_reason", "external_id", "quote_id"}
}

// liveTotals answers a form with lines with what they come to, by a dry run.
func (v *visit) liveTotals() *fault.Error {
	o := v.usableOp(v.r.URL.Query().Get("kind") + ".create")
	sent, failure := v.receive()
	if failure != nil {
		return failure
	} else if o == nil || o.Input.Lookup("lines") == nil {
		return v.notFound()
	}
	d := v.newDraft(o, nil)
	d.take(sent)
	lines, problems := d.control("lines").Value()
	text := "Fill in the lines to see the totals."
	if lines != nil && problems == nil {
		result := v.invoke(op.Call{Operation: o.ID, Args: schema.Args{"lines": lines}.JSON(), Text: values("dry_run", "true", "currency", sent.Get("currency"))})
		if sums := as[object](result.Data); result.Err == nil {
			money := func(name string) string { return control.Money(as[int64](sums[name]), sums.text("currency")) }
			text = fmt.Sprintf("Net %s + tax %s = %s", money("net_cents"), money("tax_cents"), money("total_cents"))
		}
	}
	v.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(v.w, text) // a visitor who has gone needs no answer
	return nil
}

func (v *visit) invoicePage(p *page, body *itemPage) {
	item, g := body.item, body.group
	if item.has("deleted_at") {
		return
	}
	p.Badge, body.Document = badge(item.text("status")), address(g.path+"/"+body.ID()+"/document", nil)
	body.hide("seller", "buyer", "taxes")
	p.Actions = append(p.Actions, link{Text: "PDF", Href: body.Document})
	if item.has("number") {
		p.Title, p.Lead = label(item.text("type"))+" "+item.text("number"), item.text("title")
		if as[object](item["buyer"]).has("country") {
			p.Actions = append(p.Actions, link{Text: "E-invoice", Href: address(g.path+"/"+body.ID()+"/e-invoice", nil), Style: "quiet"})
		}
		body.Facts = body.Known()
		for i := range body.Facts {
			body.Facts[i].Edit = ""
		}
	}
	if isPayable(item) && v.may("payments.create") {
		p.Actions = append(p.Actions, link{Text: "Record a payment", Style: "primary", Href: doAddress("payments.create", "invoice_id", body.ID(), backParam, v.r.URL.Path)})
	}
	if item.text("status") == "accepted" && v.may("invoices.create") {
		p.Actions = append(p.Actions, v.startBilling("Make the invoice", "invoices.create", "quote_id", body.ID()))
	}
}

func (v *visit) offerBilling(p *page, body *itemPage) {
	for _, kind := range []string{"quote", "invoice"} {
		if id := kind + "s.create"; v.may(id) && !body.item.has("deleted_at") {
			p.Actions = slices.Insert(p.Actions, min(1, len(p.Actions)), v.startBilling("New "+kind, id, "deal_id", body.ID()))
		}
	}
}

// startBilling returns a button that makes a draft from another record, and opens it.
func (v *visit) startBilling(text, id, field, from string) link {
	return link{Text: text, Href: v.postAddress(id, values(field, from)), Post: new(v.guard())}
}

// overdue shows what is late, by how late it is.
func (v *visit) overdue() *fault.Error {
	g := v.groups.named("invoices")
	if !g.isKind() || !v.may(g.list.ID) {
		return v.notFound()
	}
	ages := card{Title: "Owed, by days late", Table: &table{Columns: []column{{Text: "Days late"}, {Text: "Invoices", Number: true}, {Text: "Due", Number: true}}}}
	day := func(ago int) string { return time.Now().In(v.zone).AddDate(0, 0, -ago).Format(time.DateOnly) }
	for _, band := range [][2]int{{1, 30}, {31, 60}, {61, 90}, {91, 99999}} {
		late := url.Values{"filter": {"overdue:eq:true", "due_date:lte:" + day(band[0]), "due_date:gte:" + day(band[1])}}
		var rows []total
		v.try("invoices.aggregate", url.Values{"filter": late["filter"], "measure": {"count", "sum:due_cents"}}, &rows)
		for _, r := range slices.DeleteFunc(rows, func(r total) bool { return r.Values.text("count") == "0" }) {
			ages.Table.Rows = append(ages.Table.Rows, row{Cells: []*cell{
				{Kind: "text", Text: strings.Replace(fmt.Sprintf("%d to %d", band[0], band[1]), "to 99999", "or more", 1), Href: address(g.path, late)},
				{Kind: "number", Text: r.Values.text("count")}, {Kind: "number", Text: control.Money(as[int64](r.Values["sum:due_cents"]), r.currency(v.currency))},
			}})
		}
	}
	ages.Table.Empty.Text = "Nothing is overdue."
	oldest := values("filter", "overdue:eq:true", "sort", "due_date")
	list, _ := v.cardOf("The oldest", g.list, address(g.path, oldest), oldest)
	return v.show("cards", page{Title: "Overdue", Section: g.Name, Up: &link{Text: g.title(), Href: g.address()}, Body: []card{ages, list}})
}
