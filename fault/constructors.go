package fault

import (
	"math"
	"strings"
	"time"
)

// NeedsScope returns the [MissingRequiredScope] error.
func NeedsScope(scope string) *Error {
	e := Newf(MissingRequiredScope, "The token lacks the scope %s.", scope)
	e.RequiredScope = scope
	return e.WithRemediation("Use a token that has the scope %s; 'bureau tokens create --name NAME --scopes %[1]s' makes one.", scope)
}

// NeedsModule returns the [ModuleNotEnabled] error.
func NeedsModule(module string) *Error {
	e := Newf(ModuleNotEnabled, "The module %s is off in this workspace.", module)
	e.Module = module
	return e.WithRemediation("Ask an admin to add %s to the list in 'bureau workspaces update SLUG --modules'.", module)
}

// NeedsAuthMethod returns the [MCPAuthMethodNotAllowed] error.
func NeedsAuthMethod(allowed ...string) *Error {
	e := Newf(MCPAuthMethodNotAllowed, "Over MCP this workspace accepts only: %s.", strings.Join(allowed, ", "))
	e.AllowedMethods = allowed
	return e
}

// NeedsApproval returns the [ApprovalRequired] error. The URL is the page on which
// a person decides, and why is a clause: "it would delete a contact".
func NeedsApproval(id, url, why string) *Error {
	e := Newf(ApprovalRequired, "A person must approve this call, because %s. Nothing has changed yet.", why)
	e.ApprovalID, e.ApprovalURL = id, url
	return e.WithRemediation("Tell your user that it waits for approval at %s, and do not make the change in another way. "+
		"It runs by itself once approved: call approvals.get with the id %s and wait_seconds to get the result.", url, id)
}

// NotApproved returns the [ApprovalRejected] error.
func NotApproved(id, reason string) *Error {
	e := Newf(ApprovalRejected, "The call was not approved, and nothing has changed. Reason: %s", reason)
	e.ApprovalID, e.Reason = id, reason
	return e
}

// OverBudget returns the [BudgetExceeded] error for a call that needs more than is
// left of a budget, such as daily_changes.
func OverBudget(budget string, needed, left int, resetsAt time.Time) *Error {
	e := Newf(BudgetExceeded, "This call needs %d of the budget %s, which has %d left today. It was not made.", needed, budget, left)
	e.Budget, e.ResetsAt = budget, resetsAt.UTC()
	return e.WithRemediation("Tell your user, and stop until %s or until an admin raises the budget; workspace.get shows what is left.", e.ResetsAt.Format(time.RFC3339))
}

// NeedsEngine returns the [MissingDependency] error; hint is the command that
// installs the engine.
func NeedsEngine(name, hint string) *Error {
	e := Newf(MissingDependency, "This needs %s, which is not installed.", name)
	e.Dependency, e.Hint = name, hint
	return e.WithRemediation("Run '%s' on the machine that runs Bureau, then run the tool again.", hint)
}

// NoResource returns the [ResourceNotFound] error for a record, token, webhook
// or request. The noun says which: "contact".
func NoResource(noun, id string) *Error {
	e := Newf(ResourceNotFound, "There is no %s '%s' in this workspace.", noun, id)
	e.ID = id
	return e
}

// NoSuch returns the [NotFound] error for a tool, file, job, account, route or
// command. The noun says which.
func NoSuch(noun, id string) *Error {
	e := Newf(NotFound, "There is no %s '%s'.", noun, id)
	e.ID = id
	return e.WithRemediation("Check the %s against the list of those that you may use, and try again.", noun)
}

// NoOperation returns the [ToolNotFound] error for an unknown MCP name.
func NoOperation(name string, suggestions []string) *Error {
	e := Newf(ToolNotFound, "No operation is named '%s'.", name)
	e.Suggestions = append([]string{}, suggestions...) // present even when empty
	if len(suggestions) == 0 {
		e.Remediation = "Search for the right name with operations_list."
	}
	return e
}

// Exists returns the [Conflict] error for something that is there already.
func Exists(existingID, format string, args ...any) *Error {
	e := Newf(Conflict, format, args...)
	e.ExistingID = existingID
	return e
}

// KeyReused returns the [IdempotencyConflict] error.
func KeyReused(key string) *Error {
	e := New(IdempotencyConflict)
	e.IdempotencyKey = key
	return e
}

// StaleVersion returns the [VersionConflict] error.
func StaleVersion(id string, current int64) *Error {
	e := Newf(VersionConflict, "%s has changed and is now at version %d.", id, current)
	e.CurrentVersion = current
	return e
}

// OverSize returns the [TooLarge] error. The subject is what was too large:
// "The upload".
func OverSize(subject string, limit int64) *Error {
	e := Newf(TooLarge, "%s is over the limit of %d bytes.", subject, limit)
	e.LimitBytes = limit
	return e
}

// RetryAfter returns a [RateLimited] or [Unavailable] error that asks the
// caller to wait, for a second at least.
func RetryAfter(code Code, wait time.Duration, format string, args ...any) *Error {
	e := Newf(code, format, args...)
	e.RetryAfterSeconds = wholeSeconds(wait)
	return e
}

// TimedOut returns the [Timeout] error.
func TimedOut(limit time.Duration) *Error {
	e := Newf(Timeout, "The job ran past its time limit of %s.", limit)
	e.Seconds = wholeSeconds(limit)
	return e
}

// EngineFailed returns the [ExternalFailure] error. The caller has removed
// host paths from stderr.
func EngineFailed(program string, exitCode int, stderr string) *Error {
	e := Newf(ExternalFailure, "%s failed with exit code %d.", program, exitCode)
	e.Program, e.ExitCode, e.Stderr = program, exitCode, stderr
	return e
}

func wholeSeconds(d time.Duration) int { return max(1, int(math.Ceil(d.Seconds()))) }
