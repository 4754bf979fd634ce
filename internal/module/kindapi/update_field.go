package kindapi

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

type updateFieldInput struct {
	fieldInput
	Name        string            `json:"name" is:"max=50" doc:"A new name. Records keep their values."`
	About       *string           `json:"about" is:"max=500" doc:"What the field means."`
	Description *string           `json:"description" is:"max=500" doc:"The same as about."`
	Choices     []string          `json:"choices" is:"max=500,itemmax=100" doc:"All the values of a choice. Records keep one that is left out, unless it is moved."`
	Move        map[string]string `json:"move" is:"max=500,itemmax=100" doc:"For each choice that goes, the one that its records get. That is how to rename one."`
	Required    *bool             `json:"required" doc:"Every record must have a value. Those without one take the default."`
	Unique      *bool             `json:"unique" doc:"No two records may have one value."`
	Indexed     *bool             `json:"indexed" doc:"Sorts and filters by it stay quick at any size."`
	Default     json.RawMessage   `json:"default" doc:"The value of a new record that is given none."`
	Clear       []string          `json:"clear" is:"option,max=10,enum=default|about|description|name|choices|move|required|unique|indexed" doc:"Give default to have none."`
}

func updateField() *op.Operation {
	return handler.Mutation(op.Spec{
		ID: "custom_fields.update", Summary: "Rename a field, or change its choices or its rules.",
		Description: "No value is lost. Making it required or unique checks what is stored, and names the records in the way.",
		Route:       "PATCH /v1/custom-fields/{id}", Scope: op.SchemaWrite, Destructive: true,
		Example: `{"id":"` + exampleFieldID + `","choices":["gold","silver","bronze"]}`, Errors: []fault.Code{fault.ResourceNotFound, fault.Conflict},
	}, func(ctx context.Context, tx *handler.Tx, in updateFieldInput) (CustomField, error) {
		e, err := editField(ctx, tx, in.ID)
		if err != nil {
			return CustomField{}, err
		}
		if err := e.rename(in.Name); err != nil {
			return CustomField{}, err
		}
		f := e.field()
		f.About = *cmp.Or(in.About, in.Description, &f.About)
		f.Required, f.Unique, f.Indexed = *cmp.Or(in.Required, &f.Required), *cmp.Or(in.Unique, &f.Unique), *cmp.Or(in.Indexed, &f.Indexed)
		if in.Default != nil || slices.Contains(in.Clear, "default") {
			f.Default = in.Default
		}
		moves, found := replaceChoices(f, in.Choices, in.Move)
		if len(found) == 0 {
			found.checkField("", &f.FieldSpec, e.kind.Own(), e.Names())
		}
		saved, err := e.save(ctx, "updated", found)
		for _, from := range slices.Sorted(maps.Keys(moves)) {
			if err == nil {
				err = e.moveChoice(ctx, from, moves[from])
			}
		}
		return saved, err
	})
}

func (e *fieldEdit) rename(name string) error {
	f := e.field()
	if name == "" || name == f.Name {
		return nil
	} else if other := e.next.Field(name); other != nil {
		return e.taken(other)
	} else if err := e.keepCurrency(); err != nil {
		return err
	}
	if e.next.TitleField == f.Name {
		e.next.TitleField = name
	}
	f.Renames, f.Name = append(slices.Clip(f.Renames), record.Rename{Name: f.Name, Until: db.Now()}), name
	return nil
}

// replaceChoices gives a field its new choices, and returns the moves of [record.Moves].
// Given only moves, it renames those choices in their places.
func replaceChoices(f *record.Field, choices []string, move map[string]string) (map[string]string, problems) {
	if choices == nil {
		for _, choice := range f.Choices {
			if renamed := cmp.Or(move[choice], choice); renamed == choice || !slices.Contains(slices.Concat(f.Choices, choices), renamed) {
				choices = append(choices, renamed)
			}
		}
	}
	moves, found := record.Moves("choices", slices.Concat(f.Choices, f.Retired), choices, move)
	retired := f.Retired
	f.Choices, f.Retired = choices, nil
	for _, from := range slices.Sorted(maps.Keys(moves)) {
		if moves[from] != "" {
			f.Default = bytes.ReplaceAll(f.Default, schema.Marshal(from), schema.Marshal(moves[from]))
		} else if f.Retired = append(f.Retired, from); slices.Contains(retired, from) {
			delete(moves, from) // its records have been warned of before
		}
	}
	return moves, found
}

// moveChoice moves a choice's records to another or, given none, warns if it has any.
func (e *fieldEdit) moveChoice(ctx context.Context, from, to string) error {
	if to != "" {
		return e.Move(ctx, e.kind.Name, e.path(), from, to)
	}
	holders, err := e.Holders(ctx, e.kind.Name, e.path(), from)
	if len(holders) > 0 && e.tx.May(e.kind.Op("get")) {
		e.tx.Warnf("Some %s still have the choice '%s'. They keep it, and filters find it; to give them another, name that in move.", e.kind.Name, from)
	}
	return err
}
