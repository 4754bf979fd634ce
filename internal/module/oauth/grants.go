package oauth

import (
	"context"
	"errors"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/auth"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A Grant is a person's consent to one client, in one workspace.
type Grant struct {
	ID           string     `json:"id"`
	ClientName   string     `json:"client_name" doc:"What the client calls itself."`
	RedirectHost string     `json:"redirect_host" doc:"Who got the access."`
	Account      string     `json:"account" doc:"The username of the person whom it acts as."`
	AccountID    string     `json:"account_id"`
	Scopes       []op.Scope `json:"scopes"`
	op.Supervision
	CreatedAt   time.Time `json:"created_at"`
	RefreshedAt time.Time `json:"refreshed_at,omitzero" doc:"When the client last got a token."`
	ExpiresAt   time.Time `json:"expires_at" doc:"When it ends, unless the client gets another token first."`
}

// grantsGuard shows the events about grants to admins alone. Every member may
// call grants.list, but sees only their own there.
const grantsGuard = "tokens.list"

const selectGrants = `SELECT g.id, c.name, g.redirect_uri, a.username, a.id, g.scopes, g.created_at, g.refreshed_at, g.expires_at, g.supervision
	FROM grants g JOIN oauth_clients c ON c.id = g.client_id JOIN accounts a ON a.id = g.account_id WHERE g.workspace_id = :workspace`

func scanGrant(row db.Scanner) (g Grant, err error) {
	var redirect string
	err = row.Scan(&g.ID, &g.ClientName, &redirect, &g.Account, &g.AccountID, db.JSON(&g.Scopes), &g.CreatedAt, &g.RefreshedAt, &g.ExpiresAt, db.JSON(&g.Supervision))
	g.RedirectHost = destination(redirect)
	return g, err
}

func findGrant(ctx context.Context, h db.Handle, id string) (Grant, error) {
	g, err := scanGrant(h.Row(ctx, selectGrants+` AND g.id = ?`, id))
	if errors.Is(err, db.ErrNoRows) {
		err = fault.NoResource("grant", id)
	}
	return g, err
}

// end revokes a grant, with all its tokens.
func (m module) end(ctx context.Context, tx *handler.Tx, id string) (Grant, error) {
	g, err := findGrant(ctx, tx.DB.Handle, id)
	if err != nil {
		return g, err
	}
	if ended, err := tx.DB.Affect(ctx, `DELETE FROM grants WHERE workspace_id = :workspace AND id = ?`, id); ended == 0 {
		return g, err // another request has just done it
	}
	tx.Record(handler.Change{Type: "grant.revoked", SubjectID: id, Guard: grantsGuard, Before: schema.Marshal(g)})
	tx.DB.AfterCommit(m.auth.Forget)
	return g, nil
}

// mayManage refuses a token that is not an admin's: no scope of its own covers
// its person's other credentials.
func mayManage(c *op.Caller) error {
	if c.IsAdmin() || c.Method == op.BySession {
		return nil
	}
	return fault.NeedsScope(string(op.SettingsAdmin)).WithRemediation("Sign in to manage your own grants, or use an admin's token with settings:admin.")
}

var notOverMCP = []op.Interface{op.REST, op.CLI, op.Console}

func listGrants() *op.Operation {
	return handler.Query(op.Spec{
		ID: "grants.list", Route: "GET /v1/grants", Only: notOverMCP, Example: `{}`,
		Summary: "List the OAuth clients that act as you, or for an admin as anyone in this workspace.",
	}, func(ctx context.Context, r *handler.Request, in handler.Paging) (op.Page[Grant], error) {
		if err := mayManage(r.Caller); err != nil {
			return op.Page[Grant]{}, err
		}
		l := handler.Listing[Grant]{Select: selectGrants, IDColumn: "g.id", Scan: scanGrant, ID: func(g Grant) string { return g.ID }}
		if l.Where(`g.expires_at > ?`, r.Now); !r.Caller.IsAdmin() {
			l.Where(`g.account_id = ?`, r.Caller.AccountID)
		}
		return handler.List(ctx, r.DB, in, l)
	})
}

func (m module) revokeGrant() *op.Operation {
	type input struct {
		ID string `json:"id" is:"required,max=100" doc:"The grant's id."`
	}
	return handler.Mutation(op.Spec{
		ID: "grants.revoke", Route: "DELETE /v1/grants/{id}", Only: notOverMCP, Destructive: true,
		Summary: "Revoke an OAuth client's access. Its tokens stop working within a second.",
		Example: `{"id": "grt_01jf3m8x5kq2v7w9y0z4a6b8cd"}`, Errors: []fault.Code{fault.ResourceNotFound},
	}, func(ctx context.Context, tx *handler.Tx, in input) (Grant, error) {
		if err := mayManage(tx.Caller); err != nil {
			return Grant{}, err
		}
		g, err := findGrant(ctx, tx.DB.Handle, in.ID)
		if err != nil {
			return g, err
		}
		if !tx.Caller.IsAdmin() && g.AccountID != tx.Caller.AccountID {
			return Grant{}, fault.NoResource("grant", in.ID)
		}
		if err := auth.MayRevoke(ctx, tx.DB.Handle, tx.Caller, g.AccountID); err != nil {
			return Grant{}, err
		}
		return m.end(ctx, tx, g.ID)
	})
}
