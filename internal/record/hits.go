package record

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/search"
	"github.com/bureauhq/bureau/internal/store/db"
)

// Source returns the kind as a search across kinds sees it.
func (k *Kind) Source() search.Source {
	return search.Source{Kind: k.Name, Prefix: k.Prefix, Guard: k.Op("get"), Find: k.hits, Explain: k.explain}
}

func (k *Kind) hits(ctx context.Context, r *handler.Request, q search.Query, before string, limit int) (hits []search.Hit, err error) {
	p, err := k.plan(ctx, r, Selection{matching: &q})
	if err != nil {
		return nil, err
	}
	_, err = p.page(ctx, r.DB, &position{id: before}, limit, func(r *Record) {
		hits = append(hits, search.Hit{Kind: k.Name, ID: r.ID(), Name: r.Name(), Data: r.JSON()})
	})
	return hits, err
}

// explain gives hits their snippets and details.
func (k *Kind) explain(ctx context.Context, r *handler.Request, q search.Query, hits []*search.Hit) error {
	records, named := make([]*Record, len(hits)), []string(nil)
	for i, hit := range hits {
		var err error
		if records[i], _, err = k.parse(hit.Data, r.Now); err != nil {
			return err
		}
		for _, c := range records[i].detailColumns() {
			if c.ref != "" {
				named = append(named, records[i].text(c))
			}
		}
	}
	labels, err := k.engine.Labels(ctx, r, named)
	if err != nil {
		return err
	}
	for i, hit := range hits {
		hit.Detail = records[i].detail(labels)
		texts := slices.DeleteFunc(records[i].prose(), func(text string) bool { return text == hit.Name })
		if hit.Snippet = q.Snippet(texts...); hit.Snippet == "" && k.Parts != nil && r.May(k.Parts.Guard) {
			if texts, err = db.All(ctx, r.DB, db.Column[string], k.Parts.Select, hit.ID); err != nil {
				return err
			}
			hit.Snippet = q.Snippet(texts...)
		}
		hit.Snippet = cmp.Or(hit.Snippet, q.Snippet(hit.Name))
	}
	return nil
}

// detailColumns returns the first few fields that help to tell a record from its namesakes:
// references, and short texts other than its title.
func (r *Record) detailColumns() (columns []*column) {
	const most, longest = 4, 80
	for _, c := range r.Kind.columns[externalID+1:] {
		isShort := c.class == text && c.Format != schema.Text && len(r.text(c)) <= longest
		if isShort && r.values[c.at] != nil && c != r.Kind.title && c != r.Kind.currency && !c.removed && len(columns) < most {
			columns = append(columns, c)
		}
	}
	return columns
}

func (r *Record) detail(labels map[string]string) string {
	var parts []string
	for _, c := range r.detailColumns() {
		if c.ref == "" {
			parts = append(parts, r.text(c))
		} else if label := labels[r.text(c)]; label != "" {
			parts = append(parts, label)
		}
	}
	return strings.Join(parts, " · ")
}
