package transfer

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/search"
)

// The names that mean the same in every kind.
const (
	idField      = "id"
	customFields = "custom_fields"
	externalID   = "external_id"
)

// A target is something that a column can fill.
type target struct {
	// path is a field, custom_fields.NAME, id, or a part of the name.
	path  string
	field *schema.Field
	// kinds or isAccount is set for a reference.
	kinds     []*record.Kind
	isAccount bool
	isPart    bool
	// carried means that it says what happened elsewhere; see [record.Kind.Carried].
	carried bool
	// choices are the values that it allows, if it is a choice.
	choices []string
	// overflow is the list that takes all values but the first.
	overflow string
	// names are the folded headings that surely mean it, and aliases all that
	// may, best first.
	names, aliases []string
	// sources are its columns, best first.
	sources []source
}

func (t *target) isReference() bool { return t.kinds != nil || t.isAccount }

func (t *target) isMoney() bool { return t.field.Format == schema.Money }

// item describes one of the target's values.
func (t *target) item() *schema.Field { return cmp.Or(t.field.Items, t.field) }

func (t *target) isList() bool { return t.overflow != "" || t.field.Type == schema.Array }

// takesMany reports whether several columns can fill the target together.
func (t *target) takesMany() bool {
	return t.isList() || t.isReference() || t.field.Format == schema.Text
}

// fold reduces a heading to its letters and digits: "E-Mail 2" to email2.
func fold(heading string) string { return strings.Join(search.Words(heading), "") }

func foldAll(headings ...string) []string {
	folded := make([]string, len(headings))
	for i, heading := range headings {
		folded[i] = fold(heading)
	}
	return folded
}

// targetsOf lists all that an import of the kind can fill, its name first.
func targetsOf(k *record.Kind, profile Profile) []*target {
	choices := map[string][]string{}
	for _, info := range k.Describe() {
		choices[info.Path] = info.Choices
	}
	var targets []*target
	for _, field := range slices.Concat(k.Fields, k.Carried.Fields, k.Custom()) {
		t := &target{path: field.Name, field: field, overflow: profile.Overflow[field.Name], choices: choices[field.Name]}
		t.kinds, t.isAccount, t.carried = k.Engine().Targets(field), t.item().RefersTo == schema.Accounts, k.Carried.Lookup(field.Name) != nil
		if targets = append(targets, t); t.path == k.Title {
			targets = append([]*target{t}, targets[:len(targets)-1]...)
		}
	}
	targets = append(targets, &target{path: idField, field: &schema.Field{Type: schema.String}})
	for _, part := range profile.NameParts {
		targets = append(targets, &target{path: part, field: &schema.Field{Type: schema.String}, isPart: true})
	}
	common := commonHeadings()
	for i, t := range targets {
		name, isCustom := strings.CutPrefix(t.path, customFields+".")
		short := name
		if t.isReference() || t.isMoney() {
			short = unitSuffix.ReplaceAllString(name, "")
		}
		if t.names = foldAll(t.path, name, short); isCustom {
			t.aliases = t.names
			continue
		}
		if t.aliases = foldAll(profile.Headings[t.path]...); !slices.Contains(t.aliases, t.names[0]) {
			t.aliases = slices.Concat(t.names, t.aliases)
		}
		t.aliases = slices.Concat(t.aliases, foldAll(k.Noun+short), foldAll(common[t.path]...))
		if i == 0 {
			t.aliases = append(t.aliases, k.Noun)
		}
	}
	return targets
}

// unitSuffix is the end of a field's name that its column's heading may lack.
var unitSuffix = regexp.MustCompile(`_(ids?|cents)$`)
