package content

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/network"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A Sheet is a form as a stranger sees it.
type Sheet struct {
	Name      string     `json:"name"`
	Questions []Question `json:"questions"`
}

// A Question is one field of a sheet.
type Question struct {
	Name     string   `json:"name"`
	Type     string   `json:"type" doc:"The type of the field, as kinds.get has it."`
	Required bool     `json:"required"`
	Many     bool     `json:"many"`
	Choices  []string `json:"choices"`
	Unit     string   `json:"unit" doc:"The currency of an amount, or the zone of a time."`
}

// An openForm is one that can take submissions.
type openForm struct {
	Form
	Sheet  Sheet
	caller *op.Caller
}

// open finds a form that works. A stranger is not told why another does not.
func (m *Module) open(ctx context.Context, r *handler.Request, id string) (f openForm, err error) {
	closed := fault.NoSuch("form", id).WithRemediation("Check the address, or ask whoever gave it to you.")
	if f.Form, err = scanForm(r.BaseURL)(r.DB.Global().Row(ctx, selectForms+`id = ?`, id)); err == nil {
		f.caller, err = m.Auth.Refresh(ctx, f.delegation.Caller(""), op.Origin{})
	}
	if errors.Is(err, db.ErrNoRows) || err != nil && !fault.From(err).Retryable {
		return f, closed.WithCause(err)
	} else if err != nil {
		return f, err
	}
	catalog, err := m.Catalogs.For(ctx, &f.caller.Workspace)
	if err != nil {
		return f, err
	}
	k := record.OfCatalog(catalog).Kind(f.Kind)
	if k == nil || !f.caller.Workspace.Has(op.Content) || f.caller.Permit(catalog.ByID(k.Op("create"))) != nil {
		return f, closed
	}
	f.Sheet = Sheet{Name: f.Name}
	fields := k.Describe()
	for _, path := range f.Fields {
		i := slices.IndexFunc(fields, func(info record.FieldInfo) bool { return info.Path == path })
		if i < 0 {
			continue // it has been removed from the kind
		}
		q := Question{Name: path, Type: string(fields[i].Type), Required: fields[i].Required && fields[i].Default == nil, Many: fields[i].Many, Choices: fields[i].Choices}
		q.Unit = map[record.FieldType]string{
			record.Money: cmp.Or(gjson.ParseBytes(f.Fixed["currency"]).Str, f.caller.Workspace.Currency), record.Time: f.caller.Workspace.Zone().String(),
		}[fields[i].Type]
		f.Sheet.Questions = append(f.Sheet.Questions, q)
	}
	return f, nil
}

func (m *Module) describeOp() *op.Operation {
	return handler.Query(publicSpec(op.Spec{
		ID: "public.form", Route: "GET /v1/public-forms/{id}", Summary: "Describe what a public form asks.", Example: formExample,
	}), func(ctx context.Context, r *handler.Request, in formID) (Sheet, error) {
		f, err := m.open(ctx, r, in.ID)
		return f.Sheet, err
	})
}

// A Thanks is the answer to every submission that is valid, whatever became of it.
type Thanks struct {
	Received    bool   `json:"received"`
	RedirectURL string `json:"redirect_url,omitempty"`
}

// honeypot is the field that people do not see, and that programs fill in.
const honeypot = "_website"

type submitInput struct {
	formID
	Values schema.Args `json:"values" is:"max=100" doc:"The answers, by the names of the questions."`
	Nonce  string      `json:"nonce" is:"max=255" doc:"Anything that is the same for two clicks on one button."`
}

func (m *Module) submitOp() *op.Operation {
	// The record is made by a call of the form's own, before this one's empty transaction.
	return handler.Staged(publicSpec(op.Spec{
		ID: "public.submit", Route: "POST /v1/public-forms/{id}", Summary: "Send a public form.",
		Example: `{"id": "form_01jf3m8x5kq2v7w9y0z4a6b8cd", "values": {"name": "Ana Ruiz"}}`, Errors: []fault.Code{fault.BudgetExceeded},
	}), m.submit, func(_ context.Context, _ *handler.Tx, thanks Thanks) (Thanks, error) { return thanks, nil })
}

func (m *Module) submit(ctx context.Context, r *handler.Request, in submitInput) (Thanks, error) {
	f, err := m.open(ctx, r, in.ID)
	if err != nil {
		return Thanks{}, err
	} else if err := m.limit(f, r.Origin.Address); err != nil {
		return Thanks{}, err
	}
	thanks := Thanks{true, f.RedirectURL}
	if gjson.ParseBytes(in.Values[honeypot]).String() != "" {
		return thanks, nil
	}
	answers, err := f.answers(in.Values)
	if err != nil {
		return Thanks{}, err
	}
	values := maps.Clone(answers)
	maps.Copy(values, f.Fixed)
	call := op.Call{
		Origin: op.Origin{Interface: op.Web}, As: f.caller, Name: f.ID, Operation: f.Kind + ".create", Args: nest(values).JSON(),
		IdempotencyKey: m.keyOf(f.ID+in.Nonce+r.Origin.Address+string(values.JSON()), in.Nonce != ""),
	}
	failure := m.Invoker.Invoke(ctx, call).Err
	if failure != nil && failure.Code == fault.Conflict && failure.ExistingID != "" {
		call.Operation, call.Args, call.IdempotencyKey = "activity.create", f.asNote(answers, failure.ExistingID), call.IdempotencyKey+"+"
		if failure = m.Invoker.Invoke(ctx, call).Err; failure != nil && !mayPass(failure) {
			failure = nil // which would tell that the record exists; the form's own request has the error
		}
	}
	return thanks, f.publicError(failure)
}

// mayPass reports whether a refusal lasts only for a while, and would meet a new record too.
// A conflict with no record is a full list of approvals.
func mayPass(e *fault.Error) bool {
	return e.Retryable || e.Code == fault.BudgetExceeded || e.Code == fault.Conflict && e.ExistingID == ""
}

func (m *Module) limit(f openForm, address string) error {
	verdict := m.limiter.Take(f.ID+"/"+network.Client(address), f.RateLimit)
	if verdict.Allowed {
		verdict = m.limiter.Take(f.ID, 10*f.RateLimit)
	}
	if verdict.Allowed {
		return nil
	}
	return fault.RetryAfter(fault.RateLimited, verdict.Reset, "This form has been sent too often in the last minute.")
}

// answers returns the values by their paths, or refuses those that the form does not ask for.
func (f openForm) answers(values schema.Args) (schema.Args, error) {
	answers := schema.Args{}
	maps.Copy(answers, values)
	for name, value := range gjson.ParseBytes(values["custom_fields"]).Map() {
		answers["custom_fields."+name] = json.RawMessage(value.Raw)
		delete(answers, "custom_fields")
	}
	delete(answers, honeypot)
	var problems []fault.FieldError
	for name := range answers {
		if !slices.Contains(f.Fields, name) {
			problems = append(problems, schema.NotAllowed(name, name, f.Fields, "is not asked for"))
		}
	}
	if problems != nil {
		return nil, fault.InvalidFields(problems...)
	}
	return answers, nil
}

// keyOf returns a submission's idempotency key. Without a nonce, the same content from the
// same address counts once in a minute.
func (m *Module) keyOf(content string, hasNonce bool) string {
	key := fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
	if hasNonce {
		return key
	}
	now := time.Now()
	first, known, _ := m.recent.PeekOrAdd(key, now)
	if !known || time.Since(first) > time.Minute {
		m.recent.Add(key, now)
		first = now
	}
	return key + "/" + strconv.FormatInt(first.Unix()/60, 10)
}

// asNote returns the input of activity.create for what was sent about a record that exists.
func (f openForm) asNote(answers schema.Args, id string) json.RawMessage {
	var lines []string
	for _, name := range f.Fields {
		if value := gjson.ParseBytes(answers[name]).String(); value != "" {
			lines = append(lines, name+": "+value)
		}
	}
	return schema.Args{
		"record_id": schema.Marshal(id), "subject": schema.Marshal("Sent the form " + f.Name), "notes": schema.Marshal(fmt.Sprintf("%.50000s", strings.Join(lines, "\n"))),
	}.JSON()
}

// publicError returns of a create's error only what is wrong with the stranger's own answers,
// or when to try again.
func (f openForm) publicError(e *fault.Error) error {
	if e == nil || e.Code == fault.ApprovalRequired || e.Code == fault.ApprovalRejected {
		return nil
	}
	var problems []fault.FieldError
	for _, p := range e.FieldErrors {
		if name, _, _ := strings.Cut(p.Field, "["); slices.Contains(f.Fields, name) {
			problems = append(problems, fault.FieldError{Field: p.Field, Message: p.Message, AllowedValues: p.AllowedValues})
		}
	}
	if problems != nil {
		return fault.InvalidFields(problems...)
	}
	if e.Code == fault.BudgetExceeded {
		resets := e.ResetsAt.In(f.caller.Workspace.Zone()).Format("2 January 2006, 15:04 MST")
		full := fault.Newf(e.Code, "This form takes no more today. It opens again on %s.", resets)
		full.Budget, full.ResetsAt = e.Budget, e.ResetsAt
		return full.WithRemediation("Send it again after resets_at.").WithCause(e)
	}
	wait := cmp.Or(time.Duration(e.RetryAfterSeconds)*time.Second, time.Minute)
	return fault.RetryAfter(fault.Unavailable, wait, "This form cannot be taken at the moment.").WithCause(e)
}
