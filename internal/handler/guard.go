package handler

import (
	"strings"

	"github.com/bureauhq/bureau/internal/op"
)

const ownSuffix = "/own"

// OwnGuard returns the [Change.Guard] of a subject that belongs to an account, as
// a file does. Being allowed the operation is then not enough to see the change.
func OwnGuard(operation string) string { return operation + ownSuffix }

// BothGuards returns the [Change.Guard] of a subject that holds the data of two, as a
// mail about a ticket does.
func BothGuards(first, second string) string { return first + "+" + second }

// Sees reports whether the caller may be shown the before and after of a change
// that has the guard and that the account made.
func (r *Request) Sees(guard, accountID string) bool {
	guard, own := strings.CutSuffix(guard, ownSuffix)
	if own && accountID != r.Caller.AccountID && (!r.Caller.Reads(accountID) || !r.Caller.Holds(op.Files.Read())) {
		return false
	}
	first, second, _ := strings.Cut(guard, "+")
	return (first == "" || r.May(first)) && (second == "" || r.May(second))
}

// GuardOperation returns the id of the first operation that a guard names.
func GuardOperation(guard string) string { return guard[:strings.IndexAny(guard+"/", "/+")] }
