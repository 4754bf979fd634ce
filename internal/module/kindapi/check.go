package kindapi

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/nouns"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
)

// problems gathers what is wrong with an input.
type problems []fault.FieldError

func (p problems) err() error {
	if len(p) == 0 {
		return nil
	}
	return fault.InvalidFields(p...)
}

func (p *problems) need(ok bool, path, format string, args ...any) {
	if !ok {
		*p = append(*p, fault.Field(path, format, args...))
	}
}

// rename notes a name that must be another.
func (p *problems) rename(path, meant, rule string) {
	problem := fault.Field(path, "%s", rule)
	problem.Suggestion = meant
	*p = append(*p, problem)
}

var (
	nameForm  = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)
	wordStart = regexp.MustCompile(`([a-z])([A-Z])`)
)

// checkName reports whether a name has the form of one.
func (p *problems) checkName(path, name string) bool {
	if name == "" {
		p.need(false, path, "is required")
	} else if !nameForm.MatchString(name) {
		p.rename(path, record.NameFor(wordStart.ReplaceAllString(name, "${1}_$2")), "must be lower-case letters, digits and underscores, and begin with a letter")
	}
	return nameForm.MatchString(name)
}

// checkField checks a field of a kind, which may be one's own, and respells its default.
// Path is the start of its members' paths, and kinds are those that it may refer to.
func (p *problems) checkField(path string, f *record.FieldSpec, own bool, kinds []string) {
	had := len(*p)
	if p.checkName(path+"name", f.Name) {
		p.checkEnding(path+"name", *f, own)
	}
	p.need(f.Type != record.Choice || len(f.Choices) > 0, path+"choices", "is required")
	p.need(f.Type == record.Choice || len(f.Choices) == 0, path+"choices", "is only for the type choice")
	p.need(f.Type != record.Reference || f.RefersTo != "", path+"refers_to", "is required")
	p.need(f.Type == record.Reference || f.RefersTo == "", path+"refers_to", "is only for the type reference")
	if f.Type == record.Reference && f.RefersTo != "" && !slices.Contains(kinds, f.RefersTo) {
		*p = append(*p, schema.NotAllowed(path+"refers_to", f.RefersTo, kinds, "must be a kind of record; for a colleague, use the type account"))
	}
	_, badChoices := record.Moves(path+"choices", f.Choices, f.Choices, nil)
	*p = append(*p, badChoices...)
	p.need(!f.Many || !slices.Contains([]record.FieldType{record.Boolean, record.LongText, record.Money}, f.Type), path+"many", "is not for the type %s", f.Type)
	p.need(!f.Unique || !f.Many && f.Type != record.Boolean && f.Type != record.LongText, path+"unique", "is not for a list, a boolean or a long text")
	p.need(!f.Unique || f.Default == nil, path+"default", "cannot be shared by the records of a unique field")
	if len(f.Choices) == 0 {
		f.Choices = nil
	}
	if f.Default != nil && len(*p) == had {
		var bad []fault.FieldError
		f.Default, bad = f.Schema().Check(path+"default", f.Default, schema.Lenient)
		*p = append(*p, bad...)
	}
}

// checkEnding makes sure that a field's name says what it holds, and is free.
func (p *problems) checkEnding(path string, f record.FieldSpec, own bool) {
	stem := strings.TrimSuffix(strings.TrimSuffix(f.Name, "_ids"), "_id")
	switch isID := f.Type == record.Reference || f.Type == record.Account || f.Type == record.File; {
	case f.Type == record.Money && !strings.HasSuffix(f.Name, "_cents"):
		p.rename(path, f.Name+"_cents", "must end in _cents, since money is held in minor units")
	case !own:
	case isID && f.Many && !strings.HasSuffix(f.Name, "_ids"):
		p.rename(path, nouns.Singular(stem)+"_ids", "must end in _ids, since it holds a list of ids")
	case isID && !f.Many && !strings.HasSuffix(f.Name, "_id"):
		p.rename(path, stem+"_id", "must end in _id, since it holds an id")
	case record.IsReserved(f.Name):
		p.rename(path, "own_"+f.Name, "is a name that every record or every call has already")
	}
}

func checkTitle(d record.Definition, title string) (found problems) {
	var names []string
	for _, f := range d.Live() {
		names = append(names, f.Name)
	}
	if title != "" && !slices.Contains(names, title) {
		found = append(found, schema.NotAllowed("title_field", title, names, "must be one of the kind's fields"))
	}
	return found
}

// addCurrency gives a definition that holds money the field that says in which
// currency, unless it has that.
func (p *problems) addCurrency(path string, tx *handler.Tx, d *record.Definition) {
	if !slices.ContainsFunc(d.Live(), func(f record.Field) bool { return f.Type == record.Money }) {
		return
	}
	f := d.Field(record.CurrencyField)
	if f == nil {
		spec := record.FieldSpec{Name: record.CurrencyField, Type: record.Text, About: "ISO 4217 code. Default: the workspace's."}
		d.Fields = append(d.Fields, newField(tx, *d, spec))
		return
	}
	f.DeletedAt = time.Time{}
	p.need((f.Type == record.Text || f.Type == record.Choice) && !f.Many, path, "needs the field currency to be a text or a choice, since there is money")
}
