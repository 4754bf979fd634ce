package fault

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"time"
)

// Error is a failure as callers see it. Every exported field is public: it
// never holds a Go type, SQL, a stack, a server path or a secret. What is
// private travels as the cause, which [errors.Unwrap] returns and no encoding
// includes.
//
// An Error marshals to the flat JSON form; [Envelope] is the HTTP form.
type Error struct {
	Code        Code   `json:"code"`
	Message     string `json:"message"`
	RequestID   string `json:"request_id"`
	DocsURL     string `json:"docs_url"`
	Retryable   bool   `json:"retryable"`
	Remediation string `json:"remediation"`

	// The fields below belong to particular codes; see [Info.Fields].

	RequiredScope     string       `json:"required_scope,omitempty"`
	Module            string       `json:"module,omitempty"`
	AllowedMethods    []string     `json:"allowed_methods,omitempty"`
	ID                string       `json:"id,omitempty"`
	Suggestions       []string     `json:"suggestions,omitzero"`
	ExistingID        string       `json:"existing_id,omitempty"`
	IdempotencyKey    string       `json:"idempotency_key,omitempty"`
	CurrentVersion    int64        `json:"current_version,omitempty"`
	LimitBytes        int64        `json:"limit_bytes,omitempty"`
	FieldErrors       []FieldError `json:"field_errors,omitempty"`
	RetryAfterSeconds int          `json:"retry_after_seconds,omitempty"`
	ApprovalID        string       `json:"approval_id,omitempty"`
	ApprovalURL       string       `json:"approval_url,omitempty"`
	Reason            string       `json:"reason,omitempty"`
	Budget            string       `json:"budget,omitempty"`
	ResetsAt          time.Time    `json:"resets_at,omitzero"`
	Param             string       `json:"param,omitempty"`
	Dependency        string       `json:"dependency,omitempty"`
	Hint              string       `json:"hint,omitempty"`
	Seconds           int          `json:"seconds,omitempty"`
	Program           string       `json:"program,omitempty"`
	ExitCode          int          `json:"exit_code,omitempty"`
	Stderr            string       `json:"stderr,omitempty"`

	// MergedInto names the record that took the place of the one that was not found.
	MergedInto string `json:"merged_into,omitempty"`
	// JobID names the job that failed, for a caller that waited for it.
	JobID string `json:"job_id,omitempty"`
	// Index is the position of the step that failed in a batch.
	Index *int `json:"index,omitempty"`
	// Candidates are what ID, or the value of Param, may name. Where there are
	// FieldErrors, each has its own.
	Candidates []Candidate `json:"candidates,omitempty"`

	cause error
}

// New returns an error with the code's default message and remediation. Codes
// with fields of their own have constructors that fill them in.
func New(code Code) *Error {
	row := code.Info()
	return &Error{Code: code, Message: row.Message, Retryable: row.Retryable, Remediation: row.Remediation}
}

// Newf is [New] with a public message of its own.
func Newf(code Code, format string, args ...any) *Error {
	e := New(code)
	e.Message = fmt.Sprintf(format, args...)
	return e
}

// From classifies any error. It returns a copy of the *Error in err's chain if
// there is one; otherwise a cancelled context is [Cancelled] and everything
// else is [InternalError], with err as the private cause. From(nil) is nil.
func From(err error) *Error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*Error](err); ok {
		clone := *e
		return &clone
	}
	if errors.Is(err, context.Canceled) {
		return Newf(Cancelled, "The request was cancelled.").WithCause(err)
	}
	return New(InternalError).WithCause(err)
}

// Recovered turns the result of recover into an [Internal] error. Call it in
// the deferred function, so that the cause holds the stack of the panic.
func Recovered(value any) *Error {
	return New(Internal).WithCause(fmt.Errorf("panic: %v\n%s", value, debug.Stack()))
}

// WithCause sets the private cause and returns e.
func (e *Error) WithCause(cause error) *Error {
	e.cause = cause
	return e
}

// WithRemediation replaces the code's general remedy with a more exact one,
// and returns e.
func (e *Error) WithRemediation(format string, args ...any) *Error {
	e.Remediation = fmt.Sprintf(format, args...)
	return e
}

// Stamp ties e to the request that met it and to the reference page under
// baseURL, and returns e.
func (e *Error) Stamp(requestID, baseURL string) *Error {
	e.RequestID = requestID
	e.DocsURL = baseURL + "/docs/errors#" + string(e.Code)
	return e
}

// Summary is the message as a whole statement. It differs from Message only
// for [InvalidInput], where it names the parameter too.
func (e *Error) Summary() string {
	if e.Code == InvalidInput {
		return "invalid input for '" + e.Param + "': " + e.Message
	}
	return e.Message
}

// Error returns the code, the summary, and any field errors and candidates. It
// leaves out the cause, so it is safe to show.
func (e *Error) Error() string {
	parts := []string{string(e.Code) + ":", e.Summary()}
	if len(e.FieldErrors) > 0 && !strings.HasSuffix(parts[1], ".") && !strings.HasSuffix(parts[1], "?") {
		parts[1] += "."
	}
	for _, field := range e.FieldErrors {
		parts = append(parts, field.String())
	}
	return strings.Join(parts, " ") + listCandidates(e.Candidates)
}

// Unwrap returns the private cause. It is nil in an error that was decoded.
func (e *Error) Unwrap() error { return e.cause }

// Is reports whether target is e's [Code].
func (e *Error) Is(target error) bool {
	code, ok := target.(Code)
	return ok && code == e.Code
}
