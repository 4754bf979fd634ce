package transfer_test

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/module/transfer"
	"github.com/bureauhq/bureau/internal/test/testenv"
)

func expect[T any](tb testing.TB, got, want T) {
	tb.Helper()
	if !reflect.DeepEqual(got, want) {
		tb.Errorf("got  %#v\nwant %#v", got, want)
	}
}

// counts gives a report's rows as created, updated, unchanged and failed.
func counts(r transfer.Report) [4]int { return [4]int{r.Created, r.Updated, r.Unchanged, r.Failed} }

func problems(r transfer.Report) (places []string) {
	for _, p := range r.Problems {
		places = append(places, fmt.Sprintf("%d|%s|%s", p.Line, p.Column, p.Value))
	}
	return places
}

func TestSampleAddressBooks(t *testing.T) {
	const fields = "name email other_emails phone other_phones title company_id postal_code tags"
	for name, c := range map[string]struct {
		want     []string
		unmapped string
	}{
		"google-current.csv": {[]string{
			"Zoë Müller|zoe@example.com|[z.mueller@example.com]|+1 202-555-0101|[+1 202-555-0102]||Acme, Inc.|02134|[Clients]",
			"noname@example.com|noname@example.com|[]||[]||||[]",
		}, "Phone 1 - Label"},
		"outlook-desktop-en.cp1252.csv": {[]string{"René O’Neil|rene@example.com|[]|+1 202-555-0103|[]|Buyer|Acme, Inc.||[]"}, "Title"},
		"outlook-2013-de.cp1252.csv":    {[]string{"Jörg Strauß|joerg@example.com|[]||[]||Beispiel GmbH|01067|[]"}, "Geburtstag"},
		"gmail-list.vcf": {[]string{
			"Arnold Smith|asmithk@gmail.com|[]||[]||||[]", "Chris Beatle|chrisy55d@yahoo.com|[]||[]||||[]", "Doug White|dwhite@gmail.com|[]||[]||||[]",
		}, ""},
		"outlook-2007.vcf": {[]string{
			"Mr. Michael Angstadt Jr.|mike.angstadt@gmail.com|[]|(111) 555-1111|[(111) 555-2222 (111) 555-4444 (111) 555-3333]|TheJobTitle|TheCompany|99999|[]",
		}, "PHOTO"},
		"rfc6350-example.vcf": {[]string{
			"Simon Perreault|simon.perreault@viagenie.ca|[]|+1-418-656-9254;ext=102|[+1-418-262-6501]||Viagenie|G1V 2M2|[]",
		}, "GEO"},
	} {
		t.Run(name, func(t *testing.T) {
			content, err := os.ReadFile(testenv.Sample(t, "contacts/"+name))
			if err != nil {
				t.Fatal(err)
			}
			o := newOffice(t)
			report := o.load("contacts", name, string(content), nil)
			expect(t, o.show("contacts", fields), c.want)
			if c.unmapped != "" && !slices.ContainsFunc(report.Unmapped, func(u transfer.Unmapped) bool { return u.Column == c.unmapped }) {
				t.Errorf("%s is not among the unmapped columns: %v", c.unmapped, report.Unmapped)
			}
			expect(t, counts(o.load("contacts", name, string(content), nil)), [4]int{0, 0, len(c.want), 0})
		})
	}
}

func TestHeadings(t *testing.T) {
	o := newOffice(t)
	report := o.load("contacts", "a.csv", "Title,Vorname,NAME,Job Title,E-mail 1 - Value,E-mail 2 - Value,Business Fax,Mobile Phone,Business City,Home Street,Home City,Shoe\n"+
		"Dr.,Ana,Ruiz,,a@example.com ::: b@example.com,Ana <c@example.com>,3,1 ::: 2,Oslo,Elm St,Rome,\n"+
		",,Bo,Buyer,,,,,,Oak St,Bern,\n", nil)
	expect(t, o.show("contacts", "name title email other_emails phone other_phones address city"),
		[]string{"Ana Ruiz||a@example.com|[b@example.com c@example.com]|1|[2 3]||Oslo", "Bo|Buyer||[]||[]|Oak St|Bern"})
	expect(t, report.Unmapped, []transfer.Unmapped{{Column: "Title", Values: 1}, {Column: "Home Street", Values: 1}, {Column: "Home City", Values: 1}})
	expect(t, report.Empty, []string{"Shoe"})
}

func TestMapping(t *testing.T) {
	o := newOffice(t)
	const content = "Kunde,Email,Hobby,Auto\nAna,a@example.com,chess,Fiat\n"
	o.load("leads", "a.csv", content, params{"mapping": params{"kunde": "name", "Email": "skip", "Hobby": "notes", "Auto": "notes"}})
	expect(t, o.show("leads", "name email notes"), []string{"Ana||chess\nFiat"})
	for _, mapping := range []params{{}, {"Kundin": "name"}, {"Kunde": "customer"}} {
		o.refused("deals", content, params{"mapping": mapping}, "mapping")
	}
}

func TestBadRowsAreReportedAndGoodOnesKept(t *testing.T) {
	eachOffice(t, func(t *testing.T, o *office) {
		content := "Contacts\n\nName,Email,Email 2,Company\n" +
			"\"Ana\nRuiz\",ana@example.com,,\n" +
			"Bo,not an email,,Ghost Ltd\n" +
			"Cy,cy@example.com,cy@,\n" +
			"Stone, Di,di@example.com,,Acme\n" +
			"Someone else,ANA@example.com,,\n" +
			"\"Ana\nRuiz\",ana@example.com,,\n" +
			"Cy,cy@example.com,,\n"
		report := o.load("contacts", "a.csv", content, nil)
		expect(t, counts(report), [4]int{2, 0, 1, 4})
		expect(t, problems(report), []string{"6|Email|not an email", "7|Email 2|cy@", "8||Stone, Di, di@example.com, Acme", "9|Email|ANA@example.com"})
		expect(t, o.show("contacts", "name"), []string{"Ana\nRuiz", "Cy"})
		cy := o.Do("contacts.list", `{}`).Get("0.id")
		report = o.load("contacts", "a.csv", "ID,Name,Email,Company\n"+cy+",Cy,ana@example.com,Ghost Ltd\n,Di,,"+strings.Repeat("x", 501)+"\n", nil)
		expect(t, problems(report), []string{"2|Email|ana@example.com", "3|Company|" + strings.Repeat("x", 100) + "…"})
		expect(t, o.show("companies", "name"), nil)

		report = o.load("contacts", "a.csv", content, params{"max_problems": 1})
		expect(t, []int{report.Failed, len(report.Problems)}, []int{4, 1})
	})
}

func TestMoney(t *testing.T) {
	first := newOffice(t)
	for _, c := range []struct {
		content        string
		options        params
		want, problems []string
	}{
		{"Name,Amount\na,100\nb,\"3,100\"\nc,oops\nd,0.07\ne,1.005\nf,-1\n", nil, []string{"10000|USD", "310000|USD", "7|USD"}, []string{"4|Amount|oops", "6|Amount|1.005", "7|Amount|-1"}},
		{"Name,Amount,Currency\na,100,usd\nb,100,JPY\nc,1.5,KWD\nd,€5,USD\ne,1.5,JPY\n", nil, []string{"10000|USD", "100|JPY", "1500|KWD"}, []string{"5|Amount|€5", "6|Amount|1.5"}},
		{"name,amount_cents\na,100\nb,1.5\n", nil, []string{"100|USD"}, []string{"3|amount_cents|1.5"}},
		{"Name;Value (EUR)\na;1.234,56\nb;£2\n", nil, []string{"123456|EUR", "200|GBP"}, nil},
		{"Name,Summe\na,$5\n", params{"currency": "cad", "mapping": params{"Summe": "amount_cents"}}, []string{"500|CAD"}, nil},
		{"Name;Amount\na;3.100\n", params{"decimal_mark": "comma"}, []string{"310000|USD"}, nil},
	} {
		o := first.another()
		expect(t, problems(o.load("deals", "a.csv", c.content, c.options)), c.problems)
		expect(t, o.show("deals", "amount_cents currency"), c.want)
	}
}

func TestOpenQuestionsStopAnImportBeforeItWrites(t *testing.T) {
	o := newOffice(t)
	o.refused("deals", "Name;Amount\na;1\nb;3.100\n", nil, "decimal_mark")
	o.refused("deals", "Name,Close Date\na,2025-05-01\nb,03/04/2025\n", nil, "date_order")
	o.refused("tasks", "Title\na\n", params{"time_zone": "Mars/Olympus"}, "time_zone")
	expect(t, o.show("deals", "name"), nil)

	o.load("tasks", "a.csv", "Task,Due Date,Status\na,03/04/2025 9:30,In Progress\nb,2025-01-01T00:00:00Z,\n", params{"date_order": "dmy", "time_zone": "America/New_York"})
	expect(t, o.show("tasks", "due_at status"), []string{"2025-04-03T13:30:00Z|in_progress", "2025-01-01T00:00:00Z|open"})
}

func TestCustomFields(t *testing.T) {
	eachOffice(t, func(t *testing.T, o *office) {
		o.addCustomFields()
		report := o.load("contacts", "a.csv", "Name;Code;Score;VIP;Joined;Tier;Partner\nAna;007;1.234,5;yes;31 Jan 2025;GOLD;\nBo;;;maybe;;;\nCy;;;;;tin;\n", nil)
		expect(t, problems(report), []string{"3|VIP|maybe", "4|Tier|tin"})
		expect(t, o.show("contacts", "custom_fields"), []string{"map[code:007 joined:2025-01-31 score:1234.5 tier:gold vip:true]"})
	})
}

func TestReferences(t *testing.T) {
	eachOffice(t, func(t *testing.T, o *office) {
		o.load("companies", "a.csv", "Company,Domain\nMüller AG,mueller.example\nTwin,one.example\nTwin,two.example\n", nil)
		o.load("contacts", "a.csv", "Name,Email\nAna,ana@example.com\n", nil)
		report := o.load("deals", "a.csv", "Name,Company,Contact\n"+
			"a,MÜLLER AG,ANA@example.com\nb,https://www.mueller.example/about,ana\nc,Twin,\nd,two.example,\ne,Newco,\nf,newco,\ng,,Nobody\n", nil)
		expect(t, problems(report), []string{"4|Company|Twin", "8|Contact|Nobody"})
		expect(t, report.Implied, 1)
		expect(t, o.show("deals", "company_id contact_id"), []string{"Müller AG|Ana", "Müller AG|Ana", "Twin|", "Newco|", "Newco|"})

		// The company that was only a name is filled in, not doubled.
		expect(t, counts(o.load("companies", "a.csv", "Name,Domain,Website\nNewco,newco.example,newco.example\n", nil)), [4]int{0, 1, 0, 0})
		o.load("activity", "a.csv", "Subject,Related To\nCalled,newco.example\nWrote,Ana\n", nil)
		expect(t, o.show("activity", "record_id"), []string{"Newco", "Ana"})
	})
}

func TestSecondImportAddsNothing(t *testing.T) {
	eachOffice(t, func(t *testing.T, o *office) {
		const content = "Title,Notes\nCall,\nCall,\nWrite,soon\n"
		expect(t, counts(o.load("tasks", "a.csv", content, nil)), [4]int{3, 0, 0, 0})
		expect(t, counts(o.load("tasks", "b.jsonl", `{"title":"Call"}`+"\n"+`{"notes":"soon","title":"Write"}`, nil)), [4]int{0, 0, 2, 0})
		expect(t, counts(o.load("tasks", "a.csv", content+"Call,\n", nil)), [4]int{1, 0, 3, 0})
		o.do("tasks.delete", params{"id": o.show("tasks", "id")[2]})
		expect(t, counts(o.load("tasks", "a.csv", content, nil)), [4]int{1, 0, 2, 0})

		o.load("contacts", "a.csv", "Name,Email,City\nAna,ana@example.com,Oslo\n", nil)
		expect(t, counts(o.load("contacts", "a.csv", "Email,Phone,City\nana@example.com,555,\n", nil)), [4]int{0, 1, 0, 0})
		expect(t, o.show("contacts", "name phone city"), []string{"Ana|555|Oslo"})
	})
}

func manyContacts(n int) string {
	var content strings.Builder
	content.WriteString("First Name,Last Name,Email,Phone,Company,Zip\n")
	for i := range n {
		fmt.Fprintf(&content, "Zoë,Müller%d,zoe%[1]d@example.com,+1 202 555 %04d,Firm %d,02134\n", i, i%10_000, i%50)
	}
	return content.String()
}

func TestDryRunForetellsAndKeepsNothing(t *testing.T) {
	eachOffice(t, func(t *testing.T, o *office) {
		content := manyContacts(300) + "Bo,,bad,,,\nOther,,zoe0@example.com,,,\n"
		preview := o.load("contacts", "a.csv", content, params{"dry_run": true})
		expect(t, slices.Concat(o.show("contacts", "id"), o.show("companies", "id")), nil)
		expect(t, len(preview.Preview), 5)
		report := o.load("contacts", "a.csv", content, nil)
		expect(t, counts(report), [4]int{300, 0, 0, 2})
		preview.Preview, preview.DryRun = nil, false
		expect(t, preview, report)
	})
}

func (o *office) refused(kind, content string, options params, param string) {
	o.tb.Helper()
	if err := o.Fail(fault.InvalidInput, kind+".import", "%s", o.importInput("a.csv", content, options)); err.Param != param {
		o.tb.Errorf("got %v, want invalid_input for %s", err, param)
	}
}

func (o *office) addCustomFields() {
	for _, field := range []params{
		{"name": "code", "type": "text"}, {"name": "score", "type": "number"}, {"name": "vip", "type": "boolean"}, {"name": "joined", "type": "date"},
		{"name": "tier", "type": "choice", "choices": []string{"gold", "silver"}}, {"name": "partner", "type": "reference", "refers_to": "companies"},
	} {
		field["kind"] = "contacts"
		o.do("custom_fields.create", field)
	}
}
