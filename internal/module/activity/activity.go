// Package activity holds the log of what was said and done about records.
package activity

import (
	"cmp"
	"context"
	"time"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
)

// An Activity is a call, email, meeting or note about a record.
type Activity struct {
	Subject    string     `json:"subject" is:"required,max=500" record:"search" doc:"What happened, in a line."`
	Type       string     `json:"type" is:"enum=call|email|meeting|note,default=note" doc:"What it was."`
	RecordID   string     `json:"record_id" is:"required,max=100" record:"ref=*" doc:"The record that it is about, of any kind."`
	Notes      string     `json:"notes" is:"format=text,max=50000" record:"search" doc:"Free text."`
	OccurredAt *time.Time `json:"occurred_at" record:"indexed" doc:"When it happened. Default: now."`
	AccountID  string     `json:"account_id" record:"carried,ref=accounts" doc:"Who logged it."`
}

// Log declares the kind.
func Log() *record.Kind {
	return record.Declare(record.Spec{
		Name: "activity", Noun: "activity", Prefix: "act", Module: op.Activity, AppendOnly: true,
		About:    "a call, email, meeting or note about a record, which cannot be edited",
		Example:  `{"subject":"Agreed on a trial","type":"call","record_id":"con_01jf3m8x5e9v7q2r4t6y8b0c1d"}`,
		Everyday: []string{"create"},
	}, record.Rules[Activity]{Complete: func(_ context.Context, e record.Edit[Activity]) error {
		e.After.OccurredAt, e.After.AccountID = cmp.Or(e.After.OccurredAt, &e.Tx.Now), cmp.Or(e.After.AccountID, e.Tx.Caller.AccountID)
		return nil
	}})
}
