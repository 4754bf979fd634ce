// Package record is the one engine behind every kind of business record. A kind
// is a tagged struct, a table and at most one hook (see [Declare]); from those
// come its operations, filters, sorting, search, custom fields, merging and undo.
//
// Every change goes through a [Writer], which checks the caller's right to it,
// keeps the search index current and records it for the audit log, whichever
// operation asked.
package record

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/search"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A Spec is what a kind's declaration says besides its struct.
type Spec struct {
	// Name is the kind's table, route and group of operations: contacts.
	Name string
	// Noun is one of them: contact. Prefix begins their ids: con.
	Noun, Prefix string
	Module       op.Module
	// About says in a few words what one is: "a person".
	About string
	// Example is a valid input for create, as JSON.
	Example string
	// Everyday lists the verbs that belong in the short list for MCP clients.
	Everyday []string
	// AppendOnly kinds have no operation that changes a record once it is made.
	AppendOnly bool
	// MoreEvents lists what the module's own operations record of one: replied.
	MoreEvents []string
	// Choices returns, for each field whose values a workspace sets, those values.
	// Filters are locked to them, as the hook must hold writes.
	Choices map[string]func(context.Context, db.Handle) ([]string, error)
}

// A Hook checks a record that is about to be stored, and may complete it. It
// must leave alone a record that it has passed before. Its field errors are
// reported together with the engine's.
type Hook[T any] func(context.Context, *handler.Tx, *T) error

// A Kind is a declared kind of record.
type Kind struct {
	Spec
	// Key is the field that is unique among live records whatever its case, by
	// which upsert matches. It is empty if the kind has none.
	Key string
	// Fields are those that callers write, with their rules for a new record.
	Fields []*schema.Field
	// Output describes a record as callers read it.
	Output *schema.Field

	engine *Engine
	// columns are the id, the declared fields, and the five that end every table.
	columns []*column
	key     *column
	hook    func(context.Context, *handler.Tx, *Record) error
	// patch is Fields with none required, and custom_fields.
	patch *schema.Field
	index search.Index
	sql   statements
}

// head and tail are the fields around those that a kind declares.
type (
	head struct {
		ID string `json:"id"`
	}
	tail struct {
		CustomFields schema.Args `json:"custom_fields" is:"max=100" doc:"Values by name; see custom_fields.list."`
		Version      int64       `json:"version" doc:"Starts at 1 and rises with each change."`
		CreatedAt    string      `json:"created_at" is:"format=date-time"`
		UpdatedAt    string      `json:"updated_at" is:"format=date-time"`
		DeletedAt    *string     `json:"deleted_at" is:"format=date-time"`
	}
)

// Declare makes a kind from the struct T, whose fields are the table's columns
// and whose first field names a record for people. The hook may be nil. It
// panics on a mistake in the declaration.
//
// Beside the tags of package schema, a field may have a "record" tag:
//
//	key       the natural key, which the table also holds in natural_key
//	search    its text is indexed
//	ref=KIND  the id of a live record of that kind; * for any kind; accounts
//	          for a member of the workspace
//	anycase   filters match it whatever its case
//	readonly  set only by Go code
//	alike=HOW compared to find duplicates: person, company, email, phone or site
//	spill=F   in a merge, the duplicate's value goes to the list F; or, if F is
//	          the field itself, to the end of its text
func Declare[T any](spec Spec, hook Hook[T]) *Kind {
	k := &Kind{Spec: spec, index: search.Index(spec.Name), patch: &schema.Field{Type: schema.Object}}
	declared := schema.For[T]()
	k.Output = &schema.Field{Type: schema.Object, Title: declared.Title}
	for i, field := range slices.Concat(schema.For[head]().Fields, declared.Fields, schema.For[tail]().Fields) {
		k.columns = append(k.columns, newColumn(field, i))
		k.Output.Fields = append(k.Output.Fields, field)
	}
	for i, c := range k.declared() {
		k.adopt(c, reflect.TypeFor[T]().Field(i).Tag.Get("record"))
	}
	k.patch.Fields = append(k.patch.Fields, k.custom().Field)
	k.sql = newStatements(k)
	if hook != nil {
		k.hook = func(ctx context.Context, tx *handler.Tx, r *Record) error {
			value, err := As[T](r)
			if err != nil {
				return err
			}
			if err := hook(ctx, tx, &value); err != nil {
				return err
			}
			return r.load(k.declared(), schema.Marshal(value))
		}
	}
	return k
}

// adopt reads a declared field's record tag, and adds it to the kind's schemas.
func (k *Kind) adopt(c *column, tag string) {
	writable := true
	for rule := range strings.FieldsFuncSeq(tag, func(r rune) bool { return r == ',' }) {
		switch name, value, _ := strings.Cut(rule, "="); {
		case name == "key":
			k.Key, k.key = c.Name, c
		case name == "search":
			c.searched = true
		case name == "anycase":
			c.anyCase = true
		case name == "ref":
			c.ref = value
		case name == "readonly":
			writable = false
		case name == "alike" && likenesses[value].trait != nil:
			c.alike = value
		case name == "spill" && k.column(value) != nil:
			c.spill = k.column(value)
		default:
			panic(fmt.Sprintf("record: %s.%s: bad rule %q", k.Name, c.Name, rule))
		}
	}
	output := c.Clone()
	output.Nullable, output.Omittable = !c.needed() && c.class != list, false
	k.Output.Fields[c.at] = output
	if writable {
		optional := c.Clone()
		optional.Required, optional.Default = false, nil
		k.Fields, k.patch.Fields = append(k.Fields, c.Field), append(k.patch.Fields, optional)
	}
}

// Op returns the id of one of the kind's operations: contacts.get.
func (k *Kind) Op(verb string) string { return k.Name + "." + verb }

// Events lists what can happen to a record. The kind's noun and each of them make
// the type of an [handler.Change]: contact.created.
func (k *Kind) Events() []string {
	events := slices.Concat(recordEvents, k.MoreEvents)
	if k.merges() {
		events = append(events, merged)
	}
	return events
}

// recordEvents are the changes that the engine records of a record itself.
var recordEvents = []string{"created", "updated", "deleted", "restored", "purged"}

// merges reports whether the kind's duplicates can be found and merged.
func (k *Kind) merges() bool {
	return slices.ContainsFunc(k.columns, func(c *column) bool { return c.alike != "" })
}

func (k *Kind) column(name string) *column {
	for _, c := range k.columns {
		if c.Name == name {
			return c
		}
	}
	return nil
}

// The places of the tail's columns, counted back from the end.
const (
	deletedAt = iota + 1
	updatedAt
	createdAt
	version
	customFields
)

func (k *Kind) declared() []*column { return k.columns[1 : len(k.columns)-customFields] }

func (k *Kind) custom() *column { return k.columns[len(k.columns)-customFields] }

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
