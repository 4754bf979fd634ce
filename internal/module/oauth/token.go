package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"strings"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/auth"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/secret"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

// The grant types.
const byCode, byRefresh = "authorization_code", "refresh_token"

const (
	// refreshesPerMinute stops a client that is caught in a loop.
	refreshesPerMinute = 60
	// maxAccessTokens is how many of a grant's work at once: each of a client's
	// sessions may hold its own. One more ends the oldest.
	maxAccessTokens = 100
)

// Tokens is the answer of the token endpoint.
type Tokens struct {
	Access    string `json:"access_token" is:"secret"`
	Type      string `json:"token_type"`
	ExpiresIn int    `json:"expires_in"`
	Refresh   string `json:"refresh_token" is:"secret"`
	Scope     string `json:"scope"`
}

type tokenInput struct {
	GrantType string `json:"grant_type" is:"required,enum=authorization_code|refresh_token" doc:"What is given in exchange."`
	credentials
	Code        string `json:"code" is:"secret,max=200" doc:"The authorization code."`
	Verifier    string `json:"code_verifier" is:"secret,min=43,max=128" doc:"The PKCE verifier that goes with the code."`
	RedirectURI string `json:"redirect_uri" is:"max=2000" doc:"Where the code was sent."`
	Refresh     string `json:"refresh_token" is:"secret,max=200" doc:"The latest refresh token."`
	target
}

// A stored is a grant as the token endpoint sees it.
type stored struct {
	id, workspace, account string
	redirect, challenge    string
	scopes                 []string
	expires                time.Time
}

// locate finds a client's grant, and makes the request its person's.
func locate(ctx context.Context, r *handler.Request, client, condition string, args ...any) (g stored, err error) {
	err = r.DB.Global().Row(ctx, `SELECT id, workspace_id, account_id, redirect_uri, challenge, scopes, expires_at FROM grants WHERE client_id = ? AND `+condition,
		append([]any{client}, args...)...).Scan(&g.id, &g.workspace, &g.account, &g.redirect, &g.challenge, db.JSON(&g.scopes), &g.expires)
	if errors.Is(err, db.ErrNoRows) || err == nil && r.Now.After(g.expires) {
		return g, invalidGrant("The grant is unknown, has expired, was revoked, or is another client's.")
	}
	r.Caller = &op.Caller{AccountID: g.account, Workspace: op.Workspace{ID: g.workspace}, Method: op.ByOAuth, CredentialID: g.id}
	return g, err
}

func invalidGrant(message string) error {
	return fault.Newf(fault.Forbidden, "%s", message).WithRemediation("Ask the person for consent again.")
}

// An exchange is a code or a refresh token that is genuine, if perhaps used.
type exchange struct {
	stored
	client string
	// next is the refresh token to be issued.
	next string
	// spent is the hash of the refresh token, or empty for a code.
	spent string
}

func (m module) token() *op.Operation {
	return handler.Staged(endpoint(op.Spec{
		ID: "oauth.token", Route: "POST /v1/oauth/token", Summary: "Exchange an authorization code or a refresh token for new tokens.",
		Example: `{"grant_type": "refresh_token", "client_id": "cli_01jf3m8x5kq2v7w9y0z4a6b8cd", "refresh_token": "burr_x4"}`,
		Errors:  []fault.Code{fault.Unauthorized},
	}), func(ctx context.Context, r *handler.Request, in tokenInput) (exchange, error) {
		if err := cmp.Or(in.credentials.check(ctx, r.DB), in.target.check(r.BaseURL)); err != nil {
			return exchange{}, err
		}
		if in.GrantType == byCode {
			return checkCode(ctx, r, in)
		}
		return m.checkRefresh(ctx, r, in)
	}, m.issue)
}

func checkCode(ctx context.Context, r *handler.Request, in tokenInput) (x exchange, err error) {
	switch {
	case in.Code == "":
		return x, fault.InvalidFields(fault.Field("code", "is required"))
	case in.Verifier == "":
		return x, fault.InvalidFields(fault.Field("code_verifier", "is required"))
	}
	x.client, x.next = in.ClientID, secret.New("burr")+"."+strings.ToLower(rand.Text())
	if x.stored, err = locate(ctx, r, in.ClientID, `code_hash = ?`, secret.Hash(in.Code)); err != nil {
		return x, err
	}
	switch sum := sha256.Sum256([]byte(in.Verifier)); {
	case base64.RawURLEncoding.EncodeToString(sum[:]) != x.challenge:
		return x, invalidGrant("The code_verifier does not match the code_challenge.")
	case in.RedirectURI != "" && in.RedirectURI != x.redirect: // OAuth 2.1 lets it be left out
		return x, invalidGrant("The redirect_uri is not the one that the code was sent to.")
	}
	return x, nil
}

func (m module) checkRefresh(ctx context.Context, r *handler.Request, in tokenInput) (x exchange, err error) {
	if in.Refresh == "" {
		return x, fault.InvalidFields(fault.Field("refresh_token", "is required"))
	}
	// The next token follows from this one and the instance key. So sessions that
	// refresh together all get the same, though only its hash is stored.
	mac, err := m.auth.Key.Sign("refresh token", []byte(in.Refresh))
	if err != nil {
		return x, err
	}
	family := familyOf(in.Refresh)
	x.client, x.spent, x.next = in.ClientID, secret.Hash(in.Refresh), family+"."+hex.EncodeToString(mac[:16])
	if x.stored, err = locate(ctx, r, in.ClientID, `family_hash = ?`, secret.Hash(family)); err != nil {
		return x, err
	}
	// By address too, or a thief's loop would keep the owner's reuse from being seen.
	if v := m.refreshes.Take(x.id+r.Origin.Address, refreshesPerMinute); !v.Allowed {
		return x, fault.RetryAfter(fault.RateLimited, v.Reset, "This grant has been refreshed %d times in a minute.", refreshesPerMinute).
			WithRemediation("Use each access token until it expires.")
	}
	return x, nil
}

func familyOf(refreshToken string) string {
	family, _, _ := strings.Cut(refreshToken, ".")
	return family
}

// issue exchanges a code or a refresh token. One that was used before has been
// copied, and since there is no telling who is the thief, both lose the grant.
func (m module) issue(ctx context.Context, tx *handler.Tx, x exchange) (Tokens, error) {
	t := Tokens{
		Access: secret.New(auth.AccessTokenPrefix), Type: "Bearer", ExpiresIn: int(accessLife.Seconds()),
		Refresh: x.next, Scope: strings.Join(x.scopes, " "),
	}
	good, err := x.spend(ctx, tx)
	if err != nil {
		return Tokens{}, err
	}
	if !good {
		tx.OnAbort(func() { m.endCopied(context.WithoutCancel(ctx), tx.Request, x.id) })
		return Tokens{}, invalidGrant("This code or refresh token has been used before, so its grant is revoked.")
	}
	all := tx.DB.Global()
	err = all.Exec(ctx, `DELETE FROM access_tokens WHERE grant_id = ?
		AND expires_at < (SELECT expires_at FROM access_tokens WHERE grant_id = ? ORDER BY expires_at DESC LIMIT 1 OFFSET ?)`, x.id, x.id, maxAccessTokens-2)
	if err != nil {
		return t, err
	}
	if err := all.Exec(ctx, `INSERT INTO access_tokens (secret_hash, grant_id, expires_at) VALUES (?, ?, ?)`, secret.Hash(t.Access), x.id, tx.Now.Add(accessLife)); err != nil {
		return t, err
	}
	return t, all.Exec(ctx, `UPDATE oauth_clients SET used_at = ? WHERE id = ?`, tx.Now, x.client)
}

// spend moves the grant on to its next refresh token in one statement, so that of
// two requests only one does. It reports true for the other as well if that has
// the previous refresh token, within its grace.
func (x exchange) spend(ctx context.Context, tx *handler.Tx) (bool, error) {
	n, err := tx.DB.Affect(ctx, `UPDATE grants SET family_hash = ?, previous_hash = refresh_hash, refresh_hash = ?, refreshed_at = ?, expires_at = ?
		WHERE workspace_id = :workspace AND id = ? AND COALESCE(refresh_hash, '') = ?`,
		secret.Hash(familyOf(x.next)), secret.Hash(x.next), tx.Now, tx.Now.Add(refreshLife), x.id, x.spent)
	if err == nil && n == 0 { // an update, to hold the grant against its revocation
		n, err = tx.DB.Affect(ctx, `UPDATE grants SET refreshed_at = refreshed_at WHERE workspace_id = :workspace AND id = ? AND previous_hash = ? AND refreshed_at > ?`,
			x.id, x.spent, tx.Now.Add(-refreshGrace))
	}
	return n > 0, err
}

// endCopied has a transaction of its own, since the refused request's is undone.
func (m module) endCopied(ctx context.Context, r *handler.Request, id string) {
	err := m.audit.Write(ctx, r, func(tx *handler.Tx) error { return m.endIfThere(ctx, tx, id) })
	if err != nil {
		m.logger.ErrorContext(ctx, "cannot revoke a grant whose token was reused", "request_id", r.ID, "grant_id", id, "error", err)
	}
}

func (m module) endIfThere(ctx context.Context, tx *handler.Tx, id string) error {
	if _, err := m.end(ctx, tx, id); !errors.Is(err, fault.ResourceNotFound) {
		return err
	}
	return nil
}

func (m module) revoke() *op.Operation {
	type input struct {
		credentials
		Token string `json:"revoked_token" is:"required,secret,max=200" doc:"An access token or a refresh token."`
	}
	return handler.Staged(endpoint(op.Spec{
		ID: "oauth.revoke", Route: "POST /v1/oauth/revoke", Destructive: true, Summary: "Give up the grant that a token belongs to (RFC 7009).",
		Example: `{"client_id": "cli_01jf3m8x5kq2v7w9y0z4a6b8cd", "revoked_token": "burr_x4"}`, Errors: []fault.Code{fault.Unauthorized},
	}), func(ctx context.Context, r *handler.Request, in input) (stored, error) {
		if err := in.check(ctx, r.DB); err != nil {
			return stored{}, err
		}
		return locate(ctx, r, in.ClientID, `(family_hash = ? OR id = (SELECT grant_id FROM access_tokens WHERE secret_hash = ?))`,
			secret.Hash(familyOf(in.Token)), secret.Hash(in.Token))
	}, func(ctx context.Context, tx *handler.Tx, g stored) (struct{}, error) {
		return struct{}{}, m.endIfThere(ctx, tx, g.id)
	})
}
