package console

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
)

// An identity is who has signed in, and the workspace that they are looking at.
type identity struct {
	session
	standing
}

type session struct {
	AccountID  string `json:"account_id"`
	Username   string
	Operator   bool
	CSRF       string `json:"csrf_token"`
	Workspaces []place

	SecondFactor      bool `json:"second_factor"`
	RecoveryCodesLeft int  `json:"recovery_codes_left"`
}

type place struct {
	Slug     string
	Archived bool
}

type standing struct {
	op.Workspace
	Role         op.Role
	Supervision  []op.Oversight
	StorageBytes int64 `json:"storage_bytes"`
}

const workspaceCookie = "bureau_workspace"

// readSession returns the visitor's session, with the workspaces that are open.
// Without a session it sends them to sign in, and returns nil.
func (v *visit) readSession() (*session, *fault.Error) {
	if v.origin.Session != "" {
		var s session
		switch failure := v.read("auth.session", nil, &s).Err; {
		case failure == nil:
			s.Workspaces = slices.DeleteFunc(s.Workspaces, func(p place) bool { return p.Archived })
			return &s, nil
		case failure.Code != fault.Unauthorized:
			return nil, failure
		}
	}
	back := v.r.URL.RequestURI()
	if back == Root || v.r.Method != http.MethodGet && v.r.PathValue("operation") == "" {
		back = ""
	}
	return nil, v.redirect(address("login", values(backParam, back)))
}

// signedIn gives a handler only visitors who have a session and a workspace.
func signedIn(h pageFunc) pageFunc {
	return func(v *visit) *fault.Error {
		s, failure := v.readSession()
		if s == nil {
			return failure
		}
		who := &identity{session: *s}
		if len(s.Workspaces) == 0 {
			return v.closed()
		}
		v.origin.Workspace = s.Workspaces[0].Slug
		if chosen, err := v.r.Cookie(workspaceCookie); err == nil && slices.Contains(s.Workspaces, place{Slug: chosen.Value}) {
			v.origin.Workspace = chosen.Value
		}
		if named := v.r.URL.Query().Get(workspaceParam); named != "" && named != v.origin.Workspace {
			v.origin.Workspace = named
			v.chooseWorkspace(s, named) // to show a form's change where it was made
		}
		if failure := v.read("workspace.get", nil, &who.standing).Err; failure != nil {
			return failure
		}
		usable, failure := v.Invoker.List(v.r.Context(), v.origin)
		if failure != nil {
			return failure
		}
		v.who, v.usable = who, make(map[string]bool, len(usable))
		for _, o := range usable {
			v.usable[o.ID] = true
		}
		return h(v)
	}
}

func (v *visit) switchWorkspace() *fault.Error {
	sent, failure := v.receive()
	if failure != nil {
		return failure
	}
	v.chooseWorkspace(&v.who.session, sent.Get("to"))
	return v.redirect(Root)
}

func (v *visit) chooseWorkspace(s *session, slug string) {
	if slices.Contains(s.Workspaces, place{Slug: slug}) {
		v.setCookie(workspaceCookie, slug, 365*24*60*60)
	}
}

func (v *visit) setup() *fault.Error {
	return v.enter("auth.setup", page{Title: "Set up Bureau", Lead: "Create the first account. It runs this instance, and owns the default workspace."},
		"Create account", "new-password")
}

func (v *visit) login() *fault.Error {
	if v.r.Method == http.MethodPost && v.r.URL.Query().Has(codeStep) {
		return v.finishCode()
	}
	return v.enter("auth.login", page{Title: "Sign in"}, "Sign in", "current-password")
}

// entered gives the browser the session that a call began, and sends it on.
func (v *visit) entered(result op.Result) *fault.Error {
	v.Site.SetCookie(v.w, result)
	return v.redirect(cmp.Or(within(v.r.URL.Query().Get(backParam)), Root))
}

// enter shows and takes the form of an operation that begins a session.
func (v *visit) enter(id string, p page, submit, password string) *fault.Error {
	d := v.newDraft(v.Catalog.ByID(id), values("setup_token", v.r.URL.Query().Get("token")))
	d.remove("code") // which has a page of its own
	if v.r.Method == http.MethodPost {
		result, sent := v.submit(d)
		if result.Err == nil {
			return v.entered(result)
		}
		if slices.ContainsFunc(result.Err.FieldErrors, func(f fault.FieldError) bool { return f.Field == "code" }) {
			return v.beginCode(sent)
		}
		p.Failed = result.Err
	}
	f := v.formOf(d)
	f.Action, f.Submit = v.r.URL.RequestURI(), submit
	for _, c := range f.Controls {
		c.Field = c.Clone()
		if c.Doc, c.Autocomplete = "", "username"; c.Secret {
			c.Autocomplete = password
		}
	}
	if p.Failed != nil {
		f.fail(p.Failed)
	} else {
		f.Controls[0].Focus = true
	}
	p.Body = f
	return v.show("enter", p)
}

func (v *visit) logout() *fault.Error {
	if _, failure := v.receive(); failure != nil {
		return failure
	}
	result := v.invoke(op.Call{Operation: "auth.logout"})
	if result.Err != nil && result.Err.Code != fault.Unauthorized {
		return result.Err
	}
	v.Site.SetCookie(v.w, result)
	return v.redirect(Root + "login")
}
