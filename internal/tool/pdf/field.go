package pdf

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"
)

// The kinds of field.
const (
	textField      = "text"
	checkboxField  = "checkbox"
	radioField     = "radio"
	dropdownField  = "dropdown"
	listField      = "list"
	buttonField    = "button"
	signatureField = "signature"
)

// The bits of a field's Ff entry.
const (
	flagReadOnly    = 1 << 0
	flagRequired    = 1 << 1
	flagMultiline   = 1 << 12
	flagPassword    = 1 << 13
	flagRadio       = 1 << 15
	flagPushButton  = 1 << 16
	flagCombo       = 1 << 17
	flagEditable    = 1 << 18
	flagMultiSelect = 1 << 21
	flagComb        = 1 << 24
)

// off is the state of a checkbox or radio button that is not chosen.
const off = "Off"

// A field is one value of a form. Its widgets are the places that show it.
type field struct {
	d          *document
	name, kind string
	ref        types.Object
	widgets    []types.Object
}

// fields returns the form's fields, in the document's order.
func (d *document) fields() []field {
	var fields []field
	seen := map[int]bool{}
	var walk func(o, parent types.Object, prefix string, depth int)
	walk = func(o, parent types.Object, prefix string, depth int) {
		node := d.dict(o)
		if node == nil || idOf(o) != 0 && seen[idOf(o)] || depth > maxDepth {
			return
		}
		if seen[idOf(o)] = true; idOf(parent) != 0 {
			node["Parent"] = parent
		}
		f := field{d: d, name: prefix + d.text(node["T"]), ref: o}
		kids := d.array(node["Kids"])
		if len(kids) == 0 {
			f.widgets = []types.Object{o}
		}
		for _, kid := range kids {
			if entries := d.dict(kid); entries["T"] != nil || entries["Kids"] != nil {
				walk(kid, o, f.name+".", depth+1)
			} else if entries != nil {
				f.widgets = append(f.widgets, kid)
			}
		}
		if f.kind = f.classify(); f.widgets != nil && f.kind != "" {
			fields = append(fields, f)
		}
	}
	for _, o := range d.array(d.dict(d.catalog["AcroForm"])["Fields"]) {
		walk(o, nil, "", 0)
	}
	return fields
}

// withAncestors returns a widget or field, and then its ancestors.
func (d *document) withAncestors(o types.Object) (line []types.Object) {
	for ; d.dict(o) != nil && len(line) < maxDepth; o = d.dict(o)["Parent"] {
		line = append(line, o)
	}
	return line
}

// inherited returns an entry of a widget or field, its nearest ancestor's, or the form's.
func (d *document) inherited(o types.Object, key string) types.Object {
	for _, ancestor := range d.withAncestors(o) {
		if value := d.get(d.dict(ancestor)[key]); value != nil {
			return value
		}
	}
	return d.get(d.dict(d.catalog["AcroForm"])[key])
}

func (f field) get(key string) types.Object { return f.d.inherited(f.ref, key) }

func (f field) is(flag int) bool { return int(f.d.number(f.get("Ff")))&flag != 0 }

func (f field) maxLength() int { return max(0, int(f.d.number(f.get("MaxLen")))) }

func (f field) classify() string {
	switch kind := f.d.name(f.get("FT")); {
	case kind == "Tx":
		return textField
	case kind == "Sig":
		return signatureField
	case kind == "Ch" && f.is(flagCombo):
		return dropdownField
	case kind == "Ch":
		return listField
	case kind != "Btn":
		return ""
	case f.is(flagPushButton):
		return buttonField
	case f.is(flagRadio) || len(f.states()) > 1: // checkboxes of one name exclude each other
		return radioField
	}
	return checkboxField
}

// An option is one choice: its value in the file, and what people know it as.
type option struct{ value, label string }

func (f field) options() []option {
	if f.kind == radioField {
		return f.states()
	}
	var options []option
	if f.kind == dropdownField || f.kind == listField {
		for _, o := range f.d.array(f.get("Opt")) {
			if pair := f.d.array(o); len(pair) == 2 {
				options = append(options, option{f.d.text(pair[0]), f.d.text(pair[1])})
			} else {
				options = append(options, option{f.d.text(o), f.d.text(o)})
			}
		}
	}
	return options
}

// states returns the states that a field's buttons can be in, besides off.
func (f field) states() (states []option) {
	labels := f.d.array(f.get("Opt"))
	for i, widget := range f.widgets {
		state := option{value: f.d.onState(widget)}
		if state.label = f.d.text(types.Name(state.value)); i < len(labels) {
			state.label = cmp.Or(f.d.text(labels[i]), state.label)
		}
		if state.value != "" && !slices.ContainsFunc(states, func(o option) bool { return o.value == state.value }) {
			states = append(states, state)
		}
	}
	return states
}

// onState returns the name of a button's chosen state, or "" if it has no drawing for one.
func (d *document) onState(widget types.Object) string {
	drawings, _ := d.get(d.dict(d.dict(widget)["AP"])["N"]).(types.Dict)
	for _, state := range slices.Sorted(maps.Keys(drawings)) {
		if state != off {
			return state
		}
	}
	return ""
}

// values returns what a field holds, as stored: several values for some lists,
// and none if it is empty.
func (f field) values() (values []string) {
	stored := f.d.array(f.get("V"))
	if stored == nil {
		stored = types.Array{f.get("V")}
	}
	for _, o := range stored {
		value := cmp.Or(f.d.name(o), f.d.text(o))
		if long, isStream := f.d.decoded(o); isStream {
			value = f.d.text(types.NewHexLiteral(long))
		}
		if value != "" && (value != off || f.kind != checkboxField && f.kind != radioField) {
			values = append(values, value)
		}
	}
	return values
}

// labels returns values as people know them.
func (f field) labels(values []string) []string {
	labels, options := append([]string{}, values...), f.options()
	for i, value := range values {
		if at := slices.IndexFunc(options, func(o option) bool { return o.value == value }); at >= 0 {
			labels[i] = options[at].label
		}
	}
	return labels
}

func (f field) optionLabels() (labels []string) {
	for _, o := range f.options() {
		labels = append(labels, o.label)
	}
	return labels
}
