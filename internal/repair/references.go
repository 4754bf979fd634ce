package repair

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/lib/nouns"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

const maxCandidates = 5

// An answer is what a query gave.
type answer struct {
	data gjson.Result
	err  error
}

// errNotAsked stands for a query that the caller may not make, or that is one too many.
var errNotAsked = errors.New("the query was not made")

// read calls a query as the caller, once for each input.
func (m *mender) read(id string, input schema.Args) (gjson.Result, error) {
	key := id + string(input.JSON())
	if a, ok := m.answers[key]; ok {
		return a.data, a.err
	}
	if m.query == nil || len(m.answers) >= maxReads || m.usable(id) == nil {
		return gjson.Result{}, errNotAsked
	}
	result, err := m.query(id, input.JSON())
	m.answers[key] = answer{gjson.ParseBytes(result.Data), err}
	return m.answers[key].data, err
}

// isKind reports whether a group is a kind of record that the caller may use.
func (m *mender) isKind(group string) bool {
	return m.find(func(o *op.Operation) bool {
		return strings.HasPrefix(o.ID, group) && o.Group() == group && (o.Input.Lookup("filter") != nil && o.Input.Lookup("deleted") != nil || o.Input.Lookup(customFields) != nil)
	}) != nil
}

// kindNamed returns the kind of record that a word in the singular stands for, or "".
func (m *mender) kindNamed(word string) string {
	for _, sense := range append([]string{word}, operationWords()[word]...) {
		for _, o := range m.Operations {
			if group, isList := strings.CutSuffix(o.ID, ".list"); isList && compact(group) == sense && m.isKind(group) {
				return group
			}
		}
	}
	return ""
}

// refersTo says what a field's id must name, as [schema.Field.RefersTo] does. Where
// the declaration is silent, it goes by the field's name.
func (d *draft) refersTo(f *schema.Field) string {
	noun, isID := strings.CutSuffix(f.Name, "_id")
	switch group := d.o.Group(); {
	case f.IsFile() || f.Name == "id" && group == schema.Files:
		return schema.Files
	case f.RefersTo != "":
		return f.RefersTo
	case f.Type != schema.String:
		return ""
	case f.Name == "id" || f.Name == "duplicate_id":
		if d.isKind(group) && d.object == d.o.Args {
			return group
		}
	case f.Name == "record_id" || f.Name == "attach_to":
		return schema.AnyRecord
	case f.Name == "assignee_id" || f.Name == "account_id":
		return schema.Accounts
	case isID:
		return d.kindNamed(compact(noun))
	}
	return ""
}

// custom returns the custom fields of the operation's kind, as an object.
func (d *draft) custom() *schema.Field {
	object := &schema.Field{Type: schema.Object}
	if !d.isKind(d.o.Group()) {
		return object
	}
	defined, _ := d.read("custom_fields.list", schema.Args{"kind": schema.Marshal(d.o.Group())})
	for _, def := range defined.Array() {
		f := &schema.Field{Name: def.Get("name").Str, Doc: def.Get("description").Str, Type: schema.String, RefersTo: def.Get("refers_to").Str}
		kind := def.Get("type").Str
		f.Type = cmp.Or(map[string]schema.Type{"number": schema.Number, "money": schema.Integer, "boolean": schema.Boolean}[kind], f.Type)
		f.Format = map[string]schema.Format{"date": schema.Date, "time": schema.DateTime, "email": schema.Email, "url": schema.URL, "money": schema.Money}[kind]
		f.RefersTo = cmp.Or(map[string]string{"account": schema.Accounts, "file": schema.Files}[kind], f.RefersTo)
		for _, choice := range def.Get("choices").Array() {
			f.Enum = append(f.Enum, choice.Str)
		}
		if def.Get("many").Bool() {
			f = &schema.Field{Name: f.Name, Doc: f.Doc, Type: schema.Array, Items: f}
		}
		object.Fields = append(object.Fields, f)
	}
	return object
}

// reference returns the id that a member means, or else its text and false. It
// notes what the caller may have meant.
func (d *draft) reference(m member, f *schema.Field, kind string) (string, bool) {
	text := m.value.String()
	// A command line and a bridge name files by their paths, and a batch names earlier steps by $0.id.
	byPath := kind == schema.Files && f.IsFile() && (d.Call.Local != nil || d.Call.Interface == op.CLI || d.Call.Bridged)
	if byPath || strings.HasPrefix(text, "$") || strings.HasPrefix(text, "{{") {
		return text, true
	}
	refused := d.problem(m.at) != nil || d.Err.ID == text
	if ids.Valid(text) {
		return d.identify(m, f, kind, refused)
	}
	if kind == schema.Accounts && !refused && d.isAccount(text) {
		return text, true
	}
	found, certain := d.candidates(kind, text)
	note := d.note(m.at)
	note.Field = text
	if kind != schema.Accounts || d.knowsAllMembers() {
		d.flag(m.at, "must be an id, and '%s' is not one", excerpt(text))
	}
	if note.Candidates = append(note.Candidates, found...); len(found) == 0 {
		d.advise(m.at, d.howToFind(kind))
		return text, false
	}
	if !m.at.moved {
		d.advise(m.at, "Give the id of the candidate that you mean.")
	}
	return found[0].ID, certain && !removes(d.o)
}

// identify checks a text that has the form of an id, and says what it is if that
// is not what the field takes.
func (d *draft) identify(m member, f *schema.Field, kind string, refused bool) (string, bool) {
	id := m.value.String()
	actual := d.kindOf(id)
	if actual == "" || actual == kind || kind == schema.AnyRecord && actual != schema.Files {
		return id, !refused
	}
	record, err := d.read(actual+".get", schema.Args{"id": schema.Marshal(id)})
	if err != nil {
		return id, !refused
	}
	d.flag(m.at, "must be the id of %s", described(kind))
	d.note(m.at).Field = id
	d.advise(m.at, "That is the id of the "+nouns.Singular(actual)+" "+string(schema.Marshal(excerpt(nameOf(record))))+".")
	_, verb, _ := strings.Cut(d.o.ID, ".")
	if other := d.usable(actual + "." + verb); other != nil && f.Name == "id" && !removes(other) {
		d.advise(m.at, "For it, call "+d.title(other)+".")
	} else if other := d.object.Lookup(nouns.Singular(actual) + "_id"); other != nil {
		d.advise(m.at, "It would fit "+other.Name+".")
	}
	// The record may lead to what was wanted: a contact's company, a lead's contact.
	if linked := record.Get(nouns.Singular(kind) + "_id").Str; linked != "" {
		if wanted, err := d.read(kind+".get", schema.Args{"id": schema.Marshal(linked)}); err == nil {
			d.note(m.at).Candidates = []fault.Candidate{{ID: linked, Name: nameOf(wanted)}}
		}
	} else if convert := d.usable(actual + ".convert"); convert != nil {
		d.advise(m.at, d.title(convert)+": "+convert.Summary)
	}
	return id, false
}

// kindOf returns the kind whose ids look like this one, going by the examples of
// the caller's operations, or "" if that is not one kind.
func (m *mender) kindOf(id string) string {
	kind := ""
	for _, o := range m.allUsable() {
		if group, isGet := strings.CutSuffix(o.ID, ".get"); isGet && ids.Prefix(gjson.Get(o.Example, "id").Str) == ids.Prefix(id) {
			if kind != "" {
				return ""
			}
			kind = group
		}
	}
	return kind
}

func described(kind string) string {
	switch {
	case kind == schema.AnyRecord:
		return "a record"
	case strings.ContainsAny(kind[:1], "aeiou"):
		return "an " + nouns.Singular(kind)
	default:
		return "a " + nouns.Singular(kind)
	}
}

// howToFind names the one call that finds an id of a kind, or returns "".
func (m *mender) howToFind(kind string) string {
	id := cmp.Or(map[string]string{schema.AnyRecord: "records.search", schema.Accounts: "members.list"}[kind], kind+".list")
	list := m.usable(id)
	if list == nil {
		return ""
	}
	advice := "Find the id with " + m.title(list)
	if create := m.usable(kind + ".create"); create != nil && m.isKind(kind) {
		advice += ", or make the " + nouns.Singular(kind) + " with " + m.title(create)
	}
	return advice + "."
}

const pageSize = 100

func (m *mender) page(id string) ([]gjson.Result, error) {
	data, err := m.read(id, schema.Args{"limit": schema.Marshal(pageSize)})
	return data.Array(), err
}

func (m *mender) knowsAllMembers() bool {
	members, err := m.page("members.list")
	return err == nil && len(members) < pageSize
}

// isAccount reports whether a text names an account as it stands.
func (m *mender) isAccount(text string) bool {
	if text == "me" || text == op.SystemAccount || text == op.SystemUsername {
		return true
	}
	members, _ := m.page("members.list")
	return slices.ContainsFunc(members, func(member gjson.Result) bool { return strings.EqualFold(member.Get("username").Str, text) })
}

// candidates returns what a name may stand for, the likeliest first, and whether
// the first stands out from the rest.
func (m *mender) candidates(kind, text string) (found []fault.Candidate, certain bool) {
	if kind == schema.Files {
		text = path.Base(strings.ReplaceAll(text, `\`, "/"))
	}
	words := split(text)
	if len(words) == 0 || len(text) > maxShownValue {
		return nil, false
	}
	hits := m.search(kind, text)
	loose := len(hits) == 0
	if start := []rune(words[0]); loose && len(start) > 2 && !strings.ContainsAny(words[0], "0123456789") && !strings.Contains(text, "_") {
		hits = m.search(kind, string(start[:min(len(start), 4)])) // "Acme Inc." for Acme
	}
	// A tool's output has the name of its input, and is less likely to be meant.
	isOutput := func(h hit) bool { return kind == schema.Files && h.data.Get("expires_at").Exists() }
	kept := slices.DeleteFunc(slices.Clone(hits), isOutput)
	hits = append(kept, slices.DeleteFunc(hits, func(h hit) bool { return !isOutput(h) })...)
	exact := 0
	for _, h := range hits {
		c := fault.Candidate{ID: h.data.Get("id").Str, Name: excerpt(h.name)}
		if !isOutput(h) && slices.ContainsFunc(h.data.Get("@values").Array(), func(v gjson.Result) bool { return strings.EqualFold(v.Str, text) }) {
			found = slices.Insert(found, exact, c)
			exact++
		} else {
			found = append(found, c)
		}
	}
	return found[:min(len(found), maxCandidates)], exact == 1 || len(found) == 1 && !loose
}

// A hit is a record or a file, and what people call it.
type hit struct {
	name string
	data gjson.Result
}

// search finds things of a kind by words, through whichever query the caller may make.
func (m *mender) search(kind, text string) []hit {
	var hits []hit
	input := schema.Args{"query": schema.Marshal(text), "limit": schema.Marshal(4 * maxCandidates)}
	if kind != schema.Accounts {
		across := schema.Args{"query": input["query"], "limit": input["limit"]}
		if kind != schema.AnyRecord {
			across["kinds"] = schema.Marshal([]string{kind})
		}
		if data, err := m.read("records.search", across); err == nil {
			for _, item := range data.Array() {
				if kind != schema.AnyRecord || item.Get("kind").Str != schema.Files {
					hits = append(hits, hit{item.Get("name").Str, item.Get("data")})
				}
			}
			if hits != nil || kind != schema.Files {
				return hits
			}
		}
	}
	if kind != schema.Accounts && kind != schema.Files {
		data, _ := m.read(kind+".list", input)
		for _, item := range data.Array() {
			hits = append(hits, hit{nameOf(item), item})
		}
		return hits
	}
	items, _ := m.page(strings.Replace(kind, schema.Accounts, "members", 1) + ".list")
	user, _, _ := strings.Cut(text, "@")
	for _, item := range items {
		names := split(item.Get("name").Str + " " + item.Get("username").Str + " " + item.Get("display_name").Str)
		if !slices.ContainsFunc(split(user), func(word string) bool {
			return !slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, word) })
		}) {
			hits = append(hits, hit{nameOf(item), item})
		}
	}
	return hits
}

// nameOf returns what people call a record, a file or a member.
func nameOf(item gjson.Result) string {
	for _, key := range []string{"name", "display_name", "username", "title", "subject", "number"} {
		if name := item.Get(key).String(); name != "" {
			return name
		}
	}
	return item.Get("@values.1").String()
}
