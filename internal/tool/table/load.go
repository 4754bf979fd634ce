package table

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/lib/scratchdb"
	"github.com/bureauhq/bureau/internal/lib/tabular"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

// A Queried is a table that a query can name.
type Queried struct {
	Name    string   `json:"name" doc:"What the query calls it."`
	File    string   `json:"file"`
	Sheet   string   `json:"sheet,omitempty"`
	Rows    int      `json:"rows"`
	Columns []string `json:"columns"`
}

// declared are the types of SQL columns. Each ends in the word that sets its affinity.
var declared = map[tabular.Type]string{
	tabular.Number: "NUMERIC", tabular.Boolean: "TRUTH INTEGER", tabular.Date: "DAY TEXT", tabular.DateTime: "MOMENT TEXT",
}

// A loader fills the database of one query.
type loader struct {
	queryInput
	run    *tool.Run
	db     *scratchdb.DB
	tables []Queried
	// otherSheets names the sheets that were not loaded, since the query does not mention them.
	otherSheets []string
	taken       map[string]bool
	// warnings holds what to say of a column, by its table and name, if the query uses it.
	warnings map[[2]string]columnWarning
}

// A columnWarning is a column of text that a query may take for numbers or dates.
type columnWarning struct {
	question *fault.Error
	example  string
	// boolean marks instead a column of true and false, which a query may take for text.
	boolean bool
}

var quotedBoolean = regexp.MustCompile(`(?i)'(true|false)'`)

// sqlName makes a name that needs no quotes, unless it is a keyword: "Q1 Sales" gives q1_sales.
func sqlName(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r) })
	return strings.Join(words, "_")
}

// claim returns a name for a table that no other has.
func (l *loader) claim(name string) string {
	if name == "" || unicode.IsDigit(rune(name[0])) || strings.HasPrefix(name, "sqlite_") {
		name = strings.TrimSuffix("t_"+name, "_")
	}
	free := name
	for n := 2; l.taken[free]; n++ {
		free = name + "_" + strconv.Itoa(n)
	}
	l.taken[free] = true
	return free
}

// loadFile loads a file's table, and those of its other sheets that the query mentions.
func (l *loader) loadFile(ctx context.Context, file op.File, name string) error {
	t, err := tabular.Open(ctx, file.Path, file.Name, l.Options)
	if err != nil {
		return err
	}
	defer t.Close()
	aliases := []string{tool.Stem(file.Name), file.Name}
	for _, sheet := range t.Sheets {
		sheetName := l.claim(name + "_" + sqlName(sheet))
		if sheet == t.Sheet {
			aliases = append(aliases, sheetName)
		} else if !strings.Contains(strings.ToLower(l.SQL), sheetName) {
			l.otherSheets = append(l.otherSheets, sheetName)
		} else if err := l.loadSheet(ctx, file, sheet, sheetName); err != nil {
			return err
		}
	}
	return l.load(ctx, file, t, name, aliases...)
}

func (l *loader) loadSheet(ctx context.Context, file op.File, sheet, name string) error {
	options := l.Options
	options.Sheet = sheet
	t, err := tabular.Open(ctx, file.Path, file.Name, options)
	if err != nil {
		return err
	}
	defer t.Close()
	return l.load(ctx, file, t, name)
}

// load stores the rows, and puts a view of each name before them. The view can make all
// of a column's numbers fractions once one is, so that no row's are divided as integers.
func (l *loader) load(ctx context.Context, file op.File, t *tabular.Table, name string, aliases ...string) error {
	if len(t.Columns) == 0 {
		return tool.BadInput(file, "has no columns")
	}
	for _, warning := range t.Warnings {
		l.run.Warnf("%s: %s", file.Name, warning)
	}
	stored, columns, names := "rows of "+name, make([]column, len(t.Columns)), tool.Names{}
	var definitions, shown []string
	for i, c := range t.Columns {
		columns[i] = column{Column: c, name: names.Claim(c.Name, "")}
		columns[i].kind, columns[i].question = c.Type()
		if slices.ContainsFunc(l.Numbers, func(n string) bool { return strings.EqualFold(n, c.Name) }) {
			if question := c.AskAmounts(); question != nil {
				return question
			}
			columns[i].kind, columns[i].question, columns[i].forced = tabular.Number, nil, true
		}
		definitions = append(definitions, fmt.Sprintf("c%d %s", i, cmp.Or(declared[columns[i].kind], "TEXT")))
	}
	if err := l.db.Exec(ctx, "CREATE TABLE "+scratchdb.Quote(stored)+" ("+strings.Join(definitions, ", ")+")"); err != nil {
		return err
	}
	if err := l.insert(ctx, file, t, stored, columns); err != nil {
		return err
	}
	info := Queried{Name: name, File: file.Name, Sheet: t.Sheet, Rows: t.Count}
	views := []string{name}
	for _, alias := range aliases {
		// The name of a sheet has been claimed for this table already.
		if key := strings.ToLower(alias); !strings.HasPrefix(key, "sqlite_") && (!l.taken[key] || t.Sheet != "" && strings.HasPrefix(key, name+"_")) {
			views, l.taken[key] = append(views, alias), true
		}
	}
	for i, c := range columns {
		value := "c" + strconv.Itoa(i)
		if c.fractional {
			value = "CAST(" + value + " AS REAL)"
		}
		shown, info.Columns = append(shown, value+" AS "+scratchdb.Quote(c.name)), append(info.Columns, c.name)
		c.unreadable.warn(l.run, "of '"+file.Name+"' has a value in '"+c.name+"' that is an error or not a number, and counts as empty")
		for _, view := range views {
			if c.question != nil || c.numeric*2 > c.sampled && c.example != "" {
				l.warnings[[2]string{view, c.name}] = columnWarning{question: c.question, example: c.example}
			} else if c.kind == tabular.Boolean && quotedBoolean.MatchString(l.SQL) {
				l.warnings[[2]string{view, c.name}] = columnWarning{boolean: true}
			}
		}
	}
	l.tables = append(l.tables, info)
	for _, view := range views {
		if err := l.db.Exec(ctx, "CREATE VIEW IF NOT EXISTS "+scratchdb.Quote(view)+" AS SELECT "+strings.Join(shown, ", ")+" FROM "+scratchdb.Quote(stored)); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) insert(ctx context.Context, file op.File, t *tabular.Table, table string, columns []column) error {
	inserter, values := l.db.Inserter(table, len(columns)), make([]any, len(columns))
	var ragged tally
	done := 0
	for row, err := range t.Rows() {
		if err != nil {
			return err
		}
		if err := checkRow(file, row, &ragged); err != nil {
			return err
		}
		for i, cell := range row.Cells {
			values[i] = columns[i].value(cell, row.Line)
		}
		if err := inserter.Add(ctx, values); err != nil {
			return err
		}
		if done++; done%1000 == 0 {
			l.run.Progress(0.9 * (float64(len(l.tables)) + float64(done)/float64(t.Count)) / float64(max(len(l.Input), len(l.tables)+1)))
		}
	}
	ragged.warn(l.run, "of '"+file.Name+"' "+tabular.RaggedRow)
	return inserter.Flush(ctx)
}

// A column is one that is being loaded.
type column struct {
	*tabular.Column
	name     string
	kind     tabular.Type
	question *fault.Error
	// forced is set for a column that the caller has said holds numbers.
	forced, fractional bool
	unreadable         tally
	// Of the first values of a column of text, numeric counts those that are numbers or
	// amounts, and example is one which SQL would not read as its writer meant.
	sampled, numeric int
	example          string
}

// value returns what is stored for a cell. An empty one is NULL.
func (c *column) value(cell tabular.Cell, line int) any {
	if cell.Blank() {
		return nil
	}
	bare := cell
	bare.Text = strings.TrimSpace(strings.TrimSuffix(cell.Text, "%")) // 20% is 20
	if c.forced {
		if number, err := c.Amount(bare, 2); err == nil {
			cell = tabular.Cell{Type: tabular.Number, Text: number}
		} else {
			cell.Type = tabular.Broken
		}
	}
	switch cell = c.Typed(cell, c.kind); {
	case cell.Type == tabular.Broken:
		c.unreadable.add(line)
		return nil
	case c.kind == tabular.Boolean:
		return map[string]int64{"true": 1}[cell.Text]
	case c.kind == tabular.Number:
		if whole, err := strconv.ParseInt(cell.Text, 10, 64); err == nil {
			return whole
		}
		number, _ := strconv.ParseFloat(cell.Text, 64) // which the column's type vouches for
		c.fractional = true
		return number
	case c.kind == tabular.Text && c.sampled < 1000:
		c.sampled++
		_, err := c.Amount(bare, 2)
		if err == nil {
			c.numeric++
		}
		if (err != nil || cell.Unit() != "" || strings.HasSuffix(cell.Text, "%")) && c.example == "" {
			c.example = cell.Text
		}
	}
	return cell.Text
}
