package control

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
)

// An Option is one thing that can be chosen.
type Option struct {
	Value string `json:"value"`
	Text  string `json:"text"`
	// Detail tells it from others of the same name.
	Detail string `json:"detail,omitempty"`
	// Alias is another name that finds it, such as a username.
	Alias  string `json:"-"`
	Chosen bool   `json:"-"`
	// Problem says why a file that was chosen has been refused.
	Problem string `json:"-"`
}

// Options returns a menu's entries, or a set's boxes. A value that is held but no
// longer on offer is among them, so that the form does not lose it.
func (c *Control) Options() (options []Option) {
	offered, held := cmp.Or(c.Items, c.Field).Enum, c.texts()
	for _, value := range slices.Concat(offered, held) {
		if !slices.ContainsFunc(options, func(o Option) bool { return o.Value == value }) {
			options = append(options, Option{Value: value, Text: c.optionText(value), Chosen: slices.Contains(held, value)})
		}
	}
	return options
}

func (c *Control) optionText(value string) string {
	if c.Type == schema.Boolean {
		return cmp.Or(c.Labels[value], YesNo(value == "true"))
	}
	return cmp.Or(c.Labels[value], ChoiceLabel(value))
}

// AsMenu returns a boolean field that is chosen from a menu, and so can be left blank.
func AsMenu(f *schema.Field) *schema.Field {
	menu := f.Clone()
	menu.Enum = []string{"true", "false"}
	return menu
}

// choiceType is one value out of several.
type choiceType struct{}

func (choiceType) widget() string { return "choice" }

func (choiceType) fill(c *Control, data json.RawMessage) { c.values.Set(c.Path, TextOf(data)) }

func (choiceType) value(c *Control, _ string) (json.RawMessage, []fault.FieldError) {
	if truth, err := strconv.ParseBool(c.Text()); err == nil && c.Type == schema.Boolean {
		return schema.Marshal(truth), nil
	}
	return schema.Marshal(c.Text()), nil
}

// choicesType is any of several values.
type choicesType struct{}

func (choicesType) widget() string { return "choices" }

func (choicesType) fill(c *Control, data json.RawMessage) { c.values[c.Path] = as[[]string](data) }

func (choicesType) value(c *Control, _ string) (json.RawMessage, []fault.FieldError) {
	return schema.Marshal(c.texts()), nil
}

// checkboxType is yes or no.
type checkboxType struct{}

func (checkboxType) widget() string { return "checkbox" }

func (checkboxType) fill(c *Control, data json.RawMessage) { c.values.Set(c.Path, string(data)) }

func (checkboxType) value(c *Control, _ string) (json.RawMessage, []fault.FieldError) {
	return schema.Marshal(c.Checked()), nil
}

// Checked reports whether a box is ticked, as it is at first if that is its default.
func (c *Control) Checked() bool { return cmp.Or(c.Text(), string(c.Default)) == "true" }
