package control

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
)

// A Row is one item of a list.
//
// The rows of a list of plain values all use the list's own path, and are told
// apart by their order. A row with parts of its own has a Key instead: the list's
// path holds the keys in order, and the parts are at PATH.KEY.
type Row struct {
	*Control
	Key string
	// List is the path of the list.
	List string
}

// listType is any number of values in order, each in its own control.
type listType struct{}

func (listType) widget() string { return "list" }

func (listType) fill(c *Control, data json.RawMessage) {
	for i, item := range as[[]json.RawMessage](data) {
		row := c.newRow(strconv.Itoa(i))
		if row.Fill(item); c.keyed() {
			c.values.Add(c.Path, row.Key)
			continue
		}
		for _, suffix := range suffixes {
			c.values.Add(c.Path+suffix, strings.ReplaceAll(row.values.Get(c.Path+suffix), "\n", " "))
		}
	}
}

func (listType) value(c *Control, path string) (json.RawMessage, []fault.FieldError) {
	var items []json.RawMessage
	var problems []fault.FieldError
	for i, row := range c.Rows() {
		item, found := row.valueAt(fmt.Sprintf("%s[%d]", path, i))
		items, problems = append(items, item), append(problems, found...)
	}
	if problems != nil {
		return nil, problems
	}
	return schema.Marshal(items), nil
}

// suffixes are those of all the inputs that a plain value can have.
var suffixes = []string{"", clockSuffix, pickedSuffix}

func (c *Control) keyed() bool {
	return c.Type == schema.Object || c.Items.Type == schema.Object || c.Items.Type == schema.Array
}

// newRow returns a row that is not yet part of the list.
func (c *Control) newRow(key string) *Row {
	item := c.Items.Clone()
	item.Name, item.RefersTo, item.Doc = c.Name, cmp.Or(item.RefersTo, c.RefersTo), ""
	switch {
	case c.Type == schema.Object:
		item.Name = pairValue
		item = &schema.Field{Type: schema.Object, Fields: []*schema.Field{{Name: pairName, Type: schema.String}, item}}
	case item.Type == schema.Boolean:
		item = AsMenu(item) // an unticked box could not be told from an empty row
	}
	row := &Row{Control: c.within(item, c.Path), List: c.Path}
	if row.Label, row.Labels, row.depth = c.Label, c.Labels, c.depth+1; c.keyed() {
		row.Key, row.Path = key, c.Path+"."+key
	} else {
		row.values, row.shared = url.Values{}, true
	}
	return row
}

// Rows returns the rows of a list in which something has been entered.
func (c *Control) Rows() []*Row {
	if c.rows != nil {
		return c.rows
	}
	c.rows = []*Row{}
	for i, sent := range c.values[c.Path] {
		if c.keyed() {
			if slices.Index(c.values[c.Path], sent) == i {
				c.rows = append(c.rows, c.newRow(sent))
			}
			continue
		}
		for line := range strings.SplitSeq(sent, "\n") {
			row := c.newRow("")
			for _, suffix := range suffixes {
				if all := c.values[c.Path+suffix]; i < len(all) {
					row.values.Set(c.Path+suffix, all[i])
				}
			}
			row.values.Set(c.Path, strings.TrimSpace(line))
			c.rows = append(c.rows, row)
		}
	}
	c.rows = slices.DeleteFunc(c.rows, (*Row).Blank)
	return c.rows
}

// Spare returns the empty row that follows the others. The script copies it when it
// is filled in, and gives each copy a key of its own.
func (c *Control) Spare() *Row {
	for n := len(c.values[c.Path]); ; n++ {
		if key := "new" + strconv.Itoa(n); !slices.Contains(c.values[c.Path], key) {
			row := c.newRow(key)
			row.values, row.Focus = url.Values{}, c.Focus && row.shared
			return row
		}
	}
}

// pairsType is an object whose names are free: a list of a name and a value.
type pairsType struct{}

const pairName, pairValue = "name", "value"

func (pairsType) widget() string { return "list" }

func (pairsType) fill(c *Control, data json.RawMessage) {
	var pairs []schema.Args
	members := as[schema.Args](data)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		pairs = append(pairs, schema.Args{pairName: schema.Marshal(name), pairValue: members[name]})
	}
	listType{}.fill(c, schema.Marshal(pairs))
}

func (pairsType) value(c *Control, path string) (json.RawMessage, []fault.FieldError) {
	members := schema.Args{}
	var problems []fault.FieldError
	for _, row := range c.Rows() {
		name := strings.TrimSpace(row.Part(pairName).Text())
		value, found := row.Part(pairValue).valueAt(path + "." + name)
		switch {
		case found != nil:
			problems = append(problems, found...)
		case name == "":
			problems = append(problems, fault.Field(path, "has a value without a name"))
		case value == nil:
			problems = append(problems, fault.Field(path+"."+name, "is required"))
		case members[name] != nil:
			problems = append(problems, fault.Field(path, "has '%s' twice", name))
		}
		members[name] = value
	}
	if problems != nil {
		return nil, problems
	}
	return members.JSON(), nil
}

// groupType is an object with fixed names: a control for each.
type groupType struct{}

func (groupType) widget() string { return "group" }

func (groupType) fill(c *Control, data json.RawMessage) {
	members := as[schema.Args](data)
	for _, part := range c.Parts() {
		part.Fill(members[part.Name])
	}
}

func (groupType) value(c *Control, path string) (json.RawMessage, []fault.FieldError) {
	members := schema.Args{}
	var problems []fault.FieldError
	for _, part := range c.Parts() {
		value, found := part.valueAt(path + "." + part.Name)
		if problems = append(problems, found...); value != nil {
			members[part.Name] = value
		}
	}
	if problems != nil {
		return nil, problems
	}
	return members.JSON(), nil
}

// Parts returns the controls of a group's members.
func (c *Control) Parts() []*Control {
	if c.parts == nil {
		for _, f := range c.Fields {
			part := c.within(f, c.Path+"."+f.Name)
			if c.parts = append(c.parts, part); c.form.Adjust != nil {
				c.form.Adjust(part)
			}
		}
	}
	return c.parts
}

// Part returns the control of a group's member, or nil.
func (c *Control) Part(name string) *Control {
	if i := slices.Index(c.Names(), name); i >= 0 {
		return c.Parts()[i]
	}
	return nil
}

// partAt returns the part that a path such as [2].name begins with, and what follows.
func (c *Control) partAt(path string) (part *Control, rest string) {
	if i, rest, ok := cutIndex(path); ok && c.Type == schema.Array && i < len(c.Rows()) {
		return c.Rows()[i].Control, rest
	}
	try := func(name string, candidate *Control) {
		after, ok := strings.CutPrefix(path, "."+name)
		if ok && (after == "" || after[0] == '.' || after[0] == '[') && (part == nil || len(after) < len(rest)) {
			part, rest = candidate, after
		}
	}
	for _, member := range c.Parts() {
		try(member.Name, member)
	}
	if c.kind == (pairsType{}) {
		for _, row := range c.Rows() {
			try(strings.TrimSpace(row.Part(pairName).Text()), row.Part(pairValue))
		}
	}
	return part, rest
}

// cutIndex splits [2].name into 2 and .name.
func cutIndex(path string) (index int, rest string, ok bool) {
	digits, rest, _ := strings.Cut(strings.TrimPrefix(path, "["), "]")
	index, err := strconv.Atoi(digits)
	return index, rest, err == nil && index >= 0 && strings.HasPrefix(path, "[")
}
