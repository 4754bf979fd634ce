package repair

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
)

// A condition is one test of a field, in the sender's words but for its operator.
type condition struct {
	field, operator string
	value           gjson.Result
}

func textValue(s string) gjson.Result { return gjson.ParseBytes(schema.Marshal(s)) }

// operands returns the fields that the operation's records can be filtered by.
func (d *draft) operands() *schema.Field {
	list := d.usable(d.o.Group() + ".list")
	if list == nil || list.Output == nil || list.Output.Items == nil {
		return new(schema.Field)
	}
	return list.Output.Items
}

// operand returns the field that a word names, and its path in a filter.
func (d *draft) operand(word string) (string, *schema.Field) {
	if f := sameName(d.operands(), word); f != nil {
		return f.Name, f
	}
	if f := sameName(d.custom(), strings.TrimPrefix(word, customFields+".")); f != nil {
		return customFields + "." + f.Name, f
	}
	if f := d.lookup(d.operands(), word, func(*schema.Field) bool { return true }); f != nil {
		return f.Name, f
	}
	return "", nil
}

// placeFilter reads a member as a filter: status, created_after, min_amount.
func (d *draft) placeFilter(m member) bool {
	if d.object.Lookup("filter") == nil || slices.ContainsFunc(fieldWords()[compact(m.key)], func(name string) bool {
		return name != "query" && d.object.Lookup(name) != nil || name == "query" && sameName(d.operands(), m.key) == nil
	}) {
		return false
	}
	if _, f := d.operand(m.key); f != nil && f.Name == d.label() && m.value.Type == gjson.String && d.args["query"] == nil {
		return false // people who give a name mean to search for it
	}
	found := d.conditions(m.key, m.value)
	if found == nil || slices.ContainsFunc(found, func(c condition) bool { _, f := d.operand(c.field); return f == nil }) {
		return false
	}
	d.note(m.at).Suggestion = "filter"
	d.addFilters(m.at, found)
	return true
}

// label is "name" where the operation can search for one.
func (d *draft) label() string {
	if d.object.Lookup("query") == nil {
		return ""
	}
	return "name"
}

// conditions reads one name and its value, in which either may hold the operator.
func (d *draft) conditions(key string, value gjson.Result) []condition {
	if value.IsObject() { // {"gte": 5}, {"$in": […]}
		var found []condition
		for name, inner := range value.ForEach {
			if operator := operatorOf(name.Str); operator != "" {
				found = append(found, condition{key, operator, inner})
			} else if inner.IsObject() { // {"select": {"equals": …}}
				found = append(found, d.conditions(key, inner)...)
			} else {
				return nil
			}
		}
		return found
	}
	if f, choice := d.flagged(d.operands(), key); f != nil && sameName(d.operands(), key) == nil {
		if truth, ok := boolean(value); ok {
			return []condition{{f.Name, map[bool]string{true: "eq", false: "ne"}[truth], textValue(choice)}}
		}
	}
	if words := split(key); len(words) > 1 && sameName(d.operands(), key) == nil {
		last := len(words) - 1
		if operator := operatorOf(words[last]); operator != "" && words[last] != "on" && words[0] != "assigned" && words[0] != "related" {
			return []condition{{strings.Join(words[:last], "_"), operator, value}}
		}
		if words[0] == "min" || words[0] == "max" {
			return []condition{{strings.Join(words[1:], "_"), operatorOf(words[0]), value}}
		}
	}
	if word := compact(key); word == "since" || word == "until" || word == "before" {
		return []condition{{"created_at", operatorOf(word), value}}
	}
	return []condition{{key, "eq", value}}
}

func operatorOf(word string) string {
	return cmp.Or(signs[word], strings.Join(comparisons()[compact(word)], ""))
}

// takeFilter reads a filter in any product's form.
func (d *draft) takeFilter(m member) {
	value := m.value
	if parsed := gjson.Parse(value.Str); parsed.Type == gjson.JSON && gjson.Valid(value.Str) {
		value = parsed
	}
	if m.at.moved {
		d.note(m.at).Suggestion = "filter"
	}
	items := value.Array()
	for i, item := range items {
		at := m.at
		if m.key == "filter" && (value.IsArray() || value.Type == gjson.String && d.problemAt(at.path) == nil) {
			at = at.item(i)
		}
		found, ok := d.readFilter(item)
		if ok = ok && (len(items) == 1 || !item.Get("filters").Exists()); !ok { // several groups are alternatives
			d.unsure = true
			d.advise(at, `Each filter is field:operator:value, as in "created_at:gte:2025-05-01", and all must hold. For any of several values, write field:in:a,b.`)
			continue
		}
		d.addFilters(at, found)
	}
}

// problemAt returns the call's problem at just that path, or nil.
func (d *draft) problemAt(path string) *fault.FieldError {
	if i := slices.IndexFunc(d.problems, func(p fault.FieldError) bool { return p.Field == path }); i >= 0 {
		return &d.problems[i]
	}
	return nil
}

func (d *draft) readFilter(v gjson.Result) (found []condition, ok bool) {
	first := func(keys ...string) gjson.Result {
		for _, key := range keys {
			if member := v.Get(key); member.Exists() {
				return member
			}
		}
		return gjson.Result{}
	}
	field, all := first("field", "property", "propertyName", "column", "attribute", "key"), first("and", "AND", `\$and`, "filters")
	switch {
	case v.Type == gjson.String:
		return readClauses(v.Str)
	case !v.IsObject() || first("or", "OR", `\$or`).Exists():
		return nil, false
	case all.IsArray():
		for _, item := range all.Array() {
			more, ok := d.readFilter(item)
			if found = append(found, more...); !ok {
				return nil, false
			}
		}
	case field.Exists() && first("value", "values", "operator", "op").Exists():
		operator := operatorOf(cmp.Or(first("operator", "op").String(), "eq"))
		return []condition{{field.String(), operator, first("value", "values")}}, operator != ""
	case field.Exists(): // {"property": "Status", "select": {"equals": "Done"}}
		for _, inner := range v.ForEach {
			if inner.IsObject() {
				found = append(found, d.conditions(field.String(), inner)...)
			}
		}
	default:
		for key, value := range v.ForEach {
			more := d.conditions(key.Str, value)
			if found = append(found, more...); more == nil {
				return nil, false
			}
		}
	}
	return found, found != nil
}

var (
	ourClause   = regexp.MustCompile(`^([\w.]+):(?:([\w<>=!]+)(?::|$))?(.*)$`)
	theirClause = regexp.MustCompile(`(?i)^\{?([\w. ]+?)\}?\s*(<=|>=|!=|<>|==|=|<|>|~|\s(?:is not null|is null|like|ilike|in|contains|eq|ne|gte?|lte?|ge|le)\b)\s*(.*)$`)
	conjunction = regexp.MustCompile(`(?i)\s+and\s+|\s*&&\s*`)
	alternative = regexp.MustCompile(`(?i)\sor\s|\|\||^or\(`)
)

// readClauses reads a filter that is text: nearly Bureau's, or SQL, or a formula.
func readClauses(text string) (found []condition, ok bool) {
	if parts := ourClause.FindStringSubmatch(text); parts != nil {
		if operator := operatorOf(parts[2]); operator != "" {
			return []condition{{parts[1], operator, textValue(parts[3])}}, true
		}
		if strings.Count(text, ":") > 1 {
			return nil, false
		}
		text = strings.Replace(text, ":", "=", 1) // status:open, amount:>5
		text = strings.NewReplacer("=>", ">", "=<", "<").Replace(text)
	}
	if alternative.MatchString(text) {
		return nil, false
	}
	clauses := conjunction.Split(text, -1)
	if inner, isFormula := strings.CutPrefix(text, "AND("); isFormula {
		clauses = strings.Split(strings.TrimSuffix(inner, ")"), ",")
	}
	for _, clause := range clauses {
		parts := theirClause.FindStringSubmatch(strings.TrimSpace(clause))
		if parts == nil {
			return nil, false
		}
		c := condition{parts[1], operatorOf(strings.Replace(strings.ToLower(parts[2]), "is not null", "notnull", 1)), textValue(strings.Trim(parts[3], `'"`))}
		switch c.operator {
		case "contains":
			c.value = textValue(strings.Trim(parts[3], `'"%`))
		case "in":
			c.value = textValue(strings.NewReplacer("'", "", `"`, "", ", ", ",").Replace(strings.Trim(parts[3], "()[]")))
		}
		found = append(found, c)
	}
	return found, true
}

// addFilters writes conditions as filters, and notes them where they differ from what was sent.
func (d *draft) addFilters(at origin, found []condition) {
	var all, added []string
	_ = json.Unmarshal(d.args["filter"], &all) // there may be none yet
	for _, c := range found {
		if filter := d.writeFilter(at, c); filter != "" {
			added = append(added, filter)
		}
	}
	d.args["filter"] = schema.Marshal(append(all, added...))
	if added == nil || !at.moved && len(added) == 1 && d.problemAt(at.path) == nil && d.problemAt(root(at.path)) == nil && d.wasSent(added[0]) {
		return
	}
	if !at.moved && at.path != root(at.path) && !d.wasSent(added[0]) {
		d.flag(at, "is not a filter that can be used")
		if p := d.problemAt(at.path); p == nil || p.Suggestion == "" {
			d.note(at).Suggestion = added[0]
		}
	}
	if at.moved || !d.wasSent(added[0]) || d.problemAt(root(at.path)) != nil {
		d.advise(at, "Write "+d.spell("filter", schema.Marshal(added))+".")
	}
}

// wasSent reports whether the call has the filter already, but for letter case.
func (d *draft) wasSent(filter string) bool {
	return slices.ContainsFunc(d.given.Get("filter").Array(), func(sent gjson.Result) bool { return strings.EqualFold(sent.Str, filter) })
}

// writeFilter returns a condition as a filter, or "" if it names no field.
func (d *draft) writeFilter(at origin, c condition) string {
	path, f := d.operand(c.field)
	if f == nil {
		d.unsure = true
		if at.moved && d.operands().Fields != nil {
			d.advise(at, "'"+excerpt(c.field)+"' is none of the fields: "+strings.Join(d.operands().Names(), ", ")+".")
		}
		return ""
	}
	switch {
	case c.operator == "filled", c.operator == "ne" && c.value.Raw == "null":
		return path + ":empty:false"
	case c.operator == "empty" && c.value.Str != "":
		return path + ":empty:" + c.value.Str
	case c.operator == "empty", c.value.Raw == "null":
		return path + ":empty"
	}
	values := c.value.Array()
	if c.operator == "in" && c.value.Type == gjson.String {
		values = nil
		cells, _ := csv.NewReader(strings.NewReader(c.value.Str)).Read() // what is not CSV has no values
		for _, cell := range cells {
			values = append(values, textValue(cell))
		}
	}
	if len(values) > 1 && c.operator == "eq" {
		c.operator = "in"
	}
	if len(values) == 0 || len(values) > 1 && c.operator != "in" || len(values) > maxFields {
		d.unsure = true
		return ""
	}
	written := make([]string, len(values))
	for i, value := range values {
		written[i] = d.operandValue(member{origin{at.path, true}, c.field, value}, path, f)
	}
	if c.operator != "in" {
		return path + ":" + c.operator + ":" + written[0]
	}
	var row strings.Builder
	_ = csv.NewWriter(&row).WriteAll([][]string{written}) // a Builder takes anything
	return path + ":in:" + strings.TrimSuffix(row.String(), "\n")
}

func (d *draft) operandValue(m member, path string, f *schema.Field) string {
	item := f.Clone()
	if f.Type == schema.Array {
		item = f.Items.Clone()
	}
	if item.Name, item.OrDate = f.Name, f.Format == schema.DateTime; item.Format == schema.Email || item.Format == schema.URL {
		item.Format = "" // a part of one will do
	}
	value, ok := d.value(m, item)
	if ok {
		if _, isValid := checked(item, json.RawMessage(m.value.Raw)); isValid && item.Format == schema.DateTime {
			return m.value.Str // not in its canonical form, which would seem a correction
		}
		return gjson.ParseBytes(value).String()
	}
	d.unsure = true
	if choices := d.choices(item); choices != nil {
		d.advise(m.at, "The values of "+path+" are: "+strings.Join(choices, ", ")+".")
	}
	return cmp.Or(m.value.String(), "VALUE")
}

// placeDirection keeps the direction of a sort that was given apart from it.
func (d *draft) placeDirection(m member) bool {
	word := strings.ToLower(m.value.Str)
	if d.object.Lookup("sort") == nil || !slices.Contains([]string{"asc", "ascending", "desc", "descending"}, word) {
		return false
	}
	d.descending = word[0] == 'd'
	d.advise(m.at, "Leave it out: sort takes a field, with a minus before it to descend.")
	return true
}

// takeSort reads a sort in any product's form: "amount DESC", {"property": …, "direction": …}.
func (d *draft) takeSort(m member) {
	value := m.value
	if items := value.Array(); len(items) > 0 {
		value = items[0]
	}
	text := value.String()
	if value.IsObject() {
		text = ""
		for key, inner := range value.ForEach {
			if _, f := d.operand(key.Str); f != nil && len(value.Map()) == 1 {
				text += " " + key.Str
			}
			text += " " + strings.Replace(inner.String(), "-1", "desc", 1)
		}
	}
	sign, name := "", ""
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || r == ':' }) {
		switch lower := strings.ToLower(word); {
		case lower == "desc" || lower == "descending":
			sign = "-"
		case lower == "newest" || lower == "latest":
			sign, name = "-", "created_at"
		case lower == "oldest":
			name = "created_at"
		case lower != "asc" && lower != "ascending" && lower != "1":
			if name = strings.TrimSpace(name + " " + strings.TrimPrefix(word, "-")); word[0] == '-' {
				sign = "-"
			}
		}
	}
	path, f := d.operand(name)
	if f == nil {
		d.args["sort"], d.unsure = json.RawMessage(m.value.Raw), true
		if m.at.moved {
			d.moved(m, "sort", d.object.Lookup("sort"), nil, false)
		}
		return
	}
	d.args["sort"] = schema.Marshal(sign + path)
	if m.at.moved {
		d.moved(m, "sort", f, d.args["sort"], true)
	} else if sign+path != m.value.Str {
		d.flag(m.at, "must be a field, with a minus before it to descend")
		d.note(m.at).Suggestion = sign + path
	}
}
