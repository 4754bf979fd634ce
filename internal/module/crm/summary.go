package crm

import (
	"context"
	"slices"

	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/store/db"
)

type summaryInput struct {
	Filter []string `json:"filter" is:"max=20,itemmax=5000" doc:"As for deals.list, such as close_date:gte:2025-01-01."`
}

// A StageTotal sums the deals of one stage in one currency.
type StageTotal struct {
	Stage       string `json:"stage"`
	Currency    string `json:"currency"`
	Count       int64  `json:"count"`
	AmountCents int64  `json:"amount_cents"`
}

func summaryOp(deals *record.Kind) *op.Operation {
	return handler.Query(op.Spec{
		ID: "deals.summary", Summary: "Count and total deals by stage and currency.",
		Route: "GET /v1/deals/summary", Scope: op.CRM.Read(),
		Example: `{"filter":["close_date:gte:2025-01-01"]}`,
	}, func(ctx context.Context, r *handler.Request, in summaryInput) (page op.Page[StageTotal], err error) {
		if err := r.Permit(deals.Op("get")); err != nil { // a total of one deal is its data
			return page, err
		}
		from, args, err := deals.For(r).Where(ctx, r, record.Selection{Criteria: record.Criteria{Filter: in.Filter}})
		if err != nil {
			return page, err
		}
		order := pipelineOf(deals.For(r)).Stages
		page.Items, err = db.All(ctx, r.DB, func(row db.Scanner) (t StageTotal, err error) {
			err = row.Scan(&t.Stage, &t.Currency, &t.Count, &t.AmountCents)
			return t, err
		}, `SELECT stage, currency, count(*), CAST(coalesce(sum(amount_cents), 0) AS BIGINT)`+from+` GROUP BY stage, currency ORDER BY currency`, args...)
		if db.IsOverflow(err) {
			return page, record.SumTooLarge()
		}
		slices.SortStableFunc(page.Items, func(a, b StageTotal) int { return slices.Index(order, a.Stage) - slices.Index(order, b.Stage) })
		return page, err
	})
}
