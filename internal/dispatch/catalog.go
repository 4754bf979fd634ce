package dispatch

import (
	"context"
	"errors"
	"slices"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/repair"
	"github.com/bureauhq/bureau/internal/store/db"
)

// catalogTries is how often a call is begun while its catalogue keeps changing.
const catalogTries = 5

// useCatalog makes a catalogue the call's, and finds its operation there.
func (c *call) useCatalog(catalog *op.Catalog) {
	if c.Catalog == catalog {
		return
	}
	c.Catalog = catalog
	if c.Operation = catalog.ByID(c.sent.Operation); c.sent.Operation == "" && c.sent.Refusal == nil {
		c.Operation = catalog.ByName(c.sent.Name)
	}
	if c.Operation != nil && !c.Operation.Offered(c.sent.Interface) {
		c.Operation = nil
	}
}

// catalogHasChanged reports whether a failure may come of a catalogue that was out
// of date, and if so makes the call ready to begin again with the latest. So a kind
// or a field can be used at once, whichever process defined it, while a call that
// succeeds pays nothing for that.
func (c *call) catalogHasChanged(ctx context.Context, err error) bool {
	suspect := errors.Is(err, handler.ErrStaleCatalog) || c.Operation == nil && c.sent.Refusal == nil ||
		errors.Is(err, fault.ValidationFailed) || errors.Is(err, fault.ResourceNotFound)
	if !suspect || c.storeless || c.Caller.Workspace.ID == "" || c.Body != nil || c.event.Job != "" {
		return false
	}
	latest, failure := c.p.Catalogs.Latest(ctx, c.Caller.Workspace.ID)
	if failure != nil || latest == c.Catalog {
		return false
	}
	c.useCatalog(latest)
	c.Now, c.Permits, c.Warnings, c.Identity, c.Aborts = db.Now(), nil, nil, nil, nil
	return true
}

// usable returns the operations that the caller may use on its interface.
func (c *call) usable() []*op.Operation {
	return slices.DeleteFunc(slices.Clone(c.Catalog.All()), func(o *op.Operation) bool { return !c.mayUse(o) })
}

func (c *call) mayUse(o *op.Operation) bool {
	return o.Offered(c.sent.Interface) && c.Caller.Permit(o) == nil
}

// unknown returns the error for a call that leads to no operation.
func (c *call) unknown() error {
	switch {
	case c.sent.Operation != "":
		return fault.NoSuch("operation", c.sent.Operation)
	case c.sent.Refusal != nil:
		return c.sent.Refusal
	}
	return repair.Unknown(c.sent, c.usable())
}
