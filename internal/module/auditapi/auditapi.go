// Package auditapi declares the operations that say what happened: the audit log,
// the trace of a request, and counts of calls.
package auditapi

import (
	"context"

	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
)

// Operations returns the package's declarations.
func Operations() []*op.Operation {
	return []*op.Operation{trace(), listRequests(), listEvents(), usage()}
}

// username is the subquery for the name of a row's account.
const username = `(SELECT username FROM accounts WHERE accounts.id = account_id)`

// accountID returns the id of the account with an id or a username. A query that
// is given the id itself can seek it in an index.
func accountID(ctx context.Context, r *handler.Request, account string) (id string, err error) {
	if account == "me" {
		return r.Caller.AccountID, nil
	}
	err = r.DB.Global().Row(ctx, `SELECT coalesce(max(id), ?) FROM accounts WHERE username = lower(?)`, account, account).Scan(&id)
	return id, err
}
