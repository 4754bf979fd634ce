package record

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/purge"
	"github.com/bureauhq/bureau/internal/search"
	"github.com/bureauhq/bureau/internal/store/db"
)

// Config is what the engine needs of the other packages.
type Config struct {
	DB *db.DB
	// Write runs a transaction that stores its changes in the audit log.
	Write func(context.Context, *handler.Request, func(*handler.Tx) error) error
	// Files keeps the files that fields name.
	Files Files
	// Compactor takes what a purge has erased out of the search indexes.
	Compactor *search.Compactor
	// Erasers reach the other copies of a purged record's data, in this order.
	Erasers []purge.Eraser
	// Publishing is what a module asks of the kinds that are defined with publishing.
	Publishing Trait
	// Operations returns those that modules give to a workspace's own kind.
	Operations func(*Kind) []*op.Operation
}

// A Store gives each workspace its catalogue, and implements [handler.Catalogs].
// It is safe for concurrent use once [Store.Serve] has returned.
type Store struct {
	Config
	base      *Engine
	catalog   *op.Catalog
	templates func() []*op.Operation

	mu     sync.RWMutex
	cached map[string]*cached
	// weight is that of all that is cached, and clock counts its uses.
	weight int64
	clock  atomic.Int64
}

// cached is the catalogue of a workspace that has defined something.
type cached struct {
	catalog *op.Catalog
	used    atomic.Int64
	weight  int64
}

// A weight is roughly a number of bytes.
const (
	slotWeight, kindWeight = 500, 25_000
	maxWeight              = 48 << 20
)

// NewStore returns a store that has touched nothing. Its Config must be complete
// before its first use.
func NewStore(base *Engine) *Store {
	base.store = &Store{base: base, cached: map[string]*cached{}}
	return base.store
}

// Serve takes the program's catalogue, and returns that of a workspace which has defined nothing.
func (s *Store) Serve(catalog *op.Catalog) *op.Catalog {
	s.catalog, s.templates = catalog.Overlay(s.base), sync.OnceValue(s.listTemplates)
	return s.catalog
}

// For implements [handler.Catalogs].
func (s *Store) For(ctx context.Context, w *op.Workspace) (*op.Catalog, error) {
	if known := s.known(w.ID); known.Model().Version() >= w.SchemaVersion {
		return known, nil
	}
	return s.load(ctx, w.ID)
}

// Latest implements [handler.Catalogs].
func (s *Store) Latest(ctx context.Context, workspace string) (*op.Catalog, error) {
	w := op.Workspace{ID: workspace}
	err := s.DB.Global().Row(ctx, `SELECT schema_version FROM workspaces WHERE id = ?`, workspace).Scan(&w.SchemaVersion)
	if err != nil {
		return nil, err
	}
	return s.For(ctx, &w)
}

// known returns the newest catalogue that is at hand for a workspace.
func (s *Store) known(workspace string) *op.Catalog {
	s.mu.RLock()
	defer s.mu.RUnlock()
	entry := s.cached[workspace]
	if entry == nil {
		return s.catalog
	}
	entry.used.Store(s.clock.Add(1))
	return entry.catalog
}

func (s *Store) load(ctx context.Context, workspace string) (*op.Catalog, error) {
	entry := new(cached)
	e, err := s.read(ctx, s.DB.Read(workspace), func() { s.weigh(workspace, entry, kindWeight) })
	if err != nil {
		return nil, err
	}
	var groups []op.Group
	var weight int64
	for _, slot := range e.slots {
		if weight += slotWeight + int64(len(slot.definition)); slot.own && !slot.removed {
			groups = append(groups, op.Group{Name: slot.name, Operations: func() []*op.Operation {
				return append(slot.kind().operations(), s.Operations(slot.kind())...)
			}})
		}
	}
	entry.catalog = s.catalog.Overlay(e, groups...)
	entry.used.Store(s.clock.Add(1))

	s.mu.Lock()
	if other := s.cached[workspace]; other == nil || other.catalog.Model().Version() < e.version {
		s.forget(workspace)
		s.cached[workspace] = entry
	} else {
		entry, weight = other, 0
	}
	s.mu.Unlock()
	s.weigh(workspace, entry, weight)
	return entry.catalog, nil
}

// read returns a workspace's engine as a handle sees it. One query gives the
// version with the definitions, so they belong together.
func (s *Store) read(ctx context.Context, h db.Handle, built func()) (*Engine, error) {
	var version int64
	stored, err := db.All(ctx, h, func(row db.Scanner) (*slot, error) {
		k := new(slot)
		err := row.Scan(&version, db.Null(&k.name), db.Null(&k.noun), db.Null(&k.prefix), db.Null(&k.removed), db.Null(&k.definition))
		k.own = k.prefix != ""
		return k, err
	}, `SELECT w.schema_version, k.name, k.singular, k.prefix, k.removed, k.definition
		FROM workspaces w LEFT JOIN kinds k ON k.workspace_id = w.id WHERE w.id = :workspace`)
	slices.SortFunc(stored, func(a, b *slot) int { return strings.Compare(a.name, b.name) })
	return s.base.with(version, stored, built), err
}

// weigh adds to an entry's weight. If that makes the cache too heavy, it drops the
// quarter that has gone unused for longest.
func (s *Store) weigh(workspace string, entry *cached, more int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cached[workspace] != entry {
		return
	}
	entry.weight += more
	if s.weight += more; s.weight <= maxWeight {
		return
	}
	byAge := func(a, b string) int { return cmp.Compare(s.cached[a].used.Load(), s.cached[b].used.Load()) }
	for _, oldest := range slices.SortedFunc(maps.Keys(s.cached), byAge) {
		if s.weight > maxWeight*3/4 && oldest != workspace {
			s.forget(oldest)
		}
	}
}

func (s *Store) forget(workspace string) {
	if entry := s.cached[workspace]; entry != nil {
		s.weight -= entry.weight
		delete(s.cached, workspace)
	}
}

func (s *Store) listTemplates() (templates []*op.Operation) {
	seen := map[string]bool{}
	for _, o := range s.catalog.All() {
		method, path := o.Endpoint()
		tail, ok := strings.CutPrefix(path, "/v1/"+o.Group())
		if route := method + " /v1/kinds/" + op.AnyKind + "/records" + tail; ok && s.base.slot(o.Group()) != nil && !seen[route] {
			template := *o
			template.ID, template.Route = op.AnyKind+strings.TrimPrefix(o.ID, o.Group()), route
			templates, seen[route] = append(templates, &template), true
		}
	}
	sample := ownKind(s.base, Definition{Name: op.AnyKind, Singular: "record", Publishing: true, Fields: []Field{{FieldSpec: FieldSpec{Name: "title", Type: Text}}}})
	for _, o := range s.Operations(sample) {
		if !seen[o.Route] {
			templates = append(templates, o)
		}
	}
	return templates
}
