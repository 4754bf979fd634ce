package admin_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
)

// post makes a request that must get a status, and returns its body and any cookie.
func post(t *testing.T, status int, address, body string, headers ...string) (string, *http.Cookie) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, address, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != status {
		t.Fatalf("%s: got %d %s (%v), want %d", address, response.StatusCode, text, err, status)
	}
	return string(text), append(response.Cookies(), nil)[0]
}

func TestTheCookie(t *testing.T) {
	t.Parallel()
	for _, public := range []string{"", "https://bureau.example"} {
		config := apptest.Config(t, dbtest.New(t, db.SQLite))
		config.PublicURL = public
		s := apptest.StartWith(t, config)
		body, cookie := post(t, 201, s.URL+"/v1/setup", fmt.Sprintf(setup, s.SetupToken(), "ana"))
		if !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode || cookie.Secure != (public != "") || cookie.MaxAge <= 0 || strings.Contains(body, cookie.Value) {
			t.Errorf("at %q, got %s with %s", public, cookie, body)
		}
		_, rest, _ := strings.Cut(body, `"csrf_token":"`)
		csrf, _, _ := strings.Cut(rest, `"`)
		held := cookie.Name + "=" + cookie.Value

		post(t, 403, s.URL+"/v1/auth/login", fmt.Sprintf(login, "ana", apptest.Password), "Origin", "https://other.example")
		post(t, 403, s.URL+"/v1/contacts", `{"name":"A"}`, "Cookie", held)
		post(t, 401, s.URL+"/v1/contacts", `{"name":"A"}`, "Cookie", held, "X-CSRF-Token", csrf, "Authorization", "Bearer bur_unknown")
		post(t, 201, s.URL+"/v1/contacts", `{"name":"A"}`, "Cookie", held, "X-CSRF-Token", csrf)
		if _, cleared := post(t, 200, s.URL+"/v1/auth/logout", "", "Cookie", held, "X-CSRF-Token", csrf); cleared.Value != "" || cleared.MaxAge >= 0 {
			t.Errorf("signing out set %s", cleared)
		}
	}
}

func TestGuessesAreCountedBehindAProxy(t *testing.T) {
	t.Parallel()
	for trusted, another := range map[string]int{"": 429, "127.0.0.1": 401} {
		config := apptest.Config(t, dbtest.New(t, db.SQLite))
		config.TrustedProxies = trusted
		address := apptest.StartWith(t, config).URL + "/v1/setup"
		for i := range 30 {
			post(t, 401, address, fmt.Sprintf(setup, "wrong", fmt.Sprint("n", i)), "X-Forwarded-For", "192.0.2.1")
		}
		post(t, 429, address, fmt.Sprintf(setup, "wrong", "ana"), "X-Forwarded-For", "192.0.2.1")
		post(t, another, address, fmt.Sprintf(setup, "wrong", "ana"), "X-Forwarded-For", "192.0.2.2")
	}
}

// A sign-in begins as a stranger's call, and ends as a workspace's.
func TestSigningInGivesBackItsSlot(t *testing.T) {
	t.Parallel()
	config := apptest.Config(t, dbtest.New(t, db.SQLite))
	config.MaxRequests = 2
	s := apptest.StartWith(t, config)
	s.SetUp("ana")
	s.SignIn("ana")
	s.SignIn("ana")
}
