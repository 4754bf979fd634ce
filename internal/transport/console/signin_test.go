package console_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/pquerna/otp/totp"

	"github.com/bureauhq/bureau/internal/app/apptest"
)

func TestConsentIsGivenOnceAndOnPurpose(t *testing.T) {
	s, ana, v := start(t)
	ana.Do("workspaces.create", `{"slug":"acme"}`)
	page := v.open(authorization(t, s, "cursor://anysphere.cursor-mcp/back")).want(http.StatusOK, "cursor://anysphere.cursor-mcp", "opens cursor: links")
	if pressed := attr(elements(page.root, "button")[0], "value"); pressed != "allow" {
		t.Errorf("Enter presses %q", pressed)
	}
	form := page.form("/console/authorize")
	form.send("answer", "allow", "to", "").want(http.StatusUnprocessableEntity, "Choose the workspace")
	ana.Do("grants.list", `{}`).Want("", "[]")
	if to := form.send("to", "acme").header.Get("Location"); !strings.HasPrefix(to, "cursor://anysphere.cursor-mcp/back?code=") {
		t.Errorf("consent went to %q", to)
	}
	form.send().want(http.StatusConflict, "answered already")
	ana.In("acme").Do("grants.list", `{}`).Want("*.redirect_host", "cursor://anysphere.cursor-mcp")
}

func TestAPersonIsToldOfABadAuthorizationRequestInAPage(t *testing.T) {
	s, _, v := start(t)
	good, browser := authorization(t, s, "https://app.example.com/back"), http.Header{"Accept": {"text/html,*/*"}}
	v.request(http.MethodGet, strings.Replace(good, "cli_", "cli_x", 1), browser, nil).want(http.StatusBadRequest, "That did not work", "add it again")
	v.request(http.MethodGet, strings.Replace(good, "S256", "plain", 1), browser, nil).want(http.StatusBadRequest, "That did not work", "Code challenge method")
}

func TestAnOperatorRestoresTheLastWorkspace(t *testing.T) {
	s, ana, v := start(t)
	ana.Person("ben", "admin")
	ben := signIn(t, s, "ben")
	ana.Do("workspaces.archive", `{"slug":"default"}`)
	ben.open("/console/").want(http.StatusOK, "Ask an admin")
	page := v.open("/console/").want(http.StatusOK, "Restore default")
	check(page)
	page.form("/console/?restore").send("slug", "default").want(http.StatusOK, "Home")
}

func TestSecondFactorPages(t *testing.T) {
	const address = "/console/second-factor"
	s, _, v := start(t)
	page := v.open("/console/settings").follow("Second factor").form(address).send("step", "begin", "password", apptest.Password)
	check(page.want(http.StatusOK, "Scan this"))
	form := page.form(address).send("step", "enable", "code", "wrong").want(http.StatusUnauthorized, "The code is wrong", "Scan this").form(address)
	code, err := totp.GenerateCode(form.values.Get("secret"), time.Now())
	if err != nil {
		t.Fatal(err)
	}
	shown := form.send("step", "enable", "code", code).want(http.StatusOK, "Your second factor is on").text()
	recovery := regexp.MustCompile(`(\w{4}-){3}\w{4}`).FindAllString(shown, -1)

	page = stranger(t, s).open(address).form("/console/login").send("username", "ana", "password", apptest.Password)
	check(page.want(http.StatusOK, "Enter your code"))
	page = page.form("/console/login").send("code", code).want(http.StatusUnauthorized, "has been used")
	page = page.form("/console/login").send("code", recovery[0]).want(http.StatusOK, "Recovery codes left: 9")
	page.form(address).send("step", "disable", "password", apptest.Password, "code", recovery[1]).want(http.StatusOK, "Set up")
	signIn(t, s, "ana")
}
