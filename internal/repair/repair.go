// Package repair makes a failed call's error say how to write the right one.
//
// [Mend] reads the call as its sender most likely meant it: in another product's
// words, with names for ids, in other units. It writes what it finds into the
// error, and never makes the call. All that it knows of operations comes from the
// caller's catalogue, and all that it knows of stored data from queries made as
// the caller, so it can tell nothing that the caller could not have asked for.
//
// [Unknown], [Commands] and [Search] rank operations by the same vocabulary.
package repair

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

// The bounds on the repair of one call.
const (
	maxInputBytes = 32 << 10
	maxFields     = 100
	maxReads      = 12
	maxReadTime   = time.Second
	// maxShownBytes is the longest call, and maxShownValue the longest value, that an error repeats.
	maxShownBytes = 2000
	maxShownValue = 200
)

// A Failure is a call that has failed, and what its caller may know.
type Failure struct {
	Err  *fault.Error
	Call op.Call
	// Operation is the one that the call led to, or nil.
	Operation *op.Operation
	// The caller may use those of Operations that Permits, if it is not nil, passes. Asking that
	// of each would cost more than most repairs do.
	Operations []*op.Operation
	Permits    func(*op.Operation) bool
	Workspace  op.Workspace
	Now        time.Time
	// Read calls a query as the caller. If it is nil, nothing is looked up.
	Read func(ctx context.Context, id string, input json.RawMessage) (op.Answer, error)
}

// Applies reports whether [Mend] may have anything to add to an error. The
// console and OAuth have forms of their own.
func Applies(e *fault.Error, on op.Interface) bool {
	switch e.Code { //nolint:exhaustive // the rest are not mistakes in how a call is written
	case fault.ValidationFailed, fault.InvalidInput, fault.ResourceNotFound, fault.NotFound, fault.ToolNotFound, fault.MethodNotAllowed:
		return on == op.REST || on == op.MCP || on == op.CLI
	default:
		return false
	}
}

// Mend returns a copy of the failure's error, with the same code, that says what
// was probably meant. The copy may quote the call and stored data, so it is for
// this caller alone and must not be stored.
func Mend(ctx context.Context, f Failure) *fault.Error {
	ctx, cancel := context.WithTimeout(ctx, maxReadTime)
	defer cancel()
	m := &mender{Failure: f, notes: map[string]*fault.FieldError{}, answers: map[string]answer{}}
	m.Err = fault.From(f.Err)
	if f.Read != nil {
		m.query = func(id string, input json.RawMessage) (op.Answer, error) { return f.Read(ctx, id, input) }
	}
	given, readable := arguments(f.Call)
	switch {
	case f.Operation == nil && f.Err.Code == fault.ToolNotFound:
		m.unknownName(given, readable)
	case f.Operation == nil:
		m.unknownRoute()
	case f.Call.Refusal != nil || !readable || f.Err.Code == fault.ToolNotFound:
	case f.Err.Index != nil:
		m.step(given.Get("steps." + strconv.Itoa(*f.Err.Index)))
	case !m.wrongFile(given):
		m.input(given)
	}
	return m.Err
}

// A mender is the repair of one call.
type mender struct {
	Failure
	query   func(id string, input json.RawMessage) (op.Answer, error)
	answers map[string]answer

	// notes holds advice by the path of the field that it is about. One that has
	// a Message is a mistake in itself, even if the call failed before meeting it.
	notes map[string]*fault.FieldError
	// unsure means that the sender has a choice to make, so no whole call is offered.
	unsure bool
	// fields counts those that have been looked at.
	fields int
}

// arguments returns all of a call's arguments as one object, unless they are too
// large to be a slip, or are no object.
func arguments(call op.Call) (gjson.Result, bool) {
	var args schema.Args
	if len(call.Args) > maxInputBytes || len(call.Args) > 0 && json.Unmarshal(call.Args, &args) != nil {
		return gjson.Result{}, false
	}
	all := schema.Args{}
	maps.Copy(all, args)
	for name, values := range call.Text {
		if all[name] = schema.Marshal(values); len(values) == 1 {
			all[name] = schema.Marshal(values[0])
		}
	}
	data := all.JSON()
	return gjson.ParseBytes(data), len(data) <= maxInputBytes && len(all) <= maxFields
}

// input repairs the arguments of an operation that exists.
func (m *mender) input(given gjson.Result) {
	o, e := m.Operation, m.Err
	mode := schema.Strict
	if m.Call.Interface == op.MCP {
		mode = schema.Lenient
	}
	_, problems, _ := o.Args.Bind(m.Call.Args, m.Call.Text, mode) // it has been parsed before
	if problems == nil && e.Code == fault.ValidationFailed {
		problems = e.FieldErrors
	}
	if len(problems) >= fault.MaxFieldErrors {
		return
	}
	d := m.draft(o, origin{}, given, problems)
	if len(problems) > 0 {
		m.list(m.annotate(problems), len(problems))
	} else if !m.adviseInProse() {
		return
	}
	if whole := d.whole(); whole != "" && !sameArguments(d, given) {
		if e.FieldErrors != nil {
			e.Remediation = ""
		}
		e.Remediation = sentences(e.Remediation, "If this is what you meant, send: "+whole+".")
	}
}

// list makes the problems the error's. The first few are those that the call met.
func (m *mender) list(problems []fault.FieldError, met int) {
	e, all := m.Err, m.Operation.Invalid(problems[0], problems[1:]...)
	if e.Code != all.Code {
		return
	}
	e.Message, e.FieldErrors, e.Candidates = all.Message, all.FieldErrors, all.Candidates
	if e.Code == fault.InvalidInput { // whose param is the first to fail, in the order of checks
		e.Message = m.Operation.Invalid(problems[0], problems[1:met]...).Message
	}
	if e.FieldErrors == nil && problems[0].Hint != "" { // a tool's error for one parameter has no other place for it
		e.Remediation = problems[0].Hint
	}
}

// sameArguments reports whether a draft, which is valid, has changed nothing that could matter.
func sameArguments(d *draft, given gjson.Result) bool {
	if d.refused && d.Call.Interface == op.REST { // where "5" for 5 may be the very mistake
		return unescaped(json.RawMessage(given.Raw)) == unescaped(d.args.JSON())
	}
	sent, problems, _ := d.o.Args.Bind(json.RawMessage(given.Raw), nil, schema.Lenient)
	mended, _, _ := d.o.Args.Bind(d.args.JSON(), nil, schema.Lenient)
	return problems == nil && string(sent.JSON()) == string(mended.JSON())
}

// adviseInProse puts the notes into an error that has no list of fields, and
// reports whether there were any.
func (m *mender) adviseInProse() bool {
	e := m.Err
	if e.MergedInto != "" {
		return false // it names the survivor already
	}
	var advice []string
	for _, path := range slices.Sorted(maps.Keys(m.notes)) {
		note := *m.notes[path]
		if note.Message == "" && note.Candidates == nil {
			continue
		}
		if root(path) == e.Param && e.Candidates == nil || e.ID != "" && e.ID == note.Field {
			e.Candidates = note.Candidates
			advice = slices.Insert(advice, 0, note.Hint)
		} else {
			note.Field = path
			advice = append(advice, "Also, "+note.String())
		}
	}
	said := sentences(advice...)
	if said == "" {
		return false
	}
	if e.Candidates != nil || e.Remediation == e.Code.Info().Remediation {
		e.Remediation = ""
	}
	e.Remediation = sentences(e.Remediation, said)
	return true
}

// step repairs the step at which a batch failed.
func (m *mender) step(step gjson.Result) {
	e, path := m.Err, "steps["+strconv.Itoa(*m.Err.Index)+"]"
	name := step.Get("operation").String()
	o := m.named(name)
	if len(e.FieldErrors) == 1 && e.FieldErrors[0].Field == path+".operation" {
		problem := e.FieldErrors[0]
		allowed := slices.DeleteFunc(slices.Clone(m.allUsable()), func(o *op.Operation) bool { return !slices.Contains(problem.AllowedValues, o.ID) })
		if problem.Suggestion = ""; o == nil {
			if found := meant(allowed, name, step.Get("arguments")); len(found) > 0 && found[0].sure {
				o = found[0].operation
				problem.Suggestion, problem.AllowedValues = o.ID, nil
				m.draft(o, origin{}, step.Get("arguments"), nil)
				problem.Hint = m.allNotes()
			}
		}
		e.FieldErrors = []fault.FieldError{problem}
		return
	}
	if o == nil || !step.Get("arguments").IsObject() {
		return
	}
	m.draft(o, origin{path: path + ".arguments"}, step.Get("arguments"), e.FieldErrors)
	if e.Code != fault.ValidationFailed {
		m.adviseInProse()
		return
	}
	listed := fault.InvalidFields(m.annotate(e.FieldErrors)...)
	if len(listed.FieldErrors) != len(e.FieldErrors) {
		e.Message = "Step " + strconv.Itoa(*e.Index) + ": " + listed.Message
	}
	e.FieldErrors = listed.FieldErrors
}

// annotate returns the problems with their notes, and those that only the notes have.
func (m *mender) annotate(problems []fault.FieldError) []fault.FieldError {
	problems = slices.Clone(problems)
	used := map[string]bool{}
	for i := range problems {
		p := &problems[i]
		path := p.Field
		if m.notes[path] == nil {
			path = root(path)
		}
		note := m.notes[path]
		if used[root(p.Field)] = true; note == nil || used[path+"."] {
			continue
		}
		used[path], used[path+"."] = true, true
		if p.Unknown() {
			p.Suggestion, p.AllowedValues = note.Suggestion, note.AllowedValues
		} else if note.Suggestion != "" {
			p.Suggestion = note.Suggestion
		}
		if p.Hint = sentences(p.Hint, note.Hint); p.Candidates == nil {
			p.Candidates = note.Candidates
		}
	}
	for _, path := range slices.Sorted(maps.Keys(m.notes)) {
		if note := *m.notes[path]; note.Message != "" && !used[path] {
			note.Field = path
			problems = append(problems, note)
		}
	}
	return problems
}

// allNotes returns the notes as prose, for a call whose fields were never checked.
func (m *mender) allNotes() string {
	var all []string
	for _, path := range slices.Sorted(maps.Keys(m.notes)) {
		note := *m.notes[path]
		if note.Hint != "" {
			note.Suggestion = "" // the hint has it
		}
		if note.Field = path; note.Message != "" || note.Hint != "" {
			all = append(all, strings.Replace(note.String(), ":  ", ": ", 1))
		}
	}
	return sentences(all...)
}

// root returns a path without its last index: tags for tags[2].
func root(path string) string {
	if strings.HasSuffix(path, "]") {
		return path[:max(0, strings.LastIndexByte(path, '['))]
	}
	return path
}

// sentences joins those that are not empty.
func sentences(all ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(all), func(s string) bool { return s == "" }), " ")
}

// usable returns the operation with an id if the caller may use it, or nil.
func (m *mender) usable(id string) *op.Operation {
	return m.find(func(o *op.Operation) bool { return o.ID == id })
}

// find returns the first operation that is wanted and that the caller may use, or nil.
func (m *mender) find(wanted func(*op.Operation) bool) *op.Operation {
	for _, o := range m.Operations {
		if wanted(o) && (m.Permits == nil || m.Permits(o)) {
			return o
		}
	}
	return nil
}

// allUsable returns the operations that the caller may use.
func (m *mender) allUsable() []*op.Operation {
	if m.Permits != nil {
		m.Operations = slices.DeleteFunc(slices.Clone(m.Operations), func(o *op.Operation) bool { return !m.Permits(o) })
		m.Permits = nil
	}
	return m.Operations
}

// named is [mender.usable] for an id or an MCP name.
func (m *mender) named(name string) *op.Operation {
	return m.find(func(o *op.Operation) bool { return o.ID == name || o.Name() == name })
}

// title is an operation's name on the caller's interface.
func (m *mender) title(o *op.Operation) string {
	switch m.Call.Interface { //nolint:exhaustive // the others know operations by id
	case op.MCP:
		return o.Name()
	case op.CLI:
		group, verb := o.Command()
		return "'bureau " + group + " " + verb + "'"
	default:
		method, path := o.Endpoint()
		return o.ID + " (" + method + " " + path + ")"
	}
}
