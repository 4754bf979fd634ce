package oauth

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/lib/network"
	"github.com/bureauhq/bureau/internal/lib/secret"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

const (
	registrationsPerHour = 60 // from one address
	// maxUnapproved caps the clients that nobody has consented to. One more
	// pushes out the oldest, so that a flood cannot close the door for a day.
	maxUnapproved = 1000
)

// ClientMetadata is the part of RFC 7591's that matters here.
type ClientMetadata struct {
	RedirectURIs []string `json:"redirect_uris" is:"required,max=10,itemmax=2000" doc:"Where codes may be sent: https, http on this computer, or an app's own scheme."`
	Name         string   `json:"client_name" is:"max=100" doc:"What the consent page calls the client."`
	AuthMethod   string   `json:"token_endpoint_auth_method" is:"enum=none|client_secret_basic|client_secret_post,default=none" doc:"Whether the client gets a secret."`
}

// A Registration is a client as it was registered.
type Registration struct {
	ID            string `json:"client_id"`
	IssuedAt      int64  `json:"client_id_issued_at"`
	Secret        string `json:"client_secret,omitempty" is:"secret"`
	SecretExpires *int64 `json:"client_secret_expires_at,omitempty" doc:"0, for never."`
	ClientMetadata
	GrantTypes    []string `json:"grant_types"`
	ResponseTypes []string `json:"response_types"`
}

func (m module) register() *op.Operation {
	return handler.Staged(endpoint(op.Spec{
		ID: "oauth.register", Route: "POST /v1/oauth/register", Status: http.StatusCreated,
		Summary: "Register an OAuth client (RFC 7591).",
		Example: `{"client_name": "Assistant", "redirect_uris": ["https://assistant.example/callback"]}`,
	}), func(_ context.Context, r *handler.Request, in ClientMetadata) (ClientMetadata, error) {
		if i := slices.IndexFunc(in.RedirectURIs, func(uri string) bool { return !redirectable(uri) }); i >= 0 {
			return in, fault.InvalidFields(fault.Field(fmt.Sprintf("redirect_uris[%d]", i), redirectRule))
		}
		if v := m.registrations.Take(network.Client(r.Origin.Address), registrationsPerHour); !v.Allowed {
			return in, fault.RetryAfter(fault.RateLimited, v.Reset, "This address has registered its %d clients for the hour.", registrationsPerHour).
				WithRemediation("Keep the client_id that you were given, and use it again.")
		}
		in.Name = cmp.Or(strings.TrimSpace(in.Name), destination(in.RedirectURIs[0]))
		return in, nil
	}, func(ctx context.Context, tx *handler.Tx, in ClientMetadata) (Registration, error) {
		c := Registration{
			ID: ids.New("cli"), IssuedAt: tx.Now.Unix(), ClientMetadata: in,
			GrantTypes: []string{byCode, byRefresh}, ResponseTypes: []string{"code"},
		}
		var hash string
		if in.AuthMethod != "none" {
			c.Secret, c.SecretExpires = secret.New("burk"), new(int64)
			hash = secret.Hash(c.Secret)
		}
		all := tx.DB.Global()
		if err := tx.DB.Lock(ctx, "oauth_clients"); err != nil {
			return c, err
		}
		if err := all.Exec(ctx, `DELETE FROM oauth_clients WHERE NOT approved
				AND id <= (SELECT id FROM oauth_clients WHERE NOT approved ORDER BY id DESC LIMIT 1 OFFSET ?)`, maxUnapproved-1); err != nil {
			return c, err
		}
		return c, all.Exec(ctx, `INSERT INTO oauth_clients (id, name, redirect_uris, secret_hash, approved, used_at) VALUES (?, ?, ?, ?, FALSE, ?)`,
			c.ID, c.Name, db.JSON(&c.RedirectURIs), db.Null(&hash), tx.Now)
	})
}

type client struct {
	id, name, secretHash string
	redirects            []string
}

func findClient(ctx context.Context, h db.Handle, id string) (client, error) {
	c := client{id: id}
	err := h.Global().Row(ctx, `SELECT name, secret_hash, redirect_uris FROM oauth_clients WHERE id = ?`, id).Scan(&c.name, db.Null(&c.secretHash), db.JSON(&c.redirects))
	if errors.Is(err, db.ErrNoRows) {
		err = fault.Newf(fault.Unauthorized, "The client is not registered.").WithRemediation("Remove this server from the client, and add it again.")
	}
	return c, err
}

// credentials are how a client names itself at the token and revocation endpoints.
type credentials struct {
	ClientID     string `json:"client_id" is:"required,max=2000" doc:"The client's id."`
	ClientSecret string `json:"client_secret" is:"secret,max=200" doc:"Its secret, if it was given one."`
}

func (c credentials) check(ctx context.Context, h db.Handle) error {
	found, err := findClient(ctx, h, c.ClientID)
	if err != nil || found.secretHash == "" || subtle.ConstantTimeCompare([]byte(secret.Hash(c.ClientSecret)), []byte(found.secretHash)) == 1 {
		return err
	}
	return fault.Newf(fault.Unauthorized, "The client's secret is missing or wrong.").WithRemediation("Send the client_secret that registration gave.")
}
