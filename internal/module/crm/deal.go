package crm

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/bureauhq/bureau/internal/expression"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
)

// A Deal is a sale in the making.
type Deal struct {
	Name        string     `json:"name" is:"required,max=500" record:"indexed,search" doc:"What is being sold."`
	Stage       string     `json:"stage" is:"max=100" record:"indexed" doc:"One of deals.stages; a new deal starts in the first."`
	AmountCents *int64     `json:"amount_cents" is:"format=money,min=0,max=100000000000000" record:"indexed" doc:"In the currency's minor units: 1999 is $19.99 or ¥1999."`
	Currency    string     `json:"currency" is:"max=3" record:"currency" doc:"ISO 4217 code. Default: the workspace's."`
	CloseDate   string     `json:"close_date" is:"format=date" record:"indexed" doc:"When it closed or should."`
	CompanyID   string     `json:"company_id" is:"max=100" record:"ref=companies" doc:"The buyer."`
	ContactID   string     `json:"contact_id" is:"max=100" record:"ref=contacts" doc:"The main contact."`
	AssigneeID  string     `json:"assignee_id" is:"max=100" record:"indexed,ref=accounts" doc:"The account in charge."`
	Notes       string     `json:"notes" is:"format=text,max=50000" record:"search" doc:"Free text."`
	Tags        []string   `json:"tags" is:"max=100,itemmax=100" record:"search" doc:"Labels."`
	ClosedAt    *time.Time `json:"closed_at" record:"carried" doc:"When it reached a stage that means won or lost."`
}

// Deals declares the kind.
func Deals() *record.Kind {
	return record.Declare(record.Spec{
		Name: "deals", Noun: "deal", Prefix: "deal", Module: op.CRM, About: "a sale in the making",
		Example:  `{"name":"Acme renewal","amount_cents":1200000,"currency":"EUR","close_date":"2025-06-30"}`,
		Everyday: []string{"create", "list", "update"}, Added: []string{"closed_at"},
		Choices: map[string][]string{stages: {"new", "qualified", "proposal", "negotiation", "won", "lost"}},
	}, record.Rules[Deal]{Complete: noteClosing})
}

// noteClosing keeps closed_at in step with the stage.
func noteClosing(_ context.Context, e record.Edit[Deal]) error {
	pipeline, deal := pipelineOf(e.Kind), e.After
	switch outcome := pipeline.outcome(deal.Stage); {
	case outcome == "":
		deal.ClosedAt = nil
	case e.Before == nil:
		// One that is entered as closed long ago has closed on its date.
		if day, err := time.Parse(time.DateOnly, deal.CloseDate); err == nil && day.AddDate(0, 0, 2).Before(e.Tx.Now) {
			deal.ClosedAt = cmp.Or(deal.ClosedAt, new(expression.StartOfDay(day, e.Tx.Caller.Workspace.Zone()).UTC()))
		}
		deal.ClosedAt = cmp.Or(deal.ClosedAt, &e.Tx.Now)
	case !slices.Contains(pipeline.Stages, e.Before.Stage) && (deal.ClosedAt != nil || guessOutcome(e.Before.Stage) == outcome): // it is being renamed
	case deal.ClosedAt == nil, pipeline.outcome(e.Before.Stage) != outcome && reflect.DeepEqual(deal.ClosedAt, e.Before.ClosedAt):
		deal.ClosedAt = &e.Tx.Now
	}
	return nil
}
