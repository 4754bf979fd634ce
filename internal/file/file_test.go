package file_test

import (
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/file"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
)

func TestMain(m *testing.M) { apptest.Main(m) }

func TestWhoMayReadAndChange(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		admin := s.Owner()
		maker, colleague := admin.Member(op.Member), admin.Member(op.Member)
		id, contact := maker.Upload("a.txt", strings.NewReader("a")), maker.Do("contacts.create", `{"name":"Ana"}`).ID()
		byID, link := `{"id":"`+id+`"}`, `{"id":"`+id+`","record_id":"`+contact+`"}`
		reads := func(c apptest.Client, may bool) {
			t.Helper()
			if may {
				c.Do("files.get", byID).Want("name", "a.txt")
				c.Do("checksum.compute", `{"input":[%q]}`, id)
				return
			}
			c.Fail(fault.NotFound, "files.get", byID)
			c.Fail(fault.NotFound, "files.download", byID)
			c.Fail(fault.InvalidInput, "checksum.compute", `{"input":[%q]}`, id)
		}
		reads(maker.WithScopes(op.ToolsRun), true)
		reads(admin, true)
		reads(admin.WithScopes("files:write", op.ToolsRun), false) // the token is not an admin's
		reads(colleague, false)
		colleague.Do("files.list", `{}`).Want("", "[]")
		admin.Do("files.list", `{}`).Want("*.id", id)

		colleague.Fail(fault.NotFound, "files.attach", link)
		maker.WithScopes("files:write", "crm:read").Fail(fault.MissingRequiredScope, "files.attach", link)
		maker.Denying("contacts.update").Fail(fault.PermissionDenied, "files.attach", link)
		maker.Do("files.attach", link)
		maker.Do("files.attach", link)
		admin.Do("audit.list", `{"subject_id":%q}`, id).Want("*.type", "file.attached|file.uploaded")
		reads(colleague, true)
		reads(colleague.WithScopes("files:read", op.ToolsRun), false)
		reads(colleague.WithScopes("crm:read", op.ToolsRun), false)
		colleague.Do("files.list", `{"record_id":%q}`, contact).Want("*.id", id)
		colleague.Do("files.get", byID).Want("attached_to.0", contact)
		maker.WithScopes("files:read").Do("files.get", byID).Want("attached_to", "[]")
		colleague.Fail(fault.Forbidden, "files.delete", byID)
		colleague.Fail(fault.Forbidden, "files.attach", link)

		maker.Do("contacts.delete", `{"id":%q}`, contact)
		reads(colleague, false)
		maker.Do("contacts.restore", `{"id":%q}`, contact)
		colleague.Do("files.detach", link)
		reads(colleague, false)
		admin.Do("files.delete", byID)
		reads(maker, false)
	})
}

func TestOnlyUnwantedOutputsExpire(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		s := apptest.StartWith(t, apptest.Config(t, location))
		c := s.Owner()
		upload, contact := c.Upload("a.csv", strings.NewReader("town\nLyon\n")), c.Do("contacts.create", `{"name":"Ana"}`).ID()
		convert := func() apptest.Reply { return c.Do("table.convert", `{"input":[%q],"format":"json"}`, upload) }
		output := func(job apptest.Reply) string { return job.Get("result.files.0.id") }
		unwanted, kept, attached, needed := convert(), convert(), output(convert()), output(convert())
		expires, err := time.Parse(time.RFC3339, unwanted.Get("result.files.0.expires_at"))
		if week := 7 * 24 * time.Hour; err != nil || time.Until(expires).Round(time.Hour) != week {
			t.Fatalf("the output expires at %v (%v)", expires, err)
		}
		c.Do("files.keep", `{"id":%q}`, output(kept)).Want("expires_at", "")
		c.Do("jobs.get", `{"id":%q}`, kept.ID()).Want("result.files.0.expires_at", "")
		c.Do("files.attach", `{"id":%q,"record_id":%q}`, attached, contact)

		s.Stop()
		s.Config.Workers = 0
		s = apptest.StartWith(t, s.Config)
		c.Server = s
		waiting := c.Do("checksum.compute", `{"input":[%q],"wait_seconds":0}`, needed).ID()
		if e := c.Fail(fault.Conflict, "files.delete", `{"id":%q}`, needed); e.ExistingID != waiting {
			t.Errorf("the conflict names %s", e.ExistingID)
		}
		remain := func(at time.Time, ids ...string) {
			t.Helper()
			if err := s.Queue.Files.Expire(t.Context(), at); err != nil {
				t.Fatal(err)
			}
			c.Do("files.list", `{}`).Want("*.id", strings.Join(ids, "|"))
		}
		remain(expires.Add(-time.Second), needed, attached, output(kept), output(unwanted), upload)
		remain(expires.Add(time.Hour), needed, attached, output(kept), upload)
		c.Do("jobs.cancel", `{"id":%q}`, waiting)
		remain(expires.AddDate(10, 0, 0), attached, output(kept), upload)
		c.Do("jobs.get", `{"id":%q}`, unwanted.ID()).Want("status", "succeeded")
	})
}

func TestABorrowedFileGoesWithItsJob(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		path := filepath.Join(t.TempDir(), "people.csv")
		if err := os.WriteFile(path, []byte("name\nAna\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		host := s.System()
		if e := host.Invoke(op.Call{Operation: "contacts.import", Text: url.Values{"input": {path}}, Local: &op.Local{Outputs: t.TempDir()}}).Err; e != nil {
			t.Fatal(e)
		}
		host.Do("contacts.list", `{}`).Want("*.name", "Ana")
		host.Do("files.list", `{}`).Want("", "[]")
	})
}

func TestSweepDeletesOnlyOldStrays(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		store, c := s.Queue.Files, s.Owner()
		stored, err := file.Load(t.Context(), s.DB.Read(c.Do("workspace.get", `{}`).ID()), c.Upload("a", strings.NewReader("a")))
		stray, strayErr := store.Receive(t.Context(), "b", strings.NewReader("b"))
		if err := errors.Join(err, strayErr); err != nil {
			t.Fatal(err)
		}
		exists := func(f file.File) bool {
			content, err := store.Open(t.Context(), f)
			if err == nil {
				content.Close()
			} else if !errors.Is(err, fs.ErrNotExist) {
				t.Fatal(err)
			}
			return err == nil
		}
		for _, hours := range []time.Duration{23, 25} {
			if err := store.Sweep(t.Context(), time.Now().Add(hours*time.Hour)); err != nil || !exists(stored) || exists(stray) != (hours < 24) {
				t.Errorf("after %d hours: the file exists: %t; the stray: %t; error: %v", hours, exists(stored), exists(stray), err)
			}
		}
	})
}

func TestExtractedTextIsSearchable(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		maker, colleague := s.System().Member(op.Member), s.System().Member(op.Member)
		id, other := maker.Upload("invoice.txt", strings.NewReader("Zanzíbar cloves")), maker.Upload("b.txt", strings.NewReader("pepper"))
		finds := func(c apptest.Client, query, want string) {
			t.Helper()
			c.Do("records.search", `{"query":%q}`, query).Want("*.id", want)
		}
		finds(maker, "zanzibar", "")
		maker.Do("document.extract_text", `{"input":[%q,%q]}`, id, other)
		finds(maker, "zanzibar invoice", id)
		finds(maker, "pepper", other)
		finds(colleague, "zanzibar", "")
		maker.Do("files.attach", `{"id":%q,"record_id":%q}`, id, maker.Do("contacts.create", `{"name":"Ana"}`).ID())
		finds(colleague, "zanzibar", id)
		maker.Do("files.delete", `{"id":%q}`, id)
		finds(maker, "zanzibar", "")
	})
}
