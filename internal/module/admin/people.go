package admin

import (
	"context"
	"errors"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/auth"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A Person is an account with a password, apart from any workspace.
type Person struct {
	ID        string    `json:"id"`
	Username  string    `json:"username"`
	Operator  bool      `json:"operator"`
	CreatedAt time.Time `json:"created_at"`

	// sponsor is the workspace whose admin chose the person's first password.
	sponsor string
}

// findPerson returns the person with an id or a username, wherever they work.
func findPerson(ctx context.Context, tx *handler.Tx, ref string) (p Person, err error) {
	err = tx.DB.Global().Row(ctx, `SELECT id, username, operator, created_at, sponsor_id FROM accounts
		WHERE kind = 'person' AND (id = ? OR name_scope = '' AND username = ?)`, ref, normalizeUsername(ref)).
		Scan(&p.ID, &p.Username, &p.Operator, &p.CreatedAt, db.Null(&p.sponsor))
	if errors.Is(err, db.ErrNoRows) {
		err = fault.NoSuch("person", ref).WithRemediation("Check the username. An agent's account has no password, and stays in its workspace.")
	}
	return p, err
}

// trustedIn says why the person may not be given power in a workspace, or with
// "" over the instance: another workspace's admin may be the one who signs in.
func (p Person) trustedIn(workspace string) error {
	if p.sponsor == "" || p.sponsor == workspace {
		return nil
	}
	return fault.Exists(p.ID, "The first password of '%s' was chosen by a workspace's admin, who may still be able to sign in with that name.", p.Username).
		WithRemediation("Have an operator run 'bureau accounts reset-password' for this person, then try again.")
}

type byPerson struct {
	ID string `json:"id" is:"required,max=100" doc:"The id or username of a person, in any workspace."`
}

func (m module) resetPassword() *op.Operation {
	type input struct {
		byPerson
		Password string `json:"password" is:"required,secret,min=8,max=256" doc:"The new password."`
	}
	type reset struct{ person, hash string }
	return handler.Staged(administrative(op.Spec{
		ID: "accounts.reset_password", Route: "POST /v1/admin/accounts/{id}/password", Access: op.Operators, Destructive: true,
		Summary:     "Set a person's password, ending their sessions and OAuth grants.",
		Description: "No token may do this: sign in, or run it on the host.",
		Example:     `{"id": "ana", "password": "a long phrase of her own"}`, Errors: []fault.Code{fault.NotFound},
	}), func(ctx context.Context, r *handler.Request, in input) (reset, error) {
		if err := mayRunInstance(r.Caller); err != nil {
			return reset{}, err
		}
		hash, err := auth.HashPassword(ctx, in.Password)
		return reset{in.ID, hash}, err
	}, func(ctx context.Context, tx *handler.Tx, r reset) (Person, error) {
		p, err := findPerson(ctx, tx, r.person)
		if err != nil {
			return p, err
		}
		if err := m.setPassword(ctx, tx, p.ID, r.hash); err != nil {
			return p, err
		}
		if err := tx.DB.Global().Exec(ctx, `UPDATE accounts SET sponsor_id = NULL WHERE id = ?`, p.ID); err != nil {
			return p, err
		}
		return p, revokeGrants(ctx, tx, p.ID)
	})
}

// revokeGrants ends a person's OAuth grants in every workspace. The events all
// go to the request's own, and so hold nothing but the ids.
func revokeGrants(ctx context.Context, tx *handler.Tx, person string) error {
	revoked, err := db.All(ctx, tx.DB.Global().Handle, db.Column[string], `DELETE FROM grants WHERE account_id = ? RETURNING id`, person)
	for _, id := range revoked {
		tx.Record(handler.Change{Type: "grant.revoked", SubjectID: id, Guard: "tokens.list"})
	}
	return err
}

func (m module) setOperator() *op.Operation {
	type input struct {
		byPerson
		Operator bool `json:"operator" is:"default=true" doc:"Whether they run the instance."`
	}
	return handler.Mutation(administrative(op.Spec{
		ID: "accounts.set_operator", Route: "POST /v1/admin/accounts/{id}/operator", Access: op.Operators, Destructive: true,
		Summary:     "Name a person an operator, or take that back.",
		Description: "No token may do this: sign in, or run it on the host. The tokens that they have already gain nothing.",
		Example:     `{"id": "ana", "operator": true}`, Errors: []fault.Code{fault.NotFound, fault.Conflict},
	}), func(ctx context.Context, tx *handler.Tx, in input) (Person, error) {
		if err := mayRunInstance(tx.Caller); err != nil {
			return Person{}, err
		}
		if err := tx.DB.In("").Lock(ctx, "operators"); err != nil {
			return Person{}, err
		}
		before, err := findPerson(ctx, tx, in.ID)
		if err != nil || before.Operator == in.Operator {
			return before, err
		}
		p := before
		if p.Operator = in.Operator; !p.Operator {
			err = keepAnOperator(ctx, tx, p)
		} else if err = p.trustedIn(""); err == nil {
			_, err = auth.CloseSetup(ctx, tx.DB)
		}
		if err != nil {
			return p, err
		}
		record(m, tx, handler.Change{Type: "operator.updated", SubjectID: p.ID, Guard: "accounts.set_operator"}, &before, &p)
		return p, tx.DB.Global().Exec(ctx, `UPDATE accounts SET operator = ? WHERE id = ?`, p.Operator, p.ID)
	})
}

func keepAnOperator(ctx context.Context, tx *handler.Tx, leaving Person) error {
	var others bool
	err := tx.DB.Global().Row(ctx, `SELECT EXISTS (SELECT 1 FROM accounts WHERE operator AND kind = 'person' AND id <> ?)`, leaving.ID).Scan(&others)
	if err != nil || others {
		return err
	}
	return fault.Exists(leaving.ID, "This person is the last operator.").WithRemediation("Name another operator first.")
}
