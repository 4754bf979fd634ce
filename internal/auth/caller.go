package auth

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

// What every store begins with.
const (
	// DefaultWorkspace is the slug of the first workspace.
	DefaultWorkspace = "default"
	// DefaultWorkspaceID is its id.
	DefaultWorkspaceID = "ws_default"
)

// System returns the caller that a process with the store in its hands acts as,
// in a workspace that has every module and no stored data.
func System(patterns op.Patterns) *op.Caller {
	return narrow(&op.Caller{
		AccountID: op.SystemAccount, Username: op.SystemUsername, Operator: true, Role: op.Owner,
		Method: op.ByHost, Scopes: op.Scopes(), Workspace: op.Workspace{Modules: op.Modules()},
	}, patterns)
}

func (s *Service) host(ctx context.Context, slug string) (caller *op.Caller, err error) {
	caller = System(op.Patterns{})
	if caller.Workspace, err = FindWorkspace(ctx, s.DB.Global(), cmp.Or(slug, DefaultWorkspace), ""); err != nil {
		return nil, err
	}
	return caller, nil
}

// tokenCaller returns the caller of the token that meets a condition.
func (s *Service) tokenCaller(ctx context.Context, condition, value string) (*op.Caller, error) {
	c := &op.Caller{Method: op.ByToken}
	var own op.Patterns
	var expires, revoked time.Time
	var supervision op.Supervision
	err := s.DB.Global().Row(ctx, `SELECT t.id, t.scopes, t.patterns, t.expires_at, t.revoked_at, t.supervision, m.supervision, m.paused_at IS NOT NULL,
			a.id, a.username, a.operator AND t.operator, m.role, m.allow_patterns, m.deny_patterns, `+WorkspaceColumns+`
		FROM tokens t
		JOIN accounts a ON a.id = t.account_id
		JOIN members m ON m.workspace_id = t.workspace_id AND m.account_id = t.account_id
		JOIN workspaces w ON w.id = t.workspace_id
		WHERE `+condition, value).Scan(append([]any{
		&c.CredentialID, db.JSON(&c.Scopes), db.JSON(&c.Patterns), &expires, &revoked, db.JSON(&c.Oversight), db.JSON(&supervision), &c.Paused,
		&c.AccountID, &c.Username, &c.Operator, &c.Role, db.JSON(&own.Allow), db.JSON(&own.Deny),
	}, workspaceFields(&c.Workspace)...)...)
	switch {
	case errors.Is(err, db.ErrNoRows):
		return nil, fault.Newf(fault.Unauthorized, "The token is not known.")
	case err != nil:
		return nil, err
	case !revoked.IsZero():
		return nil, fault.Newf(fault.Unauthorized, "The token was revoked.")
	case !expires.IsZero() && expires.Before(time.Now()):
		return nil, fault.Newf(fault.Unauthorized, "The token has expired.")
	}
	c.Patterns = slices.DeleteFunc(append(c.Patterns, own), op.Patterns.Empty)
	oversee(c, c.AccountID, supervision)
	return c, nil
}

// oversee puts a new caller under the supervision that is set on its account or credential.
func oversee(c *op.Caller, holder string, s op.Supervision) {
	if !s.IsZero() {
		c.Oversight = append(c.Oversight, op.Oversight{HolderID: holder, Supervision: s})
	}
}

// CheckMCPPolicy says why the workspace's policy refuses the caller's kind of
// credential over MCP, or returns nil.
func CheckMCPPolicy(c *op.Caller) error {
	var allowed op.AuthMethod
	switch c.Workspace.MCPAuth {
	case "token_only":
		allowed = op.ByToken
	case "oauth_only":
		allowed = op.ByOAuth
	}
	if allowed == "" || c.Method == allowed || c.Method == op.ByHost {
		return nil
	}
	return fault.NeedsAuthMethod(string(allowed))
}
