package op

import "context"

// Share names the share of a server that the caller's requests in flight count
// against. A workspace has one for its people and one for its tokens, so that no
// program can keep out the person who would stop it.
func (c *Caller) Share() string {
	switch c.Method {
	case BySession:
		return c.Workspace.ID + "/people"
	case ByDelegation:
		return c.Workspace.ID + "/delegates"
	default:
		return c.Workspace.ID
	}
}

type observerKey struct{}

// ObserveCaller returns a context whose calls tell observe of their caller, once
// the credential has proved good. A server learns so whose a request is.
func ObserveCaller(ctx context.Context, observe func(*Caller)) context.Context {
	return context.WithValue(ctx, observerKey{}, observe)
}

// NoteCaller tells the observer in ctx, if there is one; see [ObserveCaller].
func NoteCaller(ctx context.Context, c *Caller) {
	if observe, ok := ctx.Value(observerKey{}).(func(*Caller)); ok {
		observe(c)
	}
}
