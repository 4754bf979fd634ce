package apptest

import (
	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
)

// Agent returns a client with a new token of the agent with a name, which has every
// scope for work. The settings are further members of tokens.create's input:
// `"approve":["*.delete"]`.
func (c Client) Agent(name, settings string) Client {
	c.Server.t.Helper()
	if settings != "" {
		settings = "," + settings
	}
	token := c.System().Do("tokens.create", `{"name":%q,"scopes":["all"]%s}`, name, settings)
	c.Account, c.Origin = token.Get("account_id"), op.Origin{Interface: op.REST, Token: token.Get("token")}
	return c
}

// Held makes a call that must be held back, and returns the id of its approval.
func (c Client) Held(operation, format string, args ...any) string {
	c.Server.t.Helper()
	return c.Fail(fault.ApprovalRequired, operation, format, args...).ApprovalID
}

// Approve approves a call, and returns the approval once any job of it has ended.
func (c Client) Approve(id string) Reply {
	c.Server.t.Helper()
	c.Do("approvals.approve", `{"id":%q}`, id)
	return c.Do("approvals.get", `{"id":%q,"wait_seconds":300}`, id)
}
