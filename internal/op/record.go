package op

import (
	"bytes"
	"encoding/json"

	"github.com/bureauhq/bureau/internal/schema"
)

// A Record is a parameter of a tool that names a record of any kind. Callers send an
// id; the function gets the record as its caller may read it when the job starts.
type Record struct {
	ID string `json:"id"`
	// Data is the record as its get operation returns it. Each record that it refers
	// to is beside its id: company beside company_id.
	Data json.RawMessage `json:"data"`
}

// Describe implements [schema.Describer].
func (Record) Describe() *schema.Field {
	return &schema.Field{Type: schema.String, RefersTo: schema.AnyRecord, Max: new(100.0)}
}

// UnmarshalJSON also takes the bare id, which is all that a [Validator] sees.
func (r *Record) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		return json.Unmarshal(data, &r.ID)
	}
	type plain Record
	return json.Unmarshal(data, (*plain)(r))
}

// RecordParams returns the ids that a tool's [Record] parameters were given, by parameter.
func (o *Operation) RecordParams(args schema.Args) map[string]string {
	ids := map[string]string{}
	for _, field := range o.Input.Fields {
		var id string
		if o.Kind == KindTool && field.RefersTo == schema.AnyRecord && json.Unmarshal(args[field.Name], &id) == nil && id != "" {
			ids[field.Name] = id
		}
	}
	return ids
}

// UsesRecords reports whether a tool's run reads a record or attaches to one, and so
// needs the store even for files on the caller's own machine.
func (o *Operation) UsesRecords(args schema.Args, options Options) bool {
	return options.AttachTo != "" || len(o.RecordParams(args)) > 0
}
