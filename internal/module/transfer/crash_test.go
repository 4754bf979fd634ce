package transfer_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
)

// TestImportResumesAfterACrash kills the real program part of the way through.
// Most rows have no email, so one that was stored twice would be two contacts.
func TestImportResumesAfterACrash(t *testing.T) {
	const rows = 4000
	var content strings.Builder
	content.WriteString("Name,Email,Company\nAna,ana@example.com,Acme\nBo,not an email,\n")
	for i := range rows {
		fmt.Fprintf(&content, "Person %d,,Acme\n", i/2)
	}
	content.WriteString("Someone else,ana@example.com,\n")
	file := filepath.Join(t.TempDir(), "contacts.csv")
	if err := os.WriteFile(file, []byte(content.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	dbtest.Each(t, func(t *testing.T, location string) {
		host, store := apptest.NewHost(t, "BUREAU_DATABASE="+location), dbtest.Open(t, location)
		stored := func() (n int) {
			if err := store.Global().Row(t.Context(), `SELECT count(*) FROM contacts`).Scan(&n); err != nil {
				t.Fatal(err)
			}
			return n
		}
		cmd := host.Command("contacts", "import", file)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		ended := make(chan error, 1)
		go func() { ended <- cmd.Wait() }()
		for stored() == 0 {
			select {
			case err := <-ended:
				t.Fatalf("the import ended before it could be killed: %v", err)
			case <-time.After(2 * time.Millisecond):
			}
		}
		_ = cmd.Process.Kill() // the count below shows whether that was in time
		if err := <-ended; err == nil || stored() > rows {
			t.Fatal("the import ended before it could be killed")
		}
		err := store.Write(t.Context(), "ws_default", func(tx *db.Tx) error { // as if the lease had run out
			return tx.Exec(t.Context(), `UPDATE jobs SET lease_until = 1 WHERE workspace_id = :workspace`)
		})
		if err != nil {
			t.Fatal(err)
		}

		config := apptest.Config(t, location)
		config.DataDir = host.DataDir
		c := apptest.StartWith(t, config).System()
		job := c.Do("jobs.get", `{"id":%q,"wait_seconds":300}`, c.Do("jobs.list", `{}`).Get("0.id")).Want("status", "succeeded",
			"result.info.created", "4001", "result.info.unchanged", "0", "result.info.related_created", "1", "result.info.problems.*.line", "3|4004")
		expect(t, stored(), rows+1)
		c.Import("contacts", content.String()).Want("result.info.created", "0", "result.info.unchanged", "4001")
		c.Do("requests.undo", `{"id":%q,"dry_run":true,"wait_seconds":300}`, job.Get("request_id")).Want("result.info.deleted", "4002")
	})
}
