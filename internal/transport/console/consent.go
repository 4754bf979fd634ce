package console

import (
	"maps"
	"net/http"
	"net/url"
	"slices"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/console/control"
)

// A consent is what an OAuth client asks of the person who is signed in.
type consent struct {
	Client     string `json:"client_name"`
	Host       string `json:"redirect_host"`
	Local      bool
	AppScheme  string `json:"app_scheme"`
	Publisher  string
	Scopes     []string
	Workspaces []struct{ Slug, Role string }

	Username string `json:"-"`
	Form     *form  `json:"-"`
}

// authorize shows the consent page, and sends the person's answer to the client.
func (v *visit) authorize() *fault.Error {
	s, failure := v.readSession()
	if s == nil {
		return failure
	}
	request := values("request", v.r.URL.Query().Get("request"))
	c := consent{Username: s.Username, Form: &form{Action: v.r.URL.RequestURI(), Guard: guard{CSRF: s.CSRF}}}
	if failure := v.read("oauth.describe", request, &c).Err; failure != nil {
		return failure
	}
	// Browsers hold the redirect after a form to form-action, and this one leaves the site.
	v.w.Header().Set("Content-Security-Policy", policy)

	p, chosen := page{Title: "Allow access?"}, url.Values{"scopes": c.Scopes}
	if len(c.Workspaces) == 1 {
		chosen.Set("to", c.Workspaces[0].Slug)
	}
	if v.r.Method == http.MethodPost {
		var to string
		if chosen, p.Failed = v.receive(); p.Failed == nil {
			to, p.Failed = v.answer(request, chosen)
		}
		if p.Failed == nil {
			return v.redirect(to)
		}
	}
	var slugs []string
	for _, w := range c.Workspaces {
		slugs = append(slugs, w.Slug)
	}
	controls := v.newControls()
	if maps.Copy(controls.Values, chosen); !chosen.Has("to") && slugs != nil {
		controls.Values.Set("to", slugs[0])
	}
	workspace := controls.New(&schema.Field{Name: "to", Type: schema.String, Required: true, Enum: slugs})
	scopes := controls.New(&schema.Field{Name: "scopes", Type: schema.Array, Required: true, Items: &schema.Field{Enum: c.Scopes},
		Doc: "It gets only those that your role in the workspace has."})
	workspace.Label, scopes.Label = "Workspace", "It may use"
	if c.Form.Controls = []*control.Control{workspace, scopes, askFirstControl(controls)}; p.Failed != nil {
		c.Form.fail(p.Failed)
	}
	p.Body = c
	return v.show("consent", p)
}

// answer approves or denies a request, and returns where the client awaits that.
func (v *visit) answer(request, sent url.Values) (string, *fault.Error) {
	call := op.Call{Operation: "oauth.deny", Text: request}
	if sent.Get("answer") == "allow" {
		if v.origin.Workspace = sent.Get("to"); v.origin.Workspace == "" { // which would mean their first
			return "", v.refuse(fault.InvalidFields(fault.Field("to", "is required")).WithRemediation("Choose the workspace that the app may use."))
		}
		args := schema.Args{"scopes": schema.Marshal(sent["scopes"])}
		if slices.Contains(sent[askFirst], "true") {
			args["approve"] = schema.Marshal(askFirstRules)
		}
		call.Operation, call.Args = "oauth.approve", args.JSON()
	}
	result := v.invoke(call)
	return as[object](result.Data).text("redirect"), result.Err
}

// FailurePage returns what shows a person an error that was met outside the console.
func FailurePage(config Config) func(http.ResponseWriter, *http.Request, *fault.Error) {
	c := &console{Config: config}
	return func(w http.ResponseWriter, r *http.Request, failure *fault.Error) {
		c.serve(func(*visit) *fault.Error { return failure })(w, r)
	}
}
