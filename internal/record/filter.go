package record

import (
	"encoding/csv"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/expression"
	"github.com/bureauhq/bureau/internal/schema"
)

// maxAlternatives is how many values the operator "in" takes.
const maxAlternatives = 100

// find returns the column that a filter or a sort names, or the problem of the input at path.
func (k *Kind) find(path, name string) (*column, *fault.FieldError) {
	if c := k.column(name); c != nil && c.class != object {
		return c, nil
	}
	return nil, misnamed(path, "field", name, k.paths(func(c *column) bool { return c.class != object }))
}

func misnamed(path, what, name string, allowed []string) *fault.FieldError {
	return new(schema.NotAllowed(path, name, allowed, "cannot have the %s '%s'", what, name))
}

func (c *column) operators() []string {
	switch {
	case c.class == list:
		return []string{"contains", "eq", "ne", "in", "empty"}
	case c.class == boolean || c.ref != "" || c.options() != nil:
		return []string{"eq", "ne", "in", "empty"}
	case c.class == text:
		return []string{"eq", "ne", "lt", "lte", "gt", "gte", "in", "contains", "empty"}
	default:
		return []string{"eq", "ne", "lt", "lte", "gt", "gte", "in", "empty"}
	}
}

var comparisons = map[string]string{"eq": "==", "ne": "!=", "lt": "<", "lte": "<=", "gt": ">", "gte": ">=", "contains": "contains"}

// filterScope gives a filter its one field, under a name that needs no quoting.
type filterScope struct{ field *expression.Field }

func (s filterScope) Field(string) (*expression.Field, error) { return s.field, nil }

func (filterScope) Names() []string { return nil }

// filter compiles field:operator:value, by way of the expression that says the same.
// Deleted records may hold a choice that has gone.
func (s scope) filter(path, filter string, deleted bool) (*expression.Expression, error) {
	name, rest, ok := strings.Cut(filter, ":")
	if !ok {
		return nil, fault.InvalidFields(fault.Field(path, "must have the form field:operator:value, such as created_at:gte:2025-05-01"))
	}
	c, field := s.flag(name)
	if c == nil {
		var problem *fault.FieldError
		if c, problem = s.kind.find(path, name); problem != nil {
			return nil, fault.InvalidFields(*problem)
		}
		field = s.value(c)
	}
	f := term{scope: s, column: c, field: field, path: path}
	if f.field.Resolve = nil; deleted && c.choices != nil {
		f.field.Choices = nil
	}
	operator, value, _ := strings.Cut(rest, ":")
	if operator == "contains" && c.class == text && c.Format == schema.Date {
		f.field.Type = expression.Text
	}
	source, err := f.source(operator, value)
	if err != nil {
		return nil, err
	}
	return s.r.Env(filterScope{f.field}).Where(path, source)
}

// A term is one filter while it is being read.
type term struct {
	scope
	column *column
	field  *expression.Field
	path   string
}

func (f term) refuse(format string, args ...any) error {
	return fault.InvalidFields(fault.Field(f.path, format, args...))
}

// source returns the filter as an expression about the field x.
func (f term) source(operator, value string) (string, error) {
	switch {
	case !slices.Contains(f.column.operators(), operator):
		return "", fault.InvalidFields(*misnamed(f.path, "operator", operator, f.column.operators()))
	case operator == "empty":
		if source := map[string]string{"": "x == nil", "true": "x == nil", "false": "x != nil"}[strings.ToLower(value)]; source != "" {
			return source, nil
		}
		return "", fault.InvalidFields(*misnamed(f.path, "value", value, []string{"true", "false"}))
	case value == "":
		return "", f.refuse("needs a value; %s:empty finds records without one", f.column.path)
	case operator == "contains" && f.column.class == text:
		return "x contains " + strconv.Quote(value), nil
	}
	values := []string{value}
	if operator == "in" {
		rows, err := csv.NewReader(strings.NewReader(value)).ReadAll()
		if err != nil || len(rows) != 1 || len(rows[0]) > maxAlternatives {
			return "", f.refuse(`must end in one CSV row of at most %d values, such as a,b,"c, d"`, maxAlternatives)
		}
		values = rows[0]
	}
	for i := range values {
		var err error
		if values[i], err = f.literal(values[i]); err != nil {
			return "", err
		}
	}
	switch among := " in [" + strings.Join(values, ", ") + "]"; {
	case f.column.class == list && operator == "ne":
		return "none(x, #" + among + ")", nil
	case f.column.class == list:
		return "any(x, #" + among + ")", nil
	case operator == "in":
		return "x" + among, nil
	}
	return "x " + comparisons[operator] + " " + values[0], nil
}

// literal reads a value of the field's type, and writes it as an expression has it.
func (f term) literal(value string) (string, error) {
	item := f.column.item()
	rules := schema.Field{Type: item.Type, Enum: f.field.Choices, Required: true, OrDate: item.Format == schema.DateTime}
	if item.Format == schema.Date || item.Format == schema.DateTime {
		rules.Format = item.Format
	}
	if f.column.ref != "" {
		id, err := f.identify(f.column, value)
		if _, isName := errors.AsType[*expression.Mistake](err); isName && f.column.ref == schema.Accounts {
			return "", f.refuse("must give %s the id or username of a member, or me, not '%s'", f.column.Name, value)
		} else if isName {
			return "", f.refuse("must give %s an id, not '%s'; to find records by a name, use query", f.column.Name, value)
		}
		return strconv.Quote(id), err
	}
	data, problems := rules.Check(f.path, schema.Marshal(value), schema.Lenient)
	if len(problems) > 0 {
		problems[0].Message = strings.Replace(problems[0].Message, "This field", "The value for "+f.column.Name, 1)
		return "", fault.InvalidFields(problems[0])
	}
	if item.Type == schema.String {
		return strconv.Quote(unquote(data)), nil
	} else if item.Type == schema.Number && !strings.ContainsAny(string(data), ".e") {
		return string(data) + ".0", nil // which may be too large for a whole number
	}
	return string(data), nil
}
