package transfer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/internal/lib/tabular"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/search"
)

// This file is how a file's own words become a workspace's choices and members.

// valueKey is how the caller's map of values is looked up.
func valueKey(text string) string { return plain(tabular.Trim(text)) }

// replace returns what the caller wants in the place of a value of a choice, a
// reference or a boolean: "" if nothing, and otherwise the value itself.
func (p *plan) replace(t *target, text string) string {
	if len(p.values) == 0 || t.choices == nil && !t.isReference() && t.field.Type != schema.Boolean {
		return text
	}
	if replaced := cmp.Or(p.values[valueKey(t.path+":"+text)], p.values[valueKey(text)], text); replaced != skipColumn {
		return replaced
	}
	return ""
}

// An UnknownValue is one that its field does not allow.
type UnknownValue struct {
	Field      string `json:"field"`
	Value      string `json:"value"`
	Rows       int    `json:"rows"`
	Suggestion string `json:"suggestion,omitempty" doc:"The choice or the member that it probably means."`
}

// maxUnknownValues is how many of them are noted for one field.
const maxUnknownValues = 100

// unknownValues returns those of the choices and accounts, in the order in which they first occur.
func (p *plan) unknownValues() (unknown []UnknownValue, _ error) {
	checked := slices.DeleteFunc(slices.Clone(p.targets), func(t *target) bool { return t.choices == nil && !t.isAccount || t.sources == nil })
	if len(checked) == 0 {
		return nil, nil
	}
	places, counts := map[[2]string]int{}, map[*target]int{}
	for row, err := range p.table.Rows() {
		if err != nil {
			return nil, err
		}
		d := p.read(row, "")
		for _, t := range checked {
			for _, value := range d.unknown(t) {
				key := [2]string{t.path, valueKey(value)}
				if _, noted := places[key]; !noted && counts[t] < maxUnknownValues {
					places[key], unknown = len(unknown), append(unknown, UnknownValue{Field: t.path, Value: value, Suggestion: p.meant(t, value)})
					counts[t]++
				}
				if at, noted := places[key]; noted {
					unknown[at].Rows++
				}
			}
		}
	}
	return unknown, nil
}

// unknown returns the draft's values that a choice or an account does not allow.
func (d *draft) unknown(t *target) (values []string) {
	if t.isAccount {
		for _, m := range d.mentions[t] {
			if found := m.known(); found != nil && found.count == 0 {
				values = append(values, m.text)
			}
		}
		return values
	}
	values, _ = d.values[t.path].([]string)
	return slices.DeleteFunc(append(slices.Clip(values), d.text(t.path)), func(value string) bool {
		return value == "" || slices.ContainsFunc(t.choices, func(choice string) bool { return strings.EqualFold(choice, value) })
	})
}

// synonyms holds other programs' words for the built-in choices, folded.
var synonyms = map[string][]string{
	"done": {"completed", "complete"}, "open": {"notstarted", "todo", "new"}, "cancelled": {"canceled"}, "normal": {"medium"},
	"pending": {"waitingoncontact", "onhold"}, "resolved": {"solved"}, "disqualified": {"unqualified", "closednotconverted"},
	"working": {"contacted", "inprogress", "workingcontacted"}, "new": {"opennotcontacted"}, "negotiation": {"negotiationsstarted"},
}

// meant returns the one choice or username that a value probably stands for, or "".
func (p *plan) meant(t *target, value string) string {
	words := search.Words(value)
	if t.isAccount {
		names := slices.DeleteFunc(p.usernames(), func(name string) bool {
			return len(words) == 0 || !slices.Contains([]string{words[0], words[len(words)-1], words[0][:1] + words[len(words)-1]}, fold(name))
		})
		return only(names)
	}
	return cmp.Or(only(slices.DeleteFunc(slices.Clone(t.choices), func(choice string) bool {
		return !slices.Contains(words, fold(choice)) && fold(choice) != fold(value) && !slices.Contains(synonyms[choice], fold(value)) ||
			slices.Contains(words, "not") && !slices.Contains(synonyms[choice], fold(value))
	})), schema.Nearest(value, t.choices))
}

func only(items []string) string {
	if len(items) != 1 {
		return ""
	}
	return items[0]
}

// proposal returns the map of values that the suggestions make.
func proposal(unknown []UnknownValue) map[string]string {
	proposed := map[string]string{}
	for _, u := range unknown {
		key := u.Value
		if slices.ContainsFunc(unknown, func(other UnknownValue) bool { return other.Value == u.Value && other.Field != u.Field }) {
			key = u.Field + ":" + u.Value
		}
		if u.Suggestion != "" {
			proposed[key] = u.Suggestion
		}
	}
	return proposed
}
