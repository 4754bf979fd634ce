package supervise_test

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

func TestMain(m *testing.M) { apptest.Main(m) }

const (
	byID      = `{"id":%q}`
	noDeletes = `"approve":["*.delete"]`
)

// together makes n calls at once, and returns their codes in order, "ok" for success.
func together(n int, call func(i int) op.Result) []string {
	codes := make([]string, n)
	var callers sync.WaitGroup
	for i := range n {
		callers.Go(func() {
			codes[i] = "ok"
			if e := call(i).Err; e != nil {
				codes[i] = string(e.Code)
			}
		})
	}
	callers.Wait()
	slices.Sort(codes)
	return codes
}

// alter changes the store as the passing of time would.
func alter(t *testing.T, s *apptest.Server, statement string) {
	t.Helper()
	if err := s.DB.Write(t.Context(), "", func(tx *db.Tx) error { return tx.Global().Exec(t.Context(), statement) }); err != nil {
		t.Fatal(err)
	}
}

func contact(c apptest.Client, name string) string {
	return c.Do("contacts.create", `{"name":%q}`, name).ID()
}

// people returns a table of contacts with emails.
func people(n int, title string) string {
	var table strings.Builder
	table.WriteString("name,email,title\n")
	for i := range n {
		fmt.Fprintf(&table, "P%d,p%[1]d@example.com,%s\n", i, title)
	}
	return table.String()
}

func wantContacts(t *testing.T, c apptest.Client, want int64) {
	t.Helper()
	if got := c.Do("contacts.list", `{"limit":1,"count":true}`).Total; *got != want {
		t.Errorf("there are %d contacts, want %d", *got, want)
	}
}

func TestACallWaitsAndThenRunsAsItsAsker(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ana := s.SetUp("ana")
		clerk, id := ana.Agent("clerk", noDeletes), contact(ana, "Bo")
		const keyed = `{"id":%q,"idempotency_key":%q}`
		clerk.Fail(fault.ResourceNotFound, "contacts.delete", byID, id[:len(id)-4]+"0000")
		if preview := clerk.Do("contacts.delete", `{"id":%q,"dry_run":true}`, id); len(preview.Warnings) != 1 {
			t.Errorf("a dry run warns %q", preview.Warnings)
		}
		ana.Do("approvals.list", `{}`).Want("", "[]")

		e := clerk.Fail(fault.ApprovalRequired, "contacts.delete", keyed, id, "k")
		approval := e.ApprovalID
		if e.ApprovalURL != s.URL+"/console/approvals/"+approval || !strings.Contains(e.Remediation, e.ApprovalURL) {
			t.Errorf("the caller is told %+v", e)
		}
		for _, again := range []string{clerk.Held("contacts.delete", byID, id), clerk.Held("contacts.delete", keyed, id, "k"), clerk.Over(op.MCP).Held("contacts.delete", keyed, id, "other")} {
			if again != approval {
				t.Errorf("the same call gave %s, not %s", again, approval)
			}
		}
		clerk.Fail(fault.IdempotencyConflict, "contacts.delete", keyed, contact(ana, "Cy"), "k")
		ana.Do("contacts.get", byID, id).Want("version", "1")
		clerk.Do("approvals.get", byID, approval).Want("status", "pending", "operation", "contacts.delete", "arguments.id", id, "account_id", clerk.Account,
			"changes.*.type", "contact.deleted", "changes.0.before.name", "Bo", "changes.0.before.deleted_at", "null", "changes.0.held", "true")
		ana.Do("approvals.approve", `{"id":%q,"dry_run":true}`, approval)
		ana.Do("approvals.list", `{"status":"pending"}`).Want("*.id", approval)

		waited := make(chan op.Result)
		go func() { waited <- clerk.Try("approvals.get", `{"id":%q,"wait_seconds":300}`, approval) }()
		done := ana.Approve(approval).Want("status", "approved", "result.id", id, "decided_by", ana.Account, "error", "null")
		if got := <-waited; !strings.Contains(string(got.Data), `"status":"approved"`) {
			t.Errorf("waiting gave %s, %v", got.Data, got.Err)
		}
		ana.Fail(fault.ResourceNotFound, "contacts.get", byID, id)
		for _, key := range []string{"k", "other"} {
			if replay := clerk.Do("contacts.delete", keyed, id, key).Want("id", id); !replay.Replayed {
				t.Errorf("the key %s was not replayed", key)
			}
		}
		ana.Fail(fault.Conflict, "approvals.approve", byID, approval)
		ana.Fail(fault.Conflict, "approvals.reject", byID, approval)
		ana.Do("audit.list", `{"subject_id":%q}`, approval).Want("*.type", "approval.decided|approval.requested", "*.account_id", ana.Account+"|"+clerk.Account)
		clerk.Do("requests.get", byID, done.Get("request_id")).Want("account_id", clerk.Account, "operation", "contacts.delete")
		clerk.Do("requests.undo", byID, done.Get("request_id"))
		ana.Do("contacts.get", byID, id)
	})
}

func TestACallThatIsNotApproved(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ana := s.SetUp("ana")
		clerk, id := ana.Agent("clerk", noDeletes), contact(ana, "Bo")
		const keyed = `{"id":%q,"idempotency_key":%q}`
		ana.Do("approvals.reject", `{"id":%q,"reason":"Still a customer."}`, clerk.Held("contacts.delete", keyed, id, "rejected")).
			Want("status", "rejected", "reason", "Still a customer.", "error.code", "approval_rejected")
		if e := clerk.Fail(fault.ApprovalRejected, "contacts.delete", keyed, id, "rejected"); e.Reason != "Still a customer." {
			t.Errorf("the reason is %q", e.Reason)
		}

		late := clerk.Held("contacts.delete", keyed, id, "late")
		alter(t, s, `UPDATE approvals SET expires_at = expires_at - 7 * 86400000`)
		ana.Fail(fault.Conflict, "approvals.approve", byID, late)
		clerk.Fail(fault.ApprovalRejected, "contacts.delete", keyed, id, "late")
		if err := s.Approvals.Expire(t.Context(), time.Now()); err != nil {
			t.Fatal(err)
		}
		ana.Do("approvals.list", `{"status":"expired"}`).Want("*.id", late)
		ana.Do("audit.list", `{"subject_id":%q}`, late).Want("0.type", "approval.decided")

		stale := clerk.Held("contacts.delete", keyed, id, "stale")
		ana.Do("contacts.update", `{"id":%q,"title":"Chief"}`, id)
		ana.Approve(stale).Want("status", "failed", "error.code", "version_conflict", "error.current_version", "2")
		if e := clerk.Try("contacts.delete", keyed, id, "stale").Err; e == nil || e.Code != fault.VersionConflict {
			t.Errorf("the key gives %v", e)
		}

		denied := clerk.Held("contacts.delete", byID, id)
		ana.Do("accounts.update", `{"id":"clerk","deny":["contacts.delete"]}`)
		ana.Approve(denied).Want("status", "failed", "error.code", "permission_denied")
		ana.Do("contacts.get", byID, id).Want("version", "2")
	})
}

func TestChangesAreJudgedWhicheverOperationMakesThem(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ana := s.SetUp("ana")
		clerk := ana.Agent("clerk", `"approve":["*.delete, tickets.reply","deals.update if before.stage in ['won', 'lost']","contacts.update if after.title == 'Gone'"]`)
		bo, twin := ana.Do("contacts.create", `{"name":"Bo","email":"bo@example.com"}`).ID(), contact(ana, "Bo")
		won, open := ana.Do("deals.create", `{"name":"A","stage":"won"}`).ID(), ana.Do("deals.create", `{"name":"B"}`).ID()
		ticket, made := ana.Do("tickets.create", `{"subject":"Help"}`).ID(), clerk.Do("tasks.create", `{"title":"Call"}`)
		importing := func(table string) string {
			return fmt.Sprintf(`{"input":%q}`, clerk.Upload("a.csv", strings.NewReader(table)))
		}
		batch := func(operation, args string) string {
			return `{"steps":[{"operation":"` + operation + `","arguments":` + args + `}]}`
		}
		held := [][2]string{
			{"batch.run", batch("contacts.delete", `{"id":"`+twin+`"}`)},
			{"batch.run", batch("tickets.reply", `{"id":"`+ticket+`","body":"Hello"}`)},
			{"batch.run", batch("deals.update", `{"id":"`+won+`","amount_cents":1}`)},
			{"contacts.merge", `{"id":"` + bo + `","duplicate_id":"` + twin + `"}`},
			{"contacts.upsert", `{"email":"bo@example.com","name":"Bo","title":"Gone"}`},
			{"contacts.import", importing(people(300, "Here") + "Bo,bo@example.com,Gone\n")},
			{"requests.undo", `{"id":"` + made.RequestID + `"}`},
			{"files.delete", `{"id":"` + clerk.Upload("a.txt", strings.NewReader("a")) + `"}`},
		}
		for _, call := range held {
			clerk.Held(call[0], "%s", call[1])
		}
		wantContacts(t, ana, 2)
		ana.Do("contacts.list", `{}`).Want("*.version", "1|1")
		ana.Do("tickets.messages", byID, ticket).Want("", "[]")
		ana.Do("approvals.list", `{"limit":3}`).Want("0.changes.0.before.name", "a.txt", "2.changes.0.after.title", "Gone")

		clerk.Do("deals.update", `{"id":%q,"stage":"won"}`, open)
		clerk.Do("tickets.note", `{"id":%q,"body":"Later"}`, ticket)
		clerk.Do("contacts.import", "%s", importing(people(3, "Here"))).Want("result.info.created", "3")
	})
}

func TestAJobIsJudgedWholeAndRunsOnceApproved(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ana := s.SetUp("ana")
		clerk := ana.Agent("clerk", `"approve_over":260`)
		const call = `{"input":%q,"idempotency_key":%q,"wait_seconds":300}`
		table := clerk.Upload("a.csv", strings.NewReader(people(261, "Clerk")))
		approval := clerk.Held("contacts.import", call, table, "k")
		copied := clerk.Upload("a.csv", strings.NewReader(people(261, "Clerk")))
		if clerk.Held("contacts.import", call, table, "k") != approval || clerk.Held("contacts.import", call, copied, "other") != approval {
			t.Error("the same import gave another approval")
		}
		wantContacts(t, ana, 0)
		if e := clerk.Fail(fault.Conflict, "files.delete", byID, table); e.ExistingID != approval || !strings.Contains(e.Message, "approval") {
			t.Errorf("its file is refused with %v", e)
		}
		ana.Approve(approval).Want("status", "approved", "result.status", "succeeded", "result.result.info.created", "261")
		clerk.Do("contacts.import", call, table, "k").Want("result.info.created", "261")
		clerk.Do("files.delete", byID, table)

		clerk.Import("contacts", people(260, "Aide")).Want("result.info.updated", "260")
		stale := clerk.Held("contacts.import", call, clerk.Upload("b.csv", strings.NewReader(people(261, "Chief"))), "stale")
		ana.Do("contacts.upsert", `{"email":"p260@example.com","name":"Edited"}`)
		ana.Approve(stale).Want("status", "failed", "error.code", "version_conflict")
		ana.Do("contacts.list", `{"filter":["title:eq:Chief"]}`).Want("", "[]")
	})
}

func TestUploadsAndToolRunsWaitWithTheirFiles(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	ana := s.SetUp("ana")
	clerk := ana.Agent("clerk", `"approve":["files.upload","checksum.*"]`)
	upload := func() op.Result {
		return clerk.Invoke(op.Call{Operation: "files.upload", Args: json.RawMessage(`{"name":"a.txt"}`), Body: strings.NewReader("the bytes")})
	}
	first := upload().Err
	if first == nil || first.Code != fault.ApprovalRequired || upload().Err.ApprovalID != first.ApprovalID {
		t.Fatalf("an upload gave %v", first)
	}
	clerk.Do("files.list", `{}`).Want("", "[]")
	id := ana.Approve(first.ApprovalID).Want("status", "approved", "result.name", "a.txt").Get("result.id")
	stream := clerk.Do("files.download", byID, id).Stream.Content
	content, _ := io.ReadAll(stream)
	if stream.Close(); string(content) != "the bytes" {
		t.Errorf("the file holds %q", content)
	}
	ana.Do("workspace.get", `{}`).Want("storage_bytes", "9")

	run := clerk.Held("checksum.compute", `{"input":[%q]}`, id)
	ana.Do("jobs.list", `{}`).Want("", "[]")
	s.System().Approve(run).Want("status", "approved", "result.status", "succeeded")
}

func TestOnlyAPersonWhoCouldMakeTheCallDecides(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	ana := s.SetUp("ana")
	clerk, id := ana.Agent("clerk", noDeletes), contact(ana, "Bo")
	approval := clerk.Held("contacts.delete", byID, id)
	ofFile := clerk.Held("files.delete", byID, clerk.Upload("a.txt", strings.NewReader("a")))
	ben, onHost := ana.Person("ben", op.Member), s.System()
	onHost.Origin.Token = ana.WithScopes(op.Scopes()...).Origin.Token
	for _, verb := range []string{"approvals.approve", "approvals.reject"} {
		for _, refused := range []apptest.Client{clerk, ana.WithScopes(op.Scopes()...), onHost, ben.Denying("contacts.delete"), ben.Denying("contacts.get")} {
			refused.Fail(fault.Forbidden, verb, byID, approval)
		}
		for _, overMCP := range []apptest.Client{ana.Connect("crm:write", "settings:admin"), s.System().Over(op.MCP)} {
			if overMCP.Try(verb, byID, approval).Err == nil {
				t.Fatalf("%s worked over MCP", verb)
			}
		}
		ben.Fail(fault.ResourceNotFound, verb, byID, ofFile)
	}
	ana.Do("accounts.update", `{"id":"ben","approve":["contacts.*"]}`)
	ben.Fail(fault.Forbidden, "approvals.approve", byID, approval)
	ana.Do("accounts.update", `{"id":"ben","clear":["approve"]}`)

	ana.Agent("other", "").Fail(fault.ResourceNotFound, "approvals.get", byID, approval)
	ana.Elsewhere().Fail(fault.ResourceNotFound, "approvals.get", byID, approval)
	for _, blind := range []apptest.Client{clerk.Denying("contacts.get"), clerk.WithScopes("tasks:read")} {
		if shown := blind.Do("approvals.list", `{}`).Want("*.id", ofFile+"|"+approval); strings.Contains(string(shown.Data), `"Bo"`) {
			t.Errorf("one who may not read the contact sees %s", shown.Data)
		}
	}
	ben.Do("approvals.list", `{}`).Want("*.id", approval)
	ben.Approve(approval).Want("status", "approved")
}

func TestNobodyGetsOutFromUnderSupervision(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	ana := s.SetUp("ana")
	ana.Do("accounts.create", `{"username":"deputy","role":"admin","approve":["*.delete"],"daily_changes":2}`)
	as := func(token apptest.Reply) apptest.Client {
		return apptest.Client{Server: s, Origin: op.Origin{Interface: op.REST, Token: token.Get("token")}}
	}
	deputy := as(ana.Do("tokens.create", `{"name":"deputy","scopes":["all","settings:admin"]}`))
	deputy.Fail(fault.Forbidden, "accounts.update", `{"id":"deputy","clear":["approve"]}`)
	deputy.Fail(fault.Forbidden, "accounts.create", `{"username":"puppet","password":%q,"role":"admin"}`, apptest.Password)
	child := as(deputy.Do("tokens.create", `{"name":"child","scopes":["all"]}`))
	child.Held("contacts.delete", byID, contact(child, "A"))
	contact(deputy, "B")
	child.Fail(fault.BudgetExceeded, "contacts.create", `{"name":"C"}`)
}

func TestASecretIsSealedWhileItWaits(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	ana := s.SetUp("ana")
	clerk := ana.Agent("clerk", `"approve":["pdf.*"]`)
	approval := clerk.Held("pdf.encrypt", `{"input":[%q],"password":"swordfish"}`, clerk.Upload("a.pdf", strings.NewReader("%PDF")))
	var stored string
	if err := s.DB.Global().Row(t.Context(), `SELECT arguments || payload || preview FROM approvals`).Scan(&stored); err != nil {
		t.Fatal(err)
	}
	if all := stored + string(ana.Do("approvals.get", byID, approval).Data); strings.Contains(all, "swordfish") {
		t.Errorf("the password is in %s", all)
	}
}

func TestRulesAreCheckedWhenTheyAreSet(t *testing.T) {
	t.Parallel()
	owner := apptest.Start(t).Owner()
	for rule, suggestion := range map[string]string{
		"contacts.delte": "contacts.delete", "contacts.get": "", "deals.update if": "", "if x": "",
		"deals.update if before.stge == 'won'": "deals.update if before.stage == 'won'",
	} {
		e := owner.Invalid("approve[0]", "tokens.create", `{"name":"clerk","scopes":["all"],"approve":[%q]}`, rule)
		if got := e.FieldErrors[0].Suggestion; suggestion != "" && got != suggestion {
			t.Errorf("%s: the suggestion is %q", rule, got)
		}
	}
}

func TestApprovingTwiceAtOnceRunsOnce(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ana := s.SetUp("ana")
		clerk, elsewhere := ana.Agent("clerk", `"approve":["contacts.create"]`), ana
		elsewhere.Server = apptest.StartWith(t, s.Config)
		if codes := together(6, func(int) op.Result { return clerk.Try("contacts.create", `{"name":"Bo"}`) }); codes[0] != codes[5] {
			t.Errorf("asking at once gave %v", codes)
		}
		approval := ana.Do("approvals.list", `{}`).Get("*.id")
		codes := together(6, func(i int) op.Result {
			return []apptest.Client{ana, elsewhere}[i%2].Try("approvals.approve", byID, approval)
		})
		if got := strings.Join(codes, " "); got != strings.Repeat("conflict ", 5)+"ok" {
			t.Errorf("approving at once gave %s", got)
		}
		wantContacts(t, ana, 1)
	})
}
