package supervise_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
)

func TestABudgetStopsACallWhole(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ana := s.SetUp("ana")
		ana.Do("workspaces.update", `{"slug":"default","time_zone":"Asia/Kolkata"}`)
		clerk := ana.Agent("clerk", `"daily_changes":300,"daily_runs":1,"approve":["*.delete"]`)
		table := clerk.Upload("a.csv", strings.NewReader(people(301, "Clerk")))
		e := clerk.Fail(fault.BudgetExceeded, "contacts.import", `{"input":%q,"wait_seconds":300}`, table)
		if e.Budget != "daily_changes" || e.Retryable || e.ResetsAt.Format("15:04") != "18:30" || time.Until(e.ResetsAt) > 24*time.Hour {
			t.Errorf("got %+v", e)
		}
		wantContacts(t, ana, 0)
		clerk.Import("contacts", people(298, "Clerk"))
		const create = `{"name":"Bo","idempotency_key":"k"}`
		id := clerk.Do("contacts.create", create).ID()
		clerk.Do("contacts.create", create)
		clerk.Do("contacts.create", `{"name":"Preview","dry_run":true}`)
		clerk.Do("contacts.update", `{"id":%q,"name":"Bo"}`, id)
		approval := clerk.Held("contacts.delete", byID, id)
		clerk.Do("workspace.get", `{}`).Want("budgets.*.budget", "daily_changes|daily_runs", "budgets.*.remaining", "1|1")

		const step = `{"operation":"tasks.create","arguments":{"title":"T"}}`
		clerk.Fail(fault.BudgetExceeded, "batch.run", `{"steps":[%s,%s]}`, step, step)
		clerk.Do("batch.run", `{"steps":[%s]}`, step)
		clerk.Fail(fault.BudgetExceeded, "tasks.delete", byID, ana.Do("tasks.list", `{}`).Get("*.id"))
		ana.Approve(approval).Want("status", "failed", "error.code", "budget_exceeded")

		clerk.Do("checksum.compute", `{"input":[%q]}`, table)
		if e := clerk.Fail(fault.BudgetExceeded, "checksum.compute", `{"input":[%q]}`, table); e.Budget != "daily_runs" {
			t.Errorf("the budget is %s", e.Budget)
		}
		ana.Do("accounts.budgets", `{"id":"clerk"}`).Want("*.used", "300|1")
		alter(t, s, `UPDATE budget_use SET day = '2020-01-01'`)
		contact(clerk, "Tomorrow")
		ana.Do("accounts.budgets", `{"id":"clerk"}`).Want("*.used", "1|0")
	})
}

func TestFiftyWritersOnThreeNodesStopAtTheBudget(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		s.System().Do("accounts.create", `{"username":"clerk","daily_changes":77}`)
		var nodes []apptest.Client
		for _, node := range []*apptest.Server{s, apptest.StartWith(t, s.Config), apptest.StartWith(t, s.Config)} {
			nodes = append(nodes, node.System().Agent("clerk", ""))
		}
		table := nodes[0].Upload("a.csv", strings.NewReader(people(30, "Clerk")))
		codes := together(51, func(i int) (last op.Result) {
			if i == 50 {
				nodes[0].Try("contacts.import", `{"input":%q,"wait_seconds":300}`, table)
			}
			for last.Err == nil {
				last = nodes[i%3].Try("contacts.create", `{"name":"Bo"}`)
			}
			return last
		})
		if codes = slices.Compact(codes); len(codes) != 1 || codes[0] != "budget_exceeded" {
			t.Errorf("the writers stopped with %v", codes)
		}
		wantContacts(t, s.System(), 77)
	})
}

func TestACredentialHasItsOwnRate(t *testing.T) {
	t.Parallel()
	ana := apptest.Start(t).SetUp("ana")
	slow := ana.Agent("clerk", `"rate_limit":2`)
	if rate := slow.Do("contacts.list", `{}`).Rate; rate.Limit != 2 || rate.Remaining != 1 {
		t.Errorf("the rate is %+v", rate)
	}
	slow.Do("contacts.list", `{}`)
	slow.Fail(fault.RateLimited, "contacts.list", `{}`)
	ana.Agent("clerk", "").Do("contacts.list", `{}`)
}

func TestAPausedAccountStopsWithItsJobsAndThenGoesOn(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ana := s.SetUp("ana")
		clerk := ana.Agent("clerk", "")
		const rows = 3000
		job := clerk.Do("contacts.import", `{"input":%q,"wait_seconds":0}`, clerk.Upload("a.csv", strings.NewReader(people(rows, "Clerk")))).ID()
		if ana.Do("accounts.pause", `{"id":"clerk"}`).Get("paused_at") == "" {
			t.Error("the account does not say that it is paused")
		}
		stopped := *ana.Do("contacts.list", `{"limit":1,"count":true}`).Total
		clerk.Fail(fault.Forbidden, "contacts.list", `{}`)
		ana.Fail(fault.Conflict, "accounts.pause", `{"id":"ana"}`)
		ana.Import("tasks", "title\nAnother account's job runs\n")
		if wantContacts(t, ana, stopped); stopped < rows {
			ana.Do("jobs.get", byID, job).Want("status", "queued")
		}
		ana.Do("accounts.resume", `{"id":"clerk"}`).Want("paused_at", "")
		clerk.Do("jobs.get", `{"id":%q,"wait_seconds":300}`, job).Want("status", "succeeded", "result.info.created", "3000")
	})
}

// BenchmarkCreate shows what supervision adds to a write.
func BenchmarkCreate(b *testing.B) {
	for _, c := range [][2]string{{"unsupervised", ""}, {"rules", `"approve":["*.delete","contacts.create if after.title == 'Chief'"]`}, {"budget", `"daily_changes":1000000000`}} {
		b.Run(c[0], func(b *testing.B) {
			clerk := apptest.Start(b).System().Agent("clerk", c[1])
			for b.Loop() {
				contact(clerk, "Bo")
			}
		})
	}
}
