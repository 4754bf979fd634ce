package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/auth"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/lib/secret"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/supervise"
)

// A Token is a credential of one account in one workspace.
type Token struct {
	ID        string     `json:"id"`
	Name      string     `json:"name"`
	Account   string     `json:"account" doc:"The account's username."`
	AccountID string     `json:"account_id"`
	Scopes    []op.Scope `json:"scopes"`
	op.Patterns
	Inherited []op.Patterns `json:"inherited,omitempty" doc:"The patterns of the credential that made it. Each set must also allow an operation."`
	op.Supervision
	InheritedSupervision []op.Oversight `json:"inherited_supervision,omitempty" doc:"That of the credential that made it, whose budgets it shares."`
	CreatedAt            time.Time      `json:"created_at"`
	ExpiresAt            time.Time      `json:"expires_at,omitzero"`
	RevokedAt            time.Time      `json:"revoked_at,omitzero"`
}

// A NewToken is a token with its secret.
type NewToken struct {
	Secret string `json:"token" is:"secret" doc:"The secret, which is shown only this once."`
	Token
}

const selectTokens = `SELECT t.id, t.name, a.username, a.id, t.scopes, t.patterns, t.created_at, t.expires_at, t.revoked_at, t.supervision
	FROM tokens t JOIN accounts a ON a.id = t.account_id WHERE t.workspace_id = :workspace`

func scanToken(row db.Scanner) (t Token, err error) {
	var patterns []op.Patterns
	var oversight []op.Oversight
	err = row.Scan(&t.ID, &t.Name, &t.Account, &t.AccountID, db.JSON(&t.Scopes), db.JSON(&patterns), &t.CreatedAt, &t.ExpiresAt, &t.RevokedAt, db.JSON(&oversight))
	if len(oversight) > 0 && oversight[0].HolderID == t.ID {
		t.Supervision, oversight = oversight[0].Supervision, oversight[1:]
	}
	t.InheritedSupervision = oversight
	if len(patterns) > 0 {
		t.Patterns, t.Inherited = patterns[0], patterns[1:]
	}
	return t, err
}

func findToken(ctx context.Context, h db.Handle, id string) (Token, error) {
	t, err := scanToken(h.Row(ctx, selectTokens+` AND t.id = ?`, id))
	if errors.Is(err, db.ErrNoRows) {
		err = fault.NoResource("token", id)
	}
	return t, err
}

// A scopeName is a scope, or allScopes.
type scopeName op.Scope

const allScopes = "all"

func (scopeName) Describe() *schema.Field { return choice(append(op.Scopes(), allScopes)...) }

type tokenInput struct {
	Name    string      `json:"name" is:"required,max=100" doc:"What the token is for."`
	Scopes  []scopeName `json:"scopes" is:"required,max=50" doc:"What it may do. all means every scope but schema:write and settings:admin."`
	Account string      `json:"account" is:"max=100" doc:"The id or username of its account. By default the agent with the token's name, which is made if need be."`
	op.Patterns
	op.Supervision
	ExpiresAt time.Time `json:"expires_at" doc:"When it stops working. By default never."`
}

func (m module) createToken() *op.Operation {
	return handler.Mutation(administrative(op.Spec{
		ID: "tokens.create", Route: "POST /v1/admin/tokens", Status: http.StatusCreated,
		Summary:     "Create a token for REST and MCP.",
		Description: "It is no wider than the credential that makes it: it takes on that one's patterns, supervision and expiry.",
		Example:     `{"name": "assistant", "scopes": ["crm:write", "tools:run"], "deny": ["*.delete"]}`,
		Errors:      []fault.Code{fault.NotFound, fault.Conflict},
	}), func(ctx context.Context, tx *handler.Tx, in tokenInput) (NewToken, error) {
		problems := append(in.Check(tx.Catalog), supervise.Check(tx.Request, in.Supervision)...)
		if !in.ExpiresAt.IsZero() && !in.ExpiresAt.After(tx.Now) {
			problems = append(problems, fault.Field("expires_at", "must be in the future"))
		}
		if err := cmp.Or(mayMakeCredential(tx.Caller), invalid(problems)); err != nil {
			return NewToken{}, err
		}
		a, err := m.accountFor(ctx, tx, in)
		if err != nil {
			return NewToken{}, err
		}
		t := Token{ID: ids.New("tok"), Name: in.Name, Account: a.Username, AccountID: a.ID, CreatedAt: tx.Now}
		t.Patterns, t.Inherited = in.Patterns, tx.Caller.Patterns
		t.Supervision, t.InheritedSupervision = in.Supervision, tx.Caller.Oversight
		oversight := t.InheritedSupervision
		if given := in.Supervision; !given.IsZero() {
			oversight = append([]op.Oversight{{HolderID: t.ID, Supervision: given}}, oversight...)
		}
		if t.Scopes, err = grantable(tx.Caller, a, in.Scopes); err != nil {
			return NewToken{}, err
		}
		if t.ExpiresAt, err = latestExpiry(ctx, tx, in.ExpiresAt); err != nil {
			return NewToken{}, err
		}
		made, patterns := NewToken{secret.New("bur"), t}, append([]op.Patterns{t.Patterns}, t.Inherited...)
		warnOfOtherWays(tx, a.Role, t.Scopes, t.Patterns, append(patterns, a.Patterns)...)
		record(m, tx, handler.Change{Type: "token.created", SubjectID: t.ID, Guard: "tokens.list"}, nil, &t)
		return made, tx.DB.Exec(ctx, `INSERT INTO tokens (workspace_id, id, account_id, name, secret_hash, scopes, patterns, operator, created_at, expires_at, supervision)
			VALUES (:workspace, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
			t.ID, a.ID, t.Name, secret.Hash(made.Secret), db.JSON(&t.Scopes), db.JSON(&patterns), a.Operator, t.CreatedAt, t.ExpiresAt, db.JSON(&oversight))
	})
}

// accountFor returns the account that a new token is to belong to.
func (m module) accountFor(ctx context.Context, tx *handler.Tx, in tokenInput) (Account, error) {
	a, err := lockAccount(ctx, tx, cmp.Or(in.Account, in.Name))
	switch {
	case err == nil && in.Account == "" && a.Kind != agent:
		return a, fault.Exists(a.ID, "'%s' is a person's account, not an agent's.", a.Username).
			WithRemediation("Give the token another name, or set account to make it that person's.")
	case err == nil:
		return a, mayActAs(tx, a)
	case in.Account != "" || !errors.Is(err, fault.NotFound):
		return a, err
	}
	if err := invalid(checkUsername("name", in.Name)); err != nil {
		return a, err
	}
	return m.addAccount(ctx, tx, newAccount{Account: Account{Username: in.Name, Role: op.Agent}})
}

// grantable returns the scopes asked for, if the account's role can hold them
// and the caller does.
func grantable(c *op.Caller, a Account, asked []scopeName) ([]op.Scope, error) {
	var problems []fault.FieldError
	for i, name := range asked {
		if name != allScopes && !a.Role.Allows(op.Scope(name)) {
			problems = append(problems, fault.Field(fmt.Sprintf("scopes[%d]", i), "is more than the role %s of the account '%s' can hold", a.Role, a.Username))
		}
	}
	if problems != nil {
		return nil, fault.InvalidFields(problems...).
			WithRemediation("Leave out those scopes, or set account to one with a higher role; 'bureau accounts create NAME --role admin' makes one.")
	}
	var everything []op.Scope
	if slices.Contains(asked, allScopes) {
		everything = op.WorkScopes()
	}
	scopes := slices.DeleteFunc(op.Scopes(), func(s op.Scope) bool {
		return !slices.Contains(asked, scopeName(s)) && (!slices.Contains(everything, s) || !a.Role.Allows(s))
	})
	if i := slices.IndexFunc(scopes, func(s op.Scope) bool { return !c.Holds(s) }); i >= 0 {
		return nil, fault.NeedsScope(string(scopes[i])).WithRemediation("Ask for only the scopes that your own token holds.")
	}
	return scopes, nil
}

// latestExpiry keeps a token from outliving the one that makes it.
func latestExpiry(ctx context.Context, tx *handler.Tx, asked time.Time) (time.Time, error) {
	asked = asked.Truncate(time.Millisecond)
	if tx.Caller.Method != op.ByToken {
		return asked, nil
	}
	maker, err := findToken(ctx, tx.DB.Handle, tx.Caller.CredentialID)
	if maker.ExpiresAt.IsZero() || !asked.IsZero() && asked.Before(maker.ExpiresAt) {
		return asked, err
	}
	return maker.ExpiresAt, err
}

func listTokens() *op.Operation {
	return handler.Query(administrative(op.Spec{
		ID: "tokens.list", Route: "GET /v1/admin/tokens", Summary: "List this workspace's tokens, newest first, without their secrets.", Example: `{}`,
	}), func(ctx context.Context, r *handler.Request, in handler.Paging) (op.Page[Token], error) {
		return handler.List(ctx, r.DB, in, handler.Listing[Token]{Select: selectTokens, IDColumn: "t.id", Scan: scanToken, ID: func(t Token) string { return t.ID }})
	})
}

func (m module) revokeToken() *op.Operation {
	type input struct {
		ID string `json:"id" is:"required,max=100" doc:"The token's id."`
	}
	return handler.Mutation(administrative(op.Spec{
		ID: "tokens.revoke", Route: "DELETE /v1/admin/tokens/{id}", Destructive: true,
		Summary: "Revoke a token. It stops working within a second.",
		Example: `{"id": "tok_01jf3m8x5kq2v7w9y0z4a6b8cd"}`, Errors: []fault.Code{fault.ResourceNotFound},
	}), func(ctx context.Context, tx *handler.Tx, in input) (Token, error) {
		before, err := findToken(ctx, tx.DB.Handle, in.ID)
		if err != nil || !before.RevokedAt.IsZero() {
			return before, err
		}
		if err := auth.MayRevoke(ctx, tx.DB.Handle, tx.Caller, before.AccountID); err != nil {
			return Token{}, err
		}
		t := before
		t.RevokedAt = tx.Now
		record(m, tx, handler.Change{Type: "token.revoked", SubjectID: t.ID, Guard: "tokens.list"}, &before, &t)
		return t, tx.DB.Exec(ctx, `UPDATE tokens SET revoked_at = ? WHERE workspace_id = :workspace AND id = ?`, t.RevokedAt, t.ID)
	})
}
