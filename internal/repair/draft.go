package repair

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

// A draft is one object of an input, written again as it was probably meant.
type draft struct {
	*mender
	o      *op.Operation
	object *schema.Field
	at     origin
	given  gjson.Result
	args   schema.Args

	// problems are those that the call has met, and refused means that there are any.
	problems []fault.FieldError
	refused  bool
	// left is what has found no field so far.
	left []member
	// firstName and lastName wait to be joined.
	firstName, lastName member
	// descending is a direction that was given apart from its sort.
	descending bool
}

// An origin is where in the call a value was sent, and so where advice on it goes.
type origin struct {
	path string
	// moved means that the value does not belong there, so the path goes no deeper.
	moved bool
}

func (at origin) member(name string) origin {
	if !at.moved {
		at.path = strings.TrimPrefix(at.path+"."+name, ".")
	}
	return at
}

func (at origin) item(i int) origin {
	if !at.moved {
		at.path += "[" + strconv.Itoa(i) + "]"
	}
	return at
}

// A member is one name and value that the caller sent.
type member struct {
	at    origin
	key   string
	value gjson.Result
}

func (m *mender) newDraft(o *op.Operation, object *schema.Field, at origin, given gjson.Result) *draft {
	return &draft{mender: m, o: o, object: object, at: at, given: given, args: schema.Args{}}
}

// draft writes an operation's arguments again, and leaves notes on the way.
func (m *mender) draft(o *op.Operation, at origin, given gjson.Result, problems []fault.FieldError) *draft {
	d := m.newDraft(o, o.Args, at, given)
	d.problems, d.refused = problems, len(problems) > 0
	d.takeAll()
	d.finish()
	return d
}

// nested writes an object within the input again.
func (d *draft) nested(object *schema.Field, at origin, given gjson.Result) json.RawMessage {
	inner := d.newDraft(d.o, object, at, given)
	inner.problems = d.problems
	inner.takeAll()
	inner.finish()
	return inner.args.JSON()
}

// takeAll places each member, those first whose names are right.
func (d *draft) takeAll() {
	if !d.given.IsObject() {
		return
	}
	for _, known := range []bool{true, false} {
		for key, value := range d.given.ForEach {
			if known == (d.object.Lookup(key.Str) != nil) {
				d.take(member{d.at.member(key.Str), key.Str, value})
			}
		}
	}
}

// take places one member.
func (d *draft) take(m member) {
	if d.fields++; d.fields > maxFields {
		d.unsure = true
		return
	}
	f := d.object.Lookup(m.key)
	if f == nil || m.at.moved && d.args[f.Name] != nil {
		d.note(m.at) // which withdraws any guess that was made without this package
		m.at.moved = true
		d.place(m)
		return
	}
	if m.value.Type != gjson.Null || m.at.moved {
		d.set(m, f)
	} else {
		d.args[f.Name] = json.RawMessage("null")
	}
}

// set gives a field the member's value as it should be written, and notes any difference.
func (d *draft) set(m member, f *schema.Field) {
	if d.reshape(m, f) {
		return
	}
	value, ok := d.value(m, f)
	if d.args[f.Name] = value; !ok {
		d.unsure = true
	}
	switch note := d.note(m.at); {
	case m.at.moved:
		d.moved(m, f.Name, f, value, ok)
	case ok && !f.Secret && note.Candidates == nil && f.Items == nil && f.Fields == nil && gjson.ParseBytes(value).String() != m.value.String():
		if len(value) <= maxShownValue {
			note.Suggestion = gjson.ParseBytes(value).String()
		}
		fallthrough
	case ok && !f.Secret && note.Candidates == nil && d.problem(m.at) != nil && !d.sameAsSent(f, value, m.value):
		d.advise(m.at, "Write "+d.spell(f.Name, value)+".")
	case !ok && note.Hint == "" && note.Candidates == nil && f.Enum == nil && f.Fields == nil:
		d.advise(m.at, f.Doc)
	}
}

// sameAsSent reports whether a value is what was sent, apart from the layout of its JSON
// and from what the caller's interface reads leniently, such as a list in a flag.
func (d *draft) sameAsSent(f *schema.Field, value json.RawMessage, sent gjson.Result) bool {
	asSent := json.RawMessage(sent.Raw)
	if d.Call.Interface != op.REST {
		asSent, _ = checked(f, asSent)
		value, _ = checked(f, value)
	}
	return unescaped(value) == unescaped(asSent)
}

// moved notes that a member belongs in the field at a path.
func (d *draft) moved(m member, path string, f *schema.Field, value json.RawMessage, ok bool) {
	if note := d.note(m.at); strings.HasSuffix("."+m.at.path, "."+m.key) && note.Suggestion == "" {
		note.Suggestion = path
	}
	if !ok || f.Secret || m.value.String() == "" {
		d.advise(m.at, "Use "+d.describe(path, f))
		return
	}
	if outer, inner, isInside := strings.Cut(path, "."); isInside {
		path, value = outer, schema.Args{inner: value}.JSON()
	}
	d.advise(m.at, "Write "+d.spell(path, value)+".")
}

// describe says what a field takes.
func (d *draft) describe(path string, f *schema.Field) string {
	text := path + ". " + f.Doc
	if f.Doc == "" {
		text = path + "."
	}
	if choices := d.choices(f); choices != nil {
		text += " Its values are: " + strings.Join(choices, ", ") + "."
	}
	return text
}

// spell writes a field and its value as the caller's interface takes them.
func (d *draft) spell(name string, value json.RawMessage) string {
	shown := unescaped(value)
	if len(shown) > maxShownValue {
		shown = "…"
	}
	if d.Call.Interface != op.CLI {
		return `"` + name + `": ` + shown
	}
	if items := gjson.Parse(shown).Array(); len(items) == 1 && items[0].Type == gjson.String {
		shown = items[0].Str
	}
	return "--" + strings.ReplaceAll(name, "_", "-") + " '" + strings.ReplaceAll(shown, "'", `'\''`) + "'"
}

// unescaped returns JSON with <, > and & as they are, since it is to be copied.
func unescaped(data json.RawMessage) string {
	var v any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if decoder.Decode(&v) != nil || encoder.Encode(v) != nil {
		return string(data)
	}
	return strings.TrimSpace(out.String())
}

func (m *mender) note(at origin) *fault.FieldError {
	if m.notes[at.path] == nil {
		m.notes[at.path] = new(fault.FieldError)
	}
	return m.notes[at.path]
}

// advise adds a sentence to a field's hint, unless it is there already.
func (m *mender) advise(at origin, sentence string) {
	if note := m.note(at); !strings.Contains(note.Hint, sentence) && len(note.Hint) < maxShownBytes {
		note.Hint = sentences(note.Hint, sentence)
	}
}

// flag notes a mistake that the call may not have come far enough to meet. The
// format completes the sentence "This field …".
func (m *mender) flag(at origin, format string, args ...any) {
	if !at.moved {
		m.note(at).Message = fault.Field("", format, args...).Message
	}
}

// problem returns the call's problem with the value at an origin, or nil.
func (d *draft) problem(at origin) *fault.FieldError {
	for i, p := range d.problems {
		if !at.moved && (p.Field == at.path || root(p.Field) == at.path) {
			return &d.problems[i]
		}
	}
	return nil
}

// imply fills in the choices that the words of a name make: done, for complete_task.
func (d *draft) imply(words []string) {
	_, verb, _ := strings.Cut(d.o.ID, ".")
	for _, word := range slices.Backward(words) { // png_to_jpg asks for jpg
		if commonVerbs[word] || slices.Contains(stems(d.o.ID), word) || verb == "create" && slices.Contains(operationWords()[word], "create") {
			continue
		}
		for _, f := range d.o.Input.Fields {
			if d.args[f.Name] != nil || f.Type != schema.String {
				continue
			}
			if choice := synonym(word, d.choices(f)); choice != "" {
				d.args[f.Name] = schema.Marshal(choice)
				d.advise(origin{path: f.Name}, "Write "+d.spell(f.Name, d.args[f.Name])+".")
				break
			}
		}
		if d.object.Lookup("filter") != nil {
			for _, f := range d.operands().Fields {
				if choice := synonym(word, f.Enum); choice != "" {
					d.addFilters(origin{path: "filter", moved: true}, []condition{{f.Name, "eq", gjson.Parse(strconv.Quote(choice))}})
					break
				}
			}
		}
		if word == "count" && d.object.Lookup(word) != nil && d.object.Lookup(word).Type == schema.Boolean {
			d.args[word] = schema.Marshal(true)
		}
	}
}

// finish settles what had to wait until all members were seen.
func (d *draft) finish() {
	d.joinName()
	if sort := gjson.ParseBytes(d.args["sort"]).Str; d.descending && sort != "" {
		d.args["sort"] = schema.Marshal("-" + strings.TrimPrefix(sort, "-"))
	}
	for _, f := range d.object.Fields {
		if f.Required && d.args[f.Name] == nil && !d.fill(f) {
			d.unsure = true
			at, advice := d.at.member(f.Name), "Give "
			if d.problem(at) == nil {
				advice = "It is required: give "
			}
			d.advise(at, advice+d.describe(f.Name, f))
		}
	}
	for _, m := range d.left {
		d.giveUp(m)
	}
}

// whole returns the arguments as the caller can send them, or "" if it has more
// to decide, or they are not fit to be shown.
func (d *draft) whole() string {
	args := maps.Clone(d.args)
	_, problems, err := d.o.Args.Bind(args.JSON(), nil, schema.Lenient)
	if d.unsure || err != nil || problems != nil || d.o.Args.HasSecret(args) || d.Call.Interface == op.CLI || d.o.Body {
		return ""
	}
	if d.Call.Interface == op.REST && strings.HasPrefix(d.Call.Name, "GET ") {
		return "" // a query string is not written as JSON
	}
	if d.Call.Interface == op.REST && strings.HasPrefix(d.Call.Name, "POST /v1/tools/") {
		params := schema.Args{}
		for _, f := range d.o.Input.Fields {
			if value := args[f.Name]; value != nil {
				params[f.Name] = value
				delete(args, f.Name)
			}
		}
		args["params"] = params.JSON()
	}
	for name, values := range d.Call.Text { // what is in the path stays there
		if slices.Contains(d.o.PathFields(), name) && gjson.ParseBytes(args[name]).Str != values[0] {
			return ""
		}
	}
	if shown := unescaped(args.JSON()); len(shown) <= maxShownBytes {
		return shown
	}
	return ""
}
