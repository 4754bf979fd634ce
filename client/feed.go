package client

import (
	"context"
	"iter"
	"net/url"
	"time"
)

// A Change is one entry of the change feed.
type Change struct {
	Kind string `json:"kind"`
	ID   string `json:"id"`
	// Action is created, updated, deleted, restored, merged or purged.
	Action     string    `json:"action"`
	Version    int64     `json:"version"`
	Fields     []string  `json:"fields"`
	MergedInto string    `json:"merged_into"`
	AccountID  string    `json:"account_id"`
	RequestID  string    `json:"request_id"`
	At         time.Time `json:"at"`
}

// A FeedPage is some changes, and the cursor that follows them.
type FeedPage struct {
	Changes []Change
	Cursor  string
}

// Follow yields the changes after a cursor as they are committed, until the context ends.
// The cursor "" is the oldest that is kept, and "now" the newest. With no kinds it follows
// all. An error is the last thing yielded.
func (c *Client) Follow(ctx context.Context, cursor string, kinds ...string) iter.Seq2[FeedPage, error] {
	return func(yield func(FeedPage, error) bool) {
		for page := (FeedPage{Cursor: cursor}); ; {
			text := url.Values{"kinds": kinds, "cursor": {page.Cursor}, "wait_seconds": {longWait}}
			if page.Cursor == "now" {
				text.Del("wait_seconds") // a retry would start from a later now
			}
			response, err := c.Do(ctx, Request{Operation: "changes.list", Text: text})
			if err == nil {
				page = FeedPage{Cursor: response.NextCursor}
				err = response.Decode(&page.Changes)
			}
			if err != nil {
				yield(FeedPage{}, err)
				return
			}
			if len(page.Changes) > 0 && !yield(page, nil) {
				return
			}
		}
	}
}
