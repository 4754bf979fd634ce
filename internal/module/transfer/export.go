package transfer

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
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
	record.View
}

func exportOp(k *record.Kind) *op.Operation {
	return handler.Query(op.Spec{
		ID: k.Op("export"), Route: k.Route(http.MethodGet, "/export"), Scope: k.Module.Read(),
		Summary:     "Export " + k.Name + " as CSV, XLSX or JSON Lines.",
		Description: "It takes the filters of " + k.Op("list") + ", and answers with the content itself, which can be edited and imported. In a table, expand puts a reference's name beside its id. For a link to download, use records.export_url.",
		Example:     `{"format":"csv","filter":["created_at:gte:2025-05-01"]}`,
		Errors:      []fault.Code{fault.LimitExceeded},
		Streams:     []string{tabular.CSV.MIME(), tabular.XLSX.MIME(), tabular.JSONLines.MIME()},
	}, func(ctx context.Context, r *handler.Request, in exportInput) (*op.Stream, error) {
		x, err := newExporter(ctx, r, k.For(r), in)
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
	// request is a copy, since the stream outlives the call.
	request *handler.Request
	shape   *record.Shape
	// columns are the kind's fields, with each custom one named by its path, and the
	// names of the records that references lead to.
	columns []*schema.Field
}

func newExporter(ctx context.Context, r *handler.Request, k *record.Kind, in exportInput) (*exporter, error) {
	if err := r.Permit(k.Op("get")); err != nil {
		return nil, err
	}
	x := &exporter{kind: k, request: new(*r), exportInput: in}
	return x, x.prepare(ctx)
}

// prepare finds the columns, and all that can be refused before the first byte.
func (x *exporter) prepare(ctx context.Context) error {
	from, args, err := x.kind.Where(ctx, x.request, x.Selection)
	if err != nil {
		return err
	}
	if x.shape, err = x.kind.Shape(x.request, x.View); err != nil {
		return err
	}
	if x.Format != tabular.JSONLines && slices.ContainsFunc(x.shape.Expanded, (*record.Expansion).Nested) {
		return fault.InvalidFields(fault.Field("format", "must be jsonl to show more of a related record than its name"))
	}
	tooLong := []string{`FALSE`}
	for _, field := range x.fields() {
		if x.shape.Shows(field.Name) {
			x.columns = append(x.columns, field)
			if field.Type == schema.String && field.Max != nil && *field.Max > tabular.MaxSheetCell {
				tooLong = append(tooLong, `length(`+x.kind.SQL(x.request.DB.Dialect(), field.Name)+`) > `+strconv.Itoa(tabular.MaxSheetCell))
			}
		}
		for _, e := range x.shape.Expanded {
			if e.Path == field.Name {
				x.columns = append(x.columns, &schema.Field{Name: e.Name})
			}
		}
	}
	if x.Format != tabular.XLSX {
		return nil
	}
	var rows, long int
	if err := x.request.DB.Row(ctx, `SELECT count(*), count(CASE WHEN `+strings.Join(tooLong, ` OR `)+` THEN 1 END)`+from, args...).Scan(&rows, &long); err != nil {
		return err
	}
	if rows > tabular.MaxSheetRows || long > 0 {
		return fault.Newf(fault.LimitExceeded, "These %s do not fit a sheet, which holds %d rows and %d characters in a cell.",
			x.kind.Name, tabular.MaxSheetRows, tabular.MaxSheetCell).WithRemediation("Export as csv or jsonl, or narrow the filter.")
	}
	return nil
}

// fields returns the kind's. Added ones come last, so that no column changes its place.
func (x *exporter) fields() (fields []*schema.Field) {
	var later []*schema.Field
	for _, field := range x.kind.Output.Fields {
		switch {
		case field.Name == customFields:
			fields = append(fields, x.kind.Custom()...)
		case field.Name == externalID || slices.Contains(x.kind.Added, field.Name):
			later = append(later, field)
		default:
			fields = append(fields, field)
		}
	}
	return append(fields, later...)
}

// exportPage is how many records share the queries for what they refer to.
const exportPage = 500

// pages calls fn with the JSON of the records, some at a time.
func (x *exporter) pages(ctx context.Context, fn func([]json.RawMessage) error) error {
	var page []json.RawMessage
	err := x.kind.Walk(ctx, x.request, x.Selection, func(r *record.Record) (err error) {
		if page = append(page, r.JSON()); len(page) == exportPage {
			page, err = nil, fn(page)
		}
		return err
	})
	if err != nil {
		return err
	}
	return fn(page)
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
	err = x.pages(ctx, func(page []json.RawMessage) error {
		rows, err := x.rows(ctx, page)
		for _, values := range rows {
			for i, column := range x.columns {
				cells[i] = cellOf(column, values[column.Name])
			}
			if err := w.Write(cells); err != nil {
				return err
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	return w.Close()
}

// rows returns the values of some records by path, with the names of what they refer to.
func (x *exporter) rows(ctx context.Context, page []json.RawMessage) (rows []schema.Args, _ error) {
	var named []string
	for _, data := range page {
		rows = append(rows, valuesOf(data))
		for _, e := range x.shape.Expanded {
			named = append(named, e.Named(data)...)
		}
	}
	labels, err := x.kind.Engine().Labels(ctx, x.request, named)
	if err != nil {
		return nil, err
	}
	for i, data := range page {
		for _, e := range x.shape.Expanded {
			var names []string
			for _, id := range e.Named(data) {
				names = append(names, labels[id])
			}
			rows[i][e.Name] = schema.Marshal(strings.Join(names, "; "))
		}
	}
	return rows, nil
}

func (x *exporter) writeLines(ctx context.Context, out io.Writer) error {
	w := bufio.NewWriterSize(out, 64<<10)
	err := x.pages(ctx, func(page []json.RawMessage) error {
		if err := x.shape.Apply(ctx, x.request, page); err != nil {
			return err
		}
		for _, data := range page {
			if _, err := w.Write(append(data, '\n')); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return w.Flush()
}

// valuesOf returns a record's values by path. The JSON is the engine's own, so
// here and in [cellOf] it cannot fail to decode.
func valuesOf(data json.RawMessage) schema.Args {
	var values, custom schema.Args
	_ = json.Unmarshal(data, &values)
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
	items := splitItems(tabular.Cell{Text: string(value)})
	if slices.ContainsFunc(items, func(item string) bool {
		return strings.ContainsAny(item, ";,[") || strings.Contains(item, googleSeparator)
	}) {
		return string(value)
	}
	return strings.Join(items, "; ")
}
