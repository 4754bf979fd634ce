package contract

import (
	"cmp"
	"html"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/internal/transport/web"
)

// shownFailure matches the box in which the console tells a person of an error.
var shownFailure = regexp.MustCompile(`(?s)<div class="failure" role="alert">\s*<p><strong>(?P<message>.*?)</strong></p>.*?<p>(?P<remedy>.*?)</p>` +
	`.*?<a href="(?P<docs>[^"]*)" title="About this error">(?P<code>\w+)</a>\s*<a href="/console/requests/(?P<request>\w+)".*?</div>`)

// sendForm makes the trial's call as a browser would, and checks the page that follows.
func (x *trial) sendForm() {
	defer x.beside(nil)()
	reply, page := x.browse(x.formRequest()) //nolint:bodyclose // browse has
	if address := reply.Request.URL; x.job && strings.HasPrefix(address.Path, "/console/jobs/") {
		// The form has not waited for the job, whose own page reloads until it has ended.
		x.eventually("the job's page shows an error", func() bool {
			request, err := http.NewRequestWithContext(x.Context(), http.MethodGet, address.String(), nil)
			must(x.T, err)
			_, page = x.browse(request) //nolint:bodyclose // likewise
			return shownFailure.MatchString(page)
		})
		x.followed = true
	}
	box := shownFailure.FindStringSubmatch(page)
	if box == nil {
		x.Fatalf("got %s with no error on it: %s", reply.Status, page)
	}
	part := func(name string) string { return html.UnescapeString(box[shownFailure.SubexpIndex(name)]) }
	if part("code") != x.code {
		x.Fatalf("got %s, want %s", box[0], x.code)
	}
	if x.request = part("request"); !x.followed {
		x.equal("the status", reply.StatusCode, x.promise().status)
		x.equal("X-Request-Id", reply.Header.Get("X-Request-Id"), x.request)
	}
	x.matches("the request's id", x.request, `^`+requestID.String()+`$`)
	x.equal("the link to the reference", part("docs"), x.url+"/docs/errors#"+x.code)
	x.matches("the message", part("message"), `\w`)
	x.matches("the remedy", part("remedy"), `^[A-Z].+\.$`)
	x.checkDiscreet(html.UnescapeString(box[0]))
}

// formRequest returns what the operation's form sends, or for a list, what opens its page.
func (x *trial) formRequest() *http.Request {
	o := x.server.Catalog.ByID(x.operation)
	query, form := url.Values{}, url.Values{"_csrf": {x.person.CSRF}}
	for name, value := range gjson.Parse(x.args).Map() {
		into := form
		if slices.Contains(o.PathFields(), name) || o.Paged {
			into = query
		}
		for _, item := range value.Array() {
			into.Add(strings.Replace(name, "idempotency_key", "_key", 1), item.String())
		}
	}
	if x.workspace != "" {
		query.Set("_workspace", x.workspace)
	}
	method, body := http.MethodPost, form.Encode()
	if o.Paged {
		method, body = http.MethodGet, ""
	}
	request, err := http.NewRequestWithContext(x.Context(), method, x.url+"/console/"+cmp.Or(x.page, "do/"+o.ID)+"?"+query.Encode(), strings.NewReader(body))
	must(x.T, err)
	if request.Header.Set("Content-Type", "application/x-www-form-urlencoded"); x.alter != nil {
		x.alter(request)
	}
	return request
}

// browse sends a request in the trial's session, and returns the page that it leads to.
func (x *trial) browse(request *http.Request) (*http.Response, string) {
	request.Header.Set("Cookie", web.SessionCookie+"="+x.person.Session)
	reply, err := http.DefaultClient.Do(request)
	must(x.T, err)
	defer reply.Body.Close()
	page, err := io.ReadAll(reply.Body)
	must(x.T, err)
	x.equal("Content-Type", reply.Header.Get("Content-Type"), "text/html; charset=utf-8")
	return reply, string(page)
}
