package auth_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/internal/app/apptest"
)

func TestMain(m *testing.M) { apptest.Main(m) }

func TestAnAutomationsSignedURLWorksUntilItIsDeleted(t *testing.T) {
	c := apptest.Start(t).Owner()
	automation := c.Do("automations.create", `{"name":"Link","steps":[{"operation":"files.create","arguments":{"name":"a.txt","text":"hello"}},
		{"operation":"files.download_url","arguments":{"id":"{{ steps[0].id }}"}},
		{"operation":"tasks.create","arguments":{"title":"Fetch it","notes":"{{ steps[1].url }}"}}]}`).ID()
	run := c.Do("automations.run", `{"id":%q}`, automation).ID()
	c.Await("status", "succeeded", "automations.get_run", `{"id":%q}`, run)
	url := c.Do("tasks.list", `{}`).Get("0.notes")
	expect := func(status int, text string) {
		t.Helper()
		response, err := http.Get(url)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if body, _ := io.ReadAll(response.Body); response.StatusCode != status || !strings.Contains(string(body), text) {
			t.Errorf("%s gives %d %s", url, response.StatusCode, body)
		}
	}
	expect(http.StatusOK, "hello")
	c.Do("automations.delete", `{"id":%q}`, automation)
	expect(http.StatusUnauthorized, "unauthorized")
}
