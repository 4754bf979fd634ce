package repair

import (
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/internal/lib/nouns"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

const customFields = "custom_fields"

// place finds where a member belongs whose name is not that of a field.
func (d *draft) place(m member) {
	free := func(f *schema.Field) bool {
		return d.args[f.Name] == nil || f.Name == "filter" || f.IsFile() && f.Type == schema.Array
	}
	// The order is from the surest reading to the least sure.
	if d.unwrap(m) || d.placeName(m) || d.placeDirection(m) {
		return
	}
	if f := sameName(d.object, m.key); f != nil && free(f) {
		d.set(m, f)
		return
	}
	if d.placeCustom(m) || d.placeFilter(m) || d.placeGeometry(m) || d.placeNeedless(m) {
		return
	}
	if f := d.lookup(d.object, m.key, free); f != nil {
		d.set(m, f)
		return
	}
	if !d.placeFlag(m) && !d.placeListEdit(m) {
		d.left = append(d.left, m)
	}
}

// sameName returns the field whose name differs from key only in how it is written.
func sameName(object *schema.Field, key string) *schema.Field {
	words := slices.DeleteFunc(split(key), func(word string) bool { return qualifiers[word] })
	for _, name := range []string{compact(key), compact(strings.Join(words, "_"))} {
		for _, f := range object.Fields {
			if compact(f.Name) == name {
				return f
			}
		}
	}
	return nil
}

// endings are the units and types with which the names of fields end.
var endings = []string{"", "id", "cents", "at", "on", "date", "seconds", "bytes", "name", "number", "px", "percent", "kb", "mb", "ms", "minutes", "usd"}

// lookup returns the field of an object that key is another word for, or nil.
func (d *draft) lookup(object *schema.Field, key string, free func(*schema.Field) bool) *schema.Field {
	if len(key) > 64 {
		return nil
	}
	words := slices.DeleteFunc(split(key), func(word string) bool { return qualifiers[word] })
	whole := compact(strings.Join(words, "_"))
	spellings := slices.Compact([]string{whole, strings.TrimRight(whole, "0123456789")})
	for _, noun := range d.nouns() { // contact_id is the id, and dealname the name
		if rest, ok := strings.CutPrefix(whole, noun); ok && object == d.object && rest == "" {
			spellings = append(spellings, "id")
		} else if ok && rest != "" {
			spellings = append(spellings, rest)
		}
	}
	for _, spelling := range slices.Clone(spellings) {
		for _, ending := range endings[1:] {
			if bare, ok := strings.CutSuffix(spelling, nouns.Singular(ending)); ok && len(bare) > 1 {
				spellings = append(spellings, nouns.Singular(bare))
			}
		}
	}
	find := func(name string) *schema.Field {
		i := slices.IndexFunc(object.Fields, func(f *schema.Field) bool { return compact(f.Name) == compact(name) && free(f) })
		if i < 0 {
			return nil
		}
		return object.Fields[i]
	}
	for _, spelling := range spellings {
		names := []string{spelling}
		for _, ending := range endings[1:8] {
			names = append(names, spelling+ending)
		}
		names = append(names, fieldWords()[spelling]...)
		if kind := d.kindNamed(spelling); kind != "" && !strings.HasSuffix(whole, "name") {
			names = append(names, nouns.Singular(kind)+"_id", "record_id")
		}
		for _, name := range names {
			if f := find(name); f != nil {
				return f
			}
		}
	}
	if len(words) > 1 { // hs_note_body, task_status
		if f := find(words[len(words)-1]); f != nil && f.Name != "id" && (d.kindNamed(words[0]) == d.o.Group() || qualifiers[split(key)[0]]) {
			return f
		}
	}
	if name := schema.Nearest(key, object.Names()); name != "" {
		return find(name)
	}
	return nil
}

// nouns returns the words for one of the things that the operation's group is about.
func (d *draft) nouns() []string {
	noun := compact(d.o.Group())
	nouns := []string{noun}
	for word, senses := range operationWords() {
		if senses[0] == noun && word != "email" {
			nouns = append(nouns, word)
		}
	}
	slices.Sort(nouns[1:])
	return nouns
}

// unwrap takes the members of an object that only holds them.
func (d *draft) unwrap(m member) bool {
	value := m.value
	if items := value.Array(); value.IsArray() && len(items) == 1 && (compact(m.key) == "record" || compact(m.key) == "input") {
		value = items[0]
	}
	isWrapper := wrappers.has(m.key) || customWrappers.has(m.key) || slices.Contains(d.nouns(), compact(m.key))
	if !value.IsObject() || !isWrapper || sameName(d.object, m.key) != nil && sameName(d.object, m.key).Type == schema.Object {
		return false
	}
	if f := d.lookup(d.object, m.key, func(f *schema.Field) bool { return f.Type == schema.Object && f.Name != customFields }); f != nil {
		return false
	}
	d.advise(m.at, "Fields go at the top level, without '"+m.key+"'.")
	d.takeEach(m.at, value)
	return true
}

func (d *draft) takeEach(at origin, object gjson.Result) {
	at.moved = true
	for key, value := range object.ForEach {
		d.take(member{at, key.Str, value})
	}
}

// reshape places a value that fills more fields than its own, or is written in a
// form of its own, and reports whether it did.
func (d *draft) reshape(m member, f *schema.Field) bool {
	items := m.value.Array()
	switch more := d.object.Lookup("other_" + f.Name + "s"); {
	case f.Name == "filter" && f.Type == schema.Array, f.Format == schema.Expression && m.value.Type == gjson.JSON && d.object.Lookup("filter") != nil:
		d.takeFilter(m)
	case f.Name == "sort" && f.Type == schema.String && d.object.Lookup("group_by") == nil:
		d.takeSort(m)
	case f.Type != schema.Object && f.Type != schema.Any && !f.IsFile() && m.value.IsObject() && plain(m.value).IsObject() && (f.Items == nil || f.Items.Type != schema.Object):
		d.takeEach(m.at, m.value) // an address in parts, or a name
	case more != nil && m.value.IsArray() && len(items) > 1:
		d.set(member{origin{m.at.path, true}, m.key, items[0]}, f)
		var rest []json.RawMessage
		for _, item := range items[1:] {
			rest = append(rest, json.RawMessage(item.Raw))
		}
		d.set(member{origin{m.at.path, true}, m.key, gjson.ParseBytes(schema.Marshal(rest))}, more)
	case (f.Name == "width" || f.Name == "height") && geometry.MatchString(m.value.Str):
		return d.placeGeometry(member{origin{m.at.path, true}, "size", m.value})
	default:
		return false
	}
	return true
}

// placeName keeps a part of a person's name for [draft.joinName].
func (d *draft) placeName(m member) bool {
	if d.object.Lookup("name") == nil {
		return false
	}
	switch compact(m.key) {
	case "firstname", "givenname", "first", "fname":
		d.firstName = m
	case "lastname", "familyname", "surname", "last", "lname":
		d.lastName = m
	default:
		return false
	}
	return true
}

func (d *draft) joinName() {
	whole := sentences(plain(d.firstName.value).String(), plain(d.lastName.value).String())
	parts := slices.DeleteFunc([]member{d.firstName, d.lastName}, func(m member) bool { return m.key == "" })
	if len(parts) == 0 {
		return
	}
	f := d.object.Lookup("name")
	// On an update, half a name would overwrite the whole.
	complete := whole != "" && (len(parts) == 2 || f.Required)
	if d.args["name"] == nil {
		d.args["name"], d.unsure = schema.Marshal(whole), d.unsure || !complete
	}
	for _, m := range parts {
		d.moved(m, "name", f, d.args["name"], complete)
	}
}

// placeCustom places the value of a custom field.
func (d *draft) placeCustom(m member) bool {
	if d.object.Lookup(customFields) == nil {
		return false
	}
	f := sameName(d.custom(), strings.TrimPrefix(m.key, customFields+"."))
	if f == nil {
		return false
	}
	value, ok := d.value(m, f)
	values := schema.Args{}
	for key, other := range gjson.ParseBytes(d.args[customFields]).Map() {
		values[key] = json.RawMessage(other.Raw)
	}
	values[f.Name] = value
	d.args[customFields], d.unsure = values.JSON(), d.unsure || !ok
	d.moved(m, customFields+"."+f.Name, f, value, ok)
	return true
}

// geometry matches a size as ImageMagick and ffmpeg write it: 800x600+10+20, 1280:-1.
var geometry = regexp.MustCompile(`^(?:scale=)?(\d*|-[12])[x×:](\d*|-[12])([!^>]?)(?:\+(\d+)\+(\d+))?$`)

// placeGeometry places a width, a height and an offset that were given as one.
func (d *draft) placeGeometry(m member) bool {
	text := m.value.String()
	if lines, ok := strings.CutSuffix(text, "p"); ok {
		text = "x" + lines // 720p
	} else if items := m.value.Array(); m.value.IsArray() && len(items) == 2 {
		text = items[0].String() + "x" + items[1].String()
	}
	if d.object.Lookup("width") == nil || !newWordSet("size geometry resize dimensions resolution scale crop s vf box area percent percentage").has(m.key) {
		return false
	}
	if m.value.IsObject() {
		d.takeEach(m.at, m.value)
		return true
	}
	parts := geometry.FindStringSubmatch(text)
	if parts == nil {
		d.unsure = true
		d.advise(m.at, "Give width, height or both, in pixels.")
		if info := d.usable(d.o.Group() + ".info"); info != nil {
			d.advise(m.at, "For a share of the present size, get that from "+d.title(info)+".")
		}
		return true
	}
	parts[3] = map[string]string{"!": "stretch", "^": "cover"}[parts[3]]
	for i, name := range []string{"width", "height", "fit", "x", "y"} {
		if f, part := d.object.Lookup(name), parts[i+1]; f != nil && part != "" && part[0] != '-' {
			d.set(member{m.at, name, gjson.Parse(strconv.Quote(part))}, f)
		}
	}
	if f := d.object.Lookup("shrink_only"); f != nil && strings.HasSuffix(text, ">") {
		d.set(member{m.at, f.Name, gjson.Parse("true")}, f)
	}
	return true
}

// placeNeedless explains a member that needs no field here.
func (d *draft) placeNeedless(m member) bool {
	for _, n := range needless {
		if !n.names.has(m.key) || n.beside == "" && d.o.Kind != op.KindQuery || n.beside != "" && d.object.Lookup(n.beside) == nil {
			continue
		}
		// An output's name says which format is wanted.
		if f := d.object.Lookup("format"); f != nil && n.beside == "input" && d.args[f.Name] == nil {
			if format := synonym(path.Ext("."+m.value.Str), f.Enum); format != "" {
				d.set(member{m.at, m.key, gjson.Parse(strconv.Quote(format))}, f)
			}
		}
		d.advise(m.at, n.advice)
		d.unsure = d.unsure || n.beside == "cursor" && m.value.Int() > 1 // without it, the page is another
		return true
	}
	return false
}

// placeFlag reads true or false as a choice: completed, for the status done.
func (d *draft) placeFlag(m member) bool {
	f, choice := d.flagged(d.object, m.key)
	truth, isFlag := boolean(plain(m.value))
	if f == nil || d.args[f.Name] != nil || !isFlag && m.value.String() != "" {
		return false
	}
	if isFlag && !truth {
		choice = synonym("open", d.choices(f))
	}
	d.set(member{m.at, m.key, gjson.Parse(strconv.Quote(choice))}, f)
	return true
}

// flagged returns the field that has a flag's name as one of its values, and that value.
func (d *draft) flagged(object *schema.Field, key string) (*schema.Field, string) {
	word := strings.Join(slices.DeleteFunc(split(key), func(word string) bool { return doneWords[word] }), "")
	for _, f := range object.Fields {
		if choice := synonym(word, d.choices(f)); choice != "" && f.Type == schema.String {
			return f, choice
		}
	}
	return nil, ""
}

// placeListEdit places add_tags under add, where an update has that.
func (d *draft) placeListEdit(m member) bool {
	words := split(m.key)
	for _, verb := range []string{"add", "remove"} {
		edit := d.object.Lookup(verb)
		if edit == nil || !slices.Contains(words, verb) || d.args[verb] != nil {
			continue
		}
		name := strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == verb || word == "to" }), "_")
		if f := d.lookup(d.object, name, func(f *schema.Field) bool { return f.Type == schema.Array }); f != nil {
			value, ok := d.value(m, f)
			d.args[verb], d.unsure = schema.Args{f.Name: value}.JSON(), d.unsure || !ok
			d.moved(m, verb+"."+f.Name, f, value, ok)
			return true
		}
	}
	return false
}

// fill looks for the value of a required field among what else was sent, and
// reports whether it found one.
func (d *draft) fill(f *schema.Field) bool {
	if kind := d.refersTo(f); kind != "" {
		// A record was named by one of its fields: contacts_get {"email": …}.
		for i, m := range d.left {
			value := plain(m.value)
			isName := newWordSet("name email title subject domain number filename username").has(m.key) || hasSuffix(compact(m.key), "name", "email", "id")
			if isName && value.Type == gjson.String || f.IsFile() && strings.Contains(m.value.Raw, `"file_`) {
				d.left = slices.Delete(d.left, i, i+1)
				d.set(m, f)
				return true
			}
		}
		for _, name := range []string{"email", "domain", "name", "title", "subject"} {
			if text := gjson.ParseBytes(d.args[name]).Str; text != "" && f.Name == "id" {
				d.note(d.at.member(f.Name)).Candidates, _ = d.candidates(kind, text)
				break
			}
		}
		return false
	}
	if f.Type == schema.String && f.Enum == nil && f.Format == "" && slices.Contains([]string{"subject", "title"}, f.Name) {
		// A note that has only a body takes its first line as its subject.
		for _, name := range []string{"notes", "description"} {
			if line, _, _ := strings.Cut(gjson.ParseBytes(d.args[name]).Str, "\n"); line != "" && len(line) <= maxShownValue {
				d.args[f.Name] = schema.Marshal(line)
				d.advise(d.at.member(f.Name), "Write "+d.spell(f.Name, d.args[f.Name])+", or another line that sums it up.")
				return true
			}
		}
	}
	return false
}

// giveUp notes that a member has no place, and says what else may take it.
func (d *draft) giveUp(m member) {
	d.unsure = true
	if !d.at.moved && m.at.path == d.at.member(m.key).path {
		d.note(m.at).AllowedValues = d.object.Names()
	} else {
		d.advise(m.at, "There is no field for '"+excerpt(m.key)+"'.")
	}
	if f := d.lookup(d.object, m.key, func(*schema.Field) bool { return true }); f != nil {
		note := d.note(m.at)
		note.Suggestion, note.AllowedValues = f.Name, nil
		d.advise(m.at, "It stands for "+f.Name+", which is given already: send only that.")
		return
	}
	for _, other := range d.allUsable() {
		if other.Group() == d.o.Group() && other != d.o && !removes(other) && other.Kind == d.o.Kind && sameName(other.Input, m.key) != nil {
			d.advise(m.at, d.title(other)+" takes "+sameName(other.Input, m.key).Name+".")
			return
		}
	}
	if d.object.Lookup("notes") != nil {
		d.advise(m.at, "Leave it out, or keep it in notes.")
	} else if d.Operation != d.o {
		d.advise(m.at, "Leave it out.")
	}
}

// excerpt returns as much of a caller's text as an error repeats.
func excerpt(text string) string {
	if len(text) > 60 {
		return strings.ToValidUTF8(text[:60], "") + "…"
	}
	return text
}
