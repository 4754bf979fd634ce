package auditapi_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
)

const byID = `{"id":%q}`

func TestWhoMayTraceWhat(t *testing.T) {
	apptest.Each(t, func(_ *testing.T, s *apptest.Server) {
		owner := s.Owner()
		agent, auditor := owner.Member(op.Agent, op.CRM.Write()), owner.Member(op.Member, op.AuditRead)
		made := agent.Do("contacts.create", `{"name":"Ana","email":"ana@example.com","idempotency_key":"k"}`)

		agent.Do("requests.get", byID, made.RequestID).Want("operation", "contacts.create", "status", "201", "interface", "rest",
			"audit_events.*.type", "contact.created", "audit_events.0.after.name", "Ana", "log.request_id", made.RequestID)
		auditor.Do("requests.get", byID, made.RequestID).Want("audit_events.0.after", "null", "audit_events.0.redacted", "true")
		owner.Member(op.Member, op.CRM.Read()).Fail(fault.MissingRequiredScope, "requests.get", byID, made.RequestID)
		owner.Elsewhere().Fail(fault.ResourceNotFound, "requests.get", byID, made.RequestID)

		again := agent.Do("contacts.create", `{"email":"ana@example.com","name":"Ana","idempotency_key":"k"}`)
		agent.Do("requests.get", byID, again.RequestID).Want("replay_of", made.RequestID, "audit_events", "[]")
		agent.Fail(fault.ResourceNotFound, "requests.get", byID, agent.Do("contacts.list", `{}`).RequestID)

		taken := agent.Fail(fault.Conflict, "contacts.create", `{"name":"B","email":"ana@example.com"}`)
		owner.Do("requests.get", byID, taken.RequestID).Want("error.existing_id", made.ID())
		auditor.Do("requests.get", byID, taken.RequestID).Want("error.code", "conflict", "error.existing_id", "")

		refused := agent.Fail(fault.MissingRequiredScope, "tasks.list", `{}`)
		auditor.Do("audit.list", `{"type":"request.refused","account":%q}`, agent.Account).
			Want("*.request_id", refused.RequestID, "0.after.code", "missing_required_scope")
		owner.Do("audit.list", `{"subject_id":%q}`, made.ID()).Want("*.request_id", made.RequestID)
		agent.Do("requests.list", `{"failed":true}`).Want("*.error.code", "missing_required_scope|conflict|resource_not_found")

		stranger := apptest.Client{Server: s, Origin: op.Origin{Interface: op.REST}}
		anonymous := stranger.Invoke(op.Call{Name: "GET /v1/\x00\xff", Refusal: fault.NoSuch("route", "?")}).RequestID
		owner.Fail(fault.ResourceNotFound, "requests.get", byID, anonymous)
		s.System().Do("requests.get", byID, anonymous).Want("status", "401", "account", "")
	})
}

func TestAUsernameStandsForThisWorkspacesAccount(t *testing.T) {
	apptest.EachOwner(t, func(_ *testing.T, owner apptest.Client) {
		made := owner.Agent("clerk", "").Do("tasks.create", `{"title":"Here"}`)
		owner.Elsewhere().Agent("clerk", "").Do("tasks.create", `{"title":"Elsewhere"}`)
		owner.Do("audit.list", `{"account":"Clerk"}`).Want("*.request_id", made.RequestID)
		owner.Do("requests.list", `{"account":"clerk"}`).Want("*.id", made.RequestID)
		owner.Do("accounts.delete", `{"id":"clerk"}`)
		owner.Do("audit.list", `{"account":"clerk"}`).Want("*.request_id", made.RequestID)
	})
}

func TestOnlyOperatorsSeeTheCause(t *testing.T) {
	broken := handler.Query(op.Spec{ID: "test.fail", Route: "GET /v1/fail", Summary: "Fail.", Example: `{}`},
		func(context.Context, *handler.Request, struct{}) (struct{}, error) {
			return struct{}{}, errors.New("disk on fire")
		})
	dbtest.Each(t, func(t *testing.T, location string) {
		s := apptest.StartWith(t, apptest.Config(t, location), broken)
		owner := s.Owner()
		id := owner.Fail(fault.InternalError, "test.fail", `{}`).RequestID
		if shown := owner.Do("requests.get", byID, id).Data; strings.Contains(string(shown), "fire") {
			t.Errorf("an owner is shown %s", shown)
		}
		s.System().Do("requests.get", byID, id).Want("cause", "disk on fire", "log.cause", "disk on fire")
	})
}

func TestAFloodOfFailuresHidesNoOther(t *testing.T) {
	s := apptest.Start(t)
	owner := s.Owner()
	flooder := owner.Member(op.Agent)
	var last string
	for range 301 {
		last = flooder.Invalid("name", "contacts.create", `{}`).RequestID
	}
	owner.Fail(fault.ResourceNotFound, "requests.get", byID, last)
	owner.Do("requests.get", byID, flooder.Fail(fault.ResourceNotFound, "contacts.get", byID, "con_0").RequestID)

	var fields []string
	for i := range 1000 {
		fields = append(fields, fmt.Sprintf(`"%s%d":1`, strings.Repeat("x", 1000), i))
	}
	huge := owner.Fail(fault.ValidationFailed, "contacts.create", `{%s}`, strings.Join(fields, ","))
	if size := len(owner.Do("requests.get", byID, huge.RequestID).Data); size > 20<<10 {
		t.Errorf("%d bytes are stored for one failure", size)
	}
}

func TestReadsAreCounted(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		c := s.Owner().Elsewhere()
		for range 3 {
			c.Do("contacts.list", `{}`)
		}
		c.Invalid("limit", "contacts.list", `{"limit":0}`)
		if err := s.Audit.Flush(t.Context()); err != nil {
			t.Fatal(err)
		}
		c.Do("usage.get", `{}`).Want("by_operation.0", `{"name":"contacts.list","calls":4,"errors":1}`, "by_code.*.name", "validation_failed", "by_account.*.calls", "4|2")
	})
}

func TestEventsNameTheirCredentialAndInterface(t *testing.T) {
	apptest.EachOwner(t, func(_ *testing.T, owner apptest.Client) {
		agent := owner.Member(op.Agent, op.CRM.Write()).Over(op.MCP)
		made := agent.Do("contacts.create", `{"name":"Ana"}`)
		agent.Fail(fault.MissingRequiredScope, "tasks.list", `{}`)
		token := owner.Do("requests.get", byID, made.RequestID).Get("credential_id")
		owner.Do("audit.list", `{"account":%q}`, agent.Account).Want("*.credential_id", token+"|"+token, "*.interface", "mcp|mcp")
	})
}
