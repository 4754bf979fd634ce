package transfer

import (
	"encoding/json"
	"errors"
	"net/mail"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/internal/lib/eml"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/lib/tabular"
	"github.com/bureauhq/bureau/internal/schema"
)

// A draft is a row read as a record's values, with references still as written: mentions has
// each way in which the row names what a target refers to, best first.
type draft struct {
	row tabular.Row
	// values holds text, a list of texts, a json.Number or a bool for each path.
	values map[string]any
	// origins gives the column that each path, and each item of a list, came from.
	origins map[string][]int
	// unused lists the columns whose value had no place in this row.
	unused   []int
	problems []Problem
	mentions map[*target][]mention
	// dropped holds the values that were left out without failing the row.
	dropped []Dropped
	// assumesCurrency means that an amount named none.
	assumesCurrency bool
	// digest is what the row is remembered by; see [chunk.digest].
	digest string
}

// text returns a text or a number as it is written, and "" for any other value.
func (d *draft) text(path string) string {
	if number, ok := d.values[path].(json.Number); ok {
		return number.String()
	}
	s, _ := d.values[path].(string)
	return s
}

func (d *draft) set(path string, value any, at int) {
	d.values[path], d.origins[path] = value, []int{at}
}

// args returns the values as the input of a write.
func (d *draft) args() schema.Args {
	args, custom := make(schema.Args, len(d.values)), schema.Args{}
	for path, value := range d.values {
		if name, isCustom := strings.CutPrefix(path, customFields+"."); isCustom {
			custom[name] = schema.Marshal(value)
		} else {
			args[path] = schema.Marshal(value)
		}
	}
	if len(custom) > 0 {
		args[customFields] = custom.JSON()
	}
	return args
}

// read makes a draft of a row. A stored record's currency, if not empty, is that
// of an amount which names none.
func (p *plan) read(row tabular.Row, storedCurrency string) *draft {
	d := &draft{row: row, values: map[string]any{}, origins: map[string][]int{}}
	if row.Problem != "" {
		d.problems = []Problem{{Line: row.Line, Value: row.Summary(), Message: "This line " + row.Problem + "."}}
		return d
	}
	if p.stamps.text(row, deletedStamp) != "" {
		p.refuse(d, deletedStamp, p.stamps[deletedStamp], "marks the row as deleted; restore the record instead, or map this column to skip to import it anew")
	}
	alternative := p.alternativeOf(row)
	for _, t := range p.targets {
		for _, s := range t.sources {
			switch cell := row.Cells[s.at]; {
			case cell.Blank(), s.only != nil && !slices.Contains(s.only, tabular.Trim(cell.Text)):
			case s.alternative != 0 && s.alternative != alternative:
				d.unused = append(d.unused, s.at)
			default:
				if err := p.take(d, t, s, cell); err != nil && t.carried {
					d.dropped = append(d.dropped, Dropped{Column: s.Name, Reason: "It " + err.Error() + "."})
				} else if err != nil {
					p.refuse(d, t.path, s.at, err.Error())
				}
			}
		}
	}
	p.joinName(d)
	p.keepForeignID(d)
	for _, t := range p.targets {
		p.readAmount(d, t.path, storedCurrency)
	}
	return d
}

// minForeignID is the length below which another program's id may be just a row's
// number, which the next file has too.
const minForeignID = 10

// keepForeignID makes another program's id the external one.
func (p *plan) keepForeignID(d *draft) {
	if id := d.text(idField); len(id) >= minForeignID && !ids.Valid(id) && d.values[externalID] == nil {
		d.set(externalID, id, d.origins[idField][0])
		delete(d.values, idField)
	}
}

// refuse notes a bad value. The complaint reads on from "This value".
func (p *plan) refuse(d *draft, path string, at int, complaint string) {
	d.problems = append(d.problems, Problem{
		Line: d.row.Line, Column: p.table.Columns[at].Name, Value: tabular.Excerpt(d.row.Cells[at].Text),
		Field: path, Message: "This value " + complaint + ".",
	})
}

func (p *plan) alternativeOf(row tabular.Row) (first int) {
	for _, t := range p.targets {
		for _, s := range t.sources {
			if s.alternative != 0 && (first == 0 || s.alternative < first) && !row.Cells[s.at].Blank() {
				first = s.alternative
			}
		}
	}
	return first
}

var (
	errBroken   = errors.New("is a spreadsheet's error, or a formula with no saved result")
	errDoubtful = errors.New("may have its day or its month first; give date_order")
	errNested   = errors.New("must be text, or a list of texts where the field is a list")
)

// take adds one cell to what the draft has for a target.
func (p *plan) take(d *draft, t *target, s source, cell tabular.Cell) error {
	earlier, has := d.values[t.path]
	if s.isHTML && strings.HasPrefix(tabular.Trim(cell.Text), "<") {
		cell.Text = strings.TrimSpace(eml.PlainText(cell.Text))
	}
	if replaced := p.replace(t, cell.Text); replaced == "" {
		return nil
	} else if replaced != cell.Text {
		cell = tabular.Cell{Text: replaced}
	}
	switch {
	case cell.Type == tabular.Broken:
		return errBroken
	case t.isReference() && (cell.Type != tabular.Nested || t.isList()):
		p.takeMentions(d, t, s, cell)
	case t.isList():
		return p.takeItems(d, t, s, cell)
	case cell.Type == tabular.Nested:
		return errNested
	case has && t.field.Format == schema.Text:
		d.values[t.path] = earlier.(string) + "\n" + cell.Text
	case has && t.sources[0].only != nil: // it is outranked
	case has:
		d.unused = append(d.unused, s.at)
	case t.isMoney():
		d.set(t.path, s, s.at) // to be read once the currency is known
	default:
		value, err := p.scalar(t.field, s, cell)
		if err != nil {
			return err
		}
		d.set(t.path, value, s.at)
	}
	return nil
}

func (p *plan) scalar(field *schema.Field, s source, cell tabular.Cell) (any, error) {
	switch {
	case field.Format == schema.DateTime && s.AskDates() != nil:
		return nil, errDoubtful
	case field.Type == schema.Boolean:
		return cell.Boolean()
	case field.Type == schema.Number || field.Type == schema.Integer:
		if number, ok := cell.Percent(); ok && countsPercent(field.Name) {
			return json.Number(number), nil
		}
		number, err := s.Number(cell)
		return json.Number(number), err
	case field.Format == schema.Date:
		moment, err := s.Moment(cell)
		return moment.Time.Format(time.DateOnly), err
	case field.Format == schema.DateTime:
		moment, err := s.Moment(cell)
		return moment.In(p.zone).UTC().Format(time.RFC3339Nano), err
	case field.Format == schema.Text:
		return cell.Text, nil
	default:
		return tidy(field, cell.Text), nil
	}
}

// tidy gives a line of text the spelling that its field asks for.
func tidy(field *schema.Field, text string) string {
	switch text = strings.ReplaceAll(tabular.Trim(text), "\u00a0", " "); {
	case field.Format == schema.Email:
		if strings.HasSuffix(text, ">") {
			if address, err := mail.ParseAddress(text); err == nil {
				return address.Address
			}
		}
		return strings.TrimPrefix(text, "mailto:")
	case field.Format == schema.URL && !strings.ContainsAny(text, ":@ ") && strings.Contains(text, "."):
		return "https://" + text
	case field.Enum != nil && !slices.Contains(field.Enum, text):
		words := strings.NewReplacer(" ", "_", "-", "_").Replace(text)
		if i := slices.IndexFunc(field.Enum, func(choice string) bool { return strings.EqualFold(choice, words) }); i >= 0 {
			return field.Enum[i]
		}
	}
	return text
}

// googleSeparator stands between the values that Google puts in one cell.
const googleSeparator = ":::"

// splitItems reads a JSON list, or parts a text at the first of the separators that
// it has. It returns nil for JSON of another form.
func splitItems(cell tabular.Cell, separators ...string) (items []string) {
	text := tabular.Trim(cell.Text)
	if list := gjson.Parse(text); strings.HasPrefix(text, "[") && gjson.Valid(text) {
		items = []string{}
		for _, item := range list.Array() {
			if item.Type == gjson.JSON {
				return nil
			}
			items = append(items, item.String())
		}
		return items
	} else if cell.Type == tabular.Nested {
		return nil
	}
	at := slices.IndexFunc(separators, func(separator string) bool { return strings.Contains(text, separator) })
	return strings.Split(text, separators[max(0, at)])
}

func (p *plan) takeItems(d *draft, t *target, s source, cell tabular.Cell) error {
	path, field := t.path, t.field.Items
	if t.overflow != "" {
		path, field = t.overflow, t.field
	}
	separators := []string{googleSeparator, ";", ","}
	if t.overflow != "" && field.Format != schema.Email {
		separators = separators[:1] // a phone number may hold the others
	}
	items := splitItems(cell, separators...)
	if items == nil {
		return errNested
	}
	for _, item := range items {
		have, _ := d.values[path].([]string)
		switch item = tidy(field, p.replace(t, item)); {
		case item == "" || slices.Contains(p.profile.Noise, item):
		case t.overflow != "" && d.values[t.path] == nil:
			d.set(t.path, item, s.at)
		case t.overflow != "" && strings.EqualFold(item, d.text(t.path)), len(have) < maxItemsCompared && slices.Contains(have, item):
		default:
			d.values[path], d.origins[path] = append(have, item), append(d.origins[path], s.at)
		}
	}
	return nil
}

// maxItemsCompared is past the length of any list that can be stored.
const maxItemsCompared = 200

// joinName makes a name of its parts. A whole name beside them wins, unless it
// stands for a missing first or last part, as in the columns Vorname and Name.
func (p *plan) joinName(d *draft) {
	path, parts := p.targets[0].path, p.profile.NameParts
	if len(parts) == 0 {
		return
	}
	whole, words, lacking := d.text(path), make([]string, len(parts)), []int(nil)
	for i, part := range parts {
		words[i] = d.text(part)
		delete(d.values, part)
		if words[i] != "" && !strings.Contains(strings.ToLower(whole), strings.ToLower(words[i])) {
			lacking = append(lacking, d.origins[part][0])
		}
	}
	if len(lacking) == 0 {
		return
	}
	last := len(parts) - 1
	switch {
	case whole == "":
	case len(p.target(parts[last]).sources) == 0:
		words[last] = whole
	case len(p.target(parts[0]).sources) == 0:
		words[0] = whole
	default:
		d.unused = append(d.unused, lacking...)
		return
	}
	d.set(path, strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " "), lacking[0])
}
