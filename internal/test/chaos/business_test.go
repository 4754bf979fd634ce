//go:build linux

package chaos

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/client"
	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/store/blob/blobtest"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
)

// onOneNodeAndThree runs a test on SQLite, and on three nodes that share PostgreSQL and a bucket.
func onOneNodeAndThree(t *testing.T, test func(*testing.T, *fleet)) {
	t.Parallel()
	const lease = "BUREAU_JOB_LEASE=2s"
	t.Run("one node", func(t *testing.T) { test(t, newFleet(t, 1, dbtest.New(t, db.SQLite), "", lease).start()) })
	t.Run("three nodes", func(t *testing.T) {
		test(t, newFleet(t, 3, dbtest.New(t, db.PostgreSQL), blobtest.StartS3(t).Location, lease).start())
	})
}

// A business does each kind of work in a loop of its own, and counts what was acknowledged.
type business struct {
	*fleet
	owner, agent, person        *client.Client
	customer, field, automation string
	stopping                    atomic.Bool
	steps                       atomic.Int64

	invoices, approvals, leads, imported, sites atomic.Int64
}

// ask makes a call until it is answered, and returns its data.
func ask(ctx context.Context, c *client.Client, operation, format string, args ...any) (gjson.Result, error) {
	var data json.RawMessage
	err := c.Call(ctx, operation, request("", format, args...).Args, &data)
	if err != nil {
		err = fmt.Errorf("%s: %w", operation, err)
	}
	return gjson.ParseBytes(data), err
}

func (b *business) must(operation, format string, args ...any) gjson.Result {
	b.t.Helper()
	data, err := ask(b.t.Context(), b.owner, operation, format, args...)
	if err != nil {
		b.t.Fatal(err)
	}
	return data
}

func (f *fleet) clientWith(flags ...string) *client.Client {
	c := f.client()
	c.Token = f.hosts[0].Run(append([]string{"tokens", "create"}, flags...)...).Get("token")
	return c
}

// A session sends requests as a person who has signed in.
type session struct {
	next   http.RoundTripper
	cookie *http.Cookie
	csrf   string
}

func (s *session) RoundTrip(r *http.Request) (*http.Response, error) {
	if r = r.Clone(r.Context()); s.cookie != nil {
		r.AddCookie(s.cookie)
		r.Header.Set("X-CSRF-Token", s.csrf)
	}
	response, err := s.next.RoundTrip(r)
	if err == nil && s.cookie == nil {
		s.cookie = response.Cookies()[0]
	}
	return response, err
}

func newBusiness(f *fleet) *business {
	b := &business{fleet: f, person: f.client()}
	b.owner = f.clientWith("--name", "owner", "--account", f.hosts[0].Run("accounts", "create", "ana", "--role", "owner", "--password", apptest.Password).ID(), "--scopes", "all,settings:admin")
	b.agent = f.clientWith("--name", "clerk", "--scopes", "all", "--approve", "tickets.create")
	s := &session{next: b.person.HTTP.Transport}
	b.person.Token, b.person.HTTP = "", &http.Client{Transport: s}
	signedIn, err := ask(f.t.Context(), b.person, "auth.login", `{"username":"ana","password":%q}`, apptest.Password)
	if s.csrf = signedIn.Get("csrf_token").Str; err != nil {
		f.t.Fatal(err)
	}
	b.must("billing.set_profile", `{"name":"Example","address":"1 Rue X","city":"Paris","country":"FR","number_format":"{n}"}`)
	b.customer = b.must("companies.create", `{"name":"Customer"}`).Get("id").Str
	b.field = b.must("kinds.create", `{"name":"sites","fields":[{"name":"name","type":"text"},{"name":"size","type":"number"}]}`).Get(`fields.#(name=="size").id`).Str
	b.automation = b.must("automations.create", `{"name":"Greet","on":"lead.created","steps":[{"operation":"tasks.create","each":["a","b"],"arguments":{"title":"{{ item }} {{ after.id }}"}},
		{"operation":"activity.create","arguments":{"subject":"{{ steps[0][1].title }}","record_id":"{{ after.id }}"}}]}`).Get("id").Str
	return b
}

func (b *business) issue(ctx context.Context, _ int) error {
	draft, err := ask(ctx, b.owner, "invoices.create", `{"company_id":%q,"lines":[{"description":"Work","unit_price":"1"}]}`, b.customer)
	if err == nil {
		_, err = ask(ctx, b.owner, "invoices.issue", `{"id":%s,"dry_run":true}`, draft.Get("id").Raw)
	}
	if err == nil {
		_, err = ask(ctx, b.owner, "invoices.issue", `{"id":%s}`, draft.Get("id").Raw)
	}
	b.invoices.Add(1)
	return err
}

// approve has a call held back, and then approved twice at once.
func (b *business) approve(ctx context.Context, n int) error {
	_, err := ask(ctx, b.agent, "tickets.create", `{"subject":"%d"}`, n)
	held, _ := errors.AsType[*fault.Error](err)
	if held == nil || held.Code != fault.ApprovalRequired {
		return fmt.Errorf("it was not held back: %w", err)
	}
	var twice sync.WaitGroup
	for range 2 {
		twice.Go(func() {
			if _, err := ask(ctx, b.person, "approvals.approve", `{"id":%q}`, held.ApprovalID); err != nil && !errors.Is(err, fault.Conflict) {
				b.t.Error(err)
			}
		})
	}
	twice.Wait()
	b.approvals.Add(1)
	return b.agent.WaitForApproval(ctx, held.ApprovalID, nil)
}

func (b *business) trigger(ctx context.Context, n int) error {
	_, err := ask(ctx, b.owner, "leads.create", `{"name":"%d"}`, n)
	b.leads.Add(1)
	return err
}

// load imports more rows than one transaction takes.
func (b *business) load(ctx context.Context, n int) error {
	const rows = 300
	var table strings.Builder
	table.WriteString("name,unit_price\n")
	for row := range rows {
		fmt.Fprintf(&table, "%d-%d,1\n", n, row)
	}
	file, err := b.owner.Upload(ctx, "products.csv", strings.NewReader(table.String()))
	if err == nil {
		_, err = b.owner.Run(ctx, "products.import", request("", `{"input":%q}`, file.ID).Args, nil)
	}
	b.imported.Add(rows)
	return err
}

// rework merges two contacts, undoes that, and purges one of them.
func (b *business) rework(ctx context.Context, n int) error {
	pair, err := ask(ctx, b.owner, "batch.run", `{"steps":[{"operation":"contacts.create","arguments":{"name":"Twin%d"}},
		{"operation":"contacts.create","arguments":{"name":"Twin%[1]d","city":"Oslo"}}]}`, n)
	if err != nil {
		return err
	}
	merged, err := b.owner.Do(ctx, request("contacts.merge", `{"id":%s,"duplicate_id":%s}`, pair.Get("results.0.id").Raw, pair.Get("results.1.id").Raw))
	// A merge that came behind an index being built finishes in the background, and its undo must wait.
	for waiting := err == nil; waiting; time.Sleep(50 * time.Millisecond) {
		_, err = b.owner.Run(ctx, "requests.undo", request("", `{"id":%q}`, merged.RequestID).Args, nil)
		waiting = errors.Is(err, fault.Conflict) && strings.Contains(err.Error(), "has not ended")
	}
	if err == nil {
		_, err = ask(ctx, b.owner, "contacts.purge", `{"id":%s}`, pair.Get("results.1.id").Raw)
	}
	return err
}

func (b *business) addSite(ctx context.Context, n int) error {
	_, err := ask(ctx, b.owner, "sites.create", `{"name":"site","size":%d}`, n%7)
	b.sites.Add(1)
	return err
}

// redefine drops the index of a field, or builds it afresh, while sites are being added.
func (b *business) redefine(ctx context.Context, n int) error {
	_, err := ask(ctx, b.owner, "custom_fields.update", `{"id":%q,"indexed":%t}`, b.field, n%2 == 0)
	time.Sleep(500 * time.Millisecond) // each change makes an import plan again, so without a pause none would get on
	return err
}

// follow keeps each record's version from the feed alone, until it has caught up after done.
func (b *business) follow(done *atomic.Bool) map[string]int64 {
	mirror, cursor := map[string]int64{}, ""
	for {
		last := done.Load()
		page, err := b.owner.Do(b.t.Context(), request("changes.list", `{"cursor":%q,"limit":1000,"wait_seconds":1}`, cursor))
		if err != nil {
			b.t.Error(err)
			return nil
		}
		entries := gjson.ParseBytes(page.Data).Array()
		for _, entry := range entries {
			switch id := entry.Get("id").Str; {
			case entry.Get("action").Str == "purged":
				delete(mirror, id)
			case entry.Get("version").Int() != mirror[id]+1:
				b.t.Errorf("after version %d the feed has %s", mirror[id], entry.Raw)
			default:
				mirror[id]++
			}
		}
		if cursor = page.NextCursor; last && len(entries) == 0 {
			return mirror
		}
	}
}

// TestABusinessIsKilled kills nodes amid invoices, approvals, automations, imports, merges,
// undos, purges and changes of a definition.
func TestABusinessIsKilled(t *testing.T) {
	onOneNodeAndThree(t, func(t *testing.T, f *fleet) {
		b := newBusiness(f)
		var working, following sync.WaitGroup
		var done atomic.Bool
		var mirror map[string]int64
		following.Go(func() { mirror = b.follow(&done) })
		for _, work := range []func(context.Context, int) error{b.issue, b.issue, b.issue, b.approve, b.trigger, b.load, b.rework, b.addSite, b.redefine} {
			working.Go(func() {
				for n := 0; !b.stopping.Load(); n++ {
					if err := work(t.Context(), n); err != nil {
						t.Error(err)
						b.stopping.Store(true)
					}
					b.steps.Add(1)
				}
			})
		}
		kills := 0
		for wanted := setting(t, "BUREAU_TEST_KILLS", shortRun); kills < wanted && !t.Failed(); kills++ {
			until := b.steps.Load() + int64(5+kills*7%23)
			eventually(t, "work was done", func() bool { return b.steps.Load() >= until || t.Failed() })
			if f.crash(kills % len(f.nodes)); kills%100 == 99 {
				t.Logf("%s: %d kills", time.Now().Format(time.TimeOnly), kills+1)
			}
		}
		b.stopping.Store(true)
		working.Wait()
		h := f.open()
		eventually(t, "the automation caught up", func() bool {
			time.Sleep(100 * time.Millisecond)
			if failed := b.must("automations.runs", `{"id":%q,"status":"failed"}`, b.automation).Get("0.error"); failed.Exists() {
				t.Errorf("a run has failed: %s", failed.Raw)
			}
			return count(t, h, `SELECT COUNT(*) FROM activity`) >= int(b.leads.Load()) || t.Failed()
		})
		done.Store(true)
		following.Wait()
		t.Logf("%d kills: %d invoices, %d approvals, %d runs, %d imported rows, %d sites", kills, b.invoices.Load(), b.approvals.Load(), b.leads.Load(), b.imported.Load(), b.sites.Load())
		b.checkBooks(h)
		b.checkMirror(mirror)
	})
}

func (b *business) checkBooks(h db.Handle) {
	for query, want := range map[string]int64{
		`SELECT COUNT(*) FROM invoices`:                        b.invoices.Load(),
		`SELECT COUNT(DISTINCT number) FROM invoices`:          b.invoices.Load(),
		`SELECT MAX(CAST(number AS INTEGER)) FROM invoices`:    b.invoices.Load(),
		`SELECT COUNT(*) FROM tickets`:                         b.approvals.Load(),
		`SELECT COUNT(*) FROM approvals`:                       b.approvals.Load(),
		`SELECT COUNT(*) FROM tasks`:                           2 * b.leads.Load(),
		`SELECT COUNT(DISTINCT title) FROM tasks`:              2 * b.leads.Load(),
		`SELECT COUNT(*) FROM activity`:                        b.leads.Load(),
		`SELECT COUNT(*) FROM products`:                        b.imported.Load(),
		`SELECT COUNT(DISTINCT name) FROM products`:            b.imported.Load(),
		`SELECT COUNT(*) FROM contacts WHERE city IS NOT NULL`: 0,
	} {
		if got := count(b.t, h, query); int64(got) != want {
			b.t.Errorf("%s gives %d, want %d", query, got, want)
		}
	}
	b.must("custom_fields.update", `{"id":%q,"indexed":true}`, b.field)
	eventually(b.t, "the index was built", func() bool { return count(b.t, h, `SELECT COUNT(*) FROM rewrites`) == 0 })
	for size := range int64(7) {
		page, err := b.owner.Do(b.t.Context(), request("sites.list", `{"where":"size == %d","sort":"size","count":true}`, size))
		if want := (b.sites.Load() + 6 - size) / 7; err != nil || *page.Total != want {
			b.t.Errorf("the index does not have %d sites of size %d: %+v, %v", want, size, page, err)
		}
	}
}

func (b *business) checkMirror(mirror map[string]int64) {
	type versioned struct {
		ID      string
		Version int64
	}
	for kind := range strings.FieldsSeq("companies contacts invoices tickets leads tasks activity products sites") {
		for record, err := range client.Items[versioned](b.t.Context(), b.owner, kind+".list", request("", `{"limit":100}`).Args) {
			if err != nil || mirror[record.ID] != record.Version {
				b.t.Fatalf("the mirror has version %d of %+v (%v)", mirror[record.ID], record, err)
			}
			delete(mirror, record.ID)
		}
	}
	if len(mirror) > 0 {
		b.t.Errorf("the mirror has %d records too many", len(mirror))
	}
}
