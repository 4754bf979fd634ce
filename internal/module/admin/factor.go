package admin

import (
	"cmp"
	"context"
	"net/url"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/auth"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
)

// An Enrolment is what an authenticator app needs. It is shown only once.
type Enrolment struct {
	Secret string `json:"secret" is:"secret" doc:"The key, in base32, for typing into the app."`
	URI    string `json:"uri" is:"secret" doc:"The same as an otpauth:// URI, for a QR code."`
}

// RecoveryCodes stand in for a lost authenticator app. They are shown only once.
type RecoveryCodes struct {
	Codes []string `json:"recovery_codes" is:"secret" doc:"Each works once, in place of the app's code."`
}

type withPassword struct {
	Password string `json:"password" is:"required,secret,max=256" doc:"Your password."`
}

type withBoth struct {
	withPassword
	withCode
}

const bothExample = `{"password": "a long phrase of your own", "code": "123456"}`

func factorSpec(spec op.Spec) op.Spec {
	spec.Access, spec.Only, spec.Errors = op.Personal, inBrowsers, []fault.Code{fault.Conflict}
	return spec
}

func factorIsOn(account string) error {
	return fault.Exists(account, "You have a second factor already.").WithRemediation("Turn it off first, to move it to another app.")
}

func recordFactor(tx *handler.Tx, event, account string) {
	tx.Record(handler.Change{Type: "account." + event, SubjectID: account, Guard: "accounts.get"})
}

func (m module) beginFactor() *op.Operation {
	return handler.Staged(factorSpec(op.Spec{
		ID: "auth.begin_second_factor", Route: "POST /v1/auth/second-factor/begin",
		Summary:     "Get a secret for an authenticator app (TOTP).",
		Description: "Nothing changes until auth.enable_second_factor has a code made with it.",
		Example:     `{"password": "a long phrase of your own"}`,
	}), func(ctx context.Context, r *handler.Request, in withPassword) (proof, error) {
		return m.prove(ctx, r, r.Caller.Username, in.Password)
	}, func(ctx context.Context, tx *handler.Tx, p proof) (e Enrolment, err error) {
		site, err := url.Parse(tx.BaseURL)
		if err := cmp.Or(err, p.lockAndSpend(ctx, tx)); err != nil {
			return e, err
		}
		if e.Secret, e.URI, err = m.auth.BeginFactor(ctx, tx.DB, p.account, tx.Caller.Username+"@"+site.Hostname()); e.Secret == "" {
			return e, cmp.Or(err, factorIsOn(p.account))
		}
		return e, nil
	})
}

func (m module) enableFactor() *op.Operation {
	type input struct {
		Code string `json:"code" is:"required,secret,max=100" doc:"The code that your authenticator app shows."`
	}
	return handler.Staged(factorSpec(op.Spec{
		ID: "auth.enable_second_factor", Route: "POST /v1/auth/second-factor/enable",
		Summary: "Turn your second factor on, and get recovery codes. Your other sessions end.", Example: `{"code": "123456"}`,
	}), func(ctx context.Context, r *handler.Request, in input) (*auth.Code, error) {
		switch f, err := auth.FindFactor(ctx, r.DB, r.Caller.AccountID); {
		case err != nil:
			return nil, err
		case f.Confirmed:
			return nil, factorIsOn(r.Caller.AccountID)
		case !f.Begun():
			return nil, fault.Exists(r.Caller.AccountID, "You have no secret to confirm.").WithRemediation("Get one with auth.begin_second_factor.")
		default:
			return m.checkCode(ctx, r, f, r.Caller.Username, in.Code)
		}
	}, func(ctx context.Context, tx *handler.Tx, code *auth.Code) (RecoveryCodes, error) {
		account := tx.Caller.AccountID
		if err := auth.LockSession(ctx, tx); err != nil {
			return RecoveryCodes{}, err
		}
		if first, err := code.Use(ctx, tx.DB); !first {
			return RecoveryCodes{}, cmp.Or(err, wrongCode())
		}
		if err := m.auth.EndSessions(ctx, tx.DB, `account_id = ? AND id <> ?`, account, tx.Caller.CredentialID); err != nil {
			return RecoveryCodes{}, err
		}
		recordFactor(tx, "second_factor_enabled", account)
		codes, err := auth.NewRecoveryCodes(ctx, tx.DB, account)
		return RecoveryCodes{codes}, err
	})
}

// proveFactor is the stage of a change to a second factor that is on.
func (m module) proveFactor(ctx context.Context, r *handler.Request, in withBoth) (proof, error) {
	p, err := m.proveBoth(ctx, r, r.Caller.Username, in.Password, in.Code)
	if err == nil && p.code == nil {
		err = fault.Exists(p.account, "You have no second factor.").WithRemediation("Begin one with auth.begin_second_factor.")
	}
	return p, err
}

func (m module) renewRecoveryCodes() *op.Operation {
	return handler.Staged(factorSpec(op.Spec{
		ID: "auth.renew_recovery_codes", Route: "POST /v1/auth/second-factor/recovery-codes",
		Summary: "Get new recovery codes. The old ones stop working.", Example: bothExample,
	}), m.proveFactor, func(ctx context.Context, tx *handler.Tx, p proof) (RecoveryCodes, error) {
		if err := p.lockAndSpend(ctx, tx); err != nil {
			return RecoveryCodes{}, err
		}
		recordFactor(tx, "recovery_codes_renewed", p.account)
		codes, err := auth.NewRecoveryCodes(ctx, tx.DB, p.account)
		return RecoveryCodes{codes}, err
	})
}

func (m module) disableFactor() *op.Operation {
	return handler.Staged(factorSpec(op.Spec{
		ID: "auth.disable_second_factor", Route: "POST /v1/auth/second-factor/disable", Destructive: true,
		Summary: "Turn your second factor off.", Example: bothExample,
	}), m.proveFactor, func(ctx context.Context, tx *handler.Tx, p proof) (struct{}, error) {
		if err := p.lockAndSpend(ctx, tx); err != nil {
			return struct{}{}, err
		}
		recordFactor(tx, "second_factor_disabled", p.account)
		_, err := auth.RemoveFactor(ctx, tx.DB, p.account)
		return struct{}{}, err
	})
}

func (m module) resetFactor() *op.Operation {
	return handler.Mutation(administrative(op.Spec{
		ID: "accounts.reset_second_factor", Route: "POST /v1/admin/accounts/{id}/second-factor/reset", Access: op.Operators, Destructive: true,
		Summary:     "Take away the second factor of a person who has lost it, ending their sessions.",
		Description: "No token may do this: sign in, or run it on the host.",
		Example:     `{"id": "ana"}`, Errors: []fault.Code{fault.NotFound},
	}), func(ctx context.Context, tx *handler.Tx, in byPerson) (Person, error) {
		if err := mayRunInstance(tx.Caller); err != nil {
			return Person{}, err
		}
		p, err := findPerson(ctx, tx, in.ID)
		if err != nil {
			return p, err
		}
		had, err := auth.RemoveFactor(ctx, tx.DB, p.ID)
		if err != nil {
			return p, err
		}
		if !had {
			tx.Warnf("'%s' had no second factor.", p.Username)
		}
		recordFactor(tx, "second_factor_reset", p.ID)
		return p, m.auth.EndSessions(ctx, tx.DB, `account_id = ?`, p.ID)
	})
}
