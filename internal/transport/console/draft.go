package console

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/console/control"
)

// A draft is an operation's input while a person fills it in. An area's forms
// adjust it before it is shown, and again before what was sent is read.
type draft struct {
	o *op.Operation
	// query is that of the form's address, and settled the inputs that it decides.
	query, settled url.Values
	form           *control.Form
	controls       []*control.Control
	// was is what the controls first held, so that only what was changed is sent.
	was schema.Args
	// version is that of the item which the form edits.
	version string

	// title, submit and note replace or add to the derived wording.
	title, submit, note string
	// confirm is the text of a second button, for a form whose first one previews.
	confirm string
	// danger makes the button red.
	danger bool
	// up is the group that the form belongs to, if that is not its operation's.
	up *group
	// failure, if set, is shown in place of the form.
	failure *fault.Error
	// facts say what the form acts on, if the derived ones would not do.
	facts []fact
	// folded names the controls that are put away under More options.
	folded []string
	// whenEmptied is what is sent for a control that was emptied, where the
	// operation cannot clear its field.
	whenEmptied schema.Args
	// finish, if set, makes the operation's input out of the controls' values.
	finish func(schema.Args) []fault.FieldError
	// read, if set, stands in for all of the reading of the controls.
	read func() (schema.Args, []fault.FieldError)
	// cards stand above the form.
	cards []card
	// live is the address that sums the form up while it is being filled in.
	live string
	// previews makes the form's first button a dry run.
	previews bool
	// previewed, if set, returns what to show above the form after a dry run.
	previewed func(op.Result) []card
	// ahead, if set, makes the form a step before another. It calls nothing, and goes to
	// the address that this returns for its input.
	ahead func(schema.Args) string
	// each names a control that holds several files, for one call each.
	each string
	// next, if set, returns the page that follows a success.
	next func(op.Result) string
	// notice, if set, returns the key of the notice for a success, in place of the operation's id.
	notice func(op.Result) string
	// pathOf, if set, returns the control that a path in the input came from.
	pathOf func(string) string
	// remedies, if set, returns buttons that lead out of a failure.
	remedies func(*fault.Error) []link
}

// newControls returns what the controls of one form share.
func (v *visit) newControls() *control.Form {
	return &control.Form{Values: url.Values{}, Zone: v.zone, Currency: v.currency, Directory: v}
}

// newDraft returns a form that holds only what its address says.
func (v *visit) newDraft(o *op.Operation, query url.Values) *draft {
	d := &draft{o: o, query: query, settled: url.Values{}, form: v.newControls(), whenEmptied: schema.Args{}}
	d.form.Name, d.danger = o.Name(), slices.Contains(removals, verb(o))
	g := v.groups.named(o.Group())
	fields := v.fieldsOf(g, o.Input)
	if i := slices.Index(o.Input.Names(), subjectField(o)); i >= 0 && fields[i].Name == "id" && g.list != nil && g.prefix != "" && g.Name != "requests" {
		fields[i] = fields[i].Clone()
		fields[i].RefersTo = g.Name
	}
	if o.Body { // its form takes only the files
		fields = []*schema.Field{filesField("input")}
	}
	shown := query[onlyParam]
	if slices.ContainsFunc(fields, func(f *schema.Field) bool { return f.Format == schema.Money && slices.Contains(shown, f.Name) }) {
		shown = append(slices.Clip(shown), "currency")
	}
	for _, f := range fields {
		switch {
		case f.Option:
		case query.Has(f.Name) && (slices.Contains(o.PathFields(), f.Name) || strings.HasSuffix(f.Name, "_id") && f.Name != "external_id" || f.Name == "setup_token"):
			d.settled[f.Name] = query[f.Name]
		case shown == nil || slices.Contains(shown, f.Name):
			d.add(f)
		}
	}
	for _, adjust := range hooks(v, o, func(a area) map[string]formHook { return a.forms }) {
		adjust(v, d)
	}
	return d
}

func filesField(name string) *schema.Field {
	return &schema.Field{Name: name, Type: schema.Array, Items: op.File{}.Describe(), Required: true}
}

// suggested names the list that browsers have for some fields.
var suggested = map[string]string{"time_zone": "timeZone", "currency": "currency"}

// add gives the form a control for a field, in place of any that has its name.
func (d *draft) add(f *schema.Field) *control.Control {
	c := d.form.New(f)
	if f.Name == "id" && f.RefersTo != "" && !control.IsFile(f) {
		c.Label = "Which one"
	}
	if c.Suggest = suggested[f.Name]; f.Name == "currency" {
		c.Placeholder = d.form.Currency
	}
	if c.Twice = f.Secret && f.Min != nil && strings.Contains(f.Name, "password"); f.Secret {
		c.Autocomplete = "new-password"
	}
	if d.query.Has(f.Name) && !f.Secret {
		d.form.Values[f.Name] = d.query[f.Name]
	}
	if i := slices.Index(d.controls, d.control(f.Name)); i >= 0 {
		d.controls[i] = c
	} else {
		d.controls = append(d.controls, c)
	}
	return c
}

// control returns the control of a field, or nil.
func (d *draft) control(name string) *control.Control {
	if i := slices.IndexFunc(d.controls, func(c *control.Control) bool { return c.Name == name }); i >= 0 {
		return d.controls[i]
	}
	return nil
}

// change replaces a control, if the form has it, with one for a changed copy of its field.
func (d *draft) change(name string, edit func(*schema.Field)) *control.Control {
	c := d.control(name)
	if c == nil {
		return d.form.New(&schema.Field{Name: name}) // which no form shows
	}
	f := c.Clone()
	edit(f)
	return d.add(f)
}

// remove takes controls out of the form.
func (d *draft) remove(names ...string) {
	d.controls = slices.DeleteFunc(d.controls, func(c *control.Control) bool { return slices.Contains(names, c.Name) })
}

// settle takes controls out of the form, and sends what its address has for them.
func (d *draft) settle(names ...string) {
	for _, name := range names {
		if d.remove(name); d.query.Has(name) && d.o.Input.Lookup(name) != nil {
			d.settled[name] = d.query[name]
		}
	}
}

// fill puts an item's values into the controls.
func (d *draft) fill(item object) {
	d.form.Currency = cmp.Or(item.text("currency"), d.form.Currency)
	for _, c := range d.controls {
		if data := item.at(c.Name); data != nil && !bytes.Equal(data, d.whenEmptied[c.Name]) {
			c.Fill(data)
		}
	}
}

// edit fills the form with an item that it is to change.
func (d *draft) edit(item object) {
	d.fill(item)
	d.was = schema.Args{}
	for _, c := range d.controls {
		if value, _ := c.Value(); value != nil {
			d.was[c.Name] = value
		}
	}
	if d.o.Input.Lookup("if_version") != nil {
		d.version = item.text("version")
	}
}

// take puts into the controls what their form sent.
func (d *draft) take(sent url.Values) {
	clear(d.form.Values)
	maps.Copy(d.form.Values, sent)
	d.was = as[schema.Args](json.RawMessage(sent.Get(wasParam))) // if it is damaged, more is sent than was changed
	d.version, d.form.Currency = sent.Get("if_version"), cmp.Or(sent.Get(currencyParam), d.form.Currency)
}

// args returns the fields that were given or changed, as the operation's input.
func (d *draft) args() (args schema.Args, problems []fault.FieldError) {
	if d.read != nil {
		return d.read()
	}
	args = schema.Args{}
	var cleared []string
	for _, c := range d.controls {
		value, found := c.Value()
		was, edits := d.was[c.Name], d.was != nil
		switch {
		case found != nil:
			problems = append(problems, found...)
		case c.Required && value != nil:
			args[c.Name] = value
		case edits && bytes.Equal(value, was) || !edits && c.Blank() && !d.narrowedTo(c):
		case value != nil:
			args[c.Name] = value
		case d.whenEmptied[c.Name] != nil:
			args[c.Name] = d.whenEmptied[c.Name]
		case d.clears(c.Name):
			cleared = append(cleared, c.Name)
		case c.Type == schema.Array:
			args[c.Name] = json.RawMessage("[]")
		case !c.Required: // which the operation says itself
			problems = append(problems, fault.Field(c.Name, "cannot be emptied"))
		}
	}
	if cleared != nil {
		args[schema.ClearField] = schema.Marshal(cleared)
	}
	if d.finish != nil && problems == nil {
		problems = d.finish(args)
	}
	return nestCustom(args), problems
}

// narrowedTo reports whether the form's address asks for a control by name.
func (d *draft) narrowedTo(c *control.Control) bool {
	return slices.Contains(d.query[onlyParam], c.Name)
}

// clears reports whether the operation can empty a field.
func (d *draft) clears(name string) bool {
	list := d.o.Input.Lookup(schema.ClearField)
	return list != nil && (list.Items.Enum == nil || slices.Contains(list.Items.Enum, name))
}

// nestCustom moves the custom fields among args into an object of their own.
func nestCustom(args schema.Args) schema.Args {
	custom := schema.Args{}
	for path, value := range args {
		if name, ok := strings.CutPrefix(path, customPrefix); ok {
			custom[name] = value
			delete(args, path)
		}
	}
	if len(custom) > 0 {
		args["custom_fields"] = custom.JSON()
	}
	return args
}

// addRenamable gives the form a list of names whose rows remember what they were, so
// that [renamed] can tell a new name from a removal and an addition.
func (d *draft) addRenamable(name string, names []string) *control.Control {
	d.form.Adjust = func(part *control.Control) { part.Hidden, part.Unlabelled = part.Name == "was", true }
	c := d.add(&schema.Field{Name: name, Type: schema.Array, Items: schema.For[renaming]()})
	rows := make([]renaming, len(names))
	for i, name := range names {
		rows[i] = renaming{Name: name, Was: name}
	}
	c.Fill(schema.Marshal(rows))
	return c
}

type renaming struct {
	Name string `json:"name"`
	Was  string `json:"was"`
}

// renamed returns the names in a list from [draft.addRenamable], and the new ones by the old.
func renamed(c *control.Control) (names []string, renames map[string]string) {
	value, _ := c.Value()
	names, renames = []string{}, map[string]string{}
	for _, row := range as[[]renaming](value) {
		name := strings.TrimSpace(row.Name)
		if names = append(names, name); row.Was != "" && row.Was != name {
			renames[row.Was] = name
		}
	}
	return names, renames
}
