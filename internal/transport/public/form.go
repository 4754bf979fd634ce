package public

import (
	"cmp"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"errors"
	"html/template"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/shopspring/decimal"
	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/lib/currency"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/console/control"
	"github.com/bureauhq/bureau/internal/transport/web"
)

//go:embed form.html
var formSource string

var formTemplate = sync.OnceValue(func() *template.Template { return template.Must(template.New("").Parse(formSource)) })

// maxSubmission is the size of the largest body that a form takes.
const maxSubmission = 256 << 10

// nonceInput names the hidden input whose value is the same for two clicks on one page.
const nonceInput = "_nonce"

// A formPage is what form.html shows.
type formPage struct {
	Name      string
	Questions []*question
	Nonce     string
	// Failure is what no question shows, and Done means that the form has been accepted.
	Failure *fault.Error
	Done    bool
}

type question struct {
	Name, Type, Unit string
	Required, Many   bool
	Choices          []string
	// Typed is what the visitor has entered.
	Typed   []string
	Problem string
}

// Label, Text, Chosen, Checked and InputType are for the template.
func (q *question) Label() string { return control.FieldLabel(&schema.Field{Name: q.Name}) }

func (q *question) Text() string { return strings.Join(q.Typed, "\n") }

func (q *question) Chosen(choice string) bool { return slices.Contains(q.Typed, choice) }

// Checked goes by the last value, since a hidden "false" comes before each checkbox.
// A checkbox on another site's page may have any value, and sends none unless it is checked.
func (q *question) Checked() bool {
	if len(q.Typed) == 0 {
		return false
	}
	last := strings.ToLower(strings.TrimSpace(q.Typed[len(q.Typed)-1]))
	return !slices.Contains([]string{"", "false", "no", "off", "0"}, last)
}

func (q *question) InputType() string {
	return cmp.Or(map[string]string{"email": "email", "phone": "tel", "url": "url", "date": "date", "time": "datetime-local"}[q.Type], "text")
}

// value returns what was typed as the field takes it. What cannot be read is passed on, to be refused.
func (q *question) value() json.RawMessage {
	text := strings.ReplaceAll(q.Text(), "\r\n", "\n")
	switch {
	case q.Many:
		return schema.Marshal(strings.FieldsFunc(text, func(r rune) bool { return r == '\n' }))
	case q.Type == "boolean":
		return schema.Marshal(q.Checked())
	case q.Type == "money":
		amount, err := decimal.NewFromString(strings.TrimSpace(text))
		if minor := amount.Shift(int32(currency.Decimals(q.Unit))); err == nil && !strings.ContainsAny(text, "eE") && minor.IsInteger() {
			return json.RawMessage(minor.String())
		}
	case q.Type == "time":
		zone, _ := op.LoadZone(q.Unit) // it is the workspace's
		if at, err := time.ParseInLocation("2006-01-02T15:04", text, zone); err == nil {
			return schema.Marshal(at)
		}
	}
	return schema.Marshal(text)
}

func (s site) loadForm(r *http.Request) (page formPage) {
	result := s.invoke(r, op.Call{Operation: "public.form", Text: url.Values{"id": {r.PathValue("id")}}})
	if page.Failure, page.Nonce = result.Err, rand.Text(); result.Err == nil {
		page.Failure = fault.From(json.Unmarshal(result.Data, &page))
	}
	return page
}

func (s site) showForm(w http.ResponseWriter, r *http.Request) { s.loadForm(r).show(w) }

func (page formPage) show(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'")
	w.Header().Set("Cache-Control", "no-store")
	if e := page.Failure; e != nil {
		if w.Header().Set("X-Request-Id", e.RequestID); e.RetryAfterSeconds > 0 {
			w.Header().Set("Retry-After", strconv.Itoa(e.RetryAfterSeconds))
		}
		w.WriteHeader(e.Code.Info().HTTPStatus)
	}
	_ = formTemplate().Execute(w, page) // a visitor who has gone needs no page
}

func (s site) submit(r *http.Request, values json.RawMessage, nonce string, refusal error) op.Result {
	if refusal == nil && !json.Valid(values) {
		values, refusal = nil, fault.Newf(fault.BadRequest, "The body is not JSON.")
	}
	args := schema.Args{"id": schema.Marshal(r.PathValue("id")), "nonce": schema.Marshal(cmp.Or(nonce, web.IdempotencyKey(r)))}
	if refusal == nil {
		args["values"] = values
	}
	return s.invoke(r, op.Call{Operation: "public.submit", Args: args.JSON(), Refusal: refusal})
}

func (s site) submitForm(w http.ResponseWriter, r *http.Request) {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/x-www-form-urlencoded" && kind != "multipart/form-data" {
		body, err := web.ReadBody(w, r, maxSubmission)
		answerJSON(w, s.submit(r, body, "", err))
		return
	}
	page := s.loadForm(r)
	values, refusal := page.read(w, r)
	if page.Failure != nil {
		refusal = page.Failure // without the questions' types, an amount or a time would be misread
	}
	result := s.submit(r, values.JSON(), r.PostFormValue(nonceInput), refusal)
	switch to := gjson.GetBytes(result.Data, "redirect_url").Str; {
	case strings.HasPrefix(r.Header.Get("Accept"), "application/json"):
		answerJSON(w, result)
	case to != "":
		http.Redirect(w, r, to, http.StatusSeeOther)
	default:
		page.setOutcome(result.Err)
		page.show(w)
	}
}

func answerJSON(w http.ResponseWriter, result op.Result) {
	if web.Describe(w, result); result.Err != nil {
		web.Fail(w, result.Err)
	} else {
		web.JSON(w, http.StatusOK, result.AppendBody(nil))
	}
}

// question returns the one with a name, or nil.
func (page *formPage) question(name string) *question {
	if i := slices.IndexFunc(page.Questions, func(q *question) bool { return q.Name == name }); i >= 0 {
		return page.Questions[i]
	}
	return nil
}

// read puts what a browser sent into the questions, and returns it as the operation's values.
func (page *formPage) read(w http.ResponseWriter, r *http.Request) (schema.Args, error) {
	r.Body = http.MaxBytesReader(w, r.Body, maxSubmission)
	err := cmp.Or(r.ParseForm(), r.ParseMultipartForm(maxSubmission))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, fault.OverSize("The form", maxSubmission)
	} else if err != nil && !errors.Is(err, http.ErrNotMultipart) || r.MultipartForm != nil && len(r.MultipartForm.File) > 0 {
		return nil, fault.Newf(fault.BadRequest, "The form cannot be read, or has a file.").WithCause(err)
	}
	values := schema.Args{}
	for name, typed := range r.PostForm {
		q := cmp.Or(page.question(name), new(question))
		q.Typed = typed
		if name != nonceInput && strings.TrimSpace(q.Text()) != "" {
			values[name] = q.value()
		}
	}
	return values, nil
}

// setOutcome puts each problem beside its question. With no error, the form is done.
func (page *formPage) setOutcome(e *fault.Error) {
	if page.Failure, page.Done = e, e == nil; e == nil {
		return
	}
	for _, problem := range e.FieldErrors {
		name, _, _ := strings.Cut(problem.Field, "[")
		if q := page.question(name); q != nil {
			q.Problem = control.Sentence(q.Label(), problem, false)
		} else {
			page.Failure.Message += " " + control.Sentence(name, problem, false)
		}
	}
}
