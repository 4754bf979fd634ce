package console_test

import (
	"bytes"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/bureauhq/bureau/internal/app/apptest"
)

func TestMain(m *testing.M) { apptest.Main(m) }

// A visitor is a browser that runs no scripts.
type visitor struct {
	t      *testing.T
	base   string
	client *http.Client
}

func stranger(t *testing.T, s *apptest.Server) *visitor {
	jar, _ := cookiejar.New(nil)
	return &visitor{t, s.URL, &http.Client{Jar: jar, CheckRedirect: func(r *http.Request, _ []*http.Request) error {
		if !strings.HasPrefix(r.URL.String(), s.URL+"/") {
			return http.ErrUseLastResponse
		}
		return nil
	}}}
}

func signIn(t *testing.T, s *apptest.Server, username string) *visitor {
	t.Helper()
	v := stranger(t, s)
	v.open("/").form("/console/login").send("username", username, "password", apptest.Password).want(http.StatusOK, "Home")
	return v
}

// start returns a server, its operator as a client, and the same in a browser.
func start(t *testing.T) (*apptest.Server, apptest.Client, *visitor) {
	t.Helper()
	t.Parallel()
	s := apptest.Start(t)
	return s, s.SetUp("ana"), signIn(t, s, "ana")
}

// A document is a page as it was served.
type document struct {
	*visitor
	header http.Header
	status int
	path   string
	root   *html.Node
}

func (v *visitor) open(path string) *document {
	v.t.Helper()
	return v.request(http.MethodGet, path, nil, nil)
}

func (v *visitor) request(method, path string, header http.Header, body io.Reader) *document {
	v.t.Helper()
	r, err := http.NewRequestWithContext(v.t.Context(), method, v.base+path, body)
	if err != nil {
		v.t.Fatal(err)
	}
	if header != nil {
		r.Header = header
	}
	response, err := v.client.Do(r)
	if err != nil {
		v.t.Fatal(err)
	}
	defer response.Body.Close()
	root, err := html.Parse(response.Body)
	if err != nil {
		v.t.Fatal(err)
	}
	return &document{v, response.Header, response.StatusCode, response.Request.URL.RequestURI(), root}
}

func elements(under *html.Node, names ...string) (found []*html.Node) {
	for n := range under.Descendants() {
		if n.Type == html.ElementNode && (names == nil || slices.Contains(names, n.Data)) {
			found = append(found, n)
		}
	}
	return found
}

func attribute(n *html.Node, name string) (string, bool) {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val, true
		}
	}
	return "", false
}

func attr(n *html.Node, name string) string {
	value, _ := attribute(n, name)
	return value
}

func textIn(under *html.Node) string {
	var text strings.Builder
	for n := range under.Descendants() {
		if n.Type == html.TextNode {
			text.WriteString(n.Data)
		}
	}
	return text.String()
}

func (d *document) text() string { return strings.Join(strings.Fields(textIn(d.root)), " ") }

// want checks the status, and that the page says each of the texts.
func (d *document) want(status int, texts ...string) *document {
	d.t.Helper()
	said := d.text()
	if d.status != status || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(said, text) }) {
		d.t.Fatalf("%s: want %d with %q, got %d: %s", d.path, status, texts, d.status, said)
	}
	return d
}

// follow opens the first link with the text.
func (d *document) follow(text string) *document {
	d.t.Helper()
	for _, a := range elements(d.root, "a") {
		if strings.TrimSpace(textIn(a)) == text {
			return d.open(attr(a, "href"))
		}
	}
	d.t.Fatalf("%s has no link %q: %s", d.path, text, d.text())
	return nil
}

// A filled is a form with what a browser would send of it.
type filled struct {
	*visitor
	action string
	values url.Values
	header http.Header
}

// form returns the form whose action begins so.
func (d *document) form(action string) filled {
	d.t.Helper()
	for _, f := range elements(d.root, "form") {
		if !strings.HasPrefix(attr(f, "action"), action) {
			continue
		}
		values := url.Values{}
		for _, c := range elements(f, "input", "textarea", "option") {
			_, checked := attribute(c, "checked")
			_, selected := attribute(c, "selected")
			switch {
			case c.Data == "textarea":
				values.Add(attr(c, "name"), strings.ReplaceAll(textIn(c), "\n", "\r\n"))
			case selected:
				values.Add(attr(c.Parent, "name"), attr(c, "value"))
			case c.Data == "input" && (checked || attr(c, "type") != "checkbox"):
				values.Add(attr(c, "name"), attr(c, "value"))
			}
		}
		return filled{d.visitor, attr(f, "action"), values, http.Header{}}
	}
	d.t.Fatalf("%s has no form for %s: %s", d.path, action, d.text())
	return filled{}
}

// send submits the form, with pairs of a control's name and its new value.
func (f filled) send(pairs ...string) *document {
	f.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		f.values.Set(pairs[i], pairs[i+1])
	}
	f.header.Set("Content-Type", "application/x-www-form-urlencoded")
	return f.request(http.MethodPost, f.action, f.header, strings.NewReader(f.values.Encode()))
}

// upload submits the form with a file in one of its controls.
func (f filled) upload(control, name, content string) *document {
	f.t.Helper()
	var body bytes.Buffer
	parts := multipart.NewWriter(&body)
	for field, values := range f.values {
		for _, value := range values {
			_ = parts.WriteField(field, value)
		}
	}
	file, _ := parts.CreateFormFile(control, name)
	_, _ = io.WriteString(file, content)
	_ = parts.Close()
	return f.request(http.MethodPost, f.action, http.Header{"Content-Type": {parts.FormDataContentType()}}, &body)
}

// finished returns a job's page once the job has ended.
func (d *document) finished(c apptest.Client) *document {
	d.t.Helper()
	id, ok := strings.CutPrefix(d.path, "/console/jobs/")
	if !ok {
		d.t.Fatalf("%s is no job's page: %s", d.path, d.text())
	}
	c.Do("jobs.get", `{"id":%q,"wait_seconds":120}`, id)
	return d.open(d.path)
}
