package record

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/expression"
	"github.com/bureauhq/bureau/internal/lib/currency"
	"github.com/bureauhq/bureau/internal/schema"
)

// validate does for a row what the pipeline does for an operation's input.
func (k *Kind) validate(row schema.Args) (schema.Args, []fault.FieldError) {
	args := make(schema.Args, len(row))
	var problems []fault.FieldError
	for name, data := range row {
		if field := cmp.Or(k.patch.Lookup(name), k.Carried.Lookup(name)); field != nil {
			value, found := field.Check(name, data, schema.Lenient)
			if problems = append(problems, found...); value != nil {
				args[name] = value
			}
		} else if name != "id" {
			problems = append(problems, schema.NotAllowed(name, name, k.patch.Names(), "is not known"))
		}
	}
	return args, problems
}

// set gives a column a value that has passed its schema. A bare date, where a
// time is wanted, is the start of that day in the workspace's zone.
func (w *Writer) set(r *Record, c *column, data json.RawMessage) (err error) {
	if c.class == instant && len(data) == len(`"`+time.DateOnly+`"`) {
		day, err := time.Parse(time.DateOnly, unquote(data))
		r.values[c.at] = expression.StartOfDay(day, w.tx.Caller.Workspace.Zone()).UnixMilli()
		return err
	}
	r.values[c.at], err = c.class.decode(data)
	return err
}

// prepare returns a record as args would leave it, or all that is wrong. Before
// is blank for a new record.
func (w *Writer) prepare(ctx context.Context, before *Record, args schema.Args) (*Record, error) {
	after := before.clone()
	problems := after.empty(args)
	for _, c := range w.kind.fields() {
		data, given := args[c.Name]
		if c.nested || !given {
			data, given = c.Default, c.Default != nil && (before.ID() == "" || c.needed && before.values[c.at] == nil)
		}
		if given && !c.removed {
			if err := w.set(after, c, data); err != nil {
				return nil, err
			}
		}
	}
	if made, err := instant.decode(args[commonColumns[createdAt].Name]); err != nil {
		return nil, err
	} else if had, _ := before.values[createdAt].(int64); made != nil && made.(int64) < cmp.Or(had, w.tx.Now.UnixMilli()) {
		after.values[createdAt] = made // it is older than this workspace knew
	}
	badCustom, err := w.applyCustom(after, args[customFields.Name])
	if err != nil {
		return nil, err
	}
	badEdits, err := w.editLists(ctx, after, args)
	if err != nil {
		return nil, err
	}
	problems = slices.Concat(problems, badCustom, badEdits)
	given := after.clone()
	w.given = args
	badData, err := w.check(ctx, before, after, false)
	if err != nil {
		return nil, err
	}
	for _, c := range w.kind.fields() { // what is filled in, callers cannot empty
		if before.values[c.at] != nil && given.values[c.at] == nil && after.values[c.at] != nil {
			problems = append(problems, fault.Field(c.path, "is required"))
		}
	}
	if problems = append(problems, badData...); len(problems) > 0 {
		return nil, fault.InvalidFields(onePerField(problems)...)
	}
	return after, nil
}

// onePerField drops the complaint that a field is missing, where its value was refused.
func onePerField(problems []fault.FieldError) (kept []fault.FieldError) {
	for _, p := range problems {
		refused := func(other fault.FieldError) bool { return other.Field == p.Field }
		if p.Message != fault.Field("", "is required").Message || !slices.ContainsFunc(kept, refused) {
			kept = append(kept, p)
		}
	}
	return kept
}

// applyCustom sets the custom fields that an input gives, and keeps the others.
func (w *Writer) applyCustom(r *Record, given json.RawMessage) (problems []fault.FieldError, err error) {
	if isEmpty(given) {
		return nil, nil
	}
	for name, data := range members(given) {
		c := w.kind.customColumn(name)
		switch {
		case c != nil && isEmpty(data):
			r.values[c.at] = nil
		case c != nil && c.holds(r.values[c.at], data): // even if the field or the choice has been deleted since
		case c == nil || c.removed:
			var names []string
			for _, field := range w.kind.Definition.Live() {
				names = append(names, field.Name)
			}
			problems = append(problems, schema.NotAllowed(customPrefix+name, name, names, "is not known"))
		default:
			value, found := c.Check(c.path, data, w.mode)
			if problems = append(problems, found...); value != nil {
				err = errors.Join(err, w.set(r, c, value))
			}
		}
	}
	return problems, err
}

// holds reports whether JSON spells a stored value just as a record's does.
func (c *column) holds(value any, data json.RawMessage) bool {
	return value != nil && (slices.Equal(c.encode(nil, value), data) || c.class == text && unquote(data) == value)
}

// customColumn returns the custom field with a name, removed or not, or nil.
func (k *Kind) customColumn(name string) *column {
	if i := slices.IndexFunc(k.custom, func(c *column) bool { return c.Name == name }); i >= 0 {
		return k.custom[i]
	}
	return nil
}

// empty empties the fields in the clear list of args.
func (r *Record) empty(args schema.Args) (problems []fault.FieldError) {
	k := r.Kind
	for _, path := range items(args[schema.ClearField]) {
		c := k.column(path)
		if name, isCustom := strings.CutPrefix(path, customPrefix); isCustom {
			c = k.customColumn(name)
		}
		switch {
		case path == customFields.Name && !k.Own():
			clear(r.values[k.stored:])
		case c == nil || !c.writable:
			problems = append(problems, schema.NotAllowed(schema.ClearField, path, k.paths(func(c *column) bool { return c.writable }),
				"names '%s', which is not a field that can be emptied", path))
		case !isEmpty(c.given(args)):
			problems = append(problems, fault.Field(path, "is both given and cleared"))
		default:
			r.values[c.at] = nil
		}
	}
	return problems
}

// check completes a record and finds what is wrong with it. An earlier version may
// refer to deleted records, as it could when it was current.
func (w *Writer) check(ctx context.Context, before, after *Record, earlier bool) (problems []fault.FieldError, err error) {
	if problems, err = w.checkReferences(ctx, before, after, earlier); err != nil || after.Deleted() {
		return problems, err
	}
	for _, problem := range []*fault.FieldError{after.respell(), w.checkCurrency(before, after)} {
		if problem != nil {
			problems = append(problems, *problem)
		}
	}
	for _, c := range w.kind.fields() {
		if c.choices != nil && (after.values[c.at] == nil || after.values[c.at] != before.values[c.at] || before.Deleted()) {
			problems = append(problems, after.choose(c)...)
		}
	}
	if w.kind.complete != nil {
		err := w.kind.complete(ctx, w, before, after)
		if invalid, ok := errors.AsType[*fault.Error](err); ok && invalid.Code == fault.ValidationFailed {
			problems = append(problems, invalid.FieldErrors...)
		} else if err != nil {
			return nil, err
		}
	}
	for _, c := range w.kind.fields() {
		problems = append(problems, after.blanks(c, before)...)
	}
	return problems, nil
}

// blanks finds a blank where a value must be: in a needed field, or in a list.
func (r *Record) blanks(c *column, before *Record) (problems []fault.FieldError) {
	isBlank := func(s string) bool { return strings.TrimSpace(s) == "" }
	if c.needed && (r.values[c.at] == nil || c.class == text && isBlank(r.text(c))) {
		return []fault.FieldError{fault.Field(c.path, "is required")}
	}
	if c.class == list && r.values[c.at] != before.values[c.at] {
		for i, item := range r.texts(c) {
			if isBlank(item) {
				problems = append(problems, fault.Field(c.path+"["+strconv.Itoa(i)+"]", "must not be blank"))
			}
		}
	}
	return problems
}

// respell gives the natural key its stored spelling, or says why it has none.
func (r *Record) respell() *fault.FieldError {
	k := r.Kind
	if k.Respell == nil || r.values[k.key.at] == nil {
		return nil
	}
	key, err := k.Respell(r.text(k.key))
	if err != nil {
		return new(fault.Field(k.Key, "%v", err))
	}
	r.values[k.key.at] = key
	return nil
}

// choose matches a field to the values that the workspace allows, or gives it the first.
func (r *Record) choose(c *column) []fault.FieldError {
	if r.values[c.at] == nil {
		r.values[c.at] = c.choices[0]
	}
	choice, problem := schema.Choose(c.path, r.text(c), c.choices)
	if r.values[c.at] = choice; problem != nil {
		return []fault.FieldError{*problem}
	}
	return nil
}

// checkCurrency gives a record the workspace's currency, unless it has one, or
// has it only as a custom field and holds no money.
func (w *Writer) checkCurrency(before, after *Record) *fault.FieldError {
	c := w.kind.currency
	switch {
	case c == nil:
	case after.values[c.at] == nil:
		holdsMoney := func(c *column) bool { return c.item().Format == schema.Money && after.values[c.at] != nil }
		if !c.nested && before.ID() == "" || c.needed || slices.ContainsFunc(w.kind.fields(), holdsMoney) {
			after.values[c.at] = w.tx.Caller.Workspace.Currency
		}
	case after.values[c.at] != before.values[c.at]:
		if after.values[c.at] = strings.ToUpper(after.text(c)); !currency.Valid(after.text(c)) {
			return new(fault.Field(c.path, "must be an ISO 4217 code, such as USD or EUR"))
		}
	}
	return nil
}
