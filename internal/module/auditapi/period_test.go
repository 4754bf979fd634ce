package auditapi_test

import (
	"testing"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/audit"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

func TestHistoryByAccountAndPeriod(t *testing.T) {
	apptest.EachOwner(t, func(t *testing.T, owner apptest.Client) {
		clerk := owner.Member(op.Agent, "tasks:write")
		task := clerk.Do("tasks.create", `{"title":"Call"}`)
		at := task.Get("created_at")
		for operation, id := range map[string]string{"audit.list": "*.request_id", "requests.list": "*.id"} {
			owner.Do(operation, `{"account":%q,"since":"2h"}`, clerk.Account).Want(id, task.RequestID)
			owner.Do(operation, `{"account":%q,"since":%q,"until":%q}`, clerk.Account, at, at[:10]).Want(id, task.RequestID)
			owner.Do(operation, `{"account":%q,"until":"1h"}`, clerk.Account).Want(id, "")
			owner.Do(operation, `{"since":"2999-01-01"}`).Want(id, "")
			owner.Invalid("since until", operation, `{"since":"yesterday","until":"1/2/2025"}`)
			owner.Invalid("until", operation, `{"since":"1h","until":"2h"}`)
		}
		clerk.Do("requests.list", `{"account":"me"}`).Want("*.id", task.RequestID)
		clerk.Fail(fault.MissingRequiredScope, "requests.list", `{"account":%q}`, owner.Account)

		// A job that was asked for yesterday, and runs now.
		late := &handler.Request{
			ID: ids.Floor("req", time.Now().Add(-24*time.Hour)), Now: db.Now(), Operation: owner.Server.Catalog.ByID("tasks.import"),
			Caller: &op.Caller{Workspace: op.Workspace{ID: "ws_default"}},
		}
		err := audit.New(owner.Server.DB, nil).Write(t.Context(), late, func(tx *handler.Tx) error {
			tx.Record(handler.Change{Type: "task.created"})
			tx.Record(handler.Change{Type: "task.updated"})
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		owner.Do("audit.list", `{"operation":"tasks.import","since":"1h"}`).Want("*.type", "task.updated|task.created")
		owner.Do("audit.list", `{"operation":"tasks.import","until":"1h"}`).Want("*.type", "")
	})
}
