package record

import (
	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/store/db"
)

// The fields that a workspace defines are stored together, as one JSON object in
// the column custom_fields. So no definition changes a table.

// document returns that object, or nil if it would be empty. A time is stored as
// it is in a column of its own.
func (r *Record) document() any {
	var out []byte
	for _, c := range r.Kind.columns[r.Kind.stored:] {
		if r.values[c.at] == nil {
			continue
		}
		if out == nil {
			out = append(make([]byte, 0, typicalSize), '{')
		}
		class := c.class
		if class == instant {
			class = integer
		}
		out = append(append(append(out, '"'), c.defined.Key...), `":`...)
		out = append(class.encode(out, r.values[c.at]), ',')
	}
	if out == nil {
		return nil
	}
	return string(closeObject(out))
}

// A documentScanner sets the defined fields of a record from its row's document.
type documentScanner struct{ *Record }

// Scan implements [sql.Scanner].
func (r documentScanner) Scan(src any) (err error) {
	clear(r.values[r.Kind.stored:])
	document, _ := src.(string)
	gjson.Parse(document).ForEach(func(key, value gjson.Result) bool {
		switch c := r.Kind.inDocument[key.Str]; {
		case c == nil: // a field that has been defined since the kind was read
			err = handler.StaleCatalog()
		case c.class == text:
			r.values[c.at] = value.Str
		case c.class == number:
			r.values[c.at] = value.Num
		case c.class == list:
			r.values[c.at] = value.Raw
		default:
			r.values[c.at] = value.Int()
		}
		return err == nil
	})
	return err
}

// targets returns where to scan a row of the kind's columns.
func (r *Record) targets() []any {
	targets := make([]any, r.Kind.stored, r.Kind.stored+2)
	for i := range targets {
		targets[i] = &r.values[i]
	}
	return append(targets, documentScanner{r})
}

func (k *Kind) scan(row db.Scanner) (*Record, error) {
	r := k.blank()
	return r, row.Scan(r.targets()...)
}
