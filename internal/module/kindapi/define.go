package kindapi

import (
	"cmp"
	"embed"
	_ "embed"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/lib/nouns"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
)

// presets holds plain inputs of kinds.create.
//
//go:embed presets/*.json
var presets embed.FS

// withPreset returns the input with its preset's parts where it has none of its own.
// Its own fields keep their places at the start, so that errors name them rightly.
func (in createInput) withPreset() (whole createInput, presetFrom int, err error) {
	if in.Preset == "" {
		return in, len(in.Fields), nil
	}
	data, err := presets.ReadFile("presets/" + in.Preset + ".json")
	if err := errors.Join(err, json.Unmarshal(data, &whole)); err != nil {
		return in, 0, err
	}
	rest := slices.DeleteFunc(whole.Fields, func(f record.FieldSpec) bool {
		return slices.ContainsFunc(in.Fields, func(own record.FieldSpec) bool { return own.Name == f.Name })
	})
	return createInput{
		Name: cmp.Or(in.Name, whole.Name), About: cmp.Or(in.About, whole.About), Singular: in.Singular, Publishing: in.Publishing,
		TitleField: cmp.Or(in.TitleField, whole.TitleField), Fields: slices.Concat(in.Fields, rest),
	}, len(in.Fields), nil
}

// define checks the input, and returns the definition of the new kind.
func (in createInput) define(tx *handler.Tx, e *record.Engine) (record.Definition, error) {
	in, presetFrom, err := in.withPreset()
	if err != nil {
		return record.Definition{}, err
	}
	d := record.Definition{Name: in.Name, Singular: cmp.Or(in.Singular, nouns.Singular(in.Name)), About: in.About, TitleField: in.TitleField, Publishing: in.Publishing, CreatedAt: tx.Now}
	var found problems
	if found.checkName("name", in.Name); in.Singular != "" {
		found.checkName("singular", in.Singular)
	}
	found.need(len(in.Fields) > 0, "fields", "is required")
	for i, spec := range in.Fields {
		path := "fields[" + strconv.Itoa(i) + "]."
		if i >= presetFrom && spec.RefersTo != "" && e.Kind(spec.RefersTo) == nil {
			found = append(found, fault.Field("preset", "needs the kind %s, which the preset of that name makes", spec.RefersTo))
			continue
		}
		found.checkField(path, &spec, true, append(e.Names(), d.Name))
		found.need(d.Field(spec.Name) == nil, path+"name", "is the name of an earlier field")
		d.Fields = append(d.Fields, newField(tx, d, spec))
	}
	d.Fields = slices.Concat(d.Fields[min(presetFrom, len(d.Fields)):], d.Fields[:min(presetFrom, len(d.Fields))])
	if in.Publishing {
		addPublishingFields(tx, &d)
	}
	found = append(found, checkTitle(d, in.TitleField)...)
	found.addCurrency("fields", tx, &d)
	if err := cmp.Or(found.err(), checkNamesAreFree(tx.Catalog, e, d), checkRoom(e)); err != nil {
		return d, err
	}
	d.Prefix = newPrefix(e, d.Singular)
	return d, nil
}

// checkNamesAreFree makes sure that a new kind can have its two names.
func checkNamesAreFree(c *op.Catalog, e *record.Engine, d record.Definition) error {
	if removed(e, d.Name) != nil {
		return fault.Exists(d.Name, "A deleted kind has the name %s, and keeps its records.", d.Name).
			WithRemediation("Bring it back with kinds.restore, or choose another name.")
	}
	taken := slices.Concat(e.Names(), op.Commands())
	for _, o := range c.Declared() {
		// An MCP name must say where its kind's name ends.
		if taken = append(taken, o.Group()); strings.HasPrefix(o.Name(), d.Name+"_") && !strings.HasPrefix(o.Group(), d.Name+"_") {
			taken = append(taken, d.Name)
		}
	}
	if slices.Contains(taken, d.Name) {
		return fault.Exists(d.Name, "The name %s is in use.", d.Name).WithRemediation("Choose another name; to add fields to a kind, use custom_fields.create.")
	}
	hasNoun := func(k *record.Kind) bool { return k.Noun == d.Singular }
	if e.KindCalled(d.Singular) != nil || slices.ContainsFunc(e.Removed(), hasNoun) || slices.ContainsFunc(c.Declared(), func(o *op.Operation) bool {
		return nouns.Singular(o.Group()) == d.Singular && o.Kind != op.KindTool
	}) {
		return fault.Exists(d.Singular, "Events about a %s exist already.", d.Singular).WithRemediation("Give another singular, or another name.")
	}
	return nil
}

func checkRoom(e *record.Engine) error {
	own := slices.DeleteFunc(e.Kinds(), func(k *record.Kind) bool { return !k.Own() })
	if len(own) < maxKinds && len(own)+len(e.Removed()) < maxWithRemoved {
		return nil
	}
	return fault.Newf(fault.LimitExceeded, "A workspace can have %d kinds of its own, or %d with those deleted.", maxKinds, maxWithRemoved).
		WithRemediation("Delete a kind that is no longer used, or use another workspace.")
}

// newPrefix returns one that no other kind's ids begin with.
func newPrefix(e *record.Engine, singular string) string {
	const longest = 12
	stem := strings.ReplaceAll(singular, "_", "")
	if stem = stem[:min(len(stem), longest)]; len(stem) < record.MinOwnPrefix {
		stem += "record"
	}
	all := append(e.Kinds(), e.Removed()...)
	for n, prefix := 2, stem; ; n++ {
		if !slices.ContainsFunc(all, func(k *record.Kind) bool { return k.Prefix == prefix }) {
			return prefix
		}
		prefix = stem + strconv.Itoa(n)
	}
}

// newField returns a field with a key that none of a definition's has ever had.
func newField(tx *handler.Tx, d record.Definition, spec record.FieldSpec) record.Field {
	f := record.Field{ID: ids.New("fld"), FieldSpec: spec, CreatedAt: tx.Now, Key: spec.Name}
	for n := 2; slices.ContainsFunc(d.Fields, func(other record.Field) bool { return other.Key == f.Key }); n++ {
		f.Key = spec.Name + "_" + strconv.Itoa(n)
	}
	return f
}

// addPublishingFields gives a definition the fields of publishing, in place of any of their names.
func addPublishingFields(tx *handler.Tx, d *record.Definition) {
	for _, spec := range record.PublishingFields() {
		if d.Field(spec.Name) != nil {
			tx.Warnf("Publishing has a field %s of its own, which takes the place of the one given.", spec.Name)
		}
		d.Fields = slices.DeleteFunc(d.Fields, func(f record.Field) bool { return f.Name == spec.Name })
		d.Fields = append(d.Fields, newField(tx, *d, spec))
	}
}
