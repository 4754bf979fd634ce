package recordapi

import (
	"context"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

const (
	// maxCustomFields is how many a workspace may add to one kind.
	maxCustomFields = 100
	// fieldsLock makes changes to a workspace's custom fields take turns.
	fieldsLock     = "custom fields"
	exampleFieldID = "fld_01jf3m8x5e9v7q2r4t6y8b0c1d"
)

var fieldName = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)

type customFields struct{ engine *record.Engine }

// kindNames returns an input in which the given members must name a kind.
func (c customFields) kindNames(input *schema.Field, members ...string) *schema.Field {
	for _, name := range members {
		member := input.Lookup(name).Clone()
		for _, k := range c.engine.Kinds() {
			member.Enum = append(member.Enum, k.Name)
		}
		input = input.Replacing(member)
	}
	return input
}

type createFieldInput struct {
	Kind        string   `json:"kind" is:"required" doc:"The kind of record that gets the field."`
	Name        string   `json:"name" is:"required,max=50" doc:"Lower-case letters, digits and underscores, such as renewal_date."`
	Type        string   `json:"type" is:"required,enum=text|number|boolean|date|choice|reference" doc:"What the field holds. It cannot be changed."`
	Description string   `json:"description" is:"max=500" doc:"What the field means."`
	Choices     []string `json:"choices" is:"max=500,itemmax=100" doc:"The values of a choice."`
	RefersTo    string   `json:"refers_to" doc:"The kind of record that a reference names."`
}

func (c customFields) createOp() *op.Operation {
	return handler.Mutation(op.Spec{
		ID: "custom_fields.create", Summary: "Add a field to a kind of record.",
		Description: "Records then take its value in custom_fields, and lists filter and sort by custom_fields.NAME.",
		Route:       "POST /v1/custom-fields", Status: http.StatusCreated, Scope: op.SettingsAdmin,
		Example: `{"kind":"contacts","name":"tier","type":"choice","choices":["gold","silver"]}`,
		Errors:  []fault.Code{fault.Conflict, fault.LimitExceeded},
	}, func(ctx context.Context, tx *handler.Tx, in createFieldInput) (record.CustomField, error) {
		f := record.CustomField{
			ID: ids.New("fld"), Kind: in.Kind, Name: in.Name, Type: in.Type, Description: in.Description,
			Choices: in.Choices, RefersTo: in.RefersTo, CreatedAt: tx.Now,
		}
		if module := c.engine.Kind(f.Kind).Module; !tx.Caller.Workspace.Has(module) {
			return f, fault.NeedsModule(string(module))
		}
		if err := checkField(f); err != nil {
			return f, err
		}
		if err := claimName(ctx, tx, &f); err != nil {
			return f, err
		}
		return f, storeField(ctx, tx, "created", nil, f)
	}).Reshape(c.kindNames(schema.For[createFieldInput](), "kind", "refers_to"), nil)
}

func checkField(f record.CustomField) error {
	var problems []fault.FieldError
	need := func(ok bool, path, problem string) {
		if !ok {
			problems = append(problems, fault.Field(path, "%s", problem))
		}
	}
	need(fieldName.MatchString(f.Name), "name", "must be lower-case letters, digits and underscores, and begin with a letter")
	need(f.Type != "choice" || len(f.Choices) > 0, "choices", "is required")
	need(f.Type == "choice" || len(f.Choices) == 0, "choices", "is only for the type choice")
	need(f.Type != "reference" || f.RefersTo != "", "refers_to", "is required")
	need(f.Type == "reference" || f.RefersTo == "", "refers_to", "is only for the type reference")
	for i, choice := range f.Choices {
		repeated := slices.ContainsFunc(f.Choices[:i], func(other string) bool { return strings.EqualFold(other, choice) })
		need(strings.TrimSpace(choice) != "" && !repeated, "choices["+strconv.Itoa(i)+"]", "must be neither blank nor the same as another")
	}
	if len(problems) > 0 {
		return fault.InvalidFields(problems...)
	}
	return nil
}

// claimName makes sure that a new field can have its name. Records may still
// hold the values of a deleted field, so only its like can take its place.
func claimName(ctx context.Context, tx *handler.Tx, f *record.CustomField) error {
	if err := tx.DB.Lock(ctx, fieldsLock); err != nil {
		return err
	}
	others, err := record.CustomFieldsWhere(ctx, tx.DB.Handle, `kind = ? AND (deleted_at IS NULL OR name = ?)`, f.Kind, f.Name)
	if err != nil {
		return err
	}
	live := len(others)
	if i := slices.IndexFunc(others, func(other record.CustomField) bool { return other.Name == f.Name }); i >= 0 {
		switch old := others[i]; {
		case old.DeletedAt.IsZero():
			return fault.Exists(old.ID, "The kind %s has a custom field named %s already.", f.Kind, f.Name)
		case old.Type != f.Type || old.RefersTo != f.RefersTo:
			return fault.Exists(old.ID, "Records may still hold values of a deleted %s field named %s.", old.Type, f.Name).
				WithRemediation("Choose another name, or create the field as it was to bring it back.")
		default:
			f.ID, f.CreatedAt, live = old.ID, old.CreatedAt, live-1
		}
	}
	if live >= maxCustomFields {
		return fault.Newf(fault.LimitExceeded, "A kind can have at most %d custom fields.", maxCustomFields).
			WithRemediation("Delete a custom field that is no longer used.")
	}
	return nil
}

func storeField(ctx context.Context, tx *handler.Tx, event string, before *record.CustomField, f record.CustomField) error {
	change := handler.Change{Type: "custom_field." + event, SubjectID: f.ID, Guard: f.Kind + ".get", After: schema.Marshal(f)}
	if before != nil {
		change.Before = schema.Marshal(before)
	}
	if tx.Record(change); len(f.Choices) == 0 {
		f.Choices = nil
	}
	return tx.DB.Exec(ctx, `INSERT INTO custom_fields (workspace_id, id, kind, name, type, description, choices, refers_to, created_at, deleted_at)
		VALUES (:workspace, ?, ?, ?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET description = excluded.description, choices = excluded.choices, deleted_at = excluded.deleted_at`,
		f.ID, f.Kind, f.Name, f.Type, f.Description, db.JSON(&f.Choices), f.RefersTo, f.CreatedAt, f.DeletedAt)
}

type listFieldsInput struct {
	Kind string `json:"kind" doc:"Only the fields of this kind."`
}

func (c customFields) listOp() *op.Operation {
	return handler.Query(op.Spec{
		ID: "custom_fields.list", Summary: "List the fields that this workspace has added to records.",
		Route: "GET /v1/custom-fields", Example: `{"kind":"contacts"}`,
	}, func(ctx context.Context, r *handler.Request, in listFieldsInput) (page op.Page[record.CustomField], err error) {
		if in.Kind != "" && !r.Caller.IsAdmin() {
			if err := r.Permit(in.Kind + ".get"); err != nil {
				return page, err
			}
		}
		fields, err := record.CustomFieldsWhere(ctx, r.DB, `deleted_at IS NULL`)
		page.Items = slices.DeleteFunc(fields, func(f record.CustomField) bool {
			return in.Kind != "" && f.Kind != in.Kind || !r.Caller.IsAdmin() && !r.May(f.Kind+".get")
		})
		return page, err
	}).Reshape(c.kindNames(schema.For[listFieldsInput](), "kind"), nil)
}

type fieldInput struct {
	ID string `json:"id" is:"required,max=100" doc:"The custom field's id."`
}

// changeField stores what edit makes of a field.
func changeField(ctx context.Context, tx *handler.Tx, id, event string, edit func(*record.CustomField)) (f record.CustomField, err error) {
	if err := tx.DB.Lock(ctx, fieldsLock); err != nil {
		return f, err
	}
	found, err := record.CustomFieldsWhere(ctx, tx.DB.Handle, `id = ? AND deleted_at IS NULL`, id)
	if err != nil {
		return f, err
	}
	if len(found) == 0 {
		return f, fault.NoResource("custom field", id)
	}
	f = found[0]
	edit(&f)
	if err := checkField(f); err != nil {
		return f, err
	}
	return f, storeField(ctx, tx, event, &found[0], f)
}

type updateFieldInput struct {
	fieldInput
	Description *string  `json:"description" is:"max=500" doc:"What the field means."`
	Choices     []string `json:"choices" is:"max=500,itemmax=100" doc:"All the values of a choice. Records keep one that is left out."`
}

func (customFields) updateOp() *op.Operation {
	return handler.Mutation(op.Spec{
		ID: "custom_fields.update", Summary: "Change a custom field's description or choices.",
		Route: "PATCH /v1/custom-fields/{id}", Scope: op.SettingsAdmin, Destructive: true,
		Example: `{"id":"` + exampleFieldID + `","choices":["gold","silver","bronze"]}`, Errors: []fault.Code{fault.ResourceNotFound},
	}, func(ctx context.Context, tx *handler.Tx, in updateFieldInput) (record.CustomField, error) {
		return changeField(ctx, tx, in.ID, "updated", func(f *record.CustomField) {
			if in.Description != nil {
				f.Description = *in.Description
			}
			if in.Choices != nil {
				f.Choices = in.Choices
			}
		})
	})
}

func (customFields) deleteOp() *op.Operation {
	return handler.Mutation(op.Spec{
		ID: "custom_fields.delete", Summary: "Stop a custom field from taking new values.",
		Description: "Records keep the values that they have. Creating the field again brings it back.",
		Route:       "DELETE /v1/custom-fields/{id}", Scope: op.SettingsAdmin, Destructive: true,
		Example: `{"id":"` + exampleFieldID + `"}`, Errors: []fault.Code{fault.ResourceNotFound},
	}, func(ctx context.Context, tx *handler.Tx, in fieldInput) (record.CustomField, error) {
		return changeField(ctx, tx, in.ID, "deleted", func(f *record.CustomField) { f.DeletedAt = tx.Now })
	})
}
