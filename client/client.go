// Package client calls a Bureau server from Go.
//
// Any operation is called by its id, with arguments that marshal to the JSON
// object it takes:
//
//	c := &client.Client{Server: "http://localhost:8484", Token: token}
//	err := c.Call(ctx, "contacts.create", map[string]any{"name": "Ana Ruiz"}, &contact)
//
// # Errors and retries
//
// Every error is a [*fault.Error], even one whose code is newer than this
// package. A server that cannot be reached, a reply that is lost and a proxy's
// own error page are all [fault.Unavailable].
//
// Every write carries an idempotency key, so a call is sent again whenever its
// error is retryable and still makes its change once. The client waits as long
// as the server asks, or else backs off exponentially with jitter. It gives up,
// with the last error, when the wait would pass the context's deadline.
package client

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"time"

	"github.com/bureauhq/bureau/fault"
)

// A Client calls one server with one credential. Only Server is required. A
// Client is safe for concurrent use, and may be copied to vary a field.
type Client struct {
	// Server is the base URL, such as http://localhost:8484.
	Server string
	// Token is the bearer credential.
	Token string
	// Workspace, if set, is the slug of the workspace that the token must belong
	// to. With a token of any other, calls fail with [fault.WorkspaceNotFound].
	Workspace string
	// Interface is "cli" or "mcp" for a program that bridges that interface to
	// the server, which then records and polices its calls as such.
	Interface string

	// HTTP sends the requests. Nil means a shared client that follows no
	// redirects.
	HTTP *http.Client
	// RetryFor is how long after its first failure a call is still retried, if
	// its context has no deadline. Zero means a minute, and a negative value
	// turns retrying off for every call.
	RetryFor time.Duration
	// OnRetry, if not nil, is told of each failure that will be retried.
	OnRetry func(err *fault.Error, wait time.Duration)
}

// Call calls an operation, and decodes the answer's data into result unless
// that is nil. To choose the idempotency key, so that it outlives this
// process, put idempotency_key among the arguments.
func (c *Client) Call(ctx context.Context, operation string, args, result any) error {
	response, err := c.Do(ctx, Request{Operation: operation, Args: args})
	if err != nil {
		return err
	}
	return response.Decode(result)
}

// Items yields every item of a list, fetching each page when it is reached. An
// error is the last thing yielded.
func Items[T any](ctx context.Context, c *Client, operation string, args any) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for request := (Request{Operation: operation, Args: args}); ; {
			var items []T
			page, err := c.Do(ctx, request)
			if err == nil {
				err = page.Decode(&items)
			}
			if err == nil && page.NextCursor != "" {
				request, err = request.with("cursor", page.NextCursor)
			}
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			if page.NextCursor == "" || len(items) == 0 && operation == "changes.list" { // a feed always has a cursor
				return
			}
		}
	}
}

// A Response is a successful answer.
type Response struct {
	// Data is the answer as JSON. It is nil when Stream is set.
	Data json.RawMessage `json:"data"`
	// NextCursor fetches a list's next page, if it has one.
	NextCursor string `json:"next_cursor"`
	// Total is the size of the whole list, if it was asked for with count.
	Total *int64 `json:"total"`
	// Replayed means that an earlier call or attempt with this key made the
	// change. Secrets that are shown only once are then null.
	Replayed bool `json:"replayed"`
	// Warnings say what the call has dropped, guessed or left undone.
	Warnings []string `json:"warnings"`
	// DryRun means that Data is a preview, and nothing was changed.
	DryRun    bool   `json:"dry_run"`
	RequestID string `json:"request_id"`

	// Status is the HTTP status.
	Status int `json:"-"`
	// Stream is set for a download or an export. The caller must close it.
	Stream *Stream `json:"-"`
}

// Decode stores the answer's data in the value that result points at, unless
// result is nil. A stream has no data, and is closed unread.
func (r *Response) Decode(result any) error {
	if r.Stream != nil {
		_ = r.Stream.Close()
		return fault.Newf(fault.BadRequest, "The answer is a file, not JSON.").
			WithRemediation("Call the operation with Client.Do, and read the response's Stream.")
	}
	if result == nil {
		return nil
	}
	if err := json.Unmarshal(r.Data, result); err != nil {
		e := fault.Newf(fault.BadRequest, "The call succeeded, but its answer does not fit the value given for it.")
		e.RequestID = r.RequestID
		return e.WithCause(err).WithRemediation("Decode into a type that matches the operation's output in /v1/openapi.json.")
	}
	return nil
}
