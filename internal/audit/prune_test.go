package audit_test

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/audit"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
)

func TestPruneKeepsEachThingForItsTime(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		const day = 24 * time.Hour
		ctx, d, began := t.Context(), dbtest.Open(t, location), time.Now()
		log := audit.New(d, slog.New(slog.DiscardHandler))
		request := func(name, account string, code fault.Code, job string) *audit.Request {
			r := &audit.Request{ID: ids.New("req"), Name: name, Account: account, Status: 200, Job: job, Began: began}
			if account != "" {
				r.Workspace = "ws_default"
			}
			if code != "" {
				r.Err, r.Status = fault.New(code), code.Info().HTTPStatus
			}
			return r
		}
		for _, r := range []*audit.Request{
			request("write", "a", "", ""), request("run", "a", fault.Failed, "job_1"), request("stranger", "", fault.Unauthorized, ""),
			request("refusal", "a", fault.Forbidden, ""), request("neighbour", "b", fault.NotFound, ""),
		} {
			log.Finish(ctx, r, true)
		}
		var newest string
		err := d.Write(ctx, "ws_default", func(tx *db.Tx) error {
			for range 5600 {
				r := request("flood", "a", fault.NotFound, "")
				if newest = r.ID; audit.Store(ctx, tx, r) != nil {
					t.Error("cannot store the flood")
				}
			}
			err := tx.Exec(ctx, `INSERT INTO audit_events (workspace_id, id, account_id, credential_id, interface, operation, type, created_at)
				VALUES (:workspace, 'evt_1', 'a', '', 'cli', 'contacts.create', 'contact.created', ?)`, began)
			if err != nil {
				return err
			}
			return tx.Exec(ctx, `INSERT INTO idempotency_keys (workspace_id, account_id, key, fingerprint, request_id, status, created_at)
				VALUES (:workspace, 'a', 'k', '', '', 200, ?)`, began)
		})
		if err != nil || log.Flush(ctx) != nil {
			t.Fatal(err)
		}

		for _, step := range []struct {
			after time.Duration
			want  string
		}{
			{time.Hour, "counts:5 events:2 flood:5000 keys:1 neighbour:1 refusal:1 run:1 stranger:1 write:1"},
			{2 * day, "counts:5 events:2 flood:5000 keys:1 neighbour:1 refusal:1 run:1 write:1"},
			{29 * day, "counts:5 events:1 keys:1 run:1 write:1"},
			{31 * day, "counts:5 events:1 run:1 write:1"},
			{61 * day, "counts:5 events:1"},
			{101 * day, "events:1"},
		} {
			if err := log.Prune(ctx, began.Add(step.after), 60*day); err != nil {
				t.Fatal(err)
			}
			left, err := db.All(ctx, d.Global(), func(row db.Scanner) (string, error) {
				var name, count string
				err := row.Scan(&name, &count)
				return fmt.Sprint(name, ":", count), err
			}, `SELECT name, COUNT(*) FROM (SELECT name FROM requests UNION ALL SELECT 'keys' FROM idempotency_keys
				UNION ALL SELECT 'counts' FROM call_counts UNION ALL SELECT 'events' FROM audit_events) AS kept GROUP BY 1 ORDER BY 1`)
			if got := strings.Join(left, " "); err != nil || got != step.want {
				t.Errorf("after %v: %s (%v), want %s", step.after, got, err, step.want)
			}
			if _, err := audit.Find(ctx, d.Read("ws_default"), newest, false); err != nil && step.after == time.Hour {
				t.Errorf("the newest of the flood: %v", err)
			}
		}
	})
}
