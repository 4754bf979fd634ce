// Package web is what the transports over HTTP share: how a request names its
// caller, and how a result becomes headers and an error a response.
package web

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
)

const (
	// MaxBody is the size of the largest request that is not an upload.
	MaxBody = 4 << 20
	// SmallBody is the most that is read from someone who has not been allowed.
	SmallBody = 64 << 10
)

// Origin returns who a request says is calling. A token comes before a cookie,
// and over MCP a cookie counts for nothing.
func Origin(r *http.Request, on op.Interface) op.Origin {
	from := op.Origin{Interface: on, Workspace: r.Header.Get("X-Workspace"), Address: peer(r)}
	from.Patterns = op.Patterns{Allow: list(r.Header, "Bureau-Allow"), Deny: list(r.Header, "Bureau-Deny")}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		from.Token = strings.TrimSpace(token)
	} else if cookie, err := r.Cookie(SessionCookie); err == nil && on != op.MCP {
		from.Session, from.CSRF = cookie.Value, r.Header.Get("X-CSRF-Token")
	}
	return from
}

// list returns the items of a header, which commas separate.
func list(h http.Header, name string) (items []string) {
	for _, value := range h[name] {
		items = append(items, strings.Fields(strings.ReplaceAll(value, ",", " "))...)
	}
	return items
}

// IdempotencyKey returns the key in a request's header, which may be quoted.
func IdempotencyKey(r *http.Request) string {
	key := r.Header.Get("Idempotency-Key")
	if bare, err := strconv.Unquote(key); err == nil && key[0] == '"' {
		return bare
	}
	return key
}

// ReadQuery returns the parameters in a request's URL.
func ReadQuery(r *http.Request) (url.Values, error) {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return query, fault.Newf(fault.BadRequest, "The query cannot be read: %v.", err).WithRemediation("Percent-encode each name and value in the query.")
	}
	return query, nil
}

// Describe puts into the headers what a result says of its request.
func Describe(w http.ResponseWriter, result op.Result) {
	h := w.Header()
	h["X-Request-Id"] = []string{result.RequestID}
	if result.Replayed {
		h.Set("Idempotent-Replayed", "true")
	}
	if rate := result.Rate; rate.Limit > 0 {
		h.Set("RateLimit-Policy", `"workspace";q=`+strconv.Itoa(rate.Limit)+";w=60")
		h.Set("RateLimit", `"workspace";r=`+strconv.Itoa(rate.Remaining)+";t="+strconv.Itoa(rate.ResetSeconds))
	}
}

// Fail answers with an error's status and envelope.
func Fail(w http.ResponseWriter, e *fault.Error) {
	h := w.Header()
	h["X-Request-Id"] = []string{e.RequestID}
	if e.RetryAfterSeconds > 0 {
		h.Set("Retry-After", strconv.Itoa(e.RetryAfterSeconds))
	}
	if e.Code == fault.Unauthorized && h.Get("WWW-Authenticate") == "" {
		h.Set("WWW-Authenticate", "Bearer")
	}
	body, err := fault.Envelope{Error: e}.MarshalJSON()
	if err != nil {
		panic(err) // an error holds only text and numbers
	}
	JSON(w, e.Code.Info().HTTPStatus, body)
}

// bodies holds buffers for answers, none of which is larger than maxPooled.
var bodies = sync.Pool{New: func() any { return new([]byte) }}

const maxPooled = 128 << 10

// Succeed answers with a result's status and envelope.
func Succeed(w http.ResponseWriter, result op.Result) {
	const envelope = 128 // is room for all but the data, usually
	body := bodies.Get().(*[]byte)
	*body = result.AppendBody(slices.Grow((*body)[:0], len(result.Data)+envelope))
	if JSON(w, result.Status, *body); cap(*body) <= maxPooled {
		bodies.Put(body)
	}
}

// These values are shared between responses, which only read them.
var jsonType, noSniff, noStore = []string{"application/json"}, []string{"nosniff"}, []string{"no-store"}

// JSON answers with a body that is JSON already.
func JSON(w http.ResponseWriter, status int, body json.RawMessage) {
	h := w.Header()
	h["Content-Type"], h["X-Content-Type-Options"], h["Cache-Control"] = jsonType, noSniff, noStore
	h["Content-Length"] = []string{strconv.Itoa(len(body) + 1)}
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n')) // a client that has gone needs no answer
}
