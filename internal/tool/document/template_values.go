package document

import (
	"context"
	"encoding/json"
	"math/big"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/lib/currency"
	word "github.com/bureauhq/bureau/internal/lib/docx"
	"github.com/bureauhq/bureau/internal/lib/tabular"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/tool"
)

// maxDocuments bounds the rows of a table that fills a template.
const maxDocuments = 10_000

// rows returns the values of each document. A row's replace those of data, and these
// the record's.
func (in fillTemplateInput) rows(ctx context.Context, r *tool.Run) (rows []word.Values, err error) {
	var shared word.Values
	if in.Record.ID != "" {
		if shared, err = shared.With(withAmounts(gjson.ParseBytes(in.Record.Data), "")); err != nil {
			return nil, err
		}
	}
	if shared, err = shared.With(schema.Marshal(in.Data)); err != nil || in.Table == nil {
		return []word.Values{shared}, err
	}
	if rows, err = in.tableRows(ctx, r, shared); err != nil {
		e := fault.From(err)
		if e.Param == "input" {
			e.Param = "table"
		}
		return nil, e
	}
	return rows, nil
}

func (in fillTemplateInput) tableRows(ctx context.Context, r *tool.Run, shared word.Values) (rows []word.Values, _ error) {
	t, err := tabular.Open(ctx, in.Table.Path, in.Table.Name, in.Options)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	if t.Count == 0 {
		return nil, tool.BadInput(in.Table, "has no rows")
	} else if t.Count > maxDocuments {
		return nil, fault.Newf(fault.LimitExceeded, "'%s' has %d rows, and one run makes at most %d documents from a template.", in.Table.Name, t.Count, maxDocuments)
	}
	for _, warning := range t.Warnings {
		r.Warnf("%s: %s", in.Table.Name, warning)
	}
	for row, err := range t.Rows() {
		if err != nil {
			return nil, err
		} else if row.Problem != "" {
			return nil, tool.BadInput(in.Table, "cannot be read: line %d %s", row.Line, row.Problem)
		}
		cells := schema.Args{}
		for i, cell := range row.Cells {
			switch name := t.Columns[i].Name; cell.Type { //nolint:exhaustive // the rest are shown as they are
			case tabular.Broken:
				r.Warnf("%s: Line %d has an error, or a formula with no saved result, in '%s', which was left blank.", in.Table.Name, row.Line, name)
				cells[name] = schema.Marshal("")
			case tabular.Quantity:
				cells[name] = schema.Marshal(withMinorUnits(cell))
			case tabular.Nested:
				cells[name] = json.RawMessage(cell.Text)
			default:
				cells[name] = schema.Marshal(cell.Text)
			}
		}
		values, err := shared.With(cells.JSON())
		if err != nil {
			return nil, err
		}
		rows = append(rows, values)
	}
	return rows, nil
}

// withMinorUnits returns a sheet's amount with all its decimals, if it has any: €1200.50 for €1200.5.
func withMinorUnits(cell tabular.Cell) string {
	if _, isPercent := cell.Percent(); isPercent {
		return cell.Text
	}
	decimals := currency.Decimals(currency.Code(cell.Unit()))
	return regexp.MustCompile(`\d\.\d+`).ReplaceAllStringFunc(cell.Text, func(end string) string {
		return end + strings.Repeat("0", max(0, decimals-len(end[len("0."):])))
	})
}

// withAmounts returns a record in which each field of minor units has its amount beside
// it, as people write that: amount_cents 120050 gives amount 1200.50. The code
// is that of the currency around the object.
func withAmounts(object gjson.Result, code string) json.RawMessage {
	if object.IsArray() {
		items := []json.RawMessage{}
		for _, item := range object.Array() {
			items = append(items, withAmounts(item, code))
		}
		return schema.Marshal(items)
	} else if !object.IsObject() {
		return json.RawMessage(object.Raw)
	}
	if own := object.Get("currency").Str; own != "" {
		code = own
	}
	fields := schema.Args{}
	for key, value := range object.ForEach {
		fields[key.Str] = withAmounts(value, code)
		stem, isMoney := strings.CutSuffix(key.Str, "_cents")
		switch {
		case !isMoney || object.Get(stem).Exists():
		case value.Type == gjson.Number:
			decimals := currency.Decimals(code)
			unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(decimals)), nil)
			fields[stem] = schema.Marshal(new(big.Rat).SetFrac(big.NewInt(value.Int()), unit).FloatString(decimals))
		default:
			fields[stem] = json.RawMessage("null")
		}
	}
	return fields.JSON()
}
