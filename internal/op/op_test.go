package op_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
)

func query[In any](id, route string) *op.Operation {
	return handler.Query(op.Spec{ID: id, Route: route, Summary: "S", Example: "{}", Scope: op.CRM.Read()},
		func(context.Context, *handler.Request, In) (struct{}, error) { return struct{}{}, nil })
}

func TestBadDeclarationsStopStartUp(t *testing.T) {
	type none = struct{}
	type global struct {
		Server string `json:"server" doc:"D"`
	}
	type bare struct {
		Name string `json:"name"`
	}
	for want, operations := range map[string][]*op.Operation{
		"":                     {query[none]("a.b", "GET /v1/a")},
		"has the MCP name of":  {query[none]("a.b_c", "GET /v1/a"), query[none]("a_b.c", "GET /v1/b")},
		"has the route of":     {query[none]("a.b", "GET /v1/a"), query[none]("a.c", "GET /v1/a")},
		"whose name is taken":  {query[global]("a.b", "GET /v1/a")},
		"needs a doc tag":      {query[bare]("a.b", "GET /v1/a")},
		"for the wildcard id":  {query[none]("a.b", "GET /v1/a/{id}")},
		"must use GET":         {query[none]("a.b", "POST /v1/a")},
		"but open to others":   {query[none]("a.b", "GET /v1/admin/a")},
		"of the form group.ve": {query[none]("Ab", "GET /v1/a")},
	} {
		_, err := op.NewCatalog(operations...)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// TestPermitChecksInOrder mends a caller one fault at a time.
func TestPermitChecksInOrder(t *testing.T) {
	o := &op.Operation{Spec: op.Spec{ID: "contacts.delete", Module: op.CRM, Scope: op.CRM.Write()}}
	c := &op.Caller{Role: op.ReadOnly, Scopes: []op.Scope{op.CRM.Read()}, Patterns: []op.Patterns{
		{Allow: []string{"image.*"}}, {Allow: []string{"*"}, Deny: []string{"*.delete"}},
	}}
	for _, step := range []struct {
		want fault.Code
		mend func()
	}{
		{fault.Forbidden, func() { c.Role = op.Agent }},
		{fault.ModuleNotEnabled, func() { c.Workspace.Modules = op.Modules() }},
		{fault.MissingRequiredScope, func() { c.Scopes = []op.Scope{op.CRM.Write()} }},
		{fault.PermissionDenied, func() { c.Patterns = c.Patterns[1:] }},
		{fault.PermissionDenied, func() { c.Patterns[0].Deny = nil }},
	} {
		if err := c.Permit(o); !errors.Is(err, step.want) {
			t.Fatalf("got %v, want %s", err, step.want)
		}
		step.mend()
	}
	if err := c.Permit(o); err != nil || !c.Holds(op.CRM.Read()) || c.Holds(op.Tasks.Read()) {
		t.Errorf("crm:write must give this call and crm:read, and no more: %v", err)
	}
}
