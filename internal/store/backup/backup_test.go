package backup_test

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/store/backup"
	"github.com/bureauhq/bureau/internal/store/blob"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
	"github.com/bureauhq/bureau/internal/transport/cli"
)

func TestMain(m *testing.M) { apptest.Main(m) }

func newStore(t *testing.T, dialect db.Dialect) app.Config {
	return apptest.Config(t, dbtest.New(t, dialect))
}

// bureau runs a command on a store. It must fail with the code, if that is not "".
func bureau(t *testing.T, c app.Config, code fault.Code, args ...string) string {
	t.Helper()
	var out strings.Builder
	args = append(args, "--data-dir", c.DataDir, "--database", c.Database, "--blobs", c.Blobs)
	exit := app.Run(t.Context(), args, cli.System{Out: &out, Err: &out, Getenv: func(string) string { return "" }})
	if code == "" && exit != 0 || code != "" && !strings.HasPrefix(out.String(), "bureau: "+string(code)+":") {
		t.Fatalf("bureau %s: exit %d, want the code %q\n%s", args[0], exit, code, &out)
	}
	return out.String()
}

func backUp(t *testing.T, c app.Config, flags ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "backup.zip")
	bureau(t, c, "", append([]string{"backup", path}, flags...)...)
	return path
}

func download(t *testing.T, c apptest.Client, id string) string {
	t.Helper()
	content := c.Do("files.download", `{"id":%q}`, id).Stream.Content
	defer content.Close()
	data, err := io.ReadAll(content)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

var namespace = regexp.MustCompile(`"[0-9a-f]{12}/`)

// contents returns a backup's data as sorted lines, which do not depend on its database.
func contents(t *testing.T, path string) (lines []string) {
	t.Helper()
	archive, err := zip.OpenReader(path)
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	for _, entry := range archive.File[:len(archive.File)-1] { // all but the manifest
		data, err := fs.ReadFile(archive, entry.Name)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(data)) {
			lines = append(lines, entry.Name+": "+namespace.ReplaceAllString(line, `"`))
		}
	}
	slices.Sort(lines)
	return lines
}

func TestAStoreSurvivesTheWayToPostgreSQLAndBack(t *testing.T) {
	t.Parallel()
	first := apptest.Start(t)
	owner := first.Owner()
	const create = `{"name":"Zoë <Ødegård> 東京","email":"zoe@example.com","company_id":%q,"tags":["a"],"idempotency_key":"once"}`
	company := owner.Do("companies.create", `{"name":"Globex"}`).ID()
	contact := owner.Do("contacts.create", create, company).ID()
	for i := range 60 {
		owner.Do("tasks.create", `{"title":"Task %d"}`, i)
	}
	owner.Do("companies.update", `{"id":%q,"name":"Initech"}`, company)
	owner.Do("companies.create", `{"name":"?"}`) // which has no terms
	owner.Do("deals.create", `{"name":"Big","amount_cents":99999999999999,"contact_id":%q}`, contact)
	owner.Elsewhere().Do("contacts.create", `{"name":"Zoe elsewhere"}`)
	file := owner.Upload("a.csv", strings.NewReader("n\n1\n"))
	owner.Do("files.attach", `{"id":%q,"record_id":%q}`, file, contact)
	owner.Do("files.delete", `{"id":%q}`, owner.Upload("gone.txt", strings.NewReader("gone")))
	output := owner.Do("table.convert", `{"input":[%q],"format":"jsonl"}`, file).Get("result.files.0.id")
	first.Stop()

	path := backUp(t, first.Config, "--with-key")
	want := contents(t, path)
	for _, dialect := range []db.Dialect{db.PostgreSQL, db.SQLite} {
		c := newStore(t, dialect)
		bureau(t, c, "", "restore", path)
		path = backUp(t, c, "--with-key")
		got := contents(t, path)
		for i := range max(len(got), len(want)) {
			if i >= min(len(got), len(want)) || got[i] != want[i] {
				t.Fatalf("on %s, %d lines for %d, which part at %q and %q", dialect, len(got), len(want), got[i:min(i+1, len(got))], want[i:min(i+1, len(want))])
			}
		}
		owner.Server = apptest.StartWith(t, c) // with the old token, and the restored key
		owner.Do("records.search", `{"query":"zoe odeg"}`).Want("*.id", contact)
		owner.Do("companies.list", `{"query":"init"}`).Want("*.id", company)
		owner.Do("companies.list", `{"query":"globex"}`).Want("*.id", "")
		if again := owner.Do("contacts.create", create, company); !again.Replayed || again.ID() != contact {
			t.Errorf("on %s the key was forgotten: %s", dialect, again.Data)
		}
		if got := download(t, owner, output); got != "{\"n\":1}\n" {
			t.Errorf("on %s the output holds %q", dialect, got)
		}
		owner.Do("contacts.update", `{"id":%q,"name":"Renamed"}`, contact)
		owner.Do("contacts.list", `{"query":"renamed"}`).Want("*.id", contact)
	}
}

// interrupted calls a function before the first blob is opened.
type interrupted struct {
	blob.Store
	first func()
}

func (s interrupted) Open(ctx context.Context, key string) (io.ReadSeekCloser, error) {
	s.first()
	return s.Store.Open(ctx, key)
}

func countFiles(dir string) (n int) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			n++
		}
		return nil
	})
	return n
}

func TestABackupShowsOneMoment(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		c := apptest.Config(t, location)
		c.Workers = 0
		s := apptest.StartWith(t, c)
		owner := s.Owner()
		doomed, input := owner.Upload("doomed.txt", strings.NewReader("still here")), owner.Upload("a.csv", strings.NewReader("n\n1\n"))
		job := owner.Do("table.convert", `{"input":[%q],"format":"json","wait_seconds":0}`, input).ID()

		store := s.Store()
		store.Blobs = interrupted{store.Blobs, sync.OnceFunc(func() {
			owner.Do("files.purge", `{"id":%q}`, doomed)
			owner.Do("contacts.create", `{"name":"Too late"}`)
		})}
		var archive bytes.Buffer
		key, _ := s.Key.Text()
		summary, err := store.Write(t.Context(), &archive, backup.Options{Key: key})
		if err != nil || summary.Files != 2 || summary.Damaged != nil {
			t.Fatalf("%+v, %v", summary, err)
		}
		blobs := filepath.Join(c.DataDir, "blobs")
		if n := countFiles(blobs); n != 1 {
			t.Errorf("%d blobs are left after the backup, want 1", n)
		}

		copied := newStore(t, db.SQLite)
		copied.Blobs = blobs // beside the original's
		bureau(t, copied, "", "restore", save(t, archive.Bytes()))
		restored := owner
		restored.Server = apptest.StartWith(t, copied)
		if got := download(t, restored, doomed); got != "still here" {
			t.Errorf("the file that was deleted meanwhile holds %q", got)
		}
		restored.Do("contacts.list", `{}`).Want("*.id", "")
		restored.Do("jobs.get", `{"id":%q,"wait_seconds":120}`, job).Want("status", "succeeded")
		restored.Do("files.purge", `{"id":%q}`, input)
		if got := download(t, owner, input); got != "n\n1\n" {
			t.Errorf("the original's file holds %q", got)
		}
	})
}

func save(t *testing.T, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "backup.zip")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// edited returns a copy of a backup in which an entry has been changed, or renamed.
func edited(t *testing.T, path string, edit func(name, content string) (string, string)) string {
	t.Helper()
	archive, err := zip.OpenReader(path)
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, entry := range archive.File {
		data, readErr := fs.ReadFile(archive, entry.Name)
		name, content := edit(entry.Name, string(data))
		to, err := w.Create(name)
		if err == nil {
			_, err = io.WriteString(to, content)
		}
		if err := errors.Join(readErr, err); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return save(t, out.Bytes())
}

func TestABadBackupLeavesTheStoreEmpty(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	s.System().Do("contacts.create", `{"name":"Ana"}`)
	s.System().Upload("a.txt", strings.NewReader("the content"))
	good := backUp(t, s.Config)
	data, err := os.ReadFile(good)
	if key, _ := s.Key.Text(); err != nil || strings.Contains(manifestOf(t, good), key) {
		t.Fatalf("the key is in a backup that was not to have it (%v)", err)
	}
	replacing := func(entry, old, by string) string {
		return edited(t, good, func(name, content string) (string, string) {
			if name == entry {
				content = regexp.MustCompile(old).ReplaceAllString(content, by)
			}
			return name, content
		})
	}
	dbtest.Each(t, func(t *testing.T, location string) {
		c := apptest.Config(t, location)
		for _, bad := range []struct {
			code fault.Code
			path string
		}{
			{fault.BadRequest, good + ".absent"},
			{fault.BadRequest, save(t, data[:len(data)-50])},
			{fault.BadRequest, save(t, bytes.Replace(data, []byte("the content"), []byte("the c0ntent"), 1))},
			{fault.BadRequest, replacing("tables/workspaces.jsonl", `.*\n`, "")},
			{fault.BadRequest, edited(t, good, func(name, content string) (string, string) {
				return strings.Replace(name, "blobs/", "blobs/../../", 1), content
			})},
			{fault.BadRequest, replacing("tables/contacts.jsonl", `"Ana"`, "Ana")},
			{fault.BadRequest, replacing("tables/contacts.jsonl", `"Ana",`, "")},
			{fault.Conflict, replacing("manifest.json", `"schema":`, `"schema":9`)},
			{fault.Conflict, replacing("manifest.json", `"contacts"`, `"people"`)},
			{fault.InternalError, replacing("tables/contacts.jsonl", "ws_default", "ws_absent")},
		} {
			bureau(t, c, bad.code, "restore", bad.path)
		}
		if out := bureau(t, c, "", "restore", good); !strings.Contains(out, "no instance key") {
			t.Errorf("nothing is said of the key: %s", out)
		}
		bureau(t, c, fault.Conflict, "restore", good)
		if out := bureau(t, c, "", "contacts", "list"); strings.Count(out, "Ana") != 1 {
			t.Errorf("the contacts are: %s", out)
		}
	})
}

func manifestOf(t *testing.T, path string) (manifest string) {
	edited(t, path, func(name, content string) (string, string) {
		manifest = content // it is the last
		return name, content
	})
	return manifest
}

func TestBackupSaysWhatIsAmiss(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	var ids []string
	for i := range 3 {
		ids = append(ids, s.System().Upload("a.txt", strings.NewReader(fmt.Sprint(i))))
	}
	path := backUp(t, s.Config)
	bureau(t, s.Config, fault.Conflict, "backup", path)
	bureau(t, s.Config, fault.BadRequest, "backup", path, "--force", "--server", s.URL)
	bureau(t, newStore(t, db.SQLite), fault.BadRequest, "backup", path, "--force")

	blobs, _ := filepath.Glob(filepath.Join(s.Config.DataDir, "blobs", "*", "*", "*"))
	if err := errors.Join(os.Remove(blobs[0]), os.WriteFile(blobs[1], []byte("x"), 0o600)); err != nil {
		t.Fatal(err)
	}
	out := bureau(t, s.Config, fault.Failed, "backup", path, "--force")
	if strings.Contains(manifestOf(t, path), "damaged") {
		t.Error("the damaged backup replaced the sound one")
	}
	path += ".damaged"
	for _, id := range ids {
		if sound := id == filepath.Base(blobs[2]); strings.Contains(out, id) == sound || strings.Contains(manifestOf(t, path), id) == sound {
			t.Errorf("%s (sound: %t) is misreported: %s", id, sound, out)
		}
	}
	bureau(t, newStore(t, db.SQLite), "", "restore", path)
}

func TestABackupMigratesNothing(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		d := db.New(location)
		if err := d.OpenAt(t.Context(), 0); err != nil {
			t.Fatal(err)
		}
		defer d.Close()
		bureau(t, apptest.Config(t, location), fault.BadRequest, "backup", filepath.Join(t.TempDir(), "backup.zip"))
		var version int
		if err := d.Global().Row(t.Context(), `SELECT MAX(version_id) FROM migrations`).Scan(&version); err != nil || version != 0 {
			t.Errorf("the database is at version %d (%v)", version, err)
		}
	})
}
