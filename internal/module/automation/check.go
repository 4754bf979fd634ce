package automation

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/expression"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/literal"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
)

// check finds the mistakes in some steps that their operations' schemas and their
// expressions show.
func (c compiler) check(steps []Step) error {
	var found []error
	for i, step := range steps {
		s, err := c.step(steps, i)
		if found = append(found, err); s.o != nil {
			found = append(found, invalidAt(argumentsPath(i), checkArguments(s.o, step.Arguments)))
			c.noteShown(s.o)
		}
		if s.list != nil && s.list.Constant() {
			found = append(found, invalidAt(fmt.Sprintf("steps[%d].", i), checkEach(step.Each)))
		}
	}
	return handler.JoinInvalid(found...)
}

// checkLiterals has the record engine check the arguments that hold no expression. A
// chain is spared this, since its first step may define the choice that its second uses.
func checkLiterals(ctx context.Context, tx *handler.Tx, steps []Step) error {
	var found []error
	for i, step := range steps {
		o := findOperation(tx.Catalog, step.Operation)
		if o == nil || !tx.May(o.ID) {
			continue
		}
		var literals schema.Args
		if err := json.Unmarshal(withoutTemplates(gjson.ParseBytes(step.Arguments.JSON())), &literals); err != nil {
			return err
		}
		problems, err := literal.Check(ctx, tx, o, literals)
		found = append(found, err, invalidAt(argumentsPath(i), problems))
	}
	return handler.JoinInvalid(found...)
}

func argumentsPath(step int) string { return fmt.Sprintf("steps[%d].arguments.", step) }

// invalidAt returns the error for problems whose paths follow a prefix, or nil if there are none.
func invalidAt(prefix string, problems []fault.FieldError) error {
	if len(problems) == 0 {
		return nil
	}
	for i := range problems {
		problems[i].Field = prefix + problems[i].Field
	}
	return fault.InvalidFields(problems...)
}

// noteShown adds to the request's permits the read of what an operation answers with.
func (c compiler) noteShown(o *op.Operation) {
	shown := []string{o.Shows, o.Group() + ".get"}
	if o.Scope == "" { // it may show records of any kind
		for _, k := range record.Of(c.r).Kinds() {
			shown = append(shown, k.Op("get"))
		}
	}
	for _, id := range shown {
		_ = c.r.Permit(id) // what the maker may not read, its runs never hold
	}
}

// checkEach checks a list that is written out.
func checkEach(list json.RawMessage) []fault.FieldError {
	if parsed := gjson.ParseBytes(list); parsed.Type != gjson.Null && (!parsed.IsArray() || parsed.Get("#").Int() > maxItems) {
		return []fault.FieldError{fault.Field("each", "must be a list of at most %d items, or an expression that gives one", maxItems)}
	}
	return nil
}

// checkArguments checks the names of a step's arguments, and the values that no expression fills in.
func checkArguments(o *op.Operation, args schema.Args) []fault.FieldError {
	_, problems, _ := o.Args.Bind(args.JSON(), nil, schema.Lenient) // they were parsed as part of the step
	var templates []string
	for name, data := range args {
		field, value := o.Args.Lookup(name), gjson.ParseBytes(data)
		switch {
		case field == nil:
		case name == "idempotency_key" || name == "dry_run" || name == "wait_seconds":
			problems = append(problems, fault.Field(name, "is set by Bureau in a step"))
		case field.Secret:
			problems = append(problems, fault.Field(name, "is a secret, which a step would store in the clear"))
		case field.Type == schema.Array && value.IsObject(): // which is read as a list of one
			templates = append(templates, templatePaths(name+"[0]", value)...)
		default:
			templates = append(templates, templatePaths(name, value)...)
		}
	}
	return slices.DeleteFunc(problems, func(p fault.FieldError) bool {
		return slices.ContainsFunc(templates, func(path string) bool {
			return isInside(p.Field, path) || !p.Unknown() && (p.Field == path || isInside(path, p.Field))
		})
	})
}

// isInside reports whether a path names a member or an item of the value at another.
func isInside(path, outer string) bool {
	return strings.HasPrefix(path, outer+".") || strings.HasPrefix(path, outer+"[")
}

// templatePaths returns the path of each text in a value that holds an expression.
func templatePaths(path string, value gjson.Result) (paths []string) {
	if value.Type != gjson.JSON {
		if expression.IsTemplate(value.Str) {
			return []string{path}
		}
		return nil
	}
	for key, member := range value.ForEach {
		inner := path + "." + key.Str
		if value.IsArray() {
			inner = path + "[" + key.String() + "]"
		}
		paths = append(paths, templatePaths(inner, member)...)
	}
	return paths
}

// withoutTemplates returns a value without the members that hold an expression, or nil if
// it is one. A list with such an item goes whole, so that no item changes its place.
func withoutTemplates(value gjson.Result) json.RawMessage {
	switch {
	case value.IsObject():
		members := schema.Args{}
		for key, member := range value.ForEach {
			if kept := withoutTemplates(member); kept != nil {
				members[key.Str] = kept
			}
		}
		return members.JSON()
	case value.IsArray():
		items := []json.RawMessage{}
		for _, item := range value.Array() {
			kept := withoutTemplates(item)
			if kept == nil {
				return nil
			}
			items = append(items, kept)
		}
		return schema.Marshal(items)
	case expression.IsTemplate(value.Str):
		return nil
	}
	return json.RawMessage(value.Raw)
}
