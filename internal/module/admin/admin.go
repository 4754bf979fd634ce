// Package admin declares the operations on workspaces, accounts, sessions and
// tokens.
//
// One rule runs through them: nobody can hand out, or take over, more than
// their own credential holds.
package admin

import (
	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/auth"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

type module struct {
	auth     *auth.Service
	attempts attempts
}

// Operations returns the package's declarations.
func Operations(service *auth.Service) []*op.Operation {
	m := module{service, newAttempts()}
	return []*op.Operation{
		currentWorkspace(), listMembers(), nameMembers(), m.setDisplayName(),
		m.setup(), m.login(), m.logout(), currentSession(), m.changePassword(),
		m.beginLogin(), m.finishLogin(), m.beginFactor(), m.enableFactor(), m.renewRecoveryCodes(), m.disableFactor(), m.resetFactor(),
		m.createWorkspace(), listWorkspaces(), m.updateWorkspace(), m.archiveWorkspace(), m.restoreWorkspace(),
		m.createAccount(), m.addPerson(), getAccount(), listAccounts(), m.updateAccount(), m.deleteAccount(),
		m.pauseAccount(), m.resumeAccount(), accountBudgets(),
		m.resetPassword(), m.setOperator(),
		m.createToken(), listTokens(), m.revokeToken(),
	}
}

// administrative completes the spec of an operation under /v1/admin.
func administrative(spec op.Spec) op.Spec {
	spec.Scope, spec.Access = op.SettingsAdmin, max(spec.Access, op.Admins)
	return spec
}

// record notes a change to who may do what, which this process then heeds at once.
func record[T any](m module, tx *handler.Tx, change handler.Change, before, after *T) {
	change.Before, change.After = handler.StateOf(before), handler.StateOf(after)
	tx.Record(change)
	tx.DB.AfterCommit(m.auth.Forget)
}

func invalid(problems []fault.FieldError) error {
	if len(problems) == 0 {
		return nil
	}
	return fault.InvalidFields(problems...)
}

// choice describes a text that must be one of the values.
func choice[T ~string](values ...T) *schema.Field {
	f := &schema.Field{Type: schema.String}
	for _, v := range values {
		f.Enum = append(f.Enum, string(v))
	}
	return f
}
