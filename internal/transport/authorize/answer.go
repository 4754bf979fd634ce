package authorize

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/web"
)

const invalidRequest = "invalid_request"

// byField holds the errors that OAuth has for particular parameters.
var byField = map[string]string{
	"grant_type":    "unsupported_grant_type",
	"response_type": "unsupported_response_type",
	"resource":      "invalid_target",
	"redirect_uris": "invalid_redirect_uri",
}

// answer writes a result's data bare, or its error as OAuth's. badInput is the
// endpoint's error for bad input that has no more exact one.
func answer(w http.ResponseWriter, result op.Result, badInput string) {
	e := result.Err
	if e == nil {
		web.JSON(w, result.Status, result.Data)
		return
	}
	status, code, description := http.StatusBadRequest, badInput, e.Message+" "+e.Remediation
	switch {
	case e.Code == fault.Unauthorized:
		if code = "invalid_client"; w.Header().Get("WWW-Authenticate") != "" { // RFC 6749, section 5.2
			status = http.StatusUnauthorized
		}
	case e.Code == fault.Forbidden:
		code = "invalid_grant"
	case len(e.FieldErrors) > 0:
		description = ""
		for _, problem := range e.FieldErrors {
			description += problem.Field + ": " + problem.Message + " "
			if name, _, _ := strings.Cut(problem.Field, "["); byField[name] != "" {
				code = byField[name]
			}
		}
	case e.RetryAfterSeconds > 0:
		status, code = result.Status, "temporarily_unavailable"
		w.Header().Set("Retry-After", strconv.Itoa(e.RetryAfterSeconds))
	case result.Status >= http.StatusInternalServerError:
		status, code = result.Status, "server_error"
	}
	web.JSON(w, status, schema.Marshal(struct {
		Error       string `json:"error"`
		Description string `json:"error_description"`
		RequestID   string `json:"request_id"`
	}{code, strings.Map(permitted, strings.TrimSpace(description)), e.RequestID}))
}

// permitted keeps a description to the characters that RFC 6749 allows in one.
func permitted(r rune) rune {
	if r < ' ' || r > '~' || r == '"' || r == '\\' {
		return '?'
	}
	return r
}

// forPerson rewords the refusal of an authorization request for the person whom an
// app sent here, who can mend none of its parameters.
func forPerson(e *fault.Error) *fault.Error {
	if e.Retryable || e.Code == fault.Internal {
		return e
	}
	shown := fault.Newf(fault.BadRequest, "%s", e.Message).WithRemediation("%s", e.Remediation)
	if len(e.FieldErrors) > 0 {
		shown.Message, shown.FieldErrors = "The app that sent you here made a request that Bureau cannot accept.", e.FieldErrors
		shown.Remediation = "Remove this server from the app and add it again. If that does not help, show this page to the app's maker."
	}
	site, _, _ := strings.Cut(e.DocsURL, "/docs/errors")
	return shown.Stamp(e.RequestID, site)
}
