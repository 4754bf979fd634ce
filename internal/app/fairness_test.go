package app_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/dispatch"
	"github.com/bureauhq/bureau/internal/op"
)

// post sends a whole request before it reads anything, as simple clients do.
func post(t *testing.T, as apptest.Client, path, body string) wire {
	t.Helper()
	w := begin(t, as, "POST "+path, len(body))
	if _, err := io.WriteString(w, body); err != nil {
		t.Fatalf("the server broke off %s: %v", path, err)
	}
	return w
}

// patientServer waits for a stalled client for longer than a test does.
func patientServer(t *testing.T) *apptest.Server {
	return idleServer(t, func(c *app.Config) { c.MaxRequests, c.ClientTimeout = 4, time.Hour })
}

func TestABadCredentialIsRefusedWithoutItsBody(t *testing.T) {
	t.Parallel()
	stranger := patientServer(t).Stranger()
	stranger.Origin.Token = "bur_wrong"
	var stalled []wire
	for _, path := range []string{"/v1/contacts", "/v1/tools/checksum.compute/run", "/v1/operations/contacts_create", "/v1/files?name=a", "/mcp"} {
		stalled = append(stalled, begin(t, stranger, "POST "+path, 999))
	}
	for _, w := range stalled {
		w.want(401, `"unauthorized"`)
	}
}

func TestStalledBodiesCountAgainstTheirSender(t *testing.T) {
	t.Parallel()
	s := patientServer(t)
	busy, other := s.Owner(), s.Owner().Elsewhere()
	const each, slots = 6, 2
	for round, routes := range []struct {
		as    apptest.Client
		paths []string
	}{
		{busy, []string{"/v1/contacts", "/mcp"}},
		{s.Stranger(), []string{"/v1/auth/login"}},
	} {
		statuses := make(chan int, each)
		for i := range each {
			w := begin(t, routes.as, "POST "+routes.paths[i%len(routes.paths)], 999)
			go func() { statuses <- w.status() }()
		}
		for range each - slots {
			if status := <-statuses; status != http.StatusTooManyRequests {
				t.Fatalf("in round %d, a stalled request got %d", round, status)
			}
		}
	}
	begin(t, other, "GET /readyz", 0).want(200, "ok")
	slow := begin(t, other, "POST /v1/contacts", len(`{"name":"Ana"}`))
	time.Sleep(time.Second)
	fmt.Fprint(slow, `{"name":"Ana"}`)
	slow.want(201, "Ana")
	busy.Do("contacts.list", `{}`)
}

func TestATokenThatIsRevokedWhileItsBodyArrivesIsRefused(t *testing.T) {
	t.Parallel()
	agent := patientServer(t).Owner()
	token := agent.System().Do("tokens.create", `{"name":"slow","scopes":["crm:write"]}`)
	agent.Origin.Token = token.Get("token")
	result := agent.Invoke(op.Call{Operation: "contacts.create", Receive: func() (json.RawMessage, error) {
		agent.System().Do("tokens.revoke", `{"id":%q}`, token.ID())
		time.Sleep(time.Second)
		return json.RawMessage(`{"name":"Ana"}`), nil
	}})
	if result.Err == nil || result.Err.Code != fault.Unauthorized {
		t.Errorf("got %v", result.Err)
	}
}

func TestPeopleHaveAnAllowanceThatTokensCannotUseUp(t *testing.T) {
	t.Parallel()
	s := idleServer(t, func(c *app.Config) { c.RateLimit, c.MaxRequests = 5, 4 })
	ana := s.SetUp("ana")
	token := ana.Do("tokens.create", `{"name":"agent","scopes":["crm:write","tools:run"]}`)
	agent := s.Stranger()
	agent.Origin.Token = token.Get("token")
	begin(t, agent, "POST /v1/files?name=a.txt", 4) // which takes all of the tokens' slots for uploads
	awaitInFlight(t, s, dispatch.Uploads, 1)
	for range 4 {
		agent.Do("contacts.list", `{}`)
	}
	agent.Fail(fault.RateLimited, "contacts.list", `{}`)
	for range 10 {
		ana.Do("tokens.list", `{}`)
	}
	ana.Upload("b.txt", strings.NewReader("b"))
	ana.Do("tokens.revoke", `{"id":%q}`, token.ID())
}

func TestAnEarlyRefusalReachesAClientThatIsStillSending(t *testing.T) {
	t.Parallel()
	s := idleServer(t, func(c *app.Config) { c.MaxUpload = 1 << 20 })
	owner, content := s.Owner(), strings.Repeat("x", 32<<20) // more than the sockets hold
	for _, refusal := range []struct {
		as         apptest.Client
		path, code string
		status     int
	}{
		{owner, "/v1/files?name=a", "too_large", 413},
		{owner, "/v1/contacts", "too_large", 413},
		{owner, "/mcp", "too_large", 413},
		{s.Stranger(), "/v1/nowhere", "unauthorized", 401},
	} {
		post(t, refusal.as, refusal.path, content).want(refusal.status, refusal.code)
	}
}

func TestHugeJSONGetsAShortAnswerOnEachInterface(t *testing.T) {
	t.Parallel()
	owner := idleServer(t, func(*app.Config) {}).Owner()
	tags := `{"name":"Ana","tags":[` + strings.Repeat("1,", 150_000) + `1]}`
	var names strings.Builder
	for i := range 150_000 {
		fmt.Fprintf(&names, `"k%d":1,`, i)
	}
	unknown := `{` + names.String() + `"name":"Ana"}`
	call := func(name, arguments string) string {
		return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + name + `","arguments":` + arguments + `}}`
	}
	const tooLong, tooMany, crowded = "at most 100 items", "Another 149900 bad fields", "more than 100000 JSON values"
	for _, c := range []struct {
		path, body string
		status     int
		want       string
	}{
		{"/v1/contacts", tags, 422, tooLong},
		{"/v1/contacts", unknown, 422, tooMany},
		{"/v1/tools/checksum.compute/run", `{"params":` + unknown + `}`, 400, "Another 149901 bad fields"},
		{"/v1/operations/batch_run", `{"steps":[{"operation":"contacts.create","arguments":` + tags + `}]}`, 400, crowded},
		{"/mcp", call("contacts_create", tags), 200, tooLong},
		{"/mcp", call("call_write", `{"name":"contacts_create","arguments":`+unknown+`}`), 200, tooMany},
		{"/mcp", `{"jsonrpc":"2.0","id":1,"method":"ping","params":{"_meta":` + unknown + `}}`, 400, crowded},
	} {
		post(t, owner, c.path, c.body).want(c.status, c.want)
	}
}
