package file_test

import (
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/file"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

func upload(c apptest.Client, name, content string) string {
	return c.Upload(name, strings.NewReader(content))
}

func TestFilesAreNamedFoundAndShared(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		maker, colleague := s.System().Member(op.Member), s.System().Member(op.Member)
		id := upload(maker, "IMG_0001.txt", "abc")
		maker.Do("records.search", `{"query":"img_0001"}`).Want("*.id", id)
		maker.Do("files.update", `{"id":%q,"name":"Écrou lease.txt","tags":["Zürich"," Zürich"]}`, id).Want("tags", `["Zürich"]`, "shared", "false")
		maker.Do("files.list", `{"query":"img"}`).Want("", "[]")
		maker.Do("files.list", `{"query":"ecrou zurich"}`).Want("*.id", id)
		maker.Invalid("name", "files.update", `{"id":%q,"name":"3/2027.txt"}`, id)

		colleague.Do("files.list", `{"query":"lease"}`).Want("", "[]")
		colleague.Do("files.list", `{"ids":[%q]}`, id).Want("", "[]")
		maker.Do("files.list", `{"ids":[%q,"file_none"],"type":"text","tag":"Zürich"}`, id).Want("*.id", id)
		maker.Do("files.list", `{"tag":"Zür"}`).Want("", "[]")
		maker.Do("files.list", `{"where":%q}`, `"Zürich" in tags and not shared and size == 3 and account_id == me() and created_at > ago("1d")`).Want("*.id", id)
		maker.Do("files.list", `{"where":%q}`, `name contains "img" or expires_at != nil`).Want("", "[]")
		maker.Invalid("where", "files.list", `{"where":"blob_key != nil"}`)
		maker.Do("files.list", `{"type":"pdf"}`).Want("", "[]")
		colleague.Do("audit.list", `{"type":"file.updated"}`).Want("0.redacted", "true")
		maker.Do("audit.list", `{"type":"file.updated"}`).Want("0.before.name", "IMG_0001.txt")
		maker.Do("files.update", `{"id":%q,"shared":true,"clear":["tags"]}`, id).Want("name", "Écrou lease.txt", "tags", "[]")
		colleague.Do("files.list", `{}`).Want("*.id", id)
		colleague.Do("records.search", `{"query":"lease"}`).Want("*.id", id)
		colleague.WithScopes(op.ToolsRun).Fail(fault.NotFound, "files.read", `{"id":%q}`, id)
		colleague.Fail(fault.Forbidden, "files.update", `{"id":%q,"shared":false}`, id)
		s.System().Elsewhere().Fail(fault.NotFound, "files.get", `{"id":%q}`, id)

		upload(maker, "f.txt", "a")
		upload(maker, "F.txt", "b")
		upload(maker, "a.txt", "ab")
		for sort, want := range map[string]string{
			"name": "a.txt Écrou lease.txt f.txt F.txt", "-size": "Écrou lease.txt a.txt F.txt f.txt", "created_at": "Écrou lease.txt f.txt F.txt a.txt",
		} {
			var names []string
			for cursor := ""; names == nil || cursor != ""; {
				page := maker.Do("files.list", `{"sort":%q,"limit":1,"cursor":%q}`, sort, cursor)
				names, cursor = append(names, page.Get("0.name")), page.NextCursor
			}
			if got := strings.Join(names, " "); got != want {
				t.Errorf("by %s: got %s", sort, got)
			}
		}
	})
}

func TestTextIsPagedKeptAndFoundOnce(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		c := s.Owner()
		text := strings.Repeat("Ångström 山田 line\n", 3000) + "Zanzibar"
		first, second := upload(c, "a.txt", text), upload(c, "b.txt", text)
		var whole string
		for page := "1"; page != ""; {
			got := c.Do("files.read", `{"id":%q,"page":%s}`, first, page).Want("pages", "3")
			if whole, page = whole+got.Get("text"), got.Get("next_page"); len(got.Get("text")) > file.PageBytes {
				t.Errorf("a page has %d bytes", len(got.Get("text")))
			}
		}
		if whole != text {
			t.Error("the pages do not join to give the text")
		}
		c.Invalid("page", "files.read", `{"id":%q,"page":4}`, first)
		c.Do("files.read", `{"id":%q}`, second)
		c.Do("records.search", `{"query":"zanzibar"}`).Want("*.id", first)
		c.Do("files.attach", `{"id":%q,"record_id":%q}`, second, c.Do("contacts.create", `{"name":"Ana"}`).ID())
		c.Do("records.search", `{"query":"zanzibar"}`).Want("*.id", second)
		c.Member(op.ReadOnly).Do("files.read", `{"id":%q,"page":3}`, second).Want("next_page", "")
		if e := c.Fail(fault.InvalidInput, "files.read", `{"id":%q}`, upload(c, "a.bin", "\x00\x01\xfe")); e.Param != "id" {
			t.Errorf("the error names %s", e.Param)
		}
	})
}

func TestARunNamesItsOutputs(t *testing.T) {
	c := apptest.Start(t).Owner()
	a, b := upload(c, "a.csv", "town\nLyon\n"), upload(c, "b.csv", "town\nOslo\n")
	for pattern, want := range map[string]string{"Towns.json": "Towns.json|Towns-2.json", "../{name} v{n}": "..-a v1.json|..-b v2.json"} {
		c.Do("table.convert", `{"input":[%q,%q],"format":"json","output_name":%q}`, a, b, pattern).Want("result.files.*.name", want)
	}
}

func TestADeletedFileWaitsAWeek(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		c := s.Owner()
		id, contact := upload(c, "lease.txt", "rent"), c.Do("contacts.create", `{"name":"Ana"}`).ID()
		byID := `{"id":"` + id + `"}`
		after := func(days int) {
			t.Helper()
			at := time.Now().AddDate(0, 0, days).Add(time.Minute)
			if err := errors.Join(s.Queue.Files.Expire(t.Context(), at), s.Queue.Files.Sweep(t.Context(), at)); err != nil {
				t.Fatal(err)
			}
		}
		c.Do("files.attach", `{"id":%q,"record_id":%q}`, id, contact)
		c.Do("files.delete", byID)
		c.Do("workspace.get", `{}`).Want("storage_bytes", "0")
		c.Do("files.list", `{"deleted":true,"query":"lease"}`).Want("*.id", id)
		c.Member(op.Member).Fail(fault.NotFound, "files.restore", byID)
		after(6)
		c.Do("files.restore", byID)
		c.Do("files.get", byID).Want("name", "lease.txt", "attached_to.0", contact)
		c.Do("files.read", byID).Want("text", "rent")
		c.Do("workspace.get", `{}`).Want("storage_bytes", "4")
		c.Do("files.delete", byID)
		after(7)
		c.Fail(fault.NotFound, "files.restore", byID)

		const create = `{"name":"zebulon.txt","text":"zebulon","idempotency_key":"k"}`
		secret := c.Do("files.create", create).ID()
		c.Do("files.read", `{"id":%q}`, secret)
		c.Denying("*.delete").Fail(fault.PermissionDenied, "files.purge", `{"id":%q}`, secret)
		c.Do("files.purge", `{"id":%q}`, secret)
		c.Do("files.create", create).Want("purged", "true", "name", "")
		for _, place := range []string{"name FROM files", "body FROM file_pages", "words FROM file_words", "after_state FROM audit_events"} {
			found, err := db.All(t.Context(), s.DB.Global(), db.Column[int], `SELECT 1 FROM (SELECT '' AS copy UNION SELECT `+place+`) AS t WHERE copy LIKE '%zebulon%'`)
			if err != nil || len(found) > 0 {
				t.Errorf("the purge did not reach %s: %v", place, err)
			}
		}
	})
}

func TestChangesCanBeReversed(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		c := s.Owner()
		id, contact := upload(c, "a.txt", "a"), c.Do("contacts.create", `{"name":"Ana"}`).ID()
		byID := `{"id":"` + id + `"}`
		// reverse takes back the file's nth latest change of a type.
		reverse := func(event string, n int) error {
			t.Helper()
			e, at := c.Do("audit.list", `{"subject_id":%q,"type":%q}`, id, event), strconv.Itoa(n)
			caller, err := s.Auth.Authenticate(t.Context(), c.Origin)
			if err != nil {
				t.Fatal(err)
			}
			r := &handler.Request{ID: ids.New("req"), Caller: caller, Catalog: s.Catalog, Operation: s.Catalog.ByID("requests.undo"), Now: db.Now()}
			return s.Audit.Write(t.Context(), r, func(tx *handler.Tx) error {
				return s.Queue.Files.Reverse(t.Context(), tx, handler.Change{Type: event, SubjectID: id, Before: []byte(e.Get(at + ".before")), After: []byte(e.Get(at + ".after"))})
			})
		}
		c.Do("files.update", `{"id":%q,"name":"b.txt"}`, id)
		c.Do("files.update", `{"id":%q,"name":"c.txt"}`, id)
		c.Do("files.update", `{"id":%q,"tags":["x"]}`, id)
		c.Do("files.attach", `{"id":%q,"record_id":%q}`, id, contact)
		c.Do("files.delete", byID)
		if err := errors.Join(reverse(file.Deleted, 0), reverse(file.Attached, 0)); err != nil {
			t.Fatal(err)
		}
		if err := reverse(file.Updated, 2); !errors.Is(err, fault.Conflict) {
			t.Errorf("reversing a rename that a later one replaced: %v", err)
		}
		if err := reverse(file.Updated, 1); err != nil {
			t.Fatal(err)
		}
		c.Do("files.get", byID).Want("name", "b.txt", "tags.0", "x", "attached_to", "[]")
		if err := errors.Join(reverse(file.Detached, 0), reverse(file.Uploaded, 0), reverse(file.Uploaded, 0), reverse(file.Deleted, 0)); err != nil {
			t.Fatal(err)
		}
		c.Do("files.get", byID).Want("attached_to.0", contact)
	})
}
