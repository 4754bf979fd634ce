package record_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
)

var bookkeeping = regexp.MustCompile(`"version":\d+|"updated_at":"[^"]*"`)

// state is the data of every live record.
func state(c apptest.Client) string {
	var all []string
	for _, kind := range []string{"contacts", "companies", "leads", "deals", "tasks", "activity", "tickets"} {
		all = append(all, c.All("*", kind+".list", `"limit":100`))
	}
	return bookkeeping.ReplaceAllString(strings.Join(all, "\n"), "")
}

func undo(c apptest.Client, write apptest.Reply) apptest.Reply {
	return c.Do("requests.undo", `{"id":%q}`, write.RequestID)
}

func TestUndo(t *testing.T) {
	apptest.EachOwner(t, func(t *testing.T, c apptest.Client) {
		refused := func(c apptest.Client, code fault.Code, write apptest.Reply) {
			t.Helper()
			c.Fail(code, "requests.undo", `{"id":%q}`, write.RequestID)
		}
		create := c.Do("contacts.create", `{"name":"Ana","email":"ana@example.com"}`)
		id := create.ID()
		edit := c.Do("contacts.update", `{"id":%q,"name":"Anna"}`, id)
		if e := c.Fail(fault.VersionConflict, "requests.undo", `{"id":%q}`, create.RequestID); e.CurrentVersion != 2 {
			t.Errorf("current_version is %d, want 2", e.CurrentVersion)
		}
		refused(c.Denying("contacts.update"), fault.PermissionDenied, edit)
		refused(c.Member(op.Member, op.CRM.Write()), fault.Forbidden, edit)
		refused(c.Elsewhere(), fault.ResourceNotFound, edit)
		c.Fail(fault.ResourceNotFound, "requests.undo", `{"id":"req_"}`)
		refused(c, fault.Conflict, c.Do("custom_fields.create", `{"kind":"tasks","name":"x","type":"text"}`))

		c.Do("requests.undo", `{"id":%q,"dry_run":true}`, edit.RequestID).Want("result.info.changes.*.id", id, "result.info.updated", "1")
		c.Do("contacts.get", `{"id":%q}`, id).Want("name", "Anna")
		undo(c, edit)
		c.Do("contacts.list", `{"query":"ana"}`).Want("*.name", "Ana", "*.version", "3")
		refused(c, fault.VersionConflict, edit)

		refused(c.Denying("contacts.delete"), fault.PermissionDenied, create)
		undone := undo(c, create).Want("result.info.deleted", "1")
		rival := c.Do("contacts.create", `{"name":"Rival","email":"ana@example.com"}`)
		refused(c, fault.Conflict, undone)
		undo(c, rival)
		undo(c, undone).Want("result.info.restored", "1")

		member := c.Member(op.Member, op.Support.Write())
		batch := member.Do("batch.run", `{"steps":[{"operation":"tickets.create","arguments":{"subject":"T"}},
			{"operation":"tickets.reply","arguments":{"id":"$0.id","body":"Hello"}},{"operation":"tickets.create","arguments":{"subject":"U"}}]}`)
		later := member.Do("tickets.update", `{"id":%q,"status":"closed"}`, batch.Get("results.0.id"))
		refused(member, fault.VersionConflict, batch)
		c.Do("tickets.list", `{}`).Want("*.subject", "U|T") // nothing of it was undone
		undo(member, later)
		undo(c, batch).Want("result.info.deleted", "2", "result.info.kept", `["ticket.replied"]`)
	})
}

func TestUndoStopsAtAnEditThatLooksLikeOneOfItsSteps(t *testing.T) {
	apptest.EachOwner(t, func(_ *testing.T, c apptest.Client) {
		id := c.Do("tasks.create", `{"title":"A"}`).ID()
		batch := c.Do("batch.run", `{"steps":[{"operation":"tasks.update","arguments":{"id":%q,"title":"B"}},
			{"operation":"tasks.update","arguments":{"id":%[1]q,"status":"done"}}]}`, id)
		c.Do("tasks.update", `{"id":%q,"status":"open"}`, id)
		c.Fail(fault.VersionConflict, "requests.undo", `{"id":%q}`, batch.RequestID)
		c.Do("tasks.get", `{"id":%q}`, id).Want("title", "B")
	})
}

func TestUndoOfAThousandChangesIsAllOrNothing(t *testing.T) {
	c, csv := apptest.Start(t).Owner(), "Name,Email\n"
	for i := range 1000 {
		csv += fmt.Sprintf("P,p%d@example.com\n", i)
	}
	undone := undo(c, c.Import("contacts", csv))
	c.Do("contacts.create", `{"name":"Rival","email":"p999@example.com"}`)
	c.Fail(fault.Conflict, "requests.undo", `{"id":%q}`, undone.RequestID)
	c.Do("contacts.list", `{}`).Want("*.name", "Rival")
}

func TestUndoOfALargeImport(t *testing.T) {
	const rows = 1100
	var people strings.Builder
	for i := range rows {
		fmt.Fprintf(&people, "Person %d,p%[1]d@example.com\n", i)
	}
	csv := "Name,Email\nOld renamed,old@example.com\n" + people.String() + "Person 0 again,p0@example.com\n"
	apptest.EachOwner(t, func(t *testing.T, c apptest.Client) {
		live := func(want int64) {
			t.Helper()
			if got := *c.Do("contacts.list", `{"count":true,"limit":1}`).Total; got != want {
				t.Fatalf("%d contacts are live, want %d", got, want)
			}
		}
		old := c.Do("contacts.create", `{"name":"Old","email":"old@example.com"}`).ID()
		imported := c.Import("contacts", csv)
		live(rows + 1)

		// The record that would be undone last stops the undo before it starts.
		edit := c.Do("contacts.update", `{"id":%q,"title":"Chief"}`, old)
		c.Fail(fault.VersionConflict, "requests.undo", `{"id":%q}`, imported.RequestID)
		undo(c, edit)
		preview := c.Do("requests.undo", `{"id":%q,"dry_run":true}`, imported.RequestID)
		live(rows + 1)

		undone := undo(c, imported).Want("result.info.deleted", "1100", "result.info", strings.Replace(preview.Get("result.info"), `"dry_run":true`, `"dry_run":false`, 1))
		c.Do("contacts.list", `{}`).Want("*.name", "Old")
		undo(c, undone).Want("result.info.restored", "1100")
		live(rows + 1)
	})
}

// TestUndoRestoresTheEarlierState makes random writes, then undoes them in turn.
func TestUndoRestoresTheEarlierState(t *testing.T) {
	writes := [][2]string{ // A and B are contacts, C is a company, and N is a small number
		{"contacts.create", `{"name":"nN","email":"eN@example.com","company_id":"C","custom_fields":{"partner":"A"}}`},
		{"contacts.upsert", `{"name":"uN","email":"EN@example.com","tags":["tN"]}`},
		{"contacts.update", `{"id":"A","email":"eN@example.com","custom_fields":{"score":N.5,"partner":"B"}}`},
		{"contacts.update", `{"id":"A","clear":["email","custom_fields"],"notes":"<N>"}`},
		{"contacts.delete", `{"id":"A"}`},
		{"contacts.merge", `{"id":"A","duplicate_id":"B"}`},
		{"companies.delete", `{"id":"C"}`},
		{"deals.create", `{"name":"d","contact_id":"A","amount_cents":N}`},
		{"activity.create", `{"subject":"s","record_id":"B"}`},
		{"batch.run", `{"steps":[{"operation":"leads.create","arguments":{"name":"l","email":"eN@example.com","company_name":"cN"}},
			{"operation":"leads.convert","arguments":{"id":"$0.id","create_deal":true}},
			{"operation":"tasks.create","arguments":{"title":"t","record_id":"$1.contact_id"}}]}`},
	}
	apptest.EachOwner(t, func(t *testing.T, c apptest.Client) {
		defineFields(c, "contacts")
		company := c.Do("companies.create", `{"name":"Acme"}`).ID()
		for _, name := range []string{"x", "y", "z"} {
			c.Do("contacts.create", `{"name":%q,"company_id":%q}`, name, company)
		}
		for seed := range 6 {
			var requests, states []string
			for _, pick := range rapid.SliceOfN(rapid.Uint64Min(1<<32), 10, 10).Example(seed) {
				next := func(n int) int { pick = pick*6364136223846793005 + 1; return int(pick>>33) % n }
				contacts, before := strings.Split(c.Do("contacts.list", `{}`).Get("*.id"), "|"), state(c)
				write := writes[next(len(writes))]
				input := strings.NewReplacer(`"A"`, `"`+contacts[next(len(contacts))]+`"`, `"B"`, `"`+contacts[next(len(contacts))]+`"`,
					`"C"`, `"`+company+`"`, "N", fmt.Sprint(next(3))).Replace(write[1])
				result := c.Try(write[0], "%s", input)
				if changed := state(c) != before; result.Err != nil && (changed || result.Err.Code.Info().HTTPStatus >= 500) {
					t.Fatalf("%s %s: %v, and it changed records: %v", write[0], input, result.Err, changed)
				} else if changed {
					requests, states = append(requests, result.RequestID), append(states, before)
				}
			}
			if len(requests) == 0 {
				t.Fatalf("seed %d changed nothing", seed)
			}
			for i, request := range slices.Backward(requests) {
				if c.Do("requests.undo", `{"id":%q}`, request); state(c) != states[i] {
					t.Fatalf("seed %d, write %d: got\n%s\nwant\n%s", seed, i, state(c), states[i])
				}
			}
		}
	})
}
