package webhooks_test

import (
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
)

func TestMain(m *testing.M) { apptest.Main(m) }

// patience only ends a test that would otherwise hang.
const patience = 90 * time.Second

// each runs a test on both databases, with a server that may reach loopback.
func each(t *testing.T, test func(t *testing.T, owner apptest.Client)) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, location string) {
		config := apptest.Config(t, location)
		config.WebhookAllow = "127.0.0.1"
		test(t, apptest.StartWith(t, config).Owner())
	})
}

// A receiver is an endpoint on loopback, whose answers the test gives.
type receiver struct {
	t      *testing.T
	url    string
	events chan event
}

// An event is a request that waits for its answer.
type event struct {
	gjson.Result
	header http.Header
	status chan int
}

func newReceiver(t *testing.T) *receiver {
	r := &receiver{t: t, events: make(chan event, 1000)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		e := event{gjson.ParseBytes(body), request.Header, make(chan int, 1)}
		r.events <- e
		select {
		case status := <-e.status:
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
		case <-request.Context().Done():
		case <-t.Context().Done():
		}
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

// subscribe creates a webhook that posts to a new receiver.
func subscribe(t *testing.T, c apptest.Client, events string) (*receiver, apptest.Reply) {
	t.Helper()
	r := newReceiver(t)
	return r, c.Do("webhooks.create", `{"url":%q,"events":%s}`, r.url, events)
}

// hold returns the next event without answering it.
func (r *receiver) hold() event {
	r.t.Helper()
	select {
	case e := <-r.events:
		return e
	case <-time.After(patience):
		r.t.Fatal("no event came")
		return event{}
	}
}

// next answers the next event, which must be of the type and about the subject.
func (r *receiver) next(status int, eventType, subject string) event {
	r.t.Helper()
	e := r.hold()
	e.status <- status
	if e.Get("type").Str != eventType || e.Get("data.id").Str != subject {
		r.t.Fatalf("got %s, want %s of %s", e.Raw, eventType, subject)
	}
	return e
}

func (e event) id() string { return e.header.Get(standardwebhooks.HeaderWebhookID) }

func (e event) verify(secret string) error {
	verifier, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return err
	}
	return verifier.Verify([]byte(e.Raw), e.header)
}

// logged returns a webhook's deliveries once the value at the path is as given.
func logged(t *testing.T, c apptest.Client, webhook apptest.Reply, path, value string) apptest.Reply {
	t.Helper()
	for deadline, ticks := time.Now().Add(patience), time.Tick(10*time.Millisecond); ; <-ticks {
		log := c.Do("webhooks.deliveries", `{"id":%q}`, webhook.ID())
		if log.Get(path) == value {
			return log
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s is %s, want %s, in %s", path, cmp.Or(log.Get(path), "absent"), value, log.Data)
		}
	}
}
