package admin

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/supervise"
)

// An Account is a person or an agent, as a member of one workspace.
type Account struct {
	ID          string  `json:"id"`
	Username    string  `json:"username"`
	DisplayName string  `json:"display_name" doc:"What colleagues call it, or empty."`
	Kind        string  `json:"kind" is:"enum=person|agent" doc:"A person has a password, and an agent has none."`
	Role        op.Role `json:"role"`
	Operator    bool    `json:"operator" doc:"Whether the account runs the instance."`
	op.Patterns
	op.Supervision
	CreatedAt time.Time `json:"created_at"`
	PausedAt  time.Time `json:"paused_at,omitzero" doc:"Since when it may do nothing."`
}

// The kinds of account.
const person, agent = "person", "agent"

const selectAccounts = `SELECT a.id, a.username, m.display_name, a.kind, m.role, a.operator, m.allow_patterns, m.deny_patterns, a.created_at,
		m.supervision, m.paused_at
	FROM accounts a JOIN members m ON m.account_id = a.id WHERE m.workspace_id = :workspace`

func scanAccount(row db.Scanner) (a Account, err error) {
	err = row.Scan(&a.ID, &a.Username, &a.DisplayName, &a.Kind, &a.Role, &a.Operator, db.JSON(&a.Allow), db.JSON(&a.Deny), &a.CreatedAt,
		db.JSON(&a.Supervision), &a.PausedAt)
	return a, err
}

// findAccount returns the workspace's member with an id or a username.
func findAccount(ctx context.Context, h db.Handle, ref string) (Account, error) {
	a, err := scanAccount(h.Row(ctx, selectAccounts+` AND (a.id = ? OR a.username = ?)`, ref, normalizeUsername(ref)))
	if errors.Is(err, db.ErrNoRows) {
		err = fault.NoSuch("account", ref)
	}
	return a, err
}

// lockMembers makes changes to a workspace's members take turns.
func lockMembers(ctx context.Context, tx *handler.Tx) error { return tx.DB.Lock(ctx, "members") }

func saveMember(ctx context.Context, tx *db.Tx, a Account) error {
	return tx.Exec(ctx, `INSERT INTO members (workspace_id, account_id, display_name, role, allow_patterns, deny_patterns, joined_at, supervision)
		VALUES (:workspace, ?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT (workspace_id, account_id) DO UPDATE SET display_name = excluded.display_name,
			role = excluded.role, allow_patterns = excluded.allow_patterns, deny_patterns = excluded.deny_patterns, supervision = excluded.supervision`,
		a.ID, a.DisplayName, string(a.Role), db.JSON(&a.Allow), db.JSON(&a.Deny), db.Now(), db.JSON(&a.Supervision))
}

type roleName op.Role

func (roleName) Describe() *schema.Field {
	return choice(op.Owner, op.Admin, op.Member, op.Agent, op.ReadOnly)
}

type byAccount struct {
	ID string `json:"id" is:"required,max=100" doc:"The account's id or username."`
}

func getAccount() *op.Operation {
	return handler.Query(administrative(op.Spec{
		ID: "accounts.get", Route: "GET /v1/admin/accounts/{id}", Summary: "Get one of this workspace's accounts.",
		Example: `{"id": "importer"}`, Errors: []fault.Code{fault.NotFound},
	}), func(ctx context.Context, r *handler.Request, in byAccount) (Account, error) {
		return findAccount(ctx, r.DB, in.ID)
	})
}

func listAccounts() *op.Operation {
	return handler.Query(administrative(op.Spec{
		ID: "accounts.list", Route: "GET /v1/admin/accounts", Summary: "List this workspace's accounts, newest first.", Example: `{}`,
	}), func(ctx context.Context, r *handler.Request, in handler.Paging) (op.Page[Account], error) {
		return handler.List(ctx, r.DB, in, handler.Listing[Account]{Select: selectAccounts, Scan: scanAccount, ID: func(a Account) string { return a.ID }})
	})
}

func (m module) updateAccount() *op.Operation {
	type input struct {
		byAccount
		DisplayName *string  `json:"display_name" is:"max=100" doc:"What colleagues call it, such as Ana Ruiz. Empty text removes it."`
		Role        roleName `json:"role" doc:"Its role in this workspace."`
		op.Patterns
		op.Supervision
		Clear []string `json:"clear" is:"option,enum=display_name|allow|deny|approve|approve_over|daily_changes|daily_runs|rate_limit" doc:"The settings to remove."`
	}
	return handler.Mutation(administrative(op.Spec{
		ID: "accounts.update", Route: "PATCH /v1/admin/accounts/{id}", Destructive: true,
		Summary: "Change an account's display name, role, patterns, approval rules or budgets. An empty list removes the patterns.",
		Example: `{"id": "importer", "deny": ["*.delete"]}`, Errors: []fault.Code{fault.NotFound, fault.Conflict},
	}), func(ctx context.Context, tx *handler.Tx, in input) (Account, error) {
		if err := invalid(append(in.Check(tx.Catalog), supervise.Check(tx.Request, in.Supervision)...)); err != nil {
			return Account{}, err
		}
		before, err := lockAccount(ctx, tx, in.ID)
		if err != nil {
			return before, err
		}
		a := before
		if a.Role = cmp.Or(op.Role(in.Role), a.Role); in.Allow != nil {
			a.Allow = in.Allow
		}
		if in.DisplayName != nil {
			a.DisplayName = oneLine(*in.DisplayName)
		}
		if in.Deny != nil {
			a.Deny = in.Deny
		}
		a.amend(in.Supervision, in.Clear)
		if err := cmp.Or(mayGovern(tx.Caller, a), mayWiden(tx, before, a), maySupervise(tx.Caller, before, a)); err != nil {
			return a, err
		}
		if in.Deny != nil {
			warnOfOtherWays(tx, a.Role, op.Scopes(), a.Patterns)
		}
		if err := saveMember(ctx, tx.DB, a); err != nil {
			return a, err
		}
		record(m, tx, handler.Change{Type: "account.updated", SubjectID: a.ID, Guard: "accounts.get"}, &before, &a)
		return a, keepAnOwner(ctx, tx, before)
	})
}

func (m module) deleteAccount() *op.Operation {
	return handler.Mutation(administrative(op.Spec{
		ID: "accounts.delete", Route: "DELETE /v1/admin/accounts/{id}", Destructive: true,
		Summary: "Take an account out of this workspace, and revoke its tokens and grants. Its records, files and history stay.",
		Example: `{"id": "importer"}`, Errors: []fault.Code{fault.NotFound, fault.Conflict},
	}), func(ctx context.Context, tx *handler.Tx, in byAccount) (Account, error) {
		a, err := lockAccount(ctx, tx, in.ID)
		if err != nil {
			return a, err
		}
		record(m, tx, handler.Change{Type: "account.deleted", SubjectID: a.ID, Guard: "accounts.get"}, &a, nil)
		if err := tx.DB.Exec(ctx, `DELETE FROM members WHERE workspace_id = :workspace AND account_id = ?`, a.ID); err != nil {
			return a, err
		}
		if err := tx.DB.Exec(ctx, `UPDATE tokens SET revoked_at = ? WHERE workspace_id = :workspace AND account_id = ? AND revoked_at IS NULL`, tx.Now, a.ID); err != nil {
			return a, err
		}
		if err := m.endSessionsOfLeaver(ctx, tx, a.ID); err != nil {
			return a, err
		}
		// An agent's name is free again.
		if err := tx.DB.Exec(ctx, `UPDATE accounts SET name_scope = id WHERE name_scope = :workspace AND id = ?`, a.ID); err != nil {
			return a, err
		}
		return a, keepAnOwner(ctx, tx, a)
	})
}

// endSessionsOfLeaver signs out a person who is now in no workspace, so that adding
// them again revives nothing. The lock makes two workspaces' removals take turns.
func (m module) endSessionsOfLeaver(ctx context.Context, tx *handler.Tx, account string) error {
	if err := tx.DB.In("").Lock(ctx, "memberships/"+account); err != nil {
		return err
	}
	return m.auth.EndSessions(ctx, tx.DB, `account_id = ? AND NOT EXISTS (SELECT 1 FROM members WHERE account_id = ?)`, account, account)
}

// lockAccount returns an account that the caller may change.
func lockAccount(ctx context.Context, tx *handler.Tx, ref string) (Account, error) {
	if err := lockMembers(ctx, tx); err != nil {
		return Account{}, err
	}
	a, err := findAccount(ctx, tx.DB.Handle, ref)
	return a, cmp.Or(err, mayGovern(tx.Caller, a))
}

// keepAnOwner fails if the change to an account has left the workspace without one.
func keepAnOwner(ctx context.Context, tx *handler.Tx, was Account) error {
	var owned bool
	err := tx.DB.Row(ctx, `SELECT EXISTS (SELECT 1 FROM members WHERE workspace_id = :workspace AND role = 'owner')`).Scan(&owned)
	if err != nil || owned || was.Role != op.Owner {
		return err
	}
	return fault.Exists(was.ID, "This account is the workspace's last owner.").WithRemediation("Make another account an owner first.")
}
