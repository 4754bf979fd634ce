package app_test

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
)

func TestNodesShareAWorkspacesRateLimit(t *testing.T) {
	t.Parallel()
	c := apptest.Config(t, dbtest.New(t, db.PostgreSQL))
	c.RateLimit, c.Workers = 1000, 0
	here := apptest.StartWith(t, c).Owner()
	there := here
	there.Server = apptest.StartWith(t, c)
	for range 900 {
		here.Do("workspace.get", `{}`)
	}
	shared := func(want int) func() bool {
		return func() bool {
			var used int
			return here.Server.DB.Global().Row(t.Context(), `SELECT used FROM rate_windows`).Scan(&used) == nil && used == want
		}
	}
	eventually(t, "the first node shared its count", shared(900))
	allowed := 900
	for ; there.Try("workspace.get", `{}`).Rate.Remaining > 100; allowed++ {
		eventually(t, "the second node shared its count", shared(allowed+1))
	}
	for allowed++; there.Try("workspace.get", `{}`).Err == nil; {
		allowed++
	}
	if allowed != 1000 {
		t.Errorf("two nodes allowed %d requests of 1000", allowed)
	}
}

func TestAServerPrunesItsHistory(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, location string) {
		c := apptest.Config(t, location)
		c.Workers, c.RequestTTL = 0, time.Millisecond
		system := apptest.StartWith(t, c).System()
		made := system.Do("contacts.create", `{"name":"Ana"}`)
		c.Workers = 1
		apptest.StartWith(t, c)
		count := func(table string) (n int) {
			if err := system.Server.DB.Global().Row(t.Context(), `SELECT COUNT(*) FROM `+table).Scan(&n); err != nil {
				t.Fatal(err)
			}
			return n
		}
		eventually(t, "the request was forgotten", func() bool { return count("requests") == 0 })
		system.Do("audit.list", `{}`).Want("*.request_id", made.RequestID)
	})
}

func TestAnotherInstanceKeyIsNoticed(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, location string) {
		first, second := apptest.NewHost(t, "BUREAU_DATABASE="+location), apptest.NewHost(t, "BUREAU_DATABASE="+location)
		first.Serve().Kill()
		const complaint = "instance key is not the one"
		if _, err := second.TryServe(); err == nil || !strings.Contains(err.Error(), complaint) {
			t.Errorf("a server with another key: %v", err)
		}
		second.Run("contacts", "create", "--name", "Ana") // which needs no key
		out, err := second.Command("webhooks", "create", "--url", "https://example.com/hook", "--events", "contact.created").CombinedOutput()
		if err == nil || !strings.Contains(string(out), complaint) {
			t.Errorf("sealing a secret with another key: %v, %s", err, out)
		}
		second.Serve("--replace-key").Kill()
		if _, err := first.TryServe(); err == nil || !strings.Contains(err.Error(), complaint) {
			t.Errorf("a server with the replaced key: %v", err)
		}
	})
}

func TestMetricsHaveAnAddressOfTheirOwn(t *testing.T) {
	t.Parallel()
	host := apptest.NewHost(t)
	node := host.Serve("--metrics-listen", "127.0.0.1:0")
	get := func(url string) string {
		response, err := http.Get(url)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return string(body)
	}
	get(node.URL + "/v1/contacts")
	host.Run("--server", node.URL, "--token", host.Token("all"), "contacts", "list")
	text := get(regexp.MustCompile(`http://[^"]+/metrics`).FindString(node.Log()))
	for _, line := range []string{
		`bureau_requests_total{operation="contacts.list",interface="rest",code="unauthorized"} 1`,
		`bureau_requests_total{operation="contacts.list",interface="cli",code="ok"} 1`,
		`bureau_jobs{status="queued"} 0`, `bureau_database_up 1`,
	} {
		if !strings.Contains(text, line+"\n") {
			t.Errorf("no line %s in:\n%s", line, text)
		}
	}
	if public := get(node.URL + "/metrics"); strings.Contains(public, "bureau_requests") {
		t.Errorf("the public address serves metrics:\n%s", public)
	}
}
