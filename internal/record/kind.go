// Package record is the one engine behind every kind of business record. A
// built-in kind is a tagged struct, a table and its [Rules] (see [Declare]); a
// workspace's own is a [Definition]. From either come its operations, filters,
// sorting, search, merging and undo.
//
// Every change goes through a [Writer], which checks the caller's right to it,
// keeps the indexes current and records it for the audit log, whichever
// operation asked.
package record

import (
	"slices"
	"strings"

	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/search"
)

// A Spec is what a kind's declaration says besides its fields.
type Spec struct {
	// Name is the kind's route and group of operations, and a built-in kind's table: contacts.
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
	// Choices holds the lists of values that a workspace may replace; see
	// [Definition.Choices]. A field with a list's name holds one of its values,
	// and by default the first.
	Choices map[string][]string
	// Respell, if not nil, gives a natural key the spelling that is stored. Its
	// error completes the sentence "This field …".
	Respell func(key string) (string, error)
	// Added lists the fields that the first release lacked, which a table shows after the others.
	Added []string
	// Flags are conditions that have a name in filters and expressions.
	Flags []Flag
	// Parts, if not nil, are texts that belong to a record and are stored apart.
	Parts *Parts
}

// Parts are texts by which a record is found too, as a ticket is by its messages.
// The kind's module indexes them with [search.PutPart].
type Parts struct {
	// Guard is the operation that reads them.
	Guard string
	// Select is a query for one record's texts, whose argument is its id.
	Select string
}

// A Kind is a kind of record as one version of one workspace has it. The kinds
// given to [New] stand for every workspace's; see [Kind.For].
type Kind struct {
	Spec
	// Title is the field that names a record for people.
	Title string
	// Key is the declared field that is unique among live records whatever its
	// case. It is empty if the kind has none.
	Key string
	// Fields are the top-level fields that callers write, with their rules for a new record.
	Fields []*schema.Field
	// Carried has the fields that only an import writes, since they say what
	// happened in the system that a record comes from.
	Carried *schema.Field
	// Output describes a record as callers read it.
	Output *schema.Field
	// Definition is what the workspace has defined of the kind. It is shared.
	Definition Definition

	engine *Engine
	// columns are the stamps, then the table's other columns, then those in its document.
	columns []*column
	// stored is how many of them the table has.
	stored int
	// shown are the top-level members of a record's JSON, with nil for custom_fields,
	// and custom are the members of that.
	shown, custom []*column
	// keys are the fields in which no two live records agree, in the order in
	// which an upsert tries them.
	keys                 []*column
	title, key, currency *column
	inDocument           map[string]*column

	complete, guard, then rule
	// patch is Fields with none required, and custom_fields.
	patch *schema.Field
	index search.Index
	sql   *statements
}

// For returns the kind as the request's workspace has it.
func (k *Kind) For(r *handler.Request) *Kind { return Of(r).withPrefix(k.Prefix) }

// Own reports whether the workspace has defined the kind itself.
func (k *Kind) Own() bool { return k.Module == op.Custom }

// Op returns the id of one of the kind's operations: contacts.get.
func (k *Kind) Op(verb string) string { return k.Name + "." + verb }

// Route returns the route of one of the kind's operations.
func (k *Kind) Route(method, tail string) string {
	if k.Own() {
		return method + " /v1/kinds/" + k.Name + "/records" + tail
	}
	return method + " /v1/" + k.Name + tail
}

// Events lists what can happen to a record. The kind's noun and each of them make
// the type of a [handler.Change]: contact.created.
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

// fields returns the columns that hold a record's data, removed ones too.
func (k *Kind) fields() []*column { return k.columns[stamps:] }

// column returns the column with a path, unless it has been removed, or nil.
func (k *Kind) column(path string) *column {
	for _, c := range k.columns {
		if c.path == path && !c.removed {
			return c
		}
	}
	return nil
}

// paths lists the paths of the columns that meet a condition and have not been removed.
func (k *Kind) paths(wanted func(*column) bool) (paths []string) {
	for _, c := range slices.Concat(k.shown, k.custom) {
		if c != nil && !c.removed && wanted(c) {
			paths = append(paths, c.path)
		}
	}
	return paths
}

// Custom returns the fields that the workspace has added to a built-in kind, oldest
// first, each named by its path: custom_fields.tier.
func (k *Kind) Custom() (fields []*schema.Field) {
	for _, c := range k.fields() {
		if c.nested && !c.removed {
			field := c.Clone()
			field.Name = c.path
			fields = append(fields, field)
		}
	}
	return fields
}

// Keys lists the paths of the fields in which no two live records agree.
func (k *Kind) Keys() (paths []string) {
	for _, c := range k.keys {
		paths = append(paths, c.path)
	}
	return paths
}

// Engine returns the kinds that this one is among.
func (k *Kind) Engine() *Engine { return k.engine }

// aNoun is the kind's noun with its article.
func (k *Kind) aNoun() string {
	noun := strings.ReplaceAll(k.Noun, "_", " ")
	if strings.ContainsAny(noun[:1], "aeiou") {
		return "an " + noun
	}
	return "a " + noun
}

// CurrencyPath returns the path of the field that holds the currency of a record's money, or "".
func (k *Kind) CurrencyPath() string {
	if k.currency == nil {
		return ""
	}
	return k.currency.path
}

// ShowsRecord reports whether the states of an event, or of any if the verb is *, are the record itself.
func (k *Kind) ShowsRecord(verb string) bool {
	return slices.Contains(recordEvents, verb) || slices.Contains(k.MoreEvents, verb) && k.Parts == nil || verb == "*"
}
