package record

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// fresh returns a record that holds only the kind's defaults.
func (k *Kind) fresh() *Record {
	r := k.blank()
	for _, c := range k.declared() {
		r.values[c.at], _ = c.class.decode(c.Default) // package schema has checked it
	}
	return r
}

// validate does for a row what the pipeline does for an operation's input.
func (k *Kind) validate(row schema.Args) (schema.Args, []fault.FieldError) {
	args := make(schema.Args, len(row))
	var problems []fault.FieldError
	for name, data := range row {
		if field := k.patch.Lookup(name); field != nil {
			value, found := field.Check(name, data, schema.Lenient)
			if problems = append(problems, found...); value != nil {
				args[name] = value
			}
		} else if name != "id" {
			problems = append(problems, unknown(name, name, k.patch.Names()))
		}
	}
	return args, problems
}

// unknown is the problem with a name that is none of the allowed ones.
func unknown(path, name string, allowed []string) fault.FieldError {
	problem := fault.Field(path, "is not known")
	problem.AllowedValues, problem.Suggestion = allowed, schema.Nearest(name, allowed)
	return problem
}

// prepare returns a record as args would leave it, or all that is wrong.
func (w *Writer) prepare(ctx context.Context, before *Record, args schema.Args) (*Record, error) {
	after := before.clone()
	problems := after.empty(args)
	for _, c := range w.kind.declared() {
		if data, ok := args[c.Name]; ok {
			var err error
			if after.values[c.at], err = c.class.decode(data); err != nil {
				return nil, err
			}
		}
		problems = append(problems, after.blanks(c)...)
	}
	badCustom, err := w.applyCustom(ctx, after, args[w.kind.custom().Name])
	if err != nil {
		return nil, err
	}
	given := after.clone()
	badData, err := w.check(ctx, before, after, false)
	if err != nil {
		return nil, err
	}
	for _, c := range w.kind.declared() { // what the hook fills in, callers cannot empty
		if before.values[c.at] != nil && given.values[c.at] == nil && after.values[c.at] != nil {
			problems = append(problems, fault.Field(c.Name, "is required"))
		}
	}
	if problems = slices.Concat(problems, badCustom, badData); len(problems) > 0 {
		return nil, fault.InvalidFields(problems...)
	}
	return after, nil
}

// blanks finds a blank where a value must be: in a needed field, or in a list.
func (r *Record) blanks(c *column) (problems []fault.FieldError) {
	isBlank := func(s string) bool { return strings.TrimSpace(s) == "" }
	if c.needed() && (r.values[c.at] == nil || c.class == text && isBlank(r.text(c))) {
		return []fault.FieldError{fault.Field(c.Name, "is required")}
	}
	if c.class == list {
		for i, item := range r.texts(c) {
			if isBlank(item) {
				problems = append(problems, fault.Field(c.Name+"["+strconv.Itoa(i)+"]", "must not be blank"))
			}
		}
	}
	return problems
}

// empty empties the fields in the clear list of args.
func (r *Record) empty(args schema.Args) (problems []fault.FieldError) {
	for _, path := range items(args[schema.ClearField]) {
		name, member, _ := strings.Cut(path, ".")
		c := r.Kind.column(name)
		switch {
		case r.Kind.patch.Lookup(name) == nil || member != "" && c != r.Kind.custom():
			problem := unknown(schema.ClearField, path, r.Kind.patch.Names())
			problem.Message = fault.Field("", "names '%s', which is not a field that can be emptied", path).Message
			problems = append(problems, problem)
		case member == "" && c != r.Kind.custom() && !isEmpty(args[name]), member != "" && !isEmpty(members(args[name])[member]):
			problems = append(problems, fault.Field(path, "is both given and cleared"))
		case member != "":
			values := r.custom()
			delete(values, member)
			r.setCustom(values)
		default:
			r.values[c.at] = nil
		}
	}
	return problems
}

// check runs the hook, and checks the references that have changed. An earlier
// version may refer to deleted records, as it could when it was current.
func (w *Writer) check(ctx context.Context, before, after *Record, earlier bool) (problems []fault.FieldError, err error) {
	if w.kind.hook != nil && !after.Deleted() {
		err := w.kind.hook(ctx, w.tx, after)
		if invalid, ok := errors.AsType[*fault.Error](err); ok && invalid.Code == fault.ValidationFailed {
			problems = invalid.FieldErrors
		} else if err != nil {
			return nil, err
		}
	}
	references, err := w.changedReferences(ctx, before, after)
	if err != nil {
		return nil, err
	}
	for _, ref := range references {
		switch found, live, err := w.resolve(ctx, ref); {
		case err != nil:
			return nil, err
		case !found || !live && !earlier:
			problem := fault.Field(ref.path, "must be the id of %s in this workspace", w.kind.engine.target(ref.to))
			if ref.to == accounts && ref.id == "me" {
				problem.Suggestion = w.tx.Caller.AccountID
			}
			problems = append(problems, problem)
		}
	}
	return problems, nil
}

// A reference is an id in a record, and what it must name.
type reference struct{ path, to, id string }

func (w *Writer) changedReferences(ctx context.Context, before, after *Record) ([]reference, error) {
	var changed []reference
	for _, c := range w.kind.declared() {
		if id := after.text(c); c.ref != "" && id != "" && id != before.text(c) {
			changed = append(changed, reference{c.Name, c.ref, id})
		}
	}
	if *after.tail(customFields) == *before.tail(customFields) {
		return changed, nil
	}
	fields, err := w.customFields(ctx)
	was, now := before.custom(), after.custom()
	for _, f := range fields {
		if id := unquote(now[f.Name]); f.RefersTo != "" && id != "" && id != unquote(was[f.Name]) {
			changed = append(changed, reference{customPrefix + f.Name, f.RefersTo, id})
		}
	}
	return changed, err
}

// resolve looks for what a reference names. It keeps a record from being
// deleted, merged or purged before this transaction's reference can be seen.
func (w *Writer) resolve(ctx context.Context, ref reference) (found, live bool, err error) {
	query := `SELECT TRUE FROM members WHERE workspace_id = :workspace AND account_id = ?`
	if ref.to != accounts {
		k := w.kind.engine.KindOf(ref.id)
		if k == nil || ref.to != anyKind && ref.to != k.Name {
			return false, false, nil
		}
		if w.relied[ref.id] {
			return true, true, nil
		}
		query = `SELECT deleted_at IS NULL FROM ` + k.Name + ` WHERE workspace_id = :workspace AND id = ?` + w.tx.DB.ForShare()
	}
	if err = w.tx.DB.Row(ctx, query, ref.id).Scan(&live); errors.Is(err, db.ErrNoRows) {
		return false, false, nil
	}
	return err == nil, live, err
}

// target says in words what a reference must name.
func (e *Engine) target(to string) string {
	switch to {
	case anyKind:
		return "a record"
	case accounts:
		return "an account"
	default:
		return e.Kind(to).aNoun()
	}
}

// aNoun is the kind's noun with its article.
func (k *Kind) aNoun() string {
	if strings.ContainsAny(k.Noun[:1], "aeiou") {
		return "an " + k.Noun
	}
	return "a " + k.Noun
}
