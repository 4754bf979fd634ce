package public_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/transport/public"
)

func TestMain(m *testing.M) { apptest.Main(m) }

// orderForm returns an owner's client and the path of a form with an amount and a checkbox that is on by default.
func orderForm(t *testing.T) (apptest.Client, string) {
	c := apptest.Start(t).Owner()
	c.Do("kinds.create", `{"name":"orders","fields":[{"name":"name","type":"text"},{"name":"tip_cents","type":"money"},
		{"name":"newsletter","type":"boolean","default":true}]}`)
	return c, "/forms/" + c.Do("forms.create", `{"name":"Order","kind":"orders","fields":["name","tip_cents","newsletter"]}`).ID()
}

func send(invoker op.Invoker, method, path, body string) *httptest.ResponseRecorder {
	mux, w := http.NewServeMux(), httptest.NewRecorder()
	public.Mount(mux, invoker)
	r := httptest.NewRequest(method, path, strings.NewReader(body))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	mux.ServeHTTP(w, r)
	return w
}

func TestACheckboxIsStoredAsTheVisitorLeftIt(t *testing.T) {
	c, path := orderForm(t)
	if page := send(c.Server.App, "GET", path, "").Body.String(); !strings.Contains(page, `<input type="hidden" name="newsletter" value="false">`) {
		t.Errorf("the page sends nothing for an empty checkbox:\n%s", page)
	}
	for _, test := range []struct{ body, want string }{
		{"newsletter=false", "false"},
		{"newsletter=false&newsletter=true", "true"},
		{"newsletter=on", "true"},
		{"newsletter=No", "false"},
		{"", "true"}, // a page that does not ask leaves the default
	} {
		if w := send(c.Server.App, "POST", path, "name=Ana&tip_cents=12&_nonce="+strings.ReplaceAll(test.body, "&", "")+"x&"+test.body); w.Code != http.StatusOK {
			t.Fatalf("%s: %d %s", test.body, w.Code, w.Body)
		}
		c.Do("orders.list", `{"limit":1}`).Want("0.newsletter", test.want, "0.tip_cents", "1200")
	}
}

// withoutQuestions is an Invoker that is too busy to describe a form, and makes any other call.
type withoutQuestions struct{ op.Invoker }

func (v withoutQuestions) Invoke(ctx context.Context, call op.Call) op.Result {
	if call.Operation == "public.form" {
		call.Refusal = fault.RetryAfter(fault.RateLimited, time.Second, "The server is busy.")
	}
	return v.Invoker.Invoke(ctx, call)
}

func TestNothingIsStoredWithoutTheQuestionsTypes(t *testing.T) {
	c, path := orderForm(t)
	if w := send(withoutQuestions{c.Server.App}, "POST", path, "name=Ana&tip_cents=12"); w.Code != http.StatusTooManyRequests {
		t.Errorf("got %d %s", w.Code, w.Body)
	}
	c.Do("orders.list", `{}`).Want("*.tip_cents", "")
}
