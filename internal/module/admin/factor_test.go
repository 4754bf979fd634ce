package admin_test

import (
	"strings"
	"testing"
	"time"

	"github.com/pquerna/otp/totp"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
)

const (
	withPassword = `{"password":"` + apptest.Password + `"}`
	withBoth     = `{"password":"` + apptest.Password + `","code":%q}`
	anaWithCode  = `{"username":"ana","password":"` + apptest.Password + `","code":%q}`
)

// codeIn returns what an authenticator app will show after a while.
func codeIn(t *testing.T, secret string, after time.Duration) string {
	t.Helper()
	code, err := totp.GenerateCode(secret, time.Now().Add(after))
	if err != nil {
		t.Fatal(err)
	}
	return code
}

func TestSecondFactor(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ana, stranger := s.SetUp("ana"), s.Stranger()
		ana.Fail(fault.Conflict, "auth.enable_second_factor", `{"code":"123456"}`)
		ana.Fail(fault.Unauthorized, "auth.begin_second_factor", `{"password":"wrong"}`)
		secret := ana.Do("auth.begin_second_factor", withPassword).Get("secret")
		elsewhere := s.SignIn("ana") // it does not count until it is confirmed
		ana.Fail(fault.Unauthorized, "auth.enable_second_factor", `{"code":%q}`, codeIn(t, secret, 2*time.Minute))
		first := codeIn(t, secret, 0)
		recovery := strings.Split(ana.Do("auth.enable_second_factor", `{"code":%q}`, first).Get("recovery_codes.*"), "|")
		elsewhere.Fail(fault.Unauthorized, "auth.session", `{}`)
		ana.Fail(fault.Conflict, "auth.begin_second_factor", withPassword)

		stranger.Invalid("code", "auth.login", login, "ana", apptest.Password)
		stranger.Fail(fault.Unauthorized, "auth.login", anaWithCode, first)
		next := codeIn(t, secret, 30*time.Second)
		stranger.Fail(fault.Unauthorized, "auth.login", `{"username":"ana","password":"wrong","code":%q}`, next)
		for _, code := range []string{next[:3] + " " + next[3:], strings.ToUpper(recovery[0])} {
			if got := together(2, func(int) op.Result { return stranger.Try("auth.login", anaWithCode, code) }); got != "ok unauthorized" {
				t.Errorf("one code twice at once gave %s", got)
			}
		}
		ana.Do("auth.session", `{}`).Want("second_factor", "true", "recovery_codes_left", "9")

		renewed := ana.Do("auth.renew_recovery_codes", withBoth, recovery[1]).Get("recovery_codes.0")
		ana.Fail(fault.Unauthorized, "auth.disable_second_factor", withBoth, recovery[2])
		ana.Do("auth.disable_second_factor", withBoth, renewed)
		s.SignIn("ana").Do("auth.session", `{}`).Want("second_factor", "false")
		if log := string(ana.Do("audit.list", `{}`).Data); strings.Contains(log, secret) || !strings.Contains(log, "account.second_factor_disabled") {
			t.Errorf("the audit log is %s", log)
		}
	})
}

func TestCodesCannotBeGuessedAndAnOperatorResetsThem(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	ana := s.SetUp("ana")
	secret := ana.Do("auth.begin_second_factor", withPassword).Get("secret")
	ana.Do("auth.enable_second_factor", `{"code":%q}`, codeIn(t, secret, 0))
	s.System().Do("accounts.reset_password", `{"id":"ana","password":%q}`, apptest.Password)
	s.Stranger().Invalid("code", "auth.login", login, "ana", apptest.Password)

	browser := s.Stranger().Over(op.Console)
	ticket := browser.Do("auth.begin_login", login, "ana", apptest.Password).Get("ticket")
	browser.Fail(fault.BadRequest, "auth.finish_login", `{"ticket":%q,"code":"1"}`, ticket[1:])
	for range 10 {
		browser.Fail(fault.Unauthorized, "auth.finish_login", `{"ticket":%q,"code":"not a code"}`, ticket)
	}
	browser.Fail(fault.RateLimited, "auth.finish_login", `{"ticket":%q,"code":%q}`, ticket, codeIn(t, secret, 30*time.Second))

	ana.WithScopes(op.Scopes()...).Fail(fault.Forbidden, "accounts.reset_second_factor", `{"id":"ana"}`)
	s.System().Do("accounts.reset_second_factor", `{"id":"ana"}`)
	apptest.StartWith(t, s.Config).SignIn("ana") // a node that has not counted the guesses
}
