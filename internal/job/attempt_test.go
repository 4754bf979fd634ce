package job_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/audit"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/store/db"
)

func TestAQueuedToolIsAuthorisedAgainAsItStarts(t *testing.T) {
	each(t, func(t *testing.T, c *cluster) {
		s := c.node(0)
		revoked, narrowed, archived := s.Owner(), s.Owner().Elsewhere(), s.Owner().Elsewhere()
		want := map[string]string{}
		for code, as := range map[string]apptest.Client{"unauthorized": revoked, "module_not_enabled": narrowed, "workspace_not_found": archived} {
			want[as.Do("checksum.compute", `{"input":[%q],"wait_seconds":0}`, as.Upload("a.txt", strings.NewReader("a"))).ID()] = code
		}
		for id := range strings.SplitSeq(s.System().Do("tokens.list", `{}`).Get("*.id"), "|") {
			s.System().Do("tokens.revoke", `{"id":%q}`, id)
		}
		s.System().Do("workspaces.update", `{"slug":%q,"modules":["files"]}`, narrowed.Workspace())
		s.System().Do("workspaces.archive", `{"slug":%q}`, archived.Workspace())
		c.node(2)
		for id, code := range want {
			var workspace string
			if err := c.db.Global().Row(t.Context(), `SELECT workspace_id FROM jobs WHERE id = ?`, id).Scan(&workspace); err != nil {
				t.Fatal(err)
			}
			j, err := s.Queue.Watch(t.Context(), c.db.Read(workspace), id, 2*time.Minute, nil)
			if err != nil || j.Error == nil || string(j.Error.Code) != code {
				t.Errorf("the job is %s with %v (%v), want %s", j.Status, j.Error, err, code)
			}
		}
	})
}

func TestACommandsJobThatAServerTakesOverHasTheServersTimeLimit(t *testing.T) {
	each(t, func(t *testing.T, c *cluster) {
		c.config.Jobs.Timeout = time.Second
		system := c.node(0).System()
		id := c.start(system, "a") // which the host works itself
		work := c.next("a")
		if _, limited := work.ctx.Deadline(); limited {
			t.Error("a command's own job has a time limit")
		}
		// As if the command had died, and the job had been taken back.
		err := c.db.Write(t.Context(), "", func(tx *db.Tx) error {
			return tx.Global().Exec(t.Context(), `INSERT INTO jobs (workspace_id, id, account_id, request_id, tool, params, orders, status, progress, attempt, losses, created_at)
				SELECT workspace_id, 'job_left', account_id, request_id, tool, params, orders, 'queued', 0, 1, 1, created_at FROM jobs WHERE id = ?`, id)
		})
		if err != nil {
			t.Fatal(err)
		}
		c.node(2)
		system.Do("jobs.get", `{"id":"job_left","wait_seconds":120}`).Want("error.code", "timeout")
	})
}

func TestAPanicWhileStoringAResultFailsOnlyTheJob(t *testing.T) {
	each(t, func(_ *testing.T, c *cluster) {
		s := c.node(2)
		owner := s.Owner()
		id := c.start(owner, "a")
		work := c.next("a")
		s.Queue.Audit = audit.New(s.DB, s.Config.Logger, func(_ context.Context, tx *handler.Tx) error {
			if tx.Changes[0].Type == "job.succeeded" {
				panic("a listener's bug")
			}
			return nil
		})
		work.end <- nil
		owner.Do("jobs.get", `{"id":%q,"wait_seconds":120}`, id).Want("status", "failed", "error.code", "internal")
	})
}
