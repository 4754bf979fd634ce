package crm

import (
	"errors"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
)

// A Company is an organisation.
type Company struct {
	Name       string   `json:"name" is:"required,max=500" record:"indexed,search,alike=company" doc:"Company name."`
	Domain     string   `json:"domain" is:"max=2000" record:"key,search,alike=site" doc:"Unique among companies, such as example.com."`
	Website    string   `json:"website" is:"format=uri,max=2000" record:"alike=site" doc:"Web address."`
	Phone      string   `json:"phone" is:"format=phone,max=100" record:"search,alike=phone" doc:"Main phone."`
	Industry   string   `json:"industry" is:"max=200" record:"search" doc:"Line of business."`
	Address    string   `json:"address" is:"format=text,max=1000" record:"search,group=address" doc:"Street address."`
	City       string   `json:"city" is:"max=200" record:"search,group=address" doc:"City."`
	Region     string   `json:"region" is:"max=200" record:"search,group=address" doc:"State or province."`
	PostalCode string   `json:"postal_code" is:"max=50" record:"search,group=address" doc:"Postal code."`
	Country    string   `json:"country" is:"max=200" record:"search,group=address" doc:"Country."`
	AssigneeID string   `json:"assignee_id" is:"max=100" record:"ref=accounts" doc:"The account in charge."`
	Notes      string   `json:"notes" is:"format=text,max=50000" record:"search,spill=notes" doc:"Free text."`
	Tags       []string `json:"tags" is:"max=100,itemmax=100" record:"search" doc:"Labels."`
}

// Companies declares the kind.
func Companies() *record.Kind {
	return record.Declare(record.Spec{
		Name: "companies", Noun: "company", Prefix: "com", Module: op.CRM, About: "an organisation",
		Example:  `{"name":"Acme","domain":"acme.example","website":"https://acme.example"}`,
		Everyday: []string{"create", "list"}, Respell: reduceDomain, Added: []string{"assignee_id"},
	}, record.Rules[Company]{})
}

// maxDomainBytes is above the longest name that DNS allows, in any script.
const maxDomainBytes = 1000

// reduceDomain makes https://www.Acme.com/about and acme.com one key.
func reduceDomain(written string) (string, error) {
	if domain := record.Host(written); domain != "" && len(domain) <= maxDomainBytes {
		return domain, nil
	}
	return "", errors.New("must be a domain, such as example.com")
}
