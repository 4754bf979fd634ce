package contract

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A promise is what the contract says of one code. The promises are written out
// here, and not read from package fault, so that they can disagree with it.
type promise struct {
	status, exit int
	// fields are the code's own, or for a tool error its tagged ones.
	fields    string
	retryable bool
	tagged    bool
}

var promises = map[string]promise{
	"bad_request":                 {status: 400, exit: 2},
	"unauthorized":                {status: 401, exit: 4},
	"forbidden":                   {status: 403, exit: 4},
	"missing_required_scope":      {status: 403, exit: 4, fields: "required_scope"},
	"module_not_enabled":          {status: 403, exit: 4, fields: "module"},
	"mcp_auth_method_not_allowed": {status: 403, exit: 4, fields: "allowed_methods"},
	"approval_required":           {status: 403, exit: 4, fields: "approval_id approval_url"},
	"approval_rejected":           {status: 403, exit: 4, fields: "approval_id reason"},
	"budget_exceeded":             {status: 429, exit: 5, fields: "budget resets_at"},
	"workspace_not_found":         {status: 404, exit: 2},
	"resource_not_found":          {status: 404, exit: 2, fields: "id"},
	"tool_not_found":              {status: 404, exit: 2, fields: "suggestions"},
	"method_not_allowed":          {status: 405, exit: 2},
	"conflict":                    {status: 409, exit: 2, fields: "existing_id"},
	"idempotency_conflict":        {status: 409, exit: 2, fields: "idempotency_key"},
	"version_conflict":            {status: 409, exit: 2, fields: "current_version"},
	"too_large":                   {status: 413, exit: 5, fields: "limit_bytes"},
	"validation_failed":           {status: 422, exit: 2, fields: "field_errors"},
	"rate_limited":                {status: 429, exit: 5, fields: "retry_after_seconds", retryable: true},
	"internal_error":              {status: 500, exit: 1, retryable: true},
	"internal":                    {status: 500, exit: 1},
	"unavailable":                 {status: 503, exit: 5, fields: "retry_after_seconds", retryable: true},

	"invalid_input":      {tagged: true, status: 400, exit: 2, fields: "param message"},
	"not_found":          {tagged: true, status: 404, exit: 2, fields: "id"},
	"missing_dependency": {tagged: true, status: 501, exit: 3, fields: "dependency hint"},
	"missing_model":      {tagged: true, status: 501, exit: 3, fields: "message"},
	"unsupported":        {tagged: true, status: 501, exit: 3, fields: "message"},
	"permission_denied":  {tagged: true, status: 403, exit: 4, fields: "message"},
	"timeout":            {tagged: true, status: 504, exit: 5, fields: "seconds"},
	"limit_exceeded":     {tagged: true, status: 413, exit: 5, fields: "message"},
	"cancelled":          {tagged: true, status: 499, exit: 130},
	"external_failure":   {tagged: true, status: 422, exit: 1, fields: "program exit_code stderr"},
	"failed":             {tagged: true, status: 422, exit: 1, fields: "message"},
}

const commonFields = "code message request_id docs_url retryable remediation"

var (
	requestID = regexp.MustCompile(`req_[0-9a-z]{26}`)
	// innards matches a Go type, SQL or a stack.
	innards = regexp.MustCompile(`\*\w+\.[A-Z]\w+|Go (struct|value)|goroutine \d|\.go:\d|SELECT |SQLSTATE|SQL logic|` + private)
)

// checkFlat checks the flat form of the trial's error, in which more fields may
// stand beside the code's own.
func (x *trial) checkFlat(e gjson.Result, more string) {
	x.Helper()
	x.checkMembers(e, commonFields, x.promise().fields, x.also, more)
	x.checkCommon(e)
	x.checkValues(e)
}

// checkHTTP checks the status, the headers and the envelope of the trial's error.
func (x *trial) checkHTTP(reply *http.Response, body []byte) {
	x.Helper()
	p, e := x.promise(), gjson.GetBytes(body, "error")
	x.equal("the status", reply.StatusCode, p.status)
	x.checkMembers(gjson.ParseBytes(body), "error")
	x.checkCommon(e)
	if detail := e.Get("detail"); p.tagged {
		x.checkMembers(e, commonFields, "detail", x.also, x.jobField())
		x.checkMembers(detail, "code", p.fields)
		x.equal("the detail's code", detail.Get("code").Str, x.code)
		x.checkValues(detail, e)
		if x.code == "invalid_input" {
			x.equal("the message", e.Get("message").Str, "invalid input for '"+detail.Get("param").Str+"': "+detail.Get("message").Str)
		}
	} else {
		x.checkMembers(e, commonFields, p.fields, x.also, x.jobField())
		x.checkValues(e)
	}
	x.equal("Content-Type", reply.Header.Get("Content-Type"), "application/json")
	x.equal("X-Request-Id", reply.Header.Get("X-Request-Id"), x.request)
	x.equal("Retry-After", reply.Header.Get("Retry-After"), e.Get("retry_after_seconds").Raw)
	x.equal("having WWW-Authenticate", strings.HasPrefix(reply.Header.Get("WWW-Authenticate"), "Bearer"), x.code == "unauthorized")
	for name, pattern := range x.headers {
		x.matches(name, reply.Header.Get(name), pattern)
	}
}

// checkLine checks what the command line tells a person of the trial's error.
func (x *trial) checkLine(stdout, stderr string, exit int) {
	x.Helper()
	x.equal("the exit code", exit, x.promise().exit)
	x.equal("standard output", stdout, "")
	x.matches("standard error", stderr, `\Abureau: `+x.code+`: [^\n]+\. [^\n]+\n\z`)
	x.checkDiscreet(stderr)
	x.request = requestID.FindString(stderr[strings.LastIndex(stderr, "[")+1:])
}

func (x *trial) checkCommon(e gjson.Result) {
	x.Helper()
	if got := e.Get("code").Str; got != x.code {
		x.Fatalf("got %.1000s, want %s", e.Raw, x.code)
	}
	x.request = e.Get("request_id").Str
	x.matches("request_id", x.request, `^`+requestID.String()+`$`)
	x.matches("docs_url", e.Get("docs_url").Str, `^http://127\.0\.0\.1:\d+/docs/errors#`+x.code+`$`)
	x.equal("retryable", e.Get("retryable").Value(), x.promise().retryable)
	x.matches("message", e.Get("message").Str, `\w`)
	x.matches("remediation", e.Get("remediation").Str, `^[A-Z].+\.$`)
	x.checkDiscreet(e.Raw)
}

func (x *trial) checkDiscreet(text string) {
	x.Helper()
	if innards.MatchString(text) || strings.Contains(text, x.server.Config.DataDir) || strings.Contains(text, x.owner.Origin.Token+x.owner.Origin.Session) {
		x.Errorf("the error shows what is private: %s", text)
	}
}

// checkMembers checks that an object has the members named, and no others.
func (x *trial) checkMembers(object gjson.Result, names ...string) {
	x.Helper()
	want := slices.Compact(slices.Sorted(slices.Values(strings.Fields(strings.Join(names, " ")))))
	if got := slices.Sorted(maps.Keys(object.Map())); !slices.Equal(got, want) {
		x.Errorf("%.1000s has the fields %q, want %q", object.Raw, got, want)
	}
}

// checkValues looks for each wanted value in the first object that has its path.
func (x *trial) checkValues(objects ...gjson.Result) {
	x.Helper()
	for path, pattern := range x.want {
		i := max(0, slices.IndexFunc(objects, func(o gjson.Result) bool { return o.Get(path).Exists() }))
		x.matches(path, objects[i].Get(path).String(), `^(?s:`+pattern+`)$`)
	}
}

func (x *trial) equal(what string, got, want any) {
	x.Helper()
	if got != want {
		x.Errorf("%s is %v, want %v", what, got, want)
	}
}

func (x *trial) matches(what, got, pattern string) {
	x.Helper()
	if !regexp.MustCompile(pattern).MatchString(got) {
		x.Errorf("%s is %q, want a match of %s", what, got, pattern)
	}
}
