package content

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/auth"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/literal"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// maxForms is how many a workspace may have.
const maxForms = 500

// A Design says what a form asks, and what it makes. It is a stored format.
type Design struct {
	Name        string      `json:"name" is:"required,max=100" doc:"Its page's heading. The account that it acts as is named after it."`
	Kind        string      `json:"kind" is:"required" doc:"The kind of record that it makes."`
	Fields      []string    `json:"fields" is:"required,max=50,itemmax=100" doc:"The fields that it asks for, in order. None may be a reference, an account, a file, or what publishes a record."`
	Fixed       schema.Args `json:"fixed" is:"max=200" doc:"Values that every record gets, and that no visitor sees."`
	RedirectURL string      `json:"redirect_url,omitempty" is:"format=uri,max=2000" doc:"Where a browser goes afterwards. By default it is thanked."`
	RateLimit   int         `json:"rate_limit" is:"min=1,max=10000,default=20" doc:"How often one address may send it in a minute. All together may send it ten times as often."`
}

// A Form lets strangers make records.
type Form struct {
	ID  string `json:"id"`
	URL string `json:"url" is:"format=uri" doc:"Its page, which also takes POST."`
	Design
	AccountID string    `json:"account_id" doc:"The agent account that it acts as, with no more rights than whoever saved it last."`
	CreatedAt time.Time `json:"created_at"`

	delegation auth.Delegation
}

const (
	formGuard   = "forms.get"
	formExample = `{"id": "form_01jf3m8x5kq2v7w9y0z4a6b8cd"}`
	selectForms = `SELECT id, definition, delegation_id, account_id, created_at FROM forms WHERE `
)

func scanForm(baseURL string) func(db.Scanner) (Form, error) {
	return func(row db.Scanner) (f Form, err error) {
		err = row.Scan(&f.ID, db.JSON(&f.Design), &f.delegation.ID, &f.AccountID, &f.CreatedAt)
		f.URL, f.delegation.AccountID = baseURL+"/forms/"+f.ID, f.AccountID
		return f, err
	}
}

func loadForm(ctx context.Context, r *handler.Request, h db.Handle, id string) (Form, error) {
	f, err := scanForm(r.BaseURL)(h.Row(ctx, selectForms+`workspace_id = :workspace AND id = ?`, id))
	if errors.Is(err, db.ErrNoRows) {
		err = fault.NoResource("form", id)
	}
	return f, err
}

// askable returns the fields of a kind that a stranger can fill in, each named by its path.
func askable(k *record.Kind) *schema.Field {
	return &schema.Field{Fields: slices.DeleteFunc(slices.Concat(k.Fields, k.Custom()), func(f *schema.Field) bool {
		item := cmp.Or(f.Items, f)
		return item.RefersTo != "" || item.Type == schema.Object || f.Name == "external_id" ||
			k.Definition.Publishing && (f.Name == record.StatusField || f.Name == record.PublishAtField)
	})}
}

// nest moves the custom fields among some values, which are named by their paths, into their object.
func nest(values schema.Args) schema.Args {
	args, custom := maps.Clone(values), schema.Args{}
	for name, value := range gjson.ParseBytes(args["custom_fields"]).Map() {
		custom[name] = json.RawMessage(value.Raw)
	}
	for path, value := range values {
		if name, ok := strings.CutPrefix(path, "custom_fields."); ok {
			custom[name] = value
			args["custom_fields"] = custom.JSON()
			delete(args, path)
		}
	}
	return args
}

// check refuses a design from which no record could come.
func (d Design) check(ctx context.Context, tx *handler.Tx) error {
	k := record.Within(tx).Kind(d.Kind)
	if k == nil {
		return fault.InvalidFields(fault.Field("kind", "must be a kind of this workspace"))
	} else if err := tx.Permit(k.Op("create")); err != nil {
		return err
	}
	var problems []fault.FieldError
	fields := askable(k)
	for i, name := range d.Fields {
		if path := fmt.Sprintf("fields[%d]", i); fields.Lookup(name) == nil {
			problems = append(problems, schema.NotAllowed(path, name, fields.Names(), "must be a field of %s that a stranger can fill in", k.Name))
		} else if d.Fixed[name] != nil || slices.Index(d.Fields, name) != i {
			problems = append(problems, fault.Field(path, "is given twice"))
		}
	}
	create, fixed := tx.Catalog.ByID(k.Op("create")), nest(d.Fixed)
	_, bySchema, err := create.Input.Bind(fixed.JSON(), nil, schema.Lenient)
	if err != nil {
		return err
	}
	byEngine, err := literal.Check(ctx, tx, create, fixed)
	if err != nil {
		return err
	}
	for _, problem := range append(bySchema, byEngine...) {
		switch {
		case slices.Contains(d.Fields, problem.Field):
		case d.Fixed[problem.Field] == nil && problem.Message == fault.Field("", "is required").Message:
			problems = append(problems, fault.Field("fields", "must have %s, which %s require, unless that is fixed", problem.Field, k.Name))
		default:
			problem.Field = "fixed." + problem.Field
			problems = append(problems, problem)
		}
	}
	if problems != nil {
		return fault.InvalidFields(problems...)
	}
	if slices.ContainsFunc(k.Keys(), func(key string) bool { return slices.Contains(d.Fields, key) }) && !tx.May("activity.create") {
		tx.Warnf("What is sent for a %s that exists already is kept as its activity, which you may not create, so it will be lost.", k.Noun)
	}
	return nil
}

func (f Form) save(ctx context.Context, tx *handler.Tx, event string, before *Form) error {
	tx.Record(handler.Change{Type: "form." + event, SubjectID: f.ID, Guard: formGuard, Before: handler.StateOf(before), After: schema.Marshal(f)})
	return tx.DB.Exec(ctx, `INSERT INTO forms (workspace_id, id, delegation_id, account_id, definition, created_at) VALUES (:workspace, ?, ?, ?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET definition = excluded.definition`, f.ID, f.delegation.ID, f.AccountID, db.JSON(&f.Design), f.CreatedAt)
}

func createFormOp() *op.Operation {
	return handler.Mutation(op.Spec{
		ID: "forms.create", Route: "POST /v1/forms", Status: http.StatusCreated, Scope: op.Content.Write(), Errors: []fault.Code{fault.LimitExceeded},
		Summary:     "Make a public form, through which anybody can create records with some fields.",
		Description: "Its url is a page, and takes POST from any site, form-encoded or as JSON.",
		Example:     `{"name": "Contact us", "kind": "leads", "fields": ["name", "email", "notes"], "fixed": {"source": "website"}}`,
	}, func(ctx context.Context, tx *handler.Tx, in Design) (f Form, err error) {
		f = Form{ID: ids.New("form"), Design: in, CreatedAt: tx.Now}
		var count int
		if err := cmp.Or(in.check(ctx, tx), tx.DB.Row(ctx, `SELECT count(*) FROM forms WHERE workspace_id = :workspace`).Scan(&count)); err != nil {
			return f, err
		} else if count >= maxForms {
			return f, fault.Newf(fault.LimitExceeded, "A workspace can have %d forms.", maxForms).WithRemediation("Delete one that is no longer used.")
		}
		if f.delegation, err = auth.Delegate(ctx, tx, "Form: "+in.Name); err != nil {
			return f, err
		}
		f.URL, f.AccountID = tx.BaseURL+"/forms/"+f.ID, f.delegation.AccountID
		return f, f.save(ctx, tx, "created", nil)
	}).InputFor(record.KindNames("kind"))
}

type formID struct {
	ID string `json:"id" is:"required,max=100" doc:"The form's id."`
}

func updateFormOp() *op.Operation {
	type input struct {
		formID
		Name        string      `json:"name" is:"max=100" doc:"Its page's heading."`
		Fields      []string    `json:"fields" is:"min=1,max=50,itemmax=100" doc:"All the fields that it asks for."`
		Fixed       schema.Args `json:"fixed" is:"max=200" doc:"All the values that every record gets."`
		RedirectURL string      `json:"redirect_url" is:"format=uri,max=2000" doc:"Where a browser goes afterwards."`
		RateLimit   int         `json:"rate_limit" is:"min=1,max=10000" doc:"How often one address may send it in a minute."`
		Clear       []string    `json:"clear" is:"option,max=2,enum=fixed|redirect_url" doc:"What to take away."`
	}
	return handler.Mutation(op.Spec{
		ID: "forms.update", Route: "PATCH /v1/forms/{id}", Scope: op.Content.Write(), Destructive: true, Errors: []fault.Code{fault.ResourceNotFound},
		Summary: "Change a form, which keeps its url and has your rights from then on.", Example: `{"id": "form_01jf3m8x5kq2v7w9y0z4a6b8cd", "name": "Write to us"}`,
	}, func(ctx context.Context, tx *handler.Tx, in input) (Form, error) {
		before, err := loadForm(ctx, tx.Request, tx.DB.Handle, in.ID)
		if err != nil {
			return before, err
		}
		f := before
		f.Name, f.RedirectURL, f.RateLimit = cmp.Or(in.Name, f.Name), cmp.Or(in.RedirectURL, f.RedirectURL), cmp.Or(in.RateLimit, f.RateLimit)
		if len(in.Fields) > 0 {
			f.Fields = in.Fields
		}
		if in.Fixed != nil || slices.Contains(in.Clear, "fixed") {
			f.Fixed = in.Fixed
		}
		if slices.Contains(in.Clear, "redirect_url") {
			f.RedirectURL = ""
		}
		return f, cmp.Or(f.check(ctx, tx), f.delegation.Renew(ctx, tx), f.save(ctx, tx, "updated", &before))
	})
}

func getFormOp() *op.Operation {
	return handler.Query(op.Spec{
		ID: formGuard, Route: "GET /v1/forms/{id}", Scope: op.Content.Read(), Summary: "Get a public form.", Example: formExample, Errors: []fault.Code{fault.ResourceNotFound},
	}, func(ctx context.Context, r *handler.Request, in formID) (Form, error) {
		return loadForm(ctx, r, r.DB, in.ID)
	})
}

func listFormsOp() *op.Operation {
	return handler.Query(op.Spec{
		ID: "forms.list", Route: "GET /v1/forms", Scope: op.Content.Read(), Shows: formGuard, Summary: "List the public forms, newest first.", Example: `{}`,
	}, func(ctx context.Context, r *handler.Request, in handler.Paging) (op.Page[Form], error) {
		return handler.List(ctx, r.DB, in, handler.Listing[Form]{Select: selectForms + `workspace_id = :workspace`, Scan: scanForm(r.BaseURL), ID: func(f Form) string { return f.ID }})
	})
}

func deleteFormOp() *op.Operation {
	return handler.Mutation(op.Spec{
		ID: "forms.delete", Route: "DELETE /v1/forms/{id}", Scope: op.Content.Write(), Destructive: true, Errors: []fault.Code{fault.ResourceNotFound},
		Summary: "Delete a form. Its url stops working, and its records stay.", Example: formExample,
	}, func(ctx context.Context, tx *handler.Tx, in formID) (Form, error) {
		f, err := loadForm(ctx, tx.Request, tx.DB.Handle, in.ID)
		if err != nil {
			return f, err
		}
		tx.Record(handler.Change{Type: "form.deleted", SubjectID: f.ID, Guard: formGuard, Before: schema.Marshal(f)})
		return f, cmp.Or(f.delegation.End(ctx, tx.DB), tx.DB.Exec(ctx, `DELETE FROM forms WHERE workspace_id = :workspace AND id = ?`, f.ID))
	})
}
