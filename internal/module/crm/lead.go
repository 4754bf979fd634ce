package crm

import (
	"context"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
)

// A Lead is someone who may become a customer.
type Lead struct {
	Name        string   `json:"name" is:"required,max=500" record:"indexed,search" doc:"Full name."`
	Email       string   `json:"email" is:"format=email,max=320" record:"search" doc:"Email address."`
	Phone       string   `json:"phone" is:"format=phone,max=100" record:"search" doc:"Main phone."`
	Title       string   `json:"title" is:"max=500" record:"search" doc:"Job title."`
	CompanyName string   `json:"company_name" is:"max=500" record:"search" doc:"Where they work."`
	Website     string   `json:"website" is:"format=uri,max=2000" doc:"Their company's web address."`
	Status      string   `json:"status" is:"enum=new|working|qualified|disqualified|converted,default=new" record:"indexed" doc:"How far it has come; leads.convert sets converted."`
	Source      string   `json:"source" is:"max=200" record:"search" doc:"Where it came from, such as referral."`
	AssigneeID  string   `json:"assignee_id" is:"max=100" record:"indexed,ref=accounts" doc:"The account in charge."`
	Notes       string   `json:"notes" is:"format=text,max=50000" record:"search" doc:"Free text."`
	Tags        []string `json:"tags" is:"max=100,itemmax=100" record:"search" doc:"Labels."`
	ContactID   string   `json:"contact_id" record:"readonly,ref=contacts,becomes" doc:"The contact that it became."`
	CompanyID   string   `json:"company_id" record:"readonly,ref=companies" doc:"The company that it became."`
	DealID      string   `json:"deal_id" record:"readonly,ref=deals" doc:"The deal that its conversion opened."`
}

// Leads declares the kind.
func Leads() *record.Kind {
	return record.Declare(record.Spec{
		Name: "leads", Noun: "lead", Prefix: "lead", Module: op.CRM, About: "someone who may become a customer",
		Example:  `{"name":"Ben Okafor","email":"ben@example.com","company_name":"Okafor Tools","source":"referral"}`,
		Everyday: []string{"list", "import"},
	}, record.Rules[Lead]{Complete: warnOfBareConversion})
}

const converted = "converted"

func warnOfBareConversion(_ context.Context, e record.Edit[Lead]) error {
	if e.After.Status == converted && e.After.ContactID == "" && (e.Before == nil || e.Before.Status != converted) {
		e.Tx.Warnf("Setting the status to converted makes no contact, company or deal; leads.convert does.")
	}
	return nil
}
