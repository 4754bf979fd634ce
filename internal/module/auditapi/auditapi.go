// Package auditapi declares the operations that say what happened: the audit log,
// the trace of a request, and counts of calls.
package auditapi

import "github.com/bureauhq/bureau/internal/op"

// Operations returns the package's declarations.
func Operations() []*op.Operation {
	return []*op.Operation{trace(), listRequests(), listEvents(), usage()}
}

// username is the subquery for the name of a row's account.
const username = `(SELECT username FROM accounts WHERE accounts.id = account_id)`

// ofAccount is the condition for rows of the account with an id or a username,
// which is given twice.
const ofAccount = `account_id IN (SELECT id FROM accounts WHERE id = ? OR username = lower(?))`
