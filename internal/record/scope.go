package record

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/expression"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/lib/nouns"
	"github.com/bureauhq/bureau/internal/schema"
)

// A scope is a kind's records as an expression sees them: their fields, what they
// refer to, and what refers to them, as far as the caller may get those.
type scope struct {
	*lookup
	kind *Kind
	// nested makes it the scope of custom_fields.
	nested bool
}

// A lookup is what the scopes of one call share.
type lookup struct {
	ctx context.Context //nolint:containedctx // [expression.Scope] has none, and a lookup ends with its call
	r   *handler.Request
	// origins has the column behind each field that has been handed out.
	origins map[*expression.Field]link
}

func newLookup(ctx context.Context, r *handler.Request) *lookup {
	return &lookup{ctx: ctx, r: r, origins: map[*expression.Field]link{}}
}

func (l *lookup) env(k *Kind) expression.Env { return l.r.Env(scope{lookup: l, kind: k}) }

// Scope returns the names that an expression about one of the kind's records may
// use. It follows relations under the request's rights, for as long as ctx lasts.
func (k *Kind) Scope(ctx context.Context, r *handler.Request) expression.Scope {
	return scope{lookup: newLookup(ctx, r), kind: k}
}

// relation returns the name of what a reference leads to, or "": company for company_id.
func (c *column) relation() string {
	if stem, ok := strings.CutSuffix(c.Name, "_ids"); ok && c.ref != "" {
		return nouns.Plural(stem)
	} else if stem, ok := strings.CutSuffix(c.Name, "_id"); ok && c.ref != "" {
		return stem
	}
	return ""
}

// own returns the columns that are the scope's members.
func (s scope) own() []*column {
	return slices.DeleteFunc(slices.Clone(s.kind.columns), func(c *column) bool { return c.nested != s.nested || c.removed || c.class == object })
}

// Names implements [expression.Scope].
func (s scope) Names() (names []string) {
	for _, c := range s.own() {
		names = append(names, c.Name)
		if to := s.kind.engine.Kind(c.ref); c.relation() != "" && (c.ref == schema.Accounts || to != nil && s.r.May(to.Op("get"))) {
			names = append(names, c.relation())
		}
	}
	if s.nested {
		return names
	} else if !s.kind.Own() {
		names = append(names, customFields.Name)
	}
	for _, flag := range s.kind.Flags {
		names = append(names, flag.Name)
	}
	for _, from := range s.kind.Referrers() {
		if s.r.May(from.Kind + ".get") {
			names = append(names, from.Name)
		}
	}
	return names
}

// Field implements [expression.Scope].
func (s scope) Field(name string) (*expression.Field, error) {
	own := s.own()
	if i := slices.IndexFunc(own, func(c *column) bool { return c.Name == name }); i >= 0 {
		return s.value(own[i]), nil
	}
	if i := slices.IndexFunc(own, func(c *column) bool { return c.relation() == name }); i >= 0 {
		return s.target(own[i])
	}
	if _, flag := s.flag(name); flag != nil || s.nested {
		return flag, nil
	} else if name == customFields.Name && !s.kind.Own() {
		return &expression.Field{Name: name, Type: expression.Object, Members: scope{s.lookup, s.kind, true}}, nil
	}
	for _, from := range s.kind.Referrers() {
		k := s.kind.engine.Kind(from.Kind)
		if l := (link{kind: k, column: k.column(from.Field)}); name == from.Name || name == l.fullName() {
			return s.referrers(name, l)
		}
	}
	return nil, nil
}

func (s scope) value(c *column) *expression.Field {
	f := expression.Describe(c.Name, c.Field)
	f.Choices, f.AnyCase = c.options(), c.anyCase
	f.Column = func(row string) string { return c.sql(s.r.DB.Dialect(), row+".") }
	if c == s.kind.key {
		f.Lowered = func(row string) string { return row + ".natural_key" }
	}
	if c.ref != "" {
		f.Resolve = func(text string) (string, error) { return s.identify(c, text) }
	}
	s.origins[f] = link{kind: s.kind, column: c}
	return f
}

// identify returns the id that a reference is compared with.
func (s scope) identify(c *column, text string) (string, error) {
	switch {
	case ids.Valid(text) || c.ref != schema.Accounts && strings.Contains(text, "_") || strings.HasPrefix(text, "acc_"):
		return text, nil
	case c.ref == schema.Accounts:
		id, err := Member(s.ctx, s.r.DB, s.r.Caller.AccountID, text)
		if id == "" && err == nil {
			err = &expression.Mistake{Message: fmt.Sprintf("'%.64s' is not the id or username of a member; members.list has them", text)}
		}
		return id, err
	}
	message := fmt.Sprintf("'%s' holds an id, not '%.64s'", c.Name, text)
	if to := s.kind.engine.Kind(c.ref); to != nil && c.relation() != "" {
		message += "; compare " + c.relation() + "." + to.Title + " instead"
	}
	return "", &expression.Mistake{Message: message}
}

// names is the condition that a column of a row holds an id, or has it among its items.
func (s scope) names(c *column, row, id string) string {
	dialect := s.r.DB.Dialect()
	if c.class == list {
		return id + ` IN (SELECT item.value FROM ` + expression.Elements(dialect, c.sql(dialect, row+"."), "item") + `)`
	}
	return id + ` = ` + c.sql(dialect, row+".")
}

// live is what follows FROM to give a kind's live records under an alias.
func (k *Kind) live(alias string) string {
	return k.sql.table + ` ` + alias + ` WHERE ` + alias + `.workspace_id = :workspace AND ` + alias + `.deleted_at IS NULL`
}

// target is the relation to what a reference names, or nil if no path leads there.
func (s scope) target(c *column) (*expression.Field, error) {
	f, to := &expression.Field{Name: c.relation(), Type: expression.Object, Many: c.class == list}, s.kind.engine.Kind(c.ref)
	f.Load = func(parent json.RawMessage) (json.RawMessage, error) {
		named := items(json.RawMessage(gjson.GetBytes(parent, c.Name).Raw))
		found, err := s.kind.engine.fetch(s.ctx, s.r, c.ref, named)
		return arrange(c, named, found), err
	}
	switch {
	case c.ref == schema.Accounts:
		f.Members = memberFields
		f.Join = func(row, alias string) string {
			return `(` + selectMembers + `) ` + alias + ` WHERE ` + s.names(c, row, alias+".id")
		}
		return f, nil
	case to == nil:
		return nil, nil
	}
	f.Members = scope{lookup: s.lookup, kind: to}
	f.Join = func(row, alias string) string { return to.live(alias) + ` AND ` + s.names(c, row, alias+".id") }
	return f, s.r.Permit(to.Op("get"))
}

// maxLoaded is how many records of a relation an expression can go through in memory.
const maxLoaded = 10_000

// referrers is the relation to the records that name one through a link.
func (s scope) referrers(name string, l link) (*expression.Field, error) {
	f := &expression.Field{Name: name, Type: expression.Object, Many: true, Members: scope{lookup: s.lookup, kind: l.kind}}
	f.Join = func(row, alias string) string {
		if l.column.indexed() { // an index's name is letters and digits
			return `field_values ` + alias + `v CROSS JOIN ` + l.kind.live(alias) + strings.ReplaceAll(` AND `+alias+`.id = V.record_id
				AND V.workspace_id = :workspace AND V.index_id = '`+l.column.defined.Index+`' AND V.filled = 1 AND V.number_value = 0
				AND V.text_value = `+row+`.id`, "V.", alias+"v.")
		}
		from := l.kind.live(alias) + ` AND ` + s.names(l.column, alias, row+".id")
		if l.kind.Own() { // so is a prefix
			from += ` AND ` + alias + `.kind = '` + l.kind.Prefix + `'`
		}
		return from
	}
	f.Load = func(parent json.RawMessage) (json.RawMessage, error) {
		named, err := l.kind.Referring(s.ctx, s.r.DB, l.column.path, gjson.GetBytes(parent, "id").Str, maxLoaded+1)
		if err != nil {
			return nil, err
		} else if len(named) > maxLoaded {
			return nil, fault.Newf(fault.LimitExceeded, "The record has more than %d %s, which is too many to go through.", maxLoaded, name)
		}
		found, err := s.kind.engine.fetch(s.ctx, s.r, l.kind.Name, named)
		return arrange(&column{class: list}, named, found), err
	}
	return f, s.r.Permit(l.kind.Op("get"))
}

const selectMembers = `SELECT a.id, a.username, NULLIF(m.display_name, '') AS display_name
	FROM members m JOIN accounts a ON a.id = m.account_id WHERE m.workspace_id = :workspace`

// memberFields are what colleagues know of an account.
var memberFields = func() (fields expression.Fields) {
	for _, name := range []string{"id", "username", "display_name"} {
		fields = append(fields, &expression.Field{Name: name, Type: expression.Text, Column: func(row string) string { return row + "." + name }})
	}
	return fields
}()
