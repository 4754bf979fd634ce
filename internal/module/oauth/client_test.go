package oauth_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/store/db"
)

func TestMain(m *testing.M) { apptest.Main(m) }

const callback = "https://assistant.example/back?tenant=a%20b"

// A response is an answer over HTTP, whose redirect is not followed.
type response struct {
	t      *testing.T
	status int
	header http.Header
	body   string
}

func send(t *testing.T, method, address, body string, headers ...string) response {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(body))
	must(t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	got, err := http.DefaultTransport.RoundTrip(request)
	must(t, err)
	defer got.Body.Close()
	text, err := io.ReadAll(got.Body)
	must(t, err)
	return response{t, got.StatusCode, got.Header, string(text)}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (r response) get(name string) string {
	var members map[string]json.RawMessage
	_ = json.Unmarshal([]byte(r.body), &members) // what is absent is ""
	return strings.Trim(string(members[name]), `"`)
}

func (r response) want(status int) response {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("got %d %s, want %d", r.status, r.body, status)
	}
	return r
}

func (r response) refused(code string) {
	r.t.Helper()
	if r.status != http.StatusBadRequest || r.get("error") != code || r.header.Get("Location") != "" {
		r.t.Errorf("got %d %s %s, want %s", r.status, r.header.Get("Location"), r.body, code)
	}
}

// An app is an OAuth client. Its methods take pairs of a name and a value that
// replace the right ones.
type app struct {
	t          *testing.T
	s          *apptest.Server
	id, secret string
}

func register(t *testing.T, s *apptest.Server, metadata string) response {
	t.Helper()
	return send(t, "POST", s.URL+"/oauth/register", metadata, "Content-Type", "application/json")
}

func newApp(t *testing.T, s *apptest.Server) app {
	t.Helper()
	r := register(t, s, `{"client_name":"Assistant","logo_uri":"x","redirect_uris":["`+callback+`","http://127.0.0.1/cb","http://localhost:3000/cb"]}`)
	return app{t: t, s: s, id: r.want(http.StatusCreated).get("client_id")}
}

func (a app) form(pairs []string, right ...string) string {
	values := url.Values{"client_id": {a.id}, "client_secret": {a.secret}, "resource": {a.s.URL + "/mcp"}, "unknown": {"passed over"}}
	for right = append(right, pairs...); len(right) > 0; right = right[2:] {
		values.Set(right[0], right[1])
	}
	return values.Encode()
}

func (a app) authorize(pairs ...string) response {
	a.t.Helper()
	return send(a.t, "GET", a.s.URL+"/oauth/authorize?"+a.form(pairs,
		"response_type", "code", "redirect_uri", callback, "state", "a&b=c", "code_challenge", apptest.Challenge, "code_challenge_method", "S256"), "")
}

// ask returns the request for the consent page.
func (a app) ask(pairs ...string) string {
	a.t.Helper()
	location := a.authorize(pairs...).want(http.StatusFound).header.Get("Location")
	request, ok := strings.CutPrefix(location, a.s.URL+"/console/authorize?request=")
	if !ok {
		a.t.Fatalf("led to %s", location)
	}
	return request
}

func query(t *testing.T, redirect apptest.Reply) url.Values {
	t.Helper()
	u, err := url.Parse(redirect.Get("redirect"))
	must(t, err)
	return u.Query()
}

// code has a person consent to reading the CRM.
func (a app) code(person apptest.Client) string {
	a.t.Helper()
	return query(a.t, person.Do("oauth.approve", `{"request":%q,"scopes":["crm:read"]}`, a.ask())).Get("code")
}

func (a app) post(path, form string, headers ...string) response {
	a.t.Helper()
	return send(a.t, "POST", a.s.URL+path, form, append(headers, "Content-Type", "application/x-www-form-urlencoded")...)
}

func (a app) redeem(code string, pairs ...string) response {
	a.t.Helper()
	return a.post("/oauth/token", a.form(pairs, "grant_type", "authorization_code", "code", code, "code_verifier", apptest.Verifier, "redirect_uri", callback))
}

func (a app) connect(person apptest.Client) response {
	a.t.Helper()
	return a.redeem(a.code(person)).want(http.StatusOK)
}

func (a app) refresh(tokens response, pairs ...string) response {
	a.t.Helper()
	return a.post("/oauth/token", a.form(pairs, "grant_type", "refresh_token", "refresh_token", tokens.get("refresh_token")))
}

const listContacts = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"contacts_list"}}`

// use calls /mcp with an access token.
func (a app) use(tokens response) response {
	a.t.Helper()
	return send(a.t, "POST", a.s.URL+"/mcp", listContacts,
		"Authorization", "Bearer "+tokens.get("access_token"), "Content-Type", "application/json", "Accept", "application/json")
}

// alter changes the store as the passing of time would.
func alter(t *testing.T, s *apptest.Server, statement string, args ...any) {
	t.Helper()
	must(t, s.DB.Write(t.Context(), "", func(tx *db.Tx) error { return tx.Global().Exec(t.Context(), statement, args...) }))
	s.Auth.Forget()
}

func count(t *testing.T, s *apptest.Server, table string) (n int) {
	t.Helper()
	must(t, s.DB.Global().Row(t.Context(), `SELECT COUNT(*) FROM `+table).Scan(&n))
	return n
}
