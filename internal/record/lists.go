package record

import (
	"context"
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
func (w *Writer) editLists(ctx context.Context, r *Record, args schema.Args) (problems []fault.FieldError, err error) {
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
			var found []fault.FieldError
			if input == "add" {
				found = r.addItems(c, data)
			} else if found, err = w.removeItems(ctx, r, c, data); err != nil {
				return nil, err
			}
			problems = append(problems, found...)
		}
	}
	return problems, nil
}

func (r *Record) addItems(c *column, data json.RawMessage) []fault.FieldError {
	value, problems := c.optional().Check("add."+c.path, data, schema.Lenient)
	if r.extend(c, items(value)); c.Max != nil && float64(len(r.texts(c))) > *c.Max {
		problems = append(problems, fault.Field("add."+c.path, "would make a list of more than %v items", *c.Max))
	}
	return problems
}

// removeItems takes out items, whether they are named as they are stored or as they could be added.
func (w *Writer) removeItems(ctx context.Context, r *Record, c *column, data json.RawMessage) ([]fault.FieldError, error) {
	loose := c.optional().Clone()
	loose.Items = &schema.Field{Type: c.Items.Type} // what a record has may be no longer allowed
	value, problems := loose.Check("remove."+c.path, data, schema.Lenient)
	unwanted := items(value)
	for _, item := range unwanted {
		if c.ref == schema.Accounts {
			id, err := Member(ctx, w.tx.DB.Handle, w.tx.Caller.AccountID, item)
			if err != nil {
				return nil, err
			}
			unwanted = append(unwanted, id)
		} else if stored, _ := c.Items.Check(c.path, schema.Marshal(item), schema.Lenient); stored != nil {
			unwanted = append(unwanted, unquote(stored))
		}
	}
	r.setTexts(c, slices.DeleteFunc(r.texts(c), func(item string) bool { return hasFolded(unwanted, item) }))
	return problems, nil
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
