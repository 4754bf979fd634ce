package release

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// A direction says who writes the values of a schema, which decides what may change.
type direction int

const (
	// An input may accept more than it did, but not less.
	input direction = iota
	// An answer may hold more than it did, but must hold all that it did, in the same types.
	answer
)

// A document is what a schema's references point into.
type document struct{ components map[string]gjson.Result }

func newDocument(root gjson.Result) document {
	d := document{map[string]gjson.Result{}}
	for section, members := range root.Get("components").ForEach {
		for name, member := range members.ForEach {
			d.components["#/components/"+section.Str+"/"+name.Str] = member
		}
	}
	return d
}

func (d document) resolve(value gjson.Result) gjson.Result {
	if ref := value.Get("$ref"); ref.Exists() {
		return d.resolve(d.components[ref.Str])
	}
	return value
}

// A shape is a JSON Schema without references or alternatives.
type shape struct {
	keywords, properties map[string]gjson.Result
	required             []string
}

func (s shape) kind() string { return s.keywords["type"].Str }

// and returns the shape of what fits both. Where they differ, the other decides.
func (s shape) and(other shape) shape {
	both := shape{map[string]gjson.Result{}, map[string]gjson.Result{}, slices.Concat(s.required, other.required)}
	for _, part := range []shape{s, other} {
		maps.Copy(both.keywords, part.keywords)
		maps.Copy(both.properties, part.properties)
	}
	return both
}

// shapes returns the alternatives that a schema allows.
func (d document) shapes(schema gjson.Result) []shape {
	own := shape{keywords: schema.Map(), properties: schema.Get("properties").Map(), required: texts(schema.Get("required"))}
	all := []shape{own}
	narrow := func(alternatives ...gjson.Result) {
		var next []shape
		for _, alternative := range alternatives {
			for _, inner := range d.shapes(alternative) {
				for _, outer := range all {
					next = append(next, outer.and(inner))
				}
			}
		}
		all = next
	}
	if ref := own.keywords["$ref"]; ref.Exists() {
		narrow(d.components[ref.Str])
		for i := range all {
			all[i] = all[i].and(own) // what stands beside a reference refines it
		}
	}
	for _, part := range own.keywords["allOf"].Array() {
		narrow(part)
	}
	alternatives := slices.Concat(own.keywords["anyOf"].Array(), own.keywords["oneOf"].Array())
	if kinds := own.keywords["type"]; kinds.IsArray() {
		for _, kind := range kinds.Array() {
			alternatives = append(alternatives, gjson.Parse(`{"type":`+kind.Raw+`}`))
		}
	}
	if len(alternatives) > 0 {
		narrow(alternatives...)
	}
	return all
}

func texts(list gjson.Result) (all []string) {
	for _, item := range list.Array() {
		all = append(all, item.String())
	}
	return all
}

// A comparison finds where the schemas of one document break those of an earlier one.
type comparison struct {
	then, now document
	// begun holds the pairs of references that are being compared, since a type may contain itself.
	begun map[[2]string]bool
}

func newComparison(then, now gjson.Result) comparison {
	return comparison{newDocument(then), newDocument(now), map[[2]string]bool{}}
}

func (c comparison) schemas(path string, way direction, then, now gjson.Result) (breaks []string) {
	if pair := [2]string{then.Get("$ref").Str, now.Get("$ref").Str}; pair[0] != "" {
		if c.begun[pair] {
			return nil
		}
		c.begun[pair] = true
		defer delete(c.begun, pair)
	}
	before, after := c.then.shapes(then), c.now.shapes(now)
	for _, was := range before {
		if way == answer && (was.kind() == "" || was.kind() == "null") {
			continue // it promised nothing
		}
		nearest := []string{fmt.Sprintf("%s is no longer of type %q", path, was.kind())}
		for _, is := range after {
			wider := is.kind() == "" || is.kind() == "number" && was.kind() == "integer"
			if nearest != nil && (is.kind() == was.kind() || way == input && wider) {
				nearest = c.shapes(path, way, was, is)
			}
		}
		breaks = append(breaks, nearest...)
	}
	for _, is := range after {
		if way == answer && !slices.ContainsFunc(before, func(was shape) bool { return was.kind() == "" || was.kind() == is.kind() }) {
			breaks = append(breaks, fmt.Sprintf("%s may now be of type %q", path, is.kind()))
		}
	}
	return breaks
}

func (c comparison) shapes(path string, way direction, was, is shape) (breaks []string) {
	report := func(format string, args ...any) { breaks = append(breaks, path+fmt.Sprintf(format, args...)) }
	if values := is.keywords["enum"]; values.Exists() {
		if way == input && !was.keywords["enum"].Exists() {
			report(" now takes only %s", values.Raw)
		}
		for _, value := range texts(was.keywords["enum"]) {
			if !slices.Contains(texts(values), value) {
				report(" has lost the value %q", value)
			}
		}
	}
	if way == input {
		for _, change := range narrowings(was, is) {
			report(" %s", change)
		}
	}
	for name, member := range was.properties {
		switch now, ok := is.properties[name]; {
		case ok:
			breaks = append(breaks, c.schemas(path+"."+name, way, member, now)...)
		default:
			report(".%s is gone", name)
		}
	}
	for name := range is.properties {
		wasRequired, isRequired := slices.Contains(was.required, name), slices.Contains(is.required, name)
		if way == input && isRequired && !wasRequired {
			report(".%s is now required", name)
		} else if way == answer && wasRequired && !isRequired {
			report(".%s may now be absent", name)
		}
	}
	for _, keyword := range []string{"items", "additionalProperties"} {
		if inner := was.keywords[keyword]; inner.IsObject() {
			breaks = append(breaks, c.schemas(path+"[]", way, inner, is.keywords[keyword])...)
		}
	}
	return breaks
}

// narrowings returns the constraints of an input that refuse, or read differently, what it took before.
func narrowings(was, is shape) (changes []string) {
	for keyword, now := range is.keywords {
		then, had := was.keywords[keyword]
		var narrower bool
		switch keyword {
		case "maxLength":
			if values := was.keywords["enum"]; values.Exists() { // a choice has become free text
				narrower = slices.ContainsFunc(texts(values), func(value string) bool { return len(value) > int(now.Int()) })
				break
			}
			fallthrough
		case "maximum", "exclusiveMaximum", "maxItems", "maxProperties":
			narrower = !had || now.Num < then.Num
		case "minimum", "exclusiveMinimum":
			narrower = !had || now.Num > then.Num
		case "minLength", "minItems", "minProperties":
			narrower = now.Num > then.Num && !was.keywords["enum"].Exists()
		case "format", "pattern", "const", "multipleOf":
			narrower = now.String() != then.String()
		case "default":
			narrower = had && now.String() != then.String()
		case "additionalProperties":
			narrower = now.Type == gjson.False && then.IsObject()
		}
		if narrower {
			changes = append(changes, fmt.Sprintf("has %s %s, and had %q", keyword, now.Raw, then.Raw))
		}
	}
	return changes
}

func TestSchemasMayOnlyGrow(t *testing.T) {
	const (
		text     = `{"type":"string"}`
		nullable = `{"anyOf":[{"type":"string"},{"type":"null"}]}`
		empty    = `{"type":"object"}`
		optional = `{"type":"object","properties":{"a":{"type":"string"}}}`
		required = `{"type":"object","properties":{"a":{"type":"string"}},"required":["a"]}`
	)
	for _, c := range []struct {
		way             direction
		then, now, want string
	}{
		{input, empty, optional, ""},
		{input, required, optional, ""},
		{input, text, nullable, ""},
		{input, `{"type":"integer","maximum":5}`, `{"type":"number","maximum":6}`, ""},
		{input, `{"type":"string","enum":["a"]}`, `{"type":"string","enum":["b","a"]}`, ""},
		{input, `{"type":"string","enum":["a"]}`, `{"type":"string","maxLength":9}`, ""},
		{input, optional, empty, "x.a is gone"},
		{input, empty, required, "x.a is now required"},
		{input, nullable, text, `no longer of type "null"`},
		{input, `{}`, text, "no longer of type"},
		{input, text, `{"type":"string","maxLength":9}`, "has maxLength 9"},
		{input, text, `{"type":"string","format":"email"}`, "has format"},
		{input, text, `{"type":"string","enum":["a"]}`, "now takes only"},
		{input, `{"type":"integer","minimum":0}`, `{"type":"integer","minimum":1}`, "has minimum 1"},
		{input, `{"type":"integer","default":1}`, `{"type":"integer","default":2}`, "has default 2"},
		{input, `{"type":"array","items":{"enum":["a","b"]}}`, `{"type":"array","items":{"enum":["a"]}}`, `x[] has lost the value "b"`},
		{answer, empty, required, ""},
		{answer, `{}`, required, ""},
		{answer, nullable, text, ""},
		{answer, required, `{"allOf":[` + required + `,{"properties":{"b":{}}}]}`, ""},
		{answer, required, empty, "x.a is gone"},
		{answer, required, optional, "x.a may now be absent"},
		{answer, text, `{"type":["string","null"]}`, `may now be of type "null"`},
		{answer, `{"type":"integer"}`, `{"type":"number"}`, `no longer of type "integer"`},
	} {
		got := strings.Join(newComparison(gjson.Result{}, gjson.Result{}).schemas("x", c.way, gjson.Parse(c.then), gjson.Parse(c.now)), "; ")
		if (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("from %s to %s: got %q, want %q", c.then, c.now, got, c.want)
		}
	}
}
