package contract

import (
	"archive/zip"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/internal/app"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
	"github.com/bureauhq/bureau/internal/transport/cli"
)

// Each zip in testdata/stores is a data folder that a release wrote, with a
// backup of it and what that release answered to some calls. Every later version
// must answer the same, so a zip is never written again. For a new one, run
//
//	BUREAU_WRITE_STORE=v1.1 go test ./internal/test/contract -run TestWriteAStore
const stores, transcriptName, backupName = "testdata/stores", "transcript.json", "backup.zip"

// A transcript is calls and their answers. Its token is good for that store alone.
type transcript struct {
	Token string         `json:"token"`
	Calls []recordedCall `json:"calls"`
}

type recordedCall struct {
	Operation string          `json:"operation"`
	Args      json.RawMessage `json:"args"`
	// Data is the answer, or the bytes of a stream as text.
	Data     json.RawMessage `json:"data"`
	Replayed bool            `json:"replayed,omitempty"`
}

func record(t *testing.T, bureau op.Invoker, token, operation string, args json.RawMessage) recordedCall {
	t.Helper()
	result := bureau.Invoke(t.Context(), op.Call{Origin: op.Origin{Interface: op.REST, Token: token}, Operation: operation, Args: args})
	if result.Err != nil {
		t.Fatalf("%s %s: %v (cause: %v)", operation, args, result.Err, result.Err.Unwrap())
	}
	if result.Stream != nil {
		defer result.Stream.Content.Close()
		result.Data = schema.Marshal(readAll(t, result.Stream.Content))
	}
	return recordedCall{operation, args, result.Data, result.Replayed}
}

func TestStoresOfEarlierVersions(t *testing.T) {
	paths, _ := filepath.Glob(stores + "/*.zip")
	if len(paths) == 0 {
		t.Fatal("there is no stored data folder")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := zip.OpenReader(path)
			must(t, err)
			defer archive.Close()
			config := apptest.Config(t, "")
			must(t, os.CopyFS(config.DataDir, archive))
			data, err := os.ReadFile(filepath.Join(config.DataDir, transcriptName))
			must(t, err)
			var then transcript
			must(t, json.Unmarshal(data, &then))

			t.Run("in place", func(t *testing.T) { then.replay(t, config) })
			for _, dialect := range []db.Dialect{db.SQLite, db.PostgreSQL} {
				t.Run("restored on "+string(dialect), func(t *testing.T) {
					restored := apptest.Config(t, dbtest.New(t, dialect))
					command(t, restored, "restore", filepath.Join(config.DataDir, backupName))
					then.replay(t, restored)
				})
			}
		})
	}
}

// replay checks that a store answers as it did, and can still be written to. It
// is not served, since a server would prune what has grown old.
func (then transcript) replay(t *testing.T, config app.Config) {
	bureau, err := app.New(config)
	must(t, err)
	defer bureau.Close()
	for _, want := range then.Calls {
		got := record(t, bureau, then.Token, want.Operation, want.Args)
		if got.Replayed != want.Replayed || !includes(gjson.ParseBytes(got.Data), gjson.ParseBytes(want.Data)) {
			t.Errorf("%s %s: got %s, want %s", want.Operation, want.Args, got.Data, want.Data)
		}
	}
	record(t, bureau, then.Token, "contacts.create", []byte(`{"name":"New","custom_fields":{"tier":"gold"}}`))
	record(t, bureau, then.Token, "auth.login", []byte(`{"username":"ana","password":"`+storedPassword+`"}`))
}

// command runs the command line on a store.
func command(t *testing.T, c app.Config, args ...string) {
	t.Helper()
	var out strings.Builder
	args = append(args, "--data-dir", c.DataDir, "--database", c.Database)
	if app.Run(t.Context(), args, cli.System{Out: &out, Err: &out, Getenv: func(string) string { return "" }}) != 0 {
		t.Fatalf("bureau %s: %s", args[0], &out)
	}
}

// includes reports whether got has all that want has. Objects may have gained members.
func includes(got, want gjson.Result) bool {
	switch {
	case want.IsArray():
		return got.IsArray() && slices.EqualFunc(got.Array(), want.Array(), includes)
	case want.IsObject():
		members := got.Map()
		for name, value := range want.Map() {
			if !members[name].Exists() || !includes(members[name], value) {
				return false
			}
		}
		return got.IsObject()
	}
	return got.Value() == want.Value()
}

const storedPassword = "the password of the stored operator"

func TestWriteAStore(t *testing.T) {
	version := os.Getenv("BUREAU_WRITE_STORE")
	if version == "" {
		t.Skip("needs BUREAU_WRITE_STORE, the version to name a new stored data folder after")
	}
	w := newTown(t, "")
	w.Stranger().Do("auth.setup", `{"setup_token":%q,"username":"ana","password":%q}`, w.SetupToken(), storedPassword)
	f := &office{T: t, town: w, owner: w.Owner(), real: map[string]string{}}
	made := transcript{Token: f.owner.Origin.Token}
	for _, call := range f.furnish() {
		recorded := record(t, w, made.Token, call[0], []byte(call[1]))
		if string(recorded.Data) == "[]" {
			t.Fatalf("%s finds nothing", call)
		}
		made.Calls = append(made.Calls, recorded)
	}
	w.Stop()
	command(t, w.Config, "backup", filepath.Join(w.Config.DataDir, backupName), "--with-key")
	must(t, os.WriteFile(filepath.Join(w.Config.DataDir, transcriptName), schema.Marshal(made), 0o600))

	must(t, os.MkdirAll(stores, 0o777))
	out, err := os.OpenFile(filepath.Join(stores, version+".zip"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	must(t, err)
	archive := zip.NewWriter(out)
	must(t, archive.AddFS(os.DirFS(w.Config.DataDir)))
	must(t, archive.Close())
	must(t, out.Close())
}

// furnish stores one of everything, and returns the operations and arguments that find it.
func (f *office) furnish() (calls [][2]string) {
	find := func(operation, args string) { calls = append(calls, [2]string{operation, args}) }
	byID := func(id string) string { return `{"id":"` + id + `"}` }
	f.create("custom_fields")
	f.owner.Do("deals.set_stages", `{"stages":["met","won"]}`)
	for _, o := range f.Catalog.All() {
		if group := o.Group(); isKind(f.Catalog, group) && o.ID == group+".get" {
			find(o.ID, byID(f.create(group).ID()))
			find(group+".list", `{"query":"`+planted+`"}`)
		}
	}
	contact, file := f.real["contacts"], f.thing("file_01j0")
	keyed := `{"id":"` + contact + `","custom_fields":{"tier":"gold"},"idempotency_key":"a write"}`
	run := `{"input":["` + f.owner.Upload("towns.csv", strings.NewReader("town\nTromsø\n")) + `"],"format":"json","attach_to":"` + contact + `","idempotency_key":"a run"}`
	updated, job := f.owner.Do("contacts.update", keyed), f.owner.Do("table.convert", run)
	f.owner.Do("document.extract_text", `{"input":[%q]}`, file)
	f.owner.Do("tickets.note", `{"id":%q,"body":"A note."}`, f.real["tickets"])
	f.owner.Do("tasks.delete", byID(f.create("tasks").ID()))
	f.owner.Do("webhooks.update", `{"id":%q,"enabled":false}`, f.create("webhooks").ID())

	find("contacts.update", keyed)
	find("table.convert", run)
	find("contacts.list", `{"filter":["custom_fields.tier:eq:gold"]}`)
	find("tasks.list", `{"deleted":true}`)
	find("tickets.messages", byID(f.real["tickets"]))
	find("records.search", `{"query":"`+marker("files")+`"}`)
	find("files.list", `{"record_id":"`+contact+`"}`)
	find("files.download", byID(file))
	find("files.download", byID(job.Get("result.files.0.id")))
	find("jobs.get", byID(job.ID()))
	find("requests.get", byID(updated.RequestID))
	find("audit.list", `{"subject_id":"`+contact+`"}`)
	for _, operation := range []string{"custom_fields.list", "deals.stages", "webhooks.list", "accounts.list"} {
		find(operation, `{}`)
	}
	return calls
}
