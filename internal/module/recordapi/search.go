package recordapi

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/search"
)

type searchInput struct {
	Query string   `json:"query" is:"required,max=500" doc:"Words to search for. Each must begin a word of the record."`
	Kinds []string `json:"kinds" is:"max=50" doc:"Only these kinds."`
	handler.Paging
}

func searchOp(more []search.Source) *op.Operation {
	return handler.Query(op.Spec{
		ID: "records.search", Summary: "Search every kind of record that you may read, newest first.",
		Description: "It also finds files, by name or by text that a tool has read in them.",
		Route:       "GET /v1/search", Example: `{"query":"ana ruiz"}`, Everyday: true,
	}, func(ctx context.Context, r *handler.Request, in searchInput) (op.Page[search.Hit], error) {
		var sources []search.Source
		for _, k := range record.Of(r).Kinds() {
			sources = append(sources, k.Source())
		}
		permitted, err := permittedSources(r, append(sources, more...), in.Kinds)
		if err != nil {
			return op.Page[search.Hit]{}, err
		}
		return searchAll(ctx, r, permitted, in)
	}).InputFor(func(c *op.Catalog, input *schema.Field) *schema.Field {
		names := record.OfCatalog(c).Names()
		for _, source := range more {
			names = append(names, source.Kind)
		}
		return input.WithEnum("kinds", names)
	})
}

// permittedSources leaves out what the caller may not read. It is an error to
// ask for such a kind by name, or to be left with none.
func permittedSources(r *handler.Request, sources []search.Source, named []string) (permitted []search.Source, err error) {
	for _, source := range sources {
		if len(named) > 0 && !slices.Contains(named, source.Kind) {
			continue
		}
		if r.May(source.Guard) {
			permitted = append(permitted, source)
		} else if len(named) > 0 {
			return nil, r.Permit(source.Guard)
		}
	}
	if len(permitted) == 0 {
		return nil, r.Permit(sources[0].Guard)
	}
	return permitted, nil
}

// age returns the part of an id that orders it by time among ids of any kind.
func age(id string) string {
	_, ulid, _ := strings.Cut(id, "_")
	return ulid
}

func searchAll(ctx context.Context, r *handler.Request, sources []search.Source, in searchInput) (page op.Page[search.Hit], err error) {
	at := op.Cursor{List: "search", ID: "~"} // after any id
	if in.Cursor != "" {
		if at, err = op.ParseCursor(in.Cursor, at.List); err != nil {
			return page, err
		}
	}
	q := search.Parse(in.Query)
	for _, source := range sources {
		hits, err := source.Find(ctx, r, q, source.Prefix+"_"+at.ID, in.Limit+1)
		if err != nil {
			return page, err
		}
		page.Items = append(page.Items, hits...)
	}
	slices.SortFunc(page.Items, func(a, b search.Hit) int { return cmp.Compare(age(b.ID), age(a.ID)) })
	if len(page.Items) > in.Limit {
		at.ID = age(page.Items[in.Limit-1].ID)
		page.Items, page.NextCursor = page.Items[:in.Limit], at.String()
	}
	for _, source := range sources {
		var hits []*search.Hit
		for i := range page.Items {
			if page.Items[i].Kind == source.Kind {
				hits = append(hits, &page.Items[i])
			}
		}
		if err := source.Explain(ctx, r, q, hits); err != nil {
			return page, err
		}
	}
	return page, nil
}
