package kindapi

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
)

const exampleFieldID = "fld_01jf3m8x5e9v7q2r4t6y8b0c1d"

// A CustomField is a field that a workspace has defined.
type CustomField struct {
	ID   string `json:"id"`
	Kind string `json:"kind"`
	record.FieldSpec
	Description string    `json:"description" doc:"The same as about."`
	Retired     []string  `json:"retired_choices,omitempty" doc:"Choices that records may still hold, but not be given."`
	CreatedAt   time.Time `json:"created_at"`
	DeletedAt   time.Time `json:"deleted_at,omitzero"`
}

func customField(kind string, f record.Field) CustomField {
	return CustomField{f.ID, kind, f.FieldSpec, f.About, f.Retired, f.CreatedAt, f.DeletedAt}
}

// A fieldEdit is a change to one field of a kind's definition.
type fieldEdit struct {
	*record.Definer
	tx   *handler.Tx
	kind *record.Kind
	next record.Definition
	// at is the field's place in next.
	at int
}

func (e *fieldEdit) field() *record.Field { return &e.next.Fields[e.at] }

// begin starts on a kind's definition.
func (e *fieldEdit) begin(k *record.Kind) error {
	if !e.tx.Caller.Workspace.Has(k.Module) {
		return fault.NeedsModule(string(k.Module))
	}
	e.kind, e.next = k, k.Definition.Clone()
	e.next.Name = k.Name
	return nil
}

// editField starts on the live field with an id.
func editField(ctx context.Context, tx *handler.Tx, id string) (*fieldEdit, error) {
	d, err := record.Redefine(ctx, tx)
	if err != nil {
		return nil, err
	}
	for _, k := range d.Kinds() {
		if at := slices.IndexFunc(k.Definition.Fields, func(f record.Field) bool { return f.ID == id && !f.Removed() }); at >= 0 {
			e := &fieldEdit{Definer: d, tx: tx, at: at}
			return e, e.begin(k)
		}
	}
	return nil, fault.NoResource("custom field", id).WithRemediation("Give the id of a field, as custom_fields.list shows it.")
}

// save stores the definition, unless the input has problems.
func (e *fieldEdit) save(ctx context.Context, event string, found problems) (CustomField, error) {
	isOfPublishing := func(f record.FieldSpec) bool {
		return e.at < len(e.kind.Definition.Fields) && f.Name == e.kind.Definition.Fields[e.at].Name
	}
	if e.next.Publishing && slices.ContainsFunc(record.PublishingFields(), isOfPublishing) {
		return CustomField{}, fault.Exists(e.field().ID, "Publishing needs this field as it is.").WithRemediation("Add a field of your own with custom_fields.create.")
	}
	if e.kind.CurrencyPath() != record.CurrencyField || e.kind.Own() { // else it has a built-in one
		found.addCurrency("name", e.tx, &e.next)
	}
	if err := found.err(); err != nil {
		return CustomField{}, err
	} else if len(e.next.Live()) > maxFields && event == "created" || len(e.next.Fields) > maxWithRemoved {
		return CustomField{}, fault.Newf(fault.LimitExceeded, "A kind can have %d fields, or %d with those deleted.", maxFields, maxWithRemoved).
			WithRemediation("Delete a field that is no longer used.")
	}
	if _, err := e.Save(ctx, e.next); err != nil {
		return CustomField{}, err
	}
	after := customField(e.kind.Name, *e.field())
	change := handler.Change{Type: "custom_field." + event, SubjectID: after.ID, Guard: e.kind.Op("get"), After: schema.Marshal(after)}
	if event != "created" {
		change.Before = schema.Marshal(customField(e.kind.Name, e.kind.Definition.Fields[e.at]))
	}
	e.tx.Record(change)
	return after, nil
}

// taken is the conflict over a name that another field has.
func (e *fieldEdit) taken(other *record.Field) error {
	if other.Removed() {
		return fault.Exists(other.ID, "Records may still hold values of a deleted %s field named %s.", other.Type, other.Name).
			WithRemediation("Choose another name, or create the field as it was to bring it back.")
	}
	return fault.Exists(other.ID, "The kind %s has a field named %s already.", e.kind.Name, other.Name)
}

func createField() *op.Operation {
	type input struct {
		Kind string `json:"kind" is:"required" doc:"The kind of record that gets the field."`
		record.FieldSpec
		Description string `json:"description" is:"max=500" doc:"The same as about."`
	}
	return handler.Mutation(op.Spec{
		ID: "custom_fields.create", Summary: "Add a field to a kind of record.",
		Description: "Records of a built-in kind then take its value in custom_fields, and lists know it as custom_fields.NAME. On a kind of your own it is a field like the others.",
		Route:       "POST /v1/custom-fields", Status: http.StatusCreated, Scope: op.SchemaWrite,
		Example: `{"kind":"contacts","name":"tier","type":"choice","choices":["gold","silver"]}`,
		Errors:  []fault.Code{fault.Conflict, fault.LimitExceeded},
	}, func(ctx context.Context, tx *handler.Tx, in input) (CustomField, error) {
		d, err := record.Redefine(ctx, tx)
		if err != nil {
			return CustomField{}, err
		} else if d.Kind(in.Kind) == nil {
			return CustomField{}, handler.StaleCatalog()
		}
		e := &fieldEdit{Definer: d, tx: tx}
		if err := e.begin(d.Kind(in.Kind)); err != nil {
			return CustomField{}, err
		}
		var found problems
		in.About = cmp.Or(in.About, in.Description)
		if found.checkField("", &in.FieldSpec, e.kind.Own(), d.Names()); len(found) == 0 {
			err = e.add(in.FieldSpec)
		}
		if err != nil {
			return CustomField{}, err
		}
		return e.save(ctx, "created", found)
	}).InputFor(record.KindNames("kind", "refers_to"))
}

// add adds a field. Records may still hold the values of a deleted one, so only its like can take its place.
func (e *fieldEdit) add(spec record.FieldSpec) error {
	if e.at = slices.IndexFunc(e.next.Fields, func(f record.Field) bool { return f.Name == spec.Name }); e.at < 0 {
		e.at, e.next.Fields = len(e.next.Fields), append(e.next.Fields, newField(e.tx, e.next, spec))
		return nil
	}
	f := e.field()
	if !f.Removed() || f.Type != spec.Type || f.RefersTo != spec.RefersTo || f.Many != spec.Many {
		return e.taken(f)
	}
	f.Retired = slices.DeleteFunc(slices.Concat(f.Retired, f.Choices), func(old string) bool { return slices.Contains(spec.Choices, old) })
	f.FieldSpec, f.DeletedAt = spec, time.Time{}
	return nil
}

func listFields() *op.Operation {
	type input struct {
		Kind string `json:"kind" doc:"Only the fields of this kind."`
	}
	return handler.Query(op.Spec{
		ID: "custom_fields.list", Summary: "List the fields that this workspace has defined.",
		Route: "GET /v1/custom-fields", Example: `{"kind":"contacts"}`,
	}, func(_ context.Context, r *handler.Request, in input) (page op.Page[CustomField], _ error) {
		for _, k := range record.Of(r).Kinds() {
			if err := mayDescribe(r, k); err != nil && in.Kind == k.Name {
				return page, err
			} else if err != nil || in.Kind != "" && in.Kind != k.Name {
				continue
			}
			for _, f := range k.Definition.Live() {
				page.Items = append(page.Items, customField(k.Name, f))
			}
		}
		slices.SortFunc(page.Items, func(a, b CustomField) int { return strings.Compare(a.ID, b.ID) })
		return page, nil
	}).InputFor(record.KindNames("kind"))
}

type fieldInput struct {
	ID string `json:"id" is:"required,max=100" doc:"The field's id."`
}

func deleteField() *op.Operation {
	return handler.Mutation(op.Spec{
		ID: "custom_fields.delete", Summary: "Stop a field from taking new values.",
		Description: "Records keep the values that they have. Creating the field again brings it back.",
		Route:       "DELETE /v1/custom-fields/{id}", Scope: op.SchemaWrite, Destructive: true,
		Example: `{"id":"` + exampleFieldID + `"}`, Errors: []fault.Code{fault.ResourceNotFound, fault.Conflict},
	}, func(ctx context.Context, tx *handler.Tx, in fieldInput) (CustomField, error) {
		e, err := editField(ctx, tx, in.ID)
		if err != nil {
			return CustomField{}, err
		}
		if err := e.keepCurrency(); err != nil {
			return CustomField{}, err
		}
		if e.field().DeletedAt = tx.Now; e.kind.Own() && len(e.next.Live()) == 0 {
			return CustomField{}, fault.Exists(in.ID, "It is the kind's last field.").WithRemediation("Add another first, or delete the kind with kinds.delete.")
		}
		return e.save(ctx, "deleted", nil)
	})
}

// path is how filters name the field.
func (e *fieldEdit) path() string {
	if e.kind.Own() {
		return e.field().Name
	}
	return "custom_fields." + e.field().Name
}

// keepCurrency refuses to take from a kind's money the field that has its currency.
func (e *fieldEdit) keepCurrency() error {
	if e.path() == e.kind.CurrencyPath() && slices.ContainsFunc(e.next.Live(), func(f record.Field) bool { return f.Type == record.Money }) {
		return fault.Exists(e.field().ID, "The field holds the currency of the kind's money.").WithRemediation("Keep it, or delete the money fields first.")
	}
	return nil
}
