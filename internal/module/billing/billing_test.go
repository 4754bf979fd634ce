package billing_test

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"math"
	"os/exec"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/module/mail/mailtest"
	"github.com/bureauhq/bureau/internal/test/testenv"
)

func TestMain(m *testing.M) { apptest.Main(m) }

const profile = `{"name":"Example GmbH","address":"Hauptstraße 1","city":"Berlin","postal_code":"10115","country":"Germany","tax_id":"DE123456789","iban":"DE02120300000000202051"}`

// draft returns a new invoice for a new customer.
func draft(c apptest.Client, members string) apptest.Reply {
	c.Do("billing.set_profile", profile)
	customer := c.Do("companies.create", `{"name":"Acme <&> Ромашка","address":"1 Rue X","city":"Paris","country":"france"}`).ID()
	return c.Do("invoices.create", `{"company_id":%q,%s}`, customer, members)
}

const hundredEuros = `"currency":"EUR","lines":[{"description":"Work","unit_price":"100"}]`

func issued(c apptest.Client, members string) apptest.Reply {
	return c.Do("invoices.issue", `{"id":%q}`, draft(c, members).ID())
}

func TestTotals(t *testing.T) {
	c := apptest.Start(t).Owner()
	for _, tc := range []struct{ currency, lines, want string }{
		{"EUR", `{"quantity":3,"unit_price":"0.335","tax_percent":"21"},{"quantity":"-1","unit_price":"0.005","tax_percent":"21.0"}`, "100 21 121"},
		{"EUR", `{"unit_price":"0.02","tax_percent":"25"},{"unit_price":"0.02","tax_percent":"25"},{"unit_price":"0.02","tax_percent":"25"}`, "6 2 8"},
		{"EUR", `{"quantity":"16000","unit_price":"0.1212","discount_percent":"12.5","tax_percent":"6"},{"unit_price":"1.005"}`, "169781 10181 179962"},
		{"JPY", `{"quantity":"1.5","unit_price":"333","tax_percent":"10"}`, "500 50 550"},
		{"KWD", `{"unit_price":"1.2345","tax_percent":"5"}`, "1235 62 1297"},
	} {
		made := c.Do("invoices.create", `{"currency":%q,"lines":[%s]}`, tc.currency, strings.ReplaceAll(tc.lines, "{", `{"description":"x",`))
		if got := made.Get("net_cents") + " " + made.Get("tax_cents") + " " + made.Get("total_cents"); got != tc.want {
			t.Errorf("%s: got %s, want %s", tc.lines, got, tc.want)
		}
	}
	c.Invalid("lines[0].unit_price", "invoices.create", `{"lines":[{"description":"x","unit_price":"1,50"}]}`)
	c.Invalid("lines[0].description lines[0].tax_percent", "invoices.create", `{"lines":[{"unit_price":"1","tax_percent":"101"}]}`)
	c.Invalid("lines", "invoices.create", `{"lines":[{"description":"x","quantity":"999999999999","unit_price":"999999999999"}]}`)
	c.Invalid("total_cents", "invoices.create", `{"total_cents":1}`)
}

func TestFromADealToAPaidInvoice(t *testing.T) {
	apptest.EachOwner(t, func(_ *testing.T, c apptest.Client) {
		company := c.Do("companies.create", `{"name":"Acme"}`).ID()
		deal := c.Do("deals.create", `{"name":"Site","amount_cents":5000,"currency":"JPY","company_id":%q}`, company).ID()
		quote := c.Do("quotes.create", `{"deal_id":%q}`, deal).Want("total_cents", "5000", "currency", "JPY").ID()
		c.Invalid("quote_id", "invoices.create", `{"quote_id":%q}`, quote)
		product := c.Do("products.create", `{"name":"Hour","unit_price":"1000","currency":"JPY","tax_percent":"10"}`).ID()
		c.Do("quotes.update", `{"id":%q,"status":"accepted","lines":[{"product_id":%q,"quantity":"2"}]}`, quote, product)
		id := c.Do("invoices.create", `{"quote_id":%q,"due_date":"2020-01-01"}`, quote).Want("company_id", company, "deal_id", deal, "total_cents", "2200", "status", "draft").ID()
		const pay = `{"invoice_id":%q,"amount_cents":%d}`
		c.Fail(fault.Conflict, "payments.create", pay, id, 1)
		c.Fail(fault.Conflict, "invoices.issue", `{"id":%q}`, id)
		c.Do("billing.set_profile", profile)
		c.Do("invoices.issue", `{"id":%q,"dry_run":true}`, id)
		c.Do("invoices.issue", `{"id":%q}`, id).Want("number", "0001", "status", "issued", "due_cents", "2200", "buyer.name", "Acme", "seller.country", "DE")
		c.Do("invoices.list", `{"filter":["overdue:eq:true"]}`).Want("*.id", id)

		part := c.Do("payments.create", pay, id, 200).Want("currency", "JPY", "amount_cents", "200")
		c.Do("invoices.get", `{"id":%q}`, id).Want("status", "part_paid", "paid_cents", "200", "due_cents", "2000")
		c.Fail(fault.Conflict, "payments.create", pay, id, 2001)
		rest := c.Do("payments.create", pay, id, 2000)
		c.Do("invoices.list", `{"where":"not overdue and status == 'paid'"}`).Want("*.due_cents", "0")
		c.Do("requests.get", `{"id":%q}`, rest.RequestID).Want("audit_events.*.type", "payment.created|invoice.updated|invoice.paid")

		c.Do("requests.undo", `{"id":%q}`, rest.RequestID)
		c.Do("payments.update", `{"id":%q,"amount_cents":2200}`, part.ID())
		c.Fail(fault.Conflict, "payments.restore", `{"id":%q}`, rest.ID())
		c.Do("payments.purge", `{"id":%q}`, rest.ID())
		c.Do("payments.purge", `{"id":%q}`, part.ID())
		c.Do("invoices.get", `{"id":%q}`, id).Want("status", "issued", "paid_cents", "0")
	})
}

func TestCorrections(t *testing.T) {
	apptest.EachOwner(t, func(_ *testing.T, c apptest.Client) {
		id := issued(c, hundredEuros).ID()
		c.Invalid("lines", "invoices.credit", `{"id":%q,"lines":[{"description":"Too much","unit_price":"100.01"}]}`, id)
		note := c.Do("invoices.credit", `{"id":%q,"lines":[{"description":"Late","unit_price":"30"}]}`, id).
			Want("type", "credit_note", "number", "0002", "total_cents", "-3000", "due_cents", "0", "credits_id", id)
		c.Do("invoices.get", `{"id":%q}`, id).Want("status", "issued", "due_cents", "7000", "total_cents", "10000")
		c.Fail(fault.Conflict, "invoices.void", `{"id":%q}`, id)
		c.Fail(fault.Conflict, "invoices.credit", `{"id":%q}`, note.ID())
		c.Invalid("lines", "invoices.credit", `{"id":%q}`, id)
		whole := issued(c, hundredEuros).ID()
		c.Do("invoices.credit", `{"id":%q}`, whole)
		c.Do("invoices.get", `{"id":%q}`, whole).Want("status", "credited", "due_cents", "0")
		void := c.Do("invoices.void", `{"id":%q}`, issued(c, hundredEuros).ID()).Want("status", "void", "number", "0005", "due_cents", "0").ID()
		c.Fail(fault.Conflict, "payments.create", `{"invoice_id":%q,"amount_cents":1}`, void)
	})
}

func TestNoWriteAltersAnIssuedInvoice(t *testing.T) {
	apptest.EachOwner(t, func(t *testing.T, c apptest.Client) {
		c.Do("custom_fields.create", `{"kind":"invoices","name":"memo","type":"text"}`)
		made := draft(c, hundredEuros+`,"external_id":"x1"`)
		id, company := made.ID(), made.Get("company_id")
		edit := c.Do("invoices.update", `{"id":%q,"notes":"Thanks"}`, id)
		issue := c.Do("invoices.issue", `{"id":%q}`, id)
		pdf := c.Read("invoices.document", `{"id":%q}`, id)
		for _, members := range []string{`"notes":"x"`, `"lines":[{"description":"x","unit_price":"1"}]`, `"custom_fields":{"memo":"x"}`, `"clear":["external_id"]`} {
			c.Fail(fault.Conflict, "invoices.update", `{"id":%q,%s}`, id, members)
		}
		c.Fail(fault.Conflict, "invoices.upsert", `{"external_id":"x1","title":"x"}`)
		for _, verb := range []string{"delete", "purge", "issue"} {
			c.Fail(fault.Conflict, "invoices."+verb, `{"id":%q}`, id)
		}
		c.Import("invoices", "id,title\n"+id+",Changed\n").Want("result.info.failed", "1")
		for _, request := range []string{made.RequestID, edit.RequestID, issue.RequestID} {
			c.Try("requests.undo", `{"id":%q,"on_conflict":"skip"}`, request)
		}
		survivor := c.Do("companies.create", `{"name":"Other"}`).ID()
		c.Do("companies.merge", `{"id":%q,"duplicate_id":%q}`, survivor, company)
		if warnings := fmt.Sprint(c.Do("companies.purge", `{"id":%q}`, company).Warnings); !strings.Contains(warnings, "Invoice 0001") {
			t.Errorf("the purge warns of %s", warnings)
		}
		c.Do("billing.set_profile", strings.Replace(profile, "Example", "Renamed", 1))
		c.Do("changes.undo", `{"account":"me","since":"1h","on_conflict":"skip"}`)
		c.Do("invoices.get", `{"id":%q}`, id).Want("", string(issue.Data))
		if c.Read("invoices.document", `{"id":%q}`, id) != pdf {
			t.Error("the PDF has changed")
		}
	})
}

func TestTheDocuments(t *testing.T) {
	apptest.EachWithMail(t, func(t *testing.T, c apptest.Client, smtp *mailtest.Server) {
		var lines strings.Builder
		lines.WriteString(`{"description":"` + strings.Repeat("Σχεδιασμός long words ", 200) + `","unit_price":"1234.5","discount_percent":"10","tax_percent":"19"}`)
		for n := range 60 {
			fmt.Fprintf(&lines, `,{"description":"Item%d","unit_price":"1"}`, n)
		}
		id := issued(c, `"currency":"EUR","lines":[`+lines.String()+`]`).ID()
		var ubl struct {
			Buyer   string   `xml:"AccountingCustomerParty>Party>PartyLegalEntity>RegistrationName"`
			Payable string   `xml:"LegalMonetaryTotal>PayableAmount"`
			Lines   []string `xml:"InvoiceLine>LineExtensionAmount"`
		}
		if err := xml.Unmarshal([]byte(c.Read("invoices.document", `{"id":%q,"format":"ubl"}`, id)), &ubl); err != nil || len(ubl.Lines) != 61 ||
			ubl.Buyer != "Acme <&> Ромашка" || ubl.Payable != "1382.15" {
			t.Errorf("got %+v: %v", ubl, err)
		}
		c.Fail(fault.Conflict, "invoices.document", `{"id":%q,"format":"ubl"}`, draft(c, hundredEuros).ID())

		c.Invalid("to", "invoices.send", `{"id":%q}`, id)
		c.Do("invoices.send", `{"id":%q,"to":["ap@example.com"]}`, id)
		read := exec.CommandContext(t.Context(), testenv.Program(t, "pdftotext"), "-raw", "-", "-")
		read.Stdin = bytes.NewReader(smtp.Next().Attachments[0].Content)
		text, err := read.CombinedOutput()
		for want, times := range map[string]int{"Acme <&> Ромашка": 1, "Σχεδιασμός": 200, "Item": 60, "1,382.15 EUR": 1, "1,234.50 10% 19% 1,111.05": 1, "Page 1 of": 1, "Error": 0} {
			if got := strings.Count(string(text), want); got != times || err != nil {
				t.Errorf("the PDF has %q %d times, want %d: %v", want, got, times, err)
			}
		}
	})
}

func TestNoTextOfAPDFIsDrawnOverAnother(t *testing.T) {
	c := apptest.Start(t).Owner()
	c.Do("billing.set_profile", profile)
	customer := c.Do("companies.create", `{"name":"Tall","address":%q}`, strings.Repeat("Floor\n", 70)).ID()
	id := c.Do("invoices.create", `{"company_id":%q,"currency":"KWD","lines":[{"description":"A large order that takes several words to say",
		"quantity":"999999.123456789","unit_price":"99999.123456789012","discount_percent":"33.333333333333","tax_percent":"19.123456789012"}]}`, customer).ID()
	c.Do("invoices.issue", `{"id":%q}`, id)
	read := exec.CommandContext(t.Context(), testenv.Program(t, "pdftotext"), "-bbox", "-", "-")
	read.Stdin = strings.NewReader(c.Read("invoices.document", `{"id":%q}`, id))
	out, err := read.Output()
	var document struct {
		Pages []struct {
			Words []struct {
				Text   string  `xml:",chardata"`
				Left   float64 `xml:"xMin,attr"`
				Right  float64 `xml:"xMax,attr"`
				Bottom float64 `xml:"yMax,attr"`
			} `xml:"word"`
		} `xml:"body>doc>page"`
	}
	if err = errors.Join(err, xml.Unmarshal(out, &document)); err != nil || len(document.Pages) < 2 {
		t.Fatalf("%d pages: %v", len(document.Pages), err)
	}
	for n, page := range document.Pages {
		for i, word := range page.Words {
			if word.Left < 55 || word.Text == "Number" && n > 0 {
				t.Errorf("%q is at %g on page %d", word.Text, word.Left, n+1)
			}
			for _, other := range page.Words[:i] {
				if math.Abs(word.Bottom-other.Bottom) < 6 && word.Left < other.Right-1 && other.Left < word.Right-1 {
					t.Errorf("%q is drawn over %q", word.Text, other.Text)
				}
			}
		}
	}
}
