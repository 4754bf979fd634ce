package admin

import (
	"cmp"
	"context"
	"crypto/subtle"
	"net/http"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/auth"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A Session is a person who has signed in. Its secret is only in the cookie.
type Session struct {
	AccountID         string  `json:"account_id"`
	Username          string  `json:"username"`
	Operator          bool    `json:"operator"`
	Workspace         string  `json:"workspace" doc:"The slug of the workspace that this request was in, if any."`
	Workspaces        []Place `json:"workspaces" doc:"Those that X-Workspace may name. The first is the default."`
	SecondFactor      bool    `json:"second_factor" doc:"Whether signing in takes a code."`
	RecoveryCodesLeft int     `json:"recovery_codes_left"`
	CSRFToken         string  `json:"csrf_token" is:"secret" doc:"Send this as X-CSRF-Token with every write."`
}

// A Place is a workspace that a person is in.
type Place struct {
	Slug     string  `json:"slug"`
	Role     op.Role `json:"role"`
	Archived bool    `json:"archived"`
}

// inBrowsers is where there are cookies.
var inBrowsers = []op.Interface{op.REST, op.Console}

func describeSession(ctx context.Context, h db.Handle, c *op.Caller, secret string) (Session, error) {
	s := Session{AccountID: c.AccountID, Username: c.Username, Operator: c.Operator, Workspace: c.Workspace.Slug, Workspaces: []Place{}, CSRFToken: auth.CSRFToken(secret)}
	factor, err := auth.FindFactor(ctx, h, c.AccountID)
	if s.SecondFactor = factor.Confirmed; s.SecondFactor {
		s.RecoveryCodesLeft, err = auth.RecoveryCodesLeft(ctx, h, c.AccountID)
	}
	if err != nil {
		return s, err
	}
	places, err := auth.Memberships(ctx, h, c.AccountID)
	for _, m := range places {
		s.Workspaces = append(s.Workspaces, Place{m.Workspace.Slug, m.Role, !m.Workspace.ArchivedAt.IsZero()})
	}
	return s, err
}

func (m module) beginSession(ctx context.Context, tx *handler.Tx) (Session, error) {
	if err := m.auth.BeginSession(ctx, tx); err != nil {
		return Session{}, err
	}
	return describeSession(ctx, tx.DB.Handle, tx.Caller, tx.Cookie.Secret)
}

func (m module) setup() *op.Operation {
	type input struct {
		SetupToken string `json:"setup_token" is:"secret,max=200" doc:"The token in the link that 'bureau serve' prints."`
		Username   string `json:"username" is:"required,max=100" doc:"The operator's name. Letter case is ignored."`
		Password   string `json:"password" is:"required,secret,min=8,max=256" doc:"The operator's password."`
	}
	done := func() error {
		return fault.Exists(auth.DefaultWorkspaceID, "Bureau is set up already.").
			WithRemediation("Sign in, or run 'bureau accounts reset-password NAME' on the host.")
	}
	return handler.Staged(op.Spec{
		ID: "auth.setup", Route: "POST /v1/setup", Status: http.StatusCreated, Access: op.Public, Only: inBrowsers,
		Summary: "Create the first operator, who owns the default workspace, and sign in.",
		Example: `{"setup_token": "5d41402abc4b2a76b9719d911017c592", "username": "ana", "password": "a long phrase of your own"}`,
		Errors:  []fault.Code{fault.Unauthorized, fault.Conflict},
	}, func(ctx context.Context, r *handler.Request, in input) (d newAccount, err error) {
		err = m.attempts.try(r.Origin, in.Username, func() error {
			genuine, err := m.auth.SetupToken(ctx)
			switch {
			case err != nil:
				return err
			case genuine == "":
				return done()
			case subtle.ConstantTimeCompare([]byte(in.SetupToken), []byte(genuine)) != 1:
				return fault.Newf(fault.Unauthorized, "The setup token is missing or wrong.").
					WithRemediation("Open the link that 'bureau serve' prints, or send its token as setup_token.")
			}
			return nil
		})
		if err := cmp.Or(err, invalid(checkUsername("username", in.Username))); err != nil {
			return d, err
		}
		d.Account = Account{ID: ids.New("acc"), Username: normalizeUsername(in.Username), Role: op.Owner, Operator: true}
		if d.password, err = auth.HashPassword(ctx, in.Password); err != nil {
			return d, err
		}
		first, err := auth.FindWorkspace(ctx, r.DB, auth.DefaultWorkspace, "")
		r.OnAbort(func() { r.Caller = new(op.Caller) }) // there is then no such account
		r.Caller = &op.Caller{AccountID: d.ID, Username: d.Username, Operator: true, Workspace: first}
		return d, err
	}, func(ctx context.Context, tx *handler.Tx, d newAccount) (Session, error) {
		if err := lockMembers(ctx, tx); err != nil {
			return Session{}, err
		}
		if pending, err := auth.CloseSetup(ctx, tx.DB); err != nil || !pending {
			return Session{}, cmp.Or(err, done())
		}
		if _, err := m.addAccount(ctx, tx, d); err != nil {
			return Session{}, err
		}
		return m.beginSession(ctx, tx)
	})
}

func (m module) logout() *op.Operation {
	return handler.Mutation(op.Spec{
		ID: "auth.logout", Route: "POST /v1/auth/logout", Access: op.Personal, Only: inBrowsers, Summary: "End this session.", Example: `{}`,
	}, func(ctx context.Context, tx *handler.Tx, _ struct{}) (struct{}, error) {
		tx.Cookie = &op.Cookie{}
		return struct{}{}, m.auth.EndSessions(ctx, tx.DB, `id = ?`, tx.Caller.CredentialID)
	})
}

func currentSession() *op.Operation {
	return handler.Query(op.Spec{
		ID: "auth.session", Route: "GET /v1/auth/session", Access: op.Personal, Only: inBrowsers,
		Summary: "Get who is signed in, their workspaces and the CSRF token.", Example: `{}`,
	}, func(ctx context.Context, r *handler.Request, _ struct{}) (Session, error) {
		return describeSession(ctx, r.DB, r.Caller, r.Origin.Session)
	})
}

func (m module) changePassword() *op.Operation {
	type input struct {
		Current string `json:"current_password" is:"required,secret,max=256" doc:"Your password until now."`
		New     string `json:"new_password" is:"required,secret,min=8,max=256" doc:"Your password from now on."`
	}
	type change struct {
		proof
		newHash string
	}
	return handler.Staged(op.Spec{
		ID: "auth.change_password", Route: "POST /v1/auth/password", Access: op.Personal, Only: inBrowsers,
		Summary: "Change your password. All your sessions end, and this browser gets a new one.",
		Example: `{"current_password": "a long phrase of your own", "new_password": "another phrase, longer still"}`,
	}, func(ctx context.Context, r *handler.Request, in input) (c change, err error) {
		if c.proof, err = m.prove(ctx, r, r.Caller.Username, in.Current); err == nil {
			c.newHash, err = auth.HashPassword(ctx, in.New)
		}
		return c, err
	}, func(ctx context.Context, tx *handler.Tx, c change) (Session, error) {
		if err := c.lockAndSpend(ctx, tx); err != nil {
			return Session{}, err
		}
		if err := m.setPassword(ctx, tx, c.account, c.newHash); err != nil {
			return Session{}, err
		}
		return m.beginSession(ctx, tx)
	})
}

// setPassword replaces a person's password, and ends their sessions.
func (m module) setPassword(ctx context.Context, tx *handler.Tx, account, hash string) error {
	tx.Record(handler.Change{Type: "account.password_changed", SubjectID: account, Guard: "accounts.get"})
	if err := tx.DB.Global().Exec(ctx, `UPDATE accounts SET password_hash = ? WHERE id = ?`, hash, account); err != nil {
		return err
	}
	return m.auth.EndSessions(ctx, tx.DB, `account_id = ?`, account)
}
