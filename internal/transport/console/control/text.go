package control

import (
	"encoding/json"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
)

// textType is text of one line or several.
type textType struct{}

func (textType) widget() string { return "text" }

func (textType) fill(c *Control, data json.RawMessage) { c.values.Set(c.Path, TextOf(data)) }

func (textType) value(c *Control, path string) (json.RawMessage, []fault.FieldError) {
	if !schema.IsText(c.Text()) { // which encoding would alter
		return problem(path, "must be UTF-8 text without NUL characters")
	}
	return schema.Marshal(c.Text()), nil
}

// InputMode names the keyboard that a phone should offer. The input's type stays
// text, since a browser sends nothing for a number that it cannot read.
func (c *Control) InputMode() string {
	switch {
	case c.Format == schema.Email:
		return "email"
	case c.Format == schema.URL:
		return "url"
	case c.Format == schema.Phone || strings.Contains(c.Name, "phone"):
		return "tel"
	case c.Format == schema.Bytes || c.Format == schema.Seconds || c.Min == nil || *c.Min < 0:
		return "" // the keyboards for numbers lack letters, colons and the minus sign
	case c.Type == schema.Integer || c.Type == schema.Number:
		return "decimal"
	}
	return ""
}

// secretType is a password, which no page ever holds.
type secretType struct{}

const againSuffix = "#again"

func (secretType) widget() string { return "secret" }

func (secretType) fill(*Control, json.RawMessage) {}

func (secretType) value(c *Control, path string) (json.RawMessage, []fault.FieldError) {
	if again := c.Path + againSuffix; c.values.Has(again) && c.values.Get(again) != c.Text() {
		return problem(path, "was not typed the same both times")
	}
	return schema.Marshal(c.Text()), nil
}

// expressionType is text in the language of conditions.
type expressionType struct{ textType }

func (expressionType) widget() string { return "expression" }

// anyType is a value of no declared type. What is typed is text, which operations
// read as the type that they need. A stored value that was not edited stays as it is.
type anyType struct{}

func (anyType) widget() string { return "text" }

func (anyType) fill(c *Control, data json.RawMessage) {
	c.values.Set(c.Path, TextOf(data))
	c.values.Set(c.Path+pickedSuffix, string(data))
}

func (anyType) value(c *Control, path string) (json.RawMessage, []fault.FieldError) {
	if stored := json.RawMessage(c.Picked()); json.Valid(stored) && TextOf(stored) == c.Text() {
		return stored, nil
	}
	return textType{}.value(c, path)
}

// Untyped reports whether the control carries its stored value along, in [Control.Picked].
func (c *Control) Untyped() bool { return c.kind == (anyType{}) }
