package catalogapi_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
)

func TestSearchPutsTheRightOperationNearTheTop(t *testing.T) {
	t.Parallel()
	agent := apptest.Start(t).Owner().Over(op.MCP)
	for query, name := range map[string]string{
		"merge pdf": "pdf_merge", "combine two PDFs": "pdf_merge", "make a photo smaller": "image_resize", "compres image": "image_compress",
		"import leads from csv": "leads_import", "convert a lead": "leads_convert", "read text from a scan": "image_ocr",
		"attach a file to a deal": "files_attach", "add a follow-up task": "tasks_create", "undo my last change": "requests_undo",
		"search everything": "records_search", "unzip": "archive_extract", "find duplicate contacts": "contacts_duplicates",
		"undelete a company": "companies_restore", "answer a ticket": "tickets_reply", "contatcs create": "contacts_create",
		"word to pdf": "document_convert", "log a call": "activity_create", "export deals to excel": "deals_export",
	} {
		if found := agent.Do("operations.list", `{"query":%q,"limit":3}`, query).Get("*.name"); !slices.Contains(strings.Split(found, "|"), name) {
			t.Errorf("%q finds %s, and not %s", query, found, name)
		}
	}
	agent.Do("operations.list", `{"query":"zzzzzzzz"}`).Want("", "[]")
}

func TestPagesHoldAllThatTheCallerMayUse(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t).Owner().Member(op.Agent, op.CRM.Read()).Denying("deals.*")
	var ids []string
	for cursor, more := "", true; more; more = cursor != "" {
		page := c.Do("operations.list", `{"limit":7,"cursor":%q}`, cursor)
		ids, cursor = append(ids, strings.Split(page.Get("*.id"), "|")...), page.NextCursor
	}
	whole := c.Do("operations.list", `{"limit":100}`).Get("*.id")
	if strings.Join(ids, "|") != whole || !slices.Contains(ids, "contacts.get") || slices.Contains(ids, "contacts.create") || slices.Contains(ids, "deals.get") {
		t.Errorf("the pages hold %v, and the whole list %s", ids, whole)
	}
	c.Fail(fault.BadRequest, "operations.list", `{"cursor":"Nw"}`)
}

func TestGetSaysHowToCall(t *testing.T) {
	t.Parallel()
	owner := apptest.Start(t).Owner()
	detail := owner.Do("operations.get", `{"name":"contacts_create"}`).
		Want("route", "POST /v1/contacts", "command", "bureau contacts create", "scope", "crm:write", "read_only", "false", "input_schema.required", `["name"]`)
	owner.Invoke(op.Call{Name: detail.Get("name"), Args: json.RawMessage(detail.Get("example"))})
	owner.Do("contacts.list", `{}`).Want("*.name", detail.Get("example.name"))

	owner.Do("operations.get", `{"name":"contacts.delete"}`).Want("summary", "Delete a contact; contacts.restore brings it back.")
	owner.Over(op.MCP).Do("operations.get", `{"name":"contacts_delete"}`).Want("summary", "Delete a contact; contacts_restore brings it back.")

	if e := owner.Fail(fault.ToolNotFound, "operations.get", `{"name":"contact_create"}`); e.Suggestions[0] != "contacts_create" {
		t.Errorf("it suggests %v", e.Suggestions)
	}
	if e := owner.Fail(fault.ToolNotFound, "operations.get", `{"name":"zzzzzzzz"}`); strings.Contains(e.Remediation, "suggestions") {
		t.Errorf("with %v to suggest, it says %q", e.Suggestions, e.Remediation)
	}
	if e := owner.Denying("contacts.create").Fail(fault.ToolNotFound, "operations.get", `{"name":"contacts_create"}`); slices.Contains(e.Suggestions, "contacts_create") {
		t.Error("it suggests what is hidden")
	}
}
