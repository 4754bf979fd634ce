package scale

import (
	"io"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
)

func BenchmarkUndoOfTenThousand(b *testing.B) {
	onEach(b, func(b *testing.B, c apptest.Client) {
		var made, undone time.Duration
		for b.Loop() {
			agent, began := c.Elsewhere().Member(op.Agent), time.Now()
			load(agent, "contacts", "name,email,city", 10_000, person)
			made, began = time.Since(began), time.Now()
			agent.Do("changes.undo", `{"account":"me","since":"1h","wait_seconds":300}`).Want("result.info.deleted", "10001") // with the file
			undone = time.Since(began)
		}
		b.ReportMetric(made.Seconds(), "import-s")
		b.ReportMetric(undone.Seconds(), "undo-s")
	})
}

func BenchmarkAutomation(b *testing.B) {
	onEach(b, func(b *testing.B, c apptest.Client) {
		repeat(b, "a write, with no automation", c, "companies.create", `{"name":"A"}`)
		c.Do("automations.create", `{"name":"Greet","on":"contact.created","steps":[{"operation":"tasks.create","arguments":{"title":"Greet"}}]}`)
		repeat(b, "a write that matches none", c, "companies.create", `{"name":"A"}`)
		b.Run("from a commit to its step's", func(b *testing.B) {
			for cursor := ""; b.Loop(); {
				c.Do("contacts.create", `{"name":"A"}`)
				cursor = c.Do("changes.list", `{"cursor":%q,"kinds":["tasks"],"wait_seconds":60}`, cursor).Want("*.action", "created").NextCursor
			}
		})
		b.Run("another workspace, while 100,000 rows trigger it", func(b *testing.B) {
			other, imported := c.Elsewhere(), make(chan struct{})
			go func() {
				defer close(imported)
				load(c, "contacts", "name,email,city", 100_000, person)
			}()
			var times []time.Duration
			for importing := true; importing; {
				began := time.Now()
				other.Do("companies.create", `{"name":"A"}`)
				times = append(times, time.Since(began))
				select {
				case <-imported:
					importing = false
				case <-time.After(10 * time.Millisecond):
				}
			}
			slices.Sort(times)
			b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
			b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "p99-ms")
		})
	})
}

func BenchmarkPublicRead(b *testing.B) {
	onEach(b, func(b *testing.B, c apptest.Client) {
		c.Do("kinds.create", `{"name":"posts","publishing":true,"fields":[{"name":"title","type":"text"},{"name":"body","type":"long_text"}]}`)
		id := c.Do("posts.publish", `{"id":%q}`, c.Do("posts.create", `{"title":"Hello","body":"We are **open**."}`).ID()).ID()
		for name, path := range map[string]string{"public": "/public/default/posts/hello", "authenticated": "/v1/kinds/posts/records/" + id} {
			b.Run(name, func(b *testing.B) {
				request, _ := http.NewRequestWithContext(b.Context(), http.MethodGet, c.Server.URL+path, nil)
				if name == "authenticated" {
					request.Header.Set("Authorization", "Bearer "+c.Origin.Token)
				}
				for b.Loop() {
					response, err := http.DefaultClient.Do(request)
					if err != nil || response.StatusCode != http.StatusOK {
						b.Fatal(response, err)
					}
					_, _ = io.Copy(io.Discard, response.Body)
					response.Body.Close()
				}
			})
		}
	})
}
