package auth

import (
	"context"
	"crypto/subtle"
	"errors"
	"slices"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/lib/secret"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

const (
	sessionPrefix = "ses"
	// sessionLife is how long a sign-in lasts, used or not.
	sessionLife = 14 * 24 * time.Hour
	// maxSessions is how many a person may have. One more ends the oldest.
	maxSessions = 50
)

// BeginSession signs the transaction's caller in, and sets the request's cookie.
func (s *Service) BeginSession(ctx context.Context, tx *handler.Tx) error {
	tx.Cookie = &op.Cookie{Secret: secret.New("burs"), Expires: tx.Now.Add(sessionLife)}
	all, account := tx.DB.Global(), tx.Caller.AccountID
	err := s.EndSessions(ctx, all, `account_id = ? AND id NOT IN (SELECT id FROM sessions WHERE account_id = ? ORDER BY id DESC LIMIT ?)`,
		account, account, maxSessions-1)
	if err != nil {
		return err
	}
	return all.Exec(ctx, `INSERT INTO sessions (id, account_id, secret_hash, expires_at) VALUES (?, ?, ?, ?)`,
		ids.New(sessionPrefix), account, secret.Hash(tx.Cookie.Secret), tx.Cookie.Expires)
}

// EndSessions ends the sessions that meet a condition.
func (s *Service) EndSessions(ctx context.Context, tx *db.Tx, condition string, args ...any) error {
	tx.AfterCommit(s.Forget)
	return tx.Global().Exec(ctx, `DELETE FROM sessions WHERE `+condition, args...)
}

// LockSession fails if the caller's session has ended, and otherwise keeps its
// person's password from changing until the transaction ends. It is for a write
// that a password's reset must either prevent or see.
func LockSession(ctx context.Context, tx *handler.Tx) error {
	all := tx.DB.Global()
	if err := all.Exec(ctx, `UPDATE accounts SET password_hash = password_hash WHERE id = ?`, tx.Caller.AccountID); err != nil {
		return err
	}
	err := all.Row(ctx, `SELECT id FROM sessions WHERE id = ?`, tx.Caller.CredentialID).Scan(new(string))
	if errors.Is(err, db.ErrNoRows) {
		return signedOut()
	}
	return err
}

func signedOut() error {
	return fault.Newf(fault.Unauthorized, "The session has ended.").WithRemediation("Sign in again.")
}

// PruneSessions removes the sessions that have expired.
func (s *Service) PruneSessions(ctx context.Context, now time.Time) error {
	return s.DB.Prune(ctx, "sessions", "id", `expires_at <= ?`, now)
}

// CSRFToken returns what a session's writes must carry. Only one who knows the
// session's secret can work it out, and it does not give that secret away.
func CSRFToken(session string) string { return secret.Hash("csrf " + session) }

// CheckCSRF refuses a write that another site's page could have made a browser send.
func CheckCSRF(from op.Origin) error {
	if subtle.ConstantTimeCompare([]byte(from.CSRF), []byte(CSRFToken(from.Session))) == 1 {
		return nil
	}
	return fault.Newf(fault.Forbidden, "The write lacks its session's CSRF token.").
		WithRemediation("Reload the page, or send the csrf_token of GET /v1/auth/session as X-CSRF-Token.")
}

// sessionCaller returns the caller of the session that meets a condition.
func (s *Service) sessionCaller(ctx context.Context, condition, value, slug string) (*op.Caller, error) {
	var id, account string
	err := s.DB.Global().Row(ctx, `SELECT id, account_id FROM sessions WHERE expires_at > ? AND `+condition, time.Now(), value).Scan(&id, &account)
	if errors.Is(err, db.ErrNoRows) {
		return nil, signedOut()
	} else if err != nil {
		return nil, err
	}
	c, err := Person(ctx, s.DB.Global(), account, slug)
	if c != nil {
		c.CredentialID = id
	}
	return c, err
}

// A Membership is an account's role and limits in one workspace.
type Membership struct {
	Workspace   op.Workspace
	Role        op.Role
	Patterns    op.Patterns
	Supervision op.Supervision
	Paused      bool
}

// Memberships returns an account's memberships in the order that it joined the
// workspaces, but with the archived ones last.
func Memberships(ctx context.Context, h db.Handle, account string) ([]Membership, error) {
	return db.All(ctx, h.Global(), func(row db.Scanner) (m Membership, err error) {
		err = row.Scan(append(workspaceFields(&m.Workspace), &m.Role, db.JSON(&m.Patterns.Allow), db.JSON(&m.Patterns.Deny), db.JSON(&m.Supervision), &m.Paused)...)
		return m, err
	}, `SELECT `+WorkspaceColumns+`, m.role, m.allow_patterns, m.deny_patterns, m.supervision, m.paused_at IS NOT NULL
		FROM members m JOIN workspaces w ON w.id = m.workspace_id
		WHERE m.account_id = ? ORDER BY w.archived_at IS NOT NULL, m.joined_at, w.id`, account)
}

// Person returns the caller of a signed-in account in the workspace with a slug, or
// in its first workspace if the slug is empty. If the account is not a member, it
// returns both a caller with no workspace and the error that says so.
func Person(ctx context.Context, h db.Handle, account, slug string) (*op.Caller, error) {
	c := &op.Caller{AccountID: account, Method: op.BySession}
	if err := h.Global().Row(ctx, `SELECT username, operator FROM accounts WHERE id = ?`, account).Scan(&c.Username, &c.Operator); err != nil {
		return nil, err
	}
	memberships, err := Memberships(ctx, h, account)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(memberships, func(m Membership) bool { return slug == "" || m.Workspace.Slug == slug })
	switch {
	case i < 0 && slug == "":
		return c, fault.Newf(fault.WorkspaceNotFound, "You are not in any workspace.").WithRemediation("Ask an admin to add you to theirs.")
	case i < 0:
		return c, NoWorkspace(slug)
	}
	c.Workspace, c.Role, c.Scopes = memberships[i].Workspace, memberships[i].Role, op.Scopes()
	if !c.Role.IsAdmin() { // any other role defines kinds only with a token that an admin gave the scope
		c.Scopes = op.WorkScopes()
	}
	c.Paused = memberships[i].Paused
	oversee(c, account, memberships[i].Supervision)
	return narrow(c, memberships[i].Patterns), nil
}
