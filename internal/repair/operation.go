package repair

import (
	"cmp"
	"net/http"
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

// Unknown returns the error for a call whose Name is that of no operation. It
// suggests those that were probably meant, among the ones that the caller may use.
func Unknown(call op.Call, usable []*op.Operation) *fault.Error {
	given, _ := arguments(call)
	found := meant(usable, call.Name, given)
	names := make([]string, len(found))
	for i, m := range found {
		names[i] = m.operation.Name()
	}
	e := fault.NoOperation(call.Name, names)
	if len(found) == 0 {
		return e
	}
	o := found[0].operation
	if !found[0].sure {
		return e.WithRemediation("None of the suggestions may do that; search with operations_list for one that does.")
	}
	through := ""
	if call.Interface == op.MCP && !o.Everyday {
		through = " (through call_write, if it is not among your tools)"
		if o.Kind == op.KindQuery {
			through = strings.Replace(through, "write", "read", 1)
		}
	}
	return e.WithRemediation("%s%s%s: %s%s", callPrefix, o.Name(), through, o.Summary, requirements(o))
}

const callPrefix = "Call "

// requirements returns the sentence that names an operation's required fields,
// after a space, or "".
func requirements(o *op.Operation) string {
	var required []string
	for _, f := range o.Input.Fields {
		if f.Required {
			required = append(required, f.Name)
		}
	}
	if required == nil {
		return ""
	}
	return " It requires: " + strings.Join(required, ", ") + "."
}

// Commands returns the commands that were probably meant by words that are none,
// as what follows "bureau".
func Commands(among []*op.Operation, words []string) []string {
	var commands []string
	for _, m := range meant(among, strings.Join(words, " "), gjson.Result{}) {
		if group, verb := m.operation.Command(); m.sure {
			commands = append(commands, group+" "+verb)
		}
	}
	return commands
}

// unknownName adds to the error of [Unknown] how to write the arguments for the
// operation that it names.
func (m *mender) unknownName(given gjson.Result, readable bool) {
	e := m.Err
	if !readable || len(e.Suggestions) == 0 || !strings.HasPrefix(e.Remediation, callPrefix) {
		return
	}
	if o := m.named(e.Suggestions[0]); o != nil {
		e.Remediation = sentences(e.Remediation, m.carryOver(o, given, stems(m.Call.Name)))
	}
}

// carryOver says how to write for one operation the arguments that were sent to
// another. The words are those of the name that was called.
func (m *mender) carryOver(o *op.Operation, given gjson.Result, words []string) string {
	d := m.newDraft(o, o.Args, origin{}, given)
	d.takeAll()
	d.imply(words)
	d.finish()
	if whole := d.whole(); whole != "" {
		return sentences(m.allNotes(), "If this is what you meant, send it: "+whole+".")
	}
	return m.allNotes()
}

// methodVerbs gives what each HTTP method does to a collection, and to one thing.
var methodVerbs = map[string][2]string{
	http.MethodGet: {"list", "get"}, http.MethodPost: {"create", "update"}, http.MethodPut: {"upsert", "update"},
	http.MethodPatch: {"update", "update"}, http.MethodDelete: {"delete", "delete"},
}

// unknownRoute names the route or the tool that a request probably meant.
func (m *mender) unknownRoute() {
	e := m.Err
	method, route, _ := strings.Cut(m.Call.Name, " ")
	if m.Call.Interface == op.MCP || !strings.HasPrefix(route, "/v1/") {
		return
	}
	var words []string
	ofOne := 0
	for segment := range strings.SplitSeq(strings.TrimPrefix(route, "/v1/"), "/") {
		if strings.ContainsAny(segment, "0123456789@") && !strings.Contains(segment, ".") && len(segment) != len("v3") || strings.Contains(segment, "@") {
			ofOne = 1
		} else if !slices.Contains([]string{"tools", "run", "kinds", "records", "objects", "admin"}, segment) {
			words, ofOne = append(words, segment), 0
		}
	}
	name := strings.Join(words, " ")
	found := meant(m.allUsable(), name, gjson.Result{})
	if len(found) == 0 || !found[0].sure || removes(found[0].operation) && method == http.MethodGet {
		found = meant(m.allUsable(), name+" "+methodVerbs[method][ofOne], gjson.Result{})
	}
	if len(found) > 0 && found[0].sure {
		o := found[0].operation
		e.Remediation = sentences("You may mean "+m.title(o)+": "+o.Summary+requirements(o), e.Remediation)
	}
}

// wrongFile names the tool that takes a file which the called one refused for its
// type, and reports whether it did.
func (m *mender) wrongFile(given gjson.Result) bool {
	o, e := m.Operation, m.Err
	if o.Kind != op.KindTool || e.Code != fault.InvalidInput || e.Param != "input" {
		return false
	}
	family := m.refusedFamily(given.Get("input"))
	if family == "" || takes(o, family) {
		return false
	}
	able := slices.DeleteFunc(slices.Clone(m.allUsable()), func(other *op.Operation) bool { return other.Kind != op.KindTool || !takes(other, family) })
	_, verb, _ := strings.Cut(o.ID, ".")
	wanted := cmp.Or(given.Get("format").String(), o.Group())
	for i, wish := range []string{family + " " + verb, family + " to " + wanted} {
		found := meant(able, wish, gjson.Result{})
		if len(found) == 0 || !found[0].sure {
			continue
		}
		if verb == "convert" || verb == "merge" && o.Group() == "pdf" { // the format wanted says more than the verb
			if better := meant(able, family+" to "+wanted, gjson.Result{}); len(better) > 0 && better[0].sure {
				found = better
			} else if family == "pdf" && wanted != "txt" {
				break
			}
		}
		other := found[0].operation
		if i == 0 || verb == "convert" || verb == "merge" {
			e.Remediation = sentences("For this file use "+m.title(other)+": "+other.Summary, m.carryOver(other, given, []string{wanted}))
		} else {
			e.Remediation = "First turn the file into " + wanted + " with " + m.title(other) + ", and give its output to this tool."
		}
		return true
	}
	var titles []string
	for _, other := range able {
		titles = append(titles, m.title(other))
	}
	if titles != nil {
		e.Remediation = "The tools that take this file are: " + strings.Join(titles, ", ") + "."
	}
	return titles != nil
}

// takes reports whether a tool's id says that it reads a family of files.
func takes(o *op.Operation, family string) bool {
	if _, source, ok := strings.Cut(o.ID, ".from_"); ok {
		return nouns.Singular(source) == family
	}
	return o.Group() == family
}

// refusedFamily returns the family of the input that the error says is of the
// wrong type, or "".
func (m *mender) refusedFamily(inputs gjson.Result) string {
	for _, input := range inputs.Array() {
		name, kind := path.Base(strings.ReplaceAll(input.String(), `\`, "/")), ""
		if ids.Valid(input.String()) {
			file, _ := m.read("files.get", schema.Args{"id": schema.Marshal(input.String())})
			name, kind = file.Get("name").String(), file.Get("mime").String()
		}
		complaint, isIt := strings.CutPrefix(m.Err.Message, "'"+name+"' ")
		if !isIt || !slices.ContainsFunc([]string{"is not ", "is a PDF", "is an ", "has no video"}, func(s string) bool { return strings.HasPrefix(complaint, s) }) {
			continue
		}
		major, minor, _ := strings.Cut(kind, "/")
		if slices.Contains([]string{"image", "video", "audio"}, major) {
			return major
		}
		if known := slices.Concat(families()[minor], families()[compact(path.Ext(name))]); len(known) > 0 {
			return known[0]
		}
	}
	return ""
}
