package changeapi

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strconv"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/audit"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

// A cursor holds a position and a digest of the event there. After a restore from
// a backup the same position may be another event's, and the digest shows that.

func listName(workspace string) string { return "changes:" + workspace }

func digest(event string) string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(event))) }

func (f Feed) cursor(ctx context.Context, workspace string, position int64) (string, error) {
	event, err := f.Log.EventAt(ctx, workspace, position)
	return op.Cursor{List: listName(workspace), Key: schema.Marshal(position), ID: digest(event)}.String(), err
}

// position reads a cursor into a feed that ends at span.Until.
func (f Feed) position(ctx context.Context, span audit.Range, cursor string) (int64, error) {
	switch cursor {
	case "":
		return f.Log.Start(ctx, span.Workspace)
	case "now":
		return span.Until, nil
	}
	c, err := op.ParseCursor(cursor, listName(span.Workspace))
	if err != nil {
		return 0, err
	}
	position, err := strconv.ParseInt(string(c.Key), 10, 64)
	if err != nil || position < 0 {
		return 0, op.DamagedCursor()
	}
	event, err := f.Log.EventAt(ctx, span.Workspace, position)
	if err == nil && (position > span.Until || event != "" && digest(event) != c.ID) {
		err = fault.Newf(fault.Conflict, "The cursor is from changes that this database does not have; it may have been restored from a backup.").
			WithRemediation(exportAfresh)
	}
	return position, err
}

const exportAfresh = "Take a new cursor with cursor=now, export the records afresh, and then follow the feed from that cursor."

func expired() error {
	return fault.Newf(fault.Conflict, "The cursor is from before the oldest change that is kept.").WithRemediation(exportAfresh)
}
