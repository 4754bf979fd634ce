package console_test

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
)

// markup would leave an element named marquee in a page that took it for HTML,
// whether it stood in text, an attribute, a title or a textarea.
const markup = `"'></title></textarea><marquee><script>alert(1)</script>`

// markedName is markup that a file can be named.
const markedName = `"'><marquee><script>alert(1)<script>.txt`

// fill puts markup wherever a user's text can go.
func fill(c apptest.Client) {
	c.Do("custom_fields.create", `{"kind":"contacts","name":"tier","type":"choice","choices":[%q],"description":%[1]q}`, markup)
	c.Do("deals.set_stages", `{"stages":[%q,"won"]}`, markup)
	company := c.Do("companies.create", `{"name":%q,"notes":%[1]q}`, markup).ID()
	contact := c.Do("contacts.create", `{"name":"Ana","company_id":%q,"tags":[%q],"custom_fields":{"tier":%[2]q}}`, company, markup).ID()
	c.Do("contacts.update", `{"id":%q,"name":%q,"notes":%[2]q}`, contact, markup)
	c.Do("contacts.create", `{"name":%q}`, markup)
	c.Do("leads.create", `{"name":%q}`, markup)
	c.Do("deals.create", `{"name":%q,"company_id":%q,"amount_cents":150}`, markup, company)
	c.Do("tasks.create", `{"title":%q,"record_id":%q}`, markup, contact)
	c.Do("activity.create", `{"subject":%q,"notes":%[1]q,"record_id":%q}`, markup, contact)
	c.Do("tickets.reply", `{"id":%q,"body":%q}`, c.Do("tickets.create", `{"subject":%q}`, markup).ID(), markup)
	file := c.Upload(markedName, strings.NewReader(markup))
	c.Do("files.attach", `{"id":%q,"record_id":%q}`, file, contact)
	c.Do("checksum.compute", `{"input":[%q]}`, file)
	table := c.Upload("people.csv", strings.NewReader(fmt.Sprintf("name,email,%s\n%[1]s,,%[1]s\nBo,%[1]s,\n", "<marquee><script>")))
	c.Do("contacts.import", `{"input":%q,"dry_run":true}`, table)
	c.Do("tokens.create", `{"name":%q,"account":"ana","scopes":["all"]}`, markup)
	c.Do("webhooks.create", `{"url":"https://hooks.example.com/?%%3Cscript%%3E","events":["lead.purged"],"description":%q}`, markup)
	c.Do("kinds.create", `{"name":"posts","about":%q,"publishing":true,"fields":[{"name":"title","type":"text","about":%[1]q}]}`, markup)
	c.Do("posts.publish", `{"id":%q}`, c.Do("posts.create", `{"title":%q}`, markup).ID())
	c.Do("forms.create", `{"name":%q,"kind":"leads","fields":["name"],"fixed":{"notes":%[1]q}}`, markup)
	c.Do("billing.set_profile", `{"name":%q,"address":"1 Rue X","city":"Paris","country":"FR"}`, markup)
	c.Do("invoices.issue", `{"id":%q}`, c.Do("invoices.create", `{"company_id":%q,"lines":[{"description":%q,"unit_price":"1"}]}`, company, markup).ID())
	automation := c.Do("automations.create", `{"name":%q,"steps":[{"operation":"tasks.create","arguments":{"title":%[1]q}}]}`, markup).ID()
	c.Do("automations.get_run", `{"id":%q,"wait_seconds":60}`, c.Do("automations.run", `{"id":%q}`, automation).ID())
	c.Agent("clerk", `"approve":["*.update"]`).Held("companies.update", `{"id":%q,"city":%q}`, company, markup)
	c.Fail(fault.ValidationFailed, "contacts.create", `{%q:1}`, markup)
}

var (
	anID      = regexp.MustCompile(`_[0-9a-z]{26}`)
	aDownload = regexp.MustCompile(`/(content|refused|document|e-invoice)$`)
	aSorting  = regexp.MustCompile(`[?&](sort|cursor)=`)
)

// crawl opens every page that links lead to, and checks each. Of the forms that
// differ only in an id, it opens one.
func crawl(v *visitor, paths ...string) (pages []*document) {
	seen, from := map[string]bool{}, map[string]string{}
	for ; len(paths) > 0; paths = paths[1:] {
		path, _, _ := strings.Cut(paths[0], "#")
		key := path
		if strings.Contains(path, "?") {
			key = anID.ReplaceAllString(path, "")
		}
		if seen[key] || !strings.HasPrefix(path, "/console/") || aDownload.MatchString(path) || len(aSorting.FindAllString(path, 2)) > 1 {
			continue
		}
		seen[key] = true
		d := v.open(path)
		if pages = append(pages, d); d.status != http.StatusOK {
			v.t.Errorf("%s: a link on %s leads to %d", path, from[paths[0]], d.status)
			continue
		}
		check(d)
		for _, a := range elements(d.root, "a") {
			if href := attr(a, "href"); !aSorting.MatchString(path) {
				paths, from[href] = append(paths, href), path
			}
		}
	}
	return pages
}

// check holds a page to the policy, and to what keyboards and screen readers need.
func check(d *document) {
	if policy := d.header.Get("Content-Security-Policy"); !strings.Contains(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		d.t.Errorf("%s: the policy is %q", d.path, policy)
	}
	if len(elements(d.root, "h1")) != 1 || len(elements(d.root, "script")) != 1 || elements(d.root, "marquee", "style") != nil {
		d.t.Errorf("%s: has markup that is not its own", d.path)
	}
	labelled := map[string]bool{}
	for _, label := range elements(d.root, "label") {
		labelled[attr(label, "for")] = attr(label, "for") != ""
	}
	for _, n := range elements(d.root) {
		if slices.ContainsFunc(n.Attr, func(a html.Attribute) bool {
			return a.Key == "style" || strings.HasPrefix(a.Key, "on") || strings.Contains(a.Val, "ZgotmplZ")
		}) {
			d.t.Errorf("%s: <%s> has %v", d.path, n.Data, n.Attr)
		}
		control := slices.Contains([]string{"input", "select", "textarea"}, n.Data) && attr(n, "type") != "hidden"
		if control && !labelled[attr(n, "id")] && attr(n, "aria-label") == "" && n.Parent.Data != "label" {
			d.t.Errorf("%s: %s has no label", d.path, attr(n, "name"))
		}
		if attr(n, "role") == "alert" && !strings.HasPrefix(d.path, "/console/requests/") {
			d.t.Errorf("%s: a part failed: %s", d.path, textIn(n))
		}
	}
}

func TestUsersTextStaysTextOnEveryPage(t *testing.T) {
	s, ana, v := start(t)
	fill(ana)
	pages := crawl(v, "/console/", "/console/search?query=marquee")
	for _, want := range []string{
		"/console/contacts/con", "/console/companies", "/console/deals/board", "/console/tickets/", "/console/files/file", "/console/jobs/job",
		"/console/requests/req", "/console/audit", "/console/tokens", "/console/search", "/console/do/contacts.update", "/console/custom_fields",
		"/console/posts/", "/console/kinds/posts", "/console/forms/", "/console/invoices/inv", "/console/automations/", "/console/approvals",
	} {
		if !slices.ContainsFunc(pages, func(d *document) bool {
			return strings.HasPrefix(d.path, want) && strings.Contains(d.text(), "<script>")
		}) {
			t.Errorf("no page under %s showed the text", want)
		}
	}
	v.open("/console/accounts").follow("ana").follow("Edit").want(http.StatusOK, "Role")
	for _, o := range s.Catalog.All() {
		if o.Runs() && o.ID != "requests.undo" && !slices.ContainsFunc(pages, func(d *document) bool { return d.path == "/console/do/"+o.ID }) {
			t.Errorf("no link leads to %s", o.ID)
		}
	}
}

func TestPagesOfferOnlyWhatTheRoleMayUse(t *testing.T) {
	s, ana, _ := start(t)
	fill(ana)
	ana.Do("workspaces.update", `{"slug":"default","modules":["crm","activity","files","tools"]}`)
	ana.Do("accounts.create", `{"username":"rory","role":"readonly","password":%q}`, apptest.Password)
	v := signIn(t, s, "rory")
	for _, d := range crawl(v, "/console/") {
		for _, forbidden := range []string{"/console/tickets", "/console/tokens", "/console/tools", "/console/audit", "/console/do/contacts.create"} {
			if strings.HasPrefix(d.path, forbidden) {
				t.Errorf("a link leads to %s", d.path)
			}
		}
	}
	v.open("/console/tickets").want(http.StatusForbidden, "module_not_enabled", "req_")
	v.open("/console/do/contacts.create").want(http.StatusForbidden, "The role readonly may not", "req_")
	v.open("/console/contacts/"+ana.Do("contacts.list", `{}`).Get("0.id")).want(http.StatusOK, "Created ana")
	v.open("/console/nothing/here/at/all").want(http.StatusNotFound, "not_found", "req_")
}

func TestUploadsCannotRunInTheConsolesOrigin(t *testing.T) {
	_, ana, v := start(t)
	for name, content := range map[string]string{
		"page.html": "<!doctype html><script>alert(1)</script>",
		"logo.svg":  `<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>`,
	} {
		page := v.open("/console/files/"+ana.Upload(name, strings.NewReader(content))).want(http.StatusOK, content)
		check(page)
		h := page.follow("Download").header
		if !strings.HasPrefix(h.Get("Content-Disposition"), "attachment") || !strings.HasPrefix(h.Get("Content-Security-Policy"), "sandbox;") {
			t.Errorf("%s is served with %v", name, h)
		}
	}
}
