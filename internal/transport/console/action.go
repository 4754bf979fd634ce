package console

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

// An action is the body of a page that is one form.
type action struct {
	// Operation is the one that the form calls, if it is just one.
	Operation *op.Operation
	// Subjects are what the form's address has settled.
	Subjects []fact
	Cards    []card
	Form     *form
	// Tool is set for a tool, and Answer once a read has answered.
	Tool   *toolSummary
	Answer *cell
}

// requested returns the operation that the address names, if the visitor may use it.
func (v *visit) requested() (*op.Operation, *fault.Error) {
	o := v.Catalog.ByID(v.r.PathValue("operation"))
	switch {
	case o == nil || !o.Offered(op.Console) || o.Access == op.Public:
		return nil, v.notFound()
	case !v.may(o.ID):
		return nil, v.denial(o)
	}
	return o, nil
}

// offer shows an operation's form.
func (v *visit) offer() *fault.Error {
	o, failure := v.requested()
	if failure != nil {
		return failure
	}
	if o.Paged && o.Kind == op.KindQuery {
		return v.list(o, v.pageFor(o), listing{})
	}
	d := v.newDraft(o, v.r.URL.Query())
	item, failure := v.current(o, d.query.Get(subjectField(o)))
	if failure = cmp.Or(d.failure, failure); failure != nil {
		return failure
	}
	if item != nil && d.was == nil {
		d.edit(item)
	}
	if id := d.query.Get(jobParam); id != "" {
		if failure := v.fillFromJob(d, id); failure != nil {
			return failure
		}
	}
	f := v.formOf(d)
	if len(f.Controls) > 0 {
		f.Controls[0].Focus = true
	}
	return v.showForm(d, f, nil)
}

// current returns what an operation is about to change, if its form edits that.
func (v *visit) current(o *op.Operation, subject string) (item object, failure *fault.Error) {
	g := v.groups.named(o.Group())
	name, sets := strings.CutPrefix(verb(o), "set_")
	if sets && g.has(name) && v.may(g.Name+"."+name) {
		failure = v.read(g.Name+"."+name, nil, &item).Err
		return item, failure
	}
	if name != "update" && !sets || subject == "" {
		return nil, nil
	}
	if g.get == nil && g.list == nil {
		return nil, nil
	}
	return v.lookUp(g, subjectField(o), subject)
}

// lookUp finds an item, in its group's list if there is no other way.
func (v *visit) lookUp(g *group, field, value string) (item object, failure *fault.Error) {
	if g.get != nil && g.get.Input.Lookup(field) != nil {
		failure = v.read(g.get.ID, values(field, value), &item).Err
		return item, failure
	}
	for cursor, more := "", g.list != nil && v.may(g.list.ID); more; more = cursor != "" {
		var items []object
		result := v.read(g.list.ID, values("cursor", cursor), &items)
		if i := slices.IndexFunc(items, func(item object) bool { return item.text(field) == value }); i >= 0 {
			return items[i], nil
		}
		cursor, failure = result.NextCursor, result.Err
	}
	return nil, failure
}

func (v *visit) pageFor(o *op.Operation) page {
	g := v.groups.named(o.Group())
	p := page{Title: g.heading(o), Lead: v.reword(o.Summary), Section: g.Name}
	switch {
	case o.Kind == op.KindTool:
		p.Section, p.Up = "tools", &link{Text: "Tools", Href: Root + "tools"}
	case g.list != nil && v.may(g.list.ID) && !slices.Contains(unlisted, g.Name) && (g.Name != "tools" || v.mayRunTools()):
		p.Up = &link{Text: g.title(), Href: g.address()}
	default:
		p.Section, p.Up = "settings", &link{Text: "Settings", Href: Root + "settings"}
	}
	return p
}

func (v *visit) showForm(d *draft, f *form, answer *cell) *fault.Error {
	o, g := d.o, v.groups.named(d.o.Group())
	p, body := v.pageFor(o), action{Operation: o, Form: f, Subjects: d.facts, Cards: d.cards, Answer: answer}
	for _, name := range slices.Sorted(maps.Keys(d.settled)) {
		value := d.settled.Get(name)
		f.Cancel = cmp.Or(f.Cancel, v.pageOf(value))
		if d.facts != nil {
			continue
		}
		subject := fact{Label: label(name), Value: v.valueCell(&schema.Field{Name: name}, schema.Marshal(value))}
		if name == subjectField(o) {
			subject.Label = label(g.noun())
		}
		if subject.Value != nil {
			body.Subjects = append(body.Subjects, subject)
		}
	}
	if o.Kind == op.KindTool {
		body.Tool = new(toolSummary)
		if failure := v.read("tools.get", values("id", o.ID), body.Tool).Err; failure != nil {
			return failure
		}
	}
	if d.up != nil && v.may(d.up.list.ID) {
		p.Up, p.Section, p.Lead = &link{Text: d.up.title(), Href: d.up.address()}, d.up.Name, ""
	}
	f.Cancel, p.Title, p.Body = cmp.Or(f.Cancel, p.Up.Href), cmp.Or(d.title, p.Title), body
	if f.Failure != nil {
		p.Failed = f.Failure.Error
	}
	return v.show("action", p)
}

// submit reads a form and calls its operation.
func (v *visit) submit(d *draft) (op.Result, url.Values) {
	sent, failure := v.receive()
	if d.take(sent); failure != nil {
		return op.Result{Err: failure}, sent
	}
	args, problems := d.args()
	if d.o.Body && args["input"] != nil {
		return op.Result{}, sent // receiving the files was all of it
	}
	if d.ahead != nil && problems == nil {
		return op.Result{Answer: op.Answer{Data: args.JSON()}}, sent
	}
	call := op.Call{Operation: d.o.ID, IdempotencyKey: sent.Get(keyParam), Text: values("if_version", d.version, "dry_run", sent.Get("dry_run"))}
	if maps.Copy(call.Text, d.settled); d.o.Runs() {
		call.Text.Set("wait_seconds", "2") // long enough to bring a quick refusal back to the form
	}
	if problems != nil {
		call.Refusal = d.o.Invalid(problems[0], problems[1:]...)
	} else if d.each != "" && args[d.each] != nil {
		return v.callEach(d, call, args), sent
	}
	call.Args = args.JSON()
	result := v.invoke(call)
	blameCleared(result.Err, as[[]string](args[schema.ClearField]))
	return result, sent
}

// callEach makes one call for each file. It goes on after a failure, and leaves in
// the form only the files that were refused, each with its reason.
func (v *visit) callEach(d *draft, call op.Call, args schema.Args) (outcome op.Result) {
	c, key := d.control(d.each), call.IdempotencyKey
	var refused []string
	for _, id := range as[[]string](args[d.each]) {
		args[d.each] = schema.Marshal(id)
		call.Args, call.IdempotencyKey = args.JSON(), key+"/"+id
		result := v.invoke(call)
		if result.Err != nil {
			c.Refuse(id, v.reword(result.Err.Message))
			refused = append(refused, id)
		}
		if outcome.Err == nil {
			outcome = result
		}
	}
	if refused != nil {
		c.Fill(schema.Marshal(refused))
		d.note = "Only the files that are still listed were refused."
	}
	return outcome
}

// blameCleared turns each problem with an entry of clear into one with that field.
func blameCleared(e *fault.Error, cleared []string) {
	if e == nil {
		return
	}
	for i, problem := range e.FieldErrors {
		for n, name := range cleared {
			if problem.Field == schema.ClearField+"["+strconv.Itoa(n)+"]" {
				e.FieldErrors[i] = fault.Field(name, "cannot be emptied")
			}
		}
	}
}

// retry returns a form as it was sent, with what went wrong.
func (v *visit) retry(d *draft, sent url.Values, e *fault.Error) *form {
	stale := e.CurrentVersion != 0 && d.version != ""
	if stale {
		d.version = strconv.FormatInt(e.CurrentVersion, 10)
	}
	f := v.formOf(d)
	if d.pathOf != nil {
		for i, problem := range e.FieldErrors {
			e.FieldErrors[i].Field = d.pathOf(problem.Field)
		}
	}
	f.fail(e)
	if v.personalize(f.Failure); stale {
		f.Failure.Message, f.Failure.Remedy = "Someone changed it after you opened this form.", "Save again to put your changes on top of theirs."
	}
	if d.remedies != nil {
		f.Failure.Actions = append(f.Failure.Actions, d.remedies(e)...)
	}
	if e.Retryable {
		f.Guard.Key = cmp.Or(sent.Get(keyParam), f.Guard.Key) // the change may have been made after all
	}
	return f
}

// perform calls an operation with what its form sent.
func (v *visit) perform() *fault.Error {
	o, failure := v.requested()
	if failure != nil {
		return failure
	}
	d := v.newDraft(o, v.r.URL.Query())
	if d.failure != nil {
		return d.failure
	}
	result, sent := v.submit(d)
	item, job := as[object](result.Data), as[op.JobState](result.Data)
	switch {
	case result.Err != nil && unrecognised(job) != nil:
		return v.redirect(address("jobs/"+job.ID, nil))
	case result.Err != nil && (job.Result == nil || len(job.Result.Files) == 0):
		v.markRefused(d, job)
		return v.showForm(d, v.retry(d, sent, result.Err), nil)
	case result.DryRun && d.previewed != nil:
		d.cards = d.previewed(result)
		return v.showForm(d, v.formOf(d), nil)
	case d.ahead != nil:
		return v.redirect(d.ahead(schema.Args(item)))
	case result.Stream != nil:
		return v.send(result.Stream)
	case o.Kind == op.KindQuery:
		return v.showForm(d, v.formOf(d), cmp.Or(v.valueCell(o.Output, result.Data), &cell{Kind: "muted", Text: "Nothing was found."}))
	case result.Cookie != nil:
		v.Site.SetCookie(v.w, result)
	case hasSecret(o):
		return v.reveal(o, item)
	}
	return v.goOn(d, result)
}

// goOn leaves a form whose operation has succeeded, or has started its job.
func (v *visit) goOn(d *draft, result op.Result) *fault.Error {
	item, to, key := as[object](result.Data), "", d.o.ID
	if d.next != nil {
		to = d.next(result)
	}
	if d.o.Runs() && to == "" {
		return v.redirect(address("jobs/"+item.text("id"), nil))
	}
	if d.notice != nil {
		key = d.notice(result)
	}
	if to = cmp.Or(to, within(d.query.Get(backParam)), v.after(d, item)); len(result.Warnings) > 0 {
		return v.showWarnings(d.o, result.Warnings, to)
	}
	v.leaveNotice(key, result.RequestID, d.count())
	return v.redirect(to)
}

// showWarnings says what a change has left undone, before the page that follows it.
func (v *visit) showWarnings(o *op.Operation, warnings []string, next string) *fault.Error {
	p := v.pageFor(o)
	for i, warning := range warnings {
		warnings[i] = v.reword(warning)
	}
	p.Lead, p.Body = "", struct {
		Warnings []string
		Next     string
	}{warnings, next}
	return v.show("warnings", p)
}

// count is how many things the form acted on.
func (d *draft) count() int {
	if selected := d.query[selectedParam]; selected != nil {
		return len(selected)
	}
	name := d.each
	if d.o.Body {
		name = "input"
	}
	if c := d.control(name); c != nil {
		value, _ := c.Value()
		return len(as[[]json.RawMessage](value))
	}
	return 1
}

// after returns the page that shows what an operation did.
func (v *visit) after(d *draft, item object) string {
	to := ""
	if !slices.Contains([]string{"delete", "purge"}, verb(d.o)) {
		to = cmp.Or(v.pageOf(d.query.Get(subjectField(d.o))), v.pageOf(item.text("id")))
	}
	return cmp.Or(to, v.pageFor(d.o).Up.Href)
}

// hasSecret reports whether an operation answers with something that is shown only once.
func hasSecret(o *op.Operation) bool {
	return slices.ContainsFunc(o.Output.Fields, func(f *schema.Field) bool { return f.Secret })
}
