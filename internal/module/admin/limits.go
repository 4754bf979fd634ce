package admin

import (
	"context"
	"slices"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/auth"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
)

func mayGovern(c *op.Caller, a Account) error { return auth.MayGovern(c, a.Role, a.Operator) }

// mayActAs says why the caller may not make a token for an account that is in
// use. Any token of an account reaches its files, jobs and requests, so the
// caller must reach those already.
func mayActAs(tx *handler.Tx, a Account) error {
	c := tx.Caller
	if a.ID == c.AccountID {
		return nil
	}
	const remedy = "Give the token a new name and no account, or use a credential that has files:write and audit:read, and may call files.get."
	for _, scope := range []op.Scope{op.Files.Write(), op.AuditRead} {
		if !c.Holds(scope) {
			return fault.NeedsScope(string(scope)).WithRemediation(remedy)
		}
	}
	if slices.ContainsFunc(c.Patterns, func(p op.Patterns) bool { return !p.Allows("files.get") }) {
		return fault.Newf(fault.PermissionDenied, "A token of '%s' would reach its files, and a pattern refuses you files.get.", a.Username).WithRemediation(remedy)
	}
	return nil
}

// mayWiden says why the caller may not change an account so: it would gain an
// operation that the caller cannot call. Before a new account comes the zero one.
func mayWiden(tx *handler.Tx, before, after Account) error {
	everyModule := op.Workspace{Modules: op.Modules()} // since one that is off may be turned on
	could := func(a Account, o *op.Operation) bool {
		c := op.Caller{Role: a.Role, Operator: a.Operator, Scopes: op.Scopes(), Patterns: []op.Patterns{a.Patterns}, Workspace: everyModule}
		return a.Role != "" && c.Permit(o) == nil
	}
	caller := *tx.Caller
	caller.Workspace = everyModule
	for _, o := range tx.Catalog.All() {
		if err := caller.Permit(o); err != nil && could(after, o) && !could(before, o) {
			refusal := fault.From(err)
			refusal.Message = "The account would be able to call " + o.ID + ", which you cannot."
			return refusal.WithRemediation("Give it a lower role or narrower patterns, or use a credential that holds all it is to have.")
		}
	}
	return nil
}

// mayMakeCredential refuses an OAuth client, which would otherwise get out from
// under its grant: a token also works over REST, and outlives the grant's revocation.
func mayMakeCredential(c *op.Caller) error {
	if c.Method != op.ByOAuth {
		return nil
	}
	return fault.Newf(fault.Forbidden, "An OAuth client may not make tokens or passwords.").WithRemediation("Make it in the console, or with an admin's token.")
}

// mayMakePassword also refuses a token that expires, since a password does not.
func mayMakePassword(ctx context.Context, r *handler.Request) error {
	if err := mayBringPerson(r.Caller); err != nil {
		return err
	}
	if r.Caller.Method != op.ByToken {
		return mayMakeCredential(r.Caller)
	}
	maker, err := findToken(ctx, r.DB, r.Caller.CredentialID)
	if err != nil || maker.ExpiresAt.IsZero() {
		return err
	}
	return fault.Newf(fault.Forbidden, "A token that expires may not make a password, which does not.").WithRemediation("Make the account in the console, or on the host.")
}

// mayRunInstance says why the caller may not do what opens the way into every
// workspace. No token may, since a token belongs to one.
func mayRunInstance(c *op.Caller) error {
	if c.IsOperator() && len(c.Patterns) == 0 && !c.Supervised() && (c.Method == op.BySession || c.Method == op.ByHost) {
		return nil
	}
	return fault.Newf(fault.Forbidden, "Only an operator who has signed in, and whom no pattern or supervision limits, may do this.").
		WithRemediation("Sign in as an operator, or run the command on the host without a token.")
}
