package handler

import "strings"

const ownSuffix = "/own"

// OwnGuard returns the [Change.Guard] of a subject that belongs to an account, as
// a file does. Being allowed the operation is then not enough to see the change.
func OwnGuard(operation string) string { return operation + ownSuffix }

// Sees reports whether the caller may be shown the before and after of a change
// that has the guard and that the account made.
func (r *Request) Sees(guard, accountID string) bool {
	operation, own := strings.CutSuffix(guard, ownSuffix)
	return guard == "" || r.May(operation) && (!own || accountID == r.Caller.AccountID || r.Caller.IsAdmin())
}

// GuardOperation returns the id of the operation that a guard names.
func GuardOperation(guard string) string { return strings.TrimSuffix(guard, ownSuffix) }
