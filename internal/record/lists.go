package record

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
)

// edits is the part of an update that is not a field's new value.
type edits struct {
	Clear  []string    `json:"clear" is:"option,max=200,itemmax=100" doc:"Fields to empty."`
	Add    schema.Args `json:"add" is:"option,max=200" doc:"Items to add to lists: {\"tags\":[\"vip\"]}."`
	Remove schema.Args `json:"remove" is:"option,max=200" doc:"Items to take out of lists."`
}

// editLists applies the inputs remove and add. They work on the record as the
// transaction holds it, so concurrent writers lose none of each other's items.
func (r *Record) editLists(args schema.Args) (problems []fault.FieldError) {
	for _, input := range []string{"remove", "add"} {
		if isEmpty(args[input]) {
			continue
		}
		for path, data := range flatten(members(args[input])) {
			c := r.Kind.column(path)
			if c == nil || c.class != list || !c.writable {
				lists := r.Kind.paths(func(c *column) bool { return c.class == list && c.writable })
				problems = append(problems, schema.NotAllowed(input+"."+path, path, lists, "is not a field that holds a list"))
				continue
			}
			field := c.optional().Clone()
			if input == "remove" { // what a record has may be no longer allowed
				field.Items = &schema.Field{Type: c.Items.Type}
			}
			value, found := field.Check(input+"."+path, data, schema.Lenient)
			if problems = append(problems, found...); input == "remove" {
				r.setTexts(c, slices.DeleteFunc(r.texts(c), func(item string) bool { return hasFolded(items(value), item) }))
			} else if r.extend(c, items(value)); c.Max != nil && float64(len(r.texts(c))) > *c.Max {
				problems = append(problems, fault.Field(input+"."+path, "would make a list of more than %v items", *c.Max))
			}
		}
	}
	return problems
}

// flatten returns an object with the members of its custom_fields under their paths.
func flatten(args schema.Args) schema.Args {
	var custom schema.Args
	if json.Unmarshal(args[customFields.Name], &custom) == nil {
		delete(args, customFields.Name)
	}
	for name, data := range custom {
		args[customPrefix+name] = data
	}
	return args
}

// extend adds to a list the items that it lacks, whatever their case.
func (r *Record) extend(c *column, more []string) {
	all := r.texts(c)
	had := len(all)
	for _, item := range more {
		if !hasFolded(all, item) {
			all = append(all, item)
		}
	}
	if len(all) > had {
		r.setTexts(c, all)
	}
}

func hasFolded(list []string, item string) bool {
	return slices.ContainsFunc(list, func(has string) bool { return strings.EqualFold(has, item) })
}
