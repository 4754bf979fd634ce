package crm

import (
	"cmp"
	"context"
	"strings"

	"github.com/bureauhq/bureau/internal/lib/currency"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A Deal is a sale in the making.
type Deal struct {
	Name        string   `json:"name" is:"required,max=500" record:"search" doc:"What is being sold."`
	Stage       string   `json:"stage" is:"max=100" doc:"One of deals.stages; a new deal starts in the first."`
	AmountCents *int64   `json:"amount_cents" is:"min=0,max=100000000000000" doc:"In the currency's minor units: 1999 is $19.99 or ¥1999."`
	Currency    string   `json:"currency" is:"max=3,default=USD" record:"anycase" doc:"ISO 4217 code."`
	CloseDate   string   `json:"close_date" is:"format=date" doc:"When it closed or should."`
	CompanyID   string   `json:"company_id" is:"max=100" record:"ref=companies" doc:"The buyer."`
	ContactID   string   `json:"contact_id" is:"max=100" record:"ref=contacts" doc:"The main contact."`
	AssigneeID  string   `json:"assignee_id" is:"max=100" record:"ref=accounts" doc:"The account in charge."`
	Notes       string   `json:"notes" is:"format=text,max=50000" record:"search" doc:"Free text."`
	Tags        []string `json:"tags" is:"max=100,itemmax=100" record:"search" doc:"Labels."`
}

// Deals declares the kind.
func Deals() *record.Kind {
	return record.Declare(record.Spec{
		Name: "deals", Noun: "deal", Prefix: "deal", Module: op.CRM, About: "a sale in the making",
		Example:  `{"name":"Acme renewal","amount_cents":1200000,"currency":"EUR","close_date":"2025-06-30"}`,
		Everyday: []string{"create", "list", "update"},
		Choices:  map[string]func(context.Context, db.Handle) ([]string, error){"stage": readStages},
	}, checkDeal)
}

func checkDeal(ctx context.Context, tx *handler.Tx, d *Deal) error {
	if err := tx.DB.LockShared(ctx, stagesLock); err != nil {
		return err
	}
	stages, err := readStages(ctx, tx.DB.Handle)
	if err != nil {
		return err
	}
	var problems []fault.FieldError
	var problem *fault.FieldError
	if d.Stage, problem = schema.Choose("stage", cmp.Or(d.Stage, stages[0]), stages); problem != nil {
		problems = append(problems, *problem)
	}
	d.Currency = strings.ToUpper(d.Currency)
	if d.Currency != "" && !currency.Valid(d.Currency) {
		problems = append(problems, fault.Field("currency", "must be an ISO 4217 code, such as USD or EUR"))
	}
	if len(problems) > 0 {
		return fault.InvalidFields(problems...)
	}
	return nil
}
