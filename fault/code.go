// Package fault is Bureau's error contract: one stable code per cause, the
// same over REST, MCP, the command line and the console.
//
// Every failure is an [*Error]. Match its cause with [errors.Is] and read its
// fields with [errors.As], on either side of the network:
//
//	if errors.Is(err, fault.VersionConflict) { … }
//
// Codes, statuses and field names never change. Messages are for people and
// may be reworded.
package fault

import "slices"

// A Code names one cause of failure. It is an error itself, so that it can be
// the target of [errors.Is].
type Code string

// Request errors: any call can meet these.
const (
	BadRequest              Code = "bad_request"
	Unauthorized            Code = "unauthorized"
	Forbidden               Code = "forbidden"
	MissingRequiredScope    Code = "missing_required_scope"
	ModuleNotEnabled        Code = "module_not_enabled"
	MCPAuthMethodNotAllowed Code = "mcp_auth_method_not_allowed"
	ApprovalRequired        Code = "approval_required"
	ApprovalRejected        Code = "approval_rejected"
	WorkspaceNotFound       Code = "workspace_not_found"
	ResourceNotFound        Code = "resource_not_found"
	ToolNotFound            Code = "tool_not_found"
	MethodNotAllowed        Code = "method_not_allowed"
	Conflict                Code = "conflict"
	IdempotencyConflict     Code = "idempotency_conflict"
	VersionConflict         Code = "version_conflict"
	TooLarge                Code = "too_large"
	ValidationFailed        Code = "validation_failed"
	RateLimited             Code = "rate_limited"
	BudgetExceeded          Code = "budget_exceeded"
	InternalError           Code = "internal_error"
	Internal                Code = "internal"
	Unavailable             Code = "unavailable"
)

// Tool errors: these come from processing files, and none is retryable.
const (
	InvalidInput      Code = "invalid_input"
	NotFound          Code = "not_found"
	MissingDependency Code = "missing_dependency"
	MissingModel      Code = "missing_model"
	Unsupported       Code = "unsupported"
	PermissionDenied  Code = "permission_denied"
	Timeout           Code = "timeout"
	LimitExceeded     Code = "limit_exceeded"
	Cancelled         Code = "cancelled"
	ExternalFailure   Code = "external_failure"
	Failed            Code = "failed"
)

// Info is one row of the code table. Statuses, exit codes, the reference page
// and the OpenAPI document all derive from these rows.
type Info struct {
	Code        Code   `json:"code"`
	HTTPStatus  int    `json:"http_status"`
	ExitCode    int    `json:"exit_code"`
	Retryable   bool   `json:"retryable"`
	Message     string `json:"message"`
	Remediation string `json:"remediation"`

	// Cause says when the code is given.
	Cause string `json:"-"`
	// Fields names what the code carries besides the six common fields.
	Fields []string `json:"-"`
	// Tagged marks a tool error, whose Fields go under "detail" over HTTP.
	Tagged bool `json:"-"`
}

// All returns the code table, request errors first.
func All() []Info { return slices.Clone(table) }

// Info returns the code's row. A code that this version does not know, such
// as one sent by a newer server, counts as a final failure.
func (c Code) Info() Info {
	if i := slices.IndexFunc(table, func(row Info) bool { return row.Code == c }); i >= 0 {
		return table[i]
	}
	return Info{Code: c, HTTPStatus: 500, ExitCode: 1, Message: "The request failed."}
}

// Error returns the code's name.
func (c Code) Error() string { return string(c) }
