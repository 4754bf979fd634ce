package console

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bureauhq/bureau/internal/lib/currency"
	"github.com/bureauhq/bureau/internal/schema"
)

// A control is the part of a form that stands for one field.
type control struct {
	*schema.Field
	// Widget is textarea, select, checkbox, checkboxes, file, or the type of an input.
	Widget             string
	Label, Placeholder string
	Value              string
	// Choices are a menu's or a set of boxes', or the files already uploaded.
	Choices []choice
	// Suggest is where the script finds records to complete a reference with.
	Suggest      string
	Autocomplete string
	Problems     []string
	// Focus is set on the first control that has a problem.
	Focus bool
}

type choice struct {
	Value  string `json:"value"`
	Text   string `json:"text"`
	Chosen bool   `json:"-"`
}

// Wide reports whether the control takes a row to itself.
func (c *control) Wide() bool {
	return slices.Contains([]string{"checkboxes", "file"}, c.Widget) || c.Widget == "textarea" && c.Type != schema.Array
}

// Multiple reports whether the control takes several values.
func (c *control) Multiple() bool { return c.Type == schema.Array }

// Help is the field's documentation, with what its control adds to that.
func (c *control) Help() string {
	switch {
	case c.Secret && c.Min != nil:
		return fmt.Sprintf("%s At least %.0f characters.", c.Doc, *c.Min)
	case strings.EqualFold(c.Doc, c.Label+"."):
		return ""
	case isMoney(c.Field):
		return "Such as 1250 or 19.99."
	case c.Widget == "textarea" && isLines(c.Field):
		return c.Doc + " One on each line."
	case c.Widget == "textarea" && c.Format != schema.Text:
		return c.Doc + " As JSON."
	case c.Format == schema.DateTime:
		return c.Doc + " In UTC."
	}
	return c.Doc
}

var inputTypes = map[schema.Format]string{
	schema.Email: "email", schema.URL: "url", schema.Date: "date", schema.DateTime: "datetime-local", schema.Text: "textarea",
}

// newControl returns the control for a field, holding the values given.
func newControl(f *schema.Field, given []string) *control {
	c := &control{Field: f, Label: labelOf(f), Widget: "text", Placeholder: textOf(f.Default), Autocomplete: "off"}
	if len(given) > 0 {
		c.Value = strings.Join(given, "\n")
	}
	switch {
	case f.IsFile():
		c.Widget = "file"
	case f.Secret:
		c.Widget, c.Value, c.Autocomplete = "password", "", "new-password"
	case f.Enum != nil:
		c.offer("select", choicesOf(f.Enum), given)
	case f.Type == schema.Array && f.Items.Enum != nil:
		c.offer("checkboxes", choicesOf(f.Items.Enum), given)
	case f.Type == schema.Boolean:
		c.Widget = "checkbox"
	case f.Type == schema.Array || f.Type == schema.Object || f.Type == schema.Any:
		c.Widget, c.Placeholder = "textarea", ""
	case (f.Type == schema.Integer || f.Type == schema.Number) && f.Format != schema.Bytes:
		c.Widget = "number"
	default:
		c.Widget = cmp.Or(inputTypes[f.Format], "text")
	}
	return c
}

// offer makes the control a choice. A value that is not on offer is added, so
// that the form does not lose it.
func (c *control) offer(widget string, choices []choice, given []string) {
	c.Widget, c.Choices = widget, slices.Clone(choices)
	for _, value := range given {
		if i := slices.IndexFunc(c.Choices, func(ch choice) bool { return ch.Value == value }); i >= 0 {
			c.Choices[i].Chosen = true
		} else if value != "" {
			c.Choices = append(c.Choices, choice{value, value, true})
		}
	}
}

func choicesOf(values []string) (choices []choice) {
	for _, value := range values {
		choices = append(choices, choice{Value: value, Text: value})
	}
	return choices
}

func labelOf(f *schema.Field) string {
	if _, member, nested := strings.Cut(f.Name, "."); nested {
		return label(member)
	}
	if f.IsFile() && (f.Name == "input" || f.Name == "id") {
		if f.Type == schema.Array {
			return "Files"
		}
		return "File"
	}
	return label(f.Name)
}

// isLines reports whether a field is a list that is typed one item to a line.
func isLines(f *schema.Field) bool {
	return f.Type == schema.Array && f.Items.Type != schema.Object && f.Items.Type != schema.Any
}

// isMoney reports whether a field is in minor units, which people do not type.
func isMoney(f *schema.Field) bool {
	return f.Type == schema.Integer && strings.HasSuffix(f.Name, "_cents")
}

// localTime is how a datetime-local input writes a time.
const localTime = "2006-01-02T15:04"

// typed returns a stored value as it would be typed into the field's control.
func typed(f *schema.Field, data json.RawMessage, currency string) (given []string) {
	switch {
	case blank(data):
	case isLines(f):
		for _, item := range as[[]json.RawMessage](data) {
			given = append(given, textOf(item))
		}
	case isMoney(f):
		given = []string{strings.ReplaceAll(strings.TrimSuffix(money(as[int64](data), currency), " "+currency), ",", "")}
	case f.Format == schema.DateTime:
		given = []string{as[time.Time](data).UTC().Format(localTime)}
	default:
		given = []string{textOf(data)}
	}
	return given
}

// tidy returns what a control sent without what browsers add: carriage returns,
// and blank lines in a list. A list has one value for each item.
func tidy(f *schema.Field, sent []string) (given []string) {
	for _, value := range sent {
		if !f.Secret {
			value = strings.ReplaceAll(value, "\r\n", "\n")
		}
		if !isLines(f) {
			given = append(given, value)
			continue
		}
		for line := range strings.Lines(value) {
			given = append(given, strings.TrimSpace(line))
		}
	}
	given = slices.DeleteFunc(given, func(value string) bool { return value == "" })
	if !isLines(f) && len(given) > 1 {
		return given[len(given)-1:] // a box's own value follows the "false" that stands for it unticked
	}
	return given
}

// encode returns what was typed as the field's JSON. What cannot be read as the
// field's type stays text, for the pipeline to refuse.
func encode(f *schema.Field, given []string, currency string) json.RawMessage {
	if isLines(f) {
		items := []json.RawMessage{}
		for _, item := range given {
			items = append(items, encode(f.Items, []string{item}, ""))
		}
		return schema.Marshal(items)
	}
	text := strings.Join(given, "")
	if t, err := time.Parse(localTime, text); err == nil && f.Format == schema.DateTime {
		return schema.Marshal(t)
	}
	if isMoney(f) {
		text = minorUnits(text, currency)
	}
	loose := schema.Field{Type: f.Type, Format: f.Format}
	if f.Type == schema.Array || f.Type == schema.Object || f.Type == schema.Any {
		if json.Valid([]byte(text)) {
			return json.RawMessage(text)
		}
	} else if value, _ := loose.Check(f.Name, schema.Marshal(text), schema.Lenient); value != nil && f.Type != schema.String {
		return value
	}
	return schema.Marshal(text)
}

// minorUnits turns 19.99 into 1999 by moving the point, which rounds nothing.
func minorUnits(amount, code string) string {
	whole, fraction, _ := strings.Cut(amount, ".")
	digits := currency.Decimals(code)
	fraction = strings.TrimRight(fraction, "0")
	if len(fraction) > digits {
		return amount
	}
	minor, err := strconv.ParseInt(whole+fraction+strings.Repeat("0", digits-len(fraction)), 10, 64)
	if err != nil {
		return "?" // not the amount itself, which might pass for a number of minor units
	}
	return strconv.FormatInt(minor, 10)
}
