package app_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/internal/app"
	"github.com/bureauhq/bureau/internal/app/apptest"
)

func TestAllowedOriginsCallWithATokenAndNothingElse(t *testing.T) {
	t.Parallel()
	const allowed, other = "https://app.example", "https://app.example.net"
	s := idleServer(t, func(c *app.Config) { c.AllowOrigins = "http://localhost:6274, https://App.example:443/" })
	ana := s.SetUp("ana")
	token := "Bearer " + ana.WithScopes("crm:write").Origin.Token
	send := func(status int, origin, method, path, body string, header ...string) http.Header {
		t.Helper()
		request, _ := http.NewRequestWithContext(t.Context(), method, s.URL+path, strings.NewReader(body))
		for pair := range slices.Chunk(append(header, "Origin", origin), 2) {
			request.Header.Set(pair[0], pair[1])
		}
		response, err := http.DefaultTransport.RoundTrip(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		readable := response.Header.Get("Access-Control-Allow-Origin") == origin
		if response.StatusCode != status || readable != (origin == allowed && path != "/console/login") || response.Header.Get("Access-Control-Allow-Credentials") != "" {
			t.Errorf("%s %s from %s: got %s with %v, want %d", method, path, origin, response.Status, response.Header, status)
		}
		return response.Header
	}
	for path, body := range map[string]string{"/mcp": `{"jsonrpc":"2.0","id":1,"method":"ping"}`, "/v1/operations/contacts_list": `{}`} {
		preflight := []string{"Access-Control-Request-Method", "POST", "Access-Control-Request-Headers", "authorization,mcp-name"}
		if h := send(204, allowed, "OPTIONS", path, "", preflight...); h.Get("Access-Control-Allow-Headers") != "authorization,mcp-name" {
			t.Errorf("the preflight is answered with %v", h)
		}
		send(401, other, "OPTIONS", path, "", preflight...)
		send(200, allowed, "POST", path, body, "Authorization", token)
		send(403, other, "POST", path, body, "Authorization", token)
		h := send(401, allowed, "POST", path, body, "Cookie", "bureau_session="+ana.Origin.Session, "X-CSRF-Token", ana.Origin.CSRF)
		if !strings.Contains(h.Get("Access-Control-Expose-Headers"), "WWW-Authenticate") || h.Get("Vary") != "Origin" {
			t.Errorf("the refusal comes with %v", h)
		}
	}
	send(401, allowed, "POST", "/console/login", "username=ana&password="+apptest.Password) // a stranger's refusal, though the password is right
}
