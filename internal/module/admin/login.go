package admin

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/auth"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A proof is a password that was found right, by the hash that it matched, and the
// second factor's code if one was checked.
type proof struct {
	account, hash string
	code          *auth.Code
}

func wrongPassword() error {
	return fault.Newf(fault.Unauthorized, "The username or the password is wrong.").
		WithRemediation("Try again, or ask an operator to run 'bureau accounts reset-password NAME'.")
}

func wrongCode() error {
	return fault.Newf(fault.Unauthorized, "The code is wrong, or has been used.").
		WithRemediation("Wait for your app's next code, or give a recovery code. An operator can run 'bureau accounts reset-second-factor NAME'.")
}

// prove checks a password. It does the same work, and gives the same answer, for
// a name that nobody has.
func (m module) prove(ctx context.Context, r *handler.Request, username, password string) (p proof, err error) {
	err = m.attempts.try(r.Origin, username, func() error {
		err := r.DB.Global().Row(ctx, `SELECT id, password_hash FROM accounts WHERE name_scope = '' AND username = ?`, normalizeUsername(username)).Scan(&p.account, db.Null(&p.hash))
		if err != nil && !errors.Is(err, db.ErrNoRows) {
			return err
		}
		if right, err := auth.PasswordMatches(ctx, password, p.hash); !right {
			return cmp.Or(err, wrongPassword())
		}
		return nil
	})
	return p, err
}

// proveBoth checks a password, and a code if the person has a second factor.
func (m module) proveBoth(ctx context.Context, r *handler.Request, username, password, code string) (proof, error) {
	p, err := m.prove(ctx, r, username, password)
	if err != nil {
		return p, err
	}
	return m.addCode(ctx, r, p, username, code)
}

func (m module) addCode(ctx context.Context, r *handler.Request, p proof, username, code string) (proof, error) {
	f, err := auth.FindFactor(ctx, r.DB, p.account)
	if err == nil && f.Confirmed {
		p.code, err = m.checkCode(ctx, r, f, username, code)
	}
	return p, err
}

// checkCode counts a wrong code as it would a wrong password.
func (m module) checkCode(ctx context.Context, r *handler.Request, f auth.Factor, username, typed string) (code *auth.Code, err error) {
	if typed == "" {
		return nil, fault.InvalidFields(fault.Field("code", "is required, because this account has a second factor")).
			WithRemediation("Send the request again with the code that your authenticator app shows, or a recovery code.")
	}
	err = m.attempts.try(r.Origin, username, func() (err error) {
		if code, err = m.auth.CheckCode(ctx, r.DB, f, typed, r.Now); code == nil {
			return cmp.Or(err, wrongCode())
		}
		return err
	})
	return code, err
}

// lockAndSpend keeps the password from changing until the transaction ends, and fails if
// it has changed since the proof. So no session outlasts the password it began with.
// It also spends the proof's code.
func (p proof) lockAndSpend(ctx context.Context, tx *handler.Tx) error {
	held, err := tx.DB.Global().Affect(ctx, `UPDATE accounts SET password_hash = password_hash WHERE id = ? AND password_hash = ?`, p.account, p.hash)
	if held == 0 {
		return cmp.Or(err, wrongPassword())
	}
	if p.code == nil {
		return nil
	}
	if first, err := p.code.Use(ctx, tx.DB); !first {
		return cmp.Or(err, wrongCode())
	}
	return nil
}

type loginInput struct {
	Username string `json:"username" is:"required,max=100" doc:"Your username."`
	Password string `json:"password" is:"required,secret,max=256" doc:"Your password."`
}

type withCode struct {
	Code string `json:"code" is:"secret,max=100" doc:"If you have a second factor, the code that your authenticator app shows, or a recovery code."`
}

func (m module) login() *op.Operation {
	type input struct {
		loginInput
		withCode
	}
	return handler.Staged(op.Spec{
		ID: "auth.login", Route: "POST /v1/auth/login", Access: op.Public, Only: inBrowsers,
		Summary: "Sign in. The session comes as a cookie, and lasts 14 days.",
		Example: `{"username": "ana", "password": "a long phrase of your own"}`, Errors: []fault.Code{fault.Unauthorized},
	}, func(ctx context.Context, r *handler.Request, in input) (proof, error) {
		p, err := m.proveBoth(ctx, r, in.Username, in.Password, in.Code)
		if err != nil {
			return p, err
		}
		return p, p.becomeCaller(ctx, r)
	}, m.signIn)
}

// becomeCaller makes the request the person's own, with or without a workspace.
func (p proof) becomeCaller(ctx context.Context, r *handler.Request) error {
	c, err := auth.Person(ctx, r.DB, p.account, "")
	if c == nil {
		return err
	}
	r.Caller = c
	return nil
}

func (m module) signIn(ctx context.Context, tx *handler.Tx, p proof) (Session, error) {
	if err := p.lockAndSpend(ctx, tx); err != nil {
		return Session{}, err
	}
	if p.code == nil { // a factor that was confirmed meanwhile has ended every session without one
		if f, err := auth.FindFactor(ctx, tx.DB.Handle, p.account); err != nil || f.Confirmed {
			return Session{}, cmp.Or(err, wrongCode())
		}
	}
	return m.beginSession(ctx, tx)
}

// The console asks for the code on a page of its own. Between the two pages a sealed
// ticket stands for the password, so that no page ever holds that.

const (
	ticketPurpose = "sign-in ticket"
	ticketLife    = 10 * time.Minute
)

type ticket struct {
	Account, Username, Hash string
	Expires                 time.Time
}

type sealedTicket struct {
	Ticket string `json:"ticket" is:"required,secret,max=2000" doc:"Stands for a password that was right, for ten minutes."`
}

var inConsole = []op.Interface{op.Console}

func (m module) beginLogin() *op.Operation {
	return handler.Staged(op.Spec{
		ID: "auth.begin_login", Route: "POST /v1/auth/login/begin", Access: op.Public, Only: inConsole,
		Summary: "Check a password, ahead of the second factor.",
		Example: `{"username": "ana", "password": "a long phrase of your own"}`, Errors: []fault.Code{fault.Unauthorized},
	}, func(ctx context.Context, r *handler.Request, in loginInput) (ticket, error) {
		p, err := m.prove(ctx, r, in.Username, in.Password)
		return ticket{p.account, in.Username, p.hash, r.Now.Add(ticketLife)}, err
	}, func(_ context.Context, _ *handler.Tx, t ticket) (sealedTicket, error) {
		sealed, err := m.auth.Key.Seal(ticketPurpose, schema.Marshal(t))
		return sealedTicket{base64.RawURLEncoding.EncodeToString(sealed)}, err
	})
}

func (m module) finishLogin() *op.Operation {
	type input struct {
		sealedTicket
		withCode
	}
	return handler.Staged(op.Spec{
		ID: "auth.finish_login", Route: "POST /v1/auth/login/finish", Access: op.Public, Only: inConsole,
		Summary: "Sign in with the second factor.", Example: `{"ticket": "pG3x", "code": "123456"}`, Errors: []fault.Code{fault.Unauthorized},
	}, func(ctx context.Context, r *handler.Request, in input) (proof, error) {
		var t ticket
		data, err := base64.RawURLEncoding.DecodeString(in.Ticket)
		if err == nil {
			data, err = m.auth.Key.Open(ticketPurpose, data)
		}
		if err != nil || json.Unmarshal(data, &t) != nil || r.Now.After(t.Expires) {
			return proof{}, fault.Newf(fault.BadRequest, "This sign-in has expired.").WithRemediation("Give your password again.")
		}
		p, err := m.addCode(ctx, r, proof{account: t.Account, hash: t.Hash}, t.Username, in.Code)
		if err != nil {
			return p, err
		}
		return p, p.becomeCaller(ctx, r)
	}, m.signIn)
}
