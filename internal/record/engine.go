package record

import (
	"context"
	"fmt"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/store/db"
)

// What a reference may name besides a kind.
const (
	anyKind  = "*"
	accounts = "accounts"
)

// An Engine is a set of kinds that may refer to each other. It holds no state
// of any workspace, and is safe for concurrent use.
type Engine struct {
	kinds []*Kind
}

// New joins kinds into an engine; each belongs to only one. It panics if they
// do not fit together.
func New(kinds ...*Kind) *Engine {
	e := &Engine{kinds: kinds}
	for _, k := range kinds {
		k.engine = e
		if e.Kind(k.Name) != k || e.KindOf(k.Prefix+"_") != k {
			panic(fmt.Sprintf("record: the name or prefix of %s is taken", k.Name))
		}
		for _, c := range k.columns {
			if c.ref != "" && c.ref != anyKind && c.ref != accounts && e.Kind(c.ref) == nil {
				panic(fmt.Sprintf("record: %s.%s refers to the unknown kind %s", k.Name, c.Name, c.ref))
			}
		}
	}
	return e
}

// Kinds returns the kinds in the order given to [New]. The slice is shared.
func (e *Engine) Kinds() []*Kind { return e.kinds }

// Kind returns the kind with the name, or nil.
func (e *Engine) Kind(name string) *Kind {
	for _, k := range e.kinds {
		if k.Name == name {
			return k
		}
	}
	return nil
}

// KindOf returns the kind that an id's prefix names, or nil.
func (e *Engine) KindOf(id string) *Kind {
	prefix := ids.Prefix(id)
	for _, k := range e.kinds {
		if k.Prefix == prefix && prefix != id {
			return k
		}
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
