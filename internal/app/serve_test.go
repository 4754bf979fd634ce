package app_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/dispatch"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
)

// idleServer starts a server whose jobs stay queued.
func idleServer(t *testing.T, change func(*app.Config)) *apptest.Server {
	c := apptest.Config(t, dbtest.New(t, db.SQLite))
	c.Workers = 0
	change(&c)
	return apptest.StartWith(t, c)
}

func queuedJob(c apptest.Client) string {
	return c.Do("checksum.compute", `{"input":[%q],"wait_seconds":0}`, c.Upload("a.txt", strings.NewReader("a"))).ID()
}

// A wire is one request on a connection of its own, sent as slowly as the test likes.
type wire struct {
	net.Conn
	t *testing.T
}

// begin sends a request's headers, which promise a body of the given size.
func begin(t *testing.T, as apptest.Client, route string, size int) wire {
	t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(as.Server.URL, "http://"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(2 * time.Minute))
	fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n", route, as.Origin.Token, size)
	return wire{conn, t}
}

// want reads the response, which must have the status and hold the text.
func (w wire) want(status int, text string) {
	w.t.Helper()
	response, err := http.ReadResponse(bufio.NewReader(w), nil)
	if err != nil {
		w.t.Fatal(err)
	}
	defer response.Body.Close()
	if body, err := io.ReadAll(response.Body); err != nil || response.StatusCode != status || !bytes.Contains(body, []byte(text)) {
		w.t.Errorf("got %d %.300s (%v), want %d with %s", response.StatusCode, body, err, status, text)
	}
}

// status returns that of the response, or 0 if there is none.
func (w wire) status() int {
	response, err := http.ReadResponse(bufio.NewReader(w), nil)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never happened that %s", what)
		}
	}
}

func awaitInFlight(t *testing.T, s *apptest.Server, lane dispatch.CallClass, n int) {
	t.Helper()
	eventually(t, fmt.Sprintf("%d %s were in flight", n, lane), func() bool { return s.InFlight(lane) == n })
}

func TestAStoppingServerFinishesWhatItHasAndRefusesTheRest(t *testing.T) {
	t.Parallel()
	s := idleServer(t, func(*app.Config) {})
	owner := s.Owner()
	job := queuedJob(owner)
	begin(t, owner, "GET /readyz", 0).want(200, "ok")
	upload := begin(t, owner, "POST /v1/files?name=a.txt", 4)
	waiter, listener := begin(t, owner, "GET /v1/jobs/"+job+"?wait_seconds=300", 0), begin(t, owner, "GET /v1/jobs/"+job+"/events", 0)
	awaitInFlight(t, s, dispatch.Uploads, 1)
	awaitInFlight(t, s, dispatch.Waits, 2)

	go s.Stop()
	waiter.want(200, `"queued"`)
	listener.want(200, "event: queued")
	begin(t, owner, "GET /readyz", 0).want(503, `"unavailable"`)
	begin(t, owner, "GET /v1/contacts", 0).want(503, `"retry_after_seconds":1`)
	begin(t, owner, "GET /healthz", 0).want(200, "ok")
	fmt.Fprint(upload, "late")
	upload.want(201, `"size":4`)
}

func TestOverloadIsRefusedAndLeavesRoomForOthers(t *testing.T) {
	t.Parallel()
	s := idleServer(t, func(c *app.Config) { c.MaxRequests = 4 })
	busy, other := s.Owner(), s.Owner().Elsewhere()
	job := queuedJob(busy)
	waiter, listener := begin(t, busy, "GET /v1/jobs/"+job+"?wait_seconds=300", 0), begin(t, busy, "GET /v1/jobs/"+job+"/events", 0)
	upload := begin(t, busy, "POST /v1/files?name=a.txt", 4)
	awaitInFlight(t, s, dispatch.Waits, 2)
	awaitInFlight(t, s, dispatch.Uploads, 1)

	busy.Fail(fault.RateLimited, "jobs.get", `{"id":%q,"wait_seconds":1}`, job)
	begin(t, busy, "POST /v1/files?name=b.txt", 0).want(429, `"rate_limited"`)
	other.Do("jobs.get", `{"id":%q,"wait_seconds":1}`, queuedJob(other))
	busy.Do("jobs.get", `{"id":%q}`, job)
	busy.Do("jobs.cancel", `{"id":%q}`, job)
	waiter.want(200, `"cancelled"`)
	listener.want(200, "event: cancelled")
	upload.Close()
	awaitInFlight(t, s, dispatch.Waits, 0)
	awaitInFlight(t, s, dispatch.Uploads, 0)
}

func TestClientsAreJudgedByTheirProgress(t *testing.T) {
	t.Parallel()
	const pace, size = 2 * time.Second, 24 << 20
	start := func(t *testing.T) apptest.Client {
		t.Parallel()
		return idleServer(t, func(c *app.Config) { c.ClientTimeout = pace }).Owner()
	}
	t.Run("a body that stalls", func(t *testing.T) {
		owner := start(t)
		read, unread := begin(t, owner, "POST /v1/contacts", 100), begin(t, owner, "POST /v1/nowhere", 100)
		read.want(400, "broke off")
		unread.want(404, "not_found")
	})
	t.Run("a body that trickles", func(t *testing.T) {
		owner := start(t)
		upload := begin(t, owner, "POST /v1/files?name=a.txt", size)
		go func() {
			for err := error(nil); err == nil; time.Sleep(pace / 20) {
				_, err = upload.Write([]byte("x"))
			}
		}()
		awaitInFlight(t, owner.Server, dispatch.Uploads, 1)
		awaitInFlight(t, owner.Server, dispatch.Uploads, 0)
		owner.Do("files.list", `{}`).Want("", "[]")
	})
	t.Run("a long but steady upload", func(t *testing.T) {
		upload := begin(t, start(t), "POST /v1/files?name=a.txt", 40*4096)
		for range 40 {
			time.Sleep(pace / 20)
			_, _ = upload.Write(make([]byte, 4096))
		}
		upload.want(201, `"size":163840`)
	})
	t.Run("a long wait after a body", func(t *testing.T) {
		owner := start(t)
		body := fmt.Sprintf(`{"id":%q,"wait_seconds":4}`, queuedJob(owner))
		waiter := begin(t, owner, "POST /v1/operations/jobs_get", len(body))
		fmt.Fprint(waiter, body)
		waiter.want(200, `"queued"`)
	})
	t.Run("a quiet event stream", func(t *testing.T) {
		owner := start(t)
		job := queuedJob(owner)
		listener := begin(t, owner, "GET /v1/jobs/"+job+"/events", 0)
		time.Sleep(2 * pace)
		owner.Do("jobs.cancel", `{"id":%q}`, job)
		listener.want(200, "event: cancelled")
	})
	t.Run("downloads", func(t *testing.T) {
		owner := start(t)
		route := "GET /v1/files/" + owner.Upload("big", bytes.NewReader(make([]byte, size))) + "/content"
		begin(t, owner, route, 0) // which is never read
		awaitInFlight(t, owner.Server, dispatch.Waits, 1)
		steady, err := http.ReadResponse(bufio.NewReader(begin(t, owner, route, 0)), nil)
		if err != nil {
			t.Fatal(err)
		}
		defer steady.Body.Close()
		for i := range 48 {
			time.Sleep(pace / 20)
			if _, err := io.CopyN(io.Discard, steady.Body, size/48); err != nil {
				t.Fatalf("part %d of a steady download: %v", i, err)
			}
		}
		awaitInFlight(t, owner.Server, dispatch.Waits, 0)
	})
}
