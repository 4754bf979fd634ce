package console

import (
	"bytes"
	"html/template"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/transport/console/control"
)

// A page is what the layout shows around a template's own Body.
type page struct {
	Title, Lead string
	// Section is the entry of the navigation that the page belongs to.
	Section string
	// Up leads to the page above.
	Up    *link
	Badge *cell
	// Actions are buttons beside the title.
	Actions, Tabs []link
	Body          any
	// Failed sets the response's status. The body shows it, or else Failures.
	Failed *fault.Error
	// Bare pages have no navigation, and Live ones reload where no script runs.
	Bare, Live bool

	// These are set by show.
	Who      *identity
	Name     string
	Guard    guard
	Menu     []menu
	Search   bool
	Notice   *notice
	Failures []*failure
}

// Failure is for a body that shows why the page has failed. It is nil if it has not.
func (p page) Failure() *failure {
	if p.Failed == nil {
		return nil
	}
	return explain(p.Failed)
}

// A link is an entry of a menu, a tab or a button.
type link struct {
	Text, Href, Icon string
	// Style is primary or danger, for a button.
	Style   string
	Current bool
	// Count is a number beside the text, if it is not 0.
	Count int64
	// Dialog opens the form that it leads to over the page, where scripts run.
	Dialog bool
	// Post makes it a button that sends a form with no controls, but with any Values.
	Post   *guard
	Values url.Values
}

// A card is one titled part of a page. It shows whichever members it has, so a page
// of the template "cards", whose body is a list of them, needs no markup of its own.
type card struct {
	Title, Text string
	Links       []link
	Facts       []fact
	Differences []difference
	Bars        []valueBar
	Table       *table
	Form        *form
	// field is the name of the field that it shows, if it shows one.
	field string
}

// templates holds each page's template, joined with the layout and the parts.
var templates = sync.OnceValue(func() map[string]*template.Template {
	shared := template.Must(template.New("").Funcs(template.FuncMap{
		"asset": assetAddress, "stylesheets": stylesheets, "icon": iconPath, "label": label, "choice": control.ChoiceLabel,
		"count": count, "size": size, "join": strings.Join, "verbatim": verbatim,
	}).ParseFS(embedded, "templates/*.html"))
	names, _ := fs.Glob(embedded, "templates/pages/*.html")
	pages := map[string]*template.Template{}
	for _, name := range names {
		pages[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(embedded, name))
	}
	return pages
})

// show answers with the page of a template. Nothing is written until all of it has rendered.
func (v *visit) show(name string, p page) *fault.Error {
	if p.Bare = p.Bare || v.who == nil; !p.Bare {
		v.nameAll()
		p.Who, p.Guard, p.Notice, p.Search = v.who, v.guard(), v.takeNotice(), v.may("records.search")
		p.Name = v.Describe(v.who.AccountID).Text
		if tabs := v.settingsTabs(p.Section); tabs != nil {
			if p.Section = "settings"; p.Up == nil {
				p.Tabs = tabs
			}
		}
		p.Menu = v.menus(p.Section)
	}
	for _, e := range v.failures {
		if !slices.ContainsFunc(p.Failures, func(f *failure) bool { return f.Error.Message == e.Message }) {
			p.Failures = append(p.Failures, v.explain(e))
		}
	}
	var body bytes.Buffer
	if err := templates()[name].ExecuteTemplate(&body, "layout", p); err != nil {
		return v.refuse(fault.New(fault.Internal).WithCause(err))
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if p.Failed != nil {
		v.w.Header().Set("X-Request-Id", p.Failed.RequestID)
		v.w.WriteHeader(p.Failed.Code.Info().HTTPStatus)
	}
	_, _ = body.WriteTo(v.w) // a visitor who has gone needs no page
	return nil
}
