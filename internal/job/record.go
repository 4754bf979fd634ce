package job

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
)

// referenceDepth is how far a tool sees from a record: deal, contact, company.
const referenceDepth = 2

// withRecords returns a copy of a run's arguments in which the id of each [op.Record]
// is replaced by the record. It follows references to the given depth.
func (q *Queue) withRecords(ctx context.Context, r *handler.Request, args schema.Args, depth int) (schema.Args, error) {
	args = maps.Clone(args)
	for param, id := range r.Operation.RecordParams(args) {
		data, err := q.readRecord(ctx, r, id, depth)
		if err != nil {
			return nil, err
		}
		args[param] = schema.Marshal(op.Record{ID: id, Data: data})
	}
	return args, nil
}

// readRecord leaves out the records referred to that the caller may not read.
func (q *Queue) readRecord(ctx context.Context, r *handler.Request, id string, depth int) (json.RawMessage, error) {
	kind := record.Of(r).KindOf(id)
	if kind == nil {
		return nil, fault.NoResource("record", id)
	}
	answer, err := r.Read(ctx, kind.Op("get"), schema.Args{"id": schema.Marshal(id)}.JSON())
	if err != nil || depth == 0 {
		return answer.Data, err
	}
	var fields schema.Args
	if err := json.Unmarshal(answer.Data, &fields); err != nil {
		return nil, err
	}
	for name, value := range maps.Clone(fields) {
		var target string
		stem, refers := strings.CutSuffix(name, "_id")
		if !refers || fields[stem] != nil || json.Unmarshal(value, &target) != nil || target == "" {
			continue
		}
		related, err := q.readRecord(ctx, r, target, depth-1)
		if err == nil {
			fields[stem] = related
		} else if refusal, refused := errors.AsType[*fault.Error](err); !refused || refusal.Retryable {
			return nil, err
		}
	}
	return fields.JSON(), nil
}
