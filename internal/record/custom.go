package record

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// customPrefix begins the path of a custom field, in errors, filters and sorts.
const customPrefix = "custom_fields."

// A CustomField is a field that one workspace has added to a kind.
type CustomField struct {
	ID   string `json:"id"`
	Kind string `json:"kind"`
	// Name holds only lower-case letters, digits and underscores, since it is
	// written into SQL.
	Name        string    `json:"name"`
	Type        string    `json:"type" is:"enum=text|number|boolean|date|choice|reference"`
	Description string    `json:"description"`
	Choices     []string  `json:"choices,omitempty" doc:"The values of a choice."`
	RefersTo    string    `json:"refers_to,omitempty" doc:"The kind of record that a reference names."`
	CreatedAt   time.Time `json:"created_at"`
	// DeletedAt is set on a field that takes no new values. Records keep theirs.
	DeletedAt time.Time `json:"deleted_at,omitzero"`
}

// Schema returns the rules for the field's values.
func (f CustomField) Schema() *schema.Field {
	field := &schema.Field{Name: f.Name, Doc: f.Description, Type: schema.String, Enum: f.Choices}
	switch f.Type {
	case "number":
		field.Type = schema.Number
	case "boolean":
		field.Type = schema.Boolean
	case "date":
		field.Format = schema.Date
	default:
		field.Max = new(10_000.0)
	}
	return field
}

// CustomFieldsWhere returns the workspace's custom fields that meet a SQL
// condition, deleted or not, oldest first.
func CustomFieldsWhere(ctx context.Context, h db.Handle, condition string, args ...any) ([]CustomField, error) {
	return db.All(ctx, h, func(row db.Scanner) (f CustomField, err error) {
		err = row.Scan(&f.ID, &f.Kind, &f.Name, &f.Type, &f.Description, db.JSON(&f.Choices), &f.RefersTo, &f.CreatedAt, &f.DeletedAt)
		return f, err
	}, `SELECT id, kind, name, type, description, choices, refers_to, created_at, deleted_at
		FROM custom_fields WHERE workspace_id = :workspace AND `+condition+` ORDER BY id`, args...)
}

// CustomFields returns the fields that the workspace has added to the kind.
func (k *Kind) CustomFields(ctx context.Context, h db.Handle) ([]CustomField, error) {
	return CustomFieldsWhere(ctx, h, `kind = ? AND deleted_at IS NULL`, k.Name)
}

func (w *Writer) customFields(ctx context.Context) (_ []CustomField, err error) {
	if w.defined == nil {
		w.defined, err = w.kind.CustomFields(ctx, w.tx.DB.Handle)
	}
	return w.defined, err
}

// applyCustom sets the custom fields that an input gives, and keeps the others.
func (w *Writer) applyCustom(ctx context.Context, r *Record, given json.RawMessage) (problems []fault.FieldError, err error) {
	if isEmpty(given) {
		return nil, nil
	}
	fields, err := w.customFields(ctx)
	if err != nil {
		return nil, err
	}
	values := r.custom()
	for name, data := range members(given) {
		if stored, ok := values[name]; ok && isEmpty(data) {
			delete(values, name)
			continue
		} else if ok && slices.Equal(stored, data) {
			continue // even if the field or the choice has been deleted since
		}
		i := slices.IndexFunc(fields, func(f CustomField) bool { return f.Name == name })
		if i < 0 {
			problems = append(problems, unknown(customPrefix+name, name, customNames(fields, "")))
			continue
		}
		value, found := fields[i].Schema().Check(customPrefix+name, data, w.mode)
		if problems = append(problems, found...); !isEmpty(value) {
			values[name] = value
		}
	}
	r.setCustom(values)
	return problems, nil
}

func customNames(fields []CustomField, prefix string) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = prefix + f.Name
	}
	return names
}

// sql returns the expression for the field's value in its kind's table, with
// the type that its [class] is stored as.
func (f CustomField) sql(dialect db.Dialect) string {
	if dialect == db.SQLite {
		value := `(custom_fields ->> '$.` + f.Name + `')`
		if f.Type == "number" {
			return `CAST(` + value + ` AS REAL)`
		}
		return value
	}
	value := `(custom_fields::jsonb ->> '` + f.Name + `')`
	switch f.Type {
	case "number":
		return value + `::double precision`
	case "boolean":
		return value + `::boolean::int::bigint`
	default:
		return `(` + value + ` COLLATE "C")`
	}
}
