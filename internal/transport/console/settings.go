package console

import (
	"fmt"
	"slices"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

func settingsArea() area {
	return area{
		routes:  map[string]pageFunc{"GET settings": (*visit).settings, "GET second-factor": (*visit).secondFactor, "POST second-factor": (*visit).secondFactor},
		entries: []entry{{menu: workspaceMenu, section: "settings", text: "Settings", path: "settings"}},
		forms:   map[string]formHook{"workspaces.update": (*visit).workspaceForm, "workspaces.create": (*visit).workspaceForm},
		rows:    map[string]rowHook{"models.list": (*visit).modelActions},
		offers:  map[string]offerHook{"models.download": never, "models.remove": never},
	}
}

func (v *visit) settings() *fault.Error {
	account := card{Title: "Your account", Facts: []fact{
		{Label: "Name", Value: textCell(v.Describe(v.who.AccountID).Text), Edit: v.dialog("", "auth.set_display_name").Href},
		{Label: "Username", Value: textCell(v.who.Username)},
		{Label: "Role", Value: badge(string(v.who.Role))},
	}}
	if v.may("auth.change_password") {
		account.Links = []link{{Text: "Change password", Href: doAddress("auth.change_password")}, {Text: "Second factor", Href: Root + "second-factor"}}
	}
	cards := []card{{Title: "Workspace " + v.who.Slug, Facts: []fact{
		{Label: "MCP", Value: &cell{Kind: "code", Text: v.Site.URL.String() + "/mcp"}},
		{Label: "REST", Value: &cell{Kind: "code", Text: v.Site.URL.String() + "/v1"}},
		{Label: "Time zone", Value: textCell(v.zone.String())},
		{Label: "Modules", Value: v.valueCell(&schema.Field{}, schema.Marshal(v.who.Modules))},
	}}}
	if o := v.usableOp("workspaces.update"); o != nil {
		d := v.newDraft(o, values("slug", v.who.Slug, backParam, v.r.URL.Path))
		d.edit(as[object](schema.Marshal(v.who.Workspace)))
		f := v.formOf(d)
		f.Cancel = ""
		cards = slices.Insert(cards, 0, card{Title: "Modules and limits", Form: f})
	}
	return v.show("settings", page{Title: "Settings", Section: "settings", Body: struct{ Main, Side []card }{cards, []card{account}}})
}

// workspaceForm reads an emptied limit as no limit of the workspace's own. Only an
// operator may set one.
func (v *visit) workspaceForm(d *draft) {
	if !v.who.Operator {
		d.remove("quota", "rate_limit")
	}
	d.whenEmptied = schema.Args{"quota": schema.Marshal(0), "rate_limit": schema.Marshal(-1), "time_zone": schema.Marshal("UTC")}
	d.change("quota", func(f *schema.Field) { f.Doc = "How much its files may take, such as 5 GB." }).Placeholder = "No limit"
	d.change("rate_limit", func(f *schema.Field) { f.Doc = "Requests a minute; 0 for no limit." }).Placeholder = "The server's limit"
	d.change("time_zone", func(*schema.Field) {}).Placeholder = "UTC"
	d.change("mcp_auth", func(f *schema.Field) { f.Required = verb(d.o) == "update" }).Label = "MCP accepts"
}

// A snippet is text to be copied.
type snippet struct{ Title, Text string }

// reveal shows the secret in an answer, which no later page can.
func (v *visit) reveal(o *op.Operation, item object) *fault.Error {
	p := v.pageFor(o)
	body := struct {
		Snippets []snippet
		Facts    []fact
		Done     string
	}{Facts: v.facts(o.Output.Fields, item, "account_id"), Done: p.Up.Href}
	for _, f := range o.Output.Fields {
		if f.Secret && item.has(f.Name) {
			body.Snippets = append(body.Snippets, snippet{label(f.Name), item.text(f.Name)})
		}
	}
	if token := item.text("token"); o.ID == "tokens.create" && token != "" {
		base := v.Site.URL.String()
		body.Snippets = append(body.Snippets,
			snippet{"MCP configuration", fmt.Sprintf(mcpConfiguration, base, token)},
			snippet{"Try it", fmt.Sprintf("curl -H 'Authorization: Bearer %s' %s/v1/workspace", token, base)},
		)
	}
	p.Lead, p.Body = "", body
	return v.show("secret", p)
}

const mcpConfiguration = `{
  "mcpServers": {
    "bureau": {
      "type": "http",
      "url": "%s/mcp",
      "headers": { "Authorization": "Bearer %s" }
    }
  }
}`

// modelActions leads to the download of a model, or to its removal.
func (v *visit) modelActions(r *row, model object) {
	id := map[string]string{"available": "models.download", "downloaded": "models.remove"}[model.text("status")]
	if o := v.usableOp(id); o != nil {
		r.Actions = []link{{Text: caption(o), Href: doAddress(id, "language", model.text("language"))}}
	}
}
