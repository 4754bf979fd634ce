package mcp_test

import (
	"strings"
	"testing"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
)

func TestArgumentsAreReadAsModelsSendThem(t *testing.T) {
	eachWay(t, func(t *testing.T, owner apptest.Client, connect func(apptest.Client) *client) {
		c := connect(owner)
		company := c.do("companies_create", `{"name":"Acme","tags":"one"}`)
		want(t, company, "tags", `["one"]`)
		contact := c.do("contacts_create", `{"name":"Ana","email":"ana@example.com","company_id":%q,"postal_code":"02134","tags":"[\"a\"]"}`, company.Get("id"))
		want(t, contact, "tags", `["a"]`, "postal_code", "02134")

		id := contact.Get("id")
		want(t, c.do("contacts_update", `{"id":%q,"name":"Z","email":"","company_id":null}`, id),
			"name", "Z", "email", "ana@example.com", "company_id", company.Get("id").Str)
		want(t, c.do("contacts_update", `{"id":%q,"clear":"email"}`, id), "email", "")

		c.do("call_write", `{"name":"contacts_create","arguments":"{\"name\":\"Bo\"}"}`)
		page := c.call("contacts_list", `{"limit":"1"}`).Get("structuredContent")
		want(t, page, "data.#.name", `["Bo"]`)
		want(t, c.do("contacts_list", `{"limit":"5","cursor":%q}`, page.Get("next_cursor")), "#.name", `["Z"]`)
	})
}

func TestACreateSentAgainIsMadeOnce(t *testing.T) {
	eachWay(t, func(t *testing.T, owner apptest.Client, connect func(apptest.Client) *client) {
		const args = `{"name":"Ana","idempotency_key":"k"}`
		c, id := connect(owner), owner.Do("contacts.create", args).ID()
		want(t, c.call("contacts_create", args), "structuredContent.replayed", "true", "structuredContent.data.id", id)
		want(t, c.call("call_write", `{"name":"contacts_create","arguments":%s}`, args), "structuredContent.replayed", "true")
		c.fail(fault.IdempotencyConflict, "contacts_create", `{"name":"Bo","idempotency_key":"k"}`)
		owner.Do("contacts.list", `{}`).Want("*.id", id)
	})
}

func TestWrappersOnlyUnwrap(t *testing.T) {
	eachWay(t, func(t *testing.T, owner apptest.Client, connect func(apptest.Client) *client) {
		c := connect(owner)
		_, text := c.fail(fault.PermissionDenied, "call_read", `{"name":"contacts_create","arguments":{"name":"Ana"}}`)
		contains(t, text, "call_write")
		c.fail(fault.PermissionDenied, "call_read", `{"name":"checksum_compute","arguments":{"input":"a.txt"}}`)
		want(t, c.do("call_read", `{"name":"contacts_list"}`), "#", "0")
		want(t, c.do("call_read", `{"name":"contacts.list"}`), "#", "0")

		made := c.call("call_write", `{"name":"contacts_create","arguments":{"name":"Ana"}}`)
		trace := owner.Do("requests.get", `{"id":%q}`, made.Get("structuredContent.request_id"))
		contains(t, string(trace.Data), `"operation":"contacts.create"`, `"interface":"mcp"`)

		reader := connect(owner.WithScopes(op.CRM.Read()))
		e, _ := reader.fail(fault.MissingRequiredScope, "call_write", `{"name":"contacts_create","arguments":{"name":"Bo"}}`)
		want(t, e, "required_scope", "crm:write")

		e, _ = c.fail(fault.ToolNotFound, "call_read", `{"name":"contact_list"}`)
		want(t, e, "suggestions.0", "contacts_list")
		_, text = c.fail(fault.ValidationFailed, "call_write", `{"name":"contacts_create","email":"a@example.com"}`)
		contains(t, text, "inside arguments")
	})
}

func TestErrorTextIsEnoughToRepairTheCall(t *testing.T) {
	eachWay(t, func(t *testing.T, owner apptest.Client, connect func(apptest.Client) *client) {
		c := connect(owner)
		_, text := c.fail(fault.ValidationFailed, "tasks_create", `{"titel":"Call","status":"later"}`)
		contains(t, text, "Did you mean 'title'?", "title: This field is required.", "in_progress", "Valid arguments look like")

		id := c.do("contacts_create", `{"name":"Ana","email":"ana@example.com"}`).Get("id").Str
		_, text = c.fail(fault.Conflict, "contacts_create", `{"name":"Ana","email":"ana@example.com"}`)
		contains(t, text, id)
		_, text = c.fail(fault.VersionConflict, "contacts_update", `{"id":%q,"name":"Z","if_version":7}`, id)
		contains(t, text, "current_version: 1")

		e, text := c.fail(fault.InvalidInput, "image_convert", `{"input":"a.png","format":"jpeg","quality":101}`)
		want(t, e, "param", "quality", "message", "must be at most 100", "detail", "")
		contains(t, text, "invalid input for 'quality'")
	})
}

func TestBadMessagesGetJSONRPCErrors(t *testing.T) {
	eachWay(t, func(t *testing.T, owner apptest.Client, connect func(apptest.Client) *client) {
		c := connect(owner)
		for _, bad := range []struct{ message, code, cause string }{
			{`{"jsonrpc":`, "-32700", "bad_request"},
			{"\"\xff\"", "-32700", "bad_request"},
			{`[]`, "-32600", "bad_request"},
			{`{"id":1,"method":"ping"}`, "-32600", "bad_request"},
			{`{"jsonrpc":"2.0","method":"tools/list"}`, "-32600", "bad_request"},
			{request("tools/run", `{}`), "-32601", "bad_request"},
			{request("tools/call", `null`), "-32602", "bad_request"},
			{request("tools/call", `{"name":5}`), "-32602", "bad_request"},
			{request("tools/call", `{"name":"contact_create"}`), "-32602", "tool_not_found"},
			{request("resources/read", `{"uri":"bureau://files/file_none"}`), "-32602", "not_found"},
		} {
			response := c.say(bad.message)
			want(t, response, "error.code", bad.code, "error.data.code", bad.cause)
			if !strings.HasPrefix(response.Get("error.data.request_id").Str, "req_") || strings.Contains(response.Raw, "Go ") {
				t.Errorf("%s: got %s", bad.message, response)
			}
		}
		c.fail(fault.BadRequest, "contacts_list", `[1]`)
		c.do("contacts_list", `{}`) // the session has survived
	})
}
