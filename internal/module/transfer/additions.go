package transfer

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/nouns"
	"github.com/bureauhq/bureau/internal/lib/tabular"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
)

// This file is how an import gives a kind the choices and fields that its file needs.

// A NewField is one that would keep the values of a column.
type NewField struct {
	Column string `json:"column"`
	Path   string `json:"path"`
	record.FieldSpec
}

// additions are what an import adds to its kind's definition.
type additions struct {
	// choices holds the new values of each field, by its path.
	choices map[string][]string
	fields  []NewField
}

// associated matches the folded heading of a column in which HubSpot links records.
var associated = regexp.MustCompile(`^associated([a-z]+?)(ids?)?$`)

// missingFields returns a field for each column whose values would otherwise be lost.
func (p *plan) missingFields(skipped map[int]*target) (fields []NewField) {
	fills := map[int]*target{}
	for _, t := range p.targets {
		for _, s := range t.sources {
			fills[s.at] = t
		}
	}
	for at, column := range p.table.Columns {
		_, isChosen := skipped[at]
		spec, isLink := p.linkField(column)
		if !isLink {
			spec = fieldFor(column)
		}
		f := NewField{Column: column.Name, Path: spec.Name, FieldSpec: spec}
		if !p.kind.Own() {
			f.Path = customFields + "." + spec.Name
		}
		switch {
		case isChosen || column.Filled == 0 || spec.Name == "" || p.kind.Output.Lookup(column.Name) != nil:
		case fills[at] != nil && (!isLink || !p.losesLinks(fills[at], at)):
		case slices.ContainsFunc(fields, func(other NewField) bool { return other.Name == f.Name }):
		default:
			fields = append(fields, f)
		}
	}
	return fields
}

// linkField returns the list of references that a column of HubSpot's links fills.
// Where they are there by id too, only that column does.
func (p *plan) linkField(column *tabular.Column) (f record.FieldSpec, isLink bool) {
	parts := associated.FindStringSubmatch(fold(column.Heading))
	if parts == nil || p.kind.Engine().KindCalled(parts[1]) == nil {
		return f, false
	} else if names := foldAll(p.table.Names()...); slices.Contains(names, parts[0]+"ids") || slices.Contains(names, parts[0]+"id") {
		return f, true
	}
	return record.FieldSpec{Name: "associated_" + parts[1] + "_ids", Type: record.Reference, RefersTo: p.kind.Engine().KindCalled(parts[1]).Name, Many: true}, true
}

// losesLinks reports whether a column names more than its target has room for.
func (p *plan) losesLinks(t *target, at int) bool {
	if t.isList() {
		return false
	} else if len(t.kinds) > 1 && t.sources[0].at != at {
		return true
	}
	for row, err := range p.table.Rows() {
		if err == nil && strings.Contains(row.Cells[at].Text, ";") {
			return true
		}
	}
	return false
}

var fieldTypes = map[tabular.Type]record.FieldType{
	tabular.Number: record.Number, tabular.Boolean: record.Boolean, tabular.Date: record.Date, tabular.DateTime: record.Time,
}

func fieldFor(column *tabular.Column) record.FieldSpec {
	const longest = 45
	typ, _ := column.Type() // one that is in doubt stays text
	name := record.NameFor(column.Heading)
	if name = name[:min(len(name), longest)]; record.IsReserved(name) {
		name = "own_" + name
	}
	return record.FieldSpec{Name: name, Type: cmp.Or(fieldTypes[typ], record.Text)}
}

// missingChoices returns the unknown values that a field can be given. Those that
// clearly mean a choice which it has, the plan replaces by that.
func (p *plan) missingChoices(unknown []UnknownValue) map[string][]string {
	missing := map[string][]string{}
	for _, u := range unknown {
		switch {
		case p.target(u.Field).isAccount:
		case u.Suggestion != "" && (fold(u.Value) == "closed"+fold(u.Suggestion) || fold(u.Value) == fold(u.Suggestion)):
			p.values[valueKey(u.Field+":"+u.Value)] = u.Suggestion
			p.table.Warnings = append(p.table.Warnings, fmt.Sprintf("In %s, '%s' was taken to mean '%s'.", u.Field, u.Value, u.Suggestion))
		case p.kind.Choices[u.Field] != nil || p.fieldID(u.Field) != "":
			missing[u.Field] = append(missing[u.Field], u.Value)
		}
	}
	return missing
}

// fieldID returns that of a field which the workspace has defined, or "".
func (p *plan) fieldID(path string) string {
	for _, info := range p.kind.Describe() {
		if info.Path == path {
			return info.ID
		}
	}
	return ""
}

// apply makes those of the additions that a plan's kind lacks, by the operations
// that anyone would call.
func (a additions) apply(ctx context.Context, tx *handler.Tx, p *plan) (err error) {
	call := func(id string, input any) {
		if err == nil {
			_, err = tx.Call(ctx, id, schema.Marshal(input))
		}
	}
	for _, path := range slices.Sorted(maps.Keys(a.choices)) {
		had := p.target(path).choices
		if id := p.fieldID(path); id != "" {
			call("custom_fields.update", schema.Args{"id": schema.Marshal(id), "choices": schema.Marshal(slices.Concat(had, a.choices[path]))})
			continue
		}
		end := len(had) // new stages come before those in which a deal has closed
		for closed := slices.Concat(p.kind.Choices["won"], p.kind.Choices["lost"], []string{"won", "lost"}); end > 0 && slices.Contains(closed, had[end-1]); {
			end--
		}
		call(p.kind.Op("set_"+nouns.Plural(path)), schema.Args{nouns.Plural(path): schema.Marshal(slices.Concat(had[:end], a.choices[path], had[end:]))})
	}
	for _, f := range a.fields {
		if p.target(f.Path) == nil {
			call("custom_fields.create", struct {
				Kind string `json:"kind"`
				record.FieldSpec
			}{p.kind.Name, f.FieldSpec})
		}
	}
	return err
}
