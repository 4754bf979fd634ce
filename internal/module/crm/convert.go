package crm

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

type convertInput struct {
	record.Target
	CompanyID   string `json:"company_id" is:"max=100" doc:"Use this company, rather than match or make one."`
	CreateDeal  bool   `json:"create_deal" doc:"Also open a deal. Giving any of the deal's fields implies it."`
	DealName    string `json:"deal_name" is:"max=500" doc:"The deal's name. Default: that of the company or the lead."`
	Stage       string `json:"stage" is:"max=100" doc:"The deal's stage. Default: the first."`
	AmountCents *int64 `json:"amount_cents" is:"min=0,max=100000000000000" doc:"The deal's amount, in minor units."`
	Currency    string `json:"currency" is:"max=3" doc:"The deal's currency. Default: the workspace's."`
}

func convertOp(e *record.Engine) *op.Operation {
	leads := e.Kind("leads")
	return handler.Mutation(op.Spec{
		ID: "leads.convert", Summary: "Turn a lead into a contact and a company, and optionally a deal.",
		Description: "The contact is matched by email, and the company by domain or name; what is missing is made, for the lead's assignee. " +
			"The contact's timeline has the lead's too. " +
			"Returns the lead, with contact_id, company_id and deal_id.",
		Route: "POST /v1/leads/{id}/convert", Scope: op.CRM.Write(), Everyday: true,
		Example: `{"id":"` + leads.ExampleID() + `","deal_name":"First order","amount_cents":250000}`,
		Errors:  []fault.Code{fault.ResourceNotFound, fault.VersionConflict, fault.Conflict},
	}, func(ctx context.Context, tx *handler.Tx, in convertInput) (json.RawMessage, error) {
		if err := tx.Permit(leads.Op("get")); err != nil { // its data goes into other records
			return nil, err
		}
		w := leads.In(tx)
		locked, err := w.GetForUpdate(ctx, in.ID, in.IfVersion)
		if err != nil {
			return nil, err
		}
		lead, err := record.As[Lead](locked)
		if err != nil {
			return nil, err
		}
		if lead.Status == converted && lead.ContactID != "" { // an import may set the status alone
			return nil, fault.Exists(lead.ContactID, "The lead is converted already.").
				WithRemediation("Work with the contact that it became, which existing_id names.")
		}
		links, err := conversion{record.Within(tx), tx, lead, in}.run(ctx)
		if err != nil {
			return nil, err
		}
		updated, err := w.Update(ctx, locked, record.ArgsOf(links))
		if err != nil {
			return nil, err
		}
		return updated.JSON(), nil
	}).Reshape(nil, leads.Output)
}

type conversion struct {
	engine *record.Engine
	tx     *handler.Tx
	lead   Lead
	in     convertInput
}

// run makes what the lead becomes, and returns the fields of it that change.
func (c conversion) run(ctx context.Context) (links Lead, err error) {
	// Two leads of one new company must not both make it.
	if err := c.tx.DB.Lock(ctx, "lead conversion"); err != nil {
		return links, err
	}
	if c.lead.AssigneeID != "" { // it passes on only while it is still a member
		if found, err := record.Members(ctx, c.tx.DB.Handle, []string{c.lead.AssigneeID}); err != nil {
			return links, err
		} else if len(found) == 0 {
			c.lead.AssigneeID = ""
		}
	}
	links.Status = converted
	if links.CompanyID, err = c.company(ctx); err != nil {
		return links, err
	}
	if links.ContactID, err = c.contact(ctx, links.CompanyID); err != nil {
		return links, err
	}
	if in := c.in; in.CreateDeal || in.DealName != "" || in.Stage != "" || in.AmountCents != nil || in.Currency != "" {
		links.DealID, err = c.create(ctx, "deals", Deal{
			Name: cmp.Or(in.DealName, c.lead.CompanyName, c.lead.Name), Stage: in.Stage, AmountCents: in.AmountCents, Currency: in.Currency,
			CompanyID: links.CompanyID, ContactID: links.ContactID, AssigneeID: c.lead.AssigneeID,
		})
	}
	return links, err
}

func (c conversion) create(ctx context.Context, kind string, fields any) (string, error) {
	r, err := c.engine.Kind(kind).In(c.tx).Create(ctx, record.ArgsOf(fields))
	if err != nil {
		return "", err
	}
	return r.ID(), nil
}

// company returns the id of the lead's company, or "" if it names none. An
// email's domain finds a company but never makes one: it may be a mail provider.
func (c conversion) company(ctx context.Context) (string, error) {
	if c.in.CompanyID != "" {
		return c.in.CompanyID, nil
	}
	site, name := record.Host(c.lead.Website), strings.TrimSpace(c.lead.CompanyName)
	_, mailDomain, _ := strings.Cut(c.lead.Email, "@")
	switch match, err := c.engine.Kind("companies").In(c.tx).Match(ctx, "domain", cmp.Or(site, mailDomain)); {
	case err != nil:
		return "", err
	case match != nil:
		return match.ID(), nil
	case name == "" && site == "":
		return "", nil
	}
	if id, err := c.namesake(ctx, name, site); id != "" || err != nil {
		return id, err
	}
	return c.create(ctx, "companies", Company{Name: cmp.Or(name, site), Domain: site, Website: c.lead.Website, AssigneeID: c.lead.AssigneeID})
}

// namesake returns the id of the oldest company with the name, or "". One with a
// domain other than the site is another company. Names are compared here, since
// the databases know the case of A to Z only.
func (c conversion) namesake(ctx context.Context, name, site string) (oldest string, err error) {
	err = c.tx.DB.Each(ctx, func(row db.Scanner) error {
		var id, candidate string
		err := row.Scan(&id, &candidate)
		if oldest == "" && strings.EqualFold(candidate, name) {
			oldest = id
		}
		return err
	}, `SELECT id, name FROM companies WHERE workspace_id = :workspace AND deleted_at IS NULL
		AND length(name) = ? AND (domain IS NULL OR ?) ORDER BY id`, utf8.RuneCountInString(name), site == "")
	return oldest, err
}

// contact returns the id of the lead's contact. One that exists keeps what it
// has, and gains only what it lacks.
func (c conversion) contact(ctx context.Context, companyID string) (string, error) {
	w, lead := c.engine.Kind("contacts").In(c.tx), c.lead
	locked, err := w.Match(ctx, "email", lead.Email)
	if err != nil {
		return "", err
	}
	if locked == nil {
		return c.create(ctx, "contacts", Contact{
			Name: lead.Name, Email: lead.Email, Phone: lead.Phone, Title: lead.Title, CompanyID: companyID, Notes: lead.Notes, Tags: lead.Tags,
			AssigneeID: lead.AssigneeID,
		})
	}
	has, err := record.As[Contact](locked)
	if err != nil {
		return "", err
	}
	if !strings.Contains(has.Notes, lead.Notes) {
		has.Notes = strings.TrimLeft(has.Notes+"\n\n", "\n") + lead.Notes
	}
	args := record.ArgsOf(Contact{
		Phone: cmp.Or(has.Phone, lead.Phone), Title: cmp.Or(has.Title, lead.Title), CompanyID: cmp.Or(has.CompanyID, companyID),
		AssigneeID: cmp.Or(has.AssigneeID, lead.AssigneeID), Notes: has.Notes,
	})
	if len(lead.Tags) > 0 {
		args["add"] = schema.Args{"tags": schema.Marshal(lead.Tags)}.JSON()
	}
	_, err = w.Update(ctx, locked, args)
	return locked.ID(), err
}
