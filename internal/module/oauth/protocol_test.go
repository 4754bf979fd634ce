package oauth_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
)

func TestDiscovery(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	metadata := s.URL + "/.well-known/oauth-protected-resource/mcp"
	for token, want := range map[string]string{"": `"`, "Bearer bura_x": `", error="invalid_token"`} {
		got := send(t, "POST", s.URL+"/mcp", listContacts, "Authorization", token).want(401).header.Get("WWW-Authenticate")
		if got != `Bearer resource_metadata="`+metadata+want {
			t.Errorf("the challenge to %q is %s", token, got)
		}
	}
	resource := send(t, "GET", metadata, "").want(200)
	if resource.get("resource") != s.URL+"/mcp" || resource.get("authorization_servers") != `["`+s.URL+`"]` || strings.Contains(resource.body, "settings:admin") {
		t.Errorf("the resource is %s", resource.body)
	}
	server := send(t, "GET", s.URL+"/.well-known/oauth-authorization-server", "").want(200)
	if server.get("issuer") != s.URL || server.get("code_challenge_methods_supported") != `["S256"]` {
		t.Errorf("the server is %s", server.body)
	}
	if got := send(t, "OPTIONS", server.get("token_endpoint"), "").want(204).header.Get("Access-Control-Allow-Origin"); got != "*" {
		t.Errorf("browsers are allowed from %q", got)
	}
}

func TestRegistrationRefusesBadMetadata(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	for _, uri := range []string{
		"http://assistant.example/cb", "http://localhost.example/cb", "javascript:alert(1)", "JavaScript://a/%0aalert(1)", "data:/x", "file:///etc/passwd", "myapp:cb", "ws://a.example/", "/cb", "https:///cb",
		"https://a.example/cb#", "https://b.example@a.example/", `https://a.example/\b`, "https://аssistant.example/", "https://a.example;b/",
	} {
		register(t, s, fmt.Sprintf(`{"redirect_uris":["https://fine.example/",%q]}`, uri)).refused("invalid_redirect_uri")
	}
	register(t, s, `{}`).refused("invalid_redirect_uri")
	register(t, s, `{"redirect_uris":["https://a.example/"],"token_endpoint_auth_method":"private_key_jwt"}`).refused("invalid_client_metadata")
	register(t, s, `[`).refused("invalid_client_metadata")
	register(t, s, `{"redirect_uris":["https://a.example/"],"x":"`+strings.Repeat("x", 64<<10)+`"}`).refused("invalid_client_metadata")
	if n := count(t, s, "oauth_clients"); n != 0 {
		t.Errorf("%d clients were stored", n)
	}
}

func TestRegistrationIsCapped(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		approved, oldest := newApp(t, s), newApp(t, s)
		tokens := approved.connect(s.SetUp("ana"))
		alter(t, s, `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 999)
			INSERT INTO oauth_clients (id, name, redirect_uris, approved, used_at) SELECT CAST(? AS TEXT) || i, '', '[]', FALSE, CAST(? AS BIGINT) FROM n`, oldest.id, time.Now())
		oldest.ask()
		for range 58 {
			newApp(t, s)
		}
		if n := count(t, s, "oauth_clients"); n != 1001 {
			t.Errorf("there are %d clients, want 1000 beside the approved one", n)
		}
		oldest.authorize().refused("invalid_client")
		approved.refresh(tokens).want(200)
		if r := register(t, s, `{"redirect_uris":["https://a.example/"]}`).want(429); r.header.Get("Retry-After") == "" {
			t.Error("there is no Retry-After")
		}
	})
}

func TestAuthorizeRefusesWithoutRedirecting(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	a := newApp(t, s)
	for _, foreign := range []string{
		"", "https://other.example/back", "https://assistant.example/back", callback + "&x", "https://assistant.example:444/back?tenant=a%20b",
		"https://ASSISTANT.example/back?tenant=a%20b", "http://127.0.0.1:5000/cb/", "http://127.0.0.2/cb", "http://127.0.0.1:1@other.example/cb", "http://localhost:3001/other",
	} {
		a.authorize("redirect_uri", foreign).refused("invalid_request")
	}
	a.authorize("client_id", "cli_unknown").refused("invalid_client")
	a.authorize("response_type", "token").refused("unsupported_response_type")
	a.authorize("code_challenge_method", "plain").refused("invalid_request")
	a.authorize("code_challenge_method", "").refused("invalid_request")
	a.authorize("code_challenge", "").refused("invalid_request")
	a.authorize("code_challenge", "short").refused("invalid_request")
	a.authorize("state", "\x00").refused("invalid_request")
	a.authorize("resource", "https://other.example/mcp").refused("invalid_target")
	a.authorize("resource", s.URL+"/v1").refused("invalid_target")
	send(t, "GET", s.URL+"/oauth/authorize?client_id=other&"+a.form(nil), "").want(400)

	a.ask("redirect_uri", "http://127.0.0.1:49152/cb")
	a.ask("redirect_uri", "http://localhost:49152/cb")
	for _, resource := range []string{"", s.URL, s.URL + "/", s.URL + "/mcp?toolsets=crm", "HTTP" + s.URL[4:] + "/mcp"} {
		a.ask("resource", resource)
	}
}

func TestCodeWorksOnce(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ana, a := s.SetUp("ana"), newApp(t, s)
		code := a.code(ana)
		wrongVerifier := strings.Repeat("x", 43)
		a.redeem(code, "code_verifier", wrongVerifier).refused("invalid_grant")
		a.redeem(code, "code_verifier", "").refused("invalid_request")
		a.redeem(code, "redirect_uri", "http://127.0.0.1/cb").refused("invalid_grant")
		a.redeem(code, "resource", "https://other.example/mcp").refused("invalid_target")
		a.redeem(code, "grant_type", "password").refused("unsupported_grant_type")
		newApp(t, s).redeem(code).refused("invalid_grant")

		tokens := a.redeem(code).want(200)
		if tokens.get("scope") != "crm:read" || tokens.get("token_type") != "Bearer" || tokens.header.Get("Cache-Control") != "no-store" {
			t.Errorf("got %s with %v", tokens.body, tokens.header)
		}
		a.redeem(code, "code_verifier", wrongVerifier).refused("invalid_grant") // one who only saw the code can do no harm
		a.use(tokens).want(200)

		a.redeem(code).refused("invalid_grant")
		a.use(tokens).want(401)
		a.refresh(tokens).refused("invalid_grant")

		late := a.code(ana)
		alter(t, s, `UPDATE grants SET expires_at = expires_at - 301000`)
		a.redeem(late).refused("invalid_grant")
	})
}

func TestRefreshRotatesAndRevokesOnReuse(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ana, a := s.SetUp("ana"), newApp(t, s)
		first, bystander := a.connect(ana), a.connect(ana)
		newApp(t, s).refresh(first).refused("invalid_grant")
		second := a.refresh(first).want(200)
		a.use(first).want(200)
		alter(t, s, `UPDATE access_tokens SET expires_at = expires_at - 3600000`)
		a.use(second).want(401)
		third := a.refresh(second).want(200)
		a.use(third).want(200)

		reuse := a.refresh(first)
		reuse.refused("invalid_grant")
		a.use(third).want(401)
		a.refresh(third).refused("invalid_grant")
		a.refresh(bystander).want(200)
		if trace := ana.Do("requests.get", `{"id":%q}`, reuse.get("request_id")); !strings.Contains(string(trace.Data), "grant.revoked") {
			t.Errorf("the trace lacks the revocation: %s", trace.Data)
		}
	})
}

// race sends a request eight times at once, and returns the answers that were granted.
func race(spend func() response) (won []response) {
	answers := make([]response, 8)
	var racers sync.WaitGroup
	for i := range answers {
		racers.Go(func() { answers[i] = spend() })
	}
	racers.Wait()
	for _, r := range answers {
		if r.status == http.StatusOK {
			won = append(won, r)
		} else {
			r.refused("invalid_grant")
		}
	}
	return won
}

func TestOnlyOneOfARaceForACodeWins(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		a := newApp(t, s)
		code := a.code(s.SetUp("ana"))
		won := race(func() response { return a.redeem(code) })
		if len(won) != 1 {
			t.Fatalf("%d requests won", len(won))
		}
		a.use(won[0]).want(401)
	})
}

func TestSessionsRefreshTogetherWithinTheGrace(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		a := newApp(t, s)
		first := a.connect(s.SetUp("ana"))
		won := race(func() response { return a.refresh(first) })
		alter(t, s, `UPDATE grants SET refreshed_at = refreshed_at - 90000`)
		if won = append(won, a.refresh(first).want(200)); len(won) != 9 {
			t.Fatalf("%d of 9 sessions got tokens", len(won))
		}
		for _, tokens := range won {
			if a.use(tokens).want(200); tokens.get("refresh_token") != won[0].get("refresh_token") {
				t.Error("the sessions now hold different refresh tokens")
			}
		}
		alter(t, s, `UPDATE grants SET refreshed_at = refreshed_at - 31000`)
		a.refresh(first).refused("invalid_grant")
		a.use(won[0]).want(401)
		a.refresh(won[0]).refused("invalid_grant")
	})
}

func TestConfidentialClient(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	r := register(t, s, `{"redirect_uris":["`+callback+`"],"token_endpoint_auth_method":"client_secret_basic"}`).want(201)
	a := app{t, s, r.get("client_id"), r.get("client_secret")}
	tokens := a.connect(s.SetUp("ana"))
	a.refresh(tokens, "client_secret", "").refused("invalid_client")
	basic := func(secret string) response {
		return a.post("/oauth/token", "grant_type=refresh_token&refresh_token="+tokens.get("refresh_token"),
			"Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(a.id+":"+secret)))
	}
	basic("wrong").want(401)
	basic(a.secret).want(200)
}

func TestClientGivesUpItsGrant(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ana, a, other := s.SetUp("ana"), newApp(t, s), newApp(t, s)
		for _, kind := range []string{"access_token", "refresh_token"} {
			tokens := a.connect(ana)
			other.post("/oauth/revoke", other.form(nil, "token", tokens.get(kind))).want(200)
			a.use(tokens).want(200)
			a.post("/oauth/revoke", a.form(nil, "token", tokens.get(kind))).want(200)
			a.use(tokens).want(401)
			a.refresh(tokens).refused("invalid_grant")
		}
	})
}

func TestEachCredentialHasItsPlace(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	ana, a := s.SetUp("ana"), newApp(t, s)
	tokens := a.connect(ana)
	cookie := "bureau_session=" + ana.Origin.Session
	for _, claimed := range []op.Interface{op.REST, op.CLI, op.MCP} {
		send(t, "GET", s.URL+"/v1/contacts", "", "Authorization", "Bearer "+tokens.get("access_token"), "Bureau-Interface", string(claimed)).want(401)
	}
	send(t, "GET", s.URL+"/v1/contacts", "", "Cookie", cookie).want(200)
	send(t, "GET", s.URL+"/v1/contacts", "", "Cookie", cookie, "Bureau-Interface", "mcp").want(401)
	send(t, "POST", s.URL+"/mcp", listContacts, "Cookie", cookie, "X-CSRF-Token", ana.Origin.CSRF).want(401)
	for _, secret := range []string{tokens.get("refresh_token"), a.code(ana), ana.Origin.Session} {
		send(t, "POST", s.URL+"/mcp", listContacts, "Authorization", "Bearer "+secret).want(401)
	}
	send(t, "POST", s.URL+"/v1/oauth/register", `{"redirect_uris":["https://a.example/"]}`, "Cookie", cookie, "Bureau-Interface", "oauth").want(404)
}

func TestPrune(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ana, a := s.SetUp("ana"), newApp(t, s)
		a.connect(ana)
		a.code(ana)
		newApp(t, s)
		const day = 24 * time.Hour
		for _, step := range []struct {
			after time.Duration
			want  string // sessions, access tokens, grants, clients
		}{{0, "1 1 2 2"}, {6 * time.Minute, "1 1 1 2"}, {time.Hour, "1 0 1 2"}, {day, "1 0 1 1"}, {14 * day, "0 0 1 1"}, {30 * day, "0 0 0 1"}, {90 * day, "0 0 0 0"}} {
			must(t, s.PruneAccess(t.Context(), time.Now().Add(step.after)))
			if got := fmt.Sprint(count(t, s, "sessions"), count(t, s, "access_tokens"), count(t, s, "grants"), count(t, s, "oauth_clients")); got != step.want {
				t.Errorf("after %s there are %s, want %s", step.after, got, step.want)
			}
		}
	})
}
