// Package auditapi declares the operations that say what happened: the audit log,
// the trace of a request, and counts of calls.
package auditapi

import (
	"context"
	"strings"

	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
)

// Operations returns the package's declarations.
func Operations() []*op.Operation {
	return []*op.Operation{trace(), listRequests(), listEvents(), usage()}
}

// username is the subquery for the name of a row's account.
const username = `(SELECT username FROM accounts WHERE accounts.id = account_id)`

// accountID returns the id of the account with an id or a username, or the text as it is
// if there is none. A query that is given the id itself can seek it in an index.
//
// Agents of several workspaces may share a name, and so may one that has left and its
// successor. The name stands for the member, or else for the newest who has a history here.
func accountID(ctx context.Context, r *handler.Request, account string) (string, error) {
	id, err := record.Member(ctx, r.DB, r.Caller.AccountID, account)
	if id != "" || err != nil {
		return id, err
	}
	err = r.DB.Row(ctx, `SELECT coalesce(max(id), ?) FROM accounts a WHERE username = ?
		AND (name_scope = '' OR EXISTS (SELECT 1 FROM audit_events WHERE workspace_id = :workspace AND account_id = a.id))`,
		account, strings.ToLower(account)).Scan(&id)
	return id, err
}
