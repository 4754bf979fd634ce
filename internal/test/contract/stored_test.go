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
// must answer the same, so a zip is never written again. New releases are pinned
// in package release instead.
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
