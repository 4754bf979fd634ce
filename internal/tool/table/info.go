package table

import (
	"context"

	"github.com/bureauhq/bureau/internal/lib/tabular"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

// maxPreviewBytes keeps the first rows of a very wide table from flooding a result.
const maxPreviewBytes = 256 << 10

type infoInput struct {
	Input []op.File `json:"input" is:"required,max=1000" doc:"The tables: CSV, TSV, XLSX, XLS, ODS, JSON, JSON Lines, Markdown or vCard files."`
	Rows  int       `json:"rows" is:"min=0,max=100,default=5" doc:"How many of the first rows to show."`
	tabular.Options
}

type tableInfo struct {
	Name      string         `json:"name"`
	Format    tabular.Format `json:"format"`
	Encoding  string         `json:"encoding,omitempty"`
	Delimiter string         `json:"delimiter,omitempty"`
	Sheets    []string       `json:"sheets,omitempty"`
	Sheet     string         `json:"sheet,omitempty"`
	HeaderRow int            `json:"header_row,omitempty"`
	Rows      int            `json:"rows"`
	Columns   []columnInfo   `json:"columns"`
	FirstRows [][]string     `json:"first_rows"`
}

type columnInfo struct {
	Name   string `json:"name"`
	Type   string `json:"type"`
	Filled int    `json:"filled"`
	Unit   string `json:"unit,omitempty" doc:"The currency or percent sign that a sheet shows with all its numbers."`
}

func infoTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "table.info",
		Summary:     "Show a table's sheets, row count, columns with their types, and first rows.",
		Description: "Use it to see how a file will be read before importing or converting it. Long values in the first rows are shortened.",
		Example:     `{"input": ["file_01jexample"], "rows": 3}`,
	}, func(ctx context.Context, r *tool.Run, in infoInput) (tool.Infos[tableInfo], error) {
		return tool.Each(ctx, r, in.Input, in.describe)
	})
}

func (in infoInput) describe(ctx context.Context, r *tool.Run, file op.File) (tableInfo, error) {
	t, err := tabular.Open(ctx, file.Path, file.Name, in.Options)
	if err != nil {
		return tableInfo{}, err
	}
	defer t.Close()
	for _, warning := range t.Warnings {
		r.Warnf("%s", warning)
	}
	info := tableInfo{
		Name: file.Name, Format: t.Format, Encoding: t.Encoding, Delimiter: t.Delimiter, Sheets: t.Sheets, Sheet: t.Sheet,
		HeaderRow: t.HeaderRow, Rows: t.Count, Columns: []columnInfo{}, FirstRows: [][]string{},
	}
	for i, kind := range columnTypes(r, t) {
		column := columnInfo{Name: tabular.Excerpt(t.Columns[i].Name), Type: kind.String(), Filled: t.Columns[i].Filled}
		if unit, mixed := t.Columns[i].Unit(); !mixed {
			column.Unit = unit
		}
		info.Columns = append(info.Columns, column)
	}
	size := 0
	for row, err := range t.Rows() {
		if err != nil {
			return tableInfo{}, err
		}
		if len(info.FirstRows) == in.Rows || size > maxPreviewBytes {
			break
		}
		texts := make([]string, len(row.Cells))
		for i, cell := range row.Cells {
			texts[i] = tabular.Excerpt(cell.Text)
			size += len(texts[i])
		}
		info.FirstRows = append(info.FirstRows, texts)
	}
	return info, nil
}
