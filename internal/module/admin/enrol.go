package admin

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/auth"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/supervise"
)

var usernameForm = regexp.MustCompile(`^[\pL\pN][\pL\pN\pM ._@+-]*$`)

// A newAccount is an account that is yet to be stored. With a password, which is
// hashed already, it is a person's.
type newAccount struct {
	Account
	password, sponsor string
}

// addAccount makes an account in the caller's workspace, whose members are locked.
func (m module) addAccount(ctx context.Context, tx *handler.Tx, d newAccount) (Account, error) {
	a, nameScope := d.Account, tx.DB.Workspace()
	a.ID, a.Username, a.Kind, a.CreatedAt = cmp.Or(a.ID, ids.New("acc")), normalizeUsername(a.Username), agent, tx.Now
	if d.password != "" {
		a.Kind, nameScope = person, ""
	}
	if err := nameIsFree(ctx, tx, a.Username); err != nil {
		return a, err
	}
	made, err := tx.DB.Global().Affect(ctx, `INSERT INTO accounts (id, username, kind, name_scope, operator, password_hash, sponsor_id, created_at)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (name_scope, username) DO NOTHING`,
		a.ID, a.Username, a.Kind, nameScope, a.Operator, db.Null(&d.password), db.Null(&d.sponsor), a.CreatedAt)
	if err != nil {
		return a, err
	}
	if made == 0 { // by a person who is not in this workspace
		other, err := findPerson(ctx, tx, a.Username)
		return a, cmp.Or[error](err, fault.Exists(other.ID, "The username '%s' is taken.", a.Username).
			WithRemediation("Choose another, or bring that person in with 'bureau accounts add'."))
	}
	record(m, tx, handler.Change{Type: "account.created", SubjectID: a.ID, Guard: "accounts.get"}, nil, &a)
	return a, saveMember(ctx, tx.DB, a)
}

// nameIsFree fails if a member of the workspace has the username.
func nameIsFree(ctx context.Context, tx *handler.Tx, username string) error {
	other, err := findAccount(ctx, tx.DB.Handle, username)
	if errors.Is(err, fault.NotFound) {
		return nil
	}
	return cmp.Or[error](err, fault.Exists(other.ID, "The username '%s' is taken.", username))
}

// normalizeUsername returns a username as it is stored and compared.
func normalizeUsername(username string) string {
	return norm.NFKC.String(strings.ToLower(strings.TrimSpace(username)))
}

func checkUsername(field, name string) []fault.FieldError {
	if name = normalizeUsername(name); usernameForm.MatchString(name) && ids.Prefix(name) != "acc" && name != op.SystemUsername {
		return nil
	}
	return []fault.FieldError{fault.Field(field, "must be letters, digits, spaces and . _ @ + -, and neither 'system' nor an id")}
}

func (m module) createAccount() *op.Operation {
	type input struct {
		Username    string   `json:"username" is:"required,max=100" doc:"The account's name. Letter case is ignored."`
		DisplayName string   `json:"display_name" is:"max=100" doc:"What colleagues call it, such as Ana Ruiz."`
		Password    string   `json:"password" is:"secret,min=8,max=256" doc:"Makes it a person's account, which can sign in. Without one it is an agent's."`
		Role        roleName `json:"role" doc:"Its role in this workspace. By default agent for an agent, member for a person and owner for an operator."`
		Operator    bool     `json:"operator" doc:"Let this person run the instance. For operators."`
		op.Patterns
		op.Supervision
	}
	return handler.Staged(administrative(op.Spec{
		ID: "accounts.create", Route: "POST /v1/admin/accounts", Status: http.StatusCreated,
		Summary:     "Create an account in this workspace, for a person or an agent.",
		Description: "It may do no more than the credential that makes it.",
		Example:     `{"username": "importer", "role": "agent"}`, Errors: []fault.Code{fault.Conflict},
	}), func(ctx context.Context, r *handler.Request, in input) (d newAccount, err error) {
		problems := slices.Concat(checkUsername("username", in.Username), in.Check(r.Catalog), supervise.Check(r, in.Supervision))
		if in.Operator && in.Password == "" {
			problems = append(problems, fault.Field("password", "is required for an operator"))
		}
		d.Account = Account{Username: in.Username, DisplayName: oneLine(in.DisplayName), Role: cmp.Or(op.Role(in.Role), op.Agent), Operator: in.Operator, Patterns: in.Patterns, Supervision: in.Supervision}
		if problems != nil || in.Password == "" {
			return d, invalid(problems)
		}
		if d.Role = cmp.Or(op.Role(in.Role), op.Member); in.Role == "" && in.Operator {
			d.Role = op.Owner
		}
		if refusal := mayRunInstance(r.Caller); refusal != nil {
			if d.sponsor = r.Caller.Workspace.ID; in.Operator {
				return d, refusal
			}
		}
		if err := mayMakePassword(ctx, r); err != nil {
			return d, err
		}
		d.password, err = auth.HashPassword(ctx, in.Password)
		return d, err
	}, func(ctx context.Context, tx *handler.Tx, d newAccount) (Account, error) {
		if err := cmp.Or(mayGovern(tx.Caller, d.Account), mayWiden(tx, Account{}, d.Account)); err != nil {
			return Account{}, err
		}
		if err := lockMembers(ctx, tx); err != nil {
			return Account{}, err
		}
		if d.Operator {
			if _, err := auth.CloseSetup(ctx, tx.DB); err != nil {
				return Account{}, err
			}
		}
		warnOfOtherWays(tx, d.Role, op.Scopes(), d.Patterns)
		return m.addAccount(ctx, tx, d)
	})
}

func (m module) addPerson() *op.Operation {
	type input struct {
		Username    string   `json:"username" is:"required,max=100" doc:"The name of a person who has an account on this instance."`
		DisplayName string   `json:"display_name" is:"max=100" doc:"What colleagues call them, such as Ana Ruiz."`
		Role        roleName `json:"role" is:"default=member" doc:"Their role in this workspace."`
		op.Patterns
		op.Supervision
	}
	return handler.Mutation(administrative(op.Spec{
		ID: "accounts.add", Route: "POST /v1/admin/accounts/add", Status: http.StatusCreated,
		Summary: "Add a person who has an account already to this workspace.",
		Example: `{"username": "ana", "role": "member"}`, Errors: []fault.Code{fault.NotFound, fault.Conflict},
	}), func(ctx context.Context, tx *handler.Tx, in input) (Account, error) {
		if err := cmp.Or(invalid(append(in.Check(tx.Catalog), supervise.Check(tx.Request, in.Supervision)...)), mayBringPerson(tx.Caller)); err != nil {
			return Account{}, err
		}
		if err := lockMembers(ctx, tx); err != nil {
			return Account{}, err
		}
		p, err := findPerson(ctx, tx, in.Username)
		if err != nil {
			return Account{}, err
		}
		a := Account{
			ID: p.ID, Username: p.Username, DisplayName: oneLine(in.DisplayName), Kind: person,
			Role: op.Role(in.Role), Operator: p.Operator, Patterns: in.Patterns, Supervision: in.Supervision, CreatedAt: p.CreatedAt,
		}
		if err := cmp.Or(mayGovern(tx.Caller, a), mayWiden(tx, Account{}, a), nameIsFree(ctx, tx, a.Username), p.trustedIn(tx.DB.Workspace())); err != nil {
			return a, err
		}
		warnOfOtherWays(tx, a.Role, op.Scopes(), a.Patterns)
		record(m, tx, handler.Change{Type: "account.added", SubjectID: a.ID, Guard: "accounts.get"}, nil, &a)
		return a, saveMember(ctx, tx.DB, a)
	})
}
