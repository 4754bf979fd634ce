package changeapi_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/audit"
	"github.com/bureauhq/bureau/internal/dispatch"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
)

func TestMain(m *testing.M) { apptest.Main(m) }

func TestEachVersionIsOneEntry(t *testing.T) {
	apptest.EachOwner(t, func(t *testing.T, c apptest.Client) {
		start := c.Do("changes.list", `{}`).Want("", "[]").NextCursor
		c.Do("custom_fields.create", `{"kind":"contacts","name":"tier","type":"text"}`)
		created := c.Do("contacts.create", `{"name":"Ana","city":"Oslo"}`)
		ana, twin := created.ID(), c.Do("contacts.create", `{"name":"Ana R","phone":"555 0100"}`).ID()
		c.Do("contacts.update", `{"id":%q,"custom_fields":{"tier":"gold"},"clear":["city"]}`, ana)
		c.Do("contacts.create", `{"name":"Never","dry_run":true}`)
		merge := c.Do("contacts.merge", `{"id":%q,"duplicate_id":%q}`, ana, twin)
		c.Do("requests.undo", `{"id":%q}`, merge.RequestID)
		c.Do("contacts.delete", `{"id":%q}`, twin)
		all := c.Do("changes.list", `{"cursor":%q}`, start).Want(
			"*.action", "created|created|updated|merged|updated|updated|restored|deleted", "*.version", "1|1|2|2|3|4|3|4",
			"*.fields", `["city","name"]|["name","phone"]|["city","custom_fields.tier"]|[]|["phone"]|["phone"]|[]|[]`,
			"3.id", twin, "3.merged_into", ana, "7.merged_into", "", "0.kind", "contacts", "0.account_id", c.Account, "0.request_id", created.RequestID)

		c.Do("contacts.purge", `{"id":%q}`, twin)
		last := c.Do("changes.list", `{"cursor":%q}`, all.NextCursor).Want("*.action", "purged", "0.version", "5").NextCursor
		if again := c.Do("changes.list", `{"cursor":%q}`, last).Want("", "[]"); again.NextCursor != last {
			t.Errorf("the cursor moved from %s to %s", last, again.NextCursor)
		}
		c.Do("changes.list", `{"limit":2}`).Want("*.version", "1|1", "1.fields", "[]")
		c.Do("changes.list", `{"cursor":"now"}`).Want("", "[]")
	})
}

func TestOnlyKindsThatTheCallerMayGet(t *testing.T) {
	apptest.EachOwner(t, func(t *testing.T, c apptest.Client) {
		c.Do("deals.create", `{"name":"Renewal"}`)
		c.Do("contacts.create", `{"name":"Ana"}`)
		c.Do("tasks.create", `{"title":"Call"}`)
		c.WithScopes("tasks:read").Do("changes.list", `{"limit":1}`).Want("*.kind", "tasks")
		c.WithScopes("audit:read").Do("changes.list", `{}`).Want("", "[]")
		c.Denying("deals.get").Do("changes.list", `{}`).Want("*.kind", "contacts|tasks")
		c.Do("changes.list", `{"kinds":["tasks,deals"]}`).Want("*.kind", "deals|tasks")
		c.WithScopes("tasks:read").Fail(fault.MissingRequiredScope, "changes.list", `{"kinds":["deals"]}`)
		e := c.WithScopes("tasks:read").Invalid("kinds[0]", "changes.list", `{"kinds":["deal"]}`)
		if got := strings.Join(e.FieldErrors[0].AllowedValues, " "); got != "tasks" {
			t.Errorf("it offers %s", got)
		}
		stranger := c.Elsewhere()
		stranger.Do("changes.list", `{}`).Want("", "[]")
		stranger.Fail(fault.BadRequest, "changes.list", `{"cursor":%q}`, c.Do("changes.list", `{}`).NextCursor)
	})
}

// wait starts a call that waits, and returns once it has begun.
func wait(t *testing.T, c apptest.Client, members string) <-chan op.Result {
	cursor, done := c.Do("changes.list", `{"cursor":"now"}`).NextCursor, make(chan op.Result, 1)
	go func() { done <- c.Try("changes.list", `{"cursor":%q,"wait_seconds":300%s}`, cursor, members) }()
	for c.Server.InFlight(dispatch.Waits) == 0 && t.Context().Err() == nil {
		time.Sleep(time.Millisecond)
	}
	return done
}

func TestAWaitEndsWithAChangeOrALostRight(t *testing.T) {
	apptest.EachOwner(t, func(t *testing.T, c apptest.Client) {
		done := wait(t, c, `,"kinds":["tasks"]`)
		c.Do("contacts.create", `{"name":"Ana"}`)
		task := c.Do("tasks.create", `{"title":"Call"}`).ID()
		if got := <-done; got.Err != nil || !strings.Contains(string(got.Data), task) || strings.Contains(string(got.Data), "contacts") {
			t.Errorf("got %s, %v", got.Data, got.Err)
		}
		leaver := c.Member(op.Agent)
		done = wait(t, leaver, "")
		c.Do("accounts.delete", `{"id":%q}`, leaver.Account)
		if got := <-done; got.Err == nil || got.Err.Code != fault.Unauthorized {
			t.Errorf("got %s, %v", got.Data, got.Err)
		}
	})
}

func TestACursorThatCannotBeFollowedSaysToExport(t *testing.T) {
	apptest.EachOwner(t, func(t *testing.T, c apptest.Client) {
		old := c.Do("changes.list", `{}`).NextCursor
		c.Do("tasks.create", `{"title":"One"}`)
		recent := c.Do("changes.list", `{}`).NextCursor
		two := c.Do("tasks.create", `{"title":"Two"}`).ID()
		if err := c.Server.Audit.PruneChanges(t.Context(), time.Now().Add(time.Hour)); err != nil {
			t.Fatal(err)
		}
		if e := c.Fail(fault.Conflict, "changes.list", `{"cursor":%q}`, old); !strings.Contains(e.Remediation, "export") {
			t.Errorf("got %s", e.Remediation)
		}
		c.Do("changes.list", `{"cursor":%q}`, recent).Want("*.id", two)
		last := c.Do("changes.list", `{}`).Want("*.id", two).NextCursor

		other := apptest.Start(t).Owner() // as after a restore: the same positions, and other events
		other.Fail(fault.Conflict, "changes.list", `{"cursor":%q}`, last)
		for range 5 {
			other.Do("tasks.create", `{"title":"Other"}`)
		}
		other.Fail(fault.Conflict, "changes.list", `{"cursor":%q}`, last)
	})
}

// A transaction that began and wrote first, but commits last, is not skipped.
func TestALateCommitComesAfterTheCursor(t *testing.T) {
	s := apptest.StartWith(t, apptest.Config(t, dbtest.New(t, db.PostgreSQL)))
	c := s.Owner()
	written, proceed, done := make(chan struct{}), make(chan struct{}), make(chan op.Result)
	s.Audit.Listen(func(_ context.Context, tx *handler.Tx) error {
		if tx.Operation.ID == "deals.create" {
			close(written)
			<-proceed
		}
		return nil
	})
	go func() { done <- c.Try("deals.create", `{"name":"Slow"}`) }()
	<-written
	c.Do("tasks.create", `{"title":"Quick"}`)
	first := c.Do("changes.list", `{}`).Want("*.kind", "tasks")
	close(proceed)
	<-done
	c.Do("changes.list", `{"cursor":%q}`, first.NextCursor).Want("*.kind", "deals")
}

func TestTheLogsOwnReaderHasEveryEventWithItsStates(t *testing.T) {
	apptest.EachOwner(t, func(t *testing.T, c apptest.Client) {
		const workspace = "ws_default"
		after, err := c.Server.Audit.Head(t.Context(), workspace)
		if err != nil {
			t.Fatal(err)
		}
		c.Import("tasks", "title\nCall\n")
		var behind bool
		if err := c.Server.DB.Read(workspace).Row(t.Context(), `SELECT `+audit.Behind(":workspace", "?"), after).Scan(&behind); err != nil || !behind {
			t.Errorf("behind is %v, %v", behind, err)
		}
		until, err := c.Server.Audit.Wait(t.Context(), workspace, after, time.Minute)
		if err != nil {
			t.Fatal(err)
		}
		entries, next, err := c.Server.Audit.Read(t.Context(), audit.Range{Workspace: workspace, After: after, Until: until, Limit: 10})
		var types []string
		for _, e := range entries {
			types = append(types, e.Type)
		}
		if got := strings.Join(types, " "); err != nil || next != until || got != "file.uploaded job.queued task.created job.succeeded" {
			t.Fatalf("got %s, up to %d of %d, %v", got, next, until, err)
		}
		if e := entries[2]; e.Before != nil || !strings.Contains(string(e.After), "Call") || e.Operation != "tasks.import" {
			t.Errorf("got %+v", e)
		}
	})
}
