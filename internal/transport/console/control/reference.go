package control

import (
	"encoding/json"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

// A Directory knows things by name, as far as the person may see them. A target is
// a field's RefersTo.
type Directory interface {
	// Describe returns the name of what has an id. It is never the id itself.
	Describe(id string) Option
	// Named returns all of a target that have exactly this name, in any letter case.
	Named(target, name string) ([]Option, error)
	// SearchAddress is where a script gets a target's options for a typed query.
	SearchAddress(target string) string
	// UploadAddress is where a script sends a file, or "" if the person may store none.
	UploadAddress() string
}

// referenceType is a record or a person, chosen by name.
//
// The input holds the name. A hidden one holds what was picked, as "ID NAME", and
// counts only while the name is unchanged. Any other name is looked up, and if it has
// several matches, each is offered as a button with the hidden input's name.
type referenceType struct{}

const pickedSuffix = "#picked"

func (referenceType) widget() string { return "reference" }

func (referenceType) fill(c *Control, data json.RawMessage) {
	id := TextOf(data)
	name := strings.Join(strings.Fields(c.form.Directory.Describe(id).Text), " ")
	c.values.Set(c.Path, name)
	c.values.Set(c.Path+pickedSuffix, id+" "+name)
}

func (referenceType) value(c *Control, path string) (json.RawMessage, []fault.FieldError) {
	text := strings.TrimSpace(c.Text())
	if id, name, _ := strings.Cut(c.Picked(), " "); id != "" && strings.EqualFold(strings.Join(strings.Fields(name), " "), strings.Join(strings.Fields(text), " ")) {
		return schema.Marshal(id), nil
	}
	if isID(text) {
		return schema.Marshal(text), nil
	}
	found, err := c.form.Directory.Named(c.RefersTo, text)
	switch {
	case err != nil:
		return problem(path, "could not be looked up. %s", strings.TrimSuffix(fault.From(err).Message, "."))
	case len(found) == 0:
		return problem(path, "has no match for '%s'. Choose from the list, or type the name in full", text)
	case len(found) > 1:
		c.namesakes = found
		return problem(path, "has %d matches for '%s'. Choose one", len(found), text)
	}
	return schema.Marshal(found[0].Value), nil
}

func isID(text string) bool { return ids.Valid(text) || text == op.SystemAccount }

// Picked is what the hidden input holds, or else the namesake that was chosen after it.
func (c *Control) Picked() string {
	sent := c.values[c.Path+pickedSuffix]
	if len(sent) == 0 {
		return ""
	}
	return sent[len(sent)-1]
}

// Reference returns the control with a name in place of an id that was pasted into it.
func (c *Control) Reference() *Control {
	if text := strings.TrimSpace(c.Text()); isID(text) && c.Problems == nil {
		c.Fill(schema.Marshal(text))
	}
	return c
}

// Namesakes are what the typed name may mean, if that is more than one thing. A row
// of a list has none to show, since the rows could not each have a set of buttons.
func (c *Control) Namesakes() []Option {
	if c.shared {
		return nil
	}
	return c.namesakes
}

// SearchAddress is where the script finds what the control can hold.
func (c *Control) SearchAddress() string {
	if IsFile(c.Field) {
		return c.form.Directory.SearchAddress(schema.Files)
	}
	return c.form.Directory.SearchAddress(c.RefersTo)
}
