package contract

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/module/mail/mailtest"
	"github.com/bureauhq/bureau/internal/op"
	engine "github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/test/testenv"
)

// A town is a server for offices. Whatever it would send to the internet goes to
// a listener of the test's own.
type town struct {
	*apptest.Server
	outside string
}

func newTown(t *testing.T, database string) town {
	outside := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(outside.Close)
	config := apptest.Config(t, database)
	config.WebhookAllow, config.ModelMirror, config.SMTP = "127.0.0.1/32", outside.URL, mailtest.Start(t).URL
	return town{apptest.StartWith(t, config), outside.URL}
}

// An office is a workspace in which the things that examples name are made when
// they are first needed. Each record and file holds its group's [marker].
type office struct {
	*testing.T
	town
	owner apptest.Client
	// Catalog is the workspace's, with a kind of its own.
	Catalog *op.Catalog
	// real maps what an example says to what stands for it here.
	real map[string]string
}

func (w town) office(t *testing.T) *office {
	owner := w.newOwner(t)
	catalog, failure := w.CatalogOf(t.Context(), owner.Origin)
	if failure != nil {
		t.Fatal(failure)
	}
	return &office{T: t, town: w, owner: owner, Catalog: catalog, real: map[string]string{}}
}

// newOwner returns that of a new workspace, which has defined one kind.
func (w town) newOwner(t *testing.T) apptest.Client {
	owner := w.For(t).System().Elsewhere()
	owner.Do("kinds.create", `{"name":"sites","fields":[{"name":"name","type":"text","indexed":true},{"name":"tags","type":"text","many":true},
		{"name":"company_id","type":"reference","refers_to":"companies"}]}`)
	return owner
}

// planted is a word that stands beside every marker, for searches to find.
const planted = "planted"

var anyMarker = regexp.MustCompile(`marker[a-z]+zq`)

func marker(group string) string { return "marker" + strings.ReplaceAll(group, "_", "") + "zq" }

var (
	exampleID  = regexp.MustCompile(`\b([a-z]+)_01j[0-9a-z]+`)
	realID     = regexp.MustCompile(`[a-z]+_[0-9a-z]{26}`)
	exampleURL = regexp.MustCompile(`https://example\.com`)
)

// example returns an operation's example, naming things that exist in the office.
func (f *office) example(o *op.Operation) schema.Args {
	f.Helper()
	var args schema.Args
	must(f.T, json.Unmarshal([]byte(exampleURL.ReplaceAllString(o.Example, f.outside)), &args))
	if o.Runs() {
		files, err := op.MapFiles(o, args, func(_, name string) (string, error) { return f.input(o, name), nil })
		must(f.T, err)
		args = files
	}
	for name, value := range args {
		args[name] = exampleID.ReplaceAllFunc(value, func(id []byte) []byte { return []byte(f.thing(string(id))) })
	}
	// Accounts and workspaces go by names, which the whole instance shares.
	switch name := ids.New("n"); {
	case o.Group() == "payments" && args["invoice_id"] != nil:
		args["invoice_id"], args["amount_cents"] = schema.Marshal(f.issued()), schema.Marshal(1)
	case o.Group() == "invoices" && slices.Contains([]string{"invoices.void", "invoices.credit", "invoices.send"}, o.ID):
		args["id"] = schema.Marshal(f.issued())
	case o.ID == "invoices.issue":
		args["id"] = schema.Marshal(f.draft())
	case o.ID == "workspaces.create":
		args["slug"] = schema.Marshal(strings.ReplaceAll(name, "_", "-"))
	case o.Group() == "workspaces" && args["slug"] != nil:
		args["slug"] = schema.Marshal(f.owner.Workspace())
	case o.ID == "accounts.create":
		args["username"] = schema.Marshal(name)
	case o.ID == "accounts.add":
		args["username"] = schema.Marshal(name)
		f.For(f.T).System().Do("accounts.create", `{"username":%q,"role":"member","password":%q}`, name, apptest.Password)
	case o.Group() == "accounts" && args["id"] != nil:
		args["id"] = schema.Marshal(f.thing("acc_01j0"))
	}
	return args
}

// thing returns the id of what stands for an example's id.
func (f *office) thing(example string) string {
	f.Helper()
	if f.real[example] == "" {
		prefix, _, _ := strings.Cut(example, "_")
		f.real[example] = f.make(prefix)
	}
	return f.real[example]
}

func (f *office) make(prefix string) string {
	f.Helper()
	switch prefix {
	case "file":
		return f.owner.Upload(marker("files")+".txt", strings.NewReader(planted+" "+marker("files")))
	case "job":
		return f.owner.Do("document.extract_text", `{"input":[%q]}`, f.thing("file_01j0")).ID()
	case "req":
		return f.create("contacts").RequestID
	case "acc":
		return f.owner.System().Do("accounts.create", `{"username":%q,"role":"member","password":%q}`, ids.New("n"), apptest.Password).ID()
	case "grt":
		person := f.owner.Person(ids.New("n"), op.Member)
		person.Connect("crm:read")
		return person.Do("grants.list", `{}`).Get("0.id")
	case "apr":
		return f.owner.Agent(ids.New("n"), `"approve":["*.delete"]`).Held("contacts.delete", `{"id":%q}`, f.create("contacts").ID())
	case "mail":
		return f.owner.Do("mail.send", f.Catalog.ByID("mail.send").Example).ID()
	case "run":
		automation := f.owner.Do("automations.create", `{"name":"Fail","steps":[{"operation":"contacts.get","arguments":{"id":"con_0"}}]}`).ID()
		return f.owner.Do("automations.get_run", `{"id":%q,"wait_seconds":60}`, f.owner.Do("automations.run", `{"id":%q}`, automation).ID()).ID()
	case "tok":
		return f.create("tokens").ID()
	}
	// Anything else is made by the create of the group that has such ids.
	for _, o := range f.Catalog.All() {
		if strings.HasPrefix(gjson.Get(o.Example, "id").Str, prefix+"_") && f.Catalog.ByID(o.Group()+".create") != nil {
			return f.create(o.Group()).ID()
		}
	}
	f.Fatalf("an example names a %s_…, and office.make cannot make one", prefix)
	return ""
}

// create runs the example of a group's create, with a marker in a record's title.
func (f *office) create(group string) apptest.Reply {
	f.Helper()
	o := f.Catalog.ByID(group + ".create")
	args := f.example(o)
	if isKind(f.Catalog, group) {
		args[engine.OfCatalog(f.Catalog).Kind(group).Title] = schema.Marshal(planted + " " + marker(group))
		if f.real[group] != "" { // only the first has the example's unique values
			delete(args, "email")
			delete(args, "domain")
			delete(args, "sku")
		}
	}
	if group == "tokens" {
		args["account"] = schema.Marshal(f.owner.Account)
	}
	made := f.owner.Do(o.ID, string(args.JSON()))
	f.real[group] = cmp.Or(f.real[group], made.ID())
	return made
}

func isKind(c *op.Catalog, group string) bool { return engine.OfCatalog(c).Kind(group) != nil }

// prepare puts the office in the state that an operation's example presumes, and
// returns the example.
func (f *office) prepare(o *op.Operation) schema.Args {
	f.Helper()
	args := f.example(o)
	switch _, verb := o.Command(); {
	case isKind(f.Catalog, o.Group()) && verb == "restore":
		f.owner.Do(o.Group()+".delete", `{"id":%s}`, args["id"])
	case isKind(f.Catalog, o.Group()) && verb != "create":
		f.create(o.Group()) // for a list to show, or an upsert to match
	case o.ID == "files.restore":
		f.owner.Do("files.delete", string(args.JSON()))
	case o.ID == "accounts.resume":
		f.owner.Do("accounts.pause", string(args.JSON()))
	case o.Group() == "kinds" && o.Kind != op.KindQuery && verb != "create":
		if f.create("kinds"); verb == "restore" {
			f.owner.Do("kinds.delete", string(args.JSON()))
		}
	case o.ID == "changes.undo":
		f.create("contacts")
	case o.ID == "files.detach":
		f.owner.Do("files.attach", string(args.JSON()))
	case o.ID == "files.keep":
		args["id"] = schema.Marshal(f.owner.Do("table.convert", `{"input":[%q],"format":"json"}`, f.input(o, "a.csv")).Get("result.files.0.id"))
	case o.ID == "tokens.create":
		args["account"] = schema.Marshal(f.owner.Account)
	case o.ID == "models.download":
		testenv.Program(f, "tesseract") // whose own language the example asks for
	case o.ID == "models.remove":
		folder := filepath.Join(f.Config.DataDir, "models")
		must(f.T, os.MkdirAll(folder, 0o700))
		must(f.T, os.WriteFile(filepath.Join(folder, "deu.traineddata"), []byte("a model"), 0o600))
	}
	return args
}

// invoke makes a call, with a body if the operation takes one, and reads any stream
// into the result's data.
func invoke(t *testing.T, c apptest.Client, o *op.Operation, args schema.Args) op.Result {
	t.Helper()
	call := op.Call{Operation: o.ID, Args: args.JSON()}
	if o.Body {
		call.Body = strings.NewReader("the content")
	}
	result := c.Invoke(call)
	if result.Stream != nil {
		defer result.Stream.Content.Close()
		result.Data = []byte(result.Stream.Name + " " + readAll(t, result.Stream.Content))
	}
	if e := result.Err; e != nil && !documents(o, e.Code) {
		t.Errorf("%s gives %v and does not document it", o.ID, e)
	}
	return result
}

// told returns all that a result tells its caller.
func told(result op.Result) string { return string(result.Data) + string(schema.Marshal(result.Err)) }

// draft returns the id of an invoice that can be issued. Its customer has no marker,
// since an issued invoice shows its customer's name to whoever may read invoices.
func (f *office) draft() string {
	f.owner.Do("billing.set_profile", f.Catalog.ByID("billing.set_profile").Example)
	customer := f.owner.Do("companies.create", `{"name":"Buyer"}`).ID()
	return f.owner.Do("invoices.create", `{"company_id":%q,"lines":[{"description":"Work","unit_price":"100"}]}`, customer).ID()
}

func (f *office) issued() string { return f.owner.Do("invoices.issue", `{"id":%q}`, f.draft()).ID() }
