package transfer_test

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestARowFoundByItsKeyKeepsTheRecordsCurrency(t *testing.T) {
	eachOffice(t, func(t *testing.T, o *office) {
		o.Do("deals.create", `{"name":"Yen","external_id":"d1","amount_cents":5000,"currency":"JPY"}`)
		o.Do("deals.create", `{"name":"Named","external_id":"d2","amount_cents":5000,"currency":"JPY"}`)
		expect(t, counts(o.load("deals", "a.csv", "external_id,name,amount\nd0,New,7\nd1,Yen,6000\nd2,Named,€8\n", nil)), [4]int{1, 2, 0, 0})
		expect(t, o.show("deals", "name amount_cents currency"), []string{"Yen|6000|JPY", "Named|800|EUR", "New|700|USD"})
	})
}

func TestAKeyDoesNotLetAnImportEditActivity(t *testing.T) {
	eachOffice(t, func(t *testing.T, o *office) {
		o.Do("contacts.create", `{"name":"Ana"}`)
		const file = "external_id,subject,About,type,date\nx1,first,Ana,Call,2025-03-01 10:00\n"
		expect(t, counts(o.load("activity", "a.csv", file, nil)), [4]int{1, 0, 0, 0})
		expect(t, counts(o.load("activity", "a.csv", file, nil)), [4]int{0, 0, 1, 0})
		edited := o.load("activity", "a.csv", "external_id,subject\nx1,rewritten\n", nil)
		expect(t, problems(edited), []string{"2|subject|rewritten"})
		expect(t, o.show("activity", "subject version"), []string{"first|1"})
	})
}

func TestTwoRowsWithOneUniqueNumber(t *testing.T) {
	eachOffice(t, func(t *testing.T, o *office) {
		o.Do("kinds.create", `{"name":"parts","fields":[{"name":"name","type":"text"},{"name":"num","type":"number","unique":true}]}`)
		expect(t, problems(o.load("parts", "a.csv", "name,num\nbolt,1\nnut,1.0\nscrew,2\n", nil)), []string{"3|num|1.0"})
		expect(t, o.show("parts", "name"), []string{"bolt", "screw"})
	})
}

// An import takes rows to be new while they have been, and must start over where one is not.
func TestAKnownRowAmongNewOnes(t *testing.T) {
	eachOffice(t, func(t *testing.T, o *office) {
		o.Do("contacts.create", `{"name":"Known","email":"p300@example.com","city":"Oslo"}`)
		var file strings.Builder
		file.WriteString("name,email,company\n")
		for n := range 600 {
			fmt.Fprintf(&file, "Person %d,p%[1]d@example.com,Firm %d\n", n, n/3)
		}
		report := o.load("contacts", "a.csv", file.String(), nil)
		expect(t, counts(report), [4]int{599, 1, 0, 0})
		expect(t, report.Implied, 200)
		o.Do("contacts.list", `{"query":"p300@example.com","expand":["company"]}`).Want("*.city", "Oslo", "*.name", "Person 300", "*.company.name", "Firm 100")
		expect(t, *o.Do("companies.list", `{"count":true}`).Total, 200)
		expect(t, *o.Do("contacts.list", `{"query":"person","count":true}`).Total, 600)
	})
}

func TestAnImportReportsWhatItAddedAndWasWarnedOf(t *testing.T) {
	eachOffice(t, func(t *testing.T, o *office) {
		report := o.load("deals", "a.csv", "name,stage,Shoe Size\nA,Dreaming,42\n", params{"add_fields": true, "add_choices": true})
		expect(t, report.AddedChoices, map[string][]string{"stage": {"Dreaming"}})
		if len(report.AddedFields) != 1 || report.AddedFields[0].Name != "shoe_size" {
			t.Errorf("the added fields are %+v", report.AddedFields)
		}
		want := o.Do("leads.create", `{"name":"A","status":"converted"}`).Warnings
		got := o.Do("leads.import", "%s", o.importInput("a.csv", "name,status\nB,converted\n", nil)).Get("result.warnings")
		if len(want) == 0 || !strings.Contains(got, "leads.convert") {
			t.Errorf("a create warns of %q, and an import of %s", want, got)
		}
	})
}

func TestOneAssociatedID(t *testing.T) {
	o := newOffice(t)
	o.Do("companies.create", `{"name":"Acme","external_id":"101"}`)
	o.load("contacts", "a.csv", "Name,Associated Company ID\nAna,101\n", nil)
	expect(t, o.show("contacts", "name company_id"), []string{"Ana|Acme"})
}

// An import's rows and their terms wait in two buffers, beside those of other writers.
func TestImportedRowsAreFoundByTheirOwnWords(t *testing.T) {
	eachOffice(t, func(t *testing.T, o *office) {
		var stopping atomic.Bool
		var writers sync.WaitGroup
		for _, w := range []*office{o, o.another()} {
			writers.Go(func() {
				for !stopping.Load() {
					if err := w.Try("contacts.create", `{"name":"Bystander"}`).Err; err != nil {
						t.Error(err)
						return
					}
				}
			})
		}
		var names []string
		for i := range 8 {
			file := bytes.NewBufferString("name,company\n")
			for n := range 3 + 130*(i/7) {
				names = append(names, fmt.Sprintf("i%dx%dz", i, n))
				fmt.Fprintf(file, "%s,Firm %d\n", names[len(names)-1], i*n/9)
			}
			o.load("contacts", "a.csv", file.String(), nil)
		}
		stopping.Store(true)
		writers.Wait()
		for _, name := range names {
			o.Do("contacts.list", `{"query":%q}`, name).Want("*.name", name)
		}
	})
}

func TestAChunkThatIsRunAgainReportsTheSameProblems(t *testing.T) {
	eachOffice(t, func(t *testing.T, o *office) {
		o.Do("contacts.create", `{"name":"Known","email":"k@example.com"}`)
		report := o.load("contacts", "a.csv", "name,email,assignee_id\nA,a@example.com,\nBad,b@example.com,nobody\nGood,b@example.com,\nK,k@example.com,\n", nil)
		expect(t, problems(report), []string{"3|assignee_id|nobody"})
		expect(t, counts(report), [4]int{2, 1, 0, 1})
	})
}
