// Package auth turns a credential into an [op.Caller]: an account, its
// workspace, and what the credential lets it do there. What a caller may call
// is then decided by [op.Caller.Permit].
package auth

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/lib/secret"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

// trustFor is how long a verdict on a credential is reused. It is what makes a
// revocation by another process take effect within a second.
const trustFor = 500 * time.Millisecond

// A Service authenticates callers. It is safe for concurrent use.
type Service struct {
	DB  *db.DB
	Key *secret.Key

	recent atomic.Pointer[verdicts]
}

// verdicts holds what was found since one moment. It is replaced whole, so a
// lookup that began before a change cannot outlive the [Service.Forget] after it.
type verdicts struct {
	since time.Time
	found sync.Map // claim → verdict
}

// A claim is the part of an origin that decides who the caller is.
type claim struct {
	method          op.AuthMethod
	hash, workspace string
}

type verdict struct {
	caller *op.Caller
	err    error
}

// Authenticate returns the caller that an origin proves to be. Its workspace
// may be archived; see [Live]. A caller that names a workspace which is not its
// own is returned beside the error, so that it can trace the refusal.
func (s *Service) Authenticate(ctx context.Context, from op.Origin) (*op.Caller, error) {
	c := claim{method: op.ByHost, workspace: from.Workspace}
	switch {
	case ids.Prefix(from.Token) == AccessTokenPrefix:
		if c.method, c.hash = op.ByOAuth, secret.Hash(from.Token); from.Interface != op.MCP || from.Bridged {
			return nil, fault.Newf(fault.Unauthorized, "An OAuth access token is good only at /mcp.")
		}
	case from.Token != "":
		c.method, c.hash = op.ByToken, secret.Hash(from.Token)
	case from.Session != "" && from.Interface != op.MCP:
		c.method, c.hash = op.BySession, secret.Hash(from.Session)
	case !from.Host:
		return nil, fault.Newf(fault.Unauthorized, "The request has no credential.")
	}
	recent := s.recent.Load()
	if recent == nil || time.Since(recent.since) > trustFor {
		recent = &verdicts{since: time.Now()}
		s.recent.Store(recent)
	}
	known, ok := recent.found.Load(c)
	if !ok {
		caller, err := s.identify(ctx, c)
		if _, refused := errors.AsType[*fault.Error](err); err != nil && !refused {
			return nil, err
		}
		known = verdict{caller, err}
		recent.found.Store(c, known)
	}
	v := known.(verdict)
	return narrow(v.caller, from.Patterns), v.err
}

func (s *Service) identify(ctx context.Context, c claim) (caller *op.Caller, err error) {
	switch c.method {
	case op.ByHost:
		return s.host(ctx, c.workspace)
	case op.BySession:
		return s.sessionCaller(ctx, `secret_hash = ?`, c.hash, c.workspace)
	case op.ByOAuth:
		caller, err = s.grantCaller(ctx, `g.id = (SELECT grant_id FROM access_tokens WHERE secret_hash = ? AND expires_at > ?)`, c.hash, time.Now())
	default:
		caller, err = s.tokenCaller(ctx, `t.secret_hash = ?`, c.hash)
	}
	if err == nil && c.workspace != "" && c.workspace != caller.Workspace.Slug {
		return caller, NoWorkspace(c.workspace)
	}
	return caller, err
}

// Refresh returns a caller as it is now, for work that outlasts its request, or
// says why its credential is no longer good.
func (s *Service) Refresh(ctx context.Context, was *op.Caller, from op.Origin) (caller *op.Caller, err error) {
	switch {
	case was.Method == op.ByHost:
		caller, err = s.host(ctx, was.Workspace.Slug)
	case was.Method == op.ByDelegation:
		caller, err = s.delegate(ctx, was.CredentialID)
	case ids.Prefix(was.CredentialID) == sessionPrefix:
		caller, err = s.sessionCaller(ctx, `id = ?`, was.CredentialID, was.Workspace.Slug)
	case ids.Prefix(was.CredentialID) == GrantPrefix:
		if caller, err = s.grantCaller(ctx, `g.id = ? AND g.expires_at > ?`, was.CredentialID, time.Now()); err == nil {
			err = CheckMCPPolicy(caller)
		}
	default:
		caller, err = s.tokenCaller(ctx, `t.id = ?`, was.CredentialID)
	}
	if err != nil {
		return nil, err
	}
	return narrow(caller, from.Patterns), Live(caller)
}

// Forget makes this process look at every credential again. Call it after a
// change to one, or to an account or a workspace, has committed.
func (s *Service) Forget() { s.recent.Store(nil) }

// ErrPaused is the cause of the error for an account that is paused.
var ErrPaused = errors.New("the account is paused")

// Live says why a caller cannot work in its workspace, or returns nil.
func Live(c *op.Caller) error {
	switch {
	case !c.Workspace.ArchivedAt.IsZero():
		return fault.Newf(fault.WorkspaceNotFound, "The workspace '%s' is archived.", c.Workspace.Slug).
			WithRemediation("Ask an operator to run 'bureau workspaces restore %s', or use another workspace.", c.Workspace.Slug)
	case c.Paused:
		return fault.Newf(fault.Forbidden, "The account '%s' is paused.", c.Username).WithCause(ErrPaused).
			WithRemediation("Stop, and tell your user. An admin lets it go on with 'bureau accounts resume %s'.", c.Username)
	}
	return nil
}

// narrow returns a caller that the patterns must allow as well.
func narrow(c *op.Caller, patterns op.Patterns) *op.Caller {
	if c == nil || patterns.Empty() {
		return c
	}
	narrowed := *c
	narrowed.Patterns = append(slices.Clip(c.Patterns), patterns)
	return &narrowed
}
