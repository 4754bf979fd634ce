package auth

import (
	"context"
	"errors"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

// MayGovern says why the caller may not act on an account, or as it.
func MayGovern(c *op.Caller, role op.Role, operator bool) error {
	switch {
	case operator && !c.IsOperator():
		return fault.Newf(fault.Forbidden, "Only an operator may do this to an operator's account.").WithRemediation("Ask an operator of this instance.")
	case role == op.Owner && c.Role != op.Owner:
		return fault.Newf(fault.Forbidden, "Only an owner may do this to an owner's account.").WithRemediation("Ask an owner of this workspace.")
	}
	return nil
}

// MayRevoke says why an admin may not revoke a credential of an account in the
// handle's workspace. It may always revoke its own account's.
func MayRevoke(ctx context.Context, h db.Handle, c *op.Caller, account string) error {
	var role op.Role
	var operator bool
	err := h.Row(ctx, `SELECT m.role, a.operator FROM members m JOIN accounts a ON a.id = m.account_id
		WHERE m.workspace_id = :workspace AND a.id = ?`, account).Scan(&role, &operator)
	if err != nil && !errors.Is(err, db.ErrNoRows) {
		return err
	}
	if account == c.AccountID {
		return nil
	}
	return MayGovern(c, role, operator)
}
