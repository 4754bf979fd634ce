package cli

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
	"github.com/tidwall/gjson"
)

// render lays JSON out for people: a list as a table, and an object as a name
// and a value on each line, leaving out what is empty. Width is that of the
// terminal, or 0 for no limit.
func render(data json.RawMessage, width int) string {
	value := gjson.ParseBytes(data)
	if items := value.Array(); value.IsArray() && allObjects(items) {
		if names := summaryColumns(items); len(names) > 0 {
			return joinLines(table(items, names, width))
		}
	}
	return renderInFull(data)
}

// renderInFull is [render] with nothing left out of a list. The members of an item's
// objects get columns of their own, as an aggregate's groups and values need.
func renderInFull(data json.RawMessage) string {
	value := gjson.ParseBytes(data)
	items := value.Array()
	if !value.IsArray() || !allObjects(items) {
		return joinLines(layout(value))
	}
	for i, item := range items {
		items[i] = flatten(item)
	}
	if slices.ContainsFunc(items, hasNested) {
		return joinLines(layout(value))
	}
	return joinLines(table(items, columns(items), 0))
}

// flatten turns {"a": {"b": 1}} into {"a.b": 1}, at every depth.
func flatten(object gjson.Result) gjson.Result {
	var members []string
	var add func(prefix string, object gjson.Result)
	add = func(prefix string, object gjson.Result) {
		for name, value := range object.ForEach {
			if value.IsObject() {
				add(prefix+name.Str+".", value)
			} else {
				members = append(members, string(gjson.AppendJSONString(nil, prefix+name.Str))+":"+value.Raw)
			}
		}
	}
	add("", object)
	return gjson.Parse("{" + strings.Join(members, ",") + "}")
}

func joinLines(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, "\n") + "\n"
}

// layout returns the lines that show all of a value.
func layout(value gjson.Result) []string {
	switch {
	case isEmpty(value):
		return nil
	case value.IsObject():
		return record(value)
	case value.Type == gjson.String:
		lines := strings.Split(strings.TrimRight(strings.ReplaceAll(value.Str, "\r\n", "\n"), "\n"), "\n")
		for i, line := range lines {
			lines[i] = inert(line)
		}
		return lines
	case isFlat(value) && !slices.ContainsFunc(value.Array(), isSentence):
		return []string{cell(value)}
	}
	items := value.Array()
	if allObjects(items) && len(items) > 1 && !slices.ContainsFunc(items, hasNested) {
		return table(items, columns(items), 0)
	}
	var lines []string
	for i, item := range items {
		if i > 0 && item.IsObject() {
			lines = append(lines, "")
		}
		lines = append(lines, layout(item)...)
	}
	return lines
}

func record(object gjson.Result) []string {
	widest := 0
	for name, value := range object.ForEach {
		if isFlat(value) && !isEmpty(value) {
			widest = max(widest, uniseg.StringWidth(inert(name.Str)))
		}
	}
	var lines []string
	for name, value := range object.ForEach {
		label, body := inert(name.Str), layout(value)
		if len(body) > 0 && !isFlat(value) {
			lines = append(lines, label)
		}
		for _, line := range body {
			if isFlat(value) {
				line, label = pad(label, widest)+"  "+line, ""
			} else if line != "" {
				line = "  " + line
			}
			lines = append(lines, line)
		}
	}
	return lines
}

func isEmpty(value gjson.Result) bool {
	return value.Type == gjson.Null || value.Raw == `""` || value.Raw == "[]" || value.Raw == "{}"
}

// isFlat reports whether a value is a scalar or a list of them.
func isFlat(value gjson.Result) bool {
	return !slices.ContainsFunc(value.Array(), func(item gjson.Result) bool { return item.Type == gjson.JSON })
}

func isSentence(value gjson.Result) bool { return strings.HasSuffix(value.Str, ".") }

func hasNested(object gjson.Result) bool {
	for _, value := range object.ForEach {
		if !isFlat(value) && !isEmpty(value) {
			return true
		}
	}
	return false
}

func allObjects(items []gjson.Result) bool {
	return len(items) > 0 && !slices.ContainsFunc(items, func(item gjson.Result) bool { return !item.IsObject() })
}

// cell returns a flat value on one line.
func cell(value gjson.Result) string {
	var parts []string
	for _, item := range value.Array() {
		parts = append(parts, item.String())
	}
	return inert(strings.Join(parts, ", "))
}

// inert returns text that a terminal will show and not act on. Control
// characters, and those that reverse the text around them, become escapes.
func inert(text string) string {
	acts := func(r rune) bool {
		return unicode.IsControl(r) || r >= '\u202a' && r <= '\u202e' || r >= '\u2066' && r <= '\u2069'
	}
	text = strings.ToValidUTF8(text, "\ufffd")
	if !strings.ContainsFunc(text, acts) {
		return text
	}
	var shown strings.Builder
	for _, r := range text {
		if acts(r) {
			shown.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}
