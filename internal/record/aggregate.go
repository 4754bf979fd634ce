package record

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/expression"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

type aggregateInput struct {
	Criteria
	GroupBy []string `json:"group_by" is:"max=5,itemmax=500" doc:"Fields or paths, such as company.industry. A date takes :day, :week, :month, :quarter or :year."`
	Measure []string `json:"measure" is:"max=20,itemmax=500" doc:"count (the default), or sum, avg, min, max or distinct with a field: sum:amount_cents."`
	Sort    string   `json:"sort" is:"max=500" doc:"A group or a measure as written, with - to descend."`
	Limit   int      `json:"limit" is:"min=1,max=10000,default=1000" doc:"The most groups to return."`
	Cursor  string   `json:"cursor" is:"max=1000" doc:"The next_cursor of the previous page."`
}

// A Total is the measures of one group of records.
type Total struct {
	Group  schema.Args       `json:"group" doc:"What its records have in common. Where money is measured, that includes the currency."`
	Values schema.Args       `json:"values" doc:"Each measure, as it was written."`
	Labels map[string]string `json:"labels" doc:"For each group that is an id, the name of what it stands for."`
}

const aggregateExample = `"group_by":["created_at:month"],"measure":["count"]}`

func (k *Kind) aggregateOp() *op.Operation {
	spec := k.spec("aggregate", http.MethodGet, "/aggregate", "Count, sum or average "+k.Name+" in groups.", fault.LimitExceeded)
	spec.Example, spec.Shows = `{`+aggregateExample, k.Op("get")
	return handler.Query(spec, func(ctx context.Context, r *handler.Request, in aggregateInput) (op.Page[Total], error) {
		return k.For(r).aggregate(ctx, r, in)
	})
}

// aggregateAnyOp stands for every kind's aggregate in the short list for MCP clients.
func aggregateAnyOp() *op.Operation {
	type input struct {
		Kind string `json:"kind" is:"required" doc:"The kind of record."`
		aggregateInput
	}
	return handler.Query(op.Spec{
		ID: "records.aggregate", Route: "GET /v1/aggregate", Summary: "Count, sum or average records in groups, such as revenue by month.",
		Example: `{"kind":"deals",` + aggregateExample, Everyday: true, Errors: []fault.Code{fault.LimitExceeded},
	}, func(ctx context.Context, r *handler.Request, in input) (op.Page[Total], error) {
		k := Of(r).Kind(in.Kind)
		if err := r.Permit(k.Op("aggregate")); err != nil {
			return op.Page[Total]{}, err
		}
		return k.aggregate(ctx, r, in.aggregateInput)
	}).InputFor(KindNames("kind"))
}

func (k *Kind) aggregate(ctx context.Context, r *handler.Request, in aggregateInput) (page op.Page[Total], err error) {
	a := &aggregation{lookup: newLookup(ctx, r), kind: k}
	p, err := a.compile(k, Selection{Criteria: in.Criteria})
	if err := handler.JoinInvalid(err, a.read(in)); err != nil {
		return page, err
	}
	at, skipped := op.Cursor{List: k.Op("aggregate")}, 0
	if in.Cursor != "" {
		if at, err = op.ParseCursor(in.Cursor, at.List); err != nil {
			return page, err
		} else if skipped, err = strconv.Atoi(at.ID); err != nil || skipped < 0 {
			return page, op.DamagedCursor()
		}
	}
	query := join(a.sql(p.from), condition{limitClause + ` OFFSET ?`, []any{in.Limit + 1, skipped}})
	if page.Items, err = db.All(ctx, r.DB, a.scan, query.sql, query.args...); db.IsOverflow(err) || errors.Is(err, errInfinite) {
		return page, SumTooLarge()
	} else if err != nil {
		return page, err
	}
	if len(page.Items) > in.Limit {
		at.ID = strconv.Itoa(skipped + in.Limit)
		page.Items, page.NextCursor = page.Items[:in.Limit], at.String()
	}
	return page, a.label(page.Items)
}

// sql returns the query without its limit. Its columns are the groups, then the measures.
func (a *aggregation) sql(from condition) condition {
	var inner, outer, grouped, ordered, lists []any
	for i, f := range slices.Concat(a.groups, a.measures) {
		name := "f" + strconv.Itoa(i)
		inner = append(inner, ", ", f.value, ` AS `+name)
		if f.many { // a record counts once for each of its items
			lists = append(lists, ` LEFT JOIN `+expression.Elements(a.r.DB.Dialect(), name, name+"s")+` ON 1 = 1`)
			name = a.r.DB.Dialect().Pick(name+`s.value`, `(`+name+`s.value COLLATE "C")`)
		}
		result := strings.ReplaceAll(cmp.Or(f.function, "@"), "@", name)
		key := join(result)
		if f.options != nil {
			key = rank(key, f.options)
		}
		if outer = append(outer, ", ", result); f.function == "" {
			grouped, ordered = append(grouped, ", ", result), append(ordered, ", ", key, ` NULLS LAST`)
		}
		if f.name == a.sort.name {
			ordered = append([]any{", ", key, a.sort.direction() + ` NULLS LAST`}, ordered...)
		}
	}
	query := join(`SELECT `, join(outer[1:]...), ` FROM (SELECT `, join(inner[1:]...), from, `) AS records`, join(lists...))
	if len(grouped) == 0 {
		return query
	}
	return join(query, ` GROUP BY `, join(grouped[1:]...), ` ORDER BY `, join(ordered[1:]...))
}

var errInfinite = errors.New("a sum is past the largest number")

func (a *aggregation) scan(row db.Scanner) (Total, error) {
	figures := slices.Concat(a.groups, a.measures)
	values, targets := make([]any, len(figures)), make([]any, len(figures))
	for i := range values {
		targets[i] = &values[i]
	}
	t := Total{Group: schema.Args{}, Values: schema.Args{}, Labels: map[string]string{}}
	err := row.Scan(targets...)
	for i, f := range figures {
		if number, ok := values[i].(float64); ok && (math.IsInf(number, 0) || math.IsNaN(number)) {
			return t, errInfinite
		}
		if f.function == "" {
			t.Group[f.name] = f.class.encode(nil, values[i])
		} else {
			t.Values[f.name] = f.class.encode(nil, values[i])
		}
	}
	return t, err
}

func (a *aggregation) label(totals []Total) error {
	var named []string
	each := func(fn func(t Total, group, id string)) {
		for _, f := range a.groups {
			for _, t := range totals {
				if id := unquote(t.Group[f.name]); f.isID && id != "" {
					fn(t, f.name, id)
				}
			}
		}
	}
	each(func(_ Total, _, id string) { named = append(named, id) })
	labels, err := a.kind.engine.Labels(a.ctx, a.r, named)
	each(func(t Total, group, id string) {
		if labels[id] != "" {
			t.Labels[group] = labels[id]
		}
	})
	return err
}

// SumTooLarge is the error for a sum that overflows.
func SumTooLarge() error {
	return fault.Newf(fault.LimitExceeded, "A sum is too large to be stored.").WithRemediation("Select fewer records, or group them more finely.")
}
