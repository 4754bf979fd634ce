package remote

import (
	"context"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/client"
	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

// checkRights refuses a run on local files that the token could not see through
// to its end, before anything is uploaded or started.
func checkRights(ctx context.Context, c *client.Client, o *op.Operation) *fault.Error {
	served, failure := usable(ctx, c)
	if failure != nil {
		return failure
	}
	steps := stepsOf(o)
	i := slices.IndexFunc(steps, func(id string) bool { return !slices.Contains(served, id) })
	if i < 0 {
		return nil
	}
	// The server says why: it checks rights before parsing, and a list never
	// parses as arguments.
	refusal := fault.From(c.Call(ctx, steps[i], []string{}, nil))
	if refusal != nil && refusal.Code == fault.PermissionDenied && steps[i] != o.ID {
		return refusal.WithRemediation("Use a token whose patterns allow all that this run takes on a server: --allow %s.", strings.Join(steps, ","))
	}
	return refusal
}

// stepsOf returns the ids of the operations that a run on local files cannot do
// without, its own first.
func stepsOf(o *op.Operation) []string {
	steps := []string{o.ID, "jobs.get"}
	if slices.ContainsFunc(o.Input.Fields, (*schema.Field).IsFile) {
		steps = append(steps, "files.upload")
	}
	if o.Kind == op.KindTool {
		steps = append(steps, "files.download")
	}
	return steps
}
