package contract

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
	"github.com/bureauhq/bureau/internal/test/testenv"
)

// A scenario is one real cause of an error.
type scenario struct {
	code, cause string
	// on is the ways on which the cause can arise.
	on way
	// arrange prepares the cause, and says what to call and what to expect.
	arrange func(x *trial)
}

// patterns holds regular expressions by the name or path of what they must match.
type patterns map[string]string

// A trial is one scenario on one way, in a workspace of its own.
type trial struct {
	*testing.T
	scenario
	way     way
	scripts map[way]*script
	server  *apptest.Server
	owner   apptest.Client
	// ana is the id of a contact, and folder is where the caller's own files are.
	ana, folder string

	// The call. Name is an MCP name, if that is not the operation's. Flags are
	// added to a command, and alter is the last to see an HTTP request.
	operation, name, args string
	token, url            string
	flags                 []string
	alter                 func(*http.Request)
	// workspace is the one that the console or a client names, if any.
	workspace string
	// person is the console's session, and page its path if that is not the operation's form.
	person op.Origin
	page   string
	// astray means that the error is not the operation's: the call never leads to it.
	astray bool
	// meanwhile runs beside the call. It is given the command's process, if any.
	meanwhile func(*os.Process)

	// What is expected besides the code's promise: values, headers, further
	// fields, that a job has failed, and that no server has heard of the request.
	want, headers patterns
	also          string
	job, unheard  bool

	// request is the id that the error gave, and sleep what a hanging engine runs.
	request, sleep string
	// followed means that the caller has learnt of its job's end by further requests.
	followed bool
}

func TestScenarios(t *testing.T) {
	breakEngines(t)
	dbtest.Each(t, func(t *testing.T, location string) {
		server := apptest.StartWith(t, apptest.Config(t, location), bug())
		scripts := newScripts(t)
		var trials errgroup.Group
		trials.SetLimit(8) // more than -parallel would allow, since many only wait
		for _, s := range slices.Concat(requestScenarios, toolScenarios) {
			if server.DB.Global().Dialect() == db.PostgreSQL {
				s.on &= viaREST | viaMCP | onStore // the others add nothing that knows the database
			}
			for w := range s.on.each {
				trials.Go(func() error {
					t.Run(s.code+"/"+s.cause+"/"+w.String(), func(t *testing.T) { (&trial{T: t, scenario: s, way: w, server: server, scripts: scripts}).run() })
					return nil
				})
			}
		}
		must(t, trials.Wait())
		server.Stop()
		if left, _ := filepath.Glob(filepath.Join(server.Config.DataDir, "scratch", "*")); left != nil {
			t.Errorf("failed jobs left %q", left)
		}
	})
}

// impossible lists the ways on which a code cannot arise, with the reason.
var impossible = map[string]way{
	// A session has every scope that its role allows, and the role is checked first.
	"missing_required_scope": inConsole,
	// The policy is MCP's own.
	"mcp_auth_method_not_allowed": everywhere &^ (viaMCP | viaStdio | viaBridge),
	// Only over plain HTTP does a caller choose the method. The console has no such page.
	"method_not_allowed": everywhere &^ (viaREST | viaMCP),
	// No server stands between them and the store.
	"unavailable": local,
}

func TestEveryCodeHasAScenarioWhereverItCanOccur(t *testing.T) {
	covered := map[string]way{}
	for _, s := range slices.Concat(requestScenarios, toolScenarios) {
		covered[s.code] |= s.on
	}
	for _, row := range fault.All() {
		code := string(row.Code)
		if _, promised := promises[code]; !promised {
			t.Errorf("%s is not in the contract", code)
		}
		if want := everywhere &^ impossible[code]; covered[code] != want {
			t.Errorf("%s has scenarios on %v, want %v", code, slices.Collect(covered[code].each), slices.Collect(want.each))
		}
	}
	if len(fault.All()) != len(promises) {
		t.Errorf("there are %d codes, and %d in the contract", len(fault.All()), len(promises))
	}
}

// moveTo gives the trial a new workspace on a server, and makes its owner the caller.
func (x *trial) moveTo(server *apptest.Server) {
	x.server, x.url, x.owner = server, server.URL, server.For(x.T).System().Elsewhere()
	if x.way == inConsole {
		x.owner = x.member(op.Owner)
	}
	x.ana = x.owner.Do("contacts.create", `{"name":"Ana","email":"ana@example.com"}`).ID()
	x.as(x.owner)
}

// as makes an account the caller.
func (x *trial) as(caller apptest.Client) { x.token, x.person = caller.Origin.Token, caller.Origin }

// member returns a new account that has the way's kind of credential.
func (x *trial) member(role op.Role) apptest.Client {
	if x.way == inConsole {
		return x.owner.Person(ids.New("person"), role)
	}
	return x.owner.Member(role)
}

// narrowed returns a new caller that has some settings, such as "deny":["*.delete"].
func (x *trial) narrowed(settings string) apptest.Client {
	if x.way != inConsole {
		return x.owner.Agent(ids.New("clerk"), settings)
	}
	person := x.member(op.Member)
	x.owner.System().Do("accounts.update", `{"id":%q,%s}`, person.Account, settings)
	return person
}

func (x *trial) run() {
	x.moveTo(x.server)
	x.folder, x.followed = x.TempDir(), x.way&bridged != 0
	x.arrange(x)
	before := x.state()

	x.send()

	if o := x.server.Catalog.ByID(x.operation); o != nil && !x.astray && !documents(o, fault.Code(x.code)) {
		x.Errorf("%s gives %s and does not document it", o.ID, x.code)
	}
	if x.sleep != "" {
		x.eventually("the engine's processes end", func() bool { return x.sleepers() == 0 })
	}
	if x.code != "workspace_not_found" {
		x.equal("the state", x.state(), before)
	}
	// A tool that has run on the caller's own files has stored nothing.
	if !x.unheard && (x.way&local == 0 || !x.isTool() || x.promise().status == http.StatusForbidden) {
		x.checkTrace()
	}
}

func (x *trial) promise() promise {
	p := promises[x.code]
	if x.cause == "no server" {
		p.fields = "" // no server said how long to wait, so the client backs off
	}
	return p
}

func (x *trial) isTool() bool {
	o := x.server.Catalog.ByID(x.operation)
	return o != nil && o.Kind == op.KindTool
}

func (x *trial) jobField() string {
	if x.job {
		return "job_id"
	}
	return ""
}

// call says what to call, with the arguments as a format for JSON.
func (x *trial) call(operation, format string, args ...any) {
	x.operation, x.args = operation, fmt.Sprintf(format, args...)
}

// file returns what names a new file on the trial's way: its id or its path.
func (x *trial) file(name, content string) string {
	if x.way&direct != 0 {
		return x.owner.Upload(name, strings.NewReader(content))
	}
	must(x.T, os.WriteFile(filepath.Join(x.folder, name), []byte(content), 0o600))
	return name
}

// configure changes the workspace's policy.
func (x *trial) configure(setting string, value any) {
	x.owner.System().Do("workspaces.update", `{"slug":%q,%q:%s}`, x.owner.Workspace(), setting, schema.Marshal(value))
}

// state returns what no failure may change.
func (x *trial) state() string {
	var state strings.Builder
	for _, list := range []string{"contacts.list", "companies.list", "files.list"} {
		state.Write(x.owner.System().Try(list, `{}`).Data)
	}
	left, err := filepath.Glob(filepath.Join(x.folder, "*")) // hidden ones too
	must(x.T, err)
	return state.String() + fmt.Sprint(left)
}

func (x *trial) checkTrace() {
	operator := x.owner.System()
	if x.code == "workspace_not_found" {
		x.server.System().Do("workspaces.restore", `{"slug":%q}`, x.owner.Workspace())
	}
	trace := operator.Do("requests.get", `{"id":%q}`, x.request).Want("id", x.request, "interface", string(x.way.speaks()))
	if x.job && x.followed {
		trace.Want("job.error.code", x.code)
		return
	}
	trace.Want("error.code", x.code, "status", strconv.Itoa(x.promise().status))
	switch events := trace.Get("audit_events.*.type"); {
	case x.job:
		x.matches("the audit events", events, `^job\.queued(\|job\.failed)?$`) // a cancellation has its own request
		trace.Want("job.error.code", x.code)
	case x.code == "approval_required":
		x.equal("the audit events", events, "request.refused|approval.requested")
	case x.promise().status == http.StatusForbidden:
		x.equal("the audit events", events, "request.refused")
	default:
		x.equal("the audit events", events, "")
	}
	x.matches("the log entry", trace.Get("log"), x.request)
	if x.promise().status == http.StatusInternalServerError {
		x.matches("the cause that an operator sees", trace.Get("cause"), `\w`)
		x.owner.Do("requests.get", `{"id":%q}`, x.request).Want("cause", "", "log.cause", "")
	}
}

// standIn plays an engine that does as its input says. It first writes a part of
// an output, and it hangs in two processes.
const standIn = `#!/bin/sh
for input; do :; done
read -r act argument < "$input"
echo partial > tree.json
case $act in *hang) sleep "$argument" & sleep "$argument"; esac
echo "cannot go on with $input" >&2
exit "$argument"
`

// breakEngines makes LibreOffice missing, and Pandoc a [standIn].
func breakEngines(t *testing.T) {
	testenv.Program(t, "sh")
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "pandoc"), []byte(standIn), 0o700))
	t.Setenv("BUREAU_ENGINE_PANDOC", filepath.Join(dir, "pandoc"))
	t.Setenv("BUREAU_ENGINE_SOFFICE", filepath.Join(dir, "soffice"))
}

// endless returns a document whose conversion never ends.
func (x *trial) endless() string {
	if _, err := os.Stat("/proc/self/cmdline"); err != nil {
		testenv.Missing(x, "needs /proc, to see processes")
	}
	x.sleep = fmt.Sprint("600.", rand.Uint32())
	return x.file("a.md", "hang "+x.sleep+"\n")
}

// sleepers counts the processes of the trial's hanging engine.
func (x *trial) sleepers() (count int) {
	commands, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range commands {
		if line, _ := os.ReadFile(path); string(line) == "sleep\x00"+x.sleep+"\x00" {
			count++
		}
	}
	return count
}

// eventually waits for what gives no signal, such as the end of another's process.
func (x *trial) eventually(what string, done func() bool) {
	for limit := time.Now().Add(time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(limit) {
			x.Errorf("waited in vain until %s", what)
			return
		}
	}
}
