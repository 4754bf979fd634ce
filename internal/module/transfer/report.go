package transfer

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/lib/tabular"
	"github.com/bureauhq/bureau/internal/record"
)

// A Report is the info of a finished import. Every row is counted in exactly one
// of Created, Updated, Unchanged and Failed.
type Report struct {
	Counts
	DryRun bool `json:"dry_run"`
	// Mapping gives the field that each column filled.
	Mapping map[string]string `json:"mapping"`
	// Unmapped lists the columns with values that no field took, and Empty the
	// unmapped ones that have no values.
	Unmapped []Unmapped `json:"unmapped_columns"`
	Empty    []string   `json:"empty_columns"`
	Warnings []string   `json:"warnings"`
}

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
}

// clone returns a copy for a transaction to change, since it may be run again.
func (c checkpoint) clone() checkpoint {
	c.Problems, c.Preview, c.Unused = slices.Clip(c.Problems), slices.Clip(c.Preview), slices.Clone(c.Unused)
	return c
}

func (c *checkpoint) count(d *draft, outcome record.Outcome, maxProblems int) {
	c.Rows++
	switch {
	case len(d.problems) > 0:
		c.Failed++
		c.Problems = append(c.Problems, d.problems[:min(len(d.problems), maxProblems-len(c.Problems))]...)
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

func (p *plan) report(c checkpoint, dryRun bool) Report {
	r := Report{Counts: c.Counts, DryRun: dryRun, Mapping: map[string]string{}, Unmapped: []Unmapped{}, Empty: []string{}, Warnings: []string{}}
	for _, t := range p.targets {
		for _, s := range t.sources {
			r.Mapping[s.Name] = t.path
		}
	}
	var lost []string
	for at, column := range p.table.Columns {
		_, isMapped := r.Mapping[column.Name]
		left := Unmapped{tabular.Excerpt(column.Name), column.Filled}
		if isMapped {
			left.Values = c.Unused[at]
		}
		if left.Values == 0 && !isMapped {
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
	warn(c.Rows == 0, "The file has no rows.")
	warn(len(lost) > 0, "No field took values in these columns: %s. To keep them, name a field for each in 'mapping', or have an admin add custom fields.", strings.Join(lost, ", "))
	warn(c.Unnamed > 0, "%d of the new %s had no name, and took another of their values as one.", c.Unnamed, p.kind.Name)
	r.Warnings = append(r.Warnings, p.table.Warnings...)
	return r
}
