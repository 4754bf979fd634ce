package fileapi_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
)

func TestSignedURLs(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		c := s.System().Member(op.Agent, op.ToolsRun)
		up := c.Do("files.upload_url", `{"name":"a b.txt"}`).Want("method", "PUT").Get("url")
		id := send(t, "PUT", up, strings.NewReader("one")).want(201, "data.name", "a b.txt").get("data.id")
		send(t, "PUT", up, strings.NewReader("one")).want(201, "data.id", id)
		send(t, "PUT", up, strings.NewReader("two")).want(409, "error.code", "idempotency_conflict")

		other := c.Upload("other.txt", strings.NewReader("other"))
		down := c.Do("files.download_url", `{"id":%q}`, id).Get("url")
		send(t, "GET", down, nil).want(200, "", "one")
		send(t, "GET", down, nil, "Range", "bytes=1-").want(206, "", "ne")
		for _, altered := range [][2]string{
			{"PUT", strings.Replace(up, "name=a", "name=c", 1)},
			{"GET", strings.Replace(down, id, other, 1)},
			{"GET", strings.Replace(down, "/content", "/download-url", 1)},
			{"DELETE", strings.Replace(down, "/content", "", 1)},
			{"GET", down[:len(down)-2]},
		} {
			send(t, altered[0], altered[1], nil).want(401, "error.code", "unauthorized")
		}

		brief := c.Do("files.download_url", `{"id":%q,"expires_in_seconds":1}`, id)
		expires, err := time.Parse(time.RFC3339, brief.Get("expires_at"))
		if err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Until(expires.Truncate(time.Second).Add(time.Second))) // a signature counts whole seconds
		send(t, "GET", brief.Get("url"), nil).want(http.StatusUnauthorized)

		s.System().Do("tokens.revoke", `{"id":%q}`, s.System().Do("tokens.list", `{}`).Get("0.id"))
		send(t, "GET", down, nil).want(http.StatusUnauthorized)
	})
}
