package table

import (
	"context"
	"errors"
	"io"

	"github.com/bureauhq/bureau/internal/lib/tabular"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

type convertInput struct {
	Input    []op.File      `json:"input" is:"required,max=1000" doc:"The tables: CSV, TSV, XLSX, XLS, ODS, JSON, JSON Lines, Markdown or vCard files."`
	Format   tabular.Format `json:"format" is:"required,enum=csv|tsv|xlsx|json|jsonl|md" doc:"The format to write."`
	KeepText bool           `json:"keep_text" doc:"Write every cell of a CSV or Markdown file as text, even in a column of numbers or dates. In JSON, a sheet's currencies and percentages keep their signs too."`
	BOM      bool           `json:"bom" doc:"Start CSV or TSV with the mark that Excel needs to show accents."`
	tabular.Options
}

type converted struct {
	Name    string   `json:"name"`
	Rows    int      `json:"rows"`
	Columns []string `json:"columns"`
}

func convertTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:      "table.convert",
		Summary: "Convert tables between CSV, TSV, XLSX, JSON, JSON Lines and Markdown.",
		Description: "Encoding, delimiter and header are detected. In XLSX and JSON, a column becomes numbers, dates or booleans " +
			"only if all its values are; codes such as 02134 stay text. A column that can be read in two ways stays text too, " +
			"with a warning that names the parameter to give. Warnings also name every line left out, such as a title or a total.",
		Example: `{"input": ["file_01jexample"], "format": "xlsx"}`,
	}, func(ctx context.Context, r *tool.Run, in convertInput) (tool.Infos[converted], error) {
		return tool.Each(ctx, r, in.Input, in.convert)
	})
}

func (in convertInput) convert(ctx context.Context, r *tool.Run, file op.File) (converted, error) {
	t, err := tabular.Open(ctx, file.Path, file.Name, in.Options)
	if err != nil {
		return converted{}, err
	}
	defer t.Close()
	for _, warning := range t.Warnings {
		r.Warnf("%s", warning)
	}
	out, err := r.Create(tool.Stem(file.Name) + "." + string(in.Format))
	if err != nil {
		return converted{}, err
	}
	info := converted{Name: file.Name, Rows: t.Count, Columns: t.Names()}
	return info, errors.Join(in.write(r, file, t, out), out.Close())
}

func (in convertInput) write(r *tool.Run, file op.File, t *tabular.Table, out io.Writer) error {
	types := make([]tabular.Type, len(t.Columns))
	if in.Format.HasTypes() && !in.KeepText {
		types = columnTypes(r, t)
		in.warnOfUnits(r, t, types)
	}
	if in.BOM && (in.Format == tabular.CSV || in.Format == tabular.TSV) {
		if _, err := io.WriteString(out, tabular.BOM); err != nil {
			return err
		}
	}
	w, err := tabular.NewWriter(out, in.Format, t.Names())
	if err != nil {
		return err
	}
	var done int
	var ragged, broken tally
	for row, err := range t.Rows() {
		if err != nil {
			return err
		}
		if err := checkRow(file, row, &ragged); err != nil {
			return err
		}
		for i, cell := range row.Cells {
			if cell.Type == tabular.Quantity && in.Format == tabular.XLSX {
				continue
			}
			row.Cells[i] = t.Columns[i].Typed(cell, types[i])
			if cell.Type == tabular.Untyped && in.KeepText {
				row.Cells[i].Type = tabular.Text
			} else if cell.Type == tabular.Broken {
				broken.add(row.Line)
			}
		}
		if err := w.Write(row.Cells); err != nil {
			return err
		}
		done++
		r.Progress(float64(done) / float64(t.Count))
	}
	ragged.warn(r, tabular.RaggedRow)
	broken.warn(r, "has an error, or a formula with no saved result, which was written as text")
	return w.Close()
}

// warnOfUnits says what JSON makes of a sheet's currencies and percentages.
func (in convertInput) warnOfUnits(r *tool.Run, t *tabular.Table, types []tabular.Type) {
	for i, column := range t.Columns {
		switch unit, mixed := column.Unit(); {
		case unit == "" || in.Format == tabular.XLSX:
		case mixed:
			r.Warnf("The column '%s' mixes currencies or percentages, so each was written as text with its sign.", column.Name)
		case types[i] != tabular.Number:
		case unit == "%":
			r.Warnf("The column '%s' shows percentages, which were written as fractions: 0.15 for 15%%.", column.Name)
		default:
			r.Warnf("The column '%s' is in %s, which its numbers no longer show. To keep that, set 'keep_text'.", column.Name, unit)
		}
	}
}

// columnTypes returns each column's type, and warns of those left as text for
// want of an answer.
func columnTypes(r *tool.Run, t *tabular.Table) []tabular.Type {
	types := make([]tabular.Type, len(t.Columns))
	for i, column := range t.Columns {
		kind, question := column.Type()
		if types[i] = kind; question != nil {
			r.Warnf("A column was left as text: '%s' %s.", question.Param, question.Message)
		}
	}
	return types
}

// checkRow refuses a row that cannot be read, and counts one that is only ragged.
func checkRow(file op.File, row tabular.Row, ragged *tally) error {
	if row.Problem == tabular.RaggedRow {
		ragged.add(row.Line)
	} else if row.Problem != "" {
		return tool.BadInput(file, "cannot be read: line %d %s", row.Line, row.Problem)
	}
	return nil
}

// A tally makes one warning of a fault that many lines may have.
type tally struct{ first, count int }

func (t *tally) add(line int) {
	if t.count++; t.count == 1 {
		t.first = line
	}
}

func (t *tally) warn(r *tool.Run, problem string) {
	if t.count > 0 {
		r.Warnf("Line %d %s (%d in all).", t.first, problem, t.count)
	}
}
