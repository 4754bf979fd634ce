package record

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/search"
)

// Rules are what a built-in kind asks of its records beyond their schema. Any may be nil.
type Rules[T any] struct {
	// Complete checks a live record that is about to be stored, and may fill in
	// After. It must leave alone a record that it has passed before. Its field
	// errors are reported together with the engine's.
	Complete func(context.Context, Edit[T]) error
	// Guard may refuse any change with a conflict, whichever operation causes it.
	// A merge or a purge leaves a record that refuses as it is, and warns of that.
	Guard func(context.Context, Edit[T]) error
	// Then makes the changes that follow from one which has been stored. Whatever would
	// refuse that one belongs in the other two.
	Then func(context.Context, Edit[T]) error
}

// An Edit is one change to one record. Before is nil for a new record, and After
// for one that is being deleted or purged. To Guard and Then, a record that is being
// restored is new.
type Edit[T any] struct {
	Tx            *handler.Tx
	Kind          *Kind
	Before, After *T
	// ID is the record's, once it has one.
	ID string

	before, after *Record
	given         schema.Args
}

// Gives reports whether the caller's input has a field, which would otherwise have its default.
func (e Edit[T]) Gives(name string) bool { return !isEmpty(e.given[name]) }

// Changed returns the paths of the fields in which an update differs, custom ones too.
func (e Edit[T]) Changed() (paths []string) {
	for _, c := range e.Kind.fields() {
		if e.before.values[c.at] != e.after.values[c.at] {
			paths = append(paths, c.path)
		}
	}
	return paths
}

// A rule is one of [Rules] with its type erased.
type rule func(ctx context.Context, w *Writer, before, after *Record) error

// common has the fields of every record: its stamps, and the two that callers write.
type common struct {
	ID           string      `json:"id"`
	Version      int64       `json:"version" doc:"Starts at 1 and rises with each change."`
	CreatedAt    string      `json:"created_at" is:"format=date-time"`
	UpdatedAt    string      `json:"updated_at" is:"format=date-time"`
	DeletedAt    *string     `json:"deleted_at" is:"format=date-time"`
	ExternalID   string      `json:"external_id" is:"max=255" doc:"Its id in another system; unique."`
	CustomFields schema.Args `json:"custom_fields" is:"max=200" doc:"Values by name; see custom_fields.list."`
}

// The places of the columns that every kind begins with. The stamps are those
// that only the engine writes.
const (
	recordID = iota
	version
	createdAt
	updatedAt
	deletedAt
	stamps
	externalID = stamps
)

// commonColumns are shared by all kinds.
var commonColumns = func() (columns []*column) {
	for at, field := range schema.For[common]().Fields[:externalID+1] {
		columns = append(columns, newColumn(field, at))
	}
	columns[externalID].writable, columns[updatedAt].seekable = true, true
	return columns
}()

var customFields = schema.For[common]().Lookup("custom_fields")

// Declare makes a built-in kind from the struct T, whose fields are the table's
// columns and whose first field names a record for people. It panics on a mistake
// in the declaration.
//
// Beside the tags of package schema, a field may have a "record" tag:
//
//	key       the natural key, which the table also holds in natural_key
//	search    its text is indexed
//	ref=KIND  the id of a live record of that kind; * for any kind; accounts
//	          for a member of the workspace
//	anycase   filters match it whatever its case
//	currency  that of the record's money; by default the workspace's
//	indexed   the table has an index on its sort key and id; see [column.sortKey]
//	readonly  set only by Go code
//	carried   readonly, but an import may set it
//	lasting   readonly, and an undo leaves it alone
//	becomes   it names what the record has become, which inherits its timeline
//	alike=HOW compared to find duplicates: person, company, email, phone or site
//	spill=F   in a merge, the duplicate's value goes to the list F; or, if F is
//	          the field itself, to the end of its text
//	group=G   in a merge, the fields of one group come from one record
func Declare[T any](spec Spec, rules Rules[T]) *Kind {
	declared := schema.For[T]()
	k := &Kind{Spec: spec, Title: declared.Fields[0].Name, columns: slices.Clone(commonColumns), index: search.Index(spec.Name)}
	for _, field := range declared.Fields {
		k.columns = append(k.columns, newColumn(field.Clone(), len(k.columns)))
	}
	for i, c := range k.columns[len(commonColumns):] {
		k.adopt(c, reflect.TypeFor[T]().Field(i).Tag.Get("record"))
	}
	k.stored, k.complete, k.guard = len(k.columns), erase(rules.Complete, true), erase(rules.Guard, false)
	k.then = erase(rules.Then, false)
	k.sql = newStatements(spec.Name, k.columns, k.key != nil, false)
	k.arrange(declared.Title)
	return k
}

// adopt reads a declared field's record tag.
func (k *Kind) adopt(c *column, tag string) {
	c.writable, c.needed, c.choices = true, c.Required || c.Default != nil, k.Choices[c.Name]
	for rule := range strings.FieldsFuncSeq(tag, func(r rune) bool { return r == ',' }) {
		switch name, value, _ := strings.Cut(rule, "="); {
		case name == "key":
			k.Key, k.key = c.Name, c
		case name == "search":
			c.searched = true
		case name == "anycase":
			c.anyCase = true
		case name == "currency":
			k.currency, c.anyCase, c.needed = c, true, true
		case name == "ref":
			c.ref, c.item().RefersTo = value, value
		case name == "indexed":
			c.seekable = true
		case name == "readonly" || name == "carried" || name == "lasting":
			c.writable, c.carried, c.lasting = false, name == "carried", name == "lasting"
		case name == "becomes":
			c.becomes = true
		case name == "alike" && likenesses[value].trait != nil:
			c.alike = value
		case name == "spill" && k.column(value) != nil:
			c.spill = k.column(value)
		case name == "group":
			c.group = value
		default:
			panic(fmt.Sprintf("record: %s.%s: bad rule %q", k.Name, c.Name, rule))
		}
	}
	c.OrDate, c.needed = c.class == instant, c.needed || c.choices != nil
}

// arrange derives from the kind's columns its schemas, and the order of its JSON.
func (k *Kind) arrange(title string) {
	k.shown, k.custom, k.Fields = []*column{k.columns[recordID]}, nil, nil
	k.keys, k.inDocument = []*column{k.columns[externalID]}, map[string]*column{}
	k.title, k.patch = k.column(k.Title), &schema.Field{Type: schema.Object}
	k.Carried = &schema.Field{Type: schema.Object, Fields: []*schema.Field{k.columns[createdAt].Field}}
	for _, c := range append(slices.Clone(k.columns[externalID+1:]), k.columns[externalID]) {
		if c.carried {
			k.Carried.Fields = append(k.Carried.Fields, c.Field)
		}
		if c.defined != nil {
			k.inDocument[c.defined.Key] = c
		}
		if c == k.key || c.defined != nil && c.defined.Unique && !c.removed {
			k.keys = append(k.keys, c)
		}
		switch {
		case c.nested:
			k.custom = append(k.custom, c)
		case c.removed:
		case c.writable:
			k.Fields, k.patch.Fields = append(k.Fields, c.Field), append(k.patch.Fields, c.optional())
			fallthrough
		default:
			k.shown = append(k.shown, c)
		}
	}
	slices.SortFunc(k.custom, func(a, b *column) int { return strings.Compare(a.Name, b.Name) })
	if !k.Own() {
		k.shown, k.patch.Fields = append(k.shown, nil), append(k.patch.Fields, customFields)
	}
	k.shown, k.Output = append(k.shown, k.columns[version:stamps]...), &schema.Field{Type: schema.Object, Title: title}
	for _, c := range k.shown {
		k.Output.Fields = append(k.Output.Fields, c.output())
		if c != nil && k.expands(c) {
			k.Output.Extras = append(k.Output.Extras, c.expanded())
		}
	}
}

// erase turns a rule on the kind's struct into one on records. If fills is set,
// the record takes what the rule leaves in the struct.
func erase[T any](fn func(context.Context, Edit[T]) error, fills bool) rule {
	if fn == nil {
		return nil
	}
	return func(ctx context.Context, w *Writer, before, after *Record) error {
		edit := Edit[T]{Tx: w.tx, Kind: w.kind, ID: cmp.Or(after, before).ID(), before: before, after: after, given: w.given}
		if before != nil && before.ID() != "" && (fills || !before.Deleted()) {
			if err := json.Unmarshal(before.JSON(), &edit.Before); err != nil {
				return err
			}
		}
		if after != nil {
			if err := json.Unmarshal(after.JSON(), &edit.After); err != nil {
				return err
			}
		}
		if err := fn(ctx, edit); err != nil || !fills {
			return err
		}
		values := members(schema.Marshal(edit.After))
		for _, c := range w.kind.columns[len(commonColumns):w.kind.stored] {
			var err error
			if after.values[c.at], err = c.class.decode(values[c.Name]); err != nil {
				return err
			}
		}
		return nil
	}
}

// As returns a record's declared fields as the kind's struct.
func As[T any](r *Record) (T, error) {
	var value T
	err := json.Unmarshal(r.JSON(), &value)
	return value, err
}

// ArgsOf returns the fields of a kind's struct that are not empty, as input
// for a [Writer].
func ArgsOf(value any) schema.Args {
	args := members(schema.Marshal(value))
	for name, data := range args {
		if isEmpty(data) {
			delete(args, name)
		}
	}
	return args
}
