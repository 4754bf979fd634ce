package record

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// An Engine is the kinds that a workspace has at one version of its definitions.
// It never changes, and is safe for concurrent use.
type Engine struct {
	store   *Store
	version int64
	slots   []*slot
}

// A slot is a kind that is built when it is first needed, so that a workspace with
// many kinds costs little more than those that it uses.
type slot struct {
	name, noun, prefix string
	own, removed       bool
	// definition is empty for a built-in kind that the workspace has left alone.
	definition string
	kind       func() *Kind
}

// New joins the built-in kinds into the engine of a workspace that has defined
// nothing. Each belongs to only one. It panics if they do not fit together.
func New(kinds ...*Kind) *Engine {
	e := &Engine{}
	for _, k := range kinds {
		if e.slot(k.Name) != nil || e.withPrefix(k.Prefix) != nil || len(k.Prefix) >= MinOwnPrefix {
			panic(fmt.Sprintf("record: the name or prefix of %s is taken", k.Name))
		}
		k.engine, e.slots = e, append(e.slots, &slot{name: k.Name, noun: k.Noun, prefix: k.Prefix, kind: func() *Kind { return k }})
	}
	for _, k := range kinds {
		for _, c := range k.columns {
			if c.refersToRecords() && c.ref != schema.AnyRecord && e.slot(c.ref) == nil {
				panic(fmt.Sprintf("record: %s.%s refers to the unknown kind %s", k.Name, c.Name, c.ref))
			}
		}
	}
	return e
}

// MinOwnPrefix is the length of the shortest prefix of a workspace's own ids.
// Those of built-in kinds are shorter, so no later release takes one.
const MinOwnPrefix = 5

// Of returns the engine of the request's workspace.
func Of(r *handler.Request) *Engine { return OfCatalog(r.Catalog) }

// Within returns the engine of a transaction, with any definitions that it has changed.
func Within(tx *handler.Tx) *Engine {
	if tx.Model != nil {
		return tx.Model.(*Engine)
	}
	return Of(tx.Request)
}

// OfCatalog returns the engine behind a workspace's catalogue.
func OfCatalog(c *op.Catalog) *Engine { return c.Model().(*Engine) }

// Version implements [op.Model].
func (e *Engine) Version() int64 { return e.version }

// Templates implements [op.Model].
func (e *Engine) Templates() []*op.Operation { return e.store.templates() }

// with returns the engine of a workspace that has the stored definitions, which
// are slots without their kinds. It tells built of each kind that it builds.
func (e *Engine) with(version int64, stored []*slot, built func()) *Engine {
	next := &Engine{store: e.store, version: version}
	add := func(s slot, build func(Definition) *Kind) {
		s.kind = sync.OnceValue(func() *Kind {
			var d Definition
			if s.definition != "" {
				built()
				if err := json.Unmarshal([]byte(s.definition), &d); err != nil {
					panic(fmt.Sprintf("record: the definition of %s is damaged: %v", s.name, err))
				}
			}
			return build(d)
		})
		next.slots = append(next.slots, &s)
	}
	for _, base := range e.slots {
		s := *base
		if i := slices.IndexFunc(stored, func(other *slot) bool { return other.name == s.name }); i >= 0 && stored[i].own {
			continue // a later release has taken the name, which stays the workspace's
		} else if i >= 0 {
			s.definition = stored[i].definition
		}
		add(s, func(d Definition) *Kind { return base.kind().with(next, d) })
	}
	for _, s := range stored {
		if s.own {
			add(*s, func(d Definition) *Kind { return ownKind(next, d) })
		}
	}
	return next
}

// find returns the first slot of a kind that matches and is not removed, or nil.
func (e *Engine) find(matches func(*slot) bool) *slot {
	for _, s := range e.slots {
		if matches(s) && !s.removed {
			return s
		}
	}
	return nil
}

func (s *slot) get() *Kind {
	if s == nil {
		return nil
	}
	return s.kind()
}

func (e *Engine) slot(name string) *slot {
	return e.find(func(s *slot) bool { return s.name == name })
}

func (e *Engine) withPrefix(prefix string) *Kind {
	return e.find(func(s *slot) bool { return s.prefix == prefix }).get()
}

// Kind returns the kind with the name, or nil.
func (e *Engine) Kind(name string) *Kind { return e.slot(name).get() }

// KindCalled returns the kind with the noun, or nil.
func (e *Engine) KindCalled(noun string) *Kind {
	return e.find(func(s *slot) bool { return s.noun == noun }).get()
}

// KindOf returns the kind that an id's prefix names, or nil.
func (e *Engine) KindOf(id string) *Kind {
	if prefix, _, ok := strings.Cut(id, "_"); ok {
		return e.withPrefix(prefix)
	}
	return nil
}

// Kinds returns the built-in kinds, and then the workspace's own.
func (e *Engine) Kinds() []*Kind { return e.kinds(false) }

// Removed returns the workspace's own kinds that have been deleted.
func (e *Engine) Removed() []*Kind { return e.kinds(true) }

func (e *Engine) kinds(removed bool) (kinds []*Kind) {
	for _, s := range e.slots {
		if s.removed == removed {
			kinds = append(kinds, s.kind())
		}
	}
	return kinds
}

// Names returns the names of [Engine.Kinds].
func (e *Engine) Names() (names []string) {
	for _, s := range e.slots {
		if !s.removed {
			names = append(names, s.name)
		}
	}
	return names
}

// Targets returns the kinds that a field, or each of its items, may refer to.
func (e *Engine) Targets(field *schema.Field) []*Kind {
	if field.Items != nil {
		field = field.Items
	}
	if field.RefersTo == schema.AnyRecord {
		return e.Kinds()
	}
	if k := e.Kind(field.RefersTo); k != nil {
		return []*Kind{k}
	}
	return nil
}

// Find is [Kind.Get] for a record of any kind.
func (e *Engine) Find(ctx context.Context, h db.Handle, id string) (*Record, error) {
	k := e.KindOf(id)
	if k == nil {
		return nil, fault.NoResource("record", id)
	}
	return k.Get(ctx, h, id)
}

// KindNames returns a function for [op.Operation.InputFor], by which the given
// members of an input must name kinds of the workspace.
func KindNames(members ...string) func(*op.Catalog, *schema.Field) *schema.Field {
	return func(c *op.Catalog, input *schema.Field) *schema.Field {
		for _, name := range members {
			input = input.WithEnum(name, OfCatalog(c).Names())
		}
		return input
	}
}
