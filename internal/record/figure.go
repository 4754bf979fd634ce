package record

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/expression"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// An aggregation is the groups and measures that a caller has asked for.
type aggregation struct {
	*lookup
	kind             *Kind
	groups, measures []figure
	sort             order
}

// A figure is one group or one measure.
type figure struct {
	name string
	// value is what each record contributes. For a measure, function is the SQL that
	// sums those up, with @ in their place.
	value    condition
	function string
	// class is that of the result, and options are the values of a choice.
	class   class
	options []string
	// many means that value is a list.
	many, isID bool
	// currency is the path of the currency that its money is in, if it is money.
	currency string
}

// read checks an input's groups, measures and sort.
func (a *aggregation) read(in aggregateInput) error {
	var failures []error
	add := func(list *[]figure, read func(path, name string) (figure, error), path, name string) {
		if slices.ContainsFunc(*list, func(f figure) bool { return f.name == name }) {
			return
		}
		f, err := read(path, name)
		f.name = name
		*list, failures = append(*list, f), append(failures, err)
	}
	for i, name := range commaSeparated(in.GroupBy) {
		add(&a.groups, a.group, "group_by["+strconv.Itoa(i)+"]", name)
	}
	if in.Measure = commaSeparated(in.Measure); len(in.Measure) == 0 {
		in.Measure = []string{"count"}
	}
	for i, name := range in.Measure {
		add(&a.measures, a.measure, "measure["+strconv.Itoa(i)+"]", name)
	}
	var names []string
	for _, f := range slices.Concat(a.groups, a.measures) {
		if names = append(names, f.name); f.currency != "" {
			add(&a.groups, a.group, "measure", f.currency)
			names = append(names, f.currency)
		}
	}
	if a.sort.name, a.sort.descending = strings.CutPrefix(in.Sort, "-"); in.Sort != "" && !slices.Contains(names, a.sort.name) {
		failures = append(failures, fault.InvalidFields(schema.NotAllowed("sort", a.sort.name, names, "must be one of the groups or measures")))
	}
	return handler.JoinInvalid(failures...)
}

// commaSeparated parts the items that hold several paths.
func commaSeparated(items []string) (parts []string) {
	for _, item := range items {
		if strings.ContainsAny(item, `("'`) { // an expression
			parts = append(parts, item)
		} else {
			parts = append(parts, strings.Fields(strings.ReplaceAll(item, ",", " "))...)
		}
	}
	return parts
}

var classes = map[expression.Type]class{expression.Number: number, expression.Boolean: boolean, expression.Time: instant}

// operand returns the figure of a path, or of another expression, and its type.
func (a *aggregation) operand(path, source string) (figure, expression.Type, error) {
	x, err := a.env(a.kind).Operand(path, source)
	if err != nil {
		return figure{}, 0, err
	}
	field := x.Yields()
	if field.Type == expression.Object || field.Type == expression.Any || field.Many && field.Column == nil {
		problem := fault.Field(path, "must be one value, but '%s' is a record or a list; name a field of it, or its id", source)
		if a.kind.column(source+"_id") != nil {
			problem.Suggestion = source + "_id"
		}
		return figure{}, 0, fault.InvalidFields(problem)
	}
	f := figure{class: classes[field.Type], options: field.Choices, many: field.Many}
	if f.value.sql, f.value.args = x.ValueSQL(a.r.DB.Dialect(), a.kind.sql.table); f.many && field.Type != expression.Text {
		return f, 0, fault.InvalidFields(fault.Field(path, "must not be a list, unless of texts, choices or ids"))
	}
	if origin, ok := a.origins[field]; ok {
		c := origin.column
		if f.isID = c.ref != "" || c.at == recordID; c.class == integer {
			f.class = integer
		}
		if c.Format == schema.Money && origin.kind.currency != nil {
			f.currency = strings.TrimSuffix(strings.TrimSpace(source), c.path) + origin.kind.currency.path
		}
	}
	return f, field.Type, nil
}

// periods holds the SQL that gives each period of a date, which @ stands for.
var periods = map[string]string{
	"day": `@`, "month": `substr(@, 1, 7)`, "year": `substr(@, 1, 4)`, "week": `strftime('%G-W%V', @)`,
	"quarter": `(substr(@, 1, 4) || '-Q' || ((CAST(substr(@, 6, 2) AS INTEGER) + 2) / 3))`,
}

func (a *aggregation) group(path, name string) (figure, error) {
	source, period, hasPeriod := name, "", false
	if at := strings.LastIndex(name, ":"); at >= 0 && !strings.ContainsAny(name[at:], `"')`) {
		source, period, hasPeriod = name[:at], name[at+1:], true
	}
	f, typ, err := a.operand(path, source)
	switch {
	case err != nil || !hasPeriod:
		return f, err
	case typ != expression.Date && typ != expression.Time:
		return f, fault.InvalidFields(fault.Field(path, "has a period, but '%s' is neither a date nor a time", source))
	case periods[period] == "":
		problem := schema.NotAllowed(path, period, []string{"day", "week", "month", "quarter", "year"}, "cannot have the period '%.64s'", period)
		if problem.Suggestion != "" {
			problem.Suggestion = source + ":" + problem.Suggestion
		}
		return f, fault.InvalidFields(problem)
	case typ == expression.Time:
		day, args := a.r.DB.Dialect().Day(f.value.sql, a.r.Caller.Workspace.Zone())
		f.value = condition{day, append(f.value.args, args...)}
	}
	form := periods[period]
	if period == "week" && a.r.DB.Dialect() == db.PostgreSQL {
		form = `(to_char(CAST(@ AS DATE), 'IYYY-"W"IW') COLLATE "C")`
	}
	return figure{value: condition{strings.ReplaceAll(form, "@", f.value.sql), slices.Repeat(f.value.args, strings.Count(form, "@"))}}, nil
}

var functions = []string{"count", "sum", "avg", "min", "max", "distinct"}

// called matches a measure as SQL has it: sum(amount_cents).
var called = regexp.MustCompile(`^(\w+)\((.*)\)$`)

func (a *aggregation) measure(path, name string) (figure, error) {
	function, source, _ := strings.Cut(name, ":")
	switch {
	case name == "count":
		return figure{value: join(`1`), function: `count(*)`, class: integer}, nil
	case !slices.Contains(functions, function) || source == "":
		problem := fault.Field(path, "must be count, or one of sum, avg, min, max and distinct with a field, as in sum:amount_cents")
		if parts := called.FindStringSubmatch(strings.ToLower(name)); parts != nil {
			function, source = parts[1], strings.Trim(parts[2], "*")
		}
		if meant := cmp.Or(map[string]string{"total": "sum", "average": "avg", "mean": "avg"}[function], schema.Nearest(function, functions)); meant == "count" || meant != "" && source != "" {
			problem.Suggestion = strings.TrimSuffix(meant+":"+source, ":")
		}
		return figure{}, fault.InvalidFields(problem)
	}
	f, typ, err := a.operand(path, source)
	switch f.function, f.options = function+`(@)`, nil; {
	case err != nil:
		return f, err
	case f.many:
		return f, fault.InvalidFields(fault.Field(path, "must not measure a list; group by it instead"))
	case function == "count" || function == "distinct":
		return figure{value: f.value, function: map[string]string{"count": `count(@)`, "distinct": `count(DISTINCT @)`}[function], class: integer}, nil
	case function == "min" || function == "max":
	case typ != expression.Number:
		return f, fault.InvalidFields(fault.Field(path, "needs a number for %s, which '%s' is not", function, source))
	case function == "sum" && f.class == integer:
		f.function = `CAST(coalesce(sum(@), 0) AS BIGINT)`
	case function == "sum":
		f.function = `CAST(coalesce(sum(@), 0) AS DOUBLE PRECISION)`
	default:
		f.function, f.class = `CAST(avg(@) AS DOUBLE PRECISION)`, number
	}
	return f, nil
}
