package crm

import (
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
)

// A Contact is a person.
type Contact struct {
	Name        string   `json:"name" is:"required,max=500" record:"indexed,search,alike=person" doc:"Full name."`
	Email       string   `json:"email" is:"format=email,max=320" record:"key,search,alike=email,spill=other_emails" doc:"Unique among contacts."`
	Phone       string   `json:"phone" is:"format=phone,max=100" record:"search,alike=phone,spill=other_phones" doc:"Main phone."`
	Title       string   `json:"title" is:"max=500" record:"search" doc:"Job title."`
	CompanyID   string   `json:"company_id" is:"max=100" record:"ref=companies" doc:"Their company."`
	OtherEmails []string `json:"other_emails" is:"format=email,max=50,itemmax=320" record:"search,alike=email" doc:"Further emails."`
	OtherPhones []string `json:"other_phones" is:"format=phone,max=50,itemmax=100" record:"search,alike=phone" doc:"Further phones."`
	Address     string   `json:"address" is:"format=text,max=1000" record:"search,group=address" doc:"Street address."`
	City        string   `json:"city" is:"max=200" record:"search,group=address" doc:"City."`
	Region      string   `json:"region" is:"max=200" record:"search,group=address" doc:"State or province."`
	PostalCode  string   `json:"postal_code" is:"max=50" record:"search,group=address" doc:"Postal code."`
	Country     string   `json:"country" is:"max=200" record:"search,group=address" doc:"Country."`
	AssigneeID  string   `json:"assignee_id" is:"max=100" record:"ref=accounts" doc:"The account in charge."`
	Notes       string   `json:"notes" is:"format=text,max=50000" record:"search,spill=notes" doc:"Free text."`
	Tags        []string `json:"tags" is:"max=100,itemmax=100" record:"search" doc:"Labels."`
}

// Contacts declares the kind.
func Contacts() *record.Kind {
	return record.Declare(record.Spec{
		Name: "contacts", Noun: "contact", Prefix: "con", Module: op.CRM, About: "a person",
		Example:  `{"name":"Ana Ruiz","email":"ana@example.com","tags":["customer"]}`,
		Everyday: []string{"create", "get", "list", "update"}, Added: []string{"assignee_id"},
	}, record.Rules[Contact]{})
}
