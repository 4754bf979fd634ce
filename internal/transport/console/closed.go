package console

import (
	"net/http"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
)

// closed is the only page of someone who is in no open workspace. An operator can
// open an archived one from it.
func (v *visit) closed() *fault.Error {
	var s struct {
		CSRF       string `json:"csrf_token"`
		Operator   bool
		Workspaces []struct {
			Slug string
			Role op.Role
		}
	}
	if failure := v.read("auth.session", nil, &s).Err; failure != nil {
		return failure
	}
	body := struct {
		Guard      guard
		Restorable []string
	}{Guard: guard{CSRF: s.CSRF}}
	for _, w := range s.Workspaces {
		if s.Operator && w.Role.IsAdmin() {
			body.Restorable = append(body.Restorable, w.Slug)
		}
	}
	p := page{Title: "No workspace", Body: body}
	if v.r.Method == http.MethodPost && v.r.URL.Query().Has("restore") {
		if p.Failed = v.restoreWorkspace(); p.Failed == nil {
			return v.redirect(Root)
		}
	}
	return v.show("closed", p)
}

func (v *visit) restoreWorkspace() *fault.Error {
	sent, failure := v.receive()
	if failure != nil {
		return failure
	}
	v.origin.Workspace = sent.Get("slug")
	return v.invoke(op.Call{Operation: "workspaces.restore", Text: values("slug", sent.Get("slug"))}).Err
}
