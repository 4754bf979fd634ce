package record

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/internal/expression"
	"github.com/bureauhq/bureau/internal/schema"
)

// A Flag is true or false of a record depending on the day, as overdue is of an invoice.
// It is stored nowhere. Today is a date in the workspace's zone, such as 2027-03-01.
type Flag struct {
	Name string
	// SQL returns the condition on the row with a name.
	SQL func(row, today string) string
	// Holds says the same of a record's JSON.
	Holds func(record gjson.Result, today string) bool
}

// flag returns the flag with a name as a column and as a field, or nil.
func (s scope) flag(name string) (*column, *expression.Field) {
	i := slices.IndexFunc(s.kind.Flags, func(f Flag) bool { return f.Name == name })
	if i < 0 || s.nested {
		return nil, nil
	}
	flag, today := s.kind.Flags[i], s.r.Now.In(s.r.Caller.Workspace.Zone()).Format(time.DateOnly)
	c := newColumn(&schema.Field{Name: name, Type: schema.Boolean}, 0)
	f := &expression.Field{
		Name: name, Type: expression.Boolean,
		Column: func(row string) string { return `(CASE WHEN ` + flag.SQL(row, today) + ` THEN 1 ELSE 0 END)` },
		Load: func(record json.RawMessage) (json.RawMessage, error) {
			return schema.Marshal(flag.Holds(gjson.ParseBytes(record), today)), nil
		},
	}
	s.origins[f] = link{kind: s.kind, column: c}
	return c, f
}
