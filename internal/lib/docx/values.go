package docx

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Values are what a template is filled with: JSON, with numbers as they were written.
type Values struct{ object map[string]any }

// With returns the values and the members of a JSON object, which replace those of the same name.
func (v Values) With(object json.RawMessage) (Values, error) {
	var more map[string]any
	decoder := json.NewDecoder(bytes.NewReader(object))
	decoder.UseNumber()
	err := decoder.Decode(&more)
	all, replaced := map[string]any{}, map[string]bool{}
	for name, value := range more {
		all[name], replaced[normalize(name)] = value, true
	}
	for name, value := range v.object {
		if !replaced[normalize(name)] {
			all[name] = value
		}
	}
	return Values{all}, err
}

// Names returns the placeholders that the values would fill, for suggestions.
func (v Values) Names() []string {
	return slices.Compact(slices.Sorted(slices.Values(names("", v.object))))
}

func names(path string, value any) (all []string) {
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			all = append(all, names(strings.TrimPrefix(path+"."+name, "."), member)...)
		}
		return all
	case []any:
		if len(value) > 0 {
			return names(path, value[0])
		}
	}
	return []string{path}
}

// Text fills the placeholders of one line, and returns those that have no value.
func (v Values) Text(line string) (text string, missing []string) {
	return placeholder().ReplaceAllStringFunc(line, func(match string) string {
		name := strings.TrimSpace(strings.Trim(match, "{}"))
		found := (&scope{item: v.object}).find(name)
		text, err := display(name, found.value)
		if !found.ok || err != nil {
			missing = append(missing, name)
		}
		return text
	}), missing
}

// A scope is one item of a list or section, within those around it. The outermost is all the values.
type scope struct {
	outer  *scope
	name   string
	item   any
	number int
}

// A lookup is what a path leads to.
type lookup struct {
	value any
	ok    bool
	// list is set if the path goes through a list: it is that list's path, and value the list.
	list string
}

// find looks for a path in each scope from the inside out. Within a repeat of "items",
// both "price" and "items.price" are the item's, "." is the item, and "items.@number" its place.
func (s *scope) find(path string) lookup {
	for ; s != nil; s = s.outer {
		rest, named := path, false
		if steps, own := strings.Split(path, "."), strings.Count(s.name, ".")+1; s.name != "" && len(steps) >= own && normalize(strings.Join(steps[:own], ".")) == normalize(s.name) {
			rest, named = strings.Join(steps[own:], "."), true
		}
		switch {
		case s.outer != nil && rest == "@number":
			return lookup{value: json.Number(strconv.Itoa(s.number)), ok: true}
		case s.outer != nil && (rest == "." || rest == ""):
			return lookup{value: s.item, ok: true}
		}
		if found := follow(s.item, rest); found.ok || named {
			if found.list != "" {
				found.list = path[:len(path)-len(rest)] + found.list
			}
			return found
		}
	}
	return lookup{}
}

func follow(value any, path string) lookup {
	if member, ok := memberOf(value, path, false); ok { // a column may have a dot in its name
		return lookup{value: member, ok: true}
	}
	steps := strings.Split(path, ".")
	for i, step := range steps {
		if list, isList := value.([]any); isList && i > 0 {
			n, err := strconv.Atoi(step)
			if err != nil {
				return lookup{list, true, strings.Join(steps[:i], ".")}
			} else if n < 0 || n >= len(list) {
				return lookup{}
			}
			value = list[n]
			continue
		}
		member, ok := memberOf(value, step, true)
		if reference, has := memberOf(value, step+"_id", false); !ok && has && (reference == nil || reference == "") {
			ok = true // a record that refers to no company has a blank company.name
		}
		if !ok || member == nil {
			return lookup{ok: ok}
		}
		value = member
	}
	return lookup{value: value, ok: true}
}

// memberOf returns the member with a name, or loosely else one that differs only in
// case, spaces and punctuation: the column "First Name" is also first_name.
func memberOf(value any, name string, loosely bool) (any, bool) {
	object, _ := value.(map[string]any)
	if member, ok := object[name]; ok || !loosely || normalize(name) == "" {
		return member, ok
	}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if normalize(key) == normalize(name) {
			return object[key], true
		}
	}
	return nil, false
}

func normalize(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// display returns a value as text. A list of plain values has commas between them.
func display(name string, value any) (string, error) {
	switch value := value.(type) {
	case nil:
		return "", nil
	case map[string]any:
		return "", mistakef("has {{ %s }}, which is a group of values; name one of them, as in {{ %[1]s.%s }}", name, append(slices.Sorted(maps.Keys(value)), "name")[0])
	case []any:
		texts := make([]string, len(value))
		for i, item := range value {
			var err error
			if texts[i], err = display(name, item); err != nil {
				return "", err
			}
		}
		return strings.Join(texts, ", "), nil
	}
	return fmt.Sprint(value), nil
}

// isEmpty also takes the words that a table has for false.
func isEmpty(value any) bool {
	switch value := value.(type) {
	case []any:
		return len(value) == 0
	case map[string]any:
		return len(value) == 0
	}
	return value == nil || slices.Contains([]string{"", "false", "no", "0"}, strings.ToLower(strings.TrimSpace(fmt.Sprint(value))))
}
