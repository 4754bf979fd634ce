package console

import (
	"cmp"
	"crypto/rand"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/transport/console/control"
)

// A form is controls and buttons, ready to be shown.
//
// Its address says what it acts on, and where to go afterwards.
type form struct {
	Action string
	Guard  guard
	// Hidden is what the form sends besides its controls.
	Hidden     url.Values
	Note, Live string
	Controls   []*control.Control
	// More are the controls that are folded away, unless Unfold is set.
	More   []*control.Control
	Unfold bool

	Submit, Style string
	// Preview makes the form's button ask for a dry run. Confirm is then the text
	// of a second button, which does the work.
	Preview bool
	Confirm string
	Cancel  string
	// Failure has only the field errors that no control shows.
	Failure *failure
}

// Uploads reports whether the form can send files.
func (f *form) Uploads() bool {
	return slices.ContainsFunc(slices.Concat(f.Controls, f.More), func(c *control.Control) bool { return control.IsFile(c.Field) })
}

// A guard is the hidden fields that every form sends.
type guard struct {
	// Key makes a form that is sent twice do its work once.
	Key  string
	CSRF string
}

// The names of a form's own fields and parameters, which no operation's can have.
const (
	keyParam, csrfParam, workspaceParam = "_key", "_csrf", "_workspace"
	wasParam, currencyParam             = "_was", "_currency"
	// backParam is the page to return to, onlyParam a field to show without the
	// others, and jobParam a job whose parameters the form starts with.
	backParam, onlyParam, jobParam = "_back", "_only", "_job"
)

func (v *visit) guard() guard {
	g := guard{Key: rand.Text()}
	if v.who != nil {
		g.CSRF = v.who.CSRF
	}
	return g
}

// pinned returns a query that holds a form to the workspace that it was opened in,
// whatever another tab has switched to since.
func (v *visit) pinned(query url.Values) url.Values {
	held := url.Values{}
	if maps.Copy(held, query); v.who != nil {
		held.Set(workspaceParam, v.who.Slug)
	}
	return held
}

// postAddress returns where an operation's form is sent.
func (v *visit) postAddress(id string, query url.Values) string {
	return address("do/"+id, v.pinned(query))
}

// button returns a button that calls an operation at once, and comes back to this
// page. The pairs name what it acts on.
func (v *visit) button(text, id string, pairs ...string) link {
	return link{Text: text, Href: v.postAddress(id, values(append(pairs, backParam, v.here())...)), Post: new(v.guard())}
}

// dialog returns a link that opens an operation's form over this page.
func (v *visit) dialog(text, id string, pairs ...string) link {
	return link{Text: text, Href: doAddress(id, append(pairs, backParam, v.here())...), Dialog: true}
}

// embeddedForm returns an operation's form as a part of this page, to which it comes
// back. It is nil if the visitor may not use it. The pairs name what it acts on.
func (v *visit) embeddedForm(id string, pairs ...string) *form {
	o := v.usableOp(id)
	if o == nil {
		return nil
	}
	f := v.formOf(v.newDraft(o, values(append(pairs, backParam, v.here())...)))
	f.Cancel = ""
	return f
}

// plainControls is how many controls a tool's form shows before it folds the rest.
const plainControls = 7

func (v *visit) formOf(d *draft) *form {
	o := d.o
	f := &form{
		Action: v.postAddress(o.ID, d.query), Guard: v.guard(), Hidden: values("if_version", d.version, currencyParam, d.form.Currency),
		Note: d.note, Live: d.live, Confirm: d.confirm, Submit: cmp.Or(d.submit, submitText(v.groups.named(o.Group()), o)), Style: "primary", Cancel: within(d.query.Get(backParam)),
	}
	if d.was != nil {
		f.Hidden.Set(wasParam, string(d.was.JSON()))
	}
	for _, c := range d.controls {
		if slices.Contains(d.folded, c.Name) || o.Kind == op.KindTool && len(f.Controls) >= plainControls && !c.Required {
			f.More = append(f.More, c)
		} else {
			f.Controls = append(f.Controls, c)
		}
	}
	if d.danger {
		f.Style = "primary danger"
	}
	if f.Preview = d.previews || o.Kind == op.KindJob && f.Uploads(); f.Preview {
		f.Submit = cmp.Or(d.submit, "Preview")
	}
	return f
}

func submitText(g *group, o *op.Operation) string {
	switch name := verb(o); {
	case o.Kind == op.KindTool:
		return "Run"
	case name == "create":
		return "Create " + g.noun()
	case name == "update" || strings.HasPrefix(name, "set_"):
		return "Save"
	default:
		return g.heading(o)
	}
}

// fail puts each field error beside its control, and the rest above the form.
func (f *form) fail(e *fault.Error) {
	problems := e.FieldErrors
	if problems == nil && e.Param != "" {
		problems = []fault.FieldError{{Field: e.Param, Message: e.Message}}
	}
	f.Failure = explain(e)
	f.Failure.Problems = nil
	controls := slices.Concat(f.Controls, f.More)
	for _, problem := range problems {
		if !slices.ContainsFunc(controls, func(c *control.Control) bool { return c.Blame(problem) }) {
			f.Failure.Problems = append(f.Failure.Problems, sentence(problem))
		}
	}
	if e.Code == fault.InvalidInput && len(problems) > 0 {
		f.Failure.Message = "Something that you entered cannot be used."
	}
	f.focusOnProblem()
}

func (f *form) focusOnProblem() {
	focused := false
	for i, c := range slices.Concat(f.Controls, f.More) {
		if invalid := c.FirstInvalid(); invalid != nil {
			invalid.Focus, focused, f.Unfold = !focused, true, f.Unfold || i >= len(f.Controls)
		}
	}
}
