package job

import (
	"context"

	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

// Start implements [handler.JobStarter].
func (q *Queue) Start(ctx context.Context, tx *handler.Tx, args schema.Args) (op.JobState, error) {
	run := Run{Args: args}
	if tx.Operation.Kind == op.KindTool {
		run.Refusal = q.Sandbox.Check(ctx, tx.Operation, args)
	}
	id, err := q.Submit(ctx, tx, run)
	if err != nil {
		return op.JobState{}, err
	}
	j, err := Load(ctx, tx.DB.Handle, id)
	return j.JobState, err
}
