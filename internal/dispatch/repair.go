package dispatch

import (
	"context"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/repair"
)

// repaired returns the error that the caller is given in place of err, or nil if
// that is err itself. Only err is recorded: the other may show records that a
// reader of the trace may not see, and that a purge would not reach.
func (c *call) repaired(ctx context.Context, err error) *fault.Error {
	if err == nil || c.Caller == nil {
		return nil
	}
	e := fault.From(err)
	if !repair.Applies(e, c.sent.Interface) {
		return nil
	}
	failure := repair.Failure{Err: e, Call: c.sent, Operation: c.Operation, Operations: c.Catalog.All(), Permits: c.mayUse, Workspace: c.Caller.Workspace, Now: c.Now}
	// A signed URL is good for one operation. Under overload, nothing is looked up.
	if workspace := c.Caller.Workspace.ID; !c.storeless && workspace != "" && c.sent.Signature == "" {
		if c.slots != nil {
			failure.Read = c.Read
		} else if slots := c.p.slots[Calls]; slots.Take(workspace) {
			defer slots.Give(workspace)
			failure.Read = c.Read
		}
	}
	return repair.Mend(ctx, failure).Stamp(c.ID, c.BaseURL)
}
