package record

import (
	"context"
	"strings"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A Store gives each workspace its catalogue.
type Store struct {
	db      *db.DB
	base    *Engine
	catalog *op.Catalog
}

// NewStore returns a store that has touched nothing.
func NewStore(d *db.DB, base *Engine) *Store { return &Store{db: d, base: base} }

// Serve takes the program's catalogue, and returns it with the built-in kinds as its model.
func (s *Store) Serve(catalog *op.Catalog) *op.Catalog {
	s.catalog = catalog.Overlay(model{s.base, catalog})
	return s.catalog
}

// For implements [handler.Catalogs].
func (s *Store) For(context.Context, *op.Workspace) (*op.Catalog, error) { return s.catalog, nil }

// Latest implements [handler.Catalogs].
func (s *Store) Latest(context.Context, string) (*op.Catalog, error) { return s.catalog, nil }

type model struct {
	*Engine
	declared *op.Catalog
}

func (model) Version() int64 { return 0 }

func (m model) Templates() []*op.Operation {
	var templates []*op.Operation
	seen := map[string]bool{}
	for _, o := range m.declared.All() {
		method, path := o.Endpoint()
		tail, ok := strings.CutPrefix(path, "/v1/"+o.Group())
		if route := method + " /v1/kinds/" + op.AnyKind + "/records" + tail; ok && m.Kind(o.Group()) != nil && !seen[route] {
			template := *o
			template.ID, template.Route = op.AnyKind+strings.TrimPrefix(o.ID, o.Group()), route
			templates, seen[route] = append(templates, &template), true
		}
	}
	return templates
}
