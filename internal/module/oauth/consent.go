package oauth

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/auth"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/lib/network"
	"github.com/bureauhq/bureau/internal/lib/secret"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/supervise"
)

// maxGrants is how many one person may have in a workspace.
const maxGrants = 100

// Consent is what a person needs to know to answer a request.
type Consent struct {
	ClientName   string     `json:"client_name" doc:"What the client calls itself, which nobody has verified."`
	RedirectURI  string     `json:"redirect_uri"`
	RedirectHost string     `json:"redirect_host" doc:"Who gets the access."`
	Local        bool       `json:"local" doc:"Whether that is a program on the person's own computer."`
	AppScheme    string     `json:"app_scheme,omitempty" doc:"The scheme that opens that program, such as cursor. Any installed app can claim one."`
	Publisher    string     `json:"publisher,omitempty" doc:"The host that serves the client's metadata document, if it has one."`
	Scopes       []op.Scope `json:"scopes" doc:"Those that the client asks for."`
	Workspaces   []Choice   `json:"workspaces" doc:"The person's workspaces that take OAuth."`
}

// A Choice is a workspace in which consent can be given.
type Choice struct {
	Slug   string     `json:"slug"`
	Role   op.Role    `json:"role"`
	Scopes []op.Scope `json:"scopes" doc:"As much of what is asked for as the role can hold."`
}

// personal completes the spec of an operation behind the consent page.
func personal(spec op.Spec) op.Spec {
	spec.Access, spec.Only = op.Personal, []op.Interface{op.REST, op.Console}
	return spec
}

// within returns as much of some scopes as a role can hold.
func within(role op.Role, scopes []op.Scope) []op.Scope {
	c := op.Caller{Role: role, Scopes: scopes}
	return slices.DeleteFunc(op.Scopes(), func(s op.Scope) bool { return !c.Holds(s) })
}

// takesOAuth says why a grant would be of no use in a workspace, or returns nil.
func takesOAuth(w op.Workspace) error {
	c := &op.Caller{Method: op.ByOAuth, Workspace: w}
	return cmp.Or(auth.Live(c), auth.CheckMCPPolicy(c))
}

func (m module) describe() *op.Operation {
	return handler.Query(personal(op.Spec{
		ID: "oauth.describe", Route: "GET /v1/oauth/consent", Summary: "Get what an OAuth client is asking you for.", Example: `{"request": "pG3x"}`,
		Errors: []fault.Code{fault.Conflict},
	}), func(ctx context.Context, r *handler.Request, in sealedRequest) (Consent, error) {
		asked, c, err := m.open(ctx, r, in)
		if err == nil {
			err = asked.checkUnanswered(ctx, r.DB)
		}
		if err != nil {
			return Consent{}, err
		}
		host, scheme := destination(asked.Redirect), appScheme(asked.Redirect)
		consent := Consent{
			ClientName: c.name, RedirectURI: asked.Redirect, RedirectHost: host, Local: scheme != "" || network.IsLocal(host), AppScheme: scheme,
			Scopes: asked.Scopes, Workspaces: []Choice{},
		}
		if isDocument(c.id) {
			consent.Publisher = destination(c.id)
		}
		places, err := auth.Memberships(ctx, r.DB, r.Caller.AccountID)
		for _, place := range places {
			if takesOAuth(place.Workspace) == nil {
				consent.Workspaces = append(consent.Workspaces, Choice{place.Workspace.Slug, place.Role, within(place.Role, asked.Scopes)})
			}
		}
		return consent, err
	})
}

func (m module) approve() *op.Operation {
	type input struct {
		sealedRequest
		Scopes []op.Scope `json:"scopes" is:"required,max=50" doc:"What the client may do: some or all of what it asked for. It gets as much of that as your role can hold."`
		op.Supervision
	}
	type approval struct {
		request
		granted     []op.Scope
		supervision op.Supervision
	}
	return handler.Staged(personal(op.Spec{
		ID: "oauth.approve", Route: "POST /v1/oauth/approve", Summary: "Let an OAuth client act as you, in the workspace that X-Workspace names.",
		Example: `{"request": "pG3x", "scopes": ["crm:read"]}`, Errors: []fault.Code{fault.Conflict},
	}), func(ctx context.Context, r *handler.Request, in input) (approval, error) {
		if r.Caller.Workspace.ID == "" {
			return approval{}, auth.NoWorkspace(r.Origin.Workspace)
		}
		if err := auth.Live(r.Caller); err != nil {
			return approval{}, err
		}
		asked, _, err := m.open(ctx, r, in.sealedRequest)
		if err := cmp.Or(takesOAuth(r.Caller.Workspace), err); err != nil {
			return approval{}, err
		}
		offered, granted := within(op.Owner, asked.Scopes), within(r.Caller.Role, in.Scopes)
		if i := slices.IndexFunc(in.Scopes, func(s op.Scope) bool { return !slices.Contains(offered, s) }); i >= 0 {
			return approval{}, fault.InvalidFields(fault.Field(fmt.Sprintf("scopes[%d]", i), "must be one that the client asked for"))
		}
		if len(granted) == 0 {
			return approval{}, fault.InvalidFields(fault.Field("scopes", "must have one that the role %s can hold", r.Caller.Role))
		}
		if problems := supervise.Check(r, in.Supervision); problems != nil {
			return approval{}, fault.InvalidFields(problems...)
		}
		return approval{asked, granted, in.Supervision}, nil
	}, func(ctx context.Context, tx *handler.Tx, a approval) (Redirect, error) {
		if err := auth.LockSession(ctx, tx); err != nil {
			return Redirect{}, err
		}
		if err := checkRoom(ctx, tx); err != nil {
			return Redirect{}, err
		}
		if err := a.markAnswered(ctx, tx); err != nil {
			return Redirect{}, err
		}
		if err := keepClient(ctx, tx, a.request); err != nil {
			return Redirect{}, err
		}
		id, code := ids.New(auth.GrantPrefix), secret.New("burc")
		err := tx.DB.Exec(ctx, `INSERT INTO grants (workspace_id, id, account_id, client_id, scopes, redirect_uri, challenge, code_hash, created_at, expires_at, supervision)
			VALUES (:workspace, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
			id, tx.Caller.AccountID, a.Client, db.JSON(&a.granted), a.Redirect, a.Challenge, secret.Hash(code), tx.Now, tx.Now.Add(codeLife), db.JSON(&a.supervision))
		if err != nil {
			return Redirect{}, err
		}
		g, err := findGrant(ctx, tx.DB.Handle, id)
		tx.Record(handler.Change{Type: "grant.created", SubjectID: id, Guard: grantsGuard, After: schema.Marshal(g)})
		return a.answer("code", code), err
	})
}

// keepClient notes that someone has consented to a request's client.
func keepClient(ctx context.Context, tx *handler.Tx, asked request) error {
	all := tx.DB.Global()
	if isDocument(asked.Client) {
		return all.Exec(ctx, `INSERT INTO oauth_clients (id, name, redirect_uris, approved, used_at) VALUES (?, ?, '[]', TRUE, ?)
			ON CONFLICT (id) DO UPDATE SET name = excluded.name, used_at = excluded.used_at`, asked.Client, asked.Name, tx.Now)
	}
	if kept, err := all.Affect(ctx, `UPDATE oauth_clients SET approved = TRUE, used_at = ? WHERE id = ?`, tx.Now, asked.Client); kept == 0 {
		return cmp.Or(err, requestExpired())
	}
	return nil
}

func checkRoom(ctx context.Context, tx *handler.Tx) error {
	var held int
	var oldest string
	err := tx.DB.Row(ctx, `SELECT COUNT(*), MIN(id) FROM grants WHERE workspace_id = :workspace AND account_id = ? AND expires_at > ?`, tx.Caller.AccountID, tx.Now).
		Scan(&held, db.Null(&oldest))
	if err != nil || held < maxGrants {
		return err
	}
	return fault.Exists(oldest, "You have connected %d clients to this workspace, which is the limit.", maxGrants).WithRemediation("Revoke a grant that you no longer use.")
}

func (m module) deny() *op.Operation {
	return handler.Staged(personal(op.Spec{
		ID: "oauth.deny", Route: "POST /v1/oauth/deny", Summary: "Refuse what an OAuth client is asking you for.", Example: `{"request": "pG3x"}`,
		Errors: []fault.Code{fault.Conflict},
	}), func(ctx context.Context, r *handler.Request, in sealedRequest) (request, error) {
		asked, _, err := m.open(ctx, r, in)
		return asked, err
	}, func(ctx context.Context, tx *handler.Tx, asked request) (Redirect, error) {
		return asked.answer("error", "access_denied"), asked.markAnswered(ctx, tx)
	})
}
