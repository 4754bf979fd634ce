package jobapi_test

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"image"
	"image/png"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
)

func TestMain(m *testing.M) { apptest.Main(m) }

// held runs test on a server whose jobs stay queued until it calls work.
func held(t *testing.T, test func(t *testing.T, s *apptest.Server, work func())) {
	dbtest.Each(t, func(t *testing.T, location string) {
		config := apptest.Config(t, location)
		log, err := os.Create(filepath.Join(config.DataDir, "log"))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { log.Close() })
		config.Logger = slog.New(slog.NewJSONHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))
		idle := config
		idle.Workers = 0
		test(t, apptest.StartWith(t, idle), func() { apptest.StartWith(t, config) })
	})
}

// convert queues a job with further arguments, and returns its id.
func convert(c apptest.Client, more string) string {
	return c.Do("table.convert", `{"input":[%q],"format":"json","wait_seconds":0%s}`, c.Upload("a.csv", strings.NewReader("town\nLyon\n")), more).ID()
}

func ended(c apptest.Client, id string) apptest.Reply {
	return c.Do("jobs.get", `{"id":%q,"wait_seconds":120}`, id)
}

func TestWhoSeesAJob(t *testing.T) {
	held(t, func(_ *testing.T, s *apptest.Server, work func()) {
		admin := s.Owner()
		maker, colleague := admin.Member(op.Member), admin.Member(op.Member)
		stopped, id := convert(maker, ""), convert(maker, "")
		for _, operation := range []string{"jobs.get", "jobs.cancel", "jobs.events"} {
			colleague.Fail(fault.NotFound, operation, `{"id":%q}`, id)
			maker.Denying("jobs.get").Fail(fault.PermissionDenied, operation, `{"id":%q}`, id)
			maker.WithScopes("crm:write").Fail(fault.MissingRequiredScope, operation, `{"id":%q}`, id)
		}
		colleague.Do("jobs.list", `{}`).Want("", "[]")
		maker.Denying("jobs.get").Fail(fault.PermissionDenied, "jobs.list", `{}`)
		maker.Denying("table.*").Do("jobs.list", `{}`).Want("", "[]")
		admin.Do("jobs.cancel", `{"id":%q}`, stopped).Want("status", "cancelled", "error.code", "cancelled")
		admin.Do("jobs.list", `{"status":"queued"}`).Want("*.id", id)

		work()
		ended(maker, id).Want("status", "succeeded", "progress", "1", "result.files.0.name", "a.json")
		maker.Do("jobs.cancel", `{"id":%q}`, id).Want("status", "succeeded")
		ended(admin.WithScopes(op.SettingsAdmin, op.ToolsRun), id).Want("status", "succeeded", "result.files", "[]")
		maker.Do("jobs.list", `{}`).Want("*.status", "succeeded|cancelled")
	})
}

func TestEventsFollowAJobToItsEnd(t *testing.T) {
	held(t, func(t *testing.T, s *apptest.Server, work func()) {
		c := s.Owner()
		stream := c.Do("jobs.events", `{"id":%q}`, convert(c, "")).Stream.Content
		defer stream.Close()
		events := bufio.NewReader(stream)
		if first, err := events.ReadString('\n'); first != "event: queued\n" {
			t.Fatalf("the stream begins %q (%v)", first, err)
		}
		work()
		rest, err := io.ReadAll(events)
		last := string(rest[max(0, bytes.LastIndex(rest, []byte("event: "))):])
		if err != nil || !strings.HasPrefix(last, "event: succeeded\ndata: {") || !strings.Contains(last, "a.json") {
			t.Errorf("the stream ends %q (%v)", last, err)
		}
	})
}

func TestARevokedTokenHearsNoMoreOfAJob(t *testing.T) {
	held(t, func(t *testing.T, s *apptest.Server, work func()) {
		maker := s.Owner()
		id, listener := convert(maker, ""), maker.WithScopes(op.ToolsRun)
		stream := listener.Do("jobs.events", `{"id":%q}`, id).Stream.Content
		defer stream.Close()
		events := bufio.NewReader(stream)
		if _, err := events.ReadString('\n'); err != nil {
			t.Fatal(err)
		}
		waiting, waited := make(chan struct{}, 1), make(chan op.Result)
		go func() {
			waited <- listener.Invoke(op.Call{
				Operation: "jobs.get", Args: []byte(`{"id":"` + id + `","wait_seconds":120}`), Progress: func(op.JobState) { waiting <- struct{}{} },
			})
		}()
		<-waiting
		maker.Do("tokens.revoke", `{"id":%q}`, maker.Do("tokens.list", `{}`).Get("0.id"))
		work()
		if rest, err := io.ReadAll(events); !errors.Is(err, fault.Unauthorized) || bytes.Contains(rest, []byte("a.json")) {
			t.Errorf("the stream ends %q (%v)", rest, err)
		}
		if result := <-waited; result.Err == nil || result.Err.Code != fault.Unauthorized {
			t.Errorf("the wait ends with %s (%v)", result.Data, result.Err)
		}
	})
}

func TestAttachToIsAuthorisedTwice(t *testing.T) {
	held(t, func(t *testing.T, s *apptest.Server, work func()) {
		admin := s.Owner()
		steady, demoted := admin.Member(op.Member), admin.Member(op.Member)
		contact, gone := admin.Do("contacts.create", `{"name":"Ana"}`).ID(), admin.Do("contacts.create", `{"name":"Bo"}`).ID()
		const run = `{"input":[%q],"format":"json","attach_to":%q}`
		input := steady.Upload("a.csv", strings.NewReader("a\n1\n"))
		steady.WithScopes(op.ToolsRun, "crm:read").Fail(fault.MissingRequiredScope, "table.convert", run, input, contact)
		steady.Fail(fault.ResourceNotFound, "table.convert", run, input, admin.Elsewhere().Do("contacts.create", `{"name":"Cy"}`).ID())
		admin.Do("jobs.list", `{}`).Want("", "[]")

		to := func(record string) string { return `,"attach_to":"` + record + `"` }
		allowed, refused := convert(steady, to(contact)), []string{convert(demoted, to(contact)), convert(steady, to(gone))}
		admin.Do("accounts.update", `{"id":%q,"deny":["contacts.update"]}`, demoted.Account)
		admin.Do("contacts.delete", `{"id":%q}`, gone)
		work()
		for _, id := range refused {
			job := ended(admin, id).Want("status", "succeeded")
			if !strings.Contains(job.Get("result.warnings.0"), "not attached") || job.Get("result.files.0.expires_at") == "" {
				t.Errorf("got %s, want an output that is not attached, and a warning", job.Data)
			}
		}
		output := ended(admin, allowed).Want("result.warnings", "[]", "result.files.0.expires_at", "").Get("result.files.0.id")
		admin.Do("files.list", `{"record_id":%q}`, contact).Want("*.id", output)
	})
}

func TestAPasswordIsNeverInTheClear(t *testing.T) {
	const password = "correct-horse-battery"
	held(t, func(t *testing.T, s *apptest.Server, work func()) {
		c := s.Owner()
		var picture bytes.Buffer
		_ = png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8)))
		worker := s.System() // which works its own jobs
		document := worker.Do("pdf.from_images", `{"input":[%q]}`, worker.Upload("a.png", &picture)).Get("result.files.0.id")

		const run = `{"input":[%q],"password":%q%s}`
		queued := c.Do("pdf.encrypt", run, document, password, `,"wait_seconds":0,"idempotency_key":"k"`).Want("params.password", "[redacted]")
		seen := string(queued.Data) + stored(t, s)
		work()
		locked := ended(c, queued.ID()).Get("result.files.0.id")
		seen += string(c.Do("pdf.decrypt", run, locked, password, "").Data)
		var failures []string
		for code, args := range map[fault.Code][]any{
			fault.InvalidInput:        {locked, password + "!", ""},
			fault.IdempotencyConflict: {locked, password, `,"idempotency_key":"k"`},
			fault.ResourceNotFound:    {locked, password, `,"attach_to":"con_absent"`},
		} {
			e := c.Fail(code, "pdf.decrypt", run, args...)
			failures = append(failures, e.Error(), string(s.System().Do("requests.get", `{"id":%q}`, e.RequestID).Data))
		}
		if seen += strings.Join(failures, "") + stored(t, s); !strings.Contains(seen, `"msg":"request"`) || !strings.Contains(seen, "a.png") {
			t.Fatal("the test sees neither the log nor the database")
		}
		forms := []string{password, hex.EncodeToString([]byte(password))}
		for i := range 3 { // base64 has a form for each alignment
			forms = append(forms, base64.StdEncoding.EncodeToString([]byte(password[i:i+15])))
		}
		if i := slices.IndexFunc(forms, func(form string) bool { return strings.Contains(seen, form) }); i >= 0 {
			at := strings.Index(seen, forms[i])
			t.Errorf("the password is in %q", seen[max(0, at-100):at+len(forms[i])])
		}
	})
}

// stored returns the log and all that is in the database: for SQLite its raw files.
func stored(t *testing.T, s *apptest.Server) string {
	var all strings.Builder
	paths, _ := filepath.Glob(s.Config.Database + "*")
	for _, path := range append(paths, filepath.Join(s.Config.DataDir, "log")) {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		all.Write(content)
	}
	if s.DB.Dialect() == db.PostgreSQL {
		var dump string
		if err := s.DB.Global().Row(t.Context(), `SELECT schema_to_xml(current_schema(), false, false, '')::text`).Scan(&dump); err != nil {
			t.Fatal(err)
		}
		all.WriteString(strings.ReplaceAll(dump, "\n", "")) // it wraps base64
	}
	return all.String()
}
