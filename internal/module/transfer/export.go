package transfer

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/tabular"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

type exportInput struct {
	Format tabular.Format `json:"format" is:"enum=csv|xlsx|jsonl,default=csv" doc:"The format to write."`
	record.Selection
}

func exportOp(k *record.Kind) *op.Operation {
	return handler.Query(op.Spec{
		ID: k.Op("export"), Route: "GET /v1/" + k.Name + "/export", Scope: k.Module.Read(),
		Summary:     "Export " + k.Name + " as CSV, XLSX or JSON Lines.",
		Description: "It takes the filters of " + k.Op("list") + ", and answers with the content itself, which can be edited and imported. For a link to download, use records.export_url.",
		Example:     `{"format":"csv","filter":["created_at:gte:2025-05-01"]}`,
		Errors:      []fault.Code{fault.LimitExceeded},
		Streams:     []string{tabular.CSV.MIME(), tabular.XLSX.MIME(), tabular.JSONLines.MIME()},
	}, func(ctx context.Context, r *handler.Request, in exportInput) (*op.Stream, error) {
		x, err := newExporter(ctx, r, k, in)
		if err != nil {
			return nil, err
		}
		content, out := io.Pipe()
		go func() {
			defer func() {
				if value := recover(); value != nil {
					out.CloseWithError(fault.Recovered(value))
				}
			}()
			// The stream outlives the call, and ends when its reader closes it.
			out.CloseWithError(x.write(context.WithoutCancel(ctx), out))
		}()
		return &op.Stream{Name: k.Name + "." + string(in.Format), MIME: in.Format.MIME(), Size: -1, Content: content}, nil
	})
}

type exporter struct {
	exportInput
	kind *record.Kind
	db   db.Handle
	// columns are the kind's fields, with each custom one named by its path.
	columns []*schema.Field
}

func newExporter(ctx context.Context, r *handler.Request, k *record.Kind, in exportInput) (*exporter, error) {
	if err := r.Permit(k.Op("get")); err != nil {
		return nil, err
	}
	x := &exporter{kind: k, db: r.DB, exportInput: in}
	return x, x.prepare(ctx)
}

// prepare finds the columns, and all that can be refused before the first byte.
func (x *exporter) prepare(ctx context.Context) error {
	from, args, err := x.kind.Where(ctx, x.db, x.Selection)
	if err != nil {
		return err
	}
	custom, err := x.kind.CustomFields(ctx, x.db)
	if err != nil {
		return err
	}
	tooLong := []string{`FALSE`}
	for _, field := range x.kind.Output.Fields {
		if field.Name != customFields {
			x.columns = append(x.columns, field)
			if field.Type == schema.String && field.Max != nil && *field.Max > tabular.MaxSheetCell {
				tooLong = append(tooLong, `length(`+field.Name+`) > `+strconv.Itoa(tabular.MaxSheetCell))
			}
			continue
		}
		for _, f := range custom {
			column := f.Schema()
			column.Name = customFields + "." + f.Name
			x.columns = append(x.columns, column)
		}
	}
	if x.Format != tabular.XLSX {
		return nil
	}
	var rows, long int
	if err := x.db.Row(ctx, `SELECT count(*), count(CASE WHEN `+strings.Join(tooLong, ` OR `)+` THEN 1 END)`+from, args...).Scan(&rows, &long); err != nil {
		return err
	}
	if rows > tabular.MaxSheetRows || long > 0 {
		return fault.Newf(fault.LimitExceeded, "These %s do not fit a sheet, which holds %d rows and %d characters in a cell.",
			x.kind.Name, tabular.MaxSheetRows, tabular.MaxSheetCell).WithRemediation("Export as csv or jsonl, or narrow the filter.")
	}
	return nil
}

func (x *exporter) write(ctx context.Context, out io.Writer) error {
	ctx = db.WithoutTimeout(ctx) // an export may be of any size
	if x.Format == tabular.JSONLines {
		return x.writeLines(ctx, out)
	}
	if x.Format == tabular.CSV {
		if _, err := io.WriteString(out, tabular.BOM); err != nil {
			return err
		}
	}
	w, err := tabular.NewWriter(out, x.Format, (&schema.Field{Fields: x.columns}).Names())
	if err != nil {
		return err
	}
	cells := make([]tabular.Cell, len(x.columns))
	err = x.kind.Walk(ctx, x.db, x.Selection, func(r *record.Record) error {
		values := valuesOf(r)
		for i, column := range x.columns {
			cells[i] = cellOf(column, values[column.Name])
		}
		return w.Write(cells)
	})
	if err != nil {
		return err
	}
	return w.Close()
}

func (x *exporter) writeLines(ctx context.Context, out io.Writer) error {
	w := bufio.NewWriterSize(out, 64<<10)
	err := x.kind.Walk(ctx, x.db, x.Selection, func(r *record.Record) error {
		_, err := w.Write(append(r.JSON(), '\n'))
		return err
	})
	if err != nil {
		return err
	}
	return w.Flush()
}

// valuesOf returns a record's values by path. The JSON is the engine's own, so
// here and in [cellOf] it cannot fail to decode.
func valuesOf(r *record.Record) schema.Args {
	var values, custom schema.Args
	_ = json.Unmarshal(r.JSON(), &values)
	_ = json.Unmarshal(values[customFields], &custom)
	for name, value := range custom {
		values[customFields+"."+name] = value
	}
	return values
}

// cellOf returns a stored value as an export shows it.
func cellOf(field *schema.Field, value json.RawMessage) tabular.Cell {
	if len(value) == 0 {
		return tabular.Cell{}
	}
	switch value[0] {
	case 'n':
		return tabular.Cell{}
	case 't', 'f':
		return tabular.Cell{Type: tabular.Boolean, Text: string(value)}
	case '[':
		return tabular.Cell{Type: tabular.Text, Text: listText(value)}
	case '"':
		cell := tabular.Cell{Type: tabular.Text}
		if _ = json.Unmarshal(value, &cell.Text); field.Format == schema.Date {
			cell.Type = tabular.Date
		}
		return cell
	default:
		return tabular.Cell{Type: tabular.Number, Text: string(value)}
	}
}

// listText writes a list as people do, or as JSON where that would not read back.
func listText(value json.RawMessage) string {
	var items []string
	_ = json.Unmarshal(value, &items)
	if slices.ContainsFunc(items, func(item string) bool {
		return strings.ContainsAny(item, ";,[") || strings.Contains(item, googleSeparator)
	}) {
		return string(value)
	}
	return strings.Join(items, "; ")
}
