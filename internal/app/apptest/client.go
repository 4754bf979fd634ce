package apptest

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

// A Client calls the pipeline in process, as one caller. Its methods take the
// arguments as a format for JSON: c.Do("contacts.get", `{"id":%q}`, id).
type Client struct {
	Server *Server
	// Origin holds the token, for tests that go over HTTP.
	Origin op.Origin
	// Account is the id of the caller's account, unless that is the system's.
	Account string

	workspace string
}

// Invoke makes a call as the client.
func (c Client) Invoke(call op.Call) op.Result {
	call.Origin = c.Origin
	return c.Server.Invoke(c.Server.t.Context(), call)
}

// Try makes a call that may fail.
func (c Client) Try(operation, format string, args ...any) op.Result {
	if len(args) > 0 {
		format = fmt.Sprintf(format, args...)
	}
	return c.Invoke(op.Call{Operation: operation, Args: json.RawMessage(format)})
}

// Do makes a call that must succeed.
func (c Client) Do(operation, format string, args ...any) Reply {
	c.Server.t.Helper()
	return c.must(operation, c.Try(operation, format, args...))
}

func (c Client) must(operation string, result op.Result) Reply {
	c.Server.t.Helper()
	if result.Err != nil {
		c.Server.t.Fatalf("%s: %v (cause: %v)", operation, result.Err, result.Err.Unwrap())
	}
	return Reply{result, c.Server.t}
}

// Fail makes a call that must fail with a code that the operation documents.
func (c Client) Fail(code fault.Code, operation, format string, args ...any) *fault.Error {
	t := c.Server.t
	t.Helper()
	result := c.Try(operation, format, args...)
	switch {
	case result.Err == nil:
		t.Fatalf("%s: got %.600s, want %s", operation, result.Data, code)
	case result.Err.Code != code:
		t.Fatalf("%s: got %v (cause: %v), want %s", operation, result.Err, result.Err.Unwrap(), code)
	case c.operation(operation) != nil && !slices.Contains(c.operation(operation).Codes(), code):
		t.Errorf("%s gives %s and does not document it", operation, code)
	}
	return result.Err
}

// Invalid makes a call that must fail validation in exactly the fields named,
// which are separated by spaces.
func (c Client) Invalid(fields, operation, format string, args ...any) *fault.Error {
	c.Server.t.Helper()
	e := c.Fail(fault.ValidationFailed, operation, format, args...)
	var got []string
	for _, problem := range e.FieldErrors {
		got = append(got, problem.Field)
	}
	if strings.Join(got, " ") != fields {
		c.Server.t.Errorf("%s: got %v, want errors in %s", operation, e, fields)
	}
	return e
}

// Upload stores a file and returns its id.
func (c Client) Upload(name string, content io.Reader) string {
	c.Server.t.Helper()
	args := schema.Args{"name": schema.Marshal(name)}
	return c.must("files.upload", c.Invoke(op.Call{Operation: "files.upload", Args: args.JSON(), Body: content})).ID()
}

// Over returns the same caller on another interface.
func (c Client) Over(on op.Interface) Client {
	c.Origin.Interface = on
	return c
}

// Denying returns the same caller, refused the operations that match the patterns.
func (c Client) Denying(patterns ...string) Client {
	c.Origin.Patterns.Deny = slices.Concat(c.Origin.Patterns.Deny, patterns)
	return c
}

// System returns the host's own operator, in the client's workspace.
func (c Client) System() Client {
	system := c.Server.System()
	system.Origin.Workspace, system.workspace = c.workspace, c.workspace
	return system
}

// Member returns a client of a new account in the same workspace. Its token has
// the scopes given, or else all that the role can hold.
func (c Client) Member(role op.Role, scopes ...op.Scope) Client {
	c.Server.t.Helper()
	if scopes == nil {
		scopes = slices.DeleteFunc(op.Scopes(), func(s op.Scope) bool { return !role.Allows(s) })
	}
	c.Account = c.System().Do("accounts.create", `{"username":%q,"role":%q}`, ids.New(string(role)), role).ID()
	return c.WithScopes(scopes...)
}

// WithScopes returns a client of the same account, with a new token.
func (c Client) WithScopes(scopes ...op.Scope) Client {
	c.Server.t.Helper()
	token := c.System().Do("tokens.create", `{"name":"test","account":%q,"scopes":%s}`, c.Account, schema.Marshal(scopes))
	c.Origin = op.Origin{Interface: op.REST, Token: token.Get("token")}
	return c
}

// Elsewhere returns the owner of a new workspace.
func (c Client) Elsewhere() Client {
	c.Server.t.Helper()
	c.workspace = strings.ReplaceAll(ids.New("other"), "_", "-")
	c.Server.System().Do("workspaces.create", `{"slug":%q}`, c.workspace)
	return c.Member(op.Owner)
}

// Workspace returns the slug of the client's workspace.
func (c Client) Workspace() string {
	if c.workspace == "" {
		return "default"
	}
	return c.workspace
}

// operation finds one of the program's, or else of the client's workspace.
func (c Client) operation(id string) *op.Operation {
	if o := c.Server.Catalog.ByID(id); o != nil {
		return o
	}
	catalog, _ := c.Server.CatalogOf(c.Server.t.Context(), c.System().Origin) // the call has just been served from it
	return catalog.ByID(id)
}
