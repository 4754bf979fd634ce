package auth

import (
	"context"
	"errors"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

// The prefixes of an OAuth grant's id, and of the access tokens that it issues.
const (
	GrantPrefix       = "grt"
	AccessTokenPrefix = "bura"
)

// grantCaller returns the caller of the OAuth grant that meets a condition. Consent
// is given for one workspace, so it is never an operator.
func (s *Service) grantCaller(ctx context.Context, condition string, args ...any) (*op.Caller, error) {
	c := &op.Caller{Method: op.ByOAuth}
	var own op.Patterns
	var ofGrant, ofAccount op.Supervision
	err := s.DB.Global().Row(ctx, `SELECT g.supervision, m.supervision, m.paused_at IS NOT NULL,
			g.id, g.scopes, a.id, a.username, m.role, m.allow_patterns, m.deny_patterns, `+WorkspaceColumns+`
		FROM grants g
		JOIN accounts a ON a.id = g.account_id
		JOIN members m ON m.workspace_id = g.workspace_id AND m.account_id = g.account_id
		JOIN workspaces w ON w.id = g.workspace_id
		WHERE `+condition, args...).Scan(append([]any{
		db.JSON(&ofGrant), db.JSON(&ofAccount), &c.Paused,
		&c.CredentialID, db.JSON(&c.Scopes), &c.AccountID, &c.Username, &c.Role, db.JSON(&own.Allow), db.JSON(&own.Deny),
	}, workspaceFields(&c.Workspace)...)...)
	if errors.Is(err, db.ErrNoRows) {
		return nil, fault.Newf(fault.Unauthorized, "The access token has expired, or its grant was revoked.").
			WithRemediation("Refresh the token, or connect the client again.")
	} else if err != nil {
		return nil, err
	}
	oversee(c, c.CredentialID, ofGrant)
	oversee(c, c.AccountID, ofAccount)
	return narrow(c, own), nil
}
