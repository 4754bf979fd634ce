package remote_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/remote"
)

func TestMain(m *testing.M) { apptest.Main(m) }

func TestARunOnLocalFilesReportsTheirWay(t *testing.T) {
	s := apptest.Start(t)
	owner, input := s.Owner(), filepath.Join(t.TempDir(), "towns.csv")
	if err := os.WriteFile(input, []byte("town\n"+strings.Repeat("Lyon\n", 20_000)), 0o600); err != nil {
		t.Fatal(err)
	}
	var mu sync.Mutex
	steps := map[string][]float64{}
	result := remote.New(s.URL, s.Catalog).Invoke(t.Context(), op.Call{
		Origin: owner.Over(op.CLI).Origin, Operation: "table.convert", Local: &op.Local{Outputs: t.TempDir()},
		Args: schema.Args{"input": schema.Marshal([]string{input}), "format": schema.Marshal("jsonl")}.JSON(),
		Transfer: func(doing string, fraction float64) {
			mu.Lock()
			defer mu.Unlock()
			steps[doing] = append(steps[doing], fraction)
		},
	})
	if result.Err != nil {
		t.Fatal(result.Err)
	}
	output, err := os.ReadFile(gjson.GetBytes(result.Data, "result.files.0.path").Str)
	if err != nil || string(output) != strings.Repeat(`{"town":"Lyon"}`+"\n", 20_000) {
		t.Errorf("the output has %d bytes (%v)", len(output), err)
	}
	for _, doing := range []string{"uploading", "downloading"} {
		if done := steps[doing]; len(done) < 2 || done[len(done)-1] != 1 {
			t.Errorf("%s went by %v", doing, done)
		}
	}
	owner.Do("files.list", `{}`).Want("*.name", "towns.jsonl")
}

// convert runs a tool on a local file, with a token that has the patterns given.
func convert(t *testing.T, owner apptest.Client, patterns string) op.Result {
	t.Helper()
	input := filepath.Join(t.TempDir(), "towns.csv")
	if err := os.WriteFile(input, []byte("town\nLyon\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	token := owner.Do("tokens.create", `{"name":"tools","scopes":["tools:run"],%s}`, patterns).Get("token")
	return remote.New(owner.Server.URL, owner.Server.Catalog).Invoke(t.Context(), op.Call{
		Origin: op.Origin{Interface: op.CLI, Token: token}, Operation: "table.convert", Local: &op.Local{Outputs: t.TempDir()},
		Args: schema.Args{"input": schema.Marshal([]string{input}), "format": schema.Marshal("jsonl")}.JSON(),
	})
}

func TestAnInputThatCannotBeDeletedExpires(t *testing.T) {
	s := apptest.Start(t)
	owner := s.Owner()
	if result := convert(t, owner, `"deny":["*.delete"]`); result.Err != nil {
		t.Fatal(result.Err)
	}
	owner.Do("files.list", `{}`).Want("*.name", "towns.jsonl|towns.csv")
	if err := s.Queue.Files.Expire(t.Context(), time.Now().Add(25*time.Hour)); err != nil {
		t.Fatal(err)
	}
	owner.Do("files.list", `{}`).Want("*.name", "towns.jsonl")
}

func TestARunThatCouldNotBeCollectedIsNotStarted(t *testing.T) {
	owner := apptest.Start(t).Owner()
	const needed = "table.convert,jobs.get,files.upload,files.download"
	for _, allow := range []string{`"table.*"`, `"table.*","files.*"`, `"table.*","jobs.*","files.upload"`} {
		e := convert(t, owner, `"allow":[`+allow+`]`).Err
		if e == nil || e.Code != fault.PermissionDenied || !strings.Contains(e.Remediation, needed) {
			t.Errorf("with %s: got %v", allow, e)
		}
	}
	owner.Do("files.list", `{}`).Want("", "[]")
	owner.Do("jobs.list", `{}`).Want("", "[]")
	if e := convert(t, owner, `"allow":`+string(schema.Marshal(strings.Split(needed, ",")))).Err; e != nil {
		t.Error(e)
	}
}
