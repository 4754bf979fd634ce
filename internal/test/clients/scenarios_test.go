package clients

import (
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/test/testenv"
	"github.com/bureauhq/bureau/internal/transport/openapi"
	"github.com/bureauhq/bureau/internal/transport/typegen"
)

func TestMain(m *testing.M) { apptest.Main(m) }

func TestTheGeneratedTypesAreCurrent(t *testing.T) {
	document := openapi.Document(apptest.Start(t).Catalog, "", "")
	testenv.Generated(t, "../../../clients/typescript/src/operations.ts", typegen.TypeScript(document))
	testenv.Generated(t, "../../../clients/python/src/bureau/operations.py", typegen.Python(document))
}

// A mishap befalls one request.
type mishap int

const (
	none mishap = iota
	dropped
	halved
	badGateway
	limited
)

// A flakyProxy has its next requests meet the mishaps that it is given.
type flakyProxy struct {
	forward  http.Handler
	mishaps  chan mishap
	requests atomic.Int64
	// notBefore is when a client that was told to wait may come again, in nanoseconds.
	notBefore atomic.Int64
	t         *testing.T
}

func (p *flakyProxy) expect(mishaps ...mishap) {
	for _, m := range mishaps {
		p.mishaps <- m
	}
}

func (p *flakyProxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if p.requests.Add(1); time.Now().UnixNano() < p.notBefore.Load() {
		p.t.Error("the client did not wait for retry_after_seconds")
	}
	next := none
	select {
	case next = <-p.mishaps:
	default:
	}
	switch next {
	case none:
		p.forward.ServeHTTP(w, r)
		return
	case limited:
		p.notBefore.Store(time.Now().Add(900 * time.Millisecond).UnixNano())
		w.WriteHeader(http.StatusTooManyRequests)
		_, _ = w.Write(schema.Marshal(fault.Envelope{Error: fault.RetryAfter(fault.RateLimited, time.Second, "Wait.").Stamp("req_0", "")}))
		return
	}
	reply := httptest.NewRecorder() // the server does the work, and the client does not hear of it
	switch p.forward.ServeHTTP(reply, r); next {
	case badGateway:
		http.Error(w, "<html>Bad Gateway</html>", http.StatusBadGateway)
		return
	case halved:
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = w.Write(reply.Body.Bytes()[:reply.Body.Len()/2])
		_ = http.NewResponseController(w).Flush()
	}
	panic(http.ErrAbortHandler)
}

// A scene is one client with a server of its own.
type scene struct {
	*testing.T
	*flakyProxy
	owner apptest.Client
	drive driver
}

func asking(method, operation, format string, args ...any) command {
	return command{Method: method, Operation: operation, Args: fmt.Appendf(nil, format, args...)}
}

// want carries out a command, and checks pairs of a path in its result and a value.
func (s scene) want(c command, pairs ...string) gjson.Result {
	s.Helper()
	result := s.drive(c)
	for i := 0; i < len(pairs); i += 2 {
		if got := result.Get(pairs[i]).String(); got != pairs[i+1] {
			s.Errorf("%s %s: %s is %.200q, want %.200q, in %.500s", c.Method, c.Operation, pairs[i], got, pairs[i+1], result.Raw)
		}
	}
	return result
}

func TestEveryClient(t *testing.T) {
	for name, start := range drivers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config := apptest.Config(t, "")
			config.WebhookAllow = "127.0.0.1/32"
			owner := apptest.StartWith(t, config).Owner()
			target, _ := url.Parse(owner.Server.URL)
			proxy := &flakyProxy{forward: httputil.NewSingleHostReverseProxy(target), mishaps: make(chan mishap, 20), t: t}
			front := httptest.NewServer(proxy)
			t.Cleanup(front.Close)
			s := scene{t, proxy, owner, start(t, front.URL, owner.Agent("clerk", `"approve":["*.delete"]`).Origin.Token)}
			for _, scenario := range []func(){s.writeOnce, s.typedErrors, s.misuse, s.deadEnds, s.paging, s.filesAndJobs, s.approvals, s.feed, s.webhooks} {
				if scenario(); len(proxy.mishaps) > 0 {
					t.Fatalf("%d mishaps did not happen", len(proxy.mishaps))
				}
			}
		})
	}
}

func (s scene) writeOnce() {
	s.expect(dropped, limited, halved, badGateway)
	s.want(asking("call", "contacts.create", `{"name":"Åse"}`), "data.name", "Åse")
	for range 2 {
		s.want(asking("call", "contacts.create", `{"name":"Bo","idempotency_key":"ключ"}`), "data.name", "Bo")
	}
	s.owner.Do("contacts.list", `{}`).Want("*.name", "Bo|Åse")
}

func (s scene) typedErrors() {
	before := s.requests.Load()
	failure := s.want(asking("call", "contacts.create", `{"name":"A","emial":"a@example.com"}`),
		"error.code", "validation_failed", "error.retryable", "false", "error.field_errors.0.suggestion", "email")
	if s.owner.Do("requests.get", `{"id":%s}`, failure.Get("error.request_id").Raw); s.requests.Load() != before+1 {
		s.Error("an error that is not retryable was retried")
	}
	if text := failure.Get("text").Str; !strings.Contains(text, "emial: This field is not known. Did you mean 'email'?") {
		s.Errorf("the error's text does not name the field: %s", text)
	}
	s.want(asking("call", "image.resize", `{"input":["file_0"],"width":1}`), "error.code", "invalid_input", "error.param", "input", "error.detail", "")
}

func (s scene) misuse() {
	deal := s.owner.Do("deals.create", `{"name":"Relaunch","amount_cents":100}`).ID()
	s.want(command{Method: "not_a_number", Operation: "deals.update", ID: deal, Text: "amount_cents"}, "error.code", "bad_request")
	s.owner.Do("deals.get", `{"id":%q}`, deal).Want("amount_cents", "100")
	s.want(asking("call", "deals.export", `{}`), "error.code", "bad_request", "error.message", "The answer is a file, not JSON.")
}

// deadEnds calls servers that no retry would get through to.
func (s scene) deadEnds() {
	var requests atomic.Int64
	busy := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) > 1 {
			w.Header().Set("Retry-After", "1") // which is more than the first attempt has left
		}
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	plain, untrusted := httptest.NewServer(busy), httptest.NewUnstartedServer(busy)
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer plain.Close()
	defer untrusted.Close()

	run := asking("run", "image.info", `{}`)
	run.Server = plain.URL
	if s.want(run, "error.code", "unavailable"); requests.Load() > 2 {
		s.Errorf("a run whose retries were over was sent %d times", requests.Load())
	}
	run.Server = untrusted.URL
	s.want(run, "error.code", "unavailable", "error.retryable", "false")
	run.Server = "http://127.0.0.1:port"
	s.want(run, "error.code", "bad_request")
}

func (s scene) paging() {
	for n := range 7 {
		s.owner.Do("leads.create", `{"name":"%d"}`, n)
	}
	s.expect(none, halved, none, dropped)
	s.want(asking("items", "leads.list", `{"limit":2,"sort":"name"}`), "data.#.name", `["0","1","2","3","4","5","6"]`)
	s.expect(badGateway)
	s.want(asking("stream", "leads.export", `{"format":"jsonl","fields":["name"],"where":"name == '3'"}`), "data.@fromstr.name", "3")
	s.expect(halved)
	s.want(asking("stream", "leads.export", `{}`), "error.code", "unavailable")
}

func (s scene) filesAndJobs() {
	var content strings.Builder
	for n := range 100_000 {
		fmt.Fprintln(&content, n)
	}
	sum := fmt.Sprintf("%x", sha256.Sum256([]byte(content.String())))
	s.expect(dropped, halved)
	id := s.want(command{Method: "upload", ID: "a & b.txt", Text: content.String()}, "data.name", "a & b.txt", "data.sha256", sum).Get("data.id").Str
	s.owner.Do("files.list", `{}`).Want("*.id", id)
	s.expect(halved, badGateway, halved)
	s.want(command{Method: "download", ID: id}, "data", content.String())
	s.expect(dropped)
	s.want(asking("run", "checksum.verify", `{"input":[%q],"expected":%q}`, id, sum), "data.status", "succeeded")
	s.want(asking("stream", "jobs.events", `{"id":%q}`, s.owner.Do("jobs.list", `{}`).Get("0.id")), "error", "")
	failed := s.want(asking("run", "image.info", `{"input":[%q]}`, id), "error.code", "invalid_input")
	s.owner.Do("jobs.list", `{}`).Want("*.tool", "image.info|checksum.verify", "0.id", failed.Get("error.job_id").Str)
}

func (s scene) approvals() {
	for decision, want := range map[string][]string{"approve": {"data.name", "Gone"}, "reject": {"error.code", "approval_rejected"}} {
		deletion := asking("call", "companies.delete", `{"id":%q}`, s.owner.Do("companies.create", `{"name":"Gone"}`).ID())
		deletion.AwaitApproval = true
		s.expect(dropped)
		var waiting sync.WaitGroup
		waiting.Go(func() { s.want(deletion, want...) })
		s.owner.System().Do("approvals."+decision, `{"id":%q}`, s.owner.Await("*.status", "pending", "approvals.list", `{"status":"pending"}`).Get("0.id"))
		waiting.Wait()
	}
}

func (s scene) feed() {
	cursor := s.owner.Do("changes.list", `{"cursor":"now"}`).NextCursor
	s.expect(halved)
	var following sync.WaitGroup
	following.Go(func() {
		s.want(command{Method: "follow", ID: cursor, Text: "tasks", Count: 3}, "data.#.action", `["created","updated","deleted"]`)
	})
	id := s.owner.Do("tasks.create", `{"title":"A"}`).ID()
	s.owner.Do("leads.create", `{"name":"Not followed"}`)
	s.owner.Do("tasks.update", `{"id":%q,"title":"B"}`, id)
	s.owner.Do("tasks.delete", `{"id":%q}`, id)
	following.Wait()
}

func (s scene) webhooks() {
	deliveries := make(chan command, 1)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		d := asking("verify", "", `{"webhook-id":%q,"Webhook-Timestamp":%q,"webhook-signature":%q}`,
			r.Header.Get("Webhook-Id"), r.Header.Get("Webhook-Timestamp"), "v1,!! "+r.Header.Get("Webhook-Signature"))
		d.Text = string(body)
		deliveries <- d
	}))
	defer receiver.Close()
	secret := s.owner.Do("webhooks.create", `{"url":%q,"events":["deal.created"]}`, receiver.URL).Get("secret")
	s.owner.Do("deals.create", `{"name":"Größe"}`)
	good := <-deliveries
	good.ID = secret
	s.want(good, "data.type", "deal.created")
	altered, unsigned, keyless, replayed := good, good, good, good
	altered.Text, unsigned.Args, keyless.ID = good.Text+" ", []byte(`{}`), ""
	sent := gjson.GetBytes(good.Args, "Webhook-Timestamp")
	replayed.Args = []byte(strings.Replace(string(good.Args), sent.Str, strconv.FormatInt(sent.Int()+1, 10), 1))
	for _, bad := range []command{altered, unsigned, keyless, replayed} {
		s.want(bad, "error.code", "unauthorized")
	}
}
