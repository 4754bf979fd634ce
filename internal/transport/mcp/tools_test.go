package mcp_test

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

func TestDefaultListIsSmallAndWhole(t *testing.T) {
	eachWay(t, func(t *testing.T, owner apptest.Client, connect func(apptest.Client) *client) {
		c := connect(owner)
		names, size := c.tools(), len(c.say(request("tools/list", `{}`)).Raw)
		t.Logf("%d tools in %d bytes", len(names), size)
		if len(names) > 40 || size > 45_000 {
			t.Error("the list is too large")
		}
		left := []string{"files_upload_url", "files_download_url"}
		if strings.HasSuffix(t.Name(), "http") {
			left = []string{"files_upload"}
		}
		expected := []string{"operations_list", "operations_get", "call_read", "call_write"}
		for _, o := range owner.Server.Catalog.All() {
			if o.Everyday && !slices.Contains(left, o.Name()) {
				expected = append(expected, o.Name())
			}
		}
		if !slices.Equal(names, expected) {
			t.Errorf("the list is\n%v\nand the everyday operations are\n%v", names, expected)
		}
		c.do("tickets_export", `{}`) // it is not listed
	})
}

func TestListHoldsOnlyWhatTheCallerMayUse(t *testing.T) {
	eachWay(t, func(t *testing.T, owner apptest.Client, connect func(apptest.Client) *client) {
		names := connect(owner.Member(op.Agent, op.Tasks.Read())).tools()
		for name, listed := range map[string]bool{"tasks_list": true, "tasks_export": true, "tasks_create": false, "contacts_list": false, "call_read": false} {
			if slices.Contains(names, name) != listed {
				t.Errorf("%s: listed is %t, in %v", name, !listed, names)
			}
		}
	})
}

func TestToolsetsAreListedInFull(t *testing.T) {
	t.Parallel()
	owner := apptest.Start(t).Owner()
	for _, c := range []*client{overHTTP(t, owner, "?toolsets=crm,image"), overStdio(t, owner, false, "--toolsets", "crm,image")} {
		names := c.tools()
		for _, o := range owner.Server.Catalog.All() {
			if wanted := o.Module == op.CRM || o.Group() == "image" || o.Group() == "operations"; slices.Contains(names, o.Name()) != wanted {
				t.Errorf("%s: listed is %t", o.Name(), !wanted)
			}
		}
	}
}

func TestAnOwnKindIsAToolset(t *testing.T) {
	t.Parallel()
	owner := apptest.Start(t).Owner()
	owner.Do("kinds.create", `{"preset":"projects"}`)
	owner.Do("kinds.create", `{"preset":"time_entries"}`)
	for _, c := range []*client{overHTTP(t, owner, "?toolsets=projects"), overStdio(t, owner, false, "--toolsets", "projects")} {
		if names := c.tools(); !slices.Contains(names, "projects_create") || slices.Contains(names, "time_entries_create") {
			t.Errorf("the tools are %v", names)
		}
	}
}

var (
	sends      = regexp.MustCompile(`_(send|reply|redeliver)$`)
	toolName   = regexp.MustCompile(`^[a-z0-9_]{1,40}$`)
	destroys   = regexp.MustCompile(`_(update|upsert|delete|purge|revoke|remove|cancel|undo|detach)$`)
	mentionsID = regexp.MustCompile(`\b[a-z_]+\.[a-z_]+\b`)
)

func TestEveryToolKeepsTheRules(t *testing.T) {
	t.Parallel()
	owner := apptest.Start(t).SetUp("ana").WithScopes(op.Scopes()...)
	catalog := owner.Server.Catalog
	for way, c := range map[string]*client{"http": overHTTP(t, owner, "?toolsets=all"), "stdio": overStdio(t, owner, false, "--toolsets", "all")} {
		tools := slices.Concat(c.ask("tools/list", `{}`).Get("tools").Array(), overHTTP(t, owner, "").ask("tools/list", `{}`).Get(`tools.#(name%"call_*")#`).Array())
		for _, o := range catalog.All() {
			if o.Offered(op.MCP) && (!o.Body || way == "stdio") && !slices.ContainsFunc(tools, func(tool gjson.Result) bool { return tool.Get("name").Str == o.Name() }) {
				t.Errorf("%s: %s is not listed", way, o.Name())
			}
		}
		for _, tool := range tools {
			name, hints := tool.Get("name").Str, tool.Get("annotations")
			need := func(ok bool, rule string) {
				if !ok {
					t.Errorf("%s: %s %s", way, name, rule)
				}
			}
			need(toolName.MatchString(name), "has a bad name")
			need(!tool.Get("outputSchema").Exists(), "has an output schema")
			need(tool.Get("inputSchema.type").Str == "object" && tool.Get("inputSchema.properties").IsObject(), "does not take an object")
			need(len(tool.Get("description").Str) <= 1024, "has a description that some clients refuse")
			for _, word := range mentionsID.FindAllString(tool.Get("description").Str, -1) {
				need(catalog.ByID(word) == nil, "mentions "+word+", which is no tool's name")
			}
			checkSchema(tool.Get("inputSchema"), need)

			readOnly := hints.Get("readOnlyHint").Bool()
			need(readOnly != hints.Get("destructiveHint").Exists(), "must say whether it is destructive if it writes, and only then")
			need(hints.Get("destructiveHint").Bool() || !destroys.MatchString(name), "must say that it is destructive")
			need(hints.Get("openWorldHint").Bool() || !sends.MatchString(name), "must say that it reaches outside")
			if o := catalog.ByName(name); o != nil {
				need(readOnly == (o.Kind == op.KindQuery && !tool.Get("inputSchema.properties.output").Exists()), "has a false readOnlyHint")
				need(o.Kind == op.KindQuery || tool.Get("inputSchema.properties.idempotency_key").Exists(), "takes no idempotency key")
				_, _, err := o.Bind(json.RawMessage(o.Example), nil, schema.Strict)
				need(err == nil, "has an invalid example")
			}
		}
	}
}

// checkSchema holds a schema to what every client accepts.
func checkSchema(s gjson.Result, need func(bool, string)) {
	for _, keyword := range []string{"$ref", "anyOf", "oneOf", "allOf", "not"} {
		need(!s.Get(keyword).Exists(), "uses "+keyword)
	}
	need(!s.Get("type").IsArray(), "has a list of types")
	need(s.Get("type").Str != "array" || s.Get("items").IsObject(), "has an array without items")
	for name, property := range s.Get("properties").Map() {
		need(property.Get("type").Exists(), "gives no type for "+name)
		checkSchema(property, need)
	}
	for _, inner := range s.Get("[items,additionalProperties]").Array() {
		checkSchema(inner, need)
	}
}

func TestInstructionsNameOnlyListedTools(t *testing.T) {
	eachWay(t, func(t *testing.T, owner apptest.Client, connect func(apptest.Client) *client) {
		c := connect(owner)
		names := c.tools()
		instructions := cmp.Or(c.instructions, overHTTP(t, owner, "").ask("initialize", initialize).Get("instructions").Str)
		contains(t, instructions, "idempotency_key", "retryable", "prefix")
		for _, word := range regexp.MustCompile(`\w+_\w+`).FindAllString(instructions, -1) {
			if owner.Server.Catalog.ByName(word) != nil && !slices.Contains(names, word) {
				t.Errorf("the instructions name %s, which is not listed", word)
			}
		}
	})
}

func TestAnAllowListedTokenListsWhatItMayUse(t *testing.T) {
	eachWay(t, func(t *testing.T, owner apptest.Client, connect func(apptest.Client) *client) {
		narrow := owner
		narrow.Origin.Token = owner.Do("tokens.create", `{"name":"narrow","scopes":["all"],"allow":["contacts.get"]}`).Get("token")
		if names := connect(narrow).tools(); !slices.Equal(names, []string{"contacts_get", "errors_list"}) { // the latter is public
			t.Errorf("it lists %v", names)
		}
	})
}
