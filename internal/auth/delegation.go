package auth

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

const delegationPrefix = "dlg"

// A Delegation lets an agent account act with the rights of the caller that made it, as
// those stand at each call. It is how an automation or a form never outranks its maker.
type Delegation struct {
	ID, AccountID string
}

// Caller returns what [Service.Refresh] turns into the delegate. The cause, if any,
// becomes part of the credential's id, so that each change tells what led to it.
func (d Delegation) Caller(cause string) *op.Caller {
	return &op.Caller{Method: op.ByDelegation, AccountID: d.AccountID, CredentialID: strings.TrimSuffix(d.ID+":"+cause, ":")}
}

// CauseOf returns the cause that was given to [Delegation.Caller], or "".
func CauseOf(credentialID string) string {
	_, cause, _ := strings.Cut(credentialID, ":")
	return cause
}

// Delegate makes an agent account that is named after something, and that has the
// rights of the transaction's caller.
func Delegate(ctx context.Context, tx *handler.Tx, name string) (d Delegation, err error) {
	d = Delegation{ID: ids.New(delegationPrefix), AccountID: ids.New("acc")}
	if err := tx.DB.Lock(ctx, "delegate names"); err != nil {
		return d, err
	}
	username, err := freeUsername(ctx, tx.DB.Handle, name)
	if err != nil {
		return d, err
	}
	err = tx.DB.Exec(ctx, `INSERT INTO accounts (id, username, kind, name_scope, operator, created_at) VALUES (?, ?, 'agent', :workspace, FALSE, ?)`,
		d.AccountID, username, tx.Now)
	if err != nil {
		return d, err
	}
	err = tx.DB.Exec(ctx, `INSERT INTO members (workspace_id, account_id, role, display_name, joined_at) VALUES (:workspace, ?, ?, ?, ?)`,
		d.AccountID, string(op.Agent), name, tx.Now)
	if err != nil {
		return d, err
	}
	return d, d.Renew(ctx, tx)
}

// freeUsername returns the username that is nearest to a name and that nobody has.
func freeUsername(ctx context.Context, h db.Handle, name string) (string, error) {
	stem := strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }), "-")
	stem = cmp.Or(strings.TrimSuffix(stem[:min(len(stem), 50)], "-"), "automation")
	taken, err := db.All(ctx, h, db.Column[string], `SELECT username FROM accounts WHERE name_scope IN ('', :workspace) AND username LIKE ?`, stem+"%")
	username := stem
	for n := 2; slices.Contains(taken, username) || username == "me"; n++ {
		username = stem + "-" + strconv.Itoa(n)
	}
	return username, err
}

// Renew gives the delegate the rights of the transaction's caller, in place of its maker's.
func (d Delegation) Renew(ctx context.Context, tx *handler.Tx) error {
	c := tx.Caller
	if c.Method == op.ByDelegation {
		return fault.Newf(fault.Forbidden, "An automation or a form cannot set up another.").WithRemediation("Make this call with a token, or in the console.")
	}
	return tx.DB.Exec(ctx, `INSERT INTO delegations (workspace_id, id, account_id, maker_id, method, credential_id, patterns) VALUES (:workspace, ?, ?, ?, ?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET maker_id = excluded.maker_id, method = excluded.method, credential_id = excluded.credential_id, patterns = excluded.patterns`,
		d.ID, d.AccountID, c.AccountID, string(c.Method), c.CredentialID, db.JSON(&tx.Origin.Patterns))
}

// End takes the rights away. The account stays, so that what it did can be found and undone.
func (d Delegation) End(ctx context.Context, tx *db.Tx) error {
	return tx.Exec(ctx, `DELETE FROM delegations WHERE workspace_id = :workspace AND id = ?`, d.ID)
}

func (s *Service) delegate(ctx context.Context, credentialID string) (*op.Caller, error) {
	id, _, _ := strings.Cut(credentialID, ":")
	c, maker := &op.Caller{Method: op.ByDelegation, CredentialID: credentialID}, new(op.Caller)
	var own, commandPatterns op.Patterns
	var supervision op.Supervision
	err := s.DB.Global().Row(ctx, `SELECT d.maker_id, d.method, d.credential_id, d.patterns, w.slug,
			a.id, a.username, m.role, m.allow_patterns, m.deny_patterns, m.supervision, m.paused_at IS NOT NULL
		FROM delegations d JOIN accounts a ON a.id = d.account_id JOIN workspaces w ON w.id = d.workspace_id
		JOIN members m ON m.workspace_id = d.workspace_id AND m.account_id = d.account_id WHERE d.id = ?`, id).Scan(
		&maker.AccountID, &maker.Method, &maker.CredentialID, db.JSON(&commandPatterns), &maker.Workspace.Slug,
		&c.AccountID, &c.Username, &c.Role, db.JSON(&own.Allow), db.JSON(&own.Deny), db.JSON(&supervision), &c.Paused)
	if errors.Is(err, db.ErrNoRows) {
		return nil, fault.Newf(fault.Unauthorized, "It has been deleted, or the account that it acts as has.").WithRemediation("Create it anew.")
	} else if err != nil {
		return nil, err
	}
	if maker.Method == op.BySession { // the delegation outlasts the session that made it
		maker, err = Person(ctx, s.DB.Global(), maker.AccountID, maker.Workspace.Slug)
	} else {
		maker, err = s.Refresh(ctx, maker, op.Origin{Patterns: commandPatterns})
	}
	if errors.Is(err, fault.Unauthorized) || errors.Is(err, db.ErrNoRows) || errors.Is(err, fault.WorkspaceNotFound) {
		return nil, fault.Newf(fault.Unauthorized, "Whoever set it up no longer has access.").
			WithRemediation("Save it again with a credential that should stand behind it; it then has that one's rights.")
	} else if err != nil {
		return nil, err
	}
	if c.Role.IsAdmin() {
		c.Role = op.Agent
	}
	c.Maker, c.Workspace, c.Paused = maker, maker.Workspace, c.Paused || maker.Paused
	c.Scopes = slices.DeleteFunc(op.Scopes(), func(s op.Scope) bool { return !maker.Holds(s) })
	c.Patterns, c.Oversight = slices.DeleteFunc(append(slices.Clone(maker.Patterns), own), op.Patterns.Empty), slices.Clone(maker.Oversight)
	oversee(c, c.AccountID, supervision)
	return c, nil
}
