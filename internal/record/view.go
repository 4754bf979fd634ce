package record

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/schema"
)

// A View says what an answer shows of each record.
type View struct {
	Expand []string `json:"expand" is:"max=20,itemmax=500" doc:"References to show in full, such as company."`
	Fields []string `json:"fields" is:"max=250,itemmax=5000" doc:"Only these fields."`
}

// A Shape is a view that has been checked against a kind.
type Shape struct {
	kind *Kind
	// Paths are the only fields to show beside the id, unless it is nil.
	Paths []string
	// Expanded are the references to follow.
	Expanded []*Expansion
}

// An Expansion is a reference whose record is shown beside its id.
type Expansion struct {
	// Path is the reference's, and Name what the record is called: company_id and company.
	Path, Name string
	column     *column
	// within is nil unless the reference is to one kind of record.
	within *Shape
}

// maxExpansionDepth is how many references one path may follow.
const maxExpansionDepth = 3

// Shape checks a view. Each item of its lists may hold several names, with commas
// between them, and a name may lead through references: contact.company.
func (k *Kind) Shape(r *handler.Request, v View) (*Shape, error) {
	s := &Shape{kind: k}
	if len(v.Expand)+len(v.Fields) == 0 {
		return s, nil
	}
	var problems []fault.FieldError
	for input, items := range map[string][]string{"expand": v.Expand, "fields": v.Fields} {
		for i, item := range items {
			for name := range strings.FieldsFuncSeq(item, func(r rune) bool { return r == ',' || r == ' ' }) {
				if allowed, err := s.add(r, name, input == "fields", maxExpansionDepth); err != nil {
					return nil, err
				} else if allowed != nil {
					problems = append(problems, schema.NotAllowed(fmt.Sprintf("%s[%d]", input, i), strings.TrimSuffix(name, "_id"), allowed, "cannot have '%.64s'", name))
				}
			}
		}
	}
	if problems != nil {
		return nil, fault.InvalidFields(problems...)
	}
	return s, nil
}

// add takes one name into the shape. If it is unknown, add returns those that are known.
func (s *Shape) add(r *handler.Request, name string, isField bool, depth int) (allowed []string, err error) {
	if isField && (s.kind.column(name) != nil || name == customFields.Name && !s.kind.Own()) {
		s.Paths = append(s.Paths, name)
		return nil, nil
	}
	if allowed = []string{}; isField {
		allowed = s.kind.paths(func(*column) bool { return true })
	}
	for _, c := range s.kind.fields() {
		if !s.kind.expands(c) || depth == 0 {
			continue
		}
		relation := c.relationPath()
		rest, ok := strings.CutPrefix(name+".", relation+".")
		if allowed = append(allowed, relation); !ok {
			continue
		}
		e, err := s.expand(r, c, relation)
		if isField {
			s.Paths = append(s.Paths, relation)
		}
		if rest == "" || err != nil {
			return nil, err
		} else if e.within == nil {
			return []string{relation}, nil
		}
		inner, err := e.within.add(r, strings.TrimSuffix(rest, "."), isField, depth-1)
		for i := range inner {
			inner[i] = relation + "." + inner[i]
		}
		return inner, err
	}
	return allowed, nil
}

func (c *column) relationPath() string { return strings.TrimSuffix(c.path, c.Name) + c.relation() }

// expands reports whether a view can show what a column refers to, under a name that no field has.
func (k *Kind) expands(c *column) bool {
	return c.relation() != "" && !c.removed && c.ref != schema.Files && k.column(c.relationPath()) == nil
}

// expanded describes what a view shows beside a reference.
func (c *column) expanded() *schema.Field {
	named := &schema.Field{Type: schema.Object, RefersTo: c.ref, Items: new(schema.Field)}
	if c.ref == schema.Accounts {
		named = schema.For[Colleague]().Clone()
	}
	if c.class == list {
		named = &schema.Field{Type: schema.Array, Items: named}
	}
	named.Name, named.Nullable, named.Doc = c.relation(), c.class != list, "With expand: what "+c.Name+" names."
	return named
}

func (s *Shape) expand(r *handler.Request, c *column, name string) (*Expansion, error) {
	if i := slices.IndexFunc(s.Expanded, func(e *Expansion) bool { return e.column == c }); i >= 0 {
		return s.Expanded[i], nil
	}
	e := &Expansion{Path: c.path, Name: name, column: c}
	s.Expanded = append(s.Expanded, e)
	if to := s.kind.engine.Kind(c.ref); to != nil {
		e.within = &Shape{kind: to}
		return e, r.Permit(to.Op("get"))
	}
	return e, nil
}

// Plain reports whether the shape shows records just as they are.
func (s *Shape) Plain() bool { return s.Paths == nil && s.Expanded == nil }

// Shows reports whether the shape has the field with a path.
func (s *Shape) Shows(path string) bool {
	return s.Paths == nil || path == "id" || slices.Contains(s.Paths, path) || strings.HasPrefix(path, customPrefix) && slices.Contains(s.Paths, customFields.Name)
}

// Apply gives each of some records' JSON the shape, with a query for each expansion.
func (s *Shape) Apply(ctx context.Context, r *handler.Request, records []json.RawMessage) error {
	if s.Plain() {
		return nil
	}
	related := make([]map[string]json.RawMessage, len(s.Expanded))
	for i, e := range s.Expanded {
		var named []string
		for _, record := range records {
			named = append(named, e.Named(record)...)
		}
		var err error
		if related[i], err = s.kind.engine.fetch(ctx, r, e.column.ref, named); err != nil {
			return err
		} else if e.within == nil {
			continue
		}
		found := slices.Collect(maps.Values(related[i]))
		if err := e.within.Apply(ctx, r, found); err != nil {
			return err
		}
		for _, record := range found {
			related[i][gjson.GetBytes(record, "id").Str] = record
		}
	}
	for i, record := range records {
		records[i] = s.write(nil, "", gjson.ParseBytes(record), related)
	}
	return nil
}

// Nested reports whether the view says what to show of the record.
func (e *Expansion) Nested() bool { return e.within != nil && !e.within.Plain() }

// Named returns the ids that a record's JSON has in the reference.
func (e *Expansion) Named(record json.RawMessage) []string {
	return items(json.RawMessage(gjson.GetBytes(record, e.Path).Raw))
}

// write appends the members of a record, or of its custom fields, that are to be shown.
func (s *Shape) write(out []byte, prefix string, object gjson.Result, related []map[string]json.RawMessage) []byte {
	out = append(out, '{')
	for key, value := range object.ForEach {
		path := prefix + key.Str
		wanted := s.Shows(path)
		if path == customFields.Name && !s.kind.Own() {
			if inner := s.write(nil, customPrefix, value, related); wanted || len(inner) > len("{}") {
				out = fmt.Appendf(out, "%s:%s,", key.Raw, inner)
			}
		} else if wanted {
			out = append(append(append(append(out, key.Raw...), ':'), value.Raw...), ',')
		}
		if i := slices.IndexFunc(s.Expanded, func(e *Expansion) bool { return e.Path == path }); i >= 0 {
			c := s.Expanded[i].column
			out = fmt.Appendf(out, "%q:%s,", c.relation(), arrange(c, items(json.RawMessage(value.Raw)), related[i]))
		}
	}
	return closeObject(out)
}

// arrange returns what a reference names, of all that was found: a list, one, or null.
func arrange(c *column, named []string, found map[string]json.RawMessage) json.RawMessage {
	all := []json.RawMessage{}
	for _, id := range named {
		if found[id] != nil {
			all = append(all, found[id])
		}
	}
	if c.class == list {
		return schema.Marshal(all)
	}
	return append(all, json.RawMessage("null"))[0]
}

// fetch returns the JSON of the members or live records with some ids, by their
// ids. It leaves out those that the caller may not get.
func (e *Engine) fetch(ctx context.Context, r *handler.Request, ref string, named []string) (map[string]json.RawMessage, error) {
	found := map[string]json.RawMessage{}
	if ref == schema.Accounts {
		members, err := Members(ctx, r.DB, named)
		for _, m := range members {
			found[m.ID] = schema.Marshal(m)
		}
		return found, err
	}
	records, err := e.readable(ctx, r, named)
	for _, record := range records {
		found[record.ID()] = record.JSON()
	}
	return found, err
}

// readable returns the live records, of any kinds, that have the ids and that the caller may get.
func (e *Engine) readable(ctx context.Context, r *handler.Request, named []string) (records []*Record, _ error) {
	byKind := map[*Kind][]string{}
	for _, id := range named {
		if k := e.KindOf(id); k != nil && r.May(k.Op("get")) {
			byKind[k] = append(byKind[k], id)
		}
	}
	for k, named := range byKind {
		found, err := k.Several(ctx, r.DB, named)
		if err != nil {
			return nil, err
		}
		records = append(records, slices.DeleteFunc(found, (*Record).Deleted)...)
	}
	return records, nil
}

// Labels returns what people call the members and live records with some ids, as far
// as the caller may know, by their ids.
func (e *Engine) Labels(ctx context.Context, r *handler.Request, named []string) (map[string]string, error) {
	labels := map[string]string{}
	records, err := e.readable(ctx, r, named)
	if err != nil {
		return nil, err
	}
	for _, record := range records {
		labels[record.ID()] = record.Name()
	}
	members, err := Members(ctx, r.DB, slices.DeleteFunc(slices.Clone(named), func(id string) bool { return e.KindOf(id) != nil }))
	for _, m := range members {
		labels[m.ID] = cmp.Or(m.DisplayName, m.Username)
	}
	return labels, err
}
