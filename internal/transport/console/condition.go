package console

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/console/control"
)

// A conditionEditor is the form that adds one condition to a list's filter. Its
// address names the field in "where", and the form adds "is" and "value".
type conditionEditor struct {
	Label    string
	Controls []*control.Control
	Hidden   url.Values
	Cancel   string
}

// byExpression stands in "where" for a condition that is written out.
const byExpression = "*"

// notEmpty is the comparison that a filter writes as empty:false.
const notEmpty = "set"

var comparisonTexts = map[string]string{
	"eq": "is", "ne": "is not", "contains": "contains", "in": "is one of", "empty": "is empty", notEmpty: "is not empty",
	"gt": "is over", "gte": "is at least", "lt": "is under", "lte": "is at most",
}

// comparisonsFor returns what a condition can ask of a field, the likeliest first, and their wording.
func comparisonsFor(f *schema.Field) (names []string, texts map[string]string) {
	texts = maps.Clone(comparisonTexts)
	switch {
	case f.Type == schema.Array:
		names, texts["eq"], texts["ne"] = []string{"eq", "ne"}, "has", "does not have"
	case f.Type == schema.Boolean:
		names = []string{"eq"}
	case f.Enum != nil || f.RefersTo != "":
		names = []string{"eq", "ne"}
	case isDay(f):
		names = []string{"eq", "lt", "lte", "gt", "gte"}
		maps.Copy(texts, map[string]string{"eq": "is on", "lt": "is before", "lte": "is on or before", "gt": "is after", "gte": "is on or after"})
	case f.Type == schema.String:
		names = []string{"contains", "eq", "ne"}
	default:
		names = []string{"eq", "gt", "gte", "lt", "lte", "ne"}
	}
	return append(names, "empty", notEmpty), texts
}

func (v *visit) filterable(g *group) []*schema.Field {
	return slices.DeleteFunc(v.recordFields(g), func(f *schema.Field) bool { return cmp.Or(f.Items, f).Type == schema.Object })
}

// filterMenu leads to the editor for each field.
func (v *visit) filterMenu(g *group, query url.Values) (links []link) {
	with := func(text string, pairs ...string) {
		links = append(links, link{Text: text, Href: v.withQuery(changed(pageState(query), pairs...))})
	}
	for _, f := range v.filterable(g) {
		with(control.FieldLabel(f), "where", f.Name)
	}
	if g.list.Input.Lookup("where") != nil {
		with("By an expression", "where", byExpression)
	}
	if g.has("restore") {
		with("Deleted only", "deleted", "true")
	}
	return links
}

// editCondition returns the editor that an address asks for. Once that has been filled
// in it returns the query to go on to instead.
func (v *visit) editCondition(g *group, query url.Values) (editor *conditionEditor, next url.Values) {
	state, controls := pageState(query), v.newControls()
	controls.Name, controls.Values = "condition", changed(query)
	editor = &conditionEditor{Hidden: changed(state, "where", query.Get("where")), Cancel: v.withQuery(state)}
	if query.Get("where") == byExpression {
		c := controls.New(&schema.Field{Name: "expression", Type: schema.String, Format: schema.Expression})
		editor.Label, editor.Controls, editor.Hidden = "Expression", []*control.Control{c}, changed(state, "expression", "")
		c.Focus, c.Unlabelled = true, true
		return editor, nil
	}
	f := fieldNamed(v.filterable(g), query.Get("where"))
	if f == nil {
		return nil, nil
	}
	names, texts := comparisonsFor(f)
	controls.Values.Set("is", cmp.Or(query.Get("is"), names[0]))
	is, value := controls.New(&schema.Field{Name: "is", Type: schema.String, Enum: names, Required: true}), controls.New(operandOf(f))
	is.Label, is.Labels, is.Unlabelled, value.Unlabelled, value.Focus = "Comparison", texts, true, true, true
	editor.Label, editor.Controls = control.FieldLabel(f), []*control.Control{is, value}
	if f.Format == schema.Money && g.get.Output.Lookup("currency") != nil {
		code := controls.New(&schema.Field{Name: "currency", Type: schema.String})
		code.Placeholder, code.Suggest, code.Unlabelled = v.currency, "currency", true
		editor.Controls = append(editor.Controls, code)
	}
	if !query.Has("is") {
		return editor, nil
	}
	filters := v.filtersFrom(f, is.Text(), value)
	if filters == nil {
		return editor, nil
	}
	if len(editor.Controls) > 2 && !strings.Contains(filters[0], ":empty:") { // amounts compare only within one currency
		state["filter"] = slices.DeleteFunc(state["filter"], func(filter string) bool { return strings.HasPrefix(filter, currencyFilter) })
		filters = append(filters, currencyFilter+strings.ToUpper(cmp.Or(strings.TrimSpace(query.Get("currency")), v.currency)))
	}
	state["filter"] = append(state["filter"], filters...)
	return nil, state
}

const currencyFilter = "currency:eq:"

// operandOf returns the field of the value that a condition compares a field with.
func operandOf(f *schema.Field) *schema.Field {
	item := cmp.Or(f.Items, f)
	operand := &schema.Field{Name: "value", Type: item.Type, RefersTo: cmp.Or(item.RefersTo, f.RefersTo), Enum: item.Enum}
	switch {
	case isDay(item):
		operand.Format = schema.Date
	case item.Format == schema.Money:
		operand.Format = schema.Money
	case item.Type == schema.Boolean:
		return control.AsMenu(operand)
	case item.Enum != nil:
		return &schema.Field{Name: "value", Type: schema.Array, Items: operand}
	}
	return operand
}

// filtersFrom returns what an editor asks for, or nil after blaming its value.
func (v *visit) filtersFrom(f *schema.Field, comparison string, c *control.Control) (filters []string) {
	if comparison == "empty" || comparison == notEmpty {
		return []string{f.Name + ":empty:" + strconv.FormatBool(comparison == "empty")}
	}
	value, problems := c.Value()
	if value == nil && problems == nil {
		problems = []fault.FieldError{fault.Field(c.Name, "is required")}
	}
	if problems != nil {
		c.Blame(problems[0])
		return nil
	}
	choices := as[[]string](value)
	if choices == nil {
		choices = []string{control.TextOf(value)}
	}
	if len(choices) > 1 && comparison == "eq" {
		var list strings.Builder
		_ = csv.NewWriter(&list).WriteAll([][]string{choices}) // a builder cannot fail
		return []string{f.Name + ":in:" + strings.TrimSuffix(list.String(), "\n")}
	}
	for _, choice := range choices {
		filters = append(filters, f.Name+":"+comparison+":"+choice)
	}
	return filters
}

// conditions words each condition that is in force, and leads to the page without it.
func (v *visit) conditions(g *group, query url.Values) (links []link) {
	state, currency := pageState(query), v.currency
	for _, filter := range state["filter"] {
		if code, ok := strings.CutPrefix(filter, currencyFilter); ok {
			currency = strings.ToUpper(code)
		}
	}
	for i, filter := range state["filter"] {
		rest := changed(state)
		rest["filter"] = slices.Delete(rest["filter"], i, i+1)
		links = append(links, link{Text: v.describeFilter(g, filter, currency), Href: v.withQuery(rest)})
	}
	if state.Has("expression") {
		links = append(links, link{Text: state.Get("expression"), Href: v.withQuery(changed(state, "expression", ""))})
	}
	if state.Has("deleted") {
		links = append(links, link{Text: "Deleted only", Href: v.withQuery(changed(state, "deleted", ""))})
	}
	return links
}

func (v *visit) describeFilter(g *group, filter, currency string) string {
	parts := append(strings.SplitN(filter, ":", 3), "", "")
	f, comparison, operands := fieldNamed(v.recordFields(g), parts[0]), parts[1], parts[2:3]
	if f == nil {
		return v.nameIDs(filter)
	}
	switch comparison {
	case "empty":
		if operands = nil; parts[2] == "false" {
			comparison = notEmpty
		}
	case "in":
		operands, _ = csv.NewReader(strings.NewReader(parts[2])).Read() // the list itself says what is wrong
	}
	for i, operand := range operands {
		operands[i] = v.describeOperand(cmp.Or(f.Items, f), operand, currency)
	}
	_, texts := comparisonsFor(f)
	return strings.TrimSpace(control.FieldLabel(f) + " " + cmp.Or(texts[comparison], comparison) + " " + strings.Join(operands, ", "))
}

func (v *visit) describeOperand(f *schema.Field, operand, currency string) string {
	switch day, err := time.Parse(time.DateOnly, operand); {
	case f.Format == schema.Money:
		return control.Money(as[int64](json.RawMessage(operand)), currency)
	case f.Type == schema.Boolean:
		return control.YesNo(operand == "true")
	case f.RefersTo != "":
		return v.Describe(operand).Text
	case f.Enum != nil:
		return control.ChoiceLabel(operand)
	case isDay(f) && err == nil:
		return day.Format(dayLayout)
	}
	return operand
}
