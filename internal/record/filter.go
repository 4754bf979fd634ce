package record

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// maxAlternatives is how many values the operator "in" takes.
const maxAlternatives = 100

// An operand is a field as filters and sorts see it, built in or custom.
type operand struct {
	*schema.Field
	class          class
	sql            string
	isKey, anyCase bool
	isReference    bool
	// choices are the values that the workspace allows, if it sets them.
	choices []string
}

// operands finds a kind's operands by name.
type operands struct {
	kind    *Kind
	custom  []CustomField
	choices map[string][]string
	dialect db.Dialect
}

// find returns the operand with a name, or the problem of the input at path.
func (o operands) find(path, name string) (operand, *fault.FieldError) {
	if c := o.kind.column(name); c != nil && c.class != object {
		return operand{Field: c.Field, class: c.class, sql: c.Name, isKey: c == o.kind.key, anyCase: c.anyCase, isReference: c.ref != "", choices: o.choices[name]}, nil
	}
	for _, f := range o.custom {
		if name == customPrefix+f.Name {
			field := f.Schema()
			return operand{Field: field, class: classOf(field), sql: f.sql(o.dialect)}, nil
		}
	}
	allowed := slices.DeleteFunc(o.kind.Output.Names(), func(name string) bool { return name == o.kind.custom().Name })
	allowed = append(allowed, customNames(o.custom, customPrefix)...)
	return operand{}, misnamed(path, "field", name, allowed)
}

func misnamed(path, what, name string, allowed []string) *fault.FieldError {
	problem := fault.Field(path, "cannot have the %s '%s'", what, name)
	problem.AllowedValues, problem.Suggestion = allowed, schema.Nearest(name, allowed)
	return &problem
}

func (o operand) operators() []string {
	switch {
	case o.class == list:
		return []string{"contains", "eq", "ne", "in", "empty"}
	case o.class == boolean || o.isReference || o.Enum != nil || o.choices != nil:
		return []string{"eq", "ne", "in", "empty"}
	case o.class == text:
		return []string{"eq", "ne", "lt", "lte", "gt", "gte", "in", "contains", "empty"}
	default:
		return []string{"eq", "ne", "lt", "lte", "gt", "gte", "in", "empty"}
	}
}

// A condition is part of a WHERE clause. Users' values are only in its args.
type condition struct {
	sql  string
	args []any
}

var comparisons = map[string]string{"lt": " < ?", "lte": " <= ?", "gt": " > ?", "gte": " >= ?"}

// filter compiles field:operator:value.
func (o operands) filter(path, filter string) (condition, *fault.FieldError) {
	name, rest, ok := strings.Cut(filter, ":")
	if !ok {
		return condition{}, new(fault.Field(path, "must have the form field:operator:value, such as created_at:gte:2025-05-01"))
	}
	field, problem := o.find(path, name)
	if problem != nil {
		return condition{}, problem
	}
	operator, value, _ := strings.Cut(rest, ":")
	switch {
	case !slices.Contains(field.operators(), operator):
		return condition{}, misnamed(path, "operator", operator, field.operators())
	case operator == "empty":
		return field.emptiness(path, value)
	case value == "":
		return condition{}, new(fault.Field(path, "needs a value; %s:empty finds records without one", name))
	case operator == "contains" && field.class == text:
		return condition{`lower(` + field.sql + `) LIKE ? ESCAPE '\'`, []any{"%" + literally.Replace(lowerASCII(value)) + "%"}}, nil
	case comparisons[operator] != "":
		return field.comparison(path, operator, value)
	}
	values := []string{value}
	if operator == "in" {
		rows, err := csv.NewReader(strings.NewReader(value)).ReadAll()
		if err != nil || len(rows) != 1 || len(rows[0]) > maxAlternatives {
			return condition{}, new(fault.Field(path, `must end in one CSV row of at most %d values, such as a,b,"c, d"`, maxAlternatives))
		}
		values = rows[0]
	}
	c, problem := field.among(path, values, o.dialect)
	if operator == "ne" {
		c.sql = `(` + c.sql + `) IS NOT TRUE` // so that an empty field differs from any value
	}
	return c, problem
}

var literally = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

// lowerASCII is what lower() does to text in both databases.
func lowerASCII(s string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, s)
}

func (o operand) emptiness(path, value string) (condition, *fault.FieldError) {
	switch strings.ToLower(value) {
	case "", "true":
		return condition{sql: o.sql + ` IS NULL`}, nil
	case "false":
		return condition{sql: o.sql + ` IS NOT NULL`}, nil
	default:
		return condition{}, misnamed(path, "value", value, []string{"true", "false"})
	}
}

// lastMillisecond is how far the end of a day is from its start.
const lastMillisecond = int64(24*time.Hour/time.Millisecond) - 1

// span reads a value of the operand's type. A date stands for the whole of its
// day in UTC where a time is wanted; for any other value, first and last are one.
func (o operand) span(path, value string) (first, last any, problem *fault.FieldError) {
	field := schema.Field{Type: o.Type, Enum: o.Enum, Required: true}
	switch {
	case o.class == list:
		return lowerASCII(value), lowerASCII(value), nil
	case o.isReference && !strings.Contains(value, "_"): // a name, which would match nothing
		return nil, nil, new(fault.Field(path, "must give %s an id, not '%s'; to find records by a name, use query", o.Name, value))
	case o.choices != nil:
		field.Enum = o.choices
	case o.class == instant:
		if day, err := time.Parse(time.DateOnly, value); err == nil {
			return day.UnixMilli(), day.UnixMilli() + lastMillisecond, nil
		}
		field.Format = schema.DateTime
	case o.Format == schema.Date:
		field.Format = schema.Date
	}
	data, problems := field.Check(path, schema.Marshal(value), schema.Lenient)
	if len(problems) > 0 {
		problems[0].Message = strings.Replace(problems[0].Message, "This field", "The value for "+o.Name, 1)
		return nil, nil, &problems[0]
	}
	first, _ = o.class.decode(data) // Check has passed it
	return first, first, nil
}

func (o operand) comparison(path, operator, value string) (condition, *fault.FieldError) {
	bound, last, problem := o.span(path, value)
	if operator == "lte" || operator == "gt" {
		bound = last
	}
	if s, ok := bound.(string); ok {
		return condition{`lower(` + o.sql + `)` + comparisons[operator], []any{lowerASCII(s)}}, problem
	}
	return condition{o.sql + comparisons[operator], []any{bound}}, problem
}

// among is the condition that the operand, or one of its items, is one of the values.
func (o operand) among(path string, values []string, dialect db.Dialect) (c condition, problem *fault.FieldError) {
	for _, value := range values {
		first, last, problem := o.span(path, value)
		switch {
		case problem != nil:
			return c, problem
		case o.isKey:
			c.args = append(c.args, strings.ToLower(value))
		case o.anyCase:
			c.args = append(c.args, lowerASCII(value))
		case o.class == instant:
			c.args = append(c.args, first, last)
		default:
			c.args = append(c.args, first)
		}
	}
	in := ` IN (` + db.Placeholders(len(values)) + `)`
	switch {
	case o.isKey:
		c.sql = `natural_key` + in
	case o.anyCase:
		c.sql = `lower(` + o.sql + `)` + in
	case o.class == instant:
		c.sql = `(` + strings.Join(slices.Repeat([]string{o.sql + ` BETWEEN ? AND ?`}, len(values)), ` OR `) + `)`
	case o.class == list && dialect == db.SQLite:
		c.sql = fmt.Sprintf(`EXISTS (SELECT 1 FROM json_each(%s) WHERE lower(value)%s)`, o.sql, in)
	case o.class == list:
		c.sql = fmt.Sprintf(`EXISTS (SELECT 1 FROM json_array_elements_text(%s::json) WHERE lower(value COLLATE "C")%s)`, o.sql, in)
	default:
		c.sql = o.sql + in
	}
	return c, nil
}
