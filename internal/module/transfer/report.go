package transfer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/tabular"
	"github.com/bureauhq/bureau/internal/record"
)

// A Report is the info of a finished import. Every row is counted in exactly one
// of Created, Updated, Unchanged and Failed.
type Report struct {
	Counts
	Advice
	Added
	DryRun bool `json:"dry_run"`
	// Columns are the file's, and Targets all that one can be mapped to.
	Columns []string `json:"columns"`
	Targets []string `json:"targets"`
	// Mapping gives the field that each column filled.
	Mapping map[string]string `json:"mapping"`
	// Unmapped lists the columns with values that no field took, and Empty the
	// unmapped ones that have no values.
	Unmapped []Unmapped `json:"unmapped_columns"`
	Empty    []string   `json:"empty_columns"`
	Warnings []string   `json:"warnings"`
}

// Advice is what a dry run has found that the kind lacks.
type Advice struct {
	UnknownValues  []UnknownValue    `json:"unknown_values,omitempty"`
	ProposedValues map[string]string `json:"proposed_values,omitempty" doc:"What to send as values, if these guesses are right."`
	ProposedFields []NewField        `json:"proposed_fields,omitempty" doc:"What add_fields would add."`
}

// Added is what an import has added to its kind.
type Added struct {
	AddedChoices map[string][]string `json:"added_choices,omitempty"`
	AddedFields  []NewField          `json:"added_fields,omitempty"`
}

// Dropped counts the values of a column that were left out of rows for one reason.
type Dropped struct {
	Column string `json:"column"`
	Reason string `json:"reason"`
	Rows   int    `json:"rows"`
}

// maxDropped is how many reasons a report has. The last stands for all others.
const maxDropped = 50

// Counts is the part of a report that grows row by row.
type Counts struct {
	Rows      int `json:"rows"`
	Created   int `json:"created"`
	Updated   int `json:"updated"`
	Unchanged int `json:"unchanged"`
	Failed    int `json:"failed"`
	// Implied counts the records of other kinds that were made for references.
	Implied int `json:"related_created"`
	// Problems says what is wrong with the first of the rows that failed.
	Problems []Problem `json:"problems"`
	// MoreProblems counts those that are not listed.
	MoreProblems int       `json:"more_problems"`
	Dropped      []Dropped `json:"dropped_values,omitempty"`
	// Preview has the first good rows as they were read, in a dry run.
	Preview []json.RawMessage `json:"preview,omitempty"`
}

// A Problem is one reason why a row was not imported.
type Problem struct {
	Line          int      `json:"line"`
	Column        string   `json:"column,omitempty"`
	Value         string   `json:"value"`
	Field         string   `json:"field,omitempty"`
	Message       string   `json:"message"`
	AllowedValues []string `json:"allowed_values,omitempty"`
	// Row is set on the first problem of each row.
	Row []string `json:"row,omitempty" doc:"The cells of the refused row, unless they pass 4 KB together."`
}

// Unmapped counts the values of a column that were not imported.
type Unmapped struct {
	Column string `json:"column"`
	Values int    `json:"values"`
}

// A checkpoint is all that an import must remember. Rows says where to go on.
type checkpoint struct {
	Counts
	// Unused counts, for each mapped column, the values that had no place.
	Unused []int `json:"unused"`
	// Unnamed counts the records that were named after another field.
	Unnamed int `json:"unnamed"`
	// Added outlasts the new attempt that a change of definitions causes.
	Added
}

// clone returns a copy for a transaction to change, since it may be run again.
func (c checkpoint) clone() checkpoint {
	c.Problems, c.Preview, c.Unused = slices.Clip(c.Problems), slices.Clip(c.Preview), slices.Clone(c.Unused)
	c.Dropped = slices.Clone(c.Dropped)
	return c
}

func (c *checkpoint) count(d *draft, outcome record.Outcome, maxProblems int) {
	c.Rows++
	switch {
	case len(d.problems) > 0:
		c.Failed++
		listed := d.problems[:min(len(d.problems), maxProblems-len(c.Problems))]
		if len(listed) > 0 {
			listed[0].Row = shownRow(d.row)
		}
		c.Problems, c.MoreProblems = append(c.Problems, listed...), c.MoreProblems+len(d.problems)-len(listed)
		return
	case outcome == record.Created:
		c.Created++
	case outcome == record.Updated:
		c.Updated++
	default:
		c.Unchanged++
	}
	for _, at := range d.unused {
		c.Unused[at]++
	}
	for _, dropped := range d.dropped {
		same := func(other Dropped) bool { return other.Column == dropped.Column && other.Reason == dropped.Reason }
		if len(c.Dropped) >= maxDropped && !slices.ContainsFunc(c.Dropped, same) {
			dropped.Reason = "Further reasons like those above."
		}
		if !slices.ContainsFunc(c.Dropped, same) {
			c.Dropped = append(c.Dropped, dropped)
		}
		c.Dropped[slices.IndexFunc(c.Dropped, same)].Rows++
	}
}

// refusal is the error of a strict import.
func (c checkpoint) refusal(r *handler.Request) error {
	err := fault.InvalidParam("input", "has %d of %d rows that cannot be imported", c.Failed, c.Rows)
	if len(c.Problems) > 0 { // a purge may have erased them
		err.Message += fmt.Sprintf("; the first is on line %d", c.Problems[0].Line)
	}
	for _, p := range c.Problems[:min(len(c.Problems), fault.MaxFieldErrors)] {
		err.FieldErrors = append(err.FieldErrors, fault.FieldError{Field: fmt.Sprintf("input[%d].%s", p.Line, cmp.Or(p.Column, p.Field)), Message: p.Message, AllowedValues: p.AllowedValues})
	}
	if r.Options.DryRun || c.Created+c.Updated == 0 {
		return err.WithRemediation("Mend those rows, and import the file again.")
	}
	return err.WithRemediation("The other rows were stored; mend these and import the file again, or take all back with requests.undo and the id %s.", r.ID)
}

// explain turns the engine's complaint about a field into one about its cell.
func (p *plan) explain(d *draft, e fault.FieldError) {
	path, index, _ := strings.Cut(strings.TrimSuffix(e.Field, "]"), "[")
	item, _ := strconv.Atoi(index)
	problem := Problem{Line: d.row.Line, Field: path, Message: e.Message, AllowedValues: e.AllowedValues}
	if origins := d.origins[path]; item < len(origins) {
		problem.Column, problem.Value = p.table.Columns[origins[item]].Name, tabular.Excerpt(d.row.Cells[origins[item]].Text)
	} else if t := p.target(path); t != nil && len(t.sources) > 0 {
		problem.Column = t.sources[0].Name
	}
	d.problems = append(d.problems, problem)
}

func (p *plan) report(c checkpoint, advice Advice, dryRun bool) Report {
	r := Report{Counts: c.Counts, Advice: advice, Added: c.Added, Columns: p.table.Names(), DryRun: dryRun, Mapping: map[string]string{}, Unmapped: []Unmapped{}, Empty: []string{}, Warnings: []string{}}
	var linked []*record.Kind // those of which a list has every link
	for _, t := range p.targets {
		r.Targets = append(r.Targets, t.path)
		for _, s := range t.sources {
			if r.Mapping[s.Name] = cmp.Or(r.Mapping[s.Name], t.path); t.isReference() && t.isList() {
				linked = append(linked, s.directory.kinds...)
			}
		}
	}
	var lost []string
	for at, column := range p.table.Columns {
		_, isMapped := r.Mapping[column.Name]
		left := Unmapped{tabular.Excerpt(column.Name), column.Filled}
		if isMapped {
			left.Values = c.Unused[at]
		}
		if parts := associated.FindStringSubmatch(fold(column.Heading)); parts != nil && slices.Contains(linked, p.kind.Engine().KindCalled(parts[1])) {
			continue
		} else if left.Values == 0 && !isMapped {
			r.Empty = append(r.Empty, left.Column)
		} else if left.Values > 0 {
			r.Unmapped = append(r.Unmapped, left)
			if p.kind.Output.Lookup(column.Name) == nil { // an export's own, such as version
				lost = append(lost, left.Column)
			}
		}
	}
	warn := func(applies bool, format string, args ...any) {
		if applies {
			r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
		}
	}
	warn(c.Failed > 0, "%d of %d rows cannot be imported; see 'problems'.", c.Failed, c.Rows)
	warn(c.MoreProblems > 0, "%d more problems are not listed; raise 'max_problems' to see them.", c.MoreProblems)
	warn(slices.ContainsFunc(c.Problems, func(p Problem) bool { return p.AllowedValues != nil }),
		"Some values are not among those allowed. Say in 'values' what each means, as a dry run proposes, or add them with 'add_choices'.")
	warn(len(c.Dropped) > 0, "Some rows were imported without one of their values; see 'dropped_values'. For an owner, add the member or name one in 'values', and import again.")
	warn(c.Rows == 0, "The file has no rows.")
	warn(len(lost) > 0, "No field took values in these columns: %s. To keep them, name a field for each in 'mapping', or add fields with 'add_fields'.", strings.Join(lost, ", "))
	warn(slices.ContainsFunc(p.target(idField).sources, func(s source) bool { return c.Unused[s.at] > 0 }), "To keep another program's short ids, map their column to external_id.")
	warn(c.Unnamed > 0, "%d of the new %s had no name, and took another of their values as one.", c.Unnamed, p.kind.Name)
	r.Warnings = append(r.Warnings, p.table.Warnings...)
	return r
}

// maxShownRow keeps the report of many refused rows small.
const maxShownRow = 4 << 10

func shownRow(row tabular.Row) (texts []string) {
	size := 0
	for _, cell := range row.Cells {
		if texts, size = append(texts, cell.Text), size+len(cell.Text); size > maxShownRow {
			return nil
		}
	}
	return texts
}
