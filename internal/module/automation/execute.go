package automation

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

// errWaiting says that a step has a job or an approval that has not ended.
var errWaiting = errors.New("a step is waiting")

// An execution takes steps in order, from wherever its journal has come to.
//
// A write's arguments and idempotency key are saved before it is made. However often
// the execution is begun again, the write is then replayed and not repeated.
type execution struct {
	compiler
	*journal
	steps  []Step
	values values
	// invoke makes a call, and commit saves the journal unless another worker has taken over.
	invoke func(context.Context, *op.Operation, *Call) op.Result
	commit func(context.Context) error
}

// run returns nil once every step is done. An error of a step has that step's index.
func (x *execution) run(ctx context.Context) error {
	for index := range x.steps {
		data, err := x.runStep(ctx, index)
		if refusal, ok := errors.AsType[*fault.Error](err); ok {
			located := *refusal
			located.Index = &index
			return &located
		} else if err != nil {
			return err
		}
		x.values.Steps = append(x.values.Steps, data)
	}
	return nil
}

// runStep takes one step, and returns its data: with each, the list of its calls' data.
func (x *execution) runStep(ctx context.Context, index int) (json.RawMessage, error) {
	s, err := x.step(x.steps, index)
	if err != nil {
		return nil, err
	}
	if x.values.Item = nil; s.list == nil {
		data, err := x.call(ctx, s, index, 0)
		if data == nil {
			data = json.RawMessage("null")
		}
		return data, err
	}
	list := x.calls[[2]int{index, listItem}]
	if list == nil {
		list = &Call{Index: index, Item: listItem}
		if list.Data, err = s.items(x.values); err != nil {
			return nil, err
		}
		x.put(list)
	}
	all := []json.RawMessage{}
	for place, item := range gjson.ParseBytes(list.Data).Array() {
		x.values.Item = json.RawMessage(item.Raw)
		if data, err := x.call(ctx, s, index, place); err != nil {
			return nil, err
		} else if data != nil {
			all = append(all, data)
		}
	}
	return schema.Marshal(all), nil
}

// call returns the data of one call, or nil if it is left out.
func (x *execution) call(ctx context.Context, s compiled, index, item int) (_ json.RawMessage, err error) {
	c := x.calls[[2]int{index, item}]
	if c == nil {
		c = &Call{Index: index, Item: item, Operation: s.o.ID, Status: skipped}
		if c.Arguments, err = s.render(x.values); err != nil {
			return nil, err
		} else if c.Arguments != nil {
			c.Status, c.Key = running, ids.New("step")
		}
		if x.put(c); c.Status == running && (s.o.Kind != op.KindQuery || s.o.Output == nil) {
			if err := x.commit(ctx); err != nil {
				return nil, err
			}
		}
	}
	if c.Status == succeeded || c.Status == skipped {
		return c.Data, nil
	}
	result := x.invoke(ctx, s.o, c)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	x.put(c)
	c.Status, c.Error, c.Data, c.Warnings = succeeded, result.Err, result.Data, result.Warnings
	if !result.Replayed || c.RequestID == "" {
		c.RequestID = result.RequestID
	}
	switch {
	case result.Err != nil && result.Err.Code == fault.ApprovalRequired:
		c.Status, c.ApprovalID = waiting, result.Err.ApprovalID
		return nil, errWaiting
	case result.Err != nil:
		c.Status = failed
		return nil, result.Err
	case s.o.Runs() && !op.JobStatus(gjson.GetBytes(c.Data, "status").Str).Ended():
		c.Status = waiting
		return nil, errWaiting
	}
	return c.Data, nil
}

// invokeAs returns what makes calls through the pipeline, as a caller that the first call
// names. A stream, such as an export, is stored, and its file is the step's data.
func (m *Module) invokeAs(as op.Call) func(context.Context, *op.Operation, *Call) op.Result {
	return func(ctx context.Context, o *op.Operation, c *Call) op.Result {
		call := as
		if call.Operation, call.Args, call.IdempotencyKey = o.ID, c.Arguments, c.Key; o.Runs() {
			call.Text = url.Values{"wait_seconds": {"0"}}
		}
		result := m.Invoker.Invoke(ctx, call)
		for call.Here && result.Replayed && result.Err != nil && result.Err.Code == fault.Cancelled { // by a shutdown
			call.IdempotencyKey += "+"
			result = m.Invoker.Invoke(ctx, call)
		}
		if result.Stream == nil {
			return result
		}
		defer result.Stream.Content.Close()
		call.Operation, call.Args, call.Body = "files.upload", schema.Args{"name": schema.Marshal(result.Stream.Name)}.JSON(), result.Stream.Content
		if result = m.Invoker.Invoke(ctx, call); result.Err != nil && result.Err.Code == fault.IdempotencyConflict {
			c.Key = ids.New("step") // a crash lost the first file's id, and the data has changed since
			result.Err = fault.New(fault.InternalError)
		}
		return result
	}
}
