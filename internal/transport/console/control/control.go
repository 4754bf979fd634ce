// Package control turns stored values into what a person types, and back. There
// is one control for each type of field, and forms, filters and cells share them.
//
// A control never drops input. What it cannot read as its field's type is a
// problem that names the field, and the text stays in the form to be mended.
// Rules beyond the type, such as bounds, are left to the operation.
package control

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
)

// A Form is what the controls of one form share.
type Form struct {
	// Name keeps the ids of its elements apart from those of the page's other forms.
	Name string
	// Values holds what the controls hold, as a browser sends it.
	Values url.Values
	// Zone is the one in which times are typed.
	Zone *time.Location
	// Currency is that of amounts, unless a control named currency holds another.
	Currency  string
	Directory Directory
	// Adjust, if set, is given each member of a group, such as a row of a list, as that is made.
	Adjust func(*Control)
}

// A Control is the part of a form that stands for one field.
type Control struct {
	*schema.Field
	// Path is the name of its input. A second input adds a suffix that begins with #.
	Path               string
	Label, Placeholder string
	Autocomplete       string
	// Class names the style of a list whose rows are laid out in their own way.
	Class string
	// Suggest names a list that the browser knows, such as timeZone or currency.
	Suggest string
	// Labels are what a menu shows for its values, where that is not [ChoiceLabel].
	Labels map[string]string
	// Hidden is for a part that a row carries along unseen, such as its former name.
	Hidden bool
	// Unlabelled is for a part whose label only screen readers need.
	Unlabelled bool
	// Ordered gives the rows of a list buttons that move them.
	Ordered bool
	// Twice asks for a secret a second time.
	Twice bool
	// Focus puts the cursor here when the page opens.
	Focus    bool
	Problems []string

	form   *Form
	values url.Values
	kind   fieldType
	// depth counts the lists that the control is in.
	depth int
	// shared is set on a row whose inputs have the same names as the other rows'.
	shared bool
	// parts are the members of a group, and rows the items of a list, once made.
	parts []*Control
	rows  []*Row
	// namesakes are what a typed name may mean, and refused why a file was not taken.
	namesakes []Option
	refused   map[string]string
}

// A fieldType is how the values of one type of field are typed.
type fieldType interface {
	// widget names the template that draws the control.
	widget() string
	// fill puts a stored value, which is not empty, into the control.
	fill(c *Control, data json.RawMessage)
	// value reads a control that is not blank. Its problems have paths below path.
	value(c *Control, path string) (json.RawMessage, []fault.FieldError)
}

// New returns the control for a field.
func (f *Form) New(field *schema.Field) *Control {
	return &Control{
		Field: field, Path: field.Name, Label: FieldLabel(field), Autocomplete: "off",
		Ordered: field.Type == schema.Array && (field.Items.Type == schema.Object || field.Name == "choices"),
		form:    f, values: f.Values, kind: typeOf(field),
	}
}

// within returns the control for a part of c.
func (c *Control) within(field *schema.Field, path string) *Control {
	part := c.form.New(field)
	part.Path, part.values, part.depth = path, c.values, c.depth
	return part
}

// typeOf is the one place that decides which control a field gets.
func typeOf(f *schema.Field) fieldType {
	switch {
	case IsFile(f):
		return filesType{}
	case f.Secret:
		return secretType{}
	case f.Type == schema.Array && f.Items.Enum != nil:
		return choicesType{}
	case f.Type == schema.Array:
		return listType{}
	case f.Type == schema.Object && f.Items != nil:
		return pairsType{}
	case f.Type == schema.Object:
		return groupType{}
	case f.Enum != nil:
		return choiceType{}
	case f.Type == schema.Boolean:
		return checkboxType{}
	case f.RefersTo != "":
		return referenceType{}
	case f.Format == schema.Money:
		return moneyType{}
	case f.Type == schema.Integer || f.Type == schema.Number:
		return numberType{}
	case f.Format == schema.Date:
		return dateType{}
	case f.Format == schema.DateTime:
		return timeType{}
	case f.Type == schema.Any:
		return anyType{}
	case f.Format == schema.Expression:
		return expressionType{}
	default:
		return textType{}
	}
}

// Widget names the template that draws the control.
func (c *Control) Widget() string {
	if c.Hidden {
		return "hidden"
	}
	if c.kind.widget() == "text" && (c.Format == schema.Text || strings.Contains(c.Text(), "\n")) {
		return "textarea" // a one-line input would lose the line breaks
	}
	return c.kind.widget()
}

// Fill puts a stored value into the control, in place of what it held.
func (c *Control) Fill(data json.RawMessage) {
	for name := range c.values {
		if c.Owns(name) {
			delete(c.values, name)
		}
	}
	if c.rows = nil; !Empty(data) {
		c.kind.fill(c, data)
	}
}

// Owns reports whether the input with a name is the control's, or a part's.
func (c *Control) Owns(name string) bool {
	rest, ok := strings.CutPrefix(name, c.Path)
	return ok && (rest == "" || rest[0] == '#' || rest[0] == '.' && (c.Type == schema.Object || c.Type == schema.Array))
}

// Value returns what the control holds as its field's JSON, or nil if it is blank.
func (c *Control) Value() (json.RawMessage, []fault.FieldError) { return c.valueAt(c.Name) }

func (c *Control) valueAt(path string) (json.RawMessage, []fault.FieldError) {
	if c.kind != (checkboxType{}) && c.Blank() {
		return nil, nil
	}
	return c.kind.value(c, path)
}

// Blank reports whether nothing has been entered.
func (c *Control) Blank() bool {
	switch c.kind.(type) {
	case checkboxType:
		return c.Checked() == as[bool](c.Default)
	case groupType:
		return !slices.ContainsFunc(c.Parts(), func(part *Control) bool { return !part.Hidden && !part.Blank() })
	case listType, pairsType:
		return len(c.Rows()) == 0
	case choicesType, filesType:
		return len(c.texts()) == 0
	case timeType:
		return c.Text() == "" && c.Clock() == ""
	case secretType:
		return c.Text() == "" && c.values.Get(c.Path+againSuffix) == ""
	default:
		return strings.TrimSpace(c.Text()) == ""
	}
}

// Blame puts a problem beside the control, or the part of it, that the problem's
// path names. It reports false if the path is another field's.
func (c *Control) Blame(problem fault.FieldError) bool {
	rest, ok := strings.CutPrefix(problem.Field, c.Name)
	if ok = ok && (rest == "" || rest[0] == '[' || rest[0] == '.'); ok {
		c.blame(rest, problem)
	}
	return ok
}

func (c *Control) blame(rest string, problem fault.FieldError) {
	switch c.kind.(type) {
	case filesType:
		c.blameFile(rest, problem)
		return
	case groupType, listType, pairsType:
		if part, below := c.partAt(rest); part != nil {
			part.blame(below, problem)
			return
		}
	}
	c.Problems = append(c.Problems, Sentence(c.Label, problem, c.Enum == nil))
}

// FirstInvalid returns the control, or its first part, that has a problem, or nil.
func (c *Control) FirstInvalid() *Control {
	if c.Problems != nil || c.refused != nil {
		return c
	}
	parts := slices.Clone(c.parts)
	for _, row := range c.rows {
		parts = append(parts, row.Control)
	}
	for _, part := range parts {
		if invalid := part.FirstInvalid(); invalid != nil {
			return invalid
		}
	}
	return nil
}

// Text is what the control's main input holds. Of several values it is the last,
// since a ticked box follows the hidden input that stands for it unticked.
func (c *Control) Text() string {
	sent := c.values[c.Path]
	if len(sent) == 0 {
		return ""
	}
	if c.Secret {
		return sent[len(sent)-1]
	}
	return strings.ReplaceAll(sent[len(sent)-1], "\r\n", "\n")
}

func (c *Control) texts() []string {
	return slices.DeleteFunc(slices.Clone(c.values[c.Path]), func(text string) bool { return text == "" })
}

// ID is the id of the control's main element. One in a list has none, so that a
// script can copy its row.
func (c *Control) ID() string {
	if c.depth > 0 {
		return ""
	}
	return cmp.Or(c.form.Name, "f") + "-" + url.QueryEscape(c.Path)
}

// Composite reports whether the control has several inputs that share one label.
func (c *Control) Composite() bool {
	return c.Type == schema.Object || c.Type == schema.Array && !IsFile(c.Field)
}

// Wide reports whether the control takes a row of the form to itself.
func (c *Control) Wide() bool {
	widget := c.Widget()
	return slices.Contains([]string{"textarea", "expression", "choices", "files", "group"}, widget) || widget == "list" && c.keyed()
}

// Hint is what stands in the control while it is blank.
func (c *Control) Hint() string {
	if c.Placeholder != "" || c.Default == nil || c.Composite() {
		return c.Placeholder
	}
	blank := Form{Values: url.Values{}, Zone: c.form.Zone, Currency: c.form.currency(), Directory: c.form.Directory}
	usual := blank.New(c.Field)
	if usual.Fill(c.Default); c.Enum != nil {
		return "Default: " + c.optionText(usual.Text())
	}
	return usual.Text()
}

func problem(path, format string, args ...any) (json.RawMessage, []fault.FieldError) {
	return nil, []fault.FieldError{fault.Field(path, format, args...)}
}

// Empty reports whether a stored value is absent, null or without content.
func Empty(data json.RawMessage) bool {
	return slices.Contains([]string{"", "null", `""`, "[]", "{}"}, string(data))
}

// TextOf returns JSON text as it is, null as "", and any other value as JSON.
func TextOf(data json.RawMessage) string {
	var text string
	if json.Unmarshal(data, &text) != nil {
		return string(data)
	}
	return text
}

// as returns data as a T, or the zero T if it is something else.
func as[T any](data json.RawMessage) (value T) {
	_ = json.Unmarshal(data, &value)
	return value
}
