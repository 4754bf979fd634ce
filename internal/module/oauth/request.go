package oauth

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/network"
	"github.com/bureauhq/bureau/internal/lib/secret"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A request is a client's wish for consent, once it has been checked. It travels
// sealed in the consent page's URL, so that a stranger can store nothing.
type request struct {
	Client    string     `json:"c"`
	Redirect  string     `json:"r"`
	State     string     `json:"s"`
	Challenge string     `json:"p"`
	Scopes    []op.Scope `json:"o"`
	Expires   time.Time  `json:"e"`
	// Issuer is the server's address as the client knows it.
	Issuer string `json:"i"`
	// Name is what the client calls itself.
	Name string `json:"n,omitempty"`

	// Nonce makes two requests differ even if a client sends the same one twice.
	Nonce string `json:"u"`

	// hash tells this request from any other.
	hash string
}

const sealPurpose = "oauth request"

// A Redirect is where the browser goes next.
type Redirect struct {
	URL string `json:"redirect"`
}

var challengeForm = regexp.MustCompile(`^[A-Za-z0-9_-]{43}$`)

func (m module) authorize() *op.Operation {
	type input struct {
		ResponseType string `json:"response_type" is:"required,enum=code" doc:"What is asked for."`
		ClientID     string `json:"client_id" is:"required,max=2000" doc:"The client's id, or the URL of its metadata document."`
		RedirectURI  string `json:"redirect_uri" is:"max=2000" doc:"One that the client registered. It may be left out if there is only one."`
		Challenge    string `json:"code_challenge" is:"required,max=128" doc:"The SHA-256 of the PKCE verifier, in base64url."`
		Method       string `json:"code_challenge_method" is:"required,enum=S256" doc:"How the challenge was made."`
		Scope        string `json:"scope" is:"max=1000" doc:"Scopes, separated by spaces. By default all but settings:admin."`
		State        string `json:"state" is:"max=2000" doc:"Text that goes back to the client as it is."`
		target
	}
	return handler.Query(endpoint(op.Spec{
		ID: "oauth.authorize", Route: "GET /v1/oauth/authorize",
		Summary: "Check an authorization request, and lead to the consent page.",
		Example: `{"response_type": "code", "client_id": "cli_01jf3m8x5kq2v7w9y0z4a6b8cd", "code_challenge": "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM", "code_challenge_method": "S256"}`,
		Errors:  []fault.Code{fault.Unauthorized},
	}), func(ctx context.Context, r *handler.Request, in input) (Redirect, error) {
		c, err := m.identify(ctx, r, in.ClientID)
		if err != nil {
			return Redirect{}, err
		}
		if in.RedirectURI == "" && len(c.redirects) == 1 {
			in.RedirectURI = c.redirects[0]
		}
		switch {
		case !c.owns(in.RedirectURI):
			err = fault.InvalidFields(fault.Field("redirect_uri", "must be exactly one that the client registered"))
		case !challengeForm.MatchString(in.Challenge):
			err = fault.InvalidFields(fault.Field("code_challenge", "must be a SHA-256 in base64url, without padding"))
		}
		if err := cmp.Or(err, in.check(r.BaseURL)); err != nil {
			return Redirect{}, err
		}
		issuer := cmp.Or(r.Origin.Site, r.BaseURL)
		sealed, err := m.auth.Key.Seal(sealPurpose, schema.Marshal(request{
			Issuer: issuer, Name: c.name, Nonce: r.ID,
			Client: c.id, Redirect: in.RedirectURI, State: in.State, Challenge: in.Challenge, Scopes: scopesIn(in.Scope), Expires: r.Now.Add(requestLife),
		}))
		return Redirect{issuer + "/console/authorize?request=" + base64.RawURLEncoding.EncodeToString(sealed)}, err
	})
}

func (m module) identify(ctx context.Context, r *handler.Request, id string) (client, error) {
	if isDocument(id) {
		return m.documents.client(ctx, id, r.Origin.Address)
	}
	return findClient(ctx, r.DB, id)
}

// scopesIn passes over the scopes that are not Bureau's, such as offline_access.
func scopesIn(text string) []op.Scope {
	named := strings.Fields(text)
	if known := slices.DeleteFunc(op.Scopes(), func(s op.Scope) bool { return !slices.Contains(named, string(s)) }); len(known) > 0 {
		return known
	}
	return op.WorkScopes()
}

// A target is RFC 8707's resource indicator.
type target struct {
	Resource string `json:"resource" is:"max=2000" doc:"The URL of this server's /mcp, which is the only resource."`
}

// check takes the server's bare address for its /mcp, as the MCP specification
// does, and any name of this computer for any other. It pays no heed to a query
// such as ?toolsets=crm.
func (t target) check(baseURL string) error {
	site, err := url.Parse(baseURL)
	if err != nil || t.Resource == "" {
		return err
	}
	if u, err := url.Parse(t.Resource); err == nil {
		resource, _, _ := strings.Cut(t.Resource, "?")
		if strings.EqualFold(strings.TrimSuffix(strings.TrimSuffix(resource, "/"), "/mcp"), network.Alias(site, u.Host).String()) {
			return nil
		}
	}
	return fault.InvalidFields(fault.Field("resource", "must be %s/mcp", baseURL))
}

// A sealedRequest is the input that names a request.
type sealedRequest struct {
	Request string `json:"request" is:"required,max=40000" doc:"The request parameter of the consent page's URL."`
}

func (m module) open(ctx context.Context, r *handler.Request, in sealedRequest) (asked request, c client, err error) {
	data, err := base64.RawURLEncoding.DecodeString(in.Request)
	if err == nil {
		data, err = m.auth.Key.Open(sealPurpose, data)
	}
	if err != nil || json.Unmarshal(data, &asked) != nil || r.Now.After(asked.Expires) {
		return asked, c, requestExpired()
	}
	asked.hash, asked.Issuer = secret.Hash(string(data)), cmp.Or(asked.Issuer, r.BaseURL)
	if isDocument(asked.Client) {
		return asked, client{id: asked.Client, name: asked.Name}, nil
	}
	if c, err = findClient(ctx, r.DB, asked.Client); errors.Is(err, fault.Unauthorized) {
		err = requestExpired()
	}
	return asked, c, err
}

func requestExpired() error {
	return fault.Newf(fault.BadRequest, "This request for access has expired, or its link is damaged.").WithRemediation("Go back to the app, and connect it again.")
}

func alreadyAnswered() error {
	return fault.Newf(fault.Conflict, "This request for access has been answered already.").
		WithRemediation("Go back to the app. If it is not connected, connect it again.")
}

// markAnswered lets a request have one answer, however often its form is sent.
func (r request) markAnswered(ctx context.Context, tx *handler.Tx) error {
	first, err := tx.DB.Global().Affect(ctx, `INSERT INTO oauth_answers (request_hash, expires_at) VALUES (?, ?) ON CONFLICT DO NOTHING`, r.hash, r.Expires)
	if err == nil && first == 0 {
		return alreadyAnswered()
	}
	return err
}

func (r request) checkUnanswered(ctx context.Context, h db.Handle) error {
	err := h.Global().Row(ctx, `SELECT 1 FROM oauth_answers WHERE request_hash = ?`, r.hash).Scan(new(int))
	if errors.Is(err, db.ErrNoRows) {
		return nil
	}
	return cmp.Or(err, alreadyAnswered())
}

// answer returns the way back to the client. It names the issuer (RFC 9207), and
// leaves any query of the client's own as it is.
func (r request) answer(name, value string) Redirect {
	query, joint := url.Values{name: {value}, "iss": {r.Issuer}}, "?"
	if r.State != "" {
		query.Set("state", r.State)
	}
	if strings.Contains(r.Redirect, "?") {
		joint = "&"
	}
	return Redirect{r.Redirect + joint + query.Encode()}
}
