//go:build linux

package chaos

import (
	"crypto/sha256"
	"fmt"
	"testing"
	"time"

	"github.com/bureauhq/bureau/client"
	"github.com/bureauhq/bureau/internal/store/db"
)

// events counts the audit events of a row, which must be called "it".
const events = `(SELECT COUNT(*) FROM audit_events WHERE subject_id = it.id`

// violations are queries that find nothing in a consistent store, at any moment
// at which no job is unfinished.
var violations = map[string]string{
	"a contact made twice":  `SELECT name FROM contacts GROUP BY name HAVING COUNT(*) > 1`,
	"a company made twice":  `SELECT name FROM companies GROUP BY name HAVING COUNT(*) > 1`,
	"a file uploaded twice": `SELECT sha256 FROM files WHERE job_id IS NULL GROUP BY sha256 HAVING COUNT(*) > 1`,
	"half of a batch":       `SELECT id FROM companies WHERE id NOT IN (SELECT company_id FROM contacts WHERE company_id IS NOT NULL)`,

	"a contact without one event for each version": `SELECT id FROM contacts AS it WHERE version <> ` + events + `)`,
	"a company without one event for each version": `SELECT id FROM companies AS it WHERE version <> ` + events + `)`,
	"a file without one event for each change":     `SELECT id FROM files AS it WHERE CASE WHEN deleted_at IS NULL THEN 1 ELSE 2 END <> ` + events + `)`,
	"a job without one end for each start": `SELECT id FROM jobs AS it
		WHERE ` + events + ` AND type = 'job.queued') <> ` + events + ` AND type <> 'job.queued')`,
	"an event of something that is not there": `SELECT subject_id FROM audit_events WHERE type LIKE 'contact.%' OR type LIKE 'company.%' OR type LIKE 'file.%'
		EXCEPT SELECT id FROM contacts EXCEPT SELECT id FROM companies EXCEPT SELECT id FROM files`,
	"a change without its key": `SELECT substr(id, 5, 26) FROM audit_events WHERE type LIKE 'contact.%' OR type IN ('file.uploaded', 'file.deleted')
		EXCEPT SELECT substr(request_id, 5) FROM idempotency_keys`,
	"a key without its change": `SELECT substr(request_id, 5) FROM idempotency_keys EXCEPT SELECT substr(id, 5, 26) FROM audit_events`,
	"a job without its key":    `SELECT id FROM jobs EXCEPT SELECT job_id FROM idempotency_keys`,

	"a job whose output is not there once": `SELECT id FROM jobs AS it
		WHERE CASE status WHEN 'succeeded' THEN 1 ELSE 0 END <> (SELECT COUNT(*) FROM files WHERE job_id = it.id)`,
	"a file held by a job that has ended": `SELECT file_id FROM file_holds`,
	"a quota that miscounts":              `SELECT workspace_id FROM file_usage WHERE bytes <> (SELECT COALESCE(SUM(size), 0) FROM files WHERE deleted_at IS NULL)`,
}

// evidence finds, for each kind of write, the row that it left. Each query takes
// the id, and then what [write.trace] returns.
var evidence = map[string]string{
	"contact":  `SELECT 1 FROM contacts WHERE workspace_id = 'ws_default' AND id = ? AND version >= ?`,
	"company":  `SELECT 1 FROM companies WHERE workspace_id = 'ws_default' AND id = ? AND version >= ?`,
	"upload":   `SELECT 1 FROM files WHERE id = ? AND sha256 = ?`,
	"deletion": `SELECT 1 FROM files WHERE id = ? AND deleted_at IS NOT NULL`,
	"job":      `SELECT 1 FROM jobs WHERE id = ? AND status = 'succeeded'`,
}

func (w write) trace() []any {
	switch {
	case w.version > 0:
		return []any{w.id, w.version}
	case w.sha256 != "":
		return []any{w.id, w.sha256}
	default:
		return []any{w.id}
	}
}

// check checks that a store, to which nobody writes any more, is consistent and
// has the writes. It returns how many writes it has in all.
func (f *fleet) check(writes []write) (total int) {
	t, h, c := f.t, f.open(), f.client()
	t.Helper()
	began := time.Now()
	eventually(t, "every job ended", func() bool {
		time.Sleep(100 * time.Millisecond)
		return count(t, h, `SELECT COUNT(*) FROM jobs WHERE finished_at IS NULL`) == 0
	})
	t.Logf("every job had ended after %.1f s; %d were lost at least once, and %d had failed", time.Since(began).Seconds(),
		count(t, h, `SELECT COUNT(*) FROM jobs WHERE losses > 0`), count(t, h, `SELECT COUNT(*) FROM jobs WHERE status = 'failed'`))

	for i, w := range writes {
		if w.kind == "job" { // its key finds it, and starts it again if a fault made it fail
			r := conversion(w.input, w.mark)
			r.Await = true
			var job made
			if response, err := c.Do(t.Context(), r); err != nil || response.Decode(&job) != nil || job.ID != w.id {
				t.Errorf("%+v is now the job %q (%v)", w, job.ID, err)
			}
		}
		if err := h.Row(t.Context(), evidence[w.kind], w.trace()...).Scan(new(int)); err != nil {
			t.Errorf("the acknowledged write %+v: %v", w, err)
		}
		if w.kind == "contact" && w.version == 1 && i%10 == 0 {
			var found []made
			if err := c.Call(t.Context(), "contacts.list", request("", `{"query":%q}`, w.mark).Args, &found); err != nil || len(found) != 1 || found[0].ID != w.id {
				t.Errorf("a search for %+v finds %v (%v)", w, found, err)
			}
		}
	}
	for name, query := range violations {
		if found, err := db.All(t.Context(), h, db.Column[string], query); err != nil || len(found) > 0 {
			t.Errorf("%s: %d, such as %q (%v)", name, len(found), found[:min(3, len(found))], err)
		}
	}
	f.checkFiles(count(t, h, `SELECT COUNT(*) FROM files WHERE deleted_at IS NULL`))
	return count(t, h, `SELECT (SELECT COALESCE(SUM(version), 0) FROM contacts) + (SELECT COUNT(*) FROM companies) + (SELECT COUNT(*) FROM jobs)
		+ (SELECT COUNT(*) + COUNT(deleted_at) FROM files WHERE job_id IS NULL)`)
}

// checkExactly is [fleet.check] for a store that must have no other writes.
func (f *fleet) checkExactly(writes []write) {
	f.t.Helper()
	if total := f.check(writes); total != len(writes) {
		f.t.Errorf("the store has %d writes, and %d were acknowledged", total, len(writes))
	}
}

func (f *fleet) checkFiles(want int) {
	t, c, listed := f.t, f.client(), 0
	t.Helper()
	for file, err := range client.Items[client.File](t.Context(), c, "files.list", nil) {
		hash := sha256.New()
		if listed++; err == nil {
			err = c.Download(t.Context(), file.ID, hash)
		}
		if err != nil || fmt.Sprintf("%x", hash.Sum(nil)) != file.SHA256 {
			t.Errorf("the file %+v does not match its hash (%v)", file, err)
		}
	}
	if listed != want {
		t.Errorf("%d files are listed, of %d", listed, want)
	}
}

func count(t *testing.T, h db.Handle, query string) (n int) {
	t.Helper()
	if err := h.Row(t.Context(), query).Scan(&n); err != nil {
		t.Fatal(err)
	}
	return n
}
