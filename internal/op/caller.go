package op

import (
	"slices"

	"github.com/bureauhq/bureau/fault"
)

// AuthMethod is a kind of credential.
type AuthMethod string

// The kinds of credential. ByHost is the command line on the store itself.
const (
	ByToken   AuthMethod = "token"
	ByOAuth   AuthMethod = "oauth"
	BySession AuthMethod = "session"
	ByHost    AuthMethod = "host"
	// ByDelegation is an automation or a form, which acts with its maker's rights.
	ByDelegation AuthMethod = "delegation"
)

// The operator that the host's commands act as, which every store has.
const (
	SystemAccount  = "acc_system"
	SystemUsername = "system"
)

// A Caller is an account in a workspace, as far as its credential reaches.
// Callers are shared between requests and must not be changed.
type Caller struct {
	AccountID, Username string
	Operator            bool
	Role                Role
	Workspace           Workspace

	Method AuthMethod
	// CredentialID is the id of the token, grant or session.
	CredentialID string
	Scopes       []Scope
	// Patterns come from the account, the credential and the command line.
	// Each of them must allow an operation.
	Patterns []Patterns
	// Oversight comes from the account, the credential and that one's makers.
	// Each of them applies.
	Oversight []Oversight
	// Paused means that the account may do nothing in the workspace for now.
	Paused bool
	// Maker is whose rights a caller has [ByDelegation], and is nil for any other.
	Maker *Caller
}

// Reads reports whether the caller may read the things that belong to an account, such
// as its files, where its scopes and patterns allow that too.
func (c *Caller) Reads(owner string) bool {
	return owner == c.AccountID || c.IsAdmin() || c.Maker != nil && c.Maker.Reads(owner)
}

// ReadsEveryones is [Caller.Reads] for every account.
func (c *Caller) ReadsEveryones() bool { return c.IsAdmin() || c.Maker != nil && c.Maker.IsAdmin() }

// Holds reports whether both the role and the credential give the scope.
func (c *Caller) Holds(scope Scope) bool {
	return scope == "" || c.Role.Allows(scope) && slices.ContainsFunc(c.Scopes, func(s Scope) bool { return s.Covers(scope) })
}

// IsAdmin reports whether the caller acts as an admin of its workspace. An
// admin's token does so only if it was given settings:admin.
func (c *Caller) IsAdmin() bool { return c.Holds(SettingsAdmin) }

// IsOperator is [Caller.IsAdmin] for the instance.
func (c *Caller) IsOperator() bool { return c.Operator && c.IsAdmin() }

// Permit says why the caller may not call an operation, or returns nil. It
// checks the role, the module, the scope and the patterns, in that order.
func (c *Caller) Permit(o *Operation) error {
	if o.Access == Public || o.Access == Personal && c.Method == BySession {
		return nil
	}
	if o.Access == Personal {
		return fault.Newf(fault.Forbidden, "Only a person who has signed in may call %s.", o.ID).
			WithRemediation("Sign in with POST /v1/auth/login, and send its cookie in place of a token.")
	}
	if o.Access == Operators && !c.Operator {
		return fault.Newf(fault.Forbidden, "Only an operator may call %s.", o.ID).
			WithRemediation("Ask an operator of this instance, or run the command on its host.")
	}
	if o.Access == Admins && !c.Role.IsAdmin() || !c.Role.Allows(o.Scope) {
		code := fault.Forbidden
		if o.Kind == KindTool {
			code = fault.PermissionDenied
		}
		return fault.Newf(code, "The role %s may not call %s.", c.Role, o.ID).WithRemediation("%s", fault.Forbidden.Info().Remediation)
	}
	other := o.OrScope != "" && c.Workspace.Has(o.OrScope.Module()) && c.Holds(o.OrScope)
	if !c.Workspace.Has(o.Module) && (!other || o.OrScope.Module() == Core) {
		return fault.NeedsModule(string(o.Module))
	}
	if !other && !c.Holds(o.Scope) {
		return fault.NeedsScope(string(o.Scope))
	}
	for _, patterns := range c.Patterns {
		if o.NeedsNoAllow && c.Supervised() {
			patterns.Allow = nil
		}
		if err := patterns.Permit(o); err != nil {
			return err
		}
	}
	return nil
}
