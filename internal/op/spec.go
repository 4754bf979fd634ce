// Package op describes operations and their callers. An operation is one typed
// function and a short [Spec]: [Tool] declares one that processes files, and
// package handler those that work on stored data.
//
// Validation, the route, flags, the MCP tool, forms and documents all derive
// from the declaration. Transports reach operations only through [Invoker].
package op

import "github.com/bureauhq/bureau/fault"

// A Spec is what a declaration says besides its function.
type Spec struct {
	// ID is "group.verb", such as contacts.create. Every interface derives its
	// name from it.
	ID string
	// Summary is one sentence, for lists. Description adds what a caller must
	// know to get the call right, and may be empty.
	Summary, Description string
	// Route is the method and path, such as "GET /v1/contacts/{id}". Each
	// wildcard is an input field, and a positional argument of the command.
	// A tool has none: tools share one route.
	Route string
	// Status is the HTTP status of success, if not 200.
	Status int
	// Example is a valid input, as JSON.
	Example string

	// Access is the standing that the caller's account needs.
	Access Access
	// Scope is what the credential must hold. It is empty for an operation
	// that authorises item by item with [Request.Permit].
	Scope Scope
	// OrScope also allows the caller. If it belongs to a module, that one then
	// stands in for Module.
	OrScope Scope
	// Shows is the id of the operation that guards the data which this one
	// gives: contacts.get for contacts.list. Patterns must allow both.
	Shows string
	// NeedsNoAllow lets a supervised caller call it although no allow pattern names it. Deny still wins.
	NeedsNoAllow bool
	// Module must be on in the workspace. It defaults to that of Scope.
	Module Module

	// Errors lists the codes that the function itself may return.
	Errors []fault.Code
	// Destructive marks a write that removes or overwrites data.
	Destructive bool
	// Outward marks a write that can reach outside Bureau, although its module is not about that.
	Outward bool
	// Everyday puts the operation in the short list that MCP clients see first.
	Everyday bool
	// Body means that the function reads [Request.Body].
	Body bool
	// Streams lists the media types that a [Stream] answer can have. It is nil
	// for a stored file, which may be of any type and can be read in ranges.
	Streams []string
	// Only limits the operation to some interfaces. Nil means all.
	Only []Interface
}

// Access is the standing that an operation asks of an account.
type Access int

// The levels of access. The zero value is the usual one.
const (
	// Members is any account in the workspace.
	Members Access = iota
	// Public needs no credential. The function sees an empty [Caller], which its
	// stage may replace once it knows who is calling.
	Public
	// Personal is a person who has signed in, acting on their own account. It
	// takes a session, and works even where the workspace does not.
	Personal
	// Admins is the workspace's owners and admins.
	Admins
	// Operators is the accounts that run the instance.
	Operators
)

// Kind says which constructor made an operation.
type Kind string

// The kinds of operation.
const (
	KindQuery    Kind = "query"
	KindMutation Kind = "mutation"
	KindTool     Kind = "tool"
	KindJob      Kind = "job"
)
