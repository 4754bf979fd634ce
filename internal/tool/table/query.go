package table

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/lib/scratchdb"
	"github.com/bureauhq/bureau/internal/lib/tabular"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/tool"
)

// maxResultRows stops a query that would never end.
const maxResultRows = 20_000_000

type queryInput struct {
	Input   []op.File      `json:"input" is:"required,max=50" doc:"The tables: CSV, TSV, XLSX, JSON, JSON Lines, Markdown or vCard files."`
	SQL     string         `json:"sql" is:"required,format=text,max=100000" doc:"One SELECT, in SQLite's SQL. 'Q1 Sales.csv' is the table q1_sales, and a workbook's sheet is FILE_SHEET. Put a column whose name has spaces in double quotes."`
	Format  tabular.Format `json:"format" is:"enum=csv|tsv|xlsx|json|jsonl|md,default=csv" doc:"The format of the output."`
	Rows    int            `json:"rows" is:"min=0,max=1000,default=50" doc:"How many of the result's first rows to show in the info. The output has them all."`
	Numbers []string       `json:"numbers" is:"max=100,itemmax=200" doc:"Columns to read as numbers although some values have a currency's sign or are no numbers, which then count as empty."`
	tabular.Options
}

// An Answer describes the result of a query.
type Answer struct {
	Rows      int        `json:"rows"`
	Columns   []string   `json:"columns"`
	FirstRows [][]string `json:"first_rows"`
	Tables    []Queried  `json:"tables"`
}

func queryTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:      "table.query",
		Summary: "Filter, join, group and total tables with SQL.",
		Description: "Each input is a table named after its file, and is never changed. Columns have the types that table.info shows; " +
			"dates are text such as 2027-03-01, and empty cells are NULL.",
		Example: `{"input": ["sales.csv"], "sql": "SELECT region, SUM(amount) AS total FROM sales GROUP BY region"}`,
	}, func(ctx context.Context, r *tool.Run, in queryInput) (Answer, error) {
		db, err := scratchdb.Create(ctx, r.Temp(".db"))
		if err != nil {
			return Answer{}, err
		}
		defer db.Close()
		l := &loader{queryInput: in, run: r, db: db, taken: map[string]bool{}, warnings: map[[2]string]columnWarning{}}
		var names []string
		for _, file := range in.Input {
			names = append(names, l.claim(sqlName(tool.Stem(file.Name))))
		}
		for i, file := range in.Input {
			if err := l.loadFile(ctx, file, names[i]); err != nil {
				return Answer{}, err
			}
		}
		for _, name := range in.Numbers {
			if !slices.ContainsFunc(l.columns(), func(c string) bool { return strings.EqualFold(c, name) }) {
				return Answer{}, fault.InvalidParam("numbers", "has '%s', which is no column%s", name, schema.DidYouMean(name, l.columns()))
			}
		}
		return l.query(ctx)
	})
}

func (in queryInput) Validate() error {
	if err := scratchdb.Check(in.SQL); err != nil {
		return fault.InvalidParam("sql", "%v", err)
	}
	return nil
}

func (l *loader) columns() (all []string) {
	for _, t := range l.tables {
		all = append(all, t.Columns...)
	}
	return all
}

func (l *loader) query(ctx context.Context) (Answer, error) {
	out, err := l.run.Create("query." + string(l.Format))
	if err != nil {
		return Answer{}, err
	}
	defer out.Close()
	var (
		answer  = Answer{Tables: l.tables, FirstRows: [][]string{}}
		columns []scratchdb.Column
		w       tabular.Writer
		cells   []tabular.Cell
		shown   int
	)
	err = l.db.Run(ctx, scratchdb.Query{SQL: l.SQL, Reads: l.warnOfColumn, Start: func(found []scratchdb.Column) (err error) {
		columns, cells = found, make([]tabular.Cell, len(found))
		names := tool.Names{}
		for _, c := range columns {
			answer.Columns = append(answer.Columns, names.Claim(c.Name, ""))
		}
		w, err = tabular.NewWriter(out, l.Format, answer.Columns)
		return err
	}, Row: func(values []any) error {
		if answer.Rows++; answer.Rows > maxResultRows {
			return fault.Newf(fault.LimitExceeded, "The result has more than the limit of %d rows.", maxResultRows)
		}
		for i, value := range values {
			cells[i] = cellOf(value, columns[i].Declared)
		}
		if len(answer.FirstRows) < l.Rows && shown < maxPreviewBytes {
			texts := make([]string, len(cells))
			for i, cell := range cells {
				texts[i] = tabular.Excerpt(cell.Text)
				shown += len(texts[i])
			}
			answer.FirstRows = append(answer.FirstRows, texts)
		}
		return w.Write(cells)
	}})
	if refusal, ok := errors.AsType[scratchdb.Refusal](err); ok {
		return Answer{}, l.explain(refusal)
	} else if err != nil {
		return Answer{}, err
	}
	return answer, errors.Join(w.Close(), out.Close())
}

// warnOfColumn is called for each column that the query uses.
func (l *loader) warnOfColumn(table, column string) {
	d, found := l.warnings[[2]string{table, column}]
	if !found || !strings.Contains(strings.ToLower(l.SQL), strings.ToLower(column)) { // it is only passed through by a *
		return
	}
	delete(l.warnings, [2]string{table, column})
	switch {
	case d.boolean:
		l.run.Warnf("The column '%s' holds 1 and 0, so it never equals the text 'true' or 'false'. Write TRUE or FALSE without quotes.", column)
	case d.question != nil:
		l.run.Warnf("The column '%s' is text, so sums and comparisons of it may be wrong: '%s' %s.", column, d.question.Param, d.question.Message)
	default:
		l.run.Warnf("The column '%s' is text because of values such as '%s', so sums and comparisons of it may be wrong. Name it in 'numbers' to read it as numbers.",
			column, tabular.Excerpt(d.example))
	}
}

// explain adds to SQLite's complaint the name that was meant, and those that there are.
func (l *loader) explain(refusal scratchdb.Refusal) error {
	tables, described := slices.Clone(l.otherSheets), slices.Clone(l.otherSheets)
	for _, t := range l.tables {
		tables, described = append(tables, t.Name), append(described, fmt.Sprintf("%s (%.1000s)", t.Name, strings.Join(t.Columns, ", ")))
	}
	hint := ""
	if unknown := regexp.MustCompile(`no such (table|column): "?(?:\w+\.)?([^"]+)`).FindStringSubmatch(string(refusal)); unknown != nil {
		hint = schema.DidYouMean(unknown[2], map[string][]string{"table": tables, "column": l.columns()}[unknown[1]])
	}
	return fault.InvalidParam("sql", "%s%s", refusal, hint).
		WithRemediation("The tables are %s. Put text in single quotes, and a name with spaces or that is a keyword in double quotes.", strings.Join(described, "; "))
}

func cellOf(value any, declaredAs string) tabular.Cell {
	switch value := value.(type) {
	case int64:
		if declaredAs == declared[tabular.Boolean] && value == value&1 {
			return tabular.Cell{Type: tabular.Boolean, Text: strconv.FormatBool(value == 1)}
		}
		return tabular.Cell{Type: tabular.Number, Text: strconv.FormatInt(value, 10)}
	case float64:
		if math.IsInf(value, 0) {
			return tabular.Cell{Type: tabular.Text, Text: fmt.Sprint(value)}
		}
		// As a spreadsheet does, which hides the error of binary fractions: 0.1 + 0.2 is 0.3.
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 15, 64), 64)
		return tabular.Cell{Type: tabular.Number, Text: strconv.FormatFloat(rounded, 'f', -1, 64)}
	case string:
		kind := tabular.Text
		if declaredAs == declared[tabular.Date] || declaredAs == declared[tabular.DateTime] {
			// A UNION may put anything in a column of dates.
			if _, err := time.Parse(time.DateOnly, value[:min(len(value), len(time.DateOnly))]); err == nil && len(value) == len(time.DateOnly) {
				kind = tabular.Date
			} else if err == nil {
				kind = tabular.DateTime
			}
		}
		return tabular.Cell{Type: kind, Text: strings.ToValidUTF8(value, "\uFFFD")}
	case []byte:
		return tabular.Cell{Type: tabular.Text, Text: hex.EncodeToString(value)}
	}
	return tabular.Cell{}
}
