package contract

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
	"github.com/bureauhq/bureau/internal/test/testenv"
)

func documents(o *op.Operation, code fault.Code) bool { return slices.Contains(o.Codes(), code) }

// needsSession reports whether an operation begins a session or is made within one.
func needsSession(o *op.Operation) bool {
	return o.Access == op.Personal || o.Access == op.Public && o.Kind != op.KindQuery || !o.Offered(op.REST)
}

// TestEveryOperation tries each operation's example as those who must be refused,
// and then as the workspace's owner.
func TestEveryOperation(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		w := newTown(t, location)
		for _, o := range w.office(t).Catalog.All() {
			// All tools reach the database by the same code, so one stands for them there.
			if needsSession(o) || o.Kind == op.KindTool && w.DB.Dialect() == db.PostgreSQL && o.ID != "table.convert" {
				continue
			}
			t.Run(o.ID, func(t *testing.T) {
				f := w.office(t)
				o := f.Catalog.ByID(o.ID)
				args := f.prepare(o)
				before := f.contents()
				f.tryFromElsewhere(o, args)
				if after := f.contents(); after != before {
					t.Errorf("another workspace changed\n%s\ninto\n%s", before, after)
				}
				f.tryWithoutScope(o, args)
				f.tryWithoutModule(o, args)
				f.trySupervised(o, args)
				f.runExample(o, args)
			})
		}
	})
}

// contents returns the office's changes so far, and each thing in it as it stands.
func (f *office) contents() string {
	all := []byte(gjson.GetBytes(f.owner.Do("audit.list", `{"limit":100}`).Data, `#(type!="request.refused")#.id`).Raw)
	return string(all) + f.listed("files.list", "jobs.list", "webhooks.list", "custom_fields.list", "deals.stages", "accounts.list", "workspaces.list")
}

// listed returns every record, and the answers of some more operations.
func (f *office) listed(more ...string) string {
	var all []byte
	for _, o := range f.Catalog.All() {
		if isKind(f.Catalog, o.Group()) && strings.HasSuffix(o.ID, ".list") || slices.Contains(more, o.ID) {
			all = append(all, f.owner.Do(o.ID, `{}`).Data...)
		}
	}
	return string(all)
}

// trySupervised has a write sent by a token that must always ask, and by one whose budget is spent.
func (f *office) trySupervised(o *op.Operation, args schema.Args) {
	if o.Kind == op.KindQuery || o.Access == op.Operators || o.Kind == op.KindTool && o.ID != "table.convert" {
		return
	}
	limited := func(settings string) apptest.Client {
		c := f.owner
		c.Origin.Token = f.owner.Do("tokens.create", `{"name":"limited","account":%q,"scopes":["all","settings:admin"],%s}`, c.Account, settings).Get("token")
		return c
	}
	asking, spent := limited(`"approve":["*"]`), limited(`"daily_changes":1`)
	spent.Do("leads.create", `{"name":"The one"}`)
	others := []string{"files.list", "webhooks.list", "kinds.list", "deals.stages", "accounts.list", "mail.list", "automations.list", "forms.list", "billing.profile"}
	before := f.listed(others...)
	result := invoke(f.T, asking, o, args)
	if after := f.listed(others...); after != before {
		f.Errorf("without approval it gives %s, and changes\n%s\ninto\n%s", told(result), before, after)
	}
	if o.Group() == "approvals" && result.Err == nil {
		f.Error("a token has decided")
	}
	if isKind(f.Catalog, o.Group()) && o.ID != "deals.set_stages" && o.ID != "invoices.send" || o.ID == "batch.run" || strings.HasSuffix(o.ID, ".undo") {
		before := f.listed()
		if result := invoke(f.T, spent, o, args); f.listed() != before {
			f.Errorf("with a spent budget it gives %s, and changes records", told(result))
		}
	}
}

func withDryRun(o *op.Operation, args schema.Args) schema.Args {
	if args = maps.Clone(args); o.Args.Lookup("dry_run") != nil {
		args["dry_run"] = schema.Marshal(true)
	}
	return args
}

// tryFromElsewhere has another workspace's owner send the call. They must learn
// nothing, not even that what it names exists.
func (f *office) tryFromElsewhere(o *op.Operation, args schema.Args) {
	if o.ID == "accounts.create" || o.ID == "accounts.add" || o.ID == "tokens.create" && args["account"] == nil {
		return // it names nothing of this workspace's, and would take the name
	}
	stranger := f.newOwner(f.T)
	result := invoke(f.T, stranger, o, args)
	said := string(args.JSON())
	for _, id := range f.real {
		if anyMarker.MatchString(told(result)) || strings.Contains(told(result), id) && !strings.Contains(said, id) {
			f.Fatalf("another workspace is told %s", told(result))
		}
	}
	// The same call again, with a twist in each id that makes it name nothing.
	twist := func(text string) string {
		for _, id := range append(realID.FindAllString(said, -1), f.owner.Workspace()) {
			text = strings.ReplaceAll(text, id, id[:len(id)-6]+"000000")
		}
		return text
	}
	if twist(said) == said {
		return
	}
	unknown := stranger.Try(o.ID, twist(said))
	if result.Err == nil || unknown.Err == nil || twist(result.Err.Error()) != unknown.Err.Error() {
		f.Errorf("another workspace is told %s\nbut of what does not exist %s", told(result), told(unknown))
	}
}

func (f *office) tryWithoutScope(o *op.Operation, args schema.Args) {
	if o.Scope == "" || o.Access == op.Operators {
		return
	}
	others := slices.DeleteFunc(op.Scopes(), func(s op.Scope) bool { return s.Covers(o.Scope) || o.OrScope != "" && s.Covers(o.OrScope) })
	if e := invoke(f.T, f.owner.WithScopes(others...), o, args).Err; e == nil || e.Code != "missing_required_scope" || e.RequiredScope != string(o.Scope) {
		f.Errorf("without %s: got %v", o.Scope, e)
	}
}

func (f *office) tryWithoutModule(o *op.Operation, args schema.Args) {
	if o.Module == op.Core {
		return
	}
	enable := func(modules []op.Module) {
		f.owner.Do("workspaces.update", `{"slug":%q,"modules":%s}`, f.owner.Workspace(), schema.Marshal(modules))
	}
	enable(slices.DeleteFunc(op.Modules(), func(m op.Module) bool { return m == o.Module || m == o.OrScope.Module() }))
	if e := invoke(f.T, f.caller(o), o, args).Err; e == nil || e.Code != "module_not_enabled" || e.Module != string(o.Module) {
		f.Errorf("without the module %s: got %v", o.Module, e)
	}
	enable(op.Modules())
}

func (f *office) caller(o *op.Operation) apptest.Client {
	if o.Access == op.Operators || o.ID == "accounts.add" || o.Group() == "approvals" && o.Kind != op.KindQuery {
		return f.owner.System()
	}
	return f.owner
}

// unchanging lists the writes whose examples find nothing to change.
var unchanging = []string{"jobs.cancel", "workspaces.update", "workspaces.restore", "chain.run"}

// runExample runs the example, and for a write checks its audit events and its replay.
func (f *office) runExample(o *op.Operation, args schema.Args) {
	if args = maps.Clone(args); o.Kind != op.KindQuery {
		args["idempotency_key"] = schema.Marshal("the key")
	}
	if o.Runs() {
		args["wait_seconds"] = schema.Marshal(300)
	}
	caller := f.caller(o)
	first := invoke(f.T, caller, o, args)
	if first.Err != nil {
		if errors.Is(first.Err, fault.MissingModel) && o.Group() == "speech" {
			return // its own tests run it with a model
		} else if errors.Is(first.Err, fault.MissingDependency) || errors.Is(first.Err, fault.MissingModel) {
			testenv.Missing(f, "%v", first.Err)
		}
		f.Fatalf("the example fails: %v (cause: %v)", first.Err, first.Err.Unwrap())
	}
	if o.Kind == op.KindQuery {
		return
	}
	if o.Offered(op.MCP) {
		caller = caller.Over(op.MCP)
	}
	again := invoke(f.T, caller, o, args)
	want, err := o.Output.Redact(first.Data)
	must(f.T, err)
	if !again.Replayed || again.Status != first.Status || !sameJSON(again.Data, want) {
		f.Errorf("the answer was %d %s\nand its replay %d %s", first.Status, want, again.Status, told(again))
	}

	if o.ID == "workspaces.archive" {
		f.owner.System().Do("workspaces.restore", `{"slug":%q}`, f.owner.Workspace())
	}
	trace := f.owner.Do("requests.get", `{"id":%q}`, first.RequestID).Want("operation", o.ID)
	if trace.Get("audit_events") == "[]" && !slices.Contains(unchanging, o.ID) {
		f.Error("it left no audit event")
	}
	f.owner.Do("requests.get", `{"id":%q}`, again.RequestID).Want("replay_of", first.RequestID, "audit_events", "[]")
}

func sameJSON(a, b []byte) bool {
	const sorted = `@pretty:{"sortKeys":true}`
	return gjson.GetBytes(a, sorted).Raw == gjson.GetBytes(b, sorted).Raw
}

// TestEverySessionOperation runs the examples that a token cannot.
func TestEverySessionOperation(t *testing.T) {
	s := apptest.Start(t)
	setup := s.Catalog.ByID("auth.setup").Example
	s.Stranger().Do("auth.setup", strings.Replace(setup, gjson.Get(setup, "setup_token").Str, s.SetupToken(), 1))
	login := s.Catalog.ByID("auth.login").Example
	for _, o := range s.Catalog.All() {
		if !needsSession(o) || o.ID == "auth.setup" {
			continue
		}
		if !o.Offered(op.REST) { // the console's own, or a step of OAuth, whose example names no real client
			if _, _, err := o.Bind([]byte(o.Example), nil, schema.Strict); err != nil {
				t.Errorf("the example of %s: %v", o.ID, err)
			}
			continue
		}
		if o.Access == op.Personal {
			s.Owner().Fail(fault.Forbidden, o.ID, o.Example)
		}
		if strings.Contains(o.ID, "second_factor") || strings.Contains(o.ID, "_login") || o.ID == "auth.renew_recovery_codes" {
			continue // no example can hold the code of the moment
		}
		// The request of an OAuth example is one that no client has made.
		result := s.Session(s.Stranger().Do("auth.login", login)).Try(o.ID, o.Example)
		if e := result.Err; e != nil && (o.Group() != "oauth" || e.Code != fault.BadRequest) {
			t.Errorf("the example of %s fails: %v", o.ID, e)
		}
		if changed := gjson.Get(o.Example, "new_password"); changed.Exists() {
			login = strings.Replace(login, gjson.Get(login, "password").Str, changed.Str, 1)
		}
	}
}
