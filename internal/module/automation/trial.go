package automation

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
)

// A Trial is what an automation would do. Nothing of it is kept.
type Trial struct {
	Holds bool         `json:"condition_holds" doc:"Whether its if is true. The steps are tried either way."`
	Steps []Call       `json:"steps" doc:"They end at the first that would run a tool or a job, or export."`
	Error *fault.Error `json:"error" doc:"What the run would end in."`
}

// state returns the record or the file that is to stand as after, as the caller may read it.
func (s subject) state(ctx context.Context, tx *handler.Tx) (state json.RawMessage, eventType string, err error) {
	if s.RecordID == "" {
		return nil, "", nil
	}
	get, eventType := "files.get", "file.updated"
	if k := record.Within(tx).KindOf(s.RecordID); k != nil {
		get, eventType = k.Op("get"), k.Noun+".updated"
	} else if ids.Prefix(s.RecordID) != "file" {
		return nil, "", fault.NoResource("record", s.RecordID)
	}
	answer, err := tx.Call(ctx, get, schema.Args{"id": schema.Marshal(s.RecordID)}.JSON())
	return answer.Data, eventType, err
}

// errTried rolls a trial back.
var errTried = errors.New("the steps were only tried")

// try takes the steps within the transaction, as its caller, and takes them back.
func try(ctx context.Context, outer *handler.Tx, d Definition, on subject, input json.RawMessage) (*Trial, error) {
	r := *outer.Request
	r.DB, r.Origin.Interface, r.Options = outer.DB.Handle, op.Automation, op.Options{}
	tx := &handler.Tx{Request: &r, DB: outer.DB, Model: outer.Model}
	after, _, err := on.state(ctx, tx)
	if err != nil {
		return nil, err
	}
	trial := &Trial{Holds: true}
	x := execution{
		compiler: newCompiler(ctx, &r, d.On), journal: &journal{calls: map[[2]int]*Call{}}, steps: d.Steps, values: values{After: after, Input: input},
		commit: func(context.Context) error { return nil },
		invoke: func(ctx context.Context, o *op.Operation, c *Call) (result op.Result) {
			if o.Runs() || o.Output == nil {
				_, _, err := o.Bind(c.Arguments, nil, schema.Lenient)
				return op.Result{Err: cmp.Or(fault.From(err), fault.New(fault.ApprovalRequired))} // at which it waits
			}
			var err error
			result.Answer, err = tx.Call(ctx, o.ID, c.Arguments)
			result.Err = fault.From(err)
			return result
		},
	}
	if wanted, err := condition(x.env(), "if", d.If); err != nil {
		return nil, err
	} else if wanted != nil {
		if trial.Holds, err = wanted.Holds(schema.Marshal(x.values)); err != nil {
			return nil, err
		}
	}
	var ended error
	if err := outer.DB.Try(ctx, func() error { ended = x.run(ctx); return errTried }); !errors.Is(err, errTried) {
		return nil, err
	}
	if refusal, ok := errors.AsType[*fault.Error](ended); ok {
		trial.Error = refusal.Stamp(outer.ID, outer.BaseURL)
	} else if ended != nil && !errors.Is(ended, errWaiting) {
		return nil, ended
	}
	trial.Steps = x.list()
	for i := range trial.Steps {
		trial.Steps[i].Key, trial.Steps[i].Error = "", nil
	}
	return trial, nil
}
